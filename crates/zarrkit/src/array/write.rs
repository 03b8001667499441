//! Storing chunks.

use zarr_codecs::{Pipeline, Scratch, Source};
use zarr_store::Change;

use super::Array;
use crate::lock::LockKind;
use crate::threads::{computing, holding};
use crate::{Error, ErrorKind, Result};

/// What may be in the part of a chunk that lies past the end of the array, as the writer knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Overhang {
    /// Nothing: the array is new, or its shape is locked.
    Unused,
    /// What another writer appends from now on.
    MayBeUsed,
    /// Also what another writer has appended already.
    MayHoldValues,
}

impl Array {
    pub(crate) fn write_source(&self, source: Source<'_>) -> Result<()> {
        if let Some(reshaping) = &self.reshaping {
            let write = |scratch: &mut _| self.write_with(&source, scratch);
            return self.config().run(write).and_then(|()| reshaping.check());
        }
        let _lock = self.node.site.lock(LockKind::Writing)?;
        let reach = source.window().reach();
        let overhang = match self.current_shape(&reach)? {
            Some(shape) if shape == self.shape() => Overhang::MayBeUsed,
            _ => Overhang::MayHoldValues,
        };
        self.config().run(|scratch| self.write_chunks(&source, overhang, scratch))?;
        // In a bucket, the lock does not hold back another process that replaces the array.
        if self.config().is_remote {
            self.current_shape(&reach)?;
        }
        Ok(())
    }

    /// Writes to an array whose metadata nobody else can change meanwhile.
    pub(crate) fn write_with(&self, source: &Source<'_>, scratch: &mut Scratch) -> Result<()> {
        self.write_chunks(source, Overhang::Unused, scratch)
    }

    fn write_chunks(
        &self,
        source: &Source<'_>,
        overhang: Overhang,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let chunks = source.split(self.grid());
        let cost = self.cost_of(chunks.len() as u64);
        self.for_each_chunk(chunks, cost, scratch, |(cell, source), scratch| {
            let key = self.chunk_key(&cell);
            let mut write = || {
                let chunk =
                    ChunkWrite { array: self, pipeline: &*self.pipeline(&cell)?, key: &key };
                let _lock = self.node.site.lock_key(&key)?;
                self.reshaping.iter().try_for_each(|lock| lock.check())?;
                chunk.write(&source, overhang, scratch)
            };
            holding(self.chunk_bytes(), &mut write).map_err(|error| error.in_key(&key))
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

struct ChunkWrite<'a> {
    array: &'a Array,
    pipeline: &'a Pipeline,
    key: &'a str,
}

impl ChunkWrite<'_> {
    fn write(&self, source: &Source<'_>, overhang: Overhang, scratch: &mut Scratch) -> Result<()> {
        let is_at_edge = source.window().array_shape() != self.pipeline.chunk().shape();
        if overhang == Overhang::Unused || !is_at_edge {
            return match source.is_complete() {
                true => self.replace(None, source, scratch),
                false => self.update(source, scratch),
            };
        }
        let part = source.keeping_overhang(self.pipeline.chunk())?;
        let written = match self.update(&part, scratch) {
            // Where updates are refused, so are appends, and none can come in between.
            Err(error) if source.is_complete() && is_refused(&error) => {
                self.replace(self.array.store().get(self.key)?.as_deref(), &part, scratch)
            }
            written => written,
        };
        match written {
            // All that could be read of it is being replaced, which is the way to mend it.
            Err(error)
                if error.kind() == ErrorKind::Damaged
                    && source.is_complete()
                    && overhang == Overhang::MayBeUsed =>
            {
                self.replace(None, source, scratch)
            }
            written => written,
        }
    }

    /// Stores `old` with the changes in `source`, whatever is there by now.
    fn replace(
        &self,
        old: Option<&[u8]>,
        source: &Source<'_>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let Self { array, pipeline, key } = self;
        if !array.config().is_remote {
            return pipeline
                .encode(old, source, scratch, |encoded| array.put_chunk(key, encoded))?;
        }
        // The scratch is for the next chunk while this one is on its way.
        let copy = |encoded: Option<&[u8]>| encoded.map(<[u8]>::to_vec);
        let mut encoded = computing(scratch, |it| pipeline.encode(old, source, it, copy))?;
        if encoded.is_none() && array.store().capabilities().has_undoable_deletes() {
            if array.store().size(key)?.is_none() {
                return Ok(());
            }
            encoded = computing(scratch, |it| pipeline.encode_always(old, source, it, copy))?;
        }
        array.put_chunk(key, encoded.as_deref())
    }

    /// Changes part of the chunk, while another writer may be changing another part.
    fn update(&self, source: &Source<'_>, scratch: &mut Scratch) -> Result<()> {
        let Self { array, pipeline, key } = self;
        let store = array.store().capabilities();
        let may_delete = store.has_conditional_deletes() || !store.has_conditional_puts();
        let change = |encoded: Option<&[u8]>| {
            encoded.map_or(Change::Delete, |bytes| Change::Put(bytes.to_vec()))
        };
        crate::hierarchy::update(array.store(), key, |old| {
            Ok(computing(scratch, |scratch| match may_delete || old.is_none() {
                true => pipeline.encode(old, source, scratch, change),
                false => pipeline.encode_always(old, source, scratch, change),
            })?)
        })
    }
}

fn is_refused(error: &Error) -> bool {
    error.store_error().is_some_and(|error| error.kind() == zarr_store::ErrorKind::Unsupported)
}
