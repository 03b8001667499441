//! Which of an array's chunks exist, and how large they are.

use zarr_array::hierarchy::Site;
use zarr_array::{Array, Error, Result};
use zarr_meta::ArrayMetadata;

/// Asking for a value's size costs about as much as decoding this many bytes.
const SIZE_COST: u64 = 8 << 10;
/// A chunk of this many bytes costs less to ask after than to make from the fill value.
const WORTH_ASKING: u64 = 4 << 20;

/// The chunks that an array has in its store. If it is sharded, these are the shards.
#[derive(Clone, Debug)]
pub struct StorageInfo {
    chunks: Vec<StoredChunk>,
    decoded_bytes: Option<u64>,
}

/// A chunk that exists.
#[derive(Clone, Debug)]
pub struct StoredChunk {
    cell: Vec<u64>,
    size: Option<u64>,
}

impl StorageInfo {
    /// Lists the store, so the time depends on the chunks that exist and not on the grid.
    pub(super) async fn find(site: &Site, metadata: &ArrayMetadata) -> Result<Self> {
        let (prefix, grid) = (metadata.format().chunk_prefix(site.path()), metadata.grid());
        let mut chunks = Vec::new();
        let mut keys = site.store().walk(&prefix);
        while let Some(entry) = keys.next_entry().await {
            let entry = entry?;
            let cell =
                entry.key().strip_prefix(&prefix).and_then(|it| metadata.parse_chunk_key(it));
            let is_inside =
                |cell: &Vec<u64>| cell.iter().zip(grid.cell_counts()).all(|(i, n)| i < n);
            chunks.extend(
                cell.filter(is_inside).map(|cell| StoredChunk { cell, size: entry.size() }),
            );
        }
        let cost = SIZE_COST * chunks.len() as u64;
        let unmeasured = chunks.iter_mut().filter(|chunk| chunk.size.is_none());
        let prefix = &prefix;
        let measure = site.store().parallel(cost).for_each(unmeasured, |chunk| async move {
            let mut key = prefix.clone();
            metadata.write_chunk_key(&chunk.cell, &mut key);
            chunk.size = site.store().size(&key).await?;
            Ok::<_, Error>(())
        });
        measure.await?;
        chunks.retain(|chunk| chunk.size.is_some());
        chunks.sort_unstable_by(|a, b| a.cell.cmp(&b.cell));

        let bytes_in = |chunk: &StoredChunk| {
            let mut axes = chunk.cell.iter().zip(metadata.shape()).enumerate();
            axes.try_fold(metadata.data_type().size()? as u64, |bytes, (axis, (&cell, &length))| {
                let extent = grid.extent(axis, cell);
                bytes.checked_mul(extent.end.min(length) - extent.start)
            })
        };
        let decoded_bytes = metadata.data_type().size().and_then(|_| {
            chunks.iter().try_fold(0_u64, |total, chunk| total.checked_add(bytes_in(chunk)?))
        });
        Ok(Self { chunks, decoded_bytes })
    }

    /// Each chunk, in C order. Keys that lie outside the array are left out.
    pub fn chunks(&self) -> &[StoredChunk] {
        &self.chunks
    }

    /// The bytes that they take in the store.
    pub fn stored_bytes(&self) -> u64 {
        self.chunks.iter().map(StoredChunk::size).fold(0, u64::saturating_add)
    }

    /// The bytes that their elements take in memory, if elements have a fixed size.
    pub fn decoded_bytes(&self) -> Option<u64> {
        self.decoded_bytes
    }

    /// Decoded bytes per stored byte. Chunks that do not exist count for nothing.
    pub fn compression_ratio(&self) -> Option<f64> {
        let ratio = self.decoded_bytes? as f64 / self.stored_bytes() as f64;
        ratio.is_finite().then_some(ratio)
    }
}

impl StoredChunk {
    /// Its index in the chunk grid.
    pub fn cell(&self) -> &[u64] {
        &self.cell
    }

    /// The bytes that it takes in the store.
    pub fn size(&self) -> u64 {
        self.size.unwrap_or_default()
    }
}

/// Whether it is quick to tell that `cell` holds only the fill value, and it does.
pub(crate) async fn is_plainly_missing(array: &Array, cell: &[u64]) -> Result<bool> {
    let is_large = array.bytes_in(&array.cell_extent(cell)) >= WORTH_ASKING;
    Ok(is_large && array.store().size(&array.chunk_key(cell)).await?.is_none())
}
