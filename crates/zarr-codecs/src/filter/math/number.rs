//! One value of any integer or floating-point type.

use std::fmt;

use zarr_dtype::{DataType, FloatFormat, IntFormat, Kind, Rounding, Unrepresentable};

/// A type that models the real numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Int(IntFormat),
    Float(FloatFormat),
}

/// The exact value of a bit pattern.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    Int(i128),
    Float(f64),
}

impl Format {
    pub(crate) const FLOAT64: Self = Self::Float(FloatFormat::FLOAT64);

    pub(crate) fn of(data_type: &DataType) -> Option<Self> {
        match data_type.kind() {
            Kind::Int(format) => Some(Self::Int(format)),
            Kind::Float(format) => Some(Self::Float(format)),
            _ => None,
        }
    }

    /// As [`of`](Self::of), but also the parts of a complex number and the ticks of a time.
    pub(crate) fn of_parts(data_type: &DataType) -> Option<Self> {
        match data_type.kind() {
            Kind::Complex(part) => Some(Self::Float(part)),
            Kind::DateTime(_) | Kind::TimeDelta(_) => Some(Self::Int(IntFormat::INT64)),
            _ => Self::of(data_type),
        }
    }

    pub(crate) fn size(self) -> usize {
        match self {
            Self::Int(format) => format.size(),
            Self::Float(format) => format.size(),
        }
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }

    pub(crate) fn decode(self, bits: u64) -> Number {
        match self {
            Self::Int(format) => Number::Int(format.decode(bits)),
            Self::Float(format) => Number::Float(decode_float(format, bits)),
        }
    }
}

impl Number {
    pub(crate) fn to_f64(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }
}

/// As [`FloatFormat::decode`], but a NaN keeps its sign and payload, as in the processor.
pub(super) fn decode_float(format: FloatFormat, bits: u64) -> f64 {
    let value = format.decode(bits);
    if value.is_nan() && format.infinity().is_some() {
        let sign = bits >> (format.bits() - 1) << 63;
        let payload = bits << (64 - format.mantissa_bits()) >> 12;
        return f64::from_bits(f64::NAN.to_bits() | sign | payload);
    }
    value
}

/// As [`FloatFormat::encode`], but a NaN keeps its sign and what fits of its payload.
pub(super) fn encode_float(
    format: FloatFormat,
    value: f64,
    rounding: Rounding,
) -> Result<u64, Unrepresentable> {
    let bits = format.encode(value, rounding)?;
    if value.is_nan() && format.infinity().is_some() {
        let sign = value.to_bits() >> 63 << (format.bits() - 1);
        let payload = value.to_bits() << 12 >> (64 - format.mantissa_bits());
        return Ok(bits | sign | payload);
    }
    Ok(bits)
}

/// The bit pattern in one number's bytes.
pub(crate) fn load(bytes: &[u8]) -> u64 {
    match *bytes {
        [a] => a.into(),
        [a, b] => u16::from_ne_bytes([a, b]).into(),
        [a, b, c, d] => u32::from_ne_bytes([a, b, c, d]).into(),
        _ => bytemuck::pod_read_unaligned(bytes),
    }
}

/// Writes a bit pattern over one number's bytes.
pub(crate) fn store(bits: u64, bytes: &mut [u8]) {
    match bytes.len() {
        1 => bytes[0] = bits as u8,
        2 => bytes.copy_from_slice(&(bits as u16).to_ne_bytes()),
        4 => bytes.copy_from_slice(&(bits as u32).to_ne_bytes()),
        _ => bytes.copy_from_slice(&bits.to_ne_bytes()),
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Int(format) => DataType::int(format).fmt(f),
            Self::Float(format) => DataType::float(format).fmt(f),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}
