//! Encoding inner chunks, and putting a shard together from them.

use std::ops::Deref;
use std::sync::{Mutex, PoisonError};

use super::inner_chunk::InnerChunk;
use super::{Sharding, in_inner_chunk, slice};
use crate::pipeline::Emit;
use crate::{CodecError, Scratch, Source};
use zarr_buffer::{regular_grid, reserved_vec, zeroed_vec};

/// A shard's inner chunks, in the order of its index.
type Chunks<'a> = Vec<Option<InnerChunk<'a>>>;

impl Sharding {
    /// Encodes the inner chunks that `source` changes, and carries the others over as they are.
    pub(crate) fn encode_chunks<'a>(
        &self,
        old: Option<&'a [u8]>,
        source: &Source<'_>,
        scratch: &mut Scratch,
    ) -> Result<Chunks<'a>, CodecError> {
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
        Ok(chunks.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    /// Decodes and encodes each stored inner chunk.
    pub(crate) fn reencode_chunks<'a>(
        &self,
        shard: &'a [u8],
        scratch: &mut Scratch,
    ) -> Result<Chunks<'a>, CodecError> {
        let mut chunks = self.stored_chunks(Some(shard), scratch)?;
        let bytes = self.inner.chunk().memory_size().saturating_mul(chunks.len() as u64);
        scratch.for_each(chunks.iter_mut().enumerate(), bytes, |(position, chunk), scratch| {
            let Some(old) = chunk.take() else { return Ok(()) };
            let new = self.inner.reencode(&old, scratch, copied).flatten();
            *chunk = new.map_err(|error| self.blame(error, position))?;
            Ok::<_, CodecError>(())
        })?;
        Ok(chunks)
    }

    /// Emits the shard of these inner chunks. If there are none, it does so only if told to `keep` it.
    pub(crate) fn join(
        &self,
        chunks: Vec<Option<impl Deref<Target = [u8]>>>,
        keep: bool,
        scratch: &mut Scratch,
        emit: Emit<'_>,
    ) -> Result<(), CodecError> {
        let Some(size) = self.joined_size(&chunks, keep) else { return Ok(()) };
        scratch.with_bytes(size, |shard, scratch| {
            self.join_into(chunks, shard, scratch)?;
            emit(shard, scratch)
        })
    }

    /// As [`join`](Self::join), into memory of the shard's own.
    pub(crate) fn join_to_vec(
        &self,
        chunks: Vec<Option<impl Deref<Target = [u8]>>>,
        keep: bool,
        scratch: &mut Scratch,
    ) -> Result<Option<Vec<u8>>, CodecError> {
        let Some(size) = self.joined_size(&chunks, keep) else { return Ok(None) };
        let mut shard = zeroed_vec(usize::try_from(size).unwrap_or(usize::MAX))?;
        self.join_into(chunks, &mut shard, scratch).map(|()| Some(shard))
    }

    fn joined_size(&self, chunks: &[Option<impl Deref<Target = [u8]>>], keep: bool) -> Option<u64> {
        let lengths = chunks.iter().flatten().map(|chunk| chunk.len() as u64);
        (keep || chunks.iter().any(Option::is_some))
            .then(|| lengths.fold(self.index.size(), u64::saturating_add))
    }

    fn join_into(
        &self,
        chunks: Vec<Option<impl Deref<Target = [u8]>>>,
        shard: &mut [u8],
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let lengths = chunks.iter().map(|chunk| chunk.as_ref().map(|bytes| bytes.len() as u64));
        let entries = self.index.entries(lengths, self.index.order)?;
        for (chunk, [offset, _]) in chunks.into_iter().zip(&entries) {
            let Some(chunk) = chunk else { continue };
            shard[*offset as usize..][..chunk.len()].copy_from_slice(&chunk);
        }
        let index = self.index.range(shard.len() as u64)?;
        self.index.encode(&entries, &mut shard[index.start as usize..index.end as usize], scratch)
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
