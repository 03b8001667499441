//! Encoding inner chunks, and putting a shard together from them.

use std::sync::{Mutex, PoisonError};

use super::inner_chunk::InnerChunk;
use super::{Location, Sharding, in_inner_chunk, slice};
use crate::pipeline::Emit;
use crate::{CodecError, Scratch, Source};
use zarr_buffer::regular_grid;
use zarr_buffer::reserved_vec;

/// A shard's inner chunks, in the order of its index.
type Chunks<'a> = Vec<Option<InnerChunk<'a>>>;

impl Sharding {
    /// Encodes the inner chunks that `source` changes, and carries the others over as they are.
    /// Emits nothing for a shard with no inner chunk, unless told to `keep` it.
    pub(crate) fn encode(
        &self,
        old: Option<&[u8]>,
        source: &Source<'_>,
        keep: bool,
        scratch: &mut Scratch,
        emit: Emit<'_>,
    ) -> Result<(), CodecError> {
        let chunks = Mutex::new(self.stored_chunks(old, scratch)?);
        let lock = || chunks.lock().unwrap_or_else(PoisonError::into_inner);
        let changes = source.split(self.groups.grid()).flat_map(|(group, source)| {
            let changes = source.split(regular_grid(self.inner.chunk().shape()));
            changes.map(move |(cell, source)| (self.groups.in_shard(&group, &cell), source))
        });
        let width = self.inner.chunk().element_size() as u64;
        let bytes = source.window().element_count().saturating_mul(width);
        scratch.for_each(changes, bytes, |(cell, source), scratch| {
            let position = self.index.position(&cell);
            let old = lock()[position].take();
            let new = self.inner.encode(old.as_deref(), &source, scratch, copied).flatten();
            lock()[position] = new.map_err(|error| in_inner_chunk(error, &cell))?;
            Ok::<_, CodecError>(())
        })?;
        self.join(chunks.into_inner().unwrap_or_else(PoisonError::into_inner), keep, scratch, emit)
    }

    /// Decodes and encodes each stored inner chunk.
    pub(crate) fn reencode(
        &self,
        shard: &[u8],
        scratch: &mut Scratch,
        emit: Emit<'_>,
    ) -> Result<(), CodecError> {
        let mut chunks = self.stored_chunks(Some(shard), scratch)?;
        let bytes = self.inner.chunk().memory_size().saturating_mul(chunks.len() as u64);
        scratch.for_each(chunks.iter_mut().enumerate(), bytes, |(position, chunk), scratch| {
            let Some(old) = chunk.take() else { return Ok(()) };
            let new = self.inner.reencode(&old, scratch, copied).flatten();
            *chunk = new.map_err(|error| self.blame(error, position))?;
            Ok::<_, CodecError>(())
        })?;
        self.join(chunks, false, scratch, emit)
    }

    /// Emits the shard of these inner chunks.
    pub(super) fn join(
        &self,
        chunks: Chunks<'_>,
        keep: bool,
        scratch: &mut Scratch,
        emit: Emit<'_>,
    ) -> Result<(), CodecError> {
        if !keep && chunks.iter().all(Option::is_none) {
            return Ok(());
        }
        let lengths = chunks.iter().map(|chunk| chunk.as_ref().map(|bytes| bytes.len() as u64));
        let entries = self.index.entries(lengths.clone())?;
        let body_size: u64 = lengths.flatten().sum();
        scratch.with_bytes(body_size.saturating_add(self.index.size()), |shard, scratch| {
            let (mut body, index) = match self.index.location {
                Location::Start => {
                    let (index, body) = shard.split_at_mut(self.index.size() as usize);
                    (body, index)
                }
                Location::End => shard.split_at_mut(body_size as usize),
            };
            for chunk in chunks.into_iter().flatten() {
                body.split_off_mut(..chunk.len()).unwrap_or_default().copy_from_slice(&chunk);
            }
            self.index.encode(entries, scratch, &mut |encoded, _| {
                crate::Size::Exact(index.len() as u64).check(encoded.len() as u64)?;
                index.copy_from_slice(encoded);
                Ok(())
            })?;
            emit(shard, scratch)
        })
    }

    fn stored_chunks<'a>(
        &self,
        shard: Option<&'a [u8]>,
        scratch: &mut Scratch,
    ) -> Result<Chunks<'a>, CodecError> {
        let count = self.index.chunk_count()?;
        let mut chunks = reserved_vec(count)?;
        chunks.resize_with(count, || None);
        if let Some(shard) = shard {
            self.with_index(shard, scratch, |index, _| {
                for (position, chunk) in chunks.iter_mut().enumerate() {
                    let range = index.range(position).map_err(|it| self.blame(it, position))?;
                    *chunk = range.map(|range| InnerChunk::Kept(slice(shard, &range)));
                }
                Ok(())
            })?;
        }
        Ok(chunks)
    }
}

fn copied<'a>(chunk: Option<&[u8]>) -> Result<Option<InnerChunk<'a>>, CodecError> {
    chunk.map(InnerChunk::copy_of).transpose()
}
