//! The strided copy, fused with the byte swap. [`LoopNest::for_each`] is its plain version.
//!
//! The loops are plain Rust that the compiler vectorises. On x86-64 they are compiled a second
//! time for AVX2, which is chosen at run time.

use std::ops::Range;
use std::ptr;

use super::loops::{Loop, LoopNest, walk};
use super::tile;
use crate::Error;

pub(super) const LINE: usize = 64;
/// The rows of a buffer of this size are unlikely to be in the cache.
const UNCACHED_BYTES: usize = 16 << 20;
/// More would be evicted before their turn.
const MOST_ROWS_AHEAD: usize = 64;
const MOST_BYTES_AHEAD: usize = 32 << 10;

/// The size of the units whose bytes a copy reverses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Swap {
    /// Bytes keep their order.
    None = 1,
    /// Each two bytes are reversed.
    Two = 2,
    /// Each four bytes are reversed.
    Four = 4,
    /// Each eight bytes are reversed.
    Eight = 8,
}

impl Swap {
    pub(crate) fn check_fits(self, width: usize, is_variable: bool) -> Result<(), Error> {
        if self != Self::None && (is_variable || !width.is_multiple_of(self as usize)) {
            return Err(Error::mismatch("the elements are not made of the units to be swapped"));
        }
        Ok(())
    }
}

/// Copies `source` to `destination`, which is as long, reversing the bytes of each unit.
pub fn swap_into(source: &[u8], destination: &mut [u8], swap: Swap) -> Result<(), Error> {
    let (unit, from, to) = (swap as usize, source.len(), destination.len());
    if from != to || !from.is_multiple_of(unit) {
        let problem = format_args!("{from} bytes cannot be swapped into {to} in units of {unit}");
        return Err(Error::mismatch(problem));
    }
    let loops = [Loop::even(from / unit, 1, 1)].into_iter().collect();
    copy_into(LoopNest { from: 0, to: 0, loops }, source, destination, unit, swap)
}

/// Copies elements of `width` bytes along `nest`.
pub(crate) fn copy_into(
    nest: LoopNest,
    source: &[u8],
    destination: &mut [u8],
    width: usize,
    swap: Swap,
) -> Result<(), Error> {
    // SAFETY: the destination is borrowed uniquely, so all of it is ours to write.
    unsafe { copy(nest, source, destination, width, swap) }
}

