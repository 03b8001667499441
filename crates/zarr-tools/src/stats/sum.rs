//! Adding up floats without losing the small ones, and without overflow.

/// Numbers above this are summed apart, scaled down, so that 2<sup>64</sup> of them still fit.
pub(super) const LARGE: f64 = 1e280;
/// 2<sup>100</sup>. A power of two scales exactly.
const SCALE: f64 = (1_u128 << 100) as f64;

/// A sum with about twice the precision of a float.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sum {
    ordinary: Compensated,
    large: Compensated,
}

#[derive(Clone, Copy, Debug, Default)]
struct Compensated {
    sum: f64,
    error: f64,
}

/// The rounded sum and exactly what it lacks: Knuth's TwoSum.
#[inline]
pub(super) fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

impl Compensated {
    fn add(&mut self, value: f64) {
        let (sum, error) = two_sum(self.sum, value);
        *self = Self { sum, error: self.error + error };
    }

    fn merge(&mut self, other: Self) {
        self.add(other.sum);
        self.add(other.error);
    }
}

impl Sum {
    /// Adds a finite `value`, this many `times`.
    pub(super) fn add(&mut self, value: f64, times: u64) {
        let (part, value) = match value.abs() > LARGE {
            true => (&mut self.large, value / SCALE),
            false => (&mut self.ordinary, value),
        };
        part.add(value * times as f64);
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.ordinary.merge(other.ordinary);
        self.large.merge(other.large);
    }

    pub(super) fn divided_by(self, count: u64) -> f64 {
        let share = |part: Compensated| (part.sum + part.error) / count as f64;
        share(self.large) * SCALE + share(self.ordinary)
    }
}
