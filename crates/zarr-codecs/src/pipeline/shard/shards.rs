//! Taking shards apart and putting them together, without decoding their inner chunks.

use std::ops::Range;

use super::Sharding;
use super::inner_chunk::InnerChunk;
use crate::pipeline::hand_over;
use crate::{CodecError, Pipeline, Scratch};
use zarr_buffer::reserved_vec;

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

    /// Lends `store` the shard of these encoded inner chunks, or `None` if none is stored.
    pub fn join<R>(
        self,
        chunks: Vec<Option<Vec<u8>>>,
        scratch: &mut Scratch,
        store: impl FnOnce(Option<&[u8]>) -> R,
    ) -> Result<R, CodecError> {
        let (given, count) = (chunks.len(), self.0.index.chunk_count()?);
        if given != count {
            return Err(CodecError::mismatch(format_args!(
                "a shard has {count} inner chunks, not {given}"
            )));
        }
        let chunks =
            chunks.into_iter().map(|it| it.map(|it| InnerChunk::Long(it.into()))).collect();
        hand_over(store, |emit| self.0.join(chunks, false, scratch, emit))
    }
}
