//! The layers that wait, decoded, for the rest of their chunks.

use std::ops::Range;

use zarr_codecs::{Elements, ElementsRef, Indices, Source, Window};
use zarr_dtype::DataType;

use crate::Result;

/// Layers of a box, one after another, whichever axis they lie along.
#[derive(Debug)]
pub(super) struct Row {
    axis: usize,
    /// Along the axis, it has just the layers that are here.
    extent: Vec<Range<u64>>,
    elements: Elements,
}

impl Row {
    /// No layers yet, at the start of `region`.
    pub(super) fn new(region: &[Range<u64>], axis: usize, data_type: &DataType) -> Self {
        let mut extent = region.to_vec();
        extent[axis].end = extent[axis].start;
        Self { axis, extent, elements: Elements::new(data_type) }
    }

    pub(super) fn extent(&self) -> &[Range<u64>] {
        &self.extent
    }

    /// The indices of its layers.
    pub(super) fn layers(&self) -> Range<u64> {
        self.extent[self.axis].clone()
    }

    /// The number of elements in a layer.
    pub(super) fn layer_length(&self) -> u64 {
        volume(&self.extent[..self.axis]).saturating_mul(volume(&self.extent[self.axis + 1..]))
    }

    /// Adds the `wanted` layers of a box of `count` layers, whose `elements` are in C order.
    pub(super) fn push(
        &mut self,
        elements: ElementsRef<'_>,
        count: u64,
        wanted: Range<u64>,
    ) -> Result<()> {
        let runs = volume(&self.extent[..self.axis]);
        let mut add = |run: u64, length: u64, count: u64| {
            let positions = (run * length) as usize..((run + count) * length) as usize;
            self.elements.extend(elements, positions)
        };
        if runs == 1 || count == 1 {
            add(wanted.start, elements.len() as u64 / count, wanted.end - wanted.start)?;
        } else {
            let length = volume(&self.extent[self.axis + 1..]);
            for layer in wanted.clone() {
                (0..runs).try_for_each(|run| add(run * count + layer, length, 1))?;
            }
        }
        self.extent[self.axis].end += wanted.end - wanted.start;
        Ok(())
    }

    /// Its elements, at their places in an array of this shape.
    pub(super) fn source(&self, shape: &[u64]) -> Result<Source<'_>> {
        let (mut shape, mut extent) = (shape.to_vec(), self.extent.clone());
        let mut order: Vec<usize> = (0..shape.len()).collect();
        shape[..=self.axis].rotate_right(1);
        extent[..=self.axis].rotate_right(1);
        order[..=self.axis].rotate_left(1);
        let window = Window::new(&shape, extent.into_iter().map(Indices::range))?;
        Ok(Source::new(window, self.elements.view())?.transposed(&order)?)
    }

    /// Makes room for the layers after these.
    pub(super) fn advance(&mut self) -> Result<()> {
        self.extent[self.axis].start = self.extent[self.axis].end;
        Ok(self.elements.reset(0)?)
    }
}

fn volume(extent: &[Range<u64>]) -> u64 {
    extent.iter().map(|range| range.end - range.start).fold(1, u64::saturating_mul)
}
