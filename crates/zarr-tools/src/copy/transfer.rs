//! Moving the cells of one task from one array to another.

use std::ops::Range;
use std::sync::Arc;

use zarr_array::array::BoxElements;
use zarr_array::hierarchy::Site;
use zarr_array::storage::StoredValue;
use zarr_array::{Array, MemoryStore, Node, Result};
use zarr_codecs::{CodecError, Elements, ElementsRef, Pipeline, Scratch, Source};
use zarr_store::{Blob, Bytes, StoreFuture};

use super::boxes::{Extent, cells_under, overlap, span};
use super::mapping::Mapping;
use super::method::Method;
use super::recode::Recoding;

/// An uncompressed chunk this large goes from store to store in pieces, if its bytes are to stay as they are.
const MIN_PASSED_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug)]
pub(super) struct Transfer {
    pub(super) from: Array,
    pub(super) to: Array,
    pub(super) mapping: Mapping,
    pub(super) recoding: Option<Arc<Recoding>>,
    pub(super) method: Method,
    /// Whether a chunk that `from` lacks must be stored in `to`, whose fill value is another.
    pub(super) fills_gaps: bool,
    /// If `from` is an intermediate array, the key in `to`'s store that is written before it is deleted.
    pub(super) expires_with: Option<String>,
}

/// The elements of a box, as the array that they go to has them.
#[derive(Debug)]
pub(super) enum Taken {
    AsStored(BoxElements),
    Recoded(Elements),
}

impl Taken {
    pub(super) fn view(&self) -> ElementsRef<'_> {
        match self {
            Self::AsStored(elements) => elements.view(),
            Self::Recoded(elements) => elements.view(),
        }
    }
}

impl Transfer {
    /// Writes these cells of `to`.
    pub(super) async fn write(&self, cells: Extent) -> Result<()> {
        match self.method {
            Method::Values => self.values(&cells).await,
            Method::Repack => self.repack(cells).await,
            _ => self.chunk(&cells).await,
        }
    }

    /// The same transfer, to an empty array in memory.
    pub(super) fn in_memory(&self) -> Result<Self> {
        let site = Site::root_of(MemoryStore::new(), self.to.config().clone());
        let to = Node::unsaved(site, self.to.node().document().clone()).into_array()?;
        Ok(Self { to, expires_with: None, ..self.clone() })
    }

    /// Takes a cell out of the array [in memory](Self::in_memory).
    pub(super) async fn take(&self, cell: &[u64]) -> Result<Option<Bytes>> {
        let (store, key) = (self.to.store(), self.to.chunk_key(cell));
        let bytes = store.get(&key).await?;
        store.delete(&key).await?;
        Ok(bytes)
    }

    /// The elements that are written in these cells of `to`.
    pub(super) fn extent_of(&self, cells: &[Range<u64>]) -> Extent {
        overlap(&span(cells, self.to.metadata().grid()), &self.mapping.region())
    }

    /// The elements that go to `extent`.
    pub(super) async fn read(&self, extent: &[Range<u64>]) -> Result<Taken> {
        let elements = self.from.read_window(self.mapping.window(&self.from, extent)?).await?;
        match &self.recoding {
            Some(recoding) => recoding.apply(elements.view()).map(Taken::Recoded),
            None => Ok(Taken::AsStored(elements)),
        }
    }

    /// Copies the one cell in `cells` from the cell of `from` that lines up with it.
    async fn chunk(&self, cells: &[Range<u64>]) -> Result<()> {
        let start = |cells: &[Range<u64>]| cells.iter().map(|it| it.start).collect::<Vec<_>>();
        let taken = self.mapping.source_box(&self.extent_of(cells));
        let (cell, old) = (&start(cells), start(&cells_under(&taken, self.from.metadata().grid())));
        // Its bytes would bring along elements that are to be left out.
        if taken != self.from.cell_extent(&old) {
            return self.values(cells).await;
        }
        let key = self.from.chunk_key(&old);
        match self.from.store().open_whole(&key, self.from.chunk_bytes()).await? {
            Some(value) => self.stored_chunk(cell, value).await.map_err(|error| error.in_key(&key)),
            None => self.fill_gap(cell).await,
        }
    }

