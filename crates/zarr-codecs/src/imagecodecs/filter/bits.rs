//! The filters that move bits.

use super::{Direction, Filter};
use crate::compress::blosc::shuffle::{bit_shuffle, bit_unshuffle};

/// Reverses the bits of each byte, as TIFF's `FillOrder` 2 does.
#[derive(Debug)]
pub(super) struct BitOrder;

impl Filter for BitOrder {
    fn unit(&self) -> usize {
        1
    }

    fn apply(&self, _: Direction, input: &[u8], output: &mut [u8]) {
        output.iter_mut().zip(input).for_each(|(to, from)| *to = from.reverse_bits());
    }
}

/// The [bitshuffle](https://github.com/kiyo-masui/bitshuffle) library's transposition, a block at a
/// time. Items past the last group of eight stay as they are.
#[derive(Debug)]
pub(super) struct BitShuffle {
    pub(super) width: usize,
    pub(super) block_len: usize,
}

impl Filter for BitShuffle {
    fn unit(&self) -> usize {
        self.width
    }

    fn apply(&self, direction: Direction, input: &[u8], output: &mut [u8]) {
        let len = input.len() - input.len() % (8 * self.width);
        output[len..].copy_from_slice(&input[len..]);
        let transpose = if direction == Direction::Encode { bit_shuffle } else { bit_unshuffle };
        let mut work = vec![0; self.block_len.min(len)];
        let blocks = input[..len].chunks(self.block_len);
        for (from, to) in blocks.zip(output[..len].chunks_mut(self.block_len)) {
            transpose(self.width, from, &mut work[..from.len()], to);
        }
    }
}
