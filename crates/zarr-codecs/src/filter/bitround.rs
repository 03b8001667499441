//! The `bitround` codec: each number keeps only its leading bits. Decoding changes nothing.
//!
//! <https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/bitround>

use serde_json::json;
use zarr_dtype::{DataType, FloatFormat, IntFormat};
use zarr_json::Result;

use super::math::{Elementwise, Format, Formula, Operation, simd};
use crate::{CodecError, Setup, Stage, rules};

pub(super) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    let keepbits = keepbits(setup)?;
    let chunk = setup.array()?;
    let codec = codec(setup, chunk.data_type(), keepbits)?;
    // Only numcodecs defines keeping no bits.
    let name = if keepbits == 0 { "numcodecs.bitround" } else { "bitround" };
    if keepbits == 0 {
        let message = "the codec bitround asks for keepbits of at least 1";
        setup.deviate(&setup.json().clone(), &rules::BITROUND_NO_BITS, message);
    }
    Ok(Stage::array_to_array(codec, chunk)
        .spelled_v3(json!({"name": name, "configuration": {"keepbits": keepbits}})))
}

pub(super) fn keepbits(setup: &mut Setup<'_>) -> Result<u32> {
    let json = setup.required("keepbits")?;
    let keepbits = setup.integer("keepbits", 0..=u32::MAX)?;
    keepbits.ok_or_else(|| setup.refuse_setting(&json, "an integer"))
}

pub(super) fn codec(setup: &Setup<'_>, data_type: &DataType, keepbits: u32) -> Result<Elementwise> {
    let format = Format::of_parts(data_type).filter(|format| match format {
        Format::Int(format) => format.bits() >= 8,
        Format::Float(format) => format.bits() >= 16,
    });
    let format = format.ok_or_else(|| setup.refuse_type(data_type))?;
    let encode = Formula::of(format).then(BitRound { format, keepbits });
    Ok(Elementwise { encode, decode: Formula::of(format) })
}

#[derive(Debug)]
pub(super) struct BitRound {
    pub(super) format: Format,
    pub(super) keepbits: u32,
}

impl BitRound {
    /// A carry out of the mantissa raises the exponent, as it should.
    #[inline]
    fn round_float(format: FloatFormat, keepbits: u32, bits: u64) -> u64 {
        let rounded = clear_low_bits(bits, format.mantissa_bits().saturating_sub(keepbits));
        // A NaN whose payload rounds away, or carries, would turn into a number.
        let is_nan = |bits: u64| Some(bits & !(1 << (format.bits() - 1))) > format.infinity();
        if is_nan(bits) && !is_nan(rounded) { bits } else { rounded }
    }

    /// Rounds the magnitude, and towards zero where the other way lies outside the type.
    fn round_integer(&self, format: IntFormat, bits: u64) -> u64 {
        let value = format.decode(bits);
        let magnitude = value.unsigned_abs() as u64;
        let excess = (64 - magnitude.leading_zeros()).saturating_sub(self.keepbits.max(1));
        let truncated = magnitude >> excess << excess;
        let nearest = clear_low_bits(magnitude, excess);
        let fits = nearest >= truncated && i128::from(nearest) <= format.max();
        format.wrap(value.signum() * i128::from(if fits { nearest } else { truncated }))
    }
}

/// Rounds to the nearest multiple of 2<sup>`count`</sup>, and in a tie the even one. It wraps.
#[inline]
fn clear_low_bits(bits: u64, count: u32) -> u64 {
    let low = (1 << count) - 1;
    bits.wrapping_add((low >> 1) + (bits >> count & low & 1)) & !low
}

impl Operation for BitRound {
    fn formats(&self) -> (Format, Format) {
        (self.format, self.format)
    }

    fn plain(&self, bits: u64) -> Result<u64, CodecError> {
        Ok(match self.format {
            Format::Int(format) => self.round_integer(format, bits),
            Format::Float(format) => Self::round_float(format, self.keepbits, bits),
        })
    }

    fn fast(&self, input: &[u8], output: &mut [u8]) -> bool {
        let keepbits = self.keepbits;
        match self.format {
            Format::Float(FloatFormat::FLOAT32) => simd::map(input, output, move |bits: u32| {
                (Self::round_float(FloatFormat::FLOAT32, keepbits, bits.into()) as u32, true)
            }),
            Format::FLOAT64 => simd::map(input, output, move |bits: u64| {
                (Self::round_float(FloatFormat::FLOAT64, keepbits, bits), true)
            }),
            _ => false,
        }
    }
}
