//! Storing chunks.

use zarr_codecs::{Pipeline, Source};
use zarr_store::{Change, StoreFuture};

use super::Array;
use crate::lock::LockKind;
use crate::{ErrorKind, Result};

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
    pub(crate) async fn write_source(&self, source: Source<'_>) -> Result<()> {
        if let Some(reshaping) = &self.reshaping {
            self.write_chunks(&source, Overhang::Unused).await?;
            return reshaping.check().await;
        }
        let _lock = self.node.site.lock(LockKind::Writing).await?;
        let reach = source.window().reach();
        let overhang = match self.current_shape(&reach).await? {
            Some(shape) if shape == self.shape() => Overhang::MayBeUsed,
            _ => Overhang::MayHoldValues,
        };
        self.write_chunks(&source, overhang).await?;
        // In a bucket, the lock does not hold back another process that replaces the array.
        if self.store().is_remote() {
            self.current_shape(&reach).await?;
        }
        Ok(())
    }

    pub(super) async fn write_chunks(&self, source: &Source<'_>, overhang: Overhang) -> Result<()> {
        let chunks = source.split(self.grid());
        let parallel = self.store().parallel(self.cost_of(chunks.len() as u64));
        let all = parallel.for_each(chunks, |(cell, source)| async move {
            let key = &self.chunk_key(&cell);
            let write = async {
                let pipeline = &*self.pipeline(&cell)?;
                let _room = self.store().reserve(self.chunk_bytes()).await;
                let _lock = self.node.site.lock_key(key).await?;
                self.check_reshaping().await?;
                ChunkWrite { array: self, pipeline, key }.write(&source, overhang).await
            };
            write.await.map_err(|error| error.in_key(key))
        });
        all.await
    }

    /// Stores a chunk, or deletes one that holds only the fill value.
    fn put_chunk<'a>(&'a self, key: &'a str, encoded: Option<&[u8]>) -> StoreFuture<'a, ()> {
        match encoded {
            Some(bytes) => self.store().put(key, bytes),
            None => Box::pin(self.store().delete(key)),
        }
    }
}

struct ChunkWrite<'a> {
    array: &'a Array,
    pipeline: &'a Pipeline,
    key: &'a str,
}

impl ChunkWrite<'_> {
    async fn write(&self, source: &Source<'_>, overhang: Overhang) -> Result<()> {
        let is_at_edge = source.window().array_shape() != self.pipeline.chunk().shape();
        if overhang == Overhang::Unused || !is_at_edge {
            return match source.is_complete() {
                true => self.replace(None, source).await,
                false => self.update(source).await,
            };
        }
        let part = source.keeping_overhang(self.pipeline.chunk())?;
        let written = match self.update(&part).await {
            // Where updates are refused, so are appends, and none can come in between.
            Err(error)
                if source.is_complete()
                    && error.is_from_store(zarr_store::ErrorKind::Unsupported) =>
            {
                self.replace(self.array.store().get(self.key).await?.as_deref(), &part).await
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
                self.replace(None, source).await
            }
            written => written,
        }
    }

    /// Stores `old` with the changes in `source`, whatever is there by now.
    async fn replace(&self, old: Option<&[u8]>, source: &Source<'_>) -> Result<()> {
        let Self { array, pipeline, key } = *self;
        let (store, config) = (array.store(), array.config());
        let may_delete = !(store.is_remote() && store.capabilities().has_undoable_deletes());
        let put = |encoded: Option<&[u8]>| {
            (encoded.is_some() || may_delete).then(|| array.put_chunk(key, encoded))
        };
        // The scratch is for the next chunk while this one is on its way.
        let mut request = config.with_scratch(|it| pipeline.encode(old, source, it, put))?;
        if request.is_none() && store.size(key).await?.is_some() {
            request = config.with_scratch(|it| pipeline.encode_always(old, source, it, put))?;
        }
        let Some(request) = request else { return Ok(()) };
        Ok(request.await?)
    }

    /// Changes part of the chunk, while another writer may be changing another part.
    async fn update(&self, source: &Source<'_>) -> Result<()> {
        let Self { array, pipeline, key } = *self;
        let store = array.store().capabilities();
        let may_delete = store.has_conditional_deletes() || !store.has_conditional_puts();
        let change = |encoded: Option<&[u8]>| {
            encoded.map_or(Change::Delete, |bytes| Change::Put(bytes.to_vec()))
        };
        let update = array.store().update(key, |old| {
            Ok(array.config().with_scratch(|scratch| match may_delete || old.is_none() {
                true => pipeline.encode(old, source, scratch, change),
                false => pipeline.encode_always(old, source, scratch, change),
            })?)
        });
        update.await
    }
}
