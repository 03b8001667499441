//! Storing chunks.

use zarr_codecs::{Scratch, Source};
use zarr_store::Change;

use super::Array;
use crate::Result;

impl Array {
    pub(crate) fn write_source(&self, source: Source<'_>) -> Result<()> {
        self.config().run(|scratch| self.write_with(&source, scratch))
    }

    pub(crate) fn write_with(&self, source: &Source<'_>, scratch: &mut Scratch) -> Result<()> {
        let chunks = source.split(self.grid());
        let cost = self.cost_of(chunks.len() as u64);
        scratch.for_each(chunks, cost, |(cell, source), scratch| {
            let key = self.chunk_key(&cell);
            self.write_chunk(&cell, &key, &source, scratch).map_err(|error| error.in_key(&key))
        })
    }

    fn write_chunk(
        &self,
        cell: &[u64],
        key: &str,
        source: &Source<'_>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let pipeline = self.pipeline(cell)?;
        if source.is_complete() {
            return pipeline
                .encode(None, source, scratch, |encoded| self.put_chunk(key, encoded))?;
        }
        // Another writer may be changing another part of this chunk.
        crate::hierarchy::update(self.store(), key, |old| {
            Ok(pipeline.encode(old, source, scratch, |encoded| match encoded {
                Some(bytes) => Change::Put(bytes.to_vec()),
                None => Change::Delete,
            })?)
        })
    }

    /// Stores a chunk, or deletes one that holds only the fill value.
    pub(crate) fn put_chunk(&self, key: &str, encoded: Option<&[u8]>) -> Result<()> {
        Ok(match encoded {
            Some(bytes) => self.store().put(key, &[bytes]),
            None => self.store().delete(key),
        }?)
    }
}
