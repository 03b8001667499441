//! v3's `data_type`, and types as text.

use serde_json::{Value, json};
use zarr_dtype::{DataType, Field, FloatFormat, TimeUnit, Types};
use zarr_json::{Limits, Report, Result};

use crate::{accepted, refusal};

fn try_read(json: &Value, report: &mut Report) -> Result<DataType> {
    DataType::from_v3(&json.into(), &Types::default(), &Limits::default(), report)
}

fn configured(name: &str, configuration: Value) -> Value {
    json!({"name": name, "configuration": configuration})
}

fn record(fields: Value) -> Value {
    configured("struct", json!({"fields": fields}))
}

#[track_caller]
fn round_trip(json: &Value, expected_notes: &[&str]) -> DataType {
    let (data_type, notes) = accepted(|report| try_read(json, report));
    assert_eq!((data_type.to_v3().unwrap(), notes.as_slice()), (json.clone(), expected_notes));
    data_type
}

#[test]
fn every_registered_name_has_its_size() {
    let small = "float4_e2m1fn float6_e2m3fn float6_e3m2fn float8_e3m4 float8_e4m3 \
        float8_e4m3b11fnuz float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz float8_e8m0fnu";
    let complex = small.split(' ').map(|name| format!("complex_{name}")).collect::<Vec<_>>();
    for (size, names) in [
        (Some(1), "bool int2 int4 int8 uint2 uint4 uint8 r8"),
        (Some(1), small),
        (Some(2), &complex.join(" ")),
        (Some(2), "int16 uint16 float16 bfloat16"),
        (Some(3), "r24"),
        (Some(4), "int32 uint32 float32 complex_float16 complex_bfloat16"),
        (Some(8), "int64 uint64 float64 complex64"),
        (Some(16), "complex128"),
        (None, "string bytes"),
    ] {
        for name in names.split(' ') {
            assert_eq!(round_trip(&json!(name), &[]).size(), size, "{name}");
        }
    }
}

#[test]
fn configured_types_write_back_as_they_came() {
    let length = |name, bytes: usize| configured(name, json!({"length_bytes": bytes}));
    let time = |name| configured(name, json!({"unit": "ms", "scale_factor": 1}));
    let unregistered: &[&str] = &["dtype-unregistered"];
    for (json, data_type, notes) in [
        (length("fixed_length_utf32", 48), DataType::fixed_utf32(12).unwrap(), &[][..]),
        (length("null_terminated_bytes", 5), DataType::fixed_bytes(5).unwrap(), unregistered),
        (length("raw_bytes", 3), DataType::raw(3).unwrap(), unregistered),
        (json!("float8_e4m3fn"), DataType::FLOAT8_E4M3FN, unregistered),
        (time("numpy.datetime64"), DataType::datetime(TimeUnit::Millisecond), &[]),
        (time("numpy.timedelta64"), DataType::timedelta(TimeUnit::Millisecond), &[]),
    ] {
        assert_eq!(round_trip(&json, notes), data_type);
    }
}

#[test]
fn records_are_packed() {
    let point =
        record(json!([{"name": "x", "data_type": "float32"}, {"name": "ok", "data_type": "bool"}]));
    let json = record(
        json!([{"name": "point", "data_type": point}, {"name": "x", "data_type": "float64"}]),
    );
    let data_type = round_trip(&json, &[]);
    assert_eq!((data_type.size(), data_type.field("x").map(Field::offset)), (Some(13), Some(5)));
}

#[test]
fn other_spellings_are_written_in_the_conforming_form() {
    let conforming = record(json!([{"name": "x", "data_type": "int8"}]));
    let tuples = json!({"fields": [["x", "int8"]]});
    for (json, conforming, notes) in [
        (json!("complex_float32"), json!("complex64"), &[][..]),
        (json!({"name": "bfloat16", "configuration": {}}), json!("bfloat16"), &[]),
        (record(json!([{"name": "x", "data_type": {"name": "int8"}}])), conforming.clone(), &[]),
        (json!({"name": "int8"}), json!("int8"), &["dtype-core-as-object"]),
        (json!("variable_length_bytes"), json!("bytes"), &["dtype-legacy-name"]),
        (configured("structured", tuples.clone()), conforming.clone(), &["dtype-legacy-name"]),
        (configured("struct", tuples), conforming, &["dtype-field-form"]),
    ] {
        let (data_type, found) = accepted(|report| try_read(&json, report));
        assert_eq!((data_type.to_v3().unwrap(), found.as_slice()), (conforming, notes), "{json}");
    }
}

