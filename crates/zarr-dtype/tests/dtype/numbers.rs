//! Integer and float formats. `conformance/generators/small_floats.py` writes and explains the table.

use serde_json::Value;
use zarr_dtype::{DataType, FloatFormat, IntFormat, Kind, Rounding, Unrepresentable};

struct Recorded {
    name: String,
    format: FloatFormat,
    values: Vec<f64>,
    beyond: Option<f64>,
    outcomes: String,
}

impl Recorded {
    fn all() -> Vec<Self> {
        let table: Value = serde_json::from_str(include_str!("small_floats.json")).unwrap();
        table["types"].as_array().unwrap().iter().map(Self::expand).collect()
    }

    fn expand(entry: &Value) -> Self {
        let name = entry["name"].as_str().unwrap().to_owned();
        let Kind::Float(format) = name.parse::<DataType>().unwrap().kind() else {
            panic!("{name}")
        };
        let values: Vec<[u64; 3]> = serde_json::from_value(entry["values"].clone()).unwrap();
        let run = |[count, first, step]: [u64; 3]| (0..count).map(move |at| first + at * step);
        let values = values.into_iter().flat_map(run).map(f64::from_bits).collect();
        let runs: Vec<(usize, String)> = serde_json::from_value(entry["rounding"].clone()).unwrap();
        let outcomes = runs.iter().map(|(count, outcomes)| outcomes.repeat(*count)).collect();
        Self { name, format, values, beyond: entry["beyond"].as_f64(), outcomes }
    }

    /// Each gap between neighbours, the one of lesser magnitude first.
    fn gaps(&self) -> Vec<(f64, f64)> {
        let finite =
            self.values.iter().copied().take_while(|v| v.is_finite() && v.is_sign_positive());
        let steps: Vec<f64> = finite.chain(self.beyond).collect();
        let signs: &[f64] = if self.format.is_signed() { &[1.0, -1.0] } else { &[1.0] };
        steps.windows(2).flat_map(|gap| signs.iter().map(|s| (s * gap[0], s * gap[1]))).collect()
    }

    fn outcome(&self, value: f64, rounding: Rounding, (lesser, greater): (f64, f64)) -> char {
        match self.format.encode(value, rounding).map(|bits| self.values[bits as usize]) {
            Ok(rounded) if rounded == lesser => 'l',
            Ok(rounded) if rounded == greater => 'g',
            Err(Unrepresentable::Above) if value > 0.0 => 'x',
            Err(Unrepresentable::Below) if value < 0.0 => 'x',
            other => panic!("{}: {value} became {other:?}", self.name),
        }
    }
}

#[test]
fn the_table_has_every_small_float() {
    let recorded = Recorded::all();
    for data_type in DataType::named() {
        if let Kind::Float(format) = data_type.kind() {
            let has_entry = recorded.iter().any(|entry| entry.format == format);
            assert_eq!(has_entry, format.bits() <= 16, "{data_type}");
        }
    }
}

#[test]
fn every_bit_pattern_decodes_as_in_ml_dtypes_and_encodes_back() {
    for Recorded { name, format, values, .. } in Recorded::all() {
        assert_eq!(values.len(), 1 << format.bits(), "{name}");
        for (bits, value) in (0..).zip(&values) {
            assert_eq!(format.decode(bits).to_bits(), value.to_bits(), "{name} {bits:#x}");
            let expected = if value.is_nan() { format.nan().unwrap() } else { bits };
            for rounding in Rounding::ALL {
                assert_eq!(format.encode(*value, *rounding), Ok(expected), "{name} {value}");
            }
        }
        let finite = || values.iter().copied().filter(|value| value.is_finite());
        assert_eq!(Some(format.decode(format.max_finite())), finite().reduce(f64::max), "{name}");
        assert_eq!(Some(format.decode(format.min_finite())), finite().reduce(f64::min), "{name}");
    }
}

#[test]
fn midpoints_and_their_neighbours_round_as_in_ml_dtypes() {
    for recorded in Recorded::all() {
        let gaps = recorded.gaps();
        assert_eq!(3 * gaps.len(), recorded.outcomes.len(), "{}", recorded.name);
        for (gap, expected) in gaps.into_iter().zip(recorded.outcomes.as_bytes().chunks(3)) {
            let middle = (gap.0 + gap.1).abs() / 2.0;
            let single = middle as f32;
            let recorded_probes = [single.next_down(), single, single.next_up()].map(f64::from);
            for probes in [recorded_probes, [middle.next_down(), middle, middle.next_up()]] {
                let round =
                    |p: f64| recorded.outcome(p.copysign(gap.1), Rounding::NearestEven, gap);
                let found = probes.map(round);
                assert_eq!(found.map(|c| c as u8), expected, "{} {gap:?}", recorded.name);
            }
        }
    }
}

