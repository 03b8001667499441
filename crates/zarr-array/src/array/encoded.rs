//! Reading and writing a chunk's stored bytes.

use zarr_store::{ByteRange, Bytes, Fetch};

use super::Array;
use crate::lock::{LockKind, NodeLock};
use crate::schedule::BlockOn;
use crate::{Error, Result};

impl Array {
    /// The bytes of the chunk, or of the shard, at this `cell` of the chunk grid, if it is stored.
    /// They are neither decoded nor checked.
    pub fn read_encoded_chunk(&self, cell: &[u64]) -> Result<Option<Bytes>> {
        self.get_encoded(cell).block_on()
    }

    pub(crate) async fn get_encoded(&self, cell: &[u64]) -> Result<Option<Bytes>> {
        let get = |array: Self| async move {
            let key = array.chunk_key(cell);
            if let Some(bytes) = array.get_watched(&key).await? {
                return Ok(Some(bytes));
            }
            array.settle_keys().await?;
            let now = array.chunk_key(cell);
            if now == key { Ok(None) } else { array.get_watched(&now).await }
        };
        self.while_watching(&self.reach_of(cell)?, get).await
    }

    async fn get_watched(&self, key: &str) -> Result<Option<Bytes>> {
        if !self.store().is_remote() {
            return self.open_chunk(|| self.store().get(key).block_on());
        }
        let mut attempts = self.attempts();
        loop {
            let fetch = || self.store().fetch(key, Fetch::new(ByteRange::All), 0);
            let found = match fetch().await? {
                None if self.doubts_absence().await? => fetch().await?,
                found => found,
            };
            let Some(found) = found else { return Ok(None) };
            if !attempts.doubt(found.stored_by()).await? {
                return Ok(Some(found.slice(key, &ByteRange::All)?));
            }
        }
    }

    /// Stores `bytes`, which this array's codecs have encoded, as the chunk or the shard at `cell`.
    ///
    /// They must be a whole chunk, as far as lengths, checksum codecs, a shard's index and each
    /// compressor's framing tell. If not, it fails as [`Damaged`](crate::ErrorKind::Damaged).
    ///
    /// A chunk that reaches past the end of the array takes turns with appends. If one has put
    /// elements in it since this handle was opened, it fails as [`Changed`](crate::ErrorKind::Changed).
    pub fn write_encoded_chunk(&self, cell: &[u64], bytes: impl Into<Bytes>) -> Result<()> {
        self.put_encoded(cell, bytes.into()).block_on()
    }

    pub(crate) async fn put_encoded(&self, cell: &[u64], bytes: Bytes) -> Result<()> {
        self.settle_keys().await?;
        let (reach, key) = (self.reach_of(cell)?, &self.chunk_key(cell));
        let check = || {
            let pipeline = self.pipeline(cell)?;
            pipeline.check_size(bytes.len() as u64)?;
            Ok(self.config().with_scratch(|scratch| pipeline.check(&bytes, scratch))?)
        };
        check().map_err(|error: Error| error.in_key(key))?;

        let (site, grid) = (&self.node.site, self.metadata.grid());
        let overhangs = |axis: usize| grid.extent(axis, cell[axis]).end > reach[axis];
        let mut reshaping = NodeLock::default();
        if (0..cell.len()).any(overhangs) {
            match site.lock(LockKind::Reshaping).await {
                // Where the lock is refused, so are appends.
                Err(error) if error.is_from_store(zarr_store::ErrorKind::Unsupported) => {}
                lock => reshaping = lock?,
            }
        }
        let put = async {
            let _lock = site.lock(LockKind::Writing).await?;
            if let Some(shape) = self.current_shape(&reach).await?
                && shape.iter().enumerate().any(|(axis, &it)| overhangs(axis) && it > reach[axis])
            {
                return Err(self.changed(format_args!("has grown to {shape:?}")));
            }
            let _key_lock = site.lock_key(key).await?;
            reshaping.check().await?;
            self.store().put_bytes(key, bytes).await?;
            // In a bucket, the lock does not hold back another process that replaces the array.
            if self.store().is_remote() {
                self.current_shape(&reach).await?;
            }
            reshaping.check().await
        };
        reshaping.release_after(put).await
    }

    /// The shape of the smallest array that has all of this one's elements in `cell`.
    fn reach_of(&self, cell: &[u64]) -> Result<Vec<u64>> {
        let counts = self.metadata.grid().cell_counts();
        if cell.len() != counts.len() || cell.iter().zip(counts).any(|(at, count)| at >= count) {
            return Err(Error::usage(format_args!(
                "a grid of {counts:?} chunks has no cell {cell:?}"
            )));
        }
        Ok(self.cell_extent(cell).iter().map(|range| range.end).collect())
    }
}
