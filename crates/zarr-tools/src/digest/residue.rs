//! Whole numbers modulo one 127-bit prime.

use std::ops::{Add, Mul, Sub};

/// The greatest safe prime below pi times 2^125. Being safe, no power of 256 that an array could
/// reach comes round to 1.
const PRIME: u128 = 0x6487_ed51_10b4_611a_6263_3145_c06d_e2eb;
/// Multiplied by the prime, this gives -1 modulo 2^128.
const NEGATED_INVERSE: u128 = 0x66fc_ea7a_0634_6290_9004_77b4_1e6b_4a3d;

/// A number modulo the prime. It is kept multiplied by 2^128, in Montgomery's form, so that a
/// product needs no division.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Residue(u128);

impl Residue {
    pub(super) const ZERO: Self = Self(0);
    pub(super) const ONE: Self = Self(u128::MAX % PRIME + 1);
    const TWO_TO_THE_128: Self = Self(0x4b45_e3d1_4ff0_0f6b_ef74_a601_f8db_b093);

    #[inline]
    pub(super) fn new(number: u128) -> Self {
        Self(number) * Self::TWO_TO_THE_128
    }

    /// The little-endian number that `bytes` spell.
    #[inline]
    pub(super) fn of_bytes(bytes: &[u8]) -> Self {
        let (words, rest) = bytes.as_chunks();
        let top = rest.iter().rfold(0, |number, &byte| number << 8 | u128::from(byte));
        words.iter().rfold(Self::new(top), |higher, &word| {
            higher * Self::TWO_TO_THE_128 + Self::new(u128::from_le_bytes(word))
        })
    }

    pub(super) fn get(self) -> u128 {
        (self * Self(1)).0
    }

    pub(super) fn pow(self, exponent: u64) -> Self {
        self.power_and_series(exponent).0
    }

    /// The sum of this number's first `count` powers, starting from 1.
    pub(super) fn series(self, count: u64) -> Self {
        self.power_and_series(count).1
    }

    fn power_and_series(self, count: u64) -> (Self, Self) {
        let bits = (0..u64::BITS - count.leading_zeros()).rev();
        bits.fold((Self::ONE, Self::ZERO), |(power, series), bit| {
            let (power, series) = (power * power, series + series * power);
            if count >> bit & 1 == 1 { (power * self, series + power) } else { (power, series) }
        })
    }

    /// `number` must be less than twice the prime.
    #[inline]
    fn reduced(number: u128) -> Self {
        Self(number.min(number.wrapping_sub(PRIME)))
    }
}

impl Add for Residue {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self::reduced(self.0 + other.0)
    }
}

impl Sub for Residue {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::reduced(self.0 + (PRIME - other.0))
    }
}

impl Mul for Residue {
    type Output = Self;

    /// Adds the multiple of the prime that clears the product's low half, and keeps the high half.
    #[inline]
    fn mul(self, other: Self) -> Self {
        let (low, high) = self.0.carrying_mul(other.0, 0);
        let (_, carried) = low.wrapping_mul(NEGATED_INVERSE).carrying_mul(PRIME, low);
        Self::reduced(high.wrapping_add(carried))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Long division, one bit at a time.
    fn plain_remainder(bytes: &[u8]) -> u128 {
        let bits = bytes.iter().rev().flat_map(|byte| (0..8).rev().map(move |bit| byte >> bit & 1));
        bits.fold(0, |remainder, bit| (2 * remainder + u128::from(bit)) % PRIME)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn bytes_reduce_as_in_long_division(
            bytes in prop::collection::vec(prop_oneof![any::<u8>(), Just(255)], 0..100),
        ) {
            prop_assert_eq!(Residue::of_bytes(&bytes).get(), plain_remainder(&bytes));
        }

        #[test]
        fn powers_and_series_are_numbers_in_base_256(count in 0_usize..200) {
            let (base, ones) = (Residue::new(256), vec![1; count]);
            prop_assert_eq!(base.series(count as u64).get(), plain_remainder(&ones));
            let power = [vec![0; count], vec![1]].concat();
            prop_assert_eq!(base.pow(count as u64).get(), plain_remainder(&power));
        }
    }
}
