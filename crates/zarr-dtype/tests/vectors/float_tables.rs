//! Every value of the floats of up to 16 bits, and every gap between them.

use serde_json::Value;
use vector_harness::{Vector, items, stored_type, text};
use zarr_dtype::{FloatFormat, Kind, Rounding, Unrepresentable};
use zarr_json::{Report, Result};

use crate::numbers::bits_of;

/// A table is too long to show when it differs, so this stops at the first wrong entry.
pub(crate) fn check(Vector { given, expect }: Vector<'_>, _: &mut Report) -> Result<Value> {
    let stored = stored_type(given, &mut Report::default())?;
    let Kind::Float(format) = stored.data_type().kind() else { panic!("not a float") };
    let table = Table::expand(format, expect);
    table.check_values();
    let gaps = table.gaps();
    assert_eq!(3 * gaps.len(), table.outcomes.len());
    for (gap, outcomes) in gaps.into_iter().zip(table.outcomes.as_bytes().chunks(3)) {
        table.check_nearest_even(gap, outcomes);
        table.check_other_modes(gap);
    }
    Ok(expect.clone())
}

/// Two neighbours, the one of lesser magnitude first.
type Gap = (f64, f64);

struct Table {
    format: FloatFormat,
    values: Vec<f64>,
    beyond: Option<f64>,
    outcomes: String,
}

impl Table {
    fn expand(format: FloatFormat, table: &Value) -> Self {
        let count = |run: &Value| run[0].as_u64().unwrap();
        let values = |run: &Value| {
            let (first, step) = (bits_of(&run[1]), bits_of(&run[2]));
            (0..count(run)).map(move |at| f64::from_bits(first + at * step))
        };
        let outcomes = |run: &Value| text(&run[1]).repeat(count(run) as usize);
        Self {
            format,
            values: items(&table["values"]).iter().flat_map(values).collect(),
            beyond: table["beyond"].as_f64(),
            outcomes: items(&table["rounding"]).iter().map(outcomes).collect(),
        }
    }

    fn gaps(&self) -> Vec<Gap> {
        let finite =
            self.values.iter().copied().take_while(|v| v.is_finite() && v.is_sign_positive());
        let steps: Vec<f64> = finite.chain(self.beyond).collect();
        let signs: &[f64] = if self.format.is_signed() { &[1.0, -1.0] } else { &[1.0] };
        steps.windows(2).flat_map(|gap| signs.iter().map(|s| (s * gap[0], s * gap[1]))).collect()
    }

    fn outcome(&self, magnitude: f64, rounding: Rounding, (lesser, greater): Gap) -> u8 {
        let value = magnitude.copysign(greater);
        match self.format.encode(value, rounding).map(|bits| self.values[bits as usize]) {
            Ok(rounded) if rounded == lesser => b'l',
            Ok(rounded) if rounded == greater => b'g',
            Err(Unrepresentable::Above) if value > 0.0 => b'x',
            Err(Unrepresentable::Below) if value < 0.0 => b'x',
            other => panic!("{value} became {other:?}"),
        }
    }

    fn check_values(&self) {
        let format = self.format;
        assert_eq!(self.values.len(), 1 << format.bits());
        for (bits, value) in (0..).zip(&self.values) {
            assert_eq!(format.decode(bits).to_bits(), value.to_bits(), "{bits:#x}");
            let expected = if value.is_nan() { format.nan().unwrap() } else { bits };
            for rounding in Rounding::ALL {
                assert_eq!(format.encode(*value, *rounding), Ok(expected), "{value}");
            }
        }
    }

    fn check_nearest_even(&self, gap: Gap, expected: &[u8]) {
        let middle = (gap.0 + gap.1).abs() / 2.0;
        let single = middle as f32;
        let recorded = [single.next_down(), single, single.next_up()].map(f64::from);
        for probes in [recorded, [middle.next_down(), middle, middle.next_up()]] {
            let found = probes.map(|probe| self.outcome(probe, Rounding::NearestEven, gap));
            assert_eq!(found, expected, "{gap:?}");
        }
    }

    /// Each picks the neighbour that it names.
    fn check_other_modes(&self, gap: Gap) {
        let greater = if Some(gap.1.abs()) == self.beyond { b'x' } else { b'g' };
        let (up, down) = if gap.1 > 0.0 { (greater, b'l') } else { (b'l', greater) };
        let middle = (gap.0 + gap.1).abs() / 2.0;
        let probes = [gap.0.abs().next_up(), middle.next_down(), middle, gap.1.abs().next_down()];
        for (rounding, expected) in [
            (Rounding::TowardsZero, [b'l'; 4]),
            (Rounding::TowardsPositive, [up; 4]),
            (Rounding::TowardsNegative, [down; 4]),
            (Rounding::NearestAway, [b'l', b'l', greater, greater]),
        ] {
            let found = probes.map(|probe| self.outcome(probe, rounding, gap));
            assert_eq!(found, expected, "{rounding:?} {gap:?}");
        }
    }
}
