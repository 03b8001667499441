//! Taking shards apart and putting them together, without decoding their inner chunks.

use std::ops::{Deref, Range};

use super::{InnerChunkOrder, Sharding};
use crate::pipeline::hand_over;
use crate::{CodecError, Pipeline, Scratch};
use zarr_buffer::{reserved_vec, zeroed_vec};

/// The shards of a pipeline, from [`Pipeline::shards`]. Inner chunks are listed in C order.
#[derive(Clone, Copy, Debug)]
pub struct Shards<'a>(pub(crate) &'a Sharding);

impl<'a> Shards<'a> {
    /// The pipeline of each inner chunk.
    pub fn inner(self) -> &'a Pipeline {
        &self.0.inner
    }

    /// Where the index lies in a shard of `size` bytes.
    pub fn index_range(self, size: u64) -> Result<Range<u64>, CodecError> {
        self.0.index.range(size)
    }

    /// Where each stored inner chunk lies in a shard of `size` bytes that has this `index`.
    pub fn chunk_ranges(
        self,
        index: &[u8],
        size: u64,
        scratch: &mut Scratch,
    ) -> Result<Vec<Option<Range<u64>>>, CodecError> {
        let count = self.0.index.chunk_count()?;
        let mut ranges = reserved_vec(count)?;
        self.0.index.with_decoded(index, size, scratch, |index, _| {
            for position in 0..count {
                ranges.push(index.range(position).map_err(|error| self.0.blame(error, position))?);
            }
            Ok(())
        })?;
        Ok(ranges)
    }

    /// The number of inner chunks that a shard has room for.
    pub fn chunk_count(self) -> Result<usize, CodecError> {
        self.0.index.chunk_count()
    }

    /// The index of a shard whose inner chunks are stored in order, with nothing between them.
    /// `length_at` gives the length of the one at a position, if it is stored.
    pub fn index_of(
        self,
        length_at: impl FnMut(usize) -> Option<u64>,
        scratch: &mut Scratch,
    ) -> Result<Vec<u8>, CodecError> {
        let lengths = (0..self.chunk_count()?).map(length_at);
        let mut index = zeroed_vec(self.0.index.size() as usize)?;
        let entries = self.0.index.entries(lengths, InnerChunkOrder::C)?;
        self.0.index.encode(&entries, &mut index, scratch).map(|()| index)
    }

    /// Lends `store` the shard of these encoded inner chunks, or `None` if none is stored.
    pub fn join<R>(
        self,
        chunks: Vec<Option<impl Deref<Target = [u8]>>>,
        scratch: &mut Scratch,
        store: impl FnOnce(Option<&[u8]>) -> R,
    ) -> Result<R, CodecError> {
        self.check_count(chunks.len())?;
        hand_over(store, |emit| self.0.join(chunks, false, scratch, emit))
    }

    /// As [`join`](Self::join), for a store that keeps what it is given. With `keeps_empty`, there is
    /// a shard even if no inner chunk is stored.
    pub fn join_to_vec(
        self,
        chunks: Vec<Option<impl Deref<Target = [u8]>>>,
        keeps_empty: bool,
        scratch: &mut Scratch,
    ) -> Result<Option<Vec<u8>>, CodecError> {
        self.check_count(chunks.len())?;
        self.0.join_to_vec(chunks, keeps_empty, scratch)
    }

    fn check_count(self, given: usize) -> Result<(), CodecError> {
        match self.chunk_count()? {
            count if count == given => Ok(()),
            count => Err(CodecError::mismatch(format_args!(
                "a shard has {count} inner chunks, not {given}"
            ))),
        }
    }
}
