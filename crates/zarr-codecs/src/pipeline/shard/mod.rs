//! The work of the `sharding_indexed` codec.
//!
//! Inner chunks go through a [`Pipeline`] of their own, which may shard them again.
//! The plain version is `reference/sharding.rs`.

mod groups;
mod index;
mod inner_chunk;
mod order;
mod shards;
mod write;

use std::ops::Range;

use zarr_buffer::regular_grid;

pub(crate) use self::groups::GROUP_CHUNKS;
use self::groups::Groups;
pub(crate) use self::index::{Index, IndexFormat, Location};
pub use self::order::InnerChunkOrder;
pub use self::shards::Shards;
use crate::{CodecError, Dims, Pipeline, Scratch, Target};

pub(crate) const NAME: &str = "sharding_indexed";

#[derive(Debug)]
pub(crate) struct Sharding {
    pub(crate) inner: Pipeline,
    pub(crate) index: IndexFormat,
    pub(crate) groups: Groups,
}

/// Adds to an error which inner chunk it is about.
pub(crate) fn in_inner_chunk(error: CodecError, cell: &[u64]) -> CodecError {
    error.at(format_args!("inner chunk {cell:?}")).in_codec(NAME)
}

fn slice<'a>(shard: &'a [u8], range: &Range<u64>) -> &'a [u8] {
    &shard[range.start as usize..range.end as usize]
}

impl Sharding {
    pub(crate) fn new(inner: Pipeline, index: IndexFormat) -> Self {
        let groups = Groups::new(index.counts(), inner.chunk().shape());
        Self { inner, index, groups }
    }

    /// One target for each wanted inner chunk of `group`, with its cell in the shard. `target` is
    /// onto that group. The first group may stand for the whole shard.
    pub(crate) fn split<'t>(
        &self,
        group: Dims,
        target: Target<'t>,
    ) -> impl ExactSizeIterator<Item = (Dims, Target<'t>)> + Send {
        let chunks = target.split(regular_grid(self.inner.chunk().shape()));
        chunks.map(move |(cell, target)| (self.groups.in_shard(&group, &cell), target))
    }

    /// Where the inner chunk at `cell` lies in its shard, if it is stored.
    pub(crate) fn locate(
        &self,
        index: &Index<'_>,
        cell: &[u64],
    ) -> Result<Option<Range<u64>>, CodecError> {
        index.range(self.index.position(cell))
    }

    /// Where each stored inner chunk lies, with its position in the index, in the order of the
    /// bytes. Of inner chunks that share their bytes, only the first is given.
    pub(crate) fn stored_ranges(
        &self,
        encoded_index: &[u8],
        size: u64,
        scratch: &mut Scratch,
    ) -> Result<Vec<(Range<u64>, usize)>, CodecError> {
        let mut stored = Vec::new();
        self.index.with_decoded(encoded_index, size, scratch, |index, _| {
            (0..self.index.chunk_count()?).try_for_each(|position| {
                let range = index.range(position).map_err(|error| self.blame(error, position))?;
                stored.extend(range.map(|range| (range, position)));
                Ok(())
            })
        })?;
        stored.sort_unstable_by_key(|(range, position)| (range.start, range.end, *position));
        stored.dedup_by_key(|(range, _)| range.clone());
        Ok(stored)
    }

    pub(crate) fn decode(
        &self,
        shard: &[u8],
        target: Target<'_>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let inner = self.inner.chunk();
        let bytes = inner.memory_size().saturating_mul(target.window().most_cells(inner.shape()));
        let groups = target.split(self.groups.grid());
        let chunks = groups.flat_map(|(group, target)| self.split(group[..].into(), target));
        self.with_index(shard, scratch, |index, scratch| {
            scratch.for_each(chunks, bytes, |(cell, target), scratch| {
                let decoded = self.locate(index, &cell).and_then(|range| match range {
                    Some(range) => self.inner.decode(slice(shard, &range), target, scratch),
                    None => Ok(target.fill(inner.fill_value())?),
                });
                decoded.map_err(|error| in_inner_chunk(error, &cell))
            })
        })
    }

    /// [Checks](Pipeline::check) the index, and each inner chunk that it lists.
    pub(crate) fn check(&self, shard: &[u8], scratch: &mut Scratch) -> Result<(), CodecError> {
        /// Most inner chunks are checked in less time than it takes to hand one to a thread.
        const TURNS: usize = 64;
        let count = self.index.chunk_count()?;
        let each = count.div_ceil(TURNS).max(1);
        let turns = (0..count).step_by(each).map(|first| first..count.min(first + each));
        self.with_index(shard, scratch, |index, scratch| {
            scratch.for_each(turns, shard.len() as u64, |mut positions, scratch| {
                positions.try_for_each(|position| {
                    let checked = index.range(position).and_then(|range| {
                        range.map_or(Ok(()), |it| self.inner.check(slice(shard, &it), scratch))
                    });
                    checked.map_err(|error| self.blame(error, position))
                })
            })
        })
    }

    /// Lends `then` the index of a shard that is at hand.
    fn with_index(
        &self,
        shard: &[u8],
        scratch: &mut Scratch,
        then: impl FnOnce(&Index<'_>, &mut Scratch) -> Result<(), CodecError>,
    ) -> Result<(), CodecError> {
        let size = shard.len() as u64;
        self.index.with_decoded(slice(shard, &self.index.range(size)?), size, scratch, then)
    }

    /// Adds to an error that it is about the inner chunk whose entry is at `position`.
    pub(crate) fn blame(&self, error: CodecError, position: usize) -> CodecError {
        in_inner_chunk(error, &self.index.cell(position))
    }
}
