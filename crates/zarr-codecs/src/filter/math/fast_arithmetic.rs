//! [`Arithmetic`] without branches.

use zarr_dtype::{FloatFormat, IntFormat};

use super::simd::{map, with_float, with_integer};
use super::{Arithmetic, Operator, Overflow};

pub(super) fn on_floats(
    sum: &Arithmetic,
    format: FloatFormat,
    input: &[u8],
    output: &mut [u8],
) -> bool {
    let may_overflow = sum.overflow == Overflow::Infinity;
    with_float!(format, T => {
        let operand = T::from_bits(sum.operand as _);
        let checked = move |x: T, y: T| (y, may_overflow | y.is_finite() | !x.is_finite());
        match sum.operator {
            Operator::Add => map(input, output, move |x: T| checked(x, x + operand)),
            Operator::Subtract => map(input, output, move |x: T| checked(x, x - operand)),
            Operator::Multiply => map(input, output, move |x: T| checked(x, x * operand)),
            Operator::Divide => map(input, output, move |x: T| checked(x, x / operand)),
            Operator::Round => map(input, output, |x: T| (x.round_ties_even(), true)),
        }
    }, else false)
}

/// The sums wrap, and a comparison with a range worked out beforehand finds any that did.
pub(super) fn on_integers(
    sum: &Arithmetic,
    format: IntFormat,
    input: &[u8],
    output: &mut [u8],
) -> bool {
    let (min, max, operand) = (format.min(), format.max(), format.decode(sum.operand));
    let (least, most) = match sum.operator {
        Operator::Add => (min - operand, max - operand),
        Operator::Subtract => (min + operand, max + operand),
        _ if operand > 0 => (min / operand, max / operand),
        _ if operand < 0 => (max / operand, min / operand),
        _ => return false,
    };
    with_integer!(format, T => {
        let (least, most, operand) = (least.max(min) as T, most.min(max) as T, operand as T);
        let fits = move |x: T| (least <= x) & (x <= most);
        match sum.operator {
            Operator::Add => map(input, output, move |x: T| (x.wrapping_add(operand), fits(x))),
            Operator::Subtract => map(input, output, move |x: T| (x.wrapping_sub(operand), fits(x))),
            Operator::Multiply => map(input, output, move |x: T| (x.wrapping_mul(operand), fits(x))),
            // Processors cannot divide vectors of integers, but an exact quotient is a product.
            Operator::Divide => {
                let twos = operand.trailing_zeros();
                let inverse = modular_inverse((operand >> twos) as _) as T;
                map(input, output, move |x: T| {
                    let quotient = (x >> twos).wrapping_mul(inverse);
                    (quotient, fits(quotient) & (quotient.wrapping_mul(operand) == x))
                })
            }
            Operator::Round => false,
        }
    }, else false)
}

/// The number that `odd` multiplies to 1 modulo 2<sup>64</sup>. `odd` itself is right in three
/// bits, and each step of Newton's method doubles that.
fn modular_inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |guess, _| guess.wrapping_mul(2_u64.wrapping_sub(odd.wrapping_mul(guess))))
}
