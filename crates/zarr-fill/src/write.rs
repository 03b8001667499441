//! From the memory form of one element to its conforming JSON.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Map, Value};
use zarr_dtype::{DataType, Field, FloatFormat, Kind};
use zarr_json::{Diagnostic, Error, Json, Result};

use crate::element::load;
use crate::{Version, json_text, rules};

/// Any value but a whole v2 record, which needs its stored layout.
pub(crate) fn value(data_type: &DataType, bytes: &[u8], version: Version) -> Result<Value> {
    Ok(match data_type.kind() {
        Kind::Bool => (bytes != [0]).into(),
        Kind::Int(format) if format.is_signed() => (format.decode(load(bytes)) as i64).into(),
        Kind::Int(_) => load(bytes).into(),
        // More readers take NaT as a number than as "NaT".
        Kind::DateTime(_) | Kind::TimeDelta(_) => load(bytes).cast_signed().into(),
        Kind::Float(format) => float(load(bytes), format, version)?,
        Kind::Complex(part) => {
            let parts = bytes.chunks_exact(part.size());
            parts.map(|bytes| float(load(bytes), part, version)).collect::<Result<_>>()?
        }
        Kind::Raw(_) if is_byte_list(data_type, version) => bytes.into(),
        Kind::Raw(_) | Kind::FixedBytes(_) | Kind::Bytes => base64(bytes),
        Kind::FixedUtf32(_) => utf32(bytes)?,
        Kind::String => String::from_utf8_lossy(bytes).into(),
        Kind::Struct(_) | Kind::Object if bytes.is_empty() => Value::Null,
        Kind::Struct(_) if data_type.has_objects() => base64(bytes),
        Kind::Struct(fields) => record(fields, bytes)?.into(),
        Kind::List(item) => {
            let items = bytes.chunks_exact(item.size().unwrap_or(1));
            items.map(|bytes| value(item, bytes, version)).collect::<Result<_>>()?
        }
        Kind::Json | Kind::Object => any_json(bytes)?,
        Kind::Extension(extension) => extension.write_scalar(bytes)?,
        _ => return Err(inexpressible(&format!("its type is {data_type}"))),
    })
}

/// Only `r<bits>` is written as a list of bytes; other bytes are base64.
pub(crate) fn is_byte_list(data_type: &DataType, version: Version) -> bool {
    version == Version::V3
        && matches!(data_type.kind(), Kind::Raw(_))
        && data_type.name() != "raw_bytes"
}

pub(crate) fn base64(bytes: &[u8]) -> Value {
    STANDARD.encode(bytes).into()
}

/// A finite value is written as its exact `f64`, so that a reader that rounds twice gets it too.
pub(crate) fn float(bits: u64, format: FloatFormat, version: Version) -> Result<Value> {
    let value = format.decode(bits);
    let pattern = || format!("0x{bits:0digits$x}", digits = 2 * format.size());
    Ok(match value {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ if !value.is_nan() => value.into(),
        _ if Some(bits) == format.nan() => "NaN".into(),
        _ if version == Version::V3 => pattern().into(),
        _ => return Err(inexpressible(&format!("Zarr v2 has no form for the NaN {}", pattern()))),
    })
}

fn utf32(bytes: &[u8]) -> Result<Value> {
    let units = bytes.as_chunks().0.iter().map(|unit| char::from_u32(u32::from_ne_bytes(*unit)));
    let text: Option<String> = units.collect();
    let text = text.ok_or_else(|| inexpressible("it is not valid Unicode"))?;
    Ok(text.trim_end_matches('\0').into())
}

fn record(fields: &[Field], bytes: &[u8]) -> Result<Map<String, Value>> {
    let member = |field: &Field| {
        if !field.shape().is_empty() {
            return Err(inexpressible("an object has no form for a sub-array field"));
        }
        let bytes = &bytes[field.offset()..][..field.size()];
        Ok((field.name().to_owned(), value(field.data_type(), bytes, Version::V3)?))
    };
    fields.iter().map(member).collect()
}

/// `null` would read back as no fill value, and `serde_json` rounds integers past 64 bits.
fn any_json(text: &[u8]) -> Result<Value> {
    let reads_back = |value: &Value| {
        !value.is_null() && json_text::compact(&Json::from(value)).as_bytes() == text
    };
    let value = serde_json::from_slice(text).ok().filter(reads_back);
    value.ok_or_else(|| inexpressible("standard JSON would not give back the same value"))
}

fn inexpressible(reason: &str) -> Error {
    let message = format!("the fill_value cannot be written: {reason}");
    Diagnostic::new(&rules::INEXPRESSIBLE, message).into()
}
