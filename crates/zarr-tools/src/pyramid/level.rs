//! The array of one new level, and the writing of its chunks.
//!
//! A level has the chunks of the one before it, so each of its chunks is made from whole chunks of
//! that one, and none of those is read twice.

use std::collections::BTreeSet;
use std::ops::Range;

use zarr_array::hierarchy::Site;
use zarr_array::schedule::BlockOn;
use zarr_array::{Array, Format, Node, Result};
use zarr_codecs::{Elements, Source};
use zarr_conventions::ome::Multiscale;

use super::pixels::Reduction;
use crate::boxes::{
    Extent, cell_shape, cells_under, chunk_shape, lengths, overlap, points, tile_extent,
    tiles_under, unit_shape, volume, whole,
};
use crate::copy::encoded_like;
use crate::progress::ProgressTracker;
use crate::snapshot::StoredCells;

/// A shard is made in memory, so it is no larger than this unless one of its chunks is.
const SHARD_BYTES: u64 = 32 << 20;
/// Chunks are read together up to this size.
const READ_BYTES: u64 = 8 << 20;
/// What all tasks under way may take, unless a single one takes more.
const MEMORY: u64 = 256 << 20;

/// The only boxes of a sparse array that may hold more than the fill value; `None` for other arrays.
pub(super) type Occupied = Option<Vec<Extent>>;

pub(super) fn occupied(array: &Array, stored: &StoredCells) -> Occupied {
    stored.is_sparse().then(|| stored.cells(array).map(|cell| array.cell_extent(&cell)).collect())
}

/// An array of this `shape` for `site`, which is stored as `model` is.
pub(super) fn like(
    model: &Array,
    site: Site,
    shape: &[u64],
    multiscale: &Multiscale,
) -> Result<Array> {
    let clipped = |(&chunk, &length): (&u64, &u64)| chunk.min(length).max(1);
    let chunks: Vec<u64> = chunk_shape(model).iter().zip(shape).map(clipped).collect();
    let shards = model.inner_chunk_shape().map(|_| {
        let most =
            cell_shape(model).into_iter().zip(shape).map(|(shard, &length)| shard.min(length));
        let mut counts: Vec<u64> =
            most.zip(&chunks).map(|(most, &n)| most.div_ceil(n).max(1)).collect();
        let chunk_bytes = volume(&chunks).saturating_mul(model.element_size());
        while volume(&counts).saturating_mul(chunk_bytes) > SHARD_BYTES
            && let Some(count) = counts.iter_mut().filter(|count| **count > 1).max()
        {
            *count = count.div_ceil(2);
        }
        counts.iter().zip(&chunks).map(|(count, length)| count * length).collect()
    });
    let mut builder = encoded_like(model, shape, chunks, shards)?;
    if model.node().format() == Format::V3 {
        builder = builder.dimension_names(multiscale.axes().iter().map(|axis| Some(axis.name())));
    }
    Node::unsaved(site, builder.build()?.document().clone()).into_array()
}

pub(super) struct NewLevel {
    /// Its metadata is not yet stored.
    pub(super) array: Array,
    pub(super) reduction: Reduction,
}

impl NewLevel {
    /// Writes all chunks from those of `source`, and tells which of them are occupied.
    pub(super) fn write(
        &self,
        source: &Array,
        occupied: Occupied,
        tracker: &ProgressTracker,
    ) -> Result<Occupied> {
        let (array, factors) = (&self.array, self.reduction.factors());
        let all = whole(array.shape());
        let sparse: Option<BTreeSet<_>> = occupied.map(|boxes| {
            let boxes = boxes.iter().map(|extent| overlap(&tiles_under(extent, factors), &all));
            let boxes = boxes.filter(|extent| !extent.iter().any(Range::is_empty));
            boxes.flat_map(|extent| points(cells_under(&extent, array.metadata().grid()))).collect()
        });
        let cells: Box<dyn Iterator<Item = Vec<u64>> + Send> = match &sparse {
            Some(cells) => Box::new(cells.iter().cloned()),
            None => Box::new(array.cells()),
        };
        let piece = &self.piece_shape(source);
        let bytes = |shape: &[u64]| volume(shape).saturating_mul(array.element_size());
        // A piece is there stored and decoded, and a cell as pixels, as encoded chunks and whole.
        let task_bytes = (bytes(piece).saturating_mul(2 * volume(factors)))
            .saturating_add(bytes(&cell_shape(array)).saturating_mul(3));
        let parallel = source.parallel_boxes(task_bytes).at_most(MEMORY / task_bytes);
        let written = parallel.for_each(cells, |cell| async move {
            let extent = array.cell_extent(&cell);
            self.write_cell(source, &extent, piece).await?;
            tracker.advance(source.bytes_in(&self.covered(&extent, source)))
        });
        written.block_on()?;
        Ok(sparse.map(|cells| cells.iter().map(|cell| array.cell_extent(cell)).collect()))
    }

    /// The shape of the part of a cell that is made from one read. It covers whole chunks of `source`.
    fn piece_shape(&self, source: &Array) -> Vec<u64> {
        let (cell, factors) = (cell_shape(&self.array), self.reduction.factors());
        let least =
            |(unit, &factor): (u64, &u64)| if unit % factor == 0 { unit / factor } else { unit };
        let mut piece: Vec<u64> = unit_shape(source).into_iter().zip(factors).map(least).collect();
        let pixel_bytes = volume(factors).saturating_mul(source.element_size());
        for axis in (0..piece.len()).rev() {
            while piece[axis] < cell[axis]
                && volume(&piece).saturating_mul(pixel_bytes) <= READ_BYTES / 2
            {
                piece[axis] *= 2;
            }
            piece[axis] = piece[axis].min(cell[axis]);
        }
        piece
    }

    /// The pixels of `source` that those in `extent` cover.
    fn covered(&self, extent: &[Range<u64>], source: &Array) -> Extent {
        let axes = extent.iter().zip(self.reduction.factors()).zip(source.shape());
        axes.map(|((range, factor), &length)| {
            range.start * factor..range.end.saturating_mul(*factor).min(length)
        })
        .collect()
    }

    async fn write_cell(&self, source: &Array, extent: &[Range<u64>], piece: &[u64]) -> Result<()> {
        let mut pixels = Elements::zeroed(source.data_type(), volume(&lengths(extent)))?;
        for tile in points(tiles_under(extent, piece)) {
            let part = overlap(&tile_extent(&tile, piece), extent);
            let covered = self.covered(&part, source);
            let read = source.read_box(&covered).await?;
            self.reduction.apply(
                read.view().bytes(),
                &lengths(&covered),
                &part,
                pixels.bytes_mut(),
                extent,
            );
        }
        self.array.write_box(&Source::new(self.array.window_onto(extent)?, pixels.view())?).await
    }
}
