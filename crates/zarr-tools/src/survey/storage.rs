//! Which of an array's chunks exist, and how large they are.

use zarr_array::hierarchy::Site;
use zarr_array::{Array, Result, StoredChunk, StoredChunks};
use zarr_meta::ArrayMetadata;

/// A chunk of this many bytes costs less to ask after than to make from the fill value.
const WORTH_ASKING: u64 = 4 << 20;

/// The chunks that an array has in its store. If it is sharded, these are the shards.
#[derive(Clone, Debug)]
pub struct StorageInfo {
    chunks: Vec<StoredChunk>,
    decoded_bytes: Option<u64>,
}

impl StorageInfo {
    /// Lists the store, so the time depends on the chunks that exist and not on the grid.
    pub(super) async fn find(site: &Site, metadata: &ArrayMetadata) -> Result<Self> {
        let mut chunks = StoredChunks::new(site, metadata).all_chunks().await?;
        chunks.sort_unstable_by(|a, b| a.cell().cmp(b.cell()));

        let bytes_in = |chunk: &StoredChunk| {
            let mut axes = chunk.cell().iter().zip(metadata.shape()).enumerate();
            axes.try_fold(metadata.data_type().size()? as u64, |bytes, (axis, (&cell, &length))| {
                let extent = metadata.grid().extent(axis, cell);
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

/// The cells of the array that may be stored, in C order. A grid too large to try cell by cell is
/// likely to be sparse, so then the store is listed.
pub(crate) async fn candidate_cells(
    array: &Array,
) -> Result<Box<dyn Iterator<Item = Vec<u64>> + Send>> {
    const FEW_ENOUGH_TO_TRY: u64 = 1 << 16;
    if array.metadata().grid().chunk_count().is_some_and(|count| count <= FEW_ENOUGH_TO_TRY)
        || !array.store().capabilities().can_list()
    {
        return Ok(Box::new(array.cells()));
    }
    let mut cells = array.stored_chunks().all_cells().await?;
    cells.sort();
    Ok(Box::new(cells.into_iter()))
}

/// Whether it is quick to tell that `cell` holds only the fill value, and it does.
pub(crate) async fn is_plainly_missing(array: &Array, cell: &[u64]) -> Result<bool> {
    let is_large = array.bytes_in(&array.cell_extent(cell)) >= WORTH_ASKING;
    Ok(is_large && array.store().size(&array.chunk_key(cell)).await?.is_none())
}
