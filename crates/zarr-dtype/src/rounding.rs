//! Rounding a number to a floating-point format, in one step.
//!
//! <https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/cast_value#rounding>

use crate::FloatFormat;

/// Which neighbour stands for a value that a type cannot hold exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rounding {
    /// The nearer one; in a tie, the one whose last bit is zero.
    #[default]
    NearestEven,
    /// The one of lesser magnitude.
    TowardsZero,
    /// The greater one.
    TowardsPositive,
    /// The lesser one.
    TowardsNegative,
    /// The nearer one; in a tie, the one of greater magnitude.
    NearestAway,
}

impl Rounding {
    /// Every mode.
    pub const ALL: &[Self] = &[
        Self::NearestEven,
        Self::TowardsZero,
        Self::TowardsPositive,
        Self::TowardsNegative,
        Self::NearestAway,
    ];

    /// The mode's name in the `cast_value` codec.
    pub const fn name(self) -> &'static str {
        match self {
            Self::NearestEven => "nearest-even",
            Self::TowardsZero => "towards-zero",
            Self::TowardsPositive => "towards-positive",
            Self::TowardsNegative => "towards-negative",
            Self::NearestAway => "nearest-away",
        }
    }

    /// Rounds to a whole number.
    #[inline]
    pub fn to_integral(self, value: f64) -> f64 {
        match self {
            Self::NearestEven => value.round_ties_even(),
            Self::TowardsZero => value.trunc(),
            Self::TowardsPositive => value.ceil(),
            Self::TowardsNegative => value.floor(),
            Self::NearestAway => value.round(),
        }
    }

    /// Drops the low `count` bits of a magnitude, where `count` is positive.
    #[inline]
    fn drop_bits(self, negative: bool, magnitude: u64, count: u32) -> u64 {
        // From 65 bits on, all of the magnitude lies below the halfway point.
        let count = count.min(65);
        let kept = (u128::from(magnitude) >> count) as u64;
        let dropped = u128::from(magnitude) & ((1 << count) - 1);
        let half = 1 << (count - 1);
        let away = match self {
            Self::NearestEven => dropped > half || (dropped == half && kept % 2 == 1),
            Self::TowardsZero => false,
            Self::TowardsPositive => dropped != 0 && !negative,
            Self::TowardsNegative => dropped != 0 && negative,
            Self::NearestAway => dropped >= half,
        };
        kept + u64::from(away)
    }
}

/// Why a value has no bit pattern in a floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Unrepresentable {
    /// The value is finite, and after rounding it lies above the greatest finite value.
    #[error("the value is above the type's range")]
    Above,
    /// The value is finite, and after rounding it lies below the least finite value.
    #[error("the value is below the type's range")]
    Below,
    /// The value is an infinity, and the format has none.
    #[error("the type has no infinity")]
    Infinite,
    /// The value is NaN, and the format has none.
    #[error("the type has no NaN")]
    NotANumber,
}

impl FloatFormat {
    /// The bit pattern of `value`, rounded. Every NaN becomes [`nan`](Self::nan).
    ///
    /// A finite value never becomes an infinity or sticks at the end of the range: it is rounded
    /// as if the exponent had no upper bound, and is an error if it then lies outside the range.
    #[inline]
    pub fn encode(self, value: f64, rounding: Rounding) -> Result<u64, Unrepresentable> {
        let negative = value.is_sign_negative();
        if value.is_nan() {
            return self.nan().ok_or(Unrepresentable::NotANumber);
        }
        if value.is_infinite() {
            let infinity = if negative { self.negative_infinity() } else { self.infinity() };
            return infinity.ok_or(Unrepresentable::Infinite);
        }
        let bits = value.abs().to_bits();
        let mantissa = bits & ((1 << 52) - 1);
        match (bits >> 52) as i32 {
            0 => self.round(negative, mantissa, -1074, rounding),
            exponent => self.round(negative, mantissa | 1 << 52, exponent - 1075, rounding),
        }
    }

    /// As [`encode`](Self::encode), for an integer. Passing through `f64` would round twice.
    #[inline]
    pub fn encode_integer(self, value: i128, rounding: Rounding) -> Result<u64, Unrepresentable> {
        let magnitude = value.unsigned_abs();
        let excess = 64_u32.saturating_sub(magnitude.leading_zeros());
        // No format keeps 64 bits, so the lowest one can stand for all that lie beyond it.
        let inexact = magnitude & ((1 << excess) - 1) != 0;
        let significand = (magnitude >> excess) as u64 | u64::from(inexact);
        self.round(value < 0, significand, excess as i32, rounding)
    }

    /// Rounds ±`significand` × 2<sup>`scale`</sup>.
    #[inline]
    fn round(
        self,
        negative: bool,
        significand: u64,
        scale: i32,
        rounding: Rounding,
    ) -> Result<u64, Unrepresentable> {
        let rank = self.rank(negative, significand, scale, rounding);
        let magnitude = if self.is_signed() {
            rank
        } else {
            // There is no zero to round to, so the least value is the nearest to all below it.
            let nearest = matches!(rounding, Rounding::NearestEven | Rounding::NearestAway);
            if negative || significand == 0 || (rank == 0 && !nearest) {
                return Err(Unrepresentable::Below);
            }
            rank.saturating_sub(1)
        };
        if magnitude > self.max_finite() {
            return Err(if negative { Unrepresentable::Below } else { Unrepresentable::Above });
        }
        let keeps_sign = negative && (magnitude != 0 || self.has_negative_zero());
        Ok(if keeps_sign { magnitude | self.sign_bit() } else { magnitude })
    }

    /// How many of the format's steps lie between zero and the rounded value.
    #[inline]
    fn rank(self, negative: bool, significand: u64, scale: i32, rounding: Rounding) -> u64 {
        let Some(highest_bit) = significand.checked_ilog2() else { return 0 };
        let exponent = (scale + highest_bit as i32).max(self.min_exponent());
        let excess = exponent - self.mantissa_bits() as i32 - scale;
        let steps = if excess > 0 {
            rounding.drop_bits(negative, significand, excess as u32)
        } else {
            significand << -excess
        };
        // The leading bit of `steps`, and any carry from rounding, add to the exponent.
        (((exponent - self.min_exponent()) as u64) << self.mantissa_bits()) + steps
    }
}
