//! Tallying the common types at the speed of memory.
//!
//! The loops have no branches and keep a total for each lane, so that the compiler can use vectors.
//! Each gives the same as [`Tally::add`] for each element would.

use zarr_conventions::cf::Number;
use zarr_dtype::{FloatFormat, IntFormat};

use super::sum::{LARGE, two_sum};
use super::tally::Tally;

/// A run of this many bytes is too short to overflow a kernel's totals.
pub(super) const RUN_BYTES: usize = 16 << 10;
const LANES: usize = 8;

/// Tallies a run of elements, less those that are `missing`, of which there are at most two. It
/// gives `None` if the run needs more care.
pub(super) type Kernel = fn(bytes: &[u8], missing: &[Number]) -> Option<Tally>;

macro_rules! integers {
    ($element:ty, $sum:ty) => {
        |bytes, missing| {
            let values = bytes.as_chunks().0.iter().map(|&it| <$element>::from_ne_bytes(it));
            let mark = |it: Option<&Number>| Some(it?.to_integer()? as $element);
            let (first, last) = (mark(missing.first()), mark(missing.last()));
            let (has_marks, first, last) = (first.is_some(), first.unwrap_or(0), last.unwrap_or(0));
            let (mut low, mut high) = (<$element>::MAX, <$element>::MIN);
            let (mut sum, mut count): ($sum, u16) = (0, 0);
            for value in values {
                let is_missing = has_marks & ((value == first) | (value == last));
                low = low.min(if is_missing { <$element>::MAX } else { value });
                high = high.max(if is_missing { <$element>::MIN } else { value });
                sum += <$sum>::from(if is_missing { 0 } else { value });
                count += u16::from(!is_missing);
            }
            let range = (count > 0).then(|| [low, high].map(|it| Number::Integer(it.into())));
            Some(Tally { count: count.into(), range, integer_sum: sum.into(), ..Tally::default() })
        }
    };
}

macro_rules! floats {
    ($element:ty, $count:ty, compensated: $compensated:literal) => {
        |bytes, missing| {
            let (rows, rest) = bytes.as_chunks().0.as_chunks::<LANES>();
            let mut last_row = [<$element>::NAN.to_ne_bytes(); LANES];
            last_row[..rest.len()].copy_from_slice(rest);
            let mark = |it: Option<&Number>| it.map_or(f64::NAN, |it| it.to_f64()) as $element;
            let (first, last) = (mark(missing.first()), mark(missing.last()));

            let (mut low, mut high) =
                ([<$element>::INFINITY; LANES], [-<$element>::INFINITY; LANES]);
            let (mut sums, mut errors) = ([0.0; LANES], [0.0; LANES]);
            let mut counts: [$count; LANES] = [0; LANES];
            for rows in [rows, &[last_row]] {
                for row in rows {
                    for lane in 0..LANES {
                        let value = <$element>::from_ne_bytes(row[lane]);
                        let is_marked = (value == first) | (value == last);
                        // A comparison with NaN is false, so it is neither lower nor higher.
                        let value = if is_marked { <$element>::NAN } else { value };
                        low[lane] = if value < low[lane] { value } else { low[lane] };
                        high[lane] = if value > high[lane] { value } else { high[lane] };
                        counts[lane] += <$count>::from(!value.is_nan());
                        let term = f64::from(if value.is_nan() { 0.0 } else { value });
                        let (sum, error) = two_sum(sums[lane], term);
                        sums[lane] = sum;
                        if $compensated {
                            errors[lane] += error;
                        }
                    }
                }
            }
            of_lanes(counts.map(u64::from), low.map(f64::from), high.map(f64::from), [sums, errors])
        }
    };
}

pub(super) fn of_integers(format: IntFormat) -> Option<Kernel> {
    Some(match format {
        IntFormat::INT8 => integers!(i8, i32),
        IntFormat::UINT8 => integers!(u8, u32),
        IntFormat::INT16 => integers!(i16, i32),
        IntFormat::UINT16 => integers!(u16, u32),
        IntFormat::INT32 => integers!(i32, i64),
        IntFormat::UINT32 => integers!(u32, u64),
        IntFormat::INT64 => integers!(i64, i128),
        IntFormat::UINT64 => integers!(u64, i128),
        _ => return None,
    })
}

/// A double has 29 bits to spare for a run of singles, so those need no compensation.
pub(super) fn of_floats(format: FloatFormat) -> Option<Kernel> {
    Some(match format {
        FloatFormat::FLOAT32 => floats!(f32, u32, compensated: false),
        FloatFormat::FLOAT64 => floats!(f64, u64, compensated: true),
        _ => return None,
    })
}

type Lanes = [f64; LANES];

fn of_lanes(counts: [u64; LANES], low: Lanes, high: Lanes, sums: [Lanes; 2]) -> Option<Tally> {
    let mut tally = Tally { count: counts.iter().sum(), ..Tally::default() };
    let low = low.into_iter().fold(f64::INFINITY, f64::min);
    let high = high.into_iter().fold(f64::NEG_INFINITY, f64::max);
    if low < -LARGE || high > LARGE {
        return None;
    }
    tally.range = (tally.count > 0).then_some([low, high].map(Number::Float));
    sums.as_flattened().iter().for_each(|&sum| tally.float_sum.add(sum, 1));
    Some(tally)
}
