//! TIFF's predictors and their variants. Each starts again in every line. Lengths are in bytes.

use zarr_dtype::ByteOrder;

use super::{Direction, Filter};
use crate::compress::blosc::shuffle::{shuffle, unshuffle};

#[derive(Clone, Copy, Debug)]
pub(super) enum Operation {
    Subtract,
    Xor,
}

/// Each item less the one `step` before it. Floats count as the integers that have their bits.
#[derive(Debug)]
pub(super) struct Differences {
    pub(super) operation: Operation,
    pub(super) width: usize,
    pub(super) order: ByteOrder,
    pub(super) line_len: usize,
    pub(super) step: usize,
}

impl Filter for Differences {
    fn unit(&self) -> usize {
        self.line_len
    }

    fn apply(&self, direction: Direction, input: &[u8], output: &mut [u8]) {
        let apply = match self.width {
            1 => Self::apply_to_line::<1>,
            2 => Self::apply_to_line::<2>,
            4 => Self::apply_to_line::<4>,
            _ => Self::apply_to_line::<8>,
        };
        output.copy_from_slice(input);
        output.chunks_exact_mut(self.line_len).for_each(|line| apply(self, direction, line));
    }
}

impl Differences {
    fn apply_to_line<const N: usize>(&self, direction: Direction, line: &mut [u8]) {
        let (items, step) = (line.as_chunks_mut::<N>().0, self.step / N);
        let swap = |items: &mut [[u8; N]]| {
            if self.order == ByteOrder::Big {
                items.iter_mut().for_each(|item| item.reverse());
            }
        };
        swap(items);
        match (self.operation, direction) {
            (Operation::Xor, _) => combine(items, step, direction, |a, b| a ^ b),
            (_, Direction::Encode) => combine(items, step, direction, u64::wrapping_sub),
            (_, Direction::Decode) => combine(items, step, direction, u64::wrapping_add),
        }
        swap(items);
    }
}

/// Combines each little-endian item with the decoded one `step` before it.
fn combine<const N: usize>(
    items: &mut [[u8; N]],
    step: usize,
    direction: Direction,
    operation: impl Fn(u64, u64) -> u64,
) {
    let widen = |item: [u8; N]| {
        let mut word = [0; 8];
        word[..N].copy_from_slice(&item);
        u64::from_le_bytes(word)
    };
    let places = step..items.len();
    let change = |at: usize| {
        let word = operation(widen(items[at]), widen(items[at - step]));
        items[at].copy_from_slice(&word.to_le_bytes()[..N]);
    };
    match direction {
        Direction::Encode => places.rev().for_each(change),
        Direction::Decode => places.for_each(change),
    }
}

/// The first byte of every item of a line, then the second, and so on. With both options it is the
/// floating-point predictor of Adobe's TIFF Technical Note 3.
#[derive(Debug)]
pub(super) struct Bytes {
    pub(super) width: usize,
    pub(super) line_len: usize,
    /// Whether the last byte comes first.
    pub(super) reverses: bool,
    /// From each of those bytes, the one this far before it is subtracted.
    pub(super) distance: Option<usize>,
}

impl Filter for Bytes {
    fn unit(&self) -> usize {
        self.line_len
    }

    fn apply(&self, direction: Direction, input: &[u8], output: &mut [u8]) {
        let reverse = |line: &mut [u8]| {
            if self.reverses {
                line.chunks_exact_mut(self.width).for_each(<[u8]>::reverse);
            }
        };
        let predict = |line: &mut [u8], operation: fn(u64, u64) -> u64| {
            if let Some(distance) = self.distance {
                combine::<1>(line.as_chunks_mut().0, distance, direction, operation);
            }
        };
        let mut line = Vec::new();
        let lines = input.chunks_exact(self.line_len);
        for (from, to) in lines.zip(output.chunks_exact_mut(self.line_len)) {
            from.clone_into(&mut line);
            if direction == Direction::Encode {
                reverse(&mut line);
                shuffle(self.width, &line, to);
                predict(to, u64::wrapping_sub);
            } else {
                predict(&mut line, u64::wrapping_add);
                unshuffle(self.width, &line, to);
                reverse(to);
            }
        }
    }
}
