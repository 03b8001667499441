//! Values in [NumPy's file format](https://numpy.org/doc/stable/reference/generated/numpy.lib.format.html).

use std::io::Write;

use zarr_array::{Error, ErrorKind, Result, Value};
use zarr_dtype::{ByteOrder, DataType, Field, FloatFormat, Kind, StoredType};

use super::{Exporter, Out};
use crate::progress::ProgressTracker;

const MAGIC: &[u8] = b"\x93NUMPY";
const ALIGNMENT: usize = 64;

pub(super) fn write(exporter: &Exporter, shape: &[u64], out: &mut Out<'_>) -> Result<()> {
    let own = &exporter.data_type();
    let is_string = matches!(own.kind(), Kind::String | Kind::Json | Kind::Bytes);
    let tracker = exporter.tracker(if is_string { 2 } else { 1 })?;
    let data_type = if is_string { padded_type(exporter, &tracker)? } else { numpy_type(own)? };
    out.write_all(&header(&data_type, shape))?;
    exporter.write_raw(&data_type, &tracker, out)
}

/// The narrowest of NumPy's own types that holds every value of `data_type`.
fn numpy_type(data_type: &DataType) -> Result<DataType> {
    use FloatFormat as F;
    let field = |field: &Field| -> Result<_> {
        Ok(Field::new(field.name(), numpy_type(field.data_type())?).with_shape(field.shape()))
    };
    Ok(match data_type.kind() {
        Kind::Int(format) if format.bits() < 8 && format.is_signed() => DataType::INT8,
        Kind::Int(format) if format.bits() < 8 => DataType::UINT8,
        Kind::Float(F::FLOAT16 | F::FLOAT64) | Kind::Complex(F::FLOAT64) => data_type.clone(),
        Kind::Float(_) => DataType::FLOAT32,
        Kind::Complex(_) => DataType::COMPLEX64,
        Kind::Struct(fields) => {
            DataType::structure(fields.iter().map(field).collect::<Result<Vec<_>>>()?)?
        }
        Kind::List(_) | Kind::Extension(_) => return Err(unfit(format_args!("{data_type}"))),
        _ => data_type.clone(),
    })
}

/// NumPy pickles strings of varying length, so they are read once more to find the longest.
fn padded_type(exporter: &Exporter, tracker: &ProgressTracker) -> Result<DataType> {
    let mut longest = 1;
    for value in exporter.values(tracker)? {
        longest = longest.max(match value? {
            Value::String(text) if !text.ends_with('\0') => text.chars().count(),
            Value::Bytes(bytes) if !bytes.ends_with(&[0]) => bytes.len(),
            other => {
                return Err(unfit(format_args!("{}", zarr_json::abbreviate(&other.to_string()))));
            }
        });
    }
    let is_bytes = exporter.array.data_type().kind() == Kind::Bytes;
    Ok(if is_bytes { DataType::fixed_bytes(longest) } else { DataType::fixed_utf32(longest) }?)
}

fn unfit(what: std::fmt::Arguments<'_>) -> Error {
    let message = format_args!("a .npy file cannot hold {what} without pickle; JSON can");
    Error::new(ErrorKind::Unsupported, message)
}

fn header(data_type: &DataType, shape: &[u64]) -> Vec<u8> {
    let (descr, shape) = (descr(data_type), tuple(shape));
    let text = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}");
    // Version 2 differs only in having four bytes for the header's length, not two.
    let (version, length_size) = if text.len() + ALIGNMENT < 1 << 16 { (1, 2) } else { (2, 4) };
    let start = MAGIC.len() + 2 + length_size;
    let end = (start + text.len() + 1).next_multiple_of(ALIGNMENT);
    let length = ((end - start) as u32).to_le_bytes();
    let mut header = [MAGIC, &[version, 0], &length[..length_size], text.as_bytes()].concat();
    header.resize(end - 1, b' ');
    header.push(b'\n');
    header
}

/// One of NumPy's own types, as a Python literal.
fn descr(data_type: &DataType) -> String {
    let Kind::Struct(fields) = data_type.kind() else {
        let stored = StoredType::new(data_type.clone(), ByteOrder::Little).to_v2();
        return string(
            stored.ok().as_ref().and_then(|it| it.as_str()).expect("v2 has NumPy's types"),
        );
    };
    let field = |field: &Field| {
        let (name, descr) = (string(field.name()), descr(field.data_type()));
        match field.shape() {
            [] => format!("({name}, {descr})"),
            shape => format!("({name}, {descr}, {})", tuple(shape)),
        }
    };
    format!("[{}]", fields.iter().map(field).collect::<Vec<_>>().join(", "))
}

fn tuple(lengths: &[impl ToString]) -> String {
    let items: Vec<_> = lengths.iter().map(ToString::to_string).collect();
    format!("({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
}

fn string(text: &str) -> String {
    let spell = |c: char| match c {
        ' '..='~' if !matches!(c, '\'' | '\\') => c.to_string(),
        _ => format!("\\U{:08x}", u32::from(c)),
    };
    format!("'{}'", text.chars().map(spell).collect::<String>())
}
