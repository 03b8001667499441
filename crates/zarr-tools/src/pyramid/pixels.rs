//! Making one pixel of each block of pixels.

use std::ops::{Add, BitAnd, Range, Shr};

use half::{bf16, f16};
use zarr_array::{Array, DataType, Error, ErrorKind, Result};

use crate::boxes::{lengths, position, volume};

/// Fills a row of pixels from the rows that it covers, each of whose runs of this many make one.
type ReduceRow = fn(rows: &[&[u8]], run: usize, reduced: &mut [u8]);

/// How the pixels of one level come from those of the level before.
pub(super) struct Reduction {
    factors: Vec<u64>,
    element_size: usize,
    reduce_row: ReduceRow,
}

macro_rules! integer_mean {
    ($pixel:ty, $sum:ty) => {
        |rows, run, reduced| {
            let add = |sum: $sum, pixel| sum + <$sum>::from(<$pixel>::from_ne_bytes(pixel));
            let mean = |sum, count| (divide_rounding(sum, count) as $pixel).to_ne_bytes();
            fold_blocks(rows, run, reduced, add, mean)
        }
    };
}

macro_rules! float_mean {
    ($pixel:ty, $from_f64:expr) => {
        |rows, run, reduced| {
            // An eighth of each, so that the sum of a block cannot overflow. NaN is left out.
            let add =
                |(sum, count): (f64, f64), pixel| match f64::from(<$pixel>::from_ne_bytes(pixel)) {
                    value if value.is_nan() => (sum, count),
                    value => (sum + value / 8.0, count + 1.0 / 8.0),
                };
            let mean = |(sum, count): (f64, f64), _| $from_f64(sum / count).to_ne_bytes();
            fold_blocks(rows, run, reduced, add, mean)
        }
    };
}

impl Reduction {
    /// For blocks of `model` with these lengths. Unless the pixels are labels, each is 1 or 2.
    pub(super) fn new(model: &Array, factors: Vec<u64>, is_label: bool) -> Result<Self> {
        let data_type = model.data_type();
        let is_discrete = is_label || *data_type == DataType::BOOL;
        let element_size = data_type.size().unwrap_or(0);
        let reduce_row = if is_discrete { commonest_of(element_size) } else { mean_of(data_type) };
        let reduce_row = reduce_row.ok_or_else(|| {
            let message = format!("pixels of the type {data_type} cannot be downsampled");
            Error::new(ErrorKind::Unsupported, message).in_key(&model.node().key())
        })?;
        Ok(Self { factors, element_size, reduce_row })
    }

    pub(super) fn factors(&self) -> &[u64] {
        &self.factors
    }

    /// Fills the `part` of `pixels`, which span `extent`, from the `source` of this `shape` that it covers.
    pub(super) fn apply(
        &self,
        source: &[u8],
        shape: &[u64],
        part: &[Range<u64>],
        pixels: &mut [u8],
        extent: &[Range<u64>],
    ) {
        let (last, part_shape) = (shape.len() - 1, lengths(part));
        let [row_bytes, reduced_bytes] =
            [shape, &part_shape].map(|it| it[last] as usize * self.element_size);
        let mut point: Vec<u64> = part.iter().map(|range| range.start).collect();
        let (mut numbers, mut outer, mut rows) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..volume(&part_shape[..last]) {
            numbers.clear();
            numbers.push(0);
            for axis in 0..last {
                let start = (point[axis] - part[axis].start) * self.factors[axis];
                let block = start..(start + self.factors[axis]).min(shape[axis]);
                std::mem::swap(&mut numbers, &mut outer);
                numbers.clear();
                for number in &outer {
                    numbers.extend(block.clone().map(|index| number * shape[axis] + index));
                }
            }
            rows.clear();
            rows.extend(numbers.iter().map(|&it| &source[it as usize * row_bytes..][..row_bytes]));
            let at = position(&point, extent) as usize * self.element_size;
            (self.reduce_row)(
                &rows,
                self.factors[last] as usize,
                &mut pixels[at..][..reduced_bytes],
            );
            for (index, range) in point.iter_mut().zip(part).take(last).rev() {
                *index = if *index + 1 < range.end { *index + 1 } else { range.start };
                if *index != range.start {
                    break;
                }
            }
        }
    }
}

