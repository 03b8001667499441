//! Storing chunks, without undoing what other writers store.

use std::sync::Arc;

use zarr_codecs::{Pipeline, Source};
use zarr_store::{Change, StoreFuture};

use super::Array;
use crate::lock::{LockKind, NodeLock};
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

/// New values for some of an array's chunks. Storing them twice does no harm.
pub(super) trait Patches: Sync {
    /// The shape of the smallest array that has them all.
    fn reach(&self) -> Vec<u64>;

    /// Passes each to [`Array::write_patch`].
    fn store(&self, array: &Array, overhang: Overhang) -> impl Future<Output = Result<()>> + Send;
}

/// New values for all or part of one chunk.
pub(super) trait Patch: Sync {
    /// Whether it replaces all of the chunk that lies inside the array.
    fn is_complete(&self) -> bool;

    /// Whether the chunk reaches past the end of the array.
    fn is_at_edge(&self) -> bool;

    /// The `old` chunk with the new values, or `None` if that holds only the fill value.
    fn apply(&self, old: Option<&[u8]>, keep: Keep) -> Result<Option<Vec<u8>>>;

    /// Stores a chunk of just the new values, unless they are all the fill value.
    fn put<'a>(&'a self, key: &'a str) -> Result<Option<StoreFuture<'a, ()>>>;
}

/// What applying a [`Patch`] must not leave out.
#[derive(Clone, Copy, Debug)]
pub(super) struct Keep {
    pub(super) overhang: bool,
    pub(super) empty_chunk: bool,
}

impl Array {
    pub(crate) async fn write_source(&self, source: Source<'_>) -> Result<()> {
        self.write_patches(&source).await
    }

    pub(super) async fn write_patches(&self, patches: &impl Patches) -> Result<()> {
        if self.reshaping.is_some() {
            return self.write_with_shape_locked(patches).await;
        }
        self.settle_keys().await?;
        match self.write_beside_appends(patches).await {
            // A conditional write must fit in one request. With appends held back, a whole chunk at
            // the edge needs no condition.
            Err(error)
                if self.store().is_remote()
                    && error.is_from_store(zarr_store::ErrorKind::TooLarge) =>
            {
                let lock = self.node.site.lock(LockKind::Reshaping).await?;
                self.write_holding(lock, patches).await.unwrap_or(Err(error))
            }
            written => written,
        }
    }

    /// Writes while `lock` keeps the shape as it is, unless the shape has changed already.
    pub(super) async fn write_holding(
        &self,
        lock: NodeLock,
        patches: &impl Patches,
    ) -> Option<Result<()>> {
        let (lock, reach) = (Arc::new(lock), patches.reach());
        let locked = Self { reshaping: Some(lock.clone()), ..self.clone() };
        let write = async {
            if self.current_shape(&reach).await?.is_none_or(|shape| shape != self.shape()) {
                return Ok(None);
            }
            locked.write_with_shape_locked(patches).await?;
            self.current_shape(&reach).await.map(|_| Some(()))
        };
        lock.release_after(write).await.transpose()
    }

    async fn write_with_shape_locked(&self, patches: &impl Patches) -> Result<()> {
        patches.store(self, Overhang::Unused).await?;
        self.check_reshaping().await
    }

    async fn write_beside_appends(&self, patches: &impl Patches) -> Result<()> {
        let _lock = self.node.site.lock(LockKind::Writing).await?;
        let reach = patches.reach();
        let overhang = match self.current_shape(&reach).await? {
            Some(shape) if shape == self.shape() => Overhang::MayBeUsed,
            _ => Overhang::MayHoldValues,
        };
        patches.store(self, overhang).await?;
        // In a bucket, the lock does not hold back another process that replaces the array.
        if self.store().is_remote() {
            self.current_shape(&reach).await?;
        }
        Ok(())
    }

    pub(super) async fn write_patch(
        &self,
        key: &str,
        patch: &dyn Patch,
        overhang: Overhang,
    ) -> Result<()> {
        let _room = self.store().reserve(self.chunk_bytes()).await;
        let _lock = self.node.site.lock_key(key).await?;
        self.check_reshaping().await?;
        ChunkWrite { array: self, key, patch }.write(overhang).await
    }
}

