//! Shards that are encoded a row of inner chunks at a time, and stored once.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use zarr_buffer::regular_grid;
use zarr_codecs::{Elements, Indices, Pipeline, Scratch, Shards, Source, Target, Window};
use zarr_store::{Blob, StoreFuture};

use super::spool::{Spool, Spooled};
use crate::array::write::{Keep, Overhang, Patch, Patches};
use crate::array::{Array, combinations};
use crate::lock::LockKind;
use crate::schedule::lock;
use crate::{Error, Result};

/// A shard's inner chunks by their positions in its index, less those of only the fill value.
type Chunks = BTreeMap<usize, Arc<Spooled>>;

/// The shards that a writer is in the middle of.
#[derive(Debug)]
pub(super) struct OpenShards {
    /// The elements that they have been given. Any others in their inner chunks are the fill value.
    extent: Vec<Range<u64>>,
    by_cell: BTreeMap<Vec<u64>, Mutex<Chunks>>,
    spool: Arc<Spool>,
}

fn shards_of(pipeline: &Pipeline) -> Shards<'_> {
    pipeline.shards().expect("all of an array's chunks have the same codecs")
}

/// How many inner chunks there are along each axis.
fn chunk_counts(pipeline: &Pipeline) -> impl Iterator<Item = u64> {
    let inner = shards_of(pipeline).inner().chunk().shape();
    pipeline.chunk().shape().iter().zip(inner).map(|(shard, chunk)| shard / chunk)
}

/// The part of `range` that lies `within` another, counted from the start of that.
fn part_within(range: &Range<u64>, within: &Range<u64>) -> Range<u64> {
    let shifted = |index: u64| index.clamp(within.start, within.end) - within.start;
    shifted(range.start)..shifted(range.end)
}

impl OpenShards {
    pub(super) fn new(extent: Vec<Range<u64>>, spool: Spool) -> Self {
        Self { extent, by_cell: BTreeMap::new(), spool: spool.into() }
    }

    /// Encodes `source`, which adds to the elements so far without sharing an inner chunk with them.
    pub(super) fn add(&mut self, array: &Array, source: &Source<'_>) -> Result<()> {
        let reach = source.window().reach();
        self.extent.iter_mut().zip(reach).for_each(|(range, end)| range.end = end);
        let mut shards = Vec::new();
        for (cell, source) in source.split(array.grid()) {
            let pipeline = array.pipeline(&cell)?;
            // An index that is past the limits is refused before its inner chunks are gone through.
            shards_of(&pipeline).chunk_count()?;
            self.by_cell.entry(cell.to_vec()).or_default();
            shards.push((cell, pipeline, source));
        }
        let chunks = shards.iter().flat_map(|(shard, pipeline, source)| {
            let chunks = source.split(regular_grid(shards_of(pipeline).inner().chunk().shape()));
            chunks.map(move |(cell, source)| (shard, pipeline, cell, source))
        });
        let bytes = source.window().element_count().saturating_mul(array.element_size());
        array.config().with_scratch(|scratch| {
            scratch.for_each(chunks, bytes, |(shard, pipeline, cell, source), scratch| {
                let add = |chunk: Option<&[u8]>| chunk.map(|it| self.spool.add(it)).transpose();
                let encoded = shards_of(pipeline).inner().encode(None, &source, scratch, add);
                let spooled = encoded.map_err(Error::from).flatten();
                if let Some(chunk) = spooled.map_err(|it| it.in_key(&array.chunk_key(shard)))? {
                    let axes = cell.iter().zip(chunk_counts(pipeline));
                    let position = axes.fold(0, |position, (at, count)| position * count + at);
                    lock(&self.by_cell[&shard[..]]).insert(position as usize, chunk.into());
                }
                Ok(())
            })
        })
    }

    pub(super) async fn store_in(&self, array: &Array) -> Result<()> {
        let is_whole_at_edge = |cell: &Vec<u64>| {
            self.patch(array, cell).is_ok_and(|it| it.is_complete() && it.is_at_edge())
        };
        // Keeping what others append takes the whole shard in memory, and these did not fit there.
        // Holding appends back spares that.
        if array.reshaping.is_none()
            && self.spool.has_file()
            && self.by_cell.keys().any(is_whole_at_edge)
            && let Ok(Some(lock)) = array.node.site.try_lock(LockKind::Reshaping).await
            && let Some(written) = array.write_holding(lock, self).await
        {
            return written;
        }
        array.write_patches(self).await
    }

    fn patch<'a>(&'a self, array: &'a Array, cell: &[u64]) -> Result<ShardPatch<'a>> {
        let inside = array.cell_extent(cell);
        Ok(ShardPatch {
            array,
            pipeline: array.pipeline(cell)?,
            part: self.extent.iter().zip(&inside).map(|(a, b)| part_within(a, b)).collect(),
            bounds: inside.iter().map(|range| range.end - range.start).collect(),
            chunks: &self.by_cell[cell],
            spool: &self.spool,
        })
    }
}

impl Patches for OpenShards {
    fn reach(&self) -> Vec<u64> {
        self.extent.iter().map(|range| range.end).collect()
    }

    async fn store(&self, array: &Array, overhang: Overhang) -> Result<()> {
        let parallel = array.store().parallel(array.cost_of(self.by_cell.len() as u64));
        let all = parallel.for_each(self.by_cell.keys(), |cell| async move {
            let key = &array.chunk_key(cell);
            let write = async { array.write_patch(key, &self.patch(array, cell)?, overhang).await };
            write.await.map_err(|error| error.in_key(key))
        });
        all.await
    }
}

