//! Each fast form against its plain form.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use zarr_dtype::Rounding;

use super::*;
use crate::filter::bitround::BitRound;

fn formats() -> impl Strategy<Value = Format> {
    let names = "i1 i2 i4 i8 u1 u2 u4 u8 f4 f8 f4 f8 f4 f8".split(' ');
    select(names.map(|name| Format::of(&name.parse().unwrap()).unwrap()).collect::<Vec<_>>())
}

/// A bit pattern for any format: noise, a small number, or one beside a power of two.
#[derive(Clone, Copy, Debug)]
struct Sample(u64, Option<f64>);

impl Sample {
    fn bits(self, format: Format) -> u64 {
        let cast = Cast::new(Format::FLOAT64, format, Rounding::TowardsZero, OutOfRange::Clamp);
        let near = self.1.and_then(|value| cast.convert(Number::Float(value)));
        near.unwrap_or(self.0 >> (64 - 8 * format.size()))
    }
}

fn samples() -> impl Strategy<Value = Sample> {
    let edge = (-152..130, -5..5, select(vec![-1.0, 1.0]), any::<bool>());
    let near = prop_oneof![
        (-24..24).prop_map(|quarters| f64::from(quarters) / 4.0),
        select(vec![f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0]),
        edge.prop_map(|(power, steps, sign, is_fine)| {
            let step = if is_fine { 2_f64.powi(power - 25) } else { 0.5 };
            sign * (2_f64.powi(power) + f64::from(steps) * step)
        }),
    ];
    (any::<u64>(), prop::option::weighted(0.8, near)).prop_map(|(noise, near)| Sample(noise, near))
}

/// The fast form may be unsure, but never wrong. Each value fills a block, to reach vector code.
fn check(operation: &impl Operation, samples: &[Sample]) {
    let (from, to) = operation.formats();
    let canonical = Cast::new(to, to, Rounding::NearestEven, OutOfRange::Error);
    let is_nan = |bits| to.decode(bits).to_f64().is_nan();
    let alike = |bits| if is_nan(bits) { canonical.key(bits) } else { bits };
    for bits in samples.iter().map(|sample| sample.bits(from)) {
        let (mut input, mut output) = (vec![0; 37 * from.size()], vec![0; 37 * to.size()]);
        input.chunks_mut(from.size()).for_each(|slot| store(bits, slot));
        if operation.fast(&input, &mut output) {
            let expected = operation.plain(bits).ok().map(alike);
            for found in output.chunks(to.size()).map(load) {
                assert_eq!(Some(alike(found)), expected, "{} in {operation:?}", from.decode(bits));
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn casts_agree(
        (from, to) in (formats(), formats()),
        rounding in select(Rounding::ALL),
        beyond in select(vec![OutOfRange::Error, OutOfRange::Clamp, OutOfRange::Wrap]),
        results in prop::collection::vec(samples(), 0..3),
        values in prop::collection::vec(samples(), 24),
    ) {
        let mut cast = Cast::new(from, to, rounding, beyond);
        for (value, result) in values.iter().zip(results) {
            cast.add_override(value.bits(from), result.bits(to));
        }
        check(&cast, &values);
    }

    #[test]
    fn sums_agree(
        format in formats(),
        operator in select(vec![
            Operator::Add, Operator::Subtract, Operator::Multiply, Operator::Divide, Operator::Round,
        ]),
        overflow in select(vec![Overflow::Error, Overflow::Infinity]),
        operand in samples(),
        values in prop::collection::vec(samples(), 24),
    ) {
        check(&Arithmetic { format, operator, operand: operand.bits(format), overflow }, &values);
    }

    #[test]
    fn bit_roundings_agree(format in formats(), keepbits in 0..60_u32, value in samples()) {
        check(&BitRound { format, keepbits }, &[value]);
    }
}

#[test]
fn the_fast_forms_are_sure_of_ordinary_values() {
    let formats = ["i1", "u2", "i4", "i8", "u8", "f4", "f8"];
    let formats = formats.map(|name| Format::of(&name.parse().unwrap()).unwrap());
    for from in formats {
        let (mut six, mut output) = (vec![0; from.size()], [0; 8]);
        let operand = Sample(0, Some(6.0)).bits(from);
        store(operand, &mut six);
        for operator in [Operator::Add, Operator::Subtract, Operator::Multiply, Operator::Divide] {
            let sum = Arithmetic { format: from, operator, operand, overflow: Overflow::Error };
            assert!(sum.fast(&six, &mut output[..from.size()]), "{sum:?}");
        }
        for (to, &rounding) in formats.into_iter().zip(Rounding::ALL.iter().cycle()) {
            let cast = Cast::new(from, to, rounding, OutOfRange::Error);
            assert!(cast.fast(&six, &mut output[..to.size()]), "{cast:?}");
        }
    }
}
