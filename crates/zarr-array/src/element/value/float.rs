//! A float that remembers its format.

use std::fmt;

use zarr_dtype::{FloatFormat, Rounding};

/// A floating-point number of any format, compared by its bits.
///
/// It is displayed with the fewest digits that read back as the same number of that format.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FloatValue {
    bits: u64,
    format: FloatFormat,
}

impl FloatValue {
    /// The number with this bit pattern. Bits above the format's width are dropped.
    pub fn from_bits(bits: u64, format: FloatFormat) -> Self {
        Self { bits: bits & (u64::MAX >> (64 - format.bits())), format }
    }

    /// The bit pattern.
    pub fn bits(self) -> u64 {
        self.bits
    }

    /// The format.
    pub fn format(self) -> FloatFormat {
        self.format
    }

    /// The exact value, apart from the payload of a NaN.
    pub fn to_f64(self) -> f64 {
        self.format.decode(self.bits)
    }

    /// The bits of the same number in another format, if it has that number.
    pub(super) fn exactly_as(self, format: FloatFormat) -> Option<u64> {
        if format == self.format {
            return Some(self.bits);
        }
        let value = self.to_f64();
        let bits = format.encode(value, Rounding::NearestEven).ok()?;
        (value.is_nan() || format.decode(bits) == value).then_some(bits)
    }

    /// The decimal of fewest digits that rounds to this finite number, for the formats that the
    /// standard library cannot print.
    fn shortest(self) -> f64 {
        let value = self.to_f64();
        let reads_back =
            |decimal: &f64| self.format.encode(*decimal, Rounding::NearestEven) == Ok(self.bits);
        let with_decimals = |decimals: usize| {
            let nearest = format!("{:.decimals$e}", value.abs());
            let (digits, exponent) = nearest.split_once('e')?;
            let digits: u64 = digits.replace('.', "").parse().ok()?;
            let exponent = exponent.parse::<i32>().ok()? - decimals as i32;
            // Above a power of two the gap is wider, so the next decimal may do where the nearest fails.
            let candidates = [digits, digits + 1].into_iter();
            let candidates =
                candidates.filter_map(|digits| format!("{digits}e{exponent}").parse().ok());
            candidates.map(|decimal: f64| decimal.copysign(value)).find(reads_back)
        };
        (0..f64::DIGITS as usize).find_map(with_decimals).unwrap_or(value)
    }
}

impl fmt::Display for FloatValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = self.to_f64();
        match self.format {
            format if value.is_nan() && f.alternate() && format.nan() != Some(self.bits) => {
                write!(f, "NaN({:#x})", self.bits)
            }
            _ if value.is_nan() => f.write_str("NaN"),
            _ if value == f64::INFINITY => f.write_str("Infinity"),
            _ if value == f64::NEG_INFINITY => f.write_str("-Infinity"),
            FloatFormat::FLOAT64 => write!(f, "{value:?}"),
            FloatFormat::FLOAT32 => write!(f, "{:?}", value as f32),
            _ => write!(f, "{:?}", self.shortest()),
        }
    }
}

impl fmt::Debug for FloatValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:#} as {}", zarr_dtype::DataType::float(self.format))
    }
}

macro_rules! from {
    ($($float:ty: $format:ident),+) => {
        $(impl From<$float> for FloatValue {
            fn from(value: $float) -> Self {
                Self::from_bits(value.to_bits().into(), FloatFormat::$format)
            }
        })+
    };
}

from!(half::f16: FLOAT16, half::bf16: BFLOAT16, f32: FLOAT32, f64: FLOAT64);