/// The encoded inner chunks of one shard.
struct ShardPatch<'a> {
    array: &'a Array,
    pipeline: Cow<'a, Pipeline>,
    /// The elements of the shard that are new.
    part: Vec<Range<u64>>,
    /// The shape of as much of the shard as lies inside the array.
    bounds: Vec<u64>,
    chunks: &'a Mutex<Chunks>,
    spool: &'a Arc<Spool>,
}

impl ShardPatch<'_> {
    /// Makes the stored inner `chunk` at `cell` one with the elements that are `new` there.
    fn merge<'a>(
        &self,
        chunk: &mut Option<Cow<'a, [u8]>>,
        cell: &[u64],
        new: Option<&'a Spooled>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let inner = shards_of(&self.pipeline).inner();
        let shape = inner.chunk().shape();
        let part = self.part.iter().zip(cell).zip(shape).map(|((range, at), length)| {
            Indices::range(part_within(range, &(at * length..(at + 1) * length)))
        });
        let window = Window::new(shape, part)?;
        if window.element_count() == 0 {
            return Ok(());
        }
        let new = new.map(|new| self.spool.read(new)).transpose()?;
        let Some(old) = chunk.take().filter(|_| !window.covers(shape)) else {
            *chunk = new;
            return Ok(());
        };
        let mut elements = Elements::zeroed(self.array.data_type(), window.element_count())?;
        let target = Target::new(window.clone(), &mut elements)?;
        match new {
            Some(new) => inner.decode(&new, target, scratch)?,
            None => target.fill(inner.chunk().fill_value())?,
        }
        let source = Source::new(window, elements.view())?;
        *chunk = inner.encode_to_vec(Some(&old), &source, false, scratch)?.map(Cow::from);
        Ok(())
    }
}

impl Patch for ShardPatch<'_> {
    fn is_complete(&self) -> bool {
        self.part.iter().zip(&self.bounds).all(|(part, &length)| *part == (0..length))
    }

    fn is_at_edge(&self) -> bool {
        self.bounds != self.pipeline.chunk().shape()
    }

    fn apply(&self, old: Option<&[u8]>, keep: Keep) -> Result<Option<Vec<u8>>> {
        let (shards, new) = (shards_of(&self.pipeline), &*lock(self.chunks));
        self.array.config().with_scratch(|scratch| {
            let mut chunks = vec![None; shards.chunk_count()?];
            if let Some(old) = old {
                let bytes = |range: Range<u64>| &old[range.start as usize..range.end as usize];
                let size = old.len() as u64;
                let ranges =
                    shards.chunk_ranges(bytes(shards.index_range(size)?), size, scratch)?;
                for (chunk, range) in chunks.iter_mut().zip(ranges) {
                    *chunk = range.map(|range| bytes(range).into());
                }
            }
            let cells = combinations(chunk_counts(&self.pipeline).collect());
            let all = chunks.iter_mut().zip(cells).enumerate();
            scratch.for_each(all, self.array.bytes_in(&self.part), |(at, (chunk, cell)), it| {
                self.merge(chunk, &cell, new.get(&at).map(|new| &**new), it)
            })?;
            Ok(shards.join_to_vec(chunks, keep.empty_chunk, scratch)?)
        })
    }

    fn put<'a>(&'a self, key: &'a str) -> Result<Option<StoreFuture<'a, ()>>> {
        let (shards, chunks) = (shards_of(&self.pipeline), &*lock(self.chunks));
        if chunks.is_empty() {
            return Ok(None);
        }
        let length_at = |position| chunks.get(&position).map(|chunk| chunk.size());
        let index = self.array.config().with_scratch(|it| shards.index_of(length_at, it))?;
        let size = chunks.values().map(|chunk| chunk.size()).sum::<u64>() + index.len() as u64;
        let mut pieces: Vec<_> = chunks.values().cloned().collect();
        let position = if shards.index_range(size)?.start == 0 { 0 } else { pieces.len() };
        pieces.insert(position, Spooled::InMemory(index).into());
        let blob = ShardBlob::new(self.spool.clone(), pieces);
        Ok(Some(Box::pin(self.array.store().put_from(key, Arc::new(blob)))))
    }
}

/// Spooled bytes, end to end.
struct ShardBlob {
    spool: Arc<Spool>,
    /// Each with the offset at which it ends.
    pieces: Vec<(Arc<Spooled>, u64)>,
}

impl ShardBlob {
    fn new(spool: Arc<Spool>, pieces: Vec<Arc<Spooled>>) -> Self {
        let mut end = 0;
        let with_end = |piece: Arc<Spooled>| {
            end += piece.size();
            (piece, end)
        };
        Self { spool, pieces: pieces.into_iter().map(with_end).collect() }
    }
}

impl Blob for ShardBlob {
    fn size(&self) -> u64 {
        self.pieces.last().map_or(0, |(_, end)| *end)
    }

    fn read_at(&self, mut offset: u64, mut into: &mut [u8]) -> zarr_store::Result<()> {
        let (length, size) = (into.len() as u64, self.size());
        if offset.saturating_add(length) > size {
            let message = format!("cannot read {length} bytes at offset {offset} of {size} bytes");
            return Err(zarr_store::Error::new(zarr_store::ErrorKind::OutOfRange, "", message));
        }
        let first = self.pieces.partition_point(|(_, end)| *end <= offset);
        for (piece, end) in &self.pieces[first..] {
            if into.is_empty() {
                break;
            }
            let (now, later) = into.split_at_mut((end - offset).min(into.len() as u64) as usize);
            self.spool.read_at(piece, offset - (end - piece.size()), now)?;
            (offset, into) = (*end, later);
        }
        Ok(())
    }
}
