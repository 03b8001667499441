//! Converting a number's value to another type.
//!
//! <https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/cast_value#procedure>

use std::collections::BTreeMap;

use zarr_dtype::{FloatFormat, IntFormat, Rounding, Unrepresentable};

use super::number::encode_float;
use super::{Format, Number, Operation, fast_cast};
use crate::CodecError;

/// What becomes of a finite value that, once rounded, lies outside the new type's range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OutOfRange {
    Error,
    /// The nearer end of the range, which is an infinity if the type has one.
    Clamp,
    /// For an integer type, the value modulo 2<sup>bits</sup>.
    Wrap,
}

#[derive(Debug)]
pub(crate) struct Cast {
    pub(super) from: Format,
    pub(super) to: Format,
    pub(super) rounding: Rounding,
    pub(super) out_of_range: OutOfRange,
    /// Results that override the rules, by [`key`](Self::key).
    pub(super) overrides: BTreeMap<u64, u64>,
}

impl Cast {
    pub(crate) fn new(from: Format, to: Format, rounding: Rounding, beyond: OutOfRange) -> Self {
        Self { from, to, rounding, out_of_range: beyond, overrides: BTreeMap::new() }
    }

    /// Makes `value` give `result`, and says `false` if it already has a result, which stays.
    pub(crate) fn add_override(&mut self, value: u64, result: u64) -> bool {
        let (key, count) = (self.key(value), self.overrides.len());
        self.overrides.entry(key).or_insert(result);
        self.overrides.len() > count
    }

    /// One bit pattern for each value: all NaNs are alike, and so are both zeros.
    pub(crate) fn key(&self, bits: u64) -> u64 {
        match self.from {
            Format::Float(format) if format.decode(bits).is_nan() => format.nan().unwrap_or(bits),
            Format::Float(format) if format.decode(bits) == 0.0 => 0,
            _ => bits,
        }
    }

    /// The result for a value, whatever the overrides say.
    pub(crate) fn convert(&self, value: Number) -> Option<u64> {
        match self.to {
            Format::Int(format) => self.to_integer(format, value),
            Format::Float(format) => self.to_float(format, value),
        }
    }

    fn to_integer(&self, format: IntFormat, value: Number) -> Option<u64> {
        let whole = match value {
            Number::Int(value) => value,
            Number::Float(value) if value.is_finite() => self.rounding.to_integral(value) as i128,
            Number::Float(_) => return None,
        };
        match self.out_of_range {
            OutOfRange::Error => format.encode(whole),
            OutOfRange::Clamp => format.encode(whole.clamp(format.min(), format.max())),
            // A float too great for `i128` is a multiple of 2^64.
            OutOfRange::Wrap if whole == i128::MAX => Some(0),
            OutOfRange::Wrap => Some(format.wrap(whole)),
        }
    }

    fn to_float(&self, format: FloatFormat, value: Number) -> Option<u64> {
        let rounded = match value {
            Number::Int(value) => format.encode_integer(value, self.rounding),
            Number::Float(value) => encode_float(format, value, self.rounding),
        };
        match (rounded, self.out_of_range) {
            (Err(Unrepresentable::Above), OutOfRange::Clamp) => {
                Some(format.infinity().unwrap_or(format.max_finite()))
            }
            (Err(Unrepresentable::Below), OutOfRange::Clamp) => {
                Some(format.negative_infinity().unwrap_or(format.min_finite()))
            }
            _ => rounded.ok(),
        }
    }
}

impl Operation for Cast {
    fn formats(&self) -> (Format, Format) {
        (self.from, self.to)
    }

    fn plain(&self, bits: u64) -> Result<u64, CodecError> {
        let (value, to) = (self.from.decode(bits), self.to);
        let result = self.overrides.get(&self.key(bits)).copied().or_else(|| self.convert(value));
        result.ok_or_else(|| {
            CodecError::unrepresentable(format_args!("{value} is out of the range of {to}"))
        })
    }

    fn fast(&self, input: &[u8], output: &mut [u8]) -> bool {
        fast_cast::cast(self, input, output)
    }
}
