//! Binary floating-point formats, from 4 to 64 bits.
//!
//! <https://github.com/zarr-developers/zarr-extensions/tree/main/data-types>

/// The bit layout of a floating-point type: sign, exponent and mantissa, from high bits to low.
///
/// Bit patterns are passed as `u64`, in the low bits.
///
/// ```
/// use zarr_dtype::{FloatFormat, Rounding, Unrepresentable};
///
/// let format = FloatFormat::FLOAT4_E2M1FN;
/// let bits = format.encode(2.5, Rounding::NearestEven)?;
/// assert_eq!(format.decode(bits), 2.0);
/// assert_eq!(format.encode(7.0, Rounding::NearestEven), Err(Unrepresentable::Above));
/// # Ok::<(), Unrepresentable>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FloatFormat {
    exponent_bits: u8,
    mantissa_bits: u8,
    bias: i16,
    specials: Specials,
}

/// Which bit patterns are not ordinary numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Specials {
    /// The highest exponent holds the infinities and the NaNs.
    Ieee,
    /// The highest magnitude is NaN.
    HighestIsNan,
    /// The pattern of negative zero is NaN.
    NegativeZeroIsNan,
    /// Every pattern is a finite number.
    Finite,
    /// The highest pattern is NaN, and there is no sign, zero or subnormal number.
    ExponentOnly,
}

use Specials::{ExponentOnly, Finite, HighestIsNan, Ieee, NegativeZeroIsNan};

impl FloatFormat {
    /// IEEE 754 half precision.
    pub const FLOAT16: Self = Self::new(5, 10, 15, Ieee);
    /// IEEE 754 single precision.
    pub const FLOAT32: Self = Self::new(8, 23, 127, Ieee);
    /// IEEE 754 double precision.
    pub const FLOAT64: Self = Self::new(11, 52, 1023, Ieee);
    /// The high half of single precision.
    pub const BFLOAT16: Self = Self::new(8, 7, 127, Ieee);
    /// 8 bits up to 15.5, with infinities and NaNs.
    pub const FLOAT8_E3M4: Self = Self::new(3, 4, 3, Ieee);
    /// 8 bits up to 240, with infinities and NaNs.
    pub const FLOAT8_E4M3: Self = Self::new(4, 3, 7, Ieee);
    /// 8 bits up to 448, with NaNs but no infinities.
    pub const FLOAT8_E4M3FN: Self = Self::new(4, 3, 7, HighestIsNan);
    /// 8 bits up to 240, with one NaN and one zero.
    pub const FLOAT8_E4M3FNUZ: Self = Self::new(4, 3, 8, NegativeZeroIsNan);
    /// 8 bits up to 30, with one NaN and one zero.
    pub const FLOAT8_E4M3B11FNUZ: Self = Self::new(4, 3, 11, NegativeZeroIsNan);
    /// 8 bits up to 57344, with infinities and NaNs.
    pub const FLOAT8_E5M2: Self = Self::new(5, 2, 15, Ieee);
    /// 8 bits up to 57344, with one NaN and one zero.
    pub const FLOAT8_E5M2FNUZ: Self = Self::new(5, 2, 16, NegativeZeroIsNan);
    /// 8 bits for the powers of two from 2<sup>-127</sup> to 2<sup>127</sup>, and NaN.
    pub const FLOAT8_E8M0FNU: Self = Self::new(8, 0, 127, ExponentOnly);
    /// 6 bits up to 7.5, all finite.
    pub const FLOAT6_E2M3FN: Self = Self::new(2, 3, 1, Finite);
    /// 6 bits up to 28, all finite.
    pub const FLOAT6_E3M2FN: Self = Self::new(3, 2, 3, Finite);
    /// 4 bits up to 6, all finite.
    pub const FLOAT4_E2M1FN: Self = Self::new(2, 1, 1, Finite);

    const fn new(exponent_bits: u8, mantissa_bits: u8, bias: i16, specials: Specials) -> Self {
        Self { exponent_bits, mantissa_bits, bias, specials }
    }

    /// The number of bits that hold the value.
    pub const fn bits(self) -> u32 {
        self.is_signed() as u32 + self.exponent_bits() + self.mantissa_bits()
    }

