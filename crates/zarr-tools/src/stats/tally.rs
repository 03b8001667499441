//! The running totals of an array's stored numbers.

use zarr_conventions::cf::Number;

use super::sum::Sum;

/// Tallies of any parts of an array can be merged in any order.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    /// The elements that are not missing.
    pub(super) count: u64,
    /// The least and the greatest. They are both integers or both floats.
    pub(super) range: Option<[Number; 2]>,
    pub(super) integer_sum: i128,
    /// Without the infinities, which the range shows.
    pub(super) float_sum: Sum,
}

impl Tally {
    /// Adds a number that is not NaN, this many `times`.
    pub(super) fn add(&mut self, number: Number, times: u64) {
        self.count += times;
        self.widen([number; 2]);
        match number {
            Number::Integer(value) => self.integer_sum += value * i128::from(times),
            Number::Float(value) if value.is_finite() => self.float_sum.add(value, times),
            Number::Float(_) => {}
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.integer_sum += other.integer_sum;
        self.float_sum.merge(other.float_sum);
        other.range.inspect(|&range| self.widen(range));
    }

    pub(super) fn widen(&mut self, [least, greatest]: [Number; 2]) {
        let is_less = |a: Number, b: Number| match (a, b) {
            (Number::Integer(a), Number::Integer(b)) => a < b,
            _ => a.to_f64() < b.to_f64(),
        };
        let [low, high] = self.range.get_or_insert([least, greatest]);
        if is_less(least, *low) {
            *low = least;
        }
        if is_less(*high, greatest) {
            *high = greatest;
        }
    }

    /// It is an integer if that is nearer than a float could be.
    pub(super) fn mean(&self) -> Option<Number> {
        Some(match self.range? {
            [Number::Float(low), Number::Float(high)]
                if low.is_infinite() || high.is_infinite() =>
            {
                Number::Float(low + high)
            }
            [Number::Float(low), Number::Float(high)] => {
                Number::Float(self.float_sum.divided_by(self.count).clamp(low, high))
            }
            _ => {
                let (sum, count) = (self.integer_sum, i128::from(self.count));
                match sum / count {
                    whole if whole.abs() >> f64::MANTISSA_DIGITS > 0 => Number::Integer(whole),
                    _ => Number::Float(sum as f64 / count as f64),
                }
            }
        })
    }
}
