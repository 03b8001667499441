//! Floating-point formats of any width, as zarr-extensions defines them.

/// The layout of a floating-point number's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Float {
    exponent_bits: u32,
    fraction_bits: u32,
    bias: i32,
    specials: Specials,
}

/// Which bit patterns are not finite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Specials {
    Ieee,
    NanIsAllOnes,
    NanIsNegativeZero,
    None,
}

impl Float {
    pub(super) fn named(name: &str) -> Option<Self> {
        let (exponent_bits, fraction_bits, bias, specials) = match name {
            "float64" => (11, 52, 1023, Specials::Ieee),
            "float32" => (8, 23, 127, Specials::Ieee),
            "float16" => (5, 10, 15, Specials::Ieee),
            "bfloat16" => (8, 7, 127, Specials::Ieee),
            "float8_e3m4" => (3, 4, 3, Specials::Ieee),
            "float8_e4m3" => (4, 3, 7, Specials::Ieee),
            "float8_e5m2" => (5, 2, 15, Specials::Ieee),
            "float8_e4m3fn" => (4, 3, 7, Specials::NanIsAllOnes),
            "float8_e8m0fnu" => (8, 0, 127, Specials::NanIsAllOnes),
            "float8_e4m3fnuz" => (4, 3, 8, Specials::NanIsNegativeZero),
            "float8_e4m3b11fnuz" => (4, 3, 11, Specials::NanIsNegativeZero),
            "float8_e5m2fnuz" => (5, 2, 16, Specials::NanIsNegativeZero),
            "float6_e2m3fn" => (2, 3, 1, Specials::None),
            "float6_e3m2fn" => (3, 2, 3, Specials::None),
            "float4_e2m1fn" => (2, 1, 1, Specials::None),
            _ => return None,
        };
        Some(Self { exponent_bits, fraction_bits, bias, specials })
    }

    pub(super) fn size(self) -> usize {
        self.magnitude_bits().div_ceil(8) as usize
    }

    fn magnitude_bits(self) -> u32 {
        self.exponent_bits + self.fraction_bits
    }

    /// The shortest digits that read back as this number, in a float32 if it fits one.
    pub(super) fn show(self, bits: u64) -> String {
        match self.value(bits) {
            f64::INFINITY => "Infinity".into(),
            f64::NEG_INFINITY => "-Infinity".into(),
            value if self.size() == 8 => format!("{value:?}"),
            value => format!("{:?}", value as f32),
        }
    }

    /// The bits of the number nearest to the text, unless that is out of range.
    pub(super) fn parse(self, text: &str) -> Option<u64> {
        match self.size() {
            8 => text.parse().ok().map(f64::to_bits),
            4 => text.parse::<f32>().ok().map(|value| value.to_bits().into()),
            _ => self.nearest(text.parse().ok()?),
        }
    }

    fn value(self, bits: u64) -> f64 {
        if self.size() == 8 {
            return f64::from_bits(bits);
        }
        let (sign, one) = (1 << self.magnitude_bits(), 1 << self.fraction_bits);
        let (magnitude, fraction) = (bits % sign, bits % one);
        let (exponent, is_greatest) = ((magnitude / one) as i32, magnitude >= sign - one);
        let scaled = |significand: u64, exponent: i32| {
            significand as f64 * 2_f64.powi(exponent - self.bias - self.fraction_bits as i32)
        };
        let value = match self.specials {
            Specials::Ieee if is_greatest && fraction == 0 => f64::INFINITY,
            Specials::Ieee if is_greatest => f64::NAN,
            Specials::NanIsAllOnes if magnitude == sign - 1 => f64::NAN,
            Specials::NanIsNegativeZero if bits == sign => f64::NAN,
            // A format without a fraction has no subnormal numbers, and no zero.
            _ if exponent == 0 && self.fraction_bits > 0 => scaled(fraction, 1),
            _ => scaled(one + fraction, exponent),
        };
        if bits & sign == 0 { value } else { -value }
    }

    fn nearest(self, number: f64) -> Option<u64> {
        let sign = 1 << self.magnitude_bits();
        if number.is_nan() {
            let ieee = (sign - (1 << self.fraction_bits)) | (1 << self.fraction_bits >> 1);
            return [ieee, sign - 1, sign].into_iter().find(|&bits| self.value(bits).is_nan());
        }
        // Magnitudes are in the order of their bits, so this is a binary search.
        let wanted = number.abs();
        let below = (0..self.magnitude_bits()).rev().fold(0, |bits, bit| {
            if self.value(bits | 1 << bit) <= wanted { bits | 1 << bit } else { bits }
        });
        let (low, high) = (self.value(below), self.value(below + 1));
        let is_last = below + 1 == sign || !high.is_finite();
        if is_last && wanted > low * (1.0 + 0.5_f64.powi(self.fraction_bits as i32 + 1)) {
            return None;
        }
        let (up, down) = (high - wanted, wanted - low);
        let rounds_up = !is_last && (up < down || up == down && below % 2 == 1);
        let magnitude = below + u64::from(rounds_up);
        let is_negative = number.is_sign_negative() && !self.value(sign | magnitude).is_nan();
        let bits = if is_negative { sign | magnitude } else { magnitude };
        (bits >> (8 * self.size()) == 0).then_some(bits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extremes_are_those_that_ml_dtypes_lists() {
        for (name, bits, text) in [
            ("float32", 0x7f7f_ffff, "3.4028235e38"),
            ("float32", 1, "1e-45"),
            ("float16", 0x7bff, "65504.0"),
            ("float16", 0xfc00, "-Infinity"),
            ("float16", 0x7e00, "NaN"),
            ("float16", 0x8000, "-0.0"),
            ("bfloat16", 0xbfc0, "-1.5"),
            ("float8_e3m4", 0x6f, "15.5"),
            ("float8_e4m3", 0x77, "240.0"),
            ("float8_e5m2", 0x7b, "57344.0"),
            ("float8_e4m3fn", 0x7e, "448.0"),
            ("float8_e4m3fn", 0x7f, "NaN"),
            ("float8_e4m3fnuz", 0x7f, "240.0"),
            ("float8_e4m3fnuz", 0x80, "NaN"),
            ("float8_e4m3b11fnuz", 0xff, "-30.0"),
            ("float8_e5m2fnuz", 0x7f, "57344.0"),
            ("float8_e8m0fnu", 0x7e, "0.5"),
            ("float6_e2m3fn", 0x1f, "7.5"),
            ("float6_e3m2fn", 0x3f, "-28.0"),
            ("float4_e2m1fn", 0x1, "0.5"),
        ] {
            let float = Float::named(name).unwrap();
            assert_eq!((&*float.show(bits), float.parse(text)), (text, Some(bits)), "{name}");
        }
    }

    #[test]
    fn short_digits_round_and_large_numbers_do_not_saturate() {
        let eighth = Float::named("float8_e5m2").unwrap();
        let tied = ["30", "36"].map(|text| eighth.show(eighth.parse(text).unwrap()));
        assert_eq!(tied, ["32.0"; 2], "ties go to the even neighbour");
        let half = Float::named("float16").unwrap();
        assert_eq!(
            ["0.1", "65500", "1e6"].map(|text| half.parse(text)),
            [Some(0x2e66), Some(0x7bff), None]
        );
    }
}