/// Copies elements of `width` bytes along `nest`. A nest that leaves either buffer is refused.
///
/// # Safety
/// `destination` is live memory, and nothing else touches the elements of it that the nest writes.
pub(crate) unsafe fn copy(
    nest: LoopNest,
    source: &[u8],
    destination: *mut [u8],
    width: usize,
    swap: Swap,
) -> Result<(), Error> {
    if nest.is_empty() || width == 0 {
        return Ok(());
    }
    if !width.is_multiple_of(swap as usize) {
        let unit = swap as usize;
        let problem =
            format_args!("elements of {width} bytes cannot be swapped in units of {unit}");
        return Err(Error::mismatch(problem));
    }
    let fits = |span: Option<Range<usize>>, bytes| span.is_some_and(|it| it.end <= bytes / width);
    if !(fits(nest.source_span(), source.len()) && fits(nest.destination_span(), destination.len()))
    {
        return Err(Error::mismatch("some of the window's elements lie outside the buffer"));
    }

    let nest = nest.simplified();
    let start = Cursor { source: source.as_ptr(), destination: destination.cast(), width };
    #[cfg(target_arch = "x86_64")]
    if swap == Swap::None && super::uncached::suits(&nest, width, destination) {
        // SAFETY: every offset of the nest lies in its buffer, as checked above.
        unsafe { super::uncached::copy(&nest, start) };
        return Ok(());
    }

    let LoopNest { from, to, mut loops } = nest;
    let columns = loops.pop().unwrap_or(Loop::ONCE);
    // Pairing the loops along which each side is contiguous lets a transposition go by tiles.
    let contiguous = loops.iter().position(|level| matches!(level.strides(), Some((1, _))));
    let rows =
        contiguous.map(|level| loops.remove(level)).or_else(|| loops.pop()).unwrap_or(Loop::ONCE);
    let copy_plane = match swap {
        Swap::None => best_plane::<1>(),
        Swap::Two => best_plane::<2>(),
        Swap::Four => best_plane::<4>(),
        Swap::Eight => best_plane::<8>(),
    };
    let is_large = source.len().max(destination.len()) >= UNCACHED_BYTES;
    let is_short = columns.strides() == Some((1, 1)) && columns.count * width <= LINE;
    let next_plane = loops.last().and_then(Loop::strides).filter(|_| is_large);
    let has_few_short_rows = is_short && rows.count <= MOST_ROWS_AHEAD;
    let gathers_tiles = source.len() > destination.len()
        && matches!(rows.strides(), Some((1, _)))
        && rows.count.saturating_mul(columns.count).saturating_mul(width) <= MOST_BYTES_AHEAD;
    walk(&loops, from, to, &mut |from, to| {
        if let Some(next) = next_plane.map(|step| start.moved((from, to)).moved(step)) {
            if has_few_short_rows {
                prefetch(next.moved(columns.offset(columns.count - 1)), &rows);
            } else if gathers_tiles {
                let lines = Loop::even(
                    (rows.count * width).div_ceil(LINE) + 1,
                    LINE.div_ceil(width) as isize,
                    0,
                );
                (0..columns.count).for_each(|it| prefetch(next.moved(columns.offset(it)), &lines));
            }
        }
        // SAFETY: every offset of the nest lies in its buffer, as checked above, and `best_plane`
        // chose a function that this processor can run.
        unsafe { copy_plane(start.moved((from, to)), &rows, &columns) }
    });
    Ok(())
}

/// A position in both buffers.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    pub(super) source: *const u8,
    pub(super) destination: *mut u8,
    pub(super) width: usize,
}

impl Cursor {
    #[inline(always)]
    pub(super) fn moved(self, (from, to): (isize, isize)) -> Self {
        let width = self.width as isize;
        Self {
            source: self.source.wrapping_offset(from * width),
            destination: self.destination.wrapping_offset(to * width),
            ..self
        }
    }
}

/// Asks for one element of each row, on the side where the rows lie further apart. The processor does
/// not foresee those. They need not be in the buffer.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn prefetch(at: Cursor, rows: &Loop) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    let is_gather = rows.from.unsigned_abs() > rows.to.unsigned_abs();
    for row in 0..rows.count {
        let at = at.moved(rows.offset(row));
        let element = if is_gather { at.source } else { at.destination };
        // SAFETY: SSE is part of x86-64, and a prefetch of any address has no effect but on speed.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(element.cast()) }
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn prefetch(_at: Cursor, _rows: &Loop) {}

fn best_plane<const UNIT: usize>() -> unsafe fn(Cursor, &Loop, &Loop) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        unsafe fn with_avx2<const UNIT: usize>(at: Cursor, rows: &Loop, columns: &Loop) {
            // SAFETY: the caller keeps the contract of `plane`.
            unsafe { plane::<UNIT>(at, rows, columns) }
        }
        return with_avx2::<UNIT>;
    }
    plane::<UNIT>
}

/// Copies the two innermost loops.
///
/// # Safety
/// Every element that the loops reach from `at` can be read on one side and written on the other.
#[inline(always)]
unsafe fn plane<const UNIT: usize>(at: Cursor, rows: &Loop, columns: &Loop) {
    // SAFETY: each branch touches just the elements of the two loops.
    unsafe {
        if columns.strides() == Some((1, 1)) {
            for row in 0..rows.count {
                let at = at.moved(rows.offset(row));
                run::<UNIT>(at.source, at.destination, columns.count * at.width);
            }
            return;
        }
        match at.width {
            1 if UNIT == 1 => sized_plane::<1, UNIT>(at, rows, columns),
            2 if UNIT <= 2 => sized_plane::<2, UNIT>(at, rows, columns),
            4 if UNIT <= 4 => sized_plane::<4, UNIT>(at, rows, columns),
            8 => sized_plane::<8, UNIT>(at, rows, columns),
            width => one_by_one::<UNIT>(at, width, rows, 0..rows.count, columns, 0),
        }
    }
}