#[test]
fn the_other_modes_pick_the_neighbour_that_they_name() {
    for recorded in Recorded::all() {
        for gap in recorded.gaps() {
            let greater = if Some(gap.1.abs()) == recorded.beyond { 'x' } else { 'g' };
            let (up, down) = if gap.1 > 0.0 { (greater, 'l') } else { ('l', greater) };
            let middle = (gap.0 + gap.1).abs() / 2.0;
            let probes =
                [gap.0.abs().next_up(), middle.next_down(), middle, gap.1.abs().next_down()];
            for (rounding, expected) in [
                (Rounding::TowardsZero, ['l'; 4]),
                (Rounding::TowardsPositive, [up; 4]),
                (Rounding::TowardsNegative, [down; 4]),
                (Rounding::NearestAway, ['l', 'l', greater, greater]),
            ] {
                let found = probes.map(|p| recorded.outcome(p.copysign(gap.1), rounding, gap));
                assert_eq!(found, expected, "{} {rounding:?} {gap:?}", recorded.name);
            }
        }
    }
}

#[test]
fn wide_floats_agree_with_the_language() {
    let (single, double, even) =
        (FloatFormat::FLOAT32, FloatFormat::FLOAT64, Rounding::NearestEven);
    for bits in (0..100_000_u64).map(|at| at.wrapping_mul(0x9e37_79b9_7f4a_7c15)) {
        let wide = f64::from_bits(bits);
        if wide.is_finite() {
            assert_eq!(double.decode(bits).to_bits(), bits);
            assert_eq!(double.encode(wide, even), Ok(bits));
            let narrow = Some(wide as f32).filter(|narrow| narrow.is_finite());
            assert_eq!(
                single.encode(wide, even).ok(),
                narrow.map(|n| n.to_bits().into()),
                "{wide}"
            );
        }
        let integer = (i128::from(bits.cast_signed()) * 0x1234_5678_9abc_def1) >> (bits % 120);
        assert_eq!(single.encode_integer(integer, even), Ok((integer as f32).to_bits().into()));
        assert_eq!(double.encode_integer(integer, even), Ok((integer as f64).to_bits()));
    }
    // Through f64 this would land on a tie, and round down.
    let just_above_a_tie = (1 << 100) + (1 << 76) + 1;
    let rounded = single.decode(single.encode_integer(just_above_a_tie, even).unwrap());
    assert_eq!(rounded, ((1_u128 << 100) + (1 << 77)) as f64);
}

#[test]
fn nan_is_the_pattern_that_the_specifications_give() {
    for (format, nan) in [
        (FloatFormat::FLOAT32, Some(0x7fc0_0000)),
        (FloatFormat::BFLOAT16, Some(0x7fc0)),
        (FloatFormat::FLOAT8_E3M4, Some(0x78)),
        (FloatFormat::FLOAT8_E4M3, Some(0x7c)),
        (FloatFormat::FLOAT8_E5M2, Some(0x7e)),
        (FloatFormat::FLOAT8_E4M3FNUZ, Some(0x80)),
        (FloatFormat::FLOAT8_E8M0FNU, Some(0xff)),
        (FloatFormat::FLOAT6_E2M3FN, None),
    ] {
        assert_eq!(format.nan(), nan, "{format:?}");
    }
}

#[test]
fn values_that_a_format_lacks_are_told_apart() {
    use Rounding::{NearestEven, TowardsZero};
    use Unrepresentable::{Above, Below, Infinite, NotANumber};

    for (format, value, rounding, expected) in [
        (FloatFormat::FLOAT4_E2M1FN, f64::NAN, NearestEven, Err(NotANumber)),
        (FloatFormat::FLOAT4_E2M1FN, -7.0, NearestEven, Err(Below)),
        (FloatFormat::FLOAT4_E2M1FN, 7.9, TowardsZero, Ok(0b0111)),
        (FloatFormat::FLOAT16, 1e300, TowardsZero, Err(Above)),
        (FloatFormat::FLOAT8_E4M3FN, f64::INFINITY, NearestEven, Err(Infinite)),
        (FloatFormat::FLOAT8_E4M3FNUZ, -0.0, NearestEven, Ok(0)),
        (FloatFormat::FLOAT8_E4M3, -1e-30, NearestEven, Ok(0x80)),
        (FloatFormat::FLOAT8_E8M0FNU, 0.0, NearestEven, Err(Below)),
        (FloatFormat::FLOAT8_E8M0FNU, -1.0, NearestEven, Err(Below)),
        (FloatFormat::FLOAT8_E8M0FNU, 1e-50, NearestEven, Ok(0)),
        (FloatFormat::FLOAT8_E8M0FNU, 1e-50, TowardsZero, Err(Below)),
    ] {
        assert_eq!(format.encode(value, rounding), expected, "{format:?} {value}");
    }
}

#[test]
fn integers_are_twos_complement() {
    for (format, min, max) in [
        (IntFormat::INT2, -2, 1),
        (IntFormat::UINT4, 0, 15),
        (IntFormat::INT64, i64::MIN.into(), i64::MAX.into()),
        (IntFormat::UINT64, 0, u64::MAX.into()),
    ] {
        assert_eq!((format.min(), format.max()), (min, max));
        assert_eq!((format.encode(min - 1), format.encode(max + 1)), (None, None));
        assert_eq!(format.decode(format.wrap(max + 1)), min);
    }
    assert_eq!(IntFormat::INT4.encode(-1), Some(0x0f));
    assert_eq!(IntFormat::INT4.decode(0x5e), -2);
}
