//! Copying rows into a buffer that is too large for the cache, on x86-64.
//!
//! An ordinary store first fetches the cache line that it lands in. These write whole lines
//! straight to memory, which halves the traffic.

use std::arch::x86_64::{__m128i, _mm_loadu_si128, _mm_sfence, _mm_stream_si128};

use super::kernel::{Cursor, LINE, run};
use super::loops::{Loop, LoopNest, walk};

/// What is written to a smaller buffer may still be in the cache when it is read.
const MIN_BUFFER_BYTES: usize = 32 << 20;

/// Whether this simplified nest is worth copying here, and writes no element twice.
pub(super) fn suits(nest: &LoopNest, width: usize, buffer: *mut [u8]) -> bool {
    // Short rows fill whole lines only if they start on one.
    let least = if buffer.addr().is_multiple_of(LINE) { LINE } else { 4 * LINE };
    let is_long_row = |row: &Loop| row.strides() == Some((1, 1)) && row.count * width >= least;
    buffer.len() >= MIN_BUFFER_BYTES
        && nest.loops.last().is_some_and(is_long_row)
        && nest.loops.iter().all(|level| level.strides().is_some())
}

/// Copies along a nest whose innermost loop is contiguous on both sides.
///
/// # Safety
/// Every element that the nest reaches from `start` can be read on one side and written on the
/// other, and none is written twice.
pub(super) unsafe fn copy(nest: &LoopNest, start: Cursor) {
    let Some((row, outer)) = nest.loops.split_last() else { return };
    let (rows, outer) = outer.split_last().unwrap_or((const { &Loop::ONCE }, &[]));
    walk(outer, nest.from, nest.to, &mut |from, to| {
        for iteration in 0..rows.count {
            let at = start.moved((from, to)).moved(rows.offset(iteration));
            // SAFETY: this is one of the nest's rows, and the fence below follows it.
            unsafe { copy_row(at.source, at.destination, row.count * at.width) }
        }
    });
    // SAFETY: SSE is part of x86-64.
    unsafe { _mm_sfence() }
}

/// # Safety
/// As for [`run`]. Nothing else touches the destination until this thread has passed a fence.
#[inline(always)]
unsafe fn copy_row(source: *const u8, destination: *mut u8, length: usize) {
    let head = (destination.addr().wrapping_neg() % LINE).min(length);
    let tail = length - (length - head) % LINE;
    // SAFETY: the three parts divide the row between them, and the middle one is aligned.
    unsafe {
        if head > 0 {
            run::<1>(source, destination, head);
        }
        for line in (head..tail).step_by(LINE) {
            let (from, to) =
                (source.add(line).cast::<__m128i>(), destination.add(line).cast::<__m128i>());
            for part in 0..LINE / size_of::<__m128i>() {
                _mm_stream_si128(to.add(part), _mm_loadu_si128(from.add(part)));
            }
        }
        if tail < length {
            run::<1>(source.add(tail), destination.add(tail), length - tail);
        }
    }
}

#[test]
fn rows_of_any_length_and_alignment_match_the_plain_version() {
    let source: Vec<u8> = (0..2000).map(|at| (at % 251) as u8).collect();
    for (length, to) in
        [1, 63, 64, 65, 128, 200].into_iter().flat_map(|n| (0..LINE).map(move |to| (n, to)))
    {
        let loops = [Loop::even(2, 900, 1000), Loop::even(3, -210, 256), Loop::even(length, 1, 1)];
        let nest = LoopNest { from: 500, to: to as isize, loops: loops.into_iter().collect() };
        let (mut found, mut expected) = (vec![0xAA; 2000], vec![0xAA; 2000]);
        nest.for_each(|from, to| expected[to] = source[from]);
        let start = Cursor { source: source.as_ptr(), destination: found.as_mut_ptr(), width: 1 };
        // SAFETY: the plain version has just followed the nest in buffers of these lengths.
        unsafe { copy(&nest, start) };
        assert_eq!(found, expected, "rows of {length} bytes from byte {to}");
    }
}
