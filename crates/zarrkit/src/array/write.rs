//! Storing chunks.

use zarr_codecs::{Scratch, Source};
use zarr_store::Change;

use super::Array;
use crate::Result;
use crate::threads::{computing, holding};

impl Array {
    pub(crate) fn write_source(&self, source: Source<'_>) -> Result<()> {
        self.config().run(|scratch| self.write_with(&source, scratch))
    }

    pub(crate) fn write_with(&self, source: &Source<'_>, scratch: &mut Scratch) -> Result<()> {
        let chunks = source.split(self.grid());
        let cost = self.cost_of(chunks.len() as u64);
        self.for_each_chunk(chunks, cost, scratch, |(cell, source), scratch| {
            let key = self.chunk_key(&cell);
            holding(self.chunk_bytes(), || self.write_chunk(&cell, &key, &source, scratch))
                .map_err(|error| error.in_key(&key))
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
        if source.is_complete() && self.config().is_remote {
            // The scratch is for the next chunk while this one is on its way.
            let copy = |encoded: Option<&[u8]>| encoded.map(<[u8]>::to_vec);
            let encoded =
                computing(scratch, |scratch| pipeline.encode(None, source, scratch, copy))?;
            return self.put_chunk(key, encoded.as_deref());
        }
        if source.is_complete() {
            return pipeline
                .encode(None, source, scratch, |encoded| self.put_chunk(key, encoded))?;
        }
        // Another writer may be changing another part of this chunk.
        let store = self.store().capabilities();
        let may_delete = store.has_conditional_deletes() || !store.has_conditional_puts();
        let change = |encoded: Option<&[u8]>| {
            encoded.map_or(Change::Delete, |bytes| Change::Put(bytes.to_vec()))
        };
        crate::hierarchy::update(self.store(), key, |old| {
            Ok(computing(scratch, |scratch| match may_delete || old.is_none() {
                true => pipeline.encode(old, source, scratch, change),
                false => pipeline.encode_always(old, source, scratch, change),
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
