//! Cutting a chunk of fixed-size elements into boxes that each lie in one run of its bytes.

use std::ops::Range;

use zarr_dtype::StoredType;

use crate::{Dims, Target};
use zarr_buffer::element_count;
use zarr_buffer::regular_grid;

/// A slab of this size stays in the cache until it is copied on.
pub(super) const SLAB_BYTES: u64 = 256 << 10;

/// Equal boxes that tile a C-order chunk, in the order that they are stored.
pub(super) struct Slabs<'a> {
    chunk: &'a [u64],
    pub(super) shape: Dims,
    width: u64,
}

/// The part of one slab that a target wants.
pub(super) struct Slab<'a> {
    /// From the first wanted element of the slab to the last.
    pub(super) span: Range<usize>,
    /// Where those lie among the chunk's bytes.
    pub(super) bytes: Range<u64>,
    pub(super) target: Target<'a>,
}

impl<'a> Slabs<'a> {
    /// The largest slabs of about `bytes`.
    pub(super) fn new(chunk: &'a [u64], item: &StoredType, bytes: u64) -> Self {
        let width = item.size().unwrap_or(0) as u64;
        let mut room = bytes / width.max(1);
        let mut shape = Dims::from(chunk);
        for length in shape.iter_mut().rev() {
            let whole = (*length).max(1);
            *length = room.clamp(1, whole);
            room /= whole;
        }
        Self { chunk, shape, width }
    }

    /// The length of a whole slab in bytes.
    pub(super) fn size(&self) -> u64 {
        element_count(&self.shape) * self.width
    }

    /// The length of all of the slabs in bytes.
    pub(super) fn chunk_size(&self) -> u64 {
        element_count(self.chunk).saturating_mul(self.width)
    }

    /// The slabs that hold an element of `target`.
    pub(super) fn split<'t>(&self, target: Target<'t>) -> impl Iterator<Item = Slab<'t>> {
        target.split(regular_grid(&self.shape)).map(|(cell, target)| {
            let corner = cell.iter().zip(&self.shape).map(|(index, length)| index * length);
            let skipped =
                corner.zip(self.chunk).fold(0, |offset, (index, length)| offset * length + index);
            let span =
                target.window().span_in(&self.shape).expect("a part of a split fits its cell");
            let byte = |element: usize| (skipped + element as u64) * self.width;
            Slab { bytes: byte(span.start)..byte(span.end), span, target }
        })
    }

    /// The indices that each slab spans, and its length in bytes.
    pub(super) fn extents(&self) -> impl Iterator<Item = (Dims<Range<u64>>, usize)> {
        let (mut done, count) = (0, element_count(self.chunk));
        std::iter::from_fn(move || {
            let mut position = (done < count).then_some(done)?;
            let mut extent: Dims<_> = self.shape.iter().map(|&length| 0..length).collect();
            for (range, &length) in extent.iter_mut().zip(self.chunk).rev() {
                let start = position % length;
                (*range, position) = (start..length.min(start + range.end), position / length);
            }
            let elements: u64 = extent.iter().map(|range| range.end - range.start).product();
            done += elements;
            Some((extent, (elements * self.width) as usize))
        })
    }
}