fn mean_of(data_type: &DataType) -> Option<ReduceRow> {
    let means: [(DataType, ReduceRow); 12] = [
        (DataType::UINT8, integer_mean!(u8, i32)),
        (DataType::INT8, integer_mean!(i8, i32)),
        (DataType::UINT16, integer_mean!(u16, i32)),
        (DataType::INT16, integer_mean!(i16, i32)),
        (DataType::UINT32, integer_mean!(u32, i64)),
        (DataType::INT32, integer_mean!(i32, i64)),
        (DataType::UINT64, integer_mean!(u64, i128)),
        (DataType::INT64, integer_mean!(i64, i128)),
        (DataType::FLOAT16, float_mean!(f16, f16::from_f64)),
        (DataType::BFLOAT16, float_mean!(bf16, bf16::from_f64)),
        (DataType::FLOAT32, float_mean!(f32, narrowed)),
        (DataType::FLOAT64, float_mean!(f64, f64::from)),
    ];
    means.into_iter().find(|(own, _)| own == data_type).map(|(_, mean)| mean)
}

fn narrowed(value: f64) -> f32 {
    value as f32
}

/// `sum` over a `count` that is a power of two. A tie goes to the even number, so that levels do not
/// grow ever brighter.
#[inline(always)]
fn divide_rounding<S>(sum: S, count: usize) -> S
where
    S: Copy + From<u8> + Add<Output = S> + BitAnd<Output = S> + Shr<u32, Output = S>,
{
    let shift = count.trailing_zeros();
    let is_odd = (sum >> shift) & S::from(u8::from(count > 1));
    (sum + S::from((count as u8 - 1) / 2) + is_odd) >> shift
}

/// Adds up each block of one or two pixels from each of `rows`, and gives its sum and count to `finish`.
#[inline(always)]
fn fold_blocks<const SIZE: usize, S: Copy + Default>(
    rows: &[&[u8]],
    run: usize,
    reduced: &mut [u8],
    add: impl Fn(S, [u8; SIZE]) -> S,
    finish: impl Fn(S, usize) -> [u8; SIZE],
) {
    /// The sums of this many pixels are kept side by side, which lets the compiler use vectors.
    const SPAN: usize = 128;
    let reduced = reduced.as_chunks_mut::<SIZE>().0;
    let (full, rest) = reduced.split_at_mut(rows[0].len() / SIZE / run);
    for (span, reduced) in full.chunks_mut(SPAN).enumerate() {
        let sums = &mut [S::default(); SPAN][..reduced.len()];
        for row in rows {
            let row = &row.as_chunks::<SIZE>().0[span * SPAN * run..];
            if run == 2 {
                let pairs = sums.iter_mut().zip(row.as_chunks::<2>().0);
                pairs.for_each(|(sum, &[left, right])| *sum = add(add(*sum, left), right));
            } else {
                sums.iter_mut().zip(row).for_each(|(sum, &pixel)| *sum = add(*sum, pixel));
            }
        }
        let count = rows.len() * run;
        reduced.iter_mut().zip(sums).for_each(|(pixel, sum)| *pixel = finish(*sum, count));
    }
    if let [odd] = rest {
        let ends = rows.iter().filter_map(|row| row.last_chunk::<SIZE>().copied());
        *odd = finish(ends.fold(S::default(), &add), rows.len());
    }
}

fn commonest_of(element_size: usize) -> Option<ReduceRow> {
    match element_size {
        1 => Some(commonest::<1>),
        2 => Some(commonest::<2>),
        4 => Some(commonest::<4>),
        8 => Some(commonest::<8>),
        _ => None,
    }
}

/// Takes the value that is most often in each block. Of several such, it takes the first.
fn commonest<const SIZE: usize>(rows: &[&[u8]], run: usize, reduced: &mut [u8]) {
    let mut counts: Vec<([u8; SIZE], usize)> = Vec::new();
    for (index, pixel) in reduced.as_chunks_mut::<SIZE>().0.iter_mut().enumerate() {
        counts.clear();
        for row in rows {
            for value in row.as_chunks::<SIZE>().0[index * run..].iter().take(run) {
                match counts.iter_mut().find(|(known, _)| known == value) {
                    Some((_, count)) => *count += 1,
                    None => counts.push((*value, 1)),
                }
            }
        }
        *pixel = counts.iter().rev().max_by_key(|(_, count)| *count).expect("no block is empty").0;
    }
}
