//! How types are spelled, and how their elements are stored.

use serde_json::{Value, json};
use vector_harness::{Vector, attempt, bytes, canonical, stored_type, text, to_hex};
use zarr_dtype::{ByteOrder, Conversion, DataType, Field, Kind, StoredType};
use zarr_json::{Limits, Report, Result};

pub(crate) fn spelling(Vector { given, .. }: Vector<'_>, report: &mut Report) -> Result<Value> {
    let stored = stored_type(given, report)?;
    assert_eq!(stored, stored_type(given, &mut Report::default())?);
    Ok(describe(&stored))
}

pub(crate) fn typed(Vector { given, .. }: Vector<'_>, report: &mut Report) -> Result<Value> {
    let (stored, shape) = match given.get("text") {
        Some(typed) => StoredType::parse_with_shape(text(typed))?,
        None => {
            StoredType::from_v2_with_shape(&(&given["dtype"]).into(), &Limits::default(), report)?
        }
    };
    let data_type = stored.data_type();
    if !matches!(data_type.kind(), Kind::Struct(_)) {
        assert_eq!(&data_type.to_string().parse::<DataType>()?, data_type);
    }
    let mut found = describe(&stored);
    found["shape"] = shape.into();
    Ok(found)
}

fn describe(stored: &StoredType) -> Value {
    let data_type = stored.data_type();
    let fields = match data_type.kind() {
        Kind::Struct(fields) => fields,
        _ => &[],
    };
    let place = |field: &Field| {
        assert_eq!(data_type.field(field.name()), Some(field));
        json!({"name": field.name(), "offset": field.offset(), "size": field.size(), "shape": field.shape()})
    };
    let endian = match stored.uniform_order() {
        None => "mixed",
        Some(ByteOrder::Big) => "big",
        Some(ByteOrder::Little) if data_type.has_byte_order() => "little",
        Some(ByteOrder::Little) => "none",
    };
    json!({
        "size": data_type.size(),
        "stored_size": stored.size(),
        "endian": endian,
        "objects": data_type.has_objects(),
        "fields": fields.iter().map(place).collect::<Value>(),
        "dtype": attempt(stored.to_v2()),
        "object_codec": attempt(stored.object_codec().map(Value::from)),
        "data_type": attempt(data_type.to_v3()),
    })
}

pub(crate) fn elements(Vector { given, .. }: Vector<'_>, report: &mut Report) -> Result<Value> {
    let stored = stored_type(given, report)?;
    let item = stored.item().unwrap_or(&stored);
    let convert = |input: &[u8]| {
        let count = input.len() / item.size().unwrap_or(1);
        let mut memory = vec![0xAA; count * item.data_type().size().unwrap_or(1)];
        stored.to_memory(input, &mut memory);
        let mut written = vec![0xAA; input.len()];
        stored.to_stored(&memory, &mut written);
        (memory, written)
    };
    let input = bytes(&given["stored"]);
    let (memory, written) = convert(&input);
    assert_eq!(stored.conversion(), simplest_conversion(&input, &memory));

    // Long runs are converted a block at a time.
    let times = 10_000 / input.len();
    assert!(convert(&input.repeat(times)) == (memory.repeat(times), written.repeat(times)));
    Ok(json!({"hex": canonical(item.data_type(), &memory), "written": to_hex(&written)}))
}

fn simplest_conversion(stored: &[u8], memory: &[u8]) -> Conversion {
    let swaps = |unit: &usize| stored.chunks(*unit).flat_map(|unit| unit.iter().rev()).eq(memory);
    match (1..=8).find(swaps) {
        Some(1) => Conversion::None,
        Some(unit) => Conversion::Swap(unit),
        None => Conversion::Other,
    }
}