impl Patches for Source<'_> {
    fn reach(&self) -> Vec<u64> {
        self.window().reach()
    }

    async fn store(&self, array: &Array, overhang: Overhang) -> Result<()> {
        // Threads that create files in one folder take turns at it.
        let threads = if array.store().is_remote() { 1 } else { array.config().threads() };
        let chunks = self.split_among(array.grid(), threads);
        let parallel = array.store().parallel(array.cost_of(chunks.len() as u64));
        let all = parallel.for_each(chunks, |(cell, source)| async move {
            let key = &array.chunk_key(&cell);
            let write = async {
                let pipeline = &*array.pipeline(&cell)?;
                array.write_patch(key, &ElementPatch { array, pipeline, source }, overhang).await
            };
            write.await.map_err(|error| error.in_key(key))
        });
        all.await
    }
}

/// Elements that are yet to be encoded.
struct ElementPatch<'a> {
    array: &'a Array,
    pipeline: &'a Pipeline,
    source: Source<'a>,
}

impl Patch for ElementPatch<'_> {
    fn is_complete(&self) -> bool {
        self.source.is_complete()
    }

    fn is_at_edge(&self) -> bool {
        self.source.window().array_shape() != self.pipeline.chunk().shape()
    }

    fn apply(&self, old: Option<&[u8]>, keep: Keep) -> Result<Option<Vec<u8>>> {
        let Self { array, pipeline, source } = self;
        let part = keep.overhang.then(|| source.keeping_overhang(pipeline.chunk())).transpose()?;
        let source = part.as_ref().unwrap_or(source);
        let encode = |it: &mut _| pipeline.encode_to_vec(old, source, keep.empty_chunk, it);
        Ok(array.config().with_scratch(encode)?)
    }

    fn put<'a>(&'a self, key: &'a str) -> Result<Option<StoreFuture<'a, ()>>> {
        let Self { array, pipeline, source } = self;
        let store = array.store();
        if !store.is_remote()
            && let Some(parts) = pipeline.as_stored(source)
        {
            return Ok(Some(store.put_parts(key, &parts)));
        }
        Ok(array.config().with_scratch(|scratch| match store.is_remote() {
            // The scratch is for the next chunk while this one is on its way.
            true => pipeline
                .encode_to_vec(None, source, false, scratch)
                .map(|chunk| chunk.map(|it| Box::pin(store.put_bytes(key, it.into())) as _)),
            false => pipeline.encode(None, source, scratch, |it| it.map(|it| store.put(key, it))),
        })?)
    }
}

#[derive(Clone, Copy)]
struct ChunkWrite<'a> {
    array: &'a Array,
    key: &'a str,
    patch: &'a dyn Patch,
}

impl ChunkWrite<'_> {
    async fn write(&self, overhang: Overhang) -> Result<()> {
        let keeps_overhang = overhang != Overhang::Unused && self.patch.is_at_edge();
        if !self.patch.is_complete() {
            return self.update(keeps_overhang).await;
        }
        if !keeps_overhang {
            return self.replace(None).await;
        }
        let written = match self.update(true).await {
            // Where updates are refused, so are appends, and none can come in between.
            Err(error) if error.is_from_store(zarr_store::ErrorKind::Unsupported) => {
                self.replace(self.array.store().get(self.key).await?.as_deref()).await
            }
            written => written,
        };
        match written {
            // All that could be read of it is being replaced, which is the way to mend it.
            Err(error) if error.kind() == ErrorKind::Damaged && overhang == Overhang::MayBeUsed => {
                self.replace(None).await
            }
            written => written,
        }
    }

    /// Stores `old` with the patch, whatever is there by now.
    async fn replace(&self, old: Option<&[u8]>) -> Result<()> {
        let (Self { key, patch, .. }, store) = (*self, self.array.store());
        let put = |empty_chunk| -> Result<Option<StoreFuture<'_, ()>>> {
            let chunk = patch.apply(old, Keep { overhang: true, empty_chunk })?;
            Ok(chunk.map(|chunk| Box::pin(store.put_bytes(key, chunk.into())) as _))
        };
        let mut request = if old.is_some() { put(false)? } else { patch.put(key)? };
        if request.is_none() {
            if !(store.is_remote() && store.capabilities().has_undoable_deletes()) {
                return Ok(store.delete(key).await?);
            }
            if store.size(key).await?.is_some() {
                request = put(true)?;
            }
        }
        let Some(request) = request else { return Ok(()) };
        Ok(request.await?)
    }

    /// Changes part of the chunk, while another writer may be changing another part.
    async fn update(&self, overhang: bool) -> Result<()> {
        let store = self.array.store().capabilities();
        let may_delete = store.has_conditional_deletes() || !store.has_conditional_puts();
        let update = self.array.store().update(self.key, |old| {
            let keep = Keep { overhang, empty_chunk: !may_delete && old.is_some() };
            Ok(self.patch.apply(old, keep)?.map_or(Change::Delete, Change::Put))
        });
        update.await
    }
}