/// [`plane`], for elements whose width the compiler knows.
#[inline(always)]
unsafe fn sized_plane<const WIDTH: usize, const UNIT: usize>(
    at: Cursor,
    rows: &Loop,
    columns: &Loop,
) {
    let at = Cursor { width: WIDTH, ..at };
    let side = tile::BYTES / WIDTH;
    // SAFETY: each branch touches just the elements of the two loops. The tiles and the two
    // remainders divide the plane between them.
    unsafe {
        match (rows.strides(), columns.strides()) {
            (_, Some((0, 1))) if UNIT == 1 => {
                for row in 0..rows.count {
                    let at = at.moved(rows.offset(row));
                    let value = at.source.cast::<[u8; WIDTH]>().read();
                    std::slice::from_raw_parts_mut(at.destination.cast(), columns.count)
                        .fill(value);
                }
            }
            (Some((1, to)), Some((from, 1))) => {
                let (tiled_rows, tiled_columns) =
                    (rows.count / side * side, columns.count / side * side);
                for row in (0..tiled_rows as isize).step_by(side) {
                    for column in (0..tiled_columns as isize).step_by(side) {
                        let corner = at.moved((row + column * from, row * to + column));
                        prefetch(corner.moved((0, 2 * side as isize)), &Loop::even(side, 0, to));
                        tile::transpose::<WIDTH, UNIT>(corner, from, to);
                    }
                }
                one_by_one::<UNIT>(at, WIDTH, rows, 0..tiled_rows, columns, tiled_columns);
                one_by_one::<UNIT>(at, WIDTH, rows, tiled_rows..rows.count, columns, 0);
            }
            _ => one_by_one::<UNIT>(at, WIDTH, rows, 0..rows.count, columns, 0),
        }
    }
}

/// Copies some rows of a plane, from `first_column` on. The contract is that of [`plane`].
#[inline(always)]
unsafe fn one_by_one<const UNIT: usize>(
    at: Cursor,
    width: usize,
    rows: &Loop,
    some_rows: Range<usize>,
    columns: &Loop,
    first_column: usize,
) {
    for row in some_rows {
        let at = at.moved(rows.offset(row));
        for column in first_column..columns.count {
            let at = at.moved(columns.offset(column));
            // SAFETY: this is one of the plane's elements.
            unsafe { run::<UNIT>(at.source, at.destination, width) }
        }
    }
}

/// Copies `length` contiguous bytes, reversing each `UNIT` of them.
///
/// # Safety
/// Both pointers are good for `length` bytes, and the two runs do not overlap.
#[inline(always)]
pub(super) unsafe fn run<const UNIT: usize>(
    source: *const u8,
    destination: *mut u8,
    length: usize,
) {
    // A call to `memcpy` costs more than copying a short row.
    const VECTOR: usize = 32;
    const SHORT: usize = 256;

    macro_rules! swap_each {
        ($unit:ty) => {
            for n in 0..length / UNIT {
                let unit = source.cast::<$unit>().add(n).read_unaligned();
                destination.cast::<$unit>().add(n).write_unaligned(unit.swap_bytes());
            }
        };
    }
    // SAFETY: every access lies in the first `length` bytes, and none assumes an alignment.
    unsafe {
        match UNIT {
            2 => swap_each!(u16),
            4 => swap_each!(u32),
            8 => swap_each!(u64),
            _ if (VECTOR..=SHORT).contains(&length) => {
                for offset in (0..length).step_by(VECTOR) {
                    let offset = offset.min(length - VECTOR);
                    ptr::copy_nonoverlapping(source.add(offset), destination.add(offset), VECTOR);
                }
            }
            _ => ptr::copy_nonoverlapping(source, destination, length),
        }
    }
}