    /// The number of bytes that one value takes.
    pub const fn size(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    /// The width of the exponent.
    pub const fn exponent_bits(self) -> u32 {
        self.exponent_bits as u32
    }

    /// The width of the mantissa, without the implicit leading bit.
    pub const fn mantissa_bits(self) -> u32 {
        self.mantissa_bits as u32
    }

    /// What is subtracted from the stored exponent.
    pub const fn bias(self) -> i32 {
        self.bias as i32
    }

    /// Whether the type has a sign bit and a zero. Only `float8_e8m0fnu` has neither.
    pub const fn is_signed(self) -> bool {
        !matches!(self.specials, ExponentOnly)
    }

    /// Whether the type tells -0 from 0.
    pub(crate) const fn has_negative_zero(self) -> bool {
        !matches!(self.specials, NegativeZeroIsNan | ExponentOnly)
    }

    /// The bit pattern that the fill value `"NaN"` stands for, if the type has NaN.
    pub const fn nan(self) -> Option<u64> {
        match self.specials {
            Ieee => Some(self.highest_exponent() | 1 << (self.mantissa_bits - 1)),
            HighestIsNan | ExponentOnly => Some(self.magnitude_mask()),
            NegativeZeroIsNan => Some(self.sign_bit()),
            Finite => None,
        }
    }

    /// The bit pattern of positive infinity, if the type has it.
    pub const fn infinity(self) -> Option<u64> {
        if matches!(self.specials, Ieee) { Some(self.highest_exponent()) } else { None }
    }

    /// The bit pattern of negative infinity, if the type has it.
    pub const fn negative_infinity(self) -> Option<u64> {
        match self.infinity() {
            Some(bits) => Some(bits | self.sign_bit()),
            None => None,
        }
    }

    /// The bit pattern of the greatest finite value.
    pub const fn max_finite(self) -> u64 {
        match self.specials {
            Ieee => self.highest_exponent() - 1,
            HighestIsNan | ExponentOnly => self.magnitude_mask() - 1,
            NegativeZeroIsNan | Finite => self.magnitude_mask(),
        }
    }

    /// The bit pattern of the least finite value, which is negative if the type is signed.
    pub const fn min_finite(self) -> u64 {
        if self.is_signed() { self.max_finite() | self.sign_bit() } else { 0 }
    }

    /// The exact value of a bit pattern. Bits above the type's width are ignored, and so is the
    /// payload of a NaN.
    #[inline]
    pub fn decode(self, bits: u64) -> f64 {
        let magnitude = bits & self.magnitude_mask();
        let negative = bits & self.sign_bit() != 0;
        let value = if self.infinity() == Some(magnitude) {
            f64::INFINITY
        } else if magnitude > self.max_finite()
            || (negative && magnitude == 0 && !self.has_negative_zero())
        {
            return f64::NAN;
        } else {
            self.finite_value(magnitude)
        };
        if negative { -value } else { value }
    }

    #[inline]
    fn finite_value(self, magnitude: u64) -> f64 {
        let leading_bit = 1 << self.mantissa_bits;
        let fraction = (magnitude & (leading_bit - 1)) as f64 / leading_bit as f64;
        let exponent = (magnitude >> self.mantissa_bits) as i32 - self.bias();
        if exponent < self.min_exponent() {
            fraction * power_of_two(self.min_exponent())
        } else {
            (1.0 + fraction) * power_of_two(exponent)
        }
    }

    /// The exponent of the least positive normal number.
    pub(crate) const fn min_exponent(self) -> i32 {
        self.is_signed() as i32 - self.bias()
    }

    /// Zero for a type without a sign.
    pub(crate) const fn sign_bit(self) -> u64 {
        (self.is_signed() as u64) << (self.exponent_bits + self.mantissa_bits)
    }

    const fn magnitude_mask(self) -> u64 {
        (1 << (self.exponent_bits + self.mantissa_bits)) - 1
    }

    const fn highest_exponent(self) -> u64 {
        ((1 << self.exponent_bits) - 1) << self.mantissa_bits
    }
}

/// Exact for exponents from -1022 to 1023, which `powi` does not promise.
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}
