//! The strided copy, fused with the byte swap. [`Route::for_each`] is its plain version.
//!
//! The loops are plain Rust that the compiler vectorises. On x86-64 they are compiled a second
//! time for AVX2, which is chosen at run time.

use std::ptr;

use super::route::{Lane, Route, walk};
use super::tile;

/// The size of the units whose bytes a copy reverses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Swap {
    None = 1,
    Two = 2,
    Four = 4,
    Eight = 8,
}

/// Copies `source` to `destination`, which is as long, reversing the bytes of each unit.
pub(crate) fn swap_into(source: &[u8], destination: &mut [u8], swap: Swap) {
    let unit = swap as usize;
    let lanes = [Lane::even(source.len() / unit, 1, 1)].into_iter().collect();
    copy_into(Route { from: 0, to: 0, lanes }, source, destination, unit, swap);
}

/// Copies elements of `width` bytes along `route`.
pub(super) fn copy_into(
    route: Route,
    source: &[u8],
    destination: &mut [u8],
    width: usize,
    swap: Swap,
) {
    // SAFETY: the destination is borrowed uniquely, so all of it is ours to write.
    unsafe { copy(route, source, destination, width, swap) }
}

/// Copies elements of `width` bytes along `route`. Panics if the route leaves either buffer.
///
/// # Safety
/// `destination` is live memory, and nothing else touches the elements of it that the route writes.
pub(super) unsafe fn copy(
    route: Route,
    source: &[u8],
    destination: *mut [u8],
    width: usize,
    swap: Swap,
) {
    if route.is_empty() || width == 0 {
        return;
    }
    assert!(width.is_multiple_of(swap as usize), "a swap unit straddles two elements");
    assert!(route.source_span().end <= source.len() / width, "a route leaves its source");
    assert!(
        route.destination_span().end <= destination.len() / width,
        "a route leaves its destination"
    );

    let route = route.simplified();
    let start = Cursor { source: source.as_ptr(), destination: destination.cast(), width };
    #[cfg(target_arch = "x86_64")]
    if swap == Swap::None && super::uncached::suits(&route, width, destination) {
        // SAFETY: every offset of the route lies in its buffer, as checked above.
        return unsafe { super::uncached::copy(&route, start) };
    }

    let Route { from, to, mut lanes } = route;
    let columns = lanes.pop().unwrap_or(Lane::ONCE);
    // Pairing the lanes along which each side is contiguous lets a transposition go by tiles.
    let contiguous = lanes.iter().position(|lane| matches!(lane.strides(), Some((1, _))));
    let rows =
        contiguous.map(|lane| lanes.remove(lane)).or_else(|| lanes.pop()).unwrap_or(Lane::ONCE);
    let copy_plane = match swap {
        Swap::None => best_plane::<1>(),
        Swap::Two => best_plane::<2>(),
        Swap::Four => best_plane::<4>(),
        Swap::Eight => best_plane::<8>(),
    };
    walk(&lanes, from, to, &mut |from, to| {
        // SAFETY: every offset of the route lies in its buffer, as checked above, and `best_plane`
        // chose a function that this processor can run.
        unsafe { copy_plane(start.moved((from, to)), &rows, &columns) }
    });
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

fn best_plane<const UNIT: usize>() -> unsafe fn(Cursor, &Lane, &Lane) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        unsafe fn with_avx2<const UNIT: usize>(at: Cursor, rows: &Lane, columns: &Lane) {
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
/// Every element that the lanes reach from `at` can be read on one side and written on the other.
#[inline(always)]
unsafe fn plane<const UNIT: usize>(at: Cursor, rows: &Lane, columns: &Lane) {
    // SAFETY: each branch touches just the elements of the two lanes.
    unsafe {
        if columns.strides() == Some((1, 1)) {
            for row in 0..rows.count {
                let at = at.moved(rows.stop(row));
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
    rows: &Lane,
    columns: &Lane,
) {
    let at = Cursor { width: WIDTH, ..at };
    let side = tile::BYTES / WIDTH;
    // SAFETY: each branch touches just the elements of the two lanes. The tiles and the two
    // remainders divide the plane between them.
    unsafe {
        match (rows.strides(), columns.strides()) {
            (_, Some((0, 1))) if UNIT == 1 => {
                for row in 0..rows.count {
                    let at = at.moved(rows.stop(row));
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
    rows: &Lane,
    some_rows: std::ops::Range<usize>,
    columns: &Lane,
    first_column: usize,
) {
    for row in some_rows {
        let at = at.moved(rows.stop(row));
        for column in first_column..columns.count {
            let at = at.moved(columns.stop(column));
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
