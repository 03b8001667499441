//! Moving encoded chunks into shards, out of them, or from one size of shard to another.
//!
//! A cell that is not a shard counts as a shard of one chunk. Chunks are numbered across the array.

use std::ops::Range;

use zarr_codecs::{Pipeline, Scratch, zeroed_vec};
use zarr_store::Blob;

use super::boxes::{self, Extent, overlap, points, position, tile_extent, tiles_under};
use super::encoding::unsharded;
use super::transfer::Transfer;
use crate::{Array, Result};

/// A cell of the source, open for its chunks to be taken.
struct OpenCell {
    cell: Vec<u64>,
    chunks: Extent,
    stored: Option<(Box<dyn Blob>, Ranges)>,
}

type Ranges = Vec<Option<Range<u64>>>;

impl Transfer {
    pub(super) fn repack(&self, cells: Extent, scratch: &mut Scratch) -> Result<()> {
        let mut last: Option<OpenCell> = None;
        for cell in points(cells) {
            let wanted = chunks_of(&self.to, &cell);
            let mut chunks = vec![None; boxes::volume(&boxes::lengths(&wanted)) as usize];
            let extent = self.to.extent(&cell);
            let inside = tiles_under(&extent, chunk_shape(&self.to));
            for old in points(boxes::cells_under(&extent, self.from.metadata().grid())) {
                let open = match last.take().filter(|open| open.cell == old) {
                    Some(open) => open,
                    None => OpenCell::new(&self.from, old, scratch)?,
                };
                if open.stored.is_some() {
                    for chunk in points(overlap(&inside, &open.chunks)) {
                        chunks[position(&chunk, &wanted) as usize] = open
                            .take(&chunk, unsharded(self.from.first_pipeline()), scratch)
                            .map_err(|error| error.in_key(&self.from.chunk_key(&open.cell)))?;
                    }
                }
                last = Some(open);
            }
            match (self.to.pipeline(&cell)?.shards(), &chunks[..]) {
                (Some(shards), _) => {
                    shards.join(chunks, scratch, |shard| self.put(&cell, shard))?
                }
                (None, [Some(chunk)]) => self.put(&cell, Some(chunk)),
                (None, _) => self.fill_gap(&cell, scratch),
            }?;
        }
        Ok(())
    }
}

impl OpenCell {
    fn new(array: &Array, cell: Vec<u64>, scratch: &mut Scratch) -> Result<Self> {
        let (key, pipeline) = (array.chunk_key(&cell), array.pipeline(&cell)?);
        let mut locate = |blob: Box<dyn Blob>| -> Result<_> {
            let size = blob.size();
            let Some(shards) = pipeline.shards() else { return Ok((blob, vec![Some(0..size)])) };
            let index = read(&*blob, shards.index_range(size)?)?;
            Ok((blob, shards.chunk_ranges(&index, size, scratch)?))
        };
        let stored = array.store().open(&key)?.map(&mut locate).transpose();
        let stored = stored.map_err(|error| error.in_key(&key))?;
        Ok(Self { chunks: chunks_of(array, &cell), cell, stored })
    }

    /// The bytes of one of its chunks, if that is stored, once they are known to be whole.
    fn take(
        &self,
        chunk: &[u64],
        pipeline: &Pipeline,
        scratch: &mut Scratch,
    ) -> Result<Option<Vec<u8>>> {
        let Some((blob, ranges)) = &self.stored else { return Ok(None) };
        let Some(range) = ranges[position(chunk, &self.chunks) as usize].clone() else {
            return Ok(None);
        };
        pipeline.check_size(range.end - range.start)?;
        let bytes = read(&**blob, range)?;
        pipeline.check(&bytes, scratch)?;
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

fn read(blob: &dyn Blob, range: Range<u64>) -> Result<Vec<u8>> {
    let mut bytes = zeroed_vec((range.end - range.start) as usize)?;
    blob.read_at(range.start, &mut bytes)?;
    Ok(bytes)
}
