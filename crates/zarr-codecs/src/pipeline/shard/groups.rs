//! Taking a shard's inner chunks a box of them at a time.
//!
//! The bookkeeping for an inner chunk can be hundreds of times its size, and a shard can have
//! millions. So it is only ever made for one group of them.

use std::ops::Range;

use crate::Dims;
use zarr_buffer::element_count;
use zarr_buffer::regular_grid;

/// The most inner chunks in a group.
pub(crate) const GROUP_CHUNKS: u64 = 4096;

/// Equal boxes of inner chunks that tile a shard.
#[derive(Debug)]
pub(crate) struct Groups {
    /// How many inner chunks one has along each axis.
    counts: Dims,
    shape: Dims,
}

impl Groups {
    /// For a shard with `counts` inner chunks of this `shape`. A group is near a cube, so that its
    /// chunks lie close together whether they were written in C order or along a Z curve.
    pub(super) fn new(counts: &[u64], shape: &[u64]) -> Self {
        let mut counts: Dims = counts.iter().map(|&count| count.max(1)).collect();
        while element_count(&counts) > GROUP_CHUNKS
            && let Some(most) = counts.iter_mut().rev().max()
        {
            *most = most.div_ceil(2);
        }
        let shape = counts.iter().zip(shape).map(|(count, length)| count * length).collect();
        Self { counts, shape }
    }

    /// Their grid, in the form that splitting takes.
    pub(crate) fn grid(&self) -> impl Fn(usize, u64) -> (u64, Range<u64>) {
        regular_grid(&self.shape)
    }

    /// Where in the shard the inner chunk is that is at `cell` in `group`.
    pub(super) fn in_shard(&self, group: &[u64], cell: &[u64]) -> Dims {
        (0..cell.len()).map(|axis| group[axis] * self.counts[axis] + cell[axis]).collect()
    }
}
