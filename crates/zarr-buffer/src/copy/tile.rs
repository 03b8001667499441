//! Transposing one square tile, whose side is a cache line.
//!
//! Chunk strides are often powers of two, so the rows of a tile evict each other from the cache.
//! Going through a small buffer means that each line is used whole, once, on both sides.

use std::mem::MaybeUninit;

use super::kernel::{Cursor, run};

/// The length of a tile's side.
pub(super) const BYTES: usize = 64;
const VECTOR: usize = 16;

/// Copies a tile whose source rows are `from` elements apart to one whose rows are `to` apart.
///
/// # Safety
/// The tile at `corner` can be read on one side and written on the other.
#[inline(always)]
pub(super) unsafe fn transpose<const WIDTH: usize, const UNIT: usize>(
    corner: Cursor,
    from: isize,
    to: isize,
) {
    let lanes = VECTOR / WIDTH;
    // Clearing it would take longer than all the rest.
    let mut tile = [[MaybeUninit::<[u8; VECTOR]>::uninit(); BYTES / VECTOR]; BYTES];
    #[expect(clippy::needless_range_loop, reason = "a band is a column of the tile, not a row")]
    for band in 0..BYTES / VECTOR {
        for part in 0..BYTES / VECTOR {
            let mut square = [[0; VECTOR]; VECTOR];
            for (n, vector) in square[..lanes].iter_mut().enumerate() {
                let offset = (band * lanes + n) as isize * from + (part * lanes) as isize;
                // SAFETY: these are 16 bytes of one of the tile's source rows.
                *vector = unsafe { corner.moved((offset, 0)).source.cast::<[u8; VECTOR]>().read() };
            }
            // Each round of perfect shuffles moves one bit of the row number into the column number.
            for _ in 0..lanes.ilog2() {
                let before = square;
                for n in 0..lanes / 2 {
                    [square[2 * n], square[2 * n + 1]] =
                        interleave::<WIDTH>(before[n], before[n + lanes / 2]);
                }
            }
            for (n, vector) in square[..lanes].iter().enumerate() {
                tile[part * lanes + n][band].write(*vector);
            }
        }
    }
    for (n, row) in tile[..BYTES / WIDTH].iter().enumerate() {
        // SAFETY: this is one of the tile's destination rows, and each band of `row` has been written.
        unsafe {
            run::<UNIT>(row.as_ptr().cast(), corner.moved((0, n as isize * to)).destination, BYTES)
        }
    }
}

/// The elements of `a` and `b` in turn.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn interleave<const WIDTH: usize>(a: [u8; VECTOR], b: [u8; VECTOR]) -> [[u8; VECTOR]; 2] {
    use std::arch::x86_64::*;
    let (a, b) = (bytemuck::cast(a), bytemuck::cast(b));
    // SAFETY: SSE2 is part of x86-64.
    bytemuck::cast(unsafe {
        match WIDTH {
            1 => [_mm_unpacklo_epi8(a, b), _mm_unpackhi_epi8(a, b)],
            2 => [_mm_unpacklo_epi16(a, b), _mm_unpackhi_epi16(a, b)],
            4 => [_mm_unpacklo_epi32(a, b), _mm_unpackhi_epi32(a, b)],
            _ => [_mm_unpacklo_epi64(a, b), _mm_unpackhi_epi64(a, b)],
        }
    })
}

#[cfg(not(target_arch = "x86_64"))]
use plain_interleave as interleave;

#[cfg(any(test, not(target_arch = "x86_64")))]
#[inline(always)]
fn plain_interleave<const WIDTH: usize>(a: [u8; VECTOR], b: [u8; VECTOR]) -> [[u8; VECTOR]; 2] {
    bytemuck::cast(std::array::from_fn::<u8, { 2 * VECTOR }, _>(|byte| {
        let element = byte / WIDTH;
        [a, b][element % 2][element / 2 * WIDTH + byte % WIDTH]
    }))
}

#[test]
fn interleaving_matches_its_plain_version() {
    let (a, b) = (std::array::from_fn(|n| n as u8), std::array::from_fn(|n| 100 + n as u8));
    assert_eq!(interleave::<1>(a, b), plain_interleave::<1>(a, b));
    assert_eq!(interleave::<2>(a, b), plain_interleave::<2>(a, b));
    assert_eq!(interleave::<4>(a, b), plain_interleave::<4>(a, b));
    assert_eq!(interleave::<8>(a, b), plain_interleave::<8>(a, b));
}
