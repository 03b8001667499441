//! NumPy's casts, and its choice of type for arithmetic with a Python number.
//!
//! <https://numpy.org/neps/nep-0050-scalar-promotion.html>

use zarr_dtype::{IntFormat, Rounding};

use crate::filter::math::{Arithmetic, Cast, Format, Formula, Number};
use crate::filter::math::{Operator, OutOfRange, Overflow};

/// `astype`, where a value that an integer type cannot hold is an error.
pub(super) fn cast(formula: Formula, to: Format) -> Formula {
    cast_with(formula, to, OutOfRange::Error)
}

/// `astype` on what is already stored. Integers wrap, which undoes a writer's wrapping.
pub(super) fn cast_to_read(formula: Formula, to: Format) -> Formula {
    let beyond = if formula.result().is_float() { OutOfRange::Error } else { OutOfRange::Wrap };
    cast_with(formula, to, beyond)
}

/// `astype`, with this rule for a value that an integer type cannot hold.
pub(super) fn cast_with(formula: Formula, to: Format, beyond: OutOfRange) -> Formula {
    match (formula.result(), to) {
        (from, _) if from == to => formula,
        (from, Format::Int(_)) => formula.then(Cast::new(from, to, Rounding::TowardsZero, beyond)),
        (from, Format::Float(_)) => formula.then(to_float(from, to)),
    }
}

fn to_float(from: Format, to: Format) -> Cast {
    Cast::new(from, to, Rounding::NearestEven, OutOfRange::Clamp)
}

/// `array operator scalar`. Floats keep their type, and integers become `float64` in a division or
/// beside a float. Other sums on integers are done in 64 bits, where NumPy's would wrap.
pub(super) fn compute(formula: Formula, operator: Operator, scalar: Number) -> Formula {
    let (format, operand) = match (formula.result(), scalar) {
        (Format::Int(int), Number::Int(scalar)) if operator != Operator::Divide => {
            let is_unsigned = int == IntFormat::UINT64 && scalar >= 0;
            let wide = if is_unsigned { IntFormat::UINT64 } else { IntFormat::INT64 };
            (Format::Int(wide), wide.wrap(scalar))
        }
        (format, _) => {
            let format = if format.is_float() { format } else { Format::FLOAT64 };
            let operand = to_float(Format::FLOAT64, format).convert(Number::Float(scalar.to_f64()));
            (format, operand.expect("a finite number can be clamped to any float type"))
        }
    };
    cast(formula, format).then(Arithmetic {
        format,
        operator,
        operand,
        overflow: Overflow::Infinity,
    })
}

/// `numpy.around`.
pub(super) fn around(formula: Formula) -> Formula {
    match formula.result() {
        Format::Int(_) => formula,
        Format::Float(_) => compute(formula, Operator::Round, Number::Int(0)),
    }
}
