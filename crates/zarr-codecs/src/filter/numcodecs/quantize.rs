//! The `quantize` filter: floats rounded to a power of two that keeps some decimal places.
//!
//! <https://numcodecs.readthedocs.io/en/stable/filter/quantize.html>

use serde_json::json;
use zarr_json::Result;

use super::adapter::FilterSettings;
use super::numpy::{around, cast};
use crate::filter::math::{Arithmetic, Cast, Elementwise, Format, Formula, Number, Operation};
use crate::filter::math::{Operator, OutOfRange, Overflow};
use crate::{CodecError, Setup, Stage};

pub(crate) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    let json = setup.required("digits")?;
    let digits = setup.integer("digits", -307..=307)?;
    let digits: i32 = digits.ok_or_else(|| setup.refuse_setting(&json, "an integer"))?;
    let mut description = FilterSettings::read(setup, "quantize")?;
    description.settings = json!({"digits": digits});
    let (format, encoded) =
        description.formats(setup, |it| Format::of(it).filter(|it| it.is_float()))?;
    // zarr-python does not tell the next codec of this filter's change of type.
    description.is_in_v3 = format == encoded;

    // The least power of two that is no less than 10^digits.
    let exponent = (f64::from(digits) * std::f64::consts::LOG2_10).ceil() as i64;
    let scale = Number::Float(f64::from_bits((exponent + 1023).unsigned_abs() << 52));
    let scale = Cast::new(Format::FLOAT64, format, Default::default(), OutOfRange::Error)
        .convert(scale)
        .filter(|&scale| format.decode(scale).to_f64() != 0.0);
    let encode = match scale {
        // NumPy would store an infinity for a value that overflows on the way.
        Some(operand) => {
            let by = |operator| Arithmetic { format, operator, operand, overflow: Overflow::Error };
            around(Formula::of(format).then(by(Operator::Multiply))).then(by(Operator::Divide))
        }
        None => Formula::of(format).then(Unscalable { format, digits }),
    };
    let (encode, decode) = (cast(encode, encoded), cast(Formula::of(encoded), format));
    description.stage(setup, Elementwise { encode, decode })
}

/// Stands for a scale that the type cannot hold. Such an array can still be read.
#[derive(Debug)]
struct Unscalable {
    format: Format,
    digits: i32,
}

impl Operation for Unscalable {
    fn formats(&self) -> (Format, Format) {
        (self.format, self.format)
    }

    fn plain(&self, _: u64) -> Result<u64, CodecError> {
        let Self { format, digits } = self;
        Err(CodecError::unrepresentable(format_args!("{format} cannot scale to {digits} digits")))
    }
}
