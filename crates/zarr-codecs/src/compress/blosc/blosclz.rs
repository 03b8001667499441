//! BloscLZ, Blosc's own LZ77 format. A stream is a sequence of instructions, and starts and ends with
//! literals. Each instruction opens with a byte `LLLDDDDD`:
//!
//! | `L` | Meaning |
//! | --- | --- |
//! | 0 | `D + 1` literal bytes follow. The stream's first byte means this whatever its `L`. |
//! | 1 to 6 | Repeat `L + 2` earlier bytes. |
//! | 7 | Repeat 9 earlier bytes, plus the sum of the bytes that follow, up to the first under 255. |
//!
//! A repeat ends with a byte that joins `D` to make 13 bits: its distance, less one. If they are all
//! ones, a big-endian 16-bit number follows, to be added.

use std::cmp::Reverse;

use crate::compress::lz77::{long_length, repeat};

const MAX_LITERALS: usize = 32;
const LONG: usize = 7;
const FAR: usize = (1 << 13) - 1;
const MAX_DISTANCE: usize = FAR + u16::MAX as usize;
/// The bytes that are hashed, and so the shortest repeat that is looked for.
const WORD: usize = 4;
const HASH_BITS: u32 = 14;

/// Fills `output` exactly, or finds that the stream is damaged.
pub(super) fn decompress(mut stream: &[u8], output: &mut [u8]) -> Option<()> {
    let next = |stream: &mut &[u8]| stream.split_off_first().map(|byte| usize::from(*byte));
    let mut opening = next(&mut stream)? % MAX_LITERALS;
    let mut at = 0;
    loop {
        let (kind, low) = (opening >> 5, opening & 31);
        if kind == 0 {
            output.get_mut(at..=at + low)?.copy_from_slice(stream.split_off(..=low)?);
            at += low + 1;
        } else {
            let len = kind + 2 + if kind == LONG { long_length(&mut stream)? } else { 0 };
            let mut distance = low << 8 | next(&mut stream)?;
            if distance == FAR {
                distance += next(&mut stream)? << 8 | next(&mut stream)?;
            }
            repeat(output, at, distance + 1, len)?;
            at += len;
        }
        match next(&mut stream) {
            Some(byte) => opening = byte,
            None => return (at == output.len()).then_some(()),
        }
    }
}

/// Where each hash of four bytes was last seen.
#[derive(Default)]
pub(super) struct Encoder {
    seen: Vec<u32>,
}

impl Encoder {
    /// The length of the stream, if it fits in `room`.
    pub(super) fn compress(&mut self, input: &[u8], mut room: &mut [u8]) -> Option<usize> {
        self.seen.clear();
        self.seen.resize(1 << HASH_BITS, 0);
        let capacity = room.len();
        // No repeat may reach the last byte.
        let body = input.split_last()?.1;
        let (mut at, mut written) = (1, 0);
        while at + WORD <= body.len() {
            // Among runs, the bytes that span the end of the last repeat are the best clue to the next.
            let clues = if at == written { WORD } else { 1 };
            let candidates = (0..clues).rev().map(|back| self.candidate(body, at, back));
            let (len, Reverse(distance)) = candidates.max()?;
            // A far repeat costs two bytes more.
            if len < if distance > FAR { WORD + 2 } else { WORD } {
                // Hurry through data that does not repeat.
                at += 1 + (at - written) / 256;
                continue;
            }
            let end = at + len;
            while at > written.max(distance) && body[at - 1] == body[at - 1 - distance] {
                at -= 1;
            }
            put_literals(&mut room, &input[written..at])?;
            put_repeat(&mut room, distance, end - at)?;
            (at, written) = (end, end);
        }
        put_literals(&mut room, &input[written..])?;
        Some(capacity - room.len())
    }

    /// Notes the word that starts `back` bytes before `at`, and returns the length and distance of the
    /// repeat at `at` that its last sighting suggests.
    #[inline]
    fn candidate(&mut self, body: &[u8], at: usize, back: usize) -> (usize, Reverse<usize>) {
        let start = at.saturating_sub(back);
        let word = u32::from_le_bytes(body[start..].as_chunks().0[0]);
        let hash = word.wrapping_mul(0x9E37_79B1) >> (32 - HASH_BITS);
        let seen = std::mem::replace(&mut self.seen[hash as usize], start as u32);
        let distance = start.saturating_sub(seen as usize);
        let reaches = (1..=MAX_DISTANCE).contains(&distance);
        (
            if reaches { common_prefix(&body[at - distance..], &body[at..]) } else { 0 },
            Reverse(distance),
        )
    }
}

fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let mut len = 0;
    for (a, b) in a.as_chunks().0.iter().zip(b.as_chunks().0) {
        let difference = u64::from_le_bytes(*a) ^ u64::from_le_bytes(*b);
        if difference != 0 {
            return len + difference.trailing_zeros() as usize / 8;
        }
        len += 8;
    }
    len + a[len..].iter().zip(&b[len..]).take_while(|(a, b)| a == b).count()
}

fn put(room: &mut &mut [u8], bytes: &[u8]) -> Option<()> {
    room.split_off_mut(..bytes.len())?.copy_from_slice(bytes);
    Some(())
}

fn put_literals(room: &mut &mut [u8], literals: &[u8]) -> Option<()> {
    for run in literals.chunks(MAX_LITERALS) {
        put(room, &[run.len() as u8 - 1])?;
        put(room, run)?;
    }
    Some(())
}

fn put_repeat(room: &mut &mut [u8], distance: usize, len: usize) -> Option<()> {
    let near = (distance - 1).min(FAR);
    put(room, &[((len - 2).min(LONG) << 5 | near >> 8) as u8])?;
    if let Some(extra) = (len - 2).checked_sub(LONG) {
        room.split_off_mut(..extra / 255)?.fill(255);
        put(room, &[(extra % 255) as u8])?;
    }
    put(room, &[near as u8])?;
    if near == FAR {
        put(room, &((distance - 1 - FAR) as u16).to_be_bytes())?;
    }
    Some(())
}
