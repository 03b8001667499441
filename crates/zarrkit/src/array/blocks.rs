//! Visiting all of an array in parallel, a little at a time.

use std::ops::{ControlFlow, Range};

use zarr_codecs::{ChunkSpec, ElementsRef, Indices, Pipeline, Scratch, Target, Window};
use zarr_store::Blob;

use super::Array;
use super::cells::combinations;
use super::read::with_all;
use crate::threads::check_wanted;
use crate::threads::{holding, keeping_turn};
use crate::{Error, Result};

/// Small inner chunks are taken together, so that opening their shard counts for little.
const BLOCK_BYTES: u64 = 2 << 20;
/// On a remote store a block is a request, and a whole shard unless that is very large.
const REMOTE_BLOCK_BYTES: u64 = 8 << 20;
/// Each block of a shard reads the shard's index, which must not come to dominate.
const MAX_BLOCKS_PER_CHUNK: u64 = 1024;

/// A box of an array's elements, lent by [`Array::for_each_block`].
#[derive(Debug)]
pub struct Block<'a> {
    extent: &'a [Range<u64>],
    elements: ElementsRef<'a>,
}

impl<'a> Block<'a> {
    /// The indices that it spans along each axis.
    pub fn extent(&self) -> &'a [Range<u64>] {
        self.extent
    }

    /// The bytes of its elements, in C order and native byte order.
    pub fn elements(&self) -> ElementsRef<'a> {
        self.elements
    }
}

impl Array {
    /// Lends `visit` every element once, in boxes that are cheap to decode, on all of the threads
    /// and in no set order. Memory stays at a few chunks per thread, however large the array, or on
    /// a remote store at twice the [bytes in flight](crate::Config::with_bytes_in_flight).
    ///
    /// A box is a chunk, or part of a shard or of a large chunk. After an error, discard what was
    /// lent: unless a checksum guards it, a large chunk may prove damaged only near its end.
    pub fn for_each_block<E: From<Error> + Send>(
        &self,
        visit: impl Fn(Block<'_>) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        let cost = self.cost_of(self.metadata.grid().chunk_count().unwrap_or(u64::MAX));
        let visit = |extent: &[Range<u64>], elements: ElementsRef<'_>| {
            keeping_turn(|| visit(Block { extent, elements }))
        };
        let read_all = |scratch: &mut Scratch| {
            if self.pipelines.first().is_seekable() {
                let blocks = self.cells().flat_map(|cell| self.blocks_of(&cell));
                return scratch.for_each(blocks, cost, |extent, scratch| {
                    self.with_box(&extent, scratch, |elements, _| Ok(visit(&extent, elements)))?
                });
            }
            scratch.for_each(self.cells(), cost, |cell, scratch| {
                self.visit_chunk(&cell, scratch, visit)?
            })
        };
        self.if_current(self.shape(), || self.config().run(read_all))
    }

