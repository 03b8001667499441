//! Arithmetic with a constant, in a type's own precision.

use zarr_dtype::{FloatFormat, IntFormat, Rounding, Unrepresentable};

use super::number::{decode_float, encode_float};
use super::{Format, Operation, fast_arithmetic};
use crate::CodecError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// To the nearest whole number, and in a tie the even one. It has no use for the operand.
    Round,
}

/// What becomes of a float that outgrows its type. For an integer it is always an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Overflow {
    Error,
    Infinity,
}

/// `value operator operand`, where all are of one type.
#[derive(Debug)]
pub(crate) struct Arithmetic {
    pub(crate) format: Format,
    pub(crate) operator: Operator,
    pub(crate) operand: u64,
    pub(crate) overflow: Overflow,
}

impl Arithmetic {
    fn on_integer(&self, format: IntFormat, bits: u64) -> Option<u64> {
        let (value, operand) = (format.decode(bits), format.decode(self.operand));
        format.encode(match self.operator {
            Operator::Add => value + operand,
            Operator::Subtract => value - operand,
            Operator::Multiply => value.checked_mul(operand)?,
            Operator::Divide => value.checked_div(operand).filter(|n| n * operand == value)?,
            Operator::Round => value,
        })
    }

    /// `f64` has more than twice the digits of every narrower type, so working in it and then
    /// rounding gives what one rounding would.
    fn on_float(&self, format: FloatFormat, bits: u64) -> Option<u64> {
        let (value, operand) = (decode_float(format, bits), decode_float(format, self.operand));
        let result = match self.operator {
            Operator::Add => value + operand,
            Operator::Subtract => value - operand,
            Operator::Multiply => value * operand,
            Operator::Divide => value / operand,
            Operator::Round => value.round_ties_even(),
        };
        match (encode_float(format, result, Rounding::NearestEven), self.overflow) {
            (Err(Unrepresentable::Above), Overflow::Infinity) => format.infinity(),
            (Err(Unrepresentable::Below), Overflow::Infinity) => format.negative_infinity(),
            (_, Overflow::Error) if value.is_finite() && !result.is_finite() => None,
            (rounded, _) => rounded.ok(),
        }
    }
}

impl Operation for Arithmetic {
    fn formats(&self) -> (Format, Format) {
        (self.format, self.format)
    }

    fn plain(&self, bits: u64) -> Result<u64, CodecError> {
        let result = match self.format {
            Format::Int(format) => self.on_integer(format, bits),
            Format::Float(format) => self.on_float(format, bits),
        };
        result.ok_or_else(|| {
            let Self { format, .. } = self;
            let (value, operand) = (format.decode(bits), format.decode(self.operand));
            let sum = match self.operator {
                Operator::Add => format!("{value} + {operand}"),
                Operator::Subtract => format!("{value} - {operand}"),
                Operator::Multiply => format!("{value} * {operand}"),
                Operator::Divide => format!("{value} / {operand}"),
                Operator::Round => format!("{value}, rounded,"),
            };
            CodecError::unrepresentable(format_args!("{sum} is not representable in {format}"))
        })
    }

    fn fast(&self, input: &[u8], output: &mut [u8]) -> bool {
        match self.format {
            Format::Int(format) => fast_arithmetic::on_integers(self, format, input, output),
            Format::Float(format) => fast_arithmetic::on_floats(self, format, input, output),
        }
    }
}