    async fn stored_chunk(&self, cell: &[u64], value: StoredValue) -> Result<()> {
        let (pipeline, size) = (self.to.pipeline(cell)?, value.size());
        let is_whole = pipeline.check_size(size)?;
        if is_whole && size >= MIN_PASSED_BYTES && self.keeps_bytes(&pipeline, &value)? {
            return Ok(self.to.store().put_value(&self.to.chunk_key(cell), value).await?);
        }
        if self.to.store().is_remote() {
            let stored = value.read(0..size).await?;
            drop(value);
            return self.put_owned(cell, self.copy_of(stored, &pipeline)?).await;
        }
        let put = self.to.config().with_scratch(|scratch| {
            value.with_bytes(scratch, |stored, scratch| {
                Ok(match self.method {
                    Method::Reencode => {
                        pipeline.reencode(stored, scratch, |new| self.put(cell, new))
                    }
                    _ => self
                        .check(stored, &pipeline, scratch)
                        .map(|()| self.put(cell, Some(stored))),
                }?)
            })
        });
        drop(value);
        Ok(put?.await?)
    }

    /// The bytes that a chunk's copy has, in memory that a request can keep.
    fn copy_of(&self, stored: Bytes, pipeline: &Pipeline) -> Result<Option<Bytes>> {
        Ok(self.to.config().with_scratch(|scratch| match self.method {
            Method::Reencode => {
                pipeline.reencode_to_vec(&stored, scratch).map(|it| it.map(Bytes::from))
            }
            _ => self.check(&stored, pipeline, scratch).map(|()| Some(stored)),
        })?)
    }

    /// Checks a chunk that is to keep its bytes.
    fn check(
        &self,
        stored: &[u8],
        pipeline: &Pipeline,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let read = |at: u64, part: &mut [u8]| {
            part.copy_from_slice(&stored[at as usize..][..part.len()]);
            Ok(())
        };
        match self.method {
            Method::CheckedBytes if pipeline.check_encodes().is_ok() => {
                pipeline.reencode(stored, scratch, |_| ())
            }
            Method::CheckedBytes => pipeline.verify(stored.len() as u64, read, scratch).map(drop),
            _ => pipeline.check(stored, scratch),
        }
    }

    /// Whether the start of a large chunk shows that its copy will have the same bytes.
    fn keeps_bytes(&self, pipeline: &Pipeline, blob: &dyn Blob) -> Result<bool> {
        if self.method == Method::Bytes {
            return Ok(true);
        }
        let mut head = [0; 4096];
        blob.read_at(0, &mut head)?;
        Ok(pipeline.survives_reencoding(blob.size(), &head))
    }

    /// The destination starts empty, so a chunk that is not to be stored needs no deleting.
    pub(super) fn put(&self, cell: &[u64], bytes: Option<&[u8]>) -> StoreFuture<'static, ()> {
        match bytes {
            Some(bytes) => self.to.store().put(&self.to.chunk_key(cell), bytes),
            None => Box::pin(std::future::ready(Ok(()))),
        }
    }

    /// As [`put`](Self::put), which copies the bytes for a remote store.
    pub(super) async fn put_owned(&self, cell: &[u64], bytes: Option<Bytes>) -> Result<()> {
        let Some(bytes) = bytes else { return Ok(()) };
        Ok(self.to.store().put_bytes(&self.to.chunk_key(cell), bytes).await?)
    }

    pub(super) async fn fill_gap(&self, cell: &[u64]) -> Result<()> {
        if !self.fills_gaps {
            return Ok(());
        }
        let mut fill = Elements::new(self.to.data_type());
        fill.push(self.from.fill_value().bytes())?;
        let source =
            Source::repeating(self.to.window_onto(&self.to.cell_extent(cell))?, fill.view())?;
        self.to.write_box(&source).await
    }

    /// Writes these cells of `to`, from the elements of `from`.
    async fn values(&self, cells: &[Range<u64>]) -> Result<()> {
        let extent = self.extent_of(cells);
        let elements = self.read(&extent).await?;
        // A task that runs late, as a scheduler's second try may, has read a deleted array.
        if let Some(key) = &self.expires_with
            && self.to.store().size(key).await?.is_some()
        {
            return Ok(());
        }
        self.to.write_box(&Source::new(self.to.window_onto(&extent)?, elements.view())?).await
    }
}