    /// The inner result is that of `visit`.
    fn visit_chunk<E>(
        &self,
        cell: &[u64],
        scratch: &mut Scratch,
        visit: impl Fn(&[Range<u64>], ElementsRef<'_>) -> Result<(), E>,
    ) -> Result<Result<(), E>> {
        check_wanted()?;
        let (extent, pipeline) = (self.extent(cell), self.pipeline(cell));
        let lengths = || extent.iter().map(|range| range.end - range.start);
        // A chunk that lies wholly inside the array needs no buffer but the one it is decoded in.
        if let Ok(pipeline) = pipeline
            && !self.config().is_remote
            && lengths().eq(pipeline.chunk().shape().iter().copied())
        {
            let key = self.chunk_key(cell);
            let Some(blob) = self.store().open(&key)? else {
                let fill = |target: Target<'_>, _: &mut _| Ok(target.fill(self.fill_value())?);
                let window = Window::all(pipeline.chunk().shape())?;
                return self.with_window(window, scratch, fill, |all, _| Ok(visit(&extent, all)));
            };
            let visited = visit_stored(&*blob, &pipeline, &extent, scratch, visit);
            return visited.map_err(|error| error.in_key(&key));
        }
        let window = Window::all(&lengths().collect::<Vec<_>>())?;
        let read = |target: Target<'_>, scratch: &mut _| self.read_cell(cell, target, scratch);
        self.with_window(window, scratch, read, |elements, _| Ok(visit(&extent, elements)))
    }

    /// Reads a box into scratch memory, and lends its elements to `then`.
    pub(crate) fn with_box<R>(
        &self,
        extent: &[Range<u64>],
        scratch: &mut Scratch,
        then: impl FnOnce(ElementsRef<'_>, &mut Scratch) -> Result<R>,
    ) -> Result<R> {
        let window = Window::new(self.shape(), extent.iter().cloned().map(Indices::range))?;
        self.with_window(window, scratch, |target, scratch| self.read_with(target, scratch), then)
    }

    pub(super) fn with_window<R>(
        &self,
        window: Window,
        scratch: &mut Scratch,
        read: impl FnOnce(Target<'_>, &mut Scratch) -> Result<()>,
        then: impl FnOnce(ElementsRef<'_>, &mut Scratch) -> Result<R>,
    ) -> Result<R> {
        let spec = ChunkSpec::new(&[window.element_count()], self.fill_value().clone());
        holding(spec.element_count().saturating_mul(self.element_size()), || {
            scratch.with_elements(&spec, |elements, scratch| {
                read(Target::new(window, elements)?, scratch)?;
                then(elements.view(), scratch)
            })
        })
    }

    pub(crate) fn blocks_of(
        &self,
        cell: &[u64],
    ) -> impl Iterator<Item = Vec<Range<u64>>> + Send + use<> {
        let extent = self.extent(cell);
        let lengths: Vec<u64> = extent.iter().map(|range| range.end - range.start).collect();
        // If the codecs do not fit this chunk, reading it will say so.
        let pipeline = self.pipeline(cell).ok().filter(|pipeline| pipeline.is_seekable());
        let shape = pipeline.map_or_else(
            || lengths.clone(),
            |pipeline| self.block_shape(pipeline.unit_shape(), &lengths),
        );
        let counts =
            lengths.iter().zip(&shape).map(|(length, side)| length.div_ceil(*side)).collect();
        combinations(counts).map(move |block| {
            let range = |axis: usize| {
                let start = extent[axis].start + block[axis] * shape[axis];
                start..extent[axis].end.min(start.saturating_add(shape[axis]))
            };
            (0..block.len()).map(range).collect()
        })
    }

    /// As many units as make a block, in a chunk with these `lengths`.
    fn block_shape(&self, mut shape: Vec<u64>, lengths: &[u64]) -> Vec<u64> {
        let count =
            |shape: &[u64]| shape.iter().fold(1_u64, |count, &length| count.saturating_mul(length));
        let bytes = match self.config().is_remote {
            true if self.fits_one_request(count(lengths).saturating_mul(self.element_size())) => {
                u64::MAX
            }
            true => REMOTE_BLOCK_BYTES.min(self.config().bytes_in_flight() / 2),
            false => BLOCK_BYTES,
        };
        let wanted =
            (bytes / self.element_size().max(1)).max(count(lengths) / MAX_BLOCKS_PER_CHUNK);
        for axis in (0..shape.len()).rev() {
            let units = (wanted / count(&shape)).clamp(1, lengths[axis].div_ceil(shape[axis]));
            shape[axis] = shape[axis].saturating_mul(units);
        }
        shape
    }
}

/// Visits the stored chunk that spans `extent` of its array. The inner result is that of `visit`.
fn visit_stored<E>(
    blob: &dyn Blob,
    pipeline: &Pipeline,
    extent: &[Range<u64>],
    scratch: &mut Scratch,
    visit: impl Fn(&[Range<u64>], ElementsRef<'_>) -> Result<(), E>,
) -> Result<Result<(), E>> {
    pipeline.check_stored_size(blob.size())?;
    with_all(blob, scratch, |stored, scratch| {
        let flow = pipeline.visit(stored, scratch, |part, elements| {
            let moved = |(part, chunk): (&Range<u64>, &Range<u64>)| {
                chunk.start + part.start..chunk.start + part.end
            };
            let part: Vec<_> = part.iter().zip(extent).map(moved).collect();
            visit(&part, elements).map_or_else(ControlFlow::Break, ControlFlow::Continue)
        })?;
        Ok(flow.break_value().map_or(Ok(()), Err))
    })
}
