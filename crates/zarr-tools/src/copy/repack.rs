//! Moving encoded chunks into shards, out of them, or from one size of shard to another.
//!
//! A cell that is not a shard counts as a shard of one chunk. Chunks are numbered across the array.

use std::ops::Range;

use zarr_array::storage::StoredValue;
use zarr_array::{Array, Error, Result};
use zarr_codecs::{Source, Window};
use zarr_store::{Blob, Bytes};

use super::boxes::{self, Extent, overlap, points, position, tile_extent, tiles_under, whole};
use super::encoding::unsharded;
use super::transfer::Transfer;

/// A cell of the source, open for its chunks to be taken.
struct OpenCell {
    cell: Vec<u64>,
    chunks: Extent,
    stored: Option<(StoredValue, Ranges)>,
}

type Ranges = Vec<Option<Range<u64>>>;

impl Transfer {
    pub(super) async fn repack(&self, cells: Extent) -> Result<()> {
        let mut last: Option<OpenCell> = None;
        for cell in points(cells) {
            let wanted = chunks_of(&self.to, &cell);
            let mut chunks = vec![None; boxes::volume(&boxes::lengths(&wanted)) as usize];
            let taken = self.mapping.source_box(&self.to.cell_extent(&cell));
            let inside = tiles_under(&taken, chunk_shape(&self.to));
            // The source's chunks that the cell has room for.
            let moved =
                |(from, to): (&Range<u64>, &Range<u64>)| from.start..from.start + to.end - to.start;
            let room: Extent = inside.iter().zip(&wanted).map(moved).collect();
            for old in points(boxes::cells_under(&taken, self.from.metadata().grid())) {
                let open = match last.take().filter(|open| open.cell == old) {
                    Some(open) => open,
                    None => OpenCell::new(&self.from, old).await?,
                };
                if open.stored.is_some() {
                    for chunk in points(overlap(&inside, &open.chunks)) {
                        chunks[position(&chunk, &room) as usize] = self
                            .inner_chunk(&open, &chunk, &taken)
                            .await
                            .map_err(|error| error.in_key(&self.from.chunk_key(&open.cell)))?;
                    }
                }
                last = Some(open);
            }
            match (self.to.pipeline(&cell)?.shards(), &chunks[..]) {
                (Some(shards), _) if self.to.store().is_remote() => {
                    let join = |scratch: &mut _| shards.join_to_vec(chunks, false, scratch);
                    let shard = self.to.config().with_scratch(join)?;
                    self.put_owned(&cell, shard.map(Bytes::from)).await?;
                }
                (Some(shards), _) => {
                    let join =
                        |scratch: &mut _| shards.join(chunks, scratch, |it| self.put(&cell, it));
                    self.to.config().with_scratch(join)?.await?;
                }
                (None, [Some(chunk)]) => self.put_owned(&cell, Some(chunk.clone())).await?,
                (None, _) => self.fill_gap(&cell).await?,
            }
        }
        Ok(())
    }

    /// The bytes of a chunk of the source or, if only part of it is `taken`, of that part.
    async fn inner_chunk(
        &self,
        open: &OpenCell,
        chunk: &[u64],
        taken: &[Range<u64>],
    ) -> Result<Option<Bytes>> {
        let all = overlap(&tile_extent(chunk, chunk_shape(&self.from)), &whole(self.from.shape()));
        let part = overlap(&all, taken);
        if part == all {
            return open.take(chunk, &self.from).await;
        }
        let elements = self.from.read_box(&part).await?;
        let source = Source::new(Window::all(&boxes::lengths(&part))?, elements.view())?;
        let pipeline = unsharded(self.to.first_pipeline());
        let encode =
            |scratch: &mut _| pipeline.encode_to_vec(None, &source, self.fills_gaps, scratch);
        Ok(self.to.config().with_scratch(encode)?.map(Bytes::from))
    }
}

impl OpenCell {
    async fn new(array: &Array, cell: Vec<u64>) -> Result<Self> {
        let (key, pipeline) = (array.chunk_key(&cell), array.pipeline(&cell)?);
        let locate = async {
            let Some(value) = array.store().open(&key).await? else { return Ok(None) };
            let size = value.size();
            let Some(shards) = pipeline.shards() else {
                return Ok(Some((value, vec![Some(0..size)])));
            };
            let index = value.read(shards.index_range(size)?).await?;
            let ranges = array.config().with_scratch(|it| shards.chunk_ranges(&index, size, it))?;
            Ok(Some((value, ranges)))
        };
        let stored = locate.await.map_err(|error: Error| error.in_key(&key))?;
        Ok(Self { chunks: chunks_of(array, &cell), cell, stored })
    }

    /// The bytes of one of its chunks, if that is stored, once they are known to be whole.
    async fn take(&self, chunk: &[u64], array: &Array) -> Result<Option<Bytes>> {
        let Some((value, ranges)) = &self.stored else { return Ok(None) };
        let Some(range) = ranges[position(chunk, &self.chunks) as usize].clone() else {
            return Ok(None);
        };
        let pipeline = unsharded(array.first_pipeline());
        pipeline.check_size(range.end - range.start)?;
        let bytes = value.read(range).await?;
        array.config().with_scratch(|scratch| pipeline.check(&bytes, scratch))?;
        Ok(Some(bytes))
    }
}

fn chunk_shape(array: &Array) -> &[u64] {
    unsharded(array.first_pipeline()).chunk().shape()
}

/// The chunks that a cell has room for.
fn chunks_of(array: &Array, cell: &[u64]) -> Extent {
    let one_cell = tile_extent(cell, &vec![1; cell.len()]);
    tiles_under(&boxes::span(&one_cell, array.metadata().grid()), chunk_shape(array))
}
