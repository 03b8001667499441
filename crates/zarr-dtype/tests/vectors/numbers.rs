//! The formats of integers and floats, and rounding to them.

use serde_json::{Value, json};
use vector_harness::{Vector, stored_type, text};
use zarr_dtype::{DataType, FloatFormat, IntFormat, Kind, Rounding, Unrepresentable};
use zarr_json::{Report, Result};

pub(crate) fn pattern(bits: u64) -> Value {
    format!("{bits:#x}").into()
}

pub(crate) fn bits_of(pattern: &Value) -> u64 {
    u64::from_str_radix(&text(pattern)[2..], 16).unwrap()
}

fn data_type(given: &Value) -> Result<DataType> {
    Ok(stored_type(given, &mut Report::default())?.data_type().clone())
}

pub(crate) fn format(Vector { given, .. }: Vector<'_>, _: &mut Report) -> Result<Value> {
    let data_type = data_type(given)?;
    assert_eq!(DataType::named().filter(|named| *named == data_type).count(), 1);
    Ok(match data_type.kind() {
        Kind::Int(format) => json!({
            "bits": format.bits(),
            "signed": format.is_signed(),
            "min": format.min().to_string(),
            "max": format.max().to_string(),
        }),
        Kind::Float(format) | Kind::Complex(format) => json!({
            "bits": format.bits(),
            "signed": format.is_signed(),
            "min": format.decode(format.min_finite()),
            "max": format.decode(format.max_finite()),
            "exponent_bits": format.exponent_bits(),
            "mantissa_bits": format.mantissa_bits(),
            "bias": format.bias(),
            "nan": format.nan().map(pattern),
            "infinity": format.infinity().map(pattern),
            "negative_infinity": format.negative_infinity().map(pattern),
        }),
        _ => panic!("{data_type} is not a number"),
    })
}

#[derive(Clone, Copy)]
enum Number {
    Float(f64),
    Integer(i128),
}

pub(crate) fn rounding(Vector { given, expect }: Vector<'_>, _: &mut Report) -> Result<Value> {
    let data_type = data_type(given)?;
    let number = match given.get("integer") {
        Some(digits) => Number::Integer(text(digits).parse().unwrap()),
        None => Number::Float(text(&given["float64"]).parse().unwrap()),
    };
    let mode = |name: &str| *Rounding::ALL.iter().find(|mode| mode.name() == name).unwrap();
    let round = |name: &String| match (data_type.kind(), mode(name)) {
        (Kind::Int(format), mode) => (name.clone(), to_integer(number, format, mode)),
        (Kind::Float(format), mode) => (name.clone(), to_float(number, format, mode)),
        _ => panic!("{data_type} is not a real number"),
    };
    Ok(expect.as_object().unwrap().keys().map(round).collect())
}

fn to_integer(number: Number, format: IntFormat, mode: Rounding) -> Value {
    let value = match number {
        Number::Float(value) => mode.to_integral(value) as i128,
        Number::Integer(value) => value,
    };
    match format.encode(value) {
        Some(bits) => {
            assert_eq!(format.decode(bits), value);
            pattern(bits)
        }
        None if value < 0 => "below".into(),
        None => "above".into(),
    }
}

fn to_float(number: Number, format: FloatFormat, mode: Rounding) -> Value {
    let bits = match number {
        Number::Float(value) => format.encode(value, mode),
        Number::Integer(value) => format.encode_integer(value, mode),
    };
    match bits {
        Ok(bits) => {
            assert_eq!(format.encode(format.decode(bits), mode), Ok(bits));
            pattern(bits)
        }
        Err(Unrepresentable::Above) => "above".into(),
        Err(Unrepresentable::Below) => "below".into(),
        Err(Unrepresentable::Infinite) => "no-infinity".into(),
        Err(Unrepresentable::NotANumber) => "no-nan".into(),
        Err(other) => panic!("{other}"),
    }
}
