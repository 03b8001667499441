//! Decimal text as an exact number.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/data-types/index.html#permitted-fill-values>

use std::cmp::Ordering;

use zarr_dtype::{FloatFormat, Rounding, Unrepresentable};

/// ±0.`digits` × 10<sup>`exponent`</sup>.
pub(crate) struct Decimal<'a> {
    text: &'a str,
    /// The nearest `f64`, which may be infinite.
    nearest: f64,
    /// Without leading or trailing zeros, so empty for zero.
    digits: String,
    exponent: i64,
}

/// Every midpoint between two floats of up to 32 bits has fewer significant digits than this.
const MIDPOINT_DIGITS: usize = 120;

impl<'a> Decimal<'a> {
    /// `None` unless the text is a number in digits.
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let nearest = text.parse().ok().filter(|_| text.contains(|c: char| c.is_ascii_digit()))?;
        let unsigned = text.trim_start_matches(['+', '-']);
        let (mantissa, power) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all_digits = [whole, fraction].concat();
        let significant = all_digits.trim_start_matches('0');
        // The text is a valid number, so its exponent can only fail by being too long.
        let power =
            power.parse().unwrap_or(if power.starts_with('-') { i64::MIN } else { i64::MAX });
        let exponent = power.saturating_add(significant.len() as i64 - fraction.len() as i64);
        let digits = significant.trim_end_matches('0').to_owned();
        Some(Self { text, nearest, digits, exponent })
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.digits.is_empty()
    }

    /// `None` if the number has a fraction. One beyond `i128` saturates.
    pub(crate) fn to_integer(&self) -> Option<i128> {
        if self.is_zero() {
            return Some(0);
        }
        let zeros = u64::try_from(self.exponent).ok()?.checked_sub(self.digits.len() as u64)?;
        let scale = 10_i128.saturating_pow(zeros.try_into().unwrap_or(u32::MAX));
        let magnitude = self.digits.parse().unwrap_or(i128::MAX).saturating_mul(scale);
        Some(if self.nearest < 0.0 { -magnitude } else { magnitude })
    }

    /// The bits of the nearest value of `format`, with ties to even.
    pub(crate) fn to_float(&self, format: FloatFormat) -> Result<u64, Unrepresentable> {
        let round = |value| format.encode(value, Rounding::NearestEven);
        let value = self.nearest;
        if value.is_infinite() {
            return Err(if value > 0.0 { Unrepresentable::Above } else { Unrepresentable::Below });
        }
        let (inward, outward) = (value.abs().next_down(), value.abs().next_up());
        if format == FloatFormat::FLOAT64 || value == 0.0 || round(inward) == round(outward) {
            return round(value);
        }
        // Rounding to f64 may have landed on a midpoint that the text lies just beside.
        let exact = format!("{:.MIDPOINT_DIGITS$e}", value.abs());
        let side = Decimal::parse(&exact).map_or(Ordering::Equal, |exact| self.compare(&exact));
        // Only an even f64 can be a midpoint, and a step from an odd one could land on one.
        round(match side {
            Ordering::Less if value.to_bits().is_multiple_of(2) => inward.copysign(value),
            Ordering::Greater if value.to_bits().is_multiple_of(2) => outward.copysign(value),
            _ => value,
        })
    }

    /// Whether the text has no fraction part and no exponent part.
    pub(crate) fn is_plain_integer(&self) -> bool {
        !self.text.contains(['.', 'e', 'E'])
    }

    /// Compares the magnitudes of two numbers that are not zero.
    fn compare(&self, other: &Decimal<'_>) -> Ordering {
        (self.exponent, &self.digits).cmp(&(other.exponent, &other.digits))
    }
}
