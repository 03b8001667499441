//! Visiting all of an array in parallel, a little at a time.

use std::ops::{ControlFlow, Range};

use zarr_codecs::{ChunkSpec, ElementsRef, Pipeline, Scratch, Target};
use zarr_store::Blob;

use super::Array;
use super::cells::combinations;
use crate::schedule::{BlockOn, Parallel};
use crate::storage::{Reopenings, StoredValue};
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
        let visit =
            &|extent: &[Range<u64>], elements: ElementsRef<'_>| visit(Block { extent, elements });
        let config = self.config();
        let visit_all = |array: Self| async move {
            if !array.store().is_remote() {
                return config.with_scratch(|scratch| array.visit_local(scratch, visit));
            }
            // Chunks wait while `visit` runs, so they must not hold room that it may need for a call.
            let own = &array.with_config(config.part(config.threads(), config.bytes_in_flight()));
            let visit_block =
                |extent: Vec<_>| async move { visit(&extent, own.read_box(&extent).await?.view()) };
            own.parallel_blocks().for_each(own.blocks(), visit_block).await
        };
        self.while_watching(self.shape(), visit_all).block_on()
    }

    fn visit_local<E: From<Error> + Send>(
        &self,
        scratch: &mut Scratch,
        visit: &(impl Fn(&[Range<u64>], ElementsRef<'_>) -> Result<(), E> + Sync),
    ) -> Result<(), E> {
        let cost = self.cost_of(self.metadata.grid().chunk_count().unwrap_or(u64::MAX));
        match self.pipelines.first().is_seekable() {
            true => {
                scratch.for_each(self.blocks(), cost, |it, own| self.visit_box(&it, own, visit)?)
            }
            false => {
                scratch.for_each(self.cells(), cost, |it, own| self.visit_chunk(&it, own, visit)?)
            }
        }
    }

    /// The inner result is that of `visit`.
    fn visit_chunk<E>(
        &self,
        cell: &[u64],
        scratch: &mut Scratch,
        visit: impl Fn(&[Range<u64>], ElementsRef<'_>) -> Result<(), E>,
    ) -> Result<Result<(), E>> {
        let (extent, key) = (self.cell_extent(cell), self.chunk_key(cell));
        let lengths = extent.iter().map(|range| range.end - range.start);
        // A chunk that lies wholly inside the array needs no buffer but the one it is decoded in.
        if let Ok(pipeline) = self.pipeline(cell)
            && lengths.eq(pipeline.chunk().shape().iter().copied())
            && let Some(value) = self.open_chunk(|| self.store().open(&key).block_on())?
        {
            match visit_stored(&value, &pipeline, &extent, scratch, &visit) {
                // Nothing is lent before the chunk has been read, and a read opens it again.
                Err(error)
                    if error.store_error().is_some_and(|it| Reopenings::default().allow(it)) => {}
                visited => return visited.map_err(|error| error.in_key(&key)),
            }
        }
        self.visit_box(&extent, scratch, visit)
    }

    fn visit_box<E>(
        &self,
        extent: &[Range<u64>],
        scratch: &mut Scratch,
        visit: impl Fn(&[Range<u64>], ElementsRef<'_>) -> Result<(), E>,
    ) -> Result<Result<(), E>> {
        let window = self.window_onto(extent)?;
        let spec = ChunkSpec::new(&[window.element_count()], self.fill_value().clone());
        scratch.with_elements(&spec, |elements, scratch| {
            self.read_local(&mut [Target::new(window, elements)?], scratch)?;
            Ok(visit(extent, elements.view()))
        })
    }

    fn blocks(&self) -> impl Iterator<Item = Vec<Range<u64>>> + Send {
        self.cells().flat_map(|cell| self.blocks_of(&cell))
    }

    /// A loop over the array's [blocks](Self::blocks_of).
    pub fn parallel_blocks(&self) -> Parallel {
        let longest = |axis| self.metadata.grid().edge_lengths(axis).into_iter().fold(1, u64::max);
        let mut shape: Vec<u64> = (0..self.shape().len()).map(longest).collect();
        if self.pipelines.first().is_seekable() {
            shape = self.block_shape(self.pipelines.first().unit_shape(), &shape);
        }
        self.parallel_boxes(shape.into_iter().fold(self.element_size(), u64::saturating_mul))
    }

    /// The boxes in which the chunk at `cell` is cheap to read: all of it, or parts of a shard or of
    /// a large uncompressed chunk.
    pub fn blocks_of(&self, cell: &[u64]) -> impl Iterator<Item = Vec<Range<u64>>> + Send + use<> {
        let extent = self.cell_extent(cell);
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
        let bytes = match self.store().is_remote() {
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
    value: &StoredValue,
    pipeline: &Pipeline,
    extent: &[Range<u64>],
    scratch: &mut Scratch,
    visit: impl Fn(&[Range<u64>], ElementsRef<'_>) -> Result<(), E>,
) -> Result<Result<(), E>> {
    pipeline.check_stored_size(value.size())?;
    value.with_bytes(scratch, |stored, scratch| {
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
