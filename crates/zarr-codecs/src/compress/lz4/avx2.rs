//! An LZ4 decoder for shuffled numbers, whose matches are mostly near and often overlap themselves.
//!
//! liblz4 branches on a match's length and distance, and on such data the branches are unpredictable.
//! Here one byte shuffle makes the first 32 bytes of any match.
#![allow(unsafe_code)]

use std::arch::x86_64::{_mm256_set_m128i, _mm256_shuffle_epi8};

use bytemuck::cast;

use crate::compress::lz77::{long_length, repeat};

const MIN_MATCH: usize = 4;
/// In a token, the length that more bytes continue.
const LONG: usize = 15;
const LANE: usize = 16;
const VECTOR: usize = 32;
/// The input that a common sequence can span: token, literals, distance and one more byte of length.
const SEQUENCE: usize = 1 + LANE + 2 + 1;
/// The output that a common sequence can touch.
const REACH: usize = LANE + MIN_MATCH + LONG + 255 + 2 * VECTOR;

/// By distance, where in its lane each of a match's first 32 bytes comes from.
static PATTERNS: [[u8; VECTOR]; VECTOR + 1] = {
    let mut patterns = [[0; VECTOR]; VECTOR + 1];
    let mut cell = VECTOR;
    while cell < VECTOR * patterns.len() {
        let (distance, byte) = (cell / VECTOR, cell % VECTOR);
        patterns[distance][byte] = (byte % if distance < LANE { distance } else { LANE }) as u8;
        cell += 1;
    }
    patterns
};

/// By distance, how many of those bytes are whole periods of the match.
static STEPS: [u8; VECTOR + 1] = {
    let mut steps = [0; VECTOR + 1];
    let mut distance = 1;
    while distance <= VECTOR {
        steps[distance] = (VECTOR - VECTOR % distance) as u8;
        distance += 1;
    }
    steps
};

/// Fills `output` exactly, or finds that the block is damaged.
#[target_feature(enable = "avx2")]
pub(super) fn decompress(mut block: &[u8], output: &mut [u8]) -> Option<()> {
    let mut at = 0;
    loop {
        while let Some((read, written)) = common_sequence(block, output, at) {
            block = &block[read..];
            at += written;
        }
        let token = usize::from(*block.split_off_first()?);
        let literals = length(token >> 4, &mut block)?;
        output[at..].get_mut(..literals)?.copy_from_slice(block.split_off(..literals)?);
        at += literals;
        if block.is_empty() {
            return (at == output.len()).then_some(());
        }
        let distance = u16::from_le_bytes(*block.split_off(..2)?.first_chunk()?);
        let len = MIN_MATCH + length(token & LONG, &mut block)?;
        repeat(output, at, distance.into(), len)?;
        at += len;
    }
}

fn length(short: usize, block: &mut &[u8]) -> Option<usize> {
    Some(if short == LONG { LONG + long_length(block)? } else { short })
}

/// Decodes a sound sequence of modest lengths, far from the ends of both buffers, and returns the bytes
/// that it read and wrote. Later sequences overwrite whatever it stores beyond them.
#[inline]
#[target_feature(enable = "avx2")]
fn common_sequence(block: &[u8], output: &mut [u8], start: usize) -> Option<(usize, usize)> {
    let sequence = block.first_chunk::<SEQUENCE>()?;
    let (literals, short) = (usize::from(sequence[0] >> 4), usize::from(sequence[0]) & LONG);
    let distance =
        usize::from(u16::from_le_bytes([sequence[1 + literals], sequence[2 + literals]]));
    let continues = usize::from(short == LONG);
    let more = usize::from(sequence[3 + literals]) & continues.wrapping_neg();
    let (at, len) = (start + literals, MIN_MATCH + short + more);
    if literals == LONG
        || more == 255
        || distance.wrapping_sub(1) >= at
        || start + REACH > output.len()
    {
        return None;
    }
    let (from, near) = (at - distance, distance.min(VECTOR));
    let step = usize::from(STEPS[near]);
    // SAFETY: `from < at < start + LANE` and `len < MIN_MATCH + LONG + 255`. Each access starts less than
    // `len + VECTOR` bytes after `at`, and spans at most `VECTOR`, so it ends within `start + REACH`.
    unsafe {
        store::<LANE>(output, start, *sequence[1..].first_chunk()?);
        let low = load::<LANE>(output, from);
        let high = load::<LANE>(output, from + if distance > LANE { LANE } else { 0 });
        let lanes = _mm256_set_m128i(cast(high), cast(low));
        let head: [u8; VECTOR] = cast(_mm256_shuffle_epi8(lanes, cast(PATTERNS[near])));
        store(output, at, head);
        let mut done = step;
        while done < len {
            if distance <= VECTOR {
                store(output, at + done, head);
                done += step;
            } else {
                for _ in 0..2 {
                    let bytes = load::<VECTOR>(output, from + done);
                    store(output, at + done, bytes);
                    done += VECTOR;
                }
            }
        }
    }
    Some((3 + literals + continues, literals + len))
}

/// # Safety
/// `at + N` is at most the length of `buffer`.
#[inline(always)]
unsafe fn load<const N: usize>(buffer: &[u8], at: usize) -> [u8; N] {
    debug_assert!(at + N <= buffer.len());
    // SAFETY: the caller promises that the range is in bounds, and byte arrays need no alignment.
    unsafe { buffer.as_ptr().add(at).cast::<[u8; N]>().read() }
}

/// # Safety
/// `at + N` is at most the length of `buffer`.
#[inline(always)]
unsafe fn store<const N: usize>(buffer: &mut [u8], at: usize, bytes: [u8; N]) {
    debug_assert!(at + N <= buffer.len());
    // SAFETY: the caller promises that the range is in bounds, and byte arrays need no alignment.
    unsafe { buffer.as_mut_ptr().add(at).cast::<[u8; N]>().write(bytes) }
}