#[test]
fn bad_types_are_refused() {
    let utf32 = |bytes: u64| configured("fixed_length_utf32", json!({"length_bytes": bytes}));
    let time = |unit, factor| {
        configured("numpy.datetime64", json!({"unit": unit, "scale_factor": factor}))
    };
    let field = |name, data_type| json!({"name": name, "data_type": data_type});
    let nested =
        (0..17).fold(json!("int8"), |inner, _| record(json!([{"name": "a", "data_type": inner}])));
    for (code, cases) in [
        (
            "dtype-unknown",
            json!(["example.fixed32", "<f4", "r", "complex_int8", "Float32", "object"]),
        ),
        ("dtype-raw-bits", json!(["r12"])),
        ("dtype-length", json!([utf32(0), utf32(6)])),
        ("dtype-time-unit", json!([time("sec", 1), time("s", 0), time("s", -1)])),
        ("missing-member", json!(["struct", "fixed_length_utf32", record(json!([{"name": "a"}]))])),
        (
            "limit-exceeded",
            json!([utf32(1 << 30), "r800000000", "r99999999999999999999999", nested]),
        ),
        (
            "unknown-member",
            json!([
                configured("int32", json!({"endian": "big"})),
                record(json!([{"name": "a", "data_type": "int8", "shape": [2]}]))
            ]),
        ),
        (
            "dtype-struct-fields",
            json!([
                record(json!([])),
                record(json!([field("", "int8")])),
                record(json!([field("a", "string")])),
                record(json!([field("a", "int8"), field("a", "int8")]))
            ]),
        ),
    ] {
        for json in cases.as_array().unwrap() {
            assert_eq!(refusal(try_read(json, &mut Report::default())), [code], "{json}");
        }
    }
}

#[test]
fn types_of_v2_alone_are_not_written() {
    let sub_array = DataType::structure([Field::new("m", DataType::INT8).with_shape([1])]).unwrap();
    let list = DataType::list(DataType::INT8).unwrap();
    for data_type in [sub_array, list, DataType::JSON, DataType::OBJECT] {
        assert_eq!(refusal(data_type.to_v3()), ["dtype-not-expressible"]);
    }
}

#[test]
fn the_callers_types_reach_into_records() {
    let types = Types::default().with("example.half", |_| Ok(DataType::FLOAT16));
    let json = record(json!([{"name": "a", "data_type": "example.half"}])).into();
    let (found, _) =
        accepted(|report| DataType::from_v3(&json, &types, &Limits::default(), report));
    assert_eq!(found, DataType::structure([Field::new("a", DataType::FLOAT16)]).unwrap());
}

#[test]
fn text_names_a_type() {
    let texts = [
        (" float32 ", DataType::FLOAT32),
        (">f4", DataType::FLOAT32),
        ("u1", DataType::UINT8),
        ("complex_float16", DataType::complex(FloatFormat::FLOAT16)),
        ("r16", DataType::raw(2).unwrap()),
        ("V2", DataType::raw(2).unwrap()),
        ("S3", DataType::fixed_bytes(3).unwrap()),
        ("U3", DataType::fixed_utf32(3).unwrap()),
        ("datetime64[ns]", DataType::datetime(TimeUnit::Nanosecond)),
        ("list[m8[D]]", DataType::list(DataType::timedelta(TimeUnit::Day)).unwrap()),
    ];
    for (text, data_type) in &texts {
        assert_eq!(&text.parse::<DataType>().unwrap(), data_type);
    }
    for data_type in DataType::named().chain(texts.map(|(_, data_type)| data_type)) {
        assert_eq!(data_type.to_string().parse::<DataType>().unwrap(), data_type);
    }
    assert_eq!(refusal("flaot32".parse::<DataType>()), ["dtype-unknown"]);
    assert_eq!(refusal("U999999999".parse::<DataType>()), ["limit-exceeded"]);
}

#[test]
fn a_field_name_cannot_control_a_terminal() {
    let data_type = DataType::structure([Field::new("\x1b[2J", DataType::BOOL)]).unwrap();
    assert_eq!(data_type.to_string(), r"struct{\u{1b}[2J: bool}");
}
