//! The order of the inner chunks in a shard that is written.

use std::cmp::Ordering;

/// The order in which a shard's inner chunks are stored. It is no part of the metadata, since readers
/// go by the index. See [`Registry::with_inner_chunk_order`](crate::Registry::with_inner_chunk_order).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum InnerChunkOrder {
    /// The last axis varies fastest, as in the index.
    #[default]
    C,
    /// The first axis varies fastest.
    Fortran,
    /// Along a Z curve, whose lowest bit is the first axis's. zarr-python writes this.
    Morton,
}

impl InnerChunkOrder {
    /// Sorts `positions`, which are in C order in a grid with these `counts`.
    pub(super) fn sort(self, positions: &mut [usize], counts: &[u64]) {
        match self {
            Self::C => {}
            // The later of two axes decides.
            Self::Fortran => positions.sort_by(|&a, &b| compare(a, b, counts, |_| 1)),
            // The axis that differs in the highest bit decides.
            Self::Morton => positions.sort_by(|&a, &b| compare(a, b, counts, |it| it.ilog2() + 1)),
        }
    }
}

/// Compares two cells along the last axis whose differing bits have the greatest `weight`.
fn compare(a: usize, b: usize, counts: &[u64], weight: impl Fn(u64) -> u32) -> Ordering {
    let (mut a, mut b, mut greatest, mut ordering) = (a as u64, b as u64, 0, Ordering::Equal);
    for count in counts.iter().rev() {
        let (x, y) = (a % count, b % count);
        if x != y && weight(x ^ y) > greatest {
            (greatest, ordering) = (weight(x ^ y), x.cmp(&y));
        }
        (a, b) = (a / count, b / count);
    }
    ordering
}
