//! Reading by way of whole decoded chunks, which the cache keeps or several selections share.
//!
//! In a sharded array, these are the inner chunks.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_128;
use zarr_buffer::{Swap, regular_grid};
use zarr_codecs::{Cell, Elements, Target};
use zarr_store::Address;

use super::Array;
use crate::Result;
use crate::chunk_cache::{ChunkCache, ChunkId, Stamp};
use crate::storage::changes_to;

/// Without a cache, so many bytes of chunks are decoded at a time, or one chunk for each thread.
const GROUP_BYTES: u64 = 64 << 20;

/// A chunk, and the parts of a read that lie in it.
struct WantedChunk<'a> {
    extent: Vec<Range<u64>>,
    parts: Vec<Target<'a>>,
}

impl Array {
    /// Fills the targets in the cheapest way.
    pub(super) async fn read_targets(&self, targets: &mut [Target<'_>]) -> Result<()> {
        let wanted = self.bytes_wanted(targets);
        let cache = self.config().chunk_cache.as_deref().filter(|it| wanted <= it.capacity());
        if cache.is_none() && targets.len() == 1 {
            return self.read_from_store(targets).await;
        }
        let chunks = self.wanted_chunks(targets);
        let (decoded, are_shared) = self.weigh(&chunks);
        match cache.filter(|it| decoded <= it.capacity()) {
            Some(cache) => self.read_through_cache(cache, chunks).await,
            None if are_shared => self.read_in_groups(chunks).await,
            None => {
                drop(chunks);
                self.read_from_store(targets).await
            }
        }
    }

    fn wanted_chunks<'a>(&self, targets: &'a mut [Target<'_>]) -> Vec<WantedChunk<'a>> {
        let inner = self.inner_chunk_shape();
        let grid = |axis, index| match &inner {
            Some(shape) => regular_grid(shape)(axis, index),
            None => self.grid()(axis, index),
        };
        let mut chunks: BTreeMap<Cell, Vec<_>> = BTreeMap::new();
        for (cell, part) in targets.iter_mut().flat_map(|target| target.reborrow().split(grid)) {
            chunks.entry(cell).or_default().push(part);
        }
        let extent = |cell: &[u64], shape: &[u64]| match &inner {
            Some(inner) => (0..cell.len())
                .map(|axis| cell[axis] * inner[axis]..cell[axis] * inner[axis] + shape[axis])
                .collect(),
            None => self.cell_extent(cell),
        };
        let chunk = |(cell, parts): (Cell, Vec<Target<'a>>)| WantedChunk {
            extent: extent(&cell, parts[0].window().array_shape()),
            parts,
        };
        chunks.into_iter().map(chunk).collect()
    }

    /// The bytes of the chunks, and whether enough parts share one to pay for copying each part.
    fn weigh(&self, chunks: &[WantedChunk<'_>]) -> (u64, bool) {
        let bytes = chunks.iter().map(|chunk| self.bytes_in(&chunk.extent));
        let parts: usize = chunks.iter().map(|chunk| chunk.parts.len()).sum();
        let is_raw = self.first_pipeline().is_seekable() && self.inner_chunk_shape().is_none();
        (bytes.fold(0, u64::saturating_add), !is_raw && 2 * parts > 3 * chunks.len())
    }

    async fn read_in_groups(&self, mut chunks: Vec<WantedChunk<'_>>) -> Result<()> {
        while !chunks.is_empty() {
            let (mut group, mut bytes) = (Vec::new(), 0_u64);
            while (bytes < GROUP_BYTES || group.len() < self.config().threads())
                && let Some(chunk) = chunks.pop()
            {
                bytes = bytes.saturating_add(self.bytes_in(&chunk.extent));
                group.push(chunk);
            }
            let decoded = self.decode_whole(extents(&group)).await?;
            self.distribute(group.into_iter().zip(decoded).collect())?;
        }
        Ok(())
    }

    async fn read_through_cache(
        &self,
        cache: &ChunkCache,
        chunks: Vec<WantedChunk<'_>>,
    ) -> Result<()> {
        let (mut found, mut missing, mut labels) = (Vec::new(), Vec::new(), Vec::new());
        for ((id, stamp), chunk) in self.labels(&chunks).into_iter().zip(chunks) {
            match cache.get(&id, stamp) {
                Some(elements) => found.push((chunk, elements)),
                None => {
                    missing.push(chunk);
                    labels.push((id, stamp));
                }
            }
        }
        // This also looks at the metadata, which is not worth a round trip by itself. Nothing is
        // cached until that has passed.
        if !missing.is_empty() || !self.store().is_remote() {
            let decoded = self.decode_whole(extents(&missing)).await?;
            for ((chunk, (id, stamp)), elements) in missing.into_iter().zip(labels).zip(decoded) {
                cache.insert(id, stamp, elements.clone());
                found.push((chunk, elements));
            }
        }
        self.distribute(found)
    }

    /// What the cache knows each chunk by.
    fn labels(&self, chunks: &[WantedChunk<'_>]) -> Vec<(ChunkId, Stamp)> {
        let (store, address) = (self.store().backend().id, self.store().address());
        let metadata = xxh3_128(self.node.document.json().stored_text().as_ref());
        let replacements = changes_to(&self.node.key());
        let label = |WantedChunk { extent, .. }: &WantedChunk<'_>| {
            let locate = |axis: usize| self.metadata.grid().locate(axis, extent[axis].start);
            let key = self.chunk_key(&(0..extent.len()).map(locate).collect::<Vec<_>>());
            let file = match &address {
                Some(Address::Folder(root)) => root.join(&key).metadata().ok(),
                _ => None,
            };
            let stamp = Stamp::new(replacements + changes_to(&key), file);
            (ChunkId { store, metadata, key, extent: extent.clone() }, stamp)
        };
        chunks.iter().map(label).collect()
    }

    async fn decode_whole(&self, extents: Vec<Vec<Range<u64>>>) -> Result<Vec<Arc<Elements>>> {
        let mut chunks = vec![Elements::new(self.data_type()); extents.len()];
        let mut targets = Vec::new();
        for (extent, elements) in extents.iter().zip(&mut chunks) {
            let window = self.window_onto(extent)?;
            elements.reset(window.element_count())?;
            targets.push(Target::new(window, elements)?);
        }
        self.read_from_store(&mut targets).await?;
        drop(targets);
        Ok(chunks.into_iter().map(Arc::new).collect())
    }

    /// Fills the parts of each chunk from its elements.
    fn distribute(&self, chunks: Vec<(WantedChunk<'_>, Arc<Elements>)>) -> Result<()> {
        let cost = chunks.iter().map(|(chunk, _)| self.bytes_wanted(&chunk.parts)).sum();
        self.config().with_scratch(|scratch| {
            scratch.for_each(chunks, cost, |(chunk, elements), _| {
                let shape: Vec<_> = chunk.extent.iter().map(|it| it.end - it.start).collect();
                chunk.parts.into_iter().try_for_each(|part| {
                    Ok(match self.data_type().size() {
                        Some(_) => part.copy_from(elements.view().bytes(), &shape, 0, Swap::None),
                        None => part.take_from(&mut Elements::clone(&elements), &shape),
                    }?)
                })
            })
        })
    }
}

fn extents(chunks: &[WantedChunk<'_>]) -> Vec<Vec<Range<u64>>> {
    chunks.iter().map(|chunk| chunk.extent.clone()).collect()
}
