//! Arithmetic on boxes of elements or of cells.

use std::ops::Range;

use zarr_array::Array;
use zarr_array::array::combinations;
use zarr_meta::ChunkGrid;

/// The indices that a box spans along each axis.
pub(crate) type Extent = Vec<Range<u64>>;

/// The product of `lengths`, or `u64::MAX` if that is more.
pub(crate) fn volume(lengths: &[u64]) -> u64 {
    lengths.iter().fold(1, |volume, &length| volume.saturating_mul(length))
}

pub(crate) fn lengths(extent: &[Range<u64>]) -> Vec<u64> {
    extent.iter().map(|range| range.end - range.start).collect()
}

/// Every point in `extent`, in C order.
pub(crate) fn points(extent: Extent) -> impl Iterator<Item = Vec<u64>> + Send {
    combinations(lengths(&extent)).map(move |mut point| {
        point.iter_mut().zip(&extent).for_each(|(index, range)| *index += range.start);
        point
    })
}

/// Which point of `extent` this is, in C order.
pub(crate) fn position(point: &[u64], extent: &[Range<u64>]) -> u64 {
    point.iter().zip(extent).fold(0, |position: u64, (index, range)| {
        position.wrapping_mul(range.end - range.start).wrapping_add(index - range.start)
    })
}

/// The tiles of this shape that `extent` touches.
pub(crate) fn tiles_under(extent: &[Range<u64>], tile: &[u64]) -> Extent {
    extent.iter().zip(tile).map(|(range, &n)| range.start / n..range.end.div_ceil(n)).collect()
}

/// What the tile at `point` spans.
pub(crate) fn tile_extent(point: &[u64], tile: &[u64]) -> Extent {
    point.iter().zip(tile).map(|(index, &n)| index * n..(index + 1).saturating_mul(n)).collect()
}

/// The cells of `grid` that `extent` touches. It must not be empty.
pub(crate) fn cells_under(extent: &[Range<u64>], grid: &ChunkGrid) -> Extent {
    let cells = |(axis, range): (usize, &Range<u64>)| {
        grid.locate(axis, range.start)..grid.locate(axis, range.end - 1) + 1
    };
    extent.iter().enumerate().map(cells).collect()
}

/// What the `cells` of `grid` span, with any part that overhangs the array.
pub(crate) fn span(cells: &[Range<u64>], grid: &ChunkGrid) -> Extent {
    let span = |(axis, cells): (usize, &Range<u64>)| {
        grid.extent(axis, cells.start).start..grid.extent(axis, cells.end - 1).end
    };
    cells.iter().enumerate().map(span).collect()
}

/// What two boxes that meet have in common.
pub(crate) fn overlap(a: &[Range<u64>], b: &[Range<u64>]) -> Extent {
    a.iter().zip(b).map(|(a, b)| a.start.max(b.start)..a.end.min(b.end)).collect()
}

pub(crate) fn whole(shape: &[u64]) -> Extent {
    shape.iter().map(|&length| 0..length).collect()
}

/// The shape of an array's cells or, if they differ, the greatest length along each axis.
pub(crate) fn cell_shape(array: &Array) -> Vec<u64> {
    let longest = |axis| array.metadata().grid().edge_lengths(axis).into_iter().fold(1, u64::max);
    (0..array.shape().len()).map(longest).collect()
}

/// The shape of the innermost chunks.
pub(crate) fn chunk_shape(array: &Array) -> Vec<u64> {
    let mut pipeline = array.first_pipeline();
    let mut shape = cell_shape(array);
    while let Some(inner) = pipeline.inner_shape() {
        shape = inner;
        let Some(shards) = pipeline.shards() else { break };
        pipeline = shards.inner();
    }
    shape
}

/// The shape of the smallest box that is decoded without its neighbours.
pub(crate) fn unit_shape(array: &Array) -> Vec<u64> {
    let pipeline = array.first_pipeline();
    let is_uniform = array.metadata().grid().regular_shape().is_some();
    match pipeline.is_seekable() && (is_uniform || pipeline.inner_shape().is_some()) {
        true => pipeline.unit_shape(),
        false => cell_shape(array),
    }
}
