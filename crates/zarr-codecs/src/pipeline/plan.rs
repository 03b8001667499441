//! Decoding a chunk from just the bytes that a read needs.
//!
//! The pipeline does no I/O. It gives the caller a list of [`Request`]s for byte ranges. Answering
//! one decodes elements, or, if it was for a shard's index, gives further requests.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use zarr_dtype::StoredType;

use super::shard::{GROUP_CHUNKS, Index, Location, Sharding, in_inner_chunk};
use super::slabs::{SLAB_BYTES, Slab, Slabs};
use super::{Codecs, Encoding, Named, Pipeline, Rearrangement, Serializer, bytes, untransposed};
use crate::{CodecError, Dims, Scratch, Target};
use zarr_buffer::Swap;

/// A thin slab of a transposed chunk would fill only a sliver of each cache line that it touches.
const TRANSPOSED_SLAB_BYTES: u64 = 32 << 20;

/// When neighbouring byte ranges are worth fetching as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Coalescing {
    gap: u64,
    length: u64,
}

impl Coalescing {
    /// Joins ranges that are at most `gap` bytes apart, into requests of up to `length` bytes.
    pub const fn new(gap: u64, length: u64) -> Self {
        Self { gap, length }
    }

    fn join(self, parts: Vec<Subrequest<'_>>) -> Vec<Request<'_>> {
        let mut stored_order: Vec<usize> = (0..parts.len()).collect();
        stored_order.sort_by_key(|&position| parts[position].range.start);
        let (mut requests, mut owners) = (Vec::<Request<'_>>::new(), vec![0; parts.len()]);
        for position in stored_order {
            let part = &parts[position];
            match requests.last_mut() {
                Some(Request { range, .. })
                    if !(range.is_empty() || part.range.is_empty())
                        && part.range.start <= range.end.saturating_add(self.gap)
                        && part.range.end - range.start <= self.length =>
                {
                    range.end = range.end.max(part.range.end);
                }
                _ => requests.push(Request {
                    range: part.range.clone(),
                    parts: Vec::new(),
                    coalescing: self,
                }),
            }
            owners[position] = requests.len() - 1;
        }
        // Within a request they keep their order, in which neighbours in the buffer share cache lines.
        parts.into_iter().zip(owners).for_each(|(part, owner)| requests[owner].parts.push(part));
        requests
    }
}

/// Where a shard's index lies, and its length. It can be fetched before the shard's size is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum IndexLocation {
    /// It is this many bytes at the start.
    Start(u64),
    /// It is this many bytes at the end.
    End(u64),
}

/// A range of a stored chunk's bytes, and the work that waits for them.
///
/// Requests are independent: answer them in any order, on any threads, but from one version of the
/// chunk. Of a shard with thousands of inner chunks, some requests are for no bytes, and only lead to
/// others. To answer those that follow a request before its siblings keeps their number small.
#[derive(Debug)]
pub struct Request<'a> {
    range: Range<u64>,
    parts: Vec<Subrequest<'a>>,
    coalescing: Coalescing,
}

#[derive(Debug)]
struct Subrequest<'a> {
    range: Range<u64>,
    pipeline: Pipeline,
    task: Task,
    target: Target<'a>,
    /// The innermost chunk that this is, or is in.
    inner_chunk: Option<Dims>,
}

#[derive(Debug)]
enum Task {
    /// Decode a whole chunk.
    Chunk,
    /// Decode the elements `span` of an uncompressed slab of this shape.
    Slab { shape: Dims, span: Range<usize> },
    /// Decode the index of the shard in these bytes.
    Index { shard: Range<u64> },
    /// Look up one group of the inner chunks of the shard that starts at byte `start`. It needs no
    /// bytes, and is a request by itself.
    Group { group: Dims, index: Arc<Index<'static>>, start: u64 },
}

impl Pipeline {
    /// The first requests that fill `target` from a stored chunk of `stored_size` bytes.
    pub fn plan<'a>(
        &self,
        stored_size: u64,
        target: Target<'a>,
        coalescing: Coalescing,
    ) -> Result<Vec<Request<'a>>, CodecError> {
        target.check_fits(self.chunk())?;
        let mut parts = Vec::new();
        self.divide(0..stored_size, target, SLAB_BYTES, &mut |range, pipeline, task, target| {
            parts.push(Subrequest {
                range,
                pipeline: pipeline.clone(),
                task,
                target,
                inner_chunk: None,
            });
        })?;
        Ok(coalescing.join(parts))
    }

    /// The smallest box that is fetched and decoded without its neighbours. Such boxes tile a chunk
    /// from its first element on.
    pub fn unit_shape(&self) -> Vec<u64> {
        self.unit(SLAB_BYTES).into_vec()
    }

    /// Whether part of a chunk can be had without decoding all of it.
    pub fn is_seekable(&self) -> bool {
        match self.seekable() {
            Seekable::Transposed(_, rest) => rest.is_seekable(),
            seekable => !matches!(seekable, Seekable::No),
        }
    }

    /// The first range that every [`plan`](Self::plan) needs, if chunks are shards that can be read
    /// in part.
    pub fn index_location(&self) -> Option<IndexLocation> {
        match self.seekable() {
            Seekable::Transposed(_, rest) => rest.index_location(),
            Seekable::Shard(Sharding { index, .. }) => Some(match index.location {
                Location::Start => IndexLocation::Start(index.size()),
                Location::End => IndexLocation::End(index.size()),
            }),
            _ => None,
        }
    }

    fn unit(&self, slab_bytes: u64) -> Dims {
        match self.seekable() {
            Seekable::Transposed(order, rest) => {
                untransposed(&rest.unit(TRANSPOSED_SLAB_BYTES), order)
            }
            Seekable::Bytes(_, item) => Slabs::new(self.chunk().shape(), item, slab_bytes).shape,
            Seekable::Shard(sharding) => sharding.inner.unit(slab_bytes),
            Seekable::No => self.chunk().shape().into(),
        }
    }

    pub(super) fn seekable(&self) -> Seekable<'_> {
        match &self.0.codecs {
            Codecs::Rearranged(Named { step: Rearrangement::Transpose(order), .. }, rest) => {
                Seekable::Transposed(order, rest)
            }
            Codecs::Serialized(serializer, wrappers) if wrappers.is_empty() => {
                match &serializer.codec.step {
                    Serializer::Bytes(item) => Seekable::Bytes(serializer, item),
                    Serializer::Sharding(sharding) => Seekable::Shard(sharding),
                    Serializer::Vlen(_) | Serializer::Whole(_) => Seekable::No,
                }
            }
            _ => Seekable::No,
        }
    }

    /// Divides the reading of the chunk in bytes `stored` into parts.
    fn divide<'a>(
        &self,
        stored: Range<u64>,
        target: Target<'a>,
        slab_bytes: u64,
        add: &mut impl FnMut(Range<u64>, &Self, Task, Target<'a>),
    ) -> Result<(), CodecError> {
        let size = stored.end - stored.start;
        match self.seekable() {
            Seekable::Transposed(order, rest) => {
                return rest.divide(stored, target.transposed(order)?, TRANSPOSED_SLAB_BYTES, add);
            }
            Seekable::Shard(sharding) => {
                let index = sharding.index.range(size)?;
                let index = stored.start + index.start..stored.start + index.end;
                add(index, self, Task::Index { shard: stored }, target);
            }
            Seekable::Bytes(serializer, item) => {
                serializer.codec.blame(serializer.produces.size().check(size))?;
                let slabs = Slabs::new(self.chunk().shape(), item, slab_bytes);
                for Slab { span, bytes, target } in slabs.split(target) {
                    let range = stored.start + bytes.start..stored.start + bytes.end;
                    add(range, self, Task::Slab { shape: slabs.shape.clone(), span }, target);
                }
            }
            Seekable::No => {
                self.check_stored_size(size)?;
                add(stored, self, Task::Chunk, target);
            }
        }
        Ok(())
    }

    /// Refuses a stored chunk that is too long to be worth fetching for [`decode`](Self::decode).
    pub fn check_stored_size(&self, size: u64) -> Result<(), CodecError> {
        // A compressor may pad its stream, so only the limit says that one is too long.
        let limit = self.0.limit;
        if size > self.encoded_size().max().max(limit) {
            return Err(CodecError::too_large(format_args!(
                "a stored chunk of {size} bytes is past the limit of {limit} bytes for one chunk"
            )));
        }
        Ok(())
    }
}

/// The checked index of one version of a shard, which any number of reads of that version can share.
#[derive(Clone, Debug)]
pub struct ShardIndex {
    pipeline: Pipeline,
    index: Arc<Index<'static>>,
}

impl ShardIndex {
    /// Decodes the index of a shard of `size` bytes from `bytes`, which are those of its
    /// [range](crate::Shards::index_range).
    pub fn new(
        pipeline: &Pipeline,
        bytes: &[u8],
        size: u64,
        scratch: &mut Scratch,
    ) -> Result<Self, CodecError> {
        let shards =
            pipeline.shards().ok_or_else(|| CodecError::mismatch("the chunks are no shards"))?;
        let index =
            shards.0.index.with_decoded(bytes, size, scratch, |index, _| index.detached())?;
        Ok(Self { pipeline: pipeline.clone(), index: index.into() })
    }

    /// Whether it was decoded by `pipeline`, or a clone of that.
    pub fn is_of(&self, pipeline: &Pipeline) -> bool {
        Arc::ptr_eq(&self.pipeline.0, &pipeline.0)
    }

    /// As [`Pipeline::plan`], with no request for the index.
    pub fn plan<'a>(
        &self,
        target: Target<'a>,
        coalescing: Coalescing,
    ) -> Result<Vec<Request<'a>>, CodecError> {
        let Self { pipeline, index } = self;
        target.check_fits(pipeline.chunk())?;
        let sharding = pipeline.shards().expect("it has decoded an index").0;
        let (shard, mut parts) =
            (Shard { pipeline, sharding, start: 0, inner_chunk: &None }, Vec::new());
        shard.divide(index, || Ok(index.clone()), target, &mut parts)?;
        Ok(coalescing.join(parts))
    }
}

/// A shard that starts at byte `start` of a stored chunk.
struct Shard<'a> {
    pipeline: &'a Pipeline,
    sharding: &'a Sharding,
    start: u64,
    /// The innermost chunk that it is in.
    inner_chunk: &'a Option<Dims>,
}

impl Shard<'_> {
    /// Adds the parts that fill `target`. If they are many it adds groups of them, which need the index `shared`.
    fn divide<'a>(
        &self,
        index: &Index<'_>,
        shared: impl FnOnce() -> Result<Arc<Index<'static>>, CodecError>,
        target: Target<'a>,
        parts: &mut Vec<Subrequest<'a>>,
    ) -> Result<(), CodecError> {
        let Self { pipeline, sharding, start, inner_chunk } = *self;
        let shape = sharding.inner.chunk().shape();
        if target.window().most_cells(shape) <= GROUP_CHUNKS {
            let chunks = sharding.split(Dims::from_elem(0, shape.len()), target);
            return Subrequest::add_chunks(sharding, index, start, chunks, parts);
        }
        let index = shared()?;
        parts.extend(target.split(sharding.groups.grid()).map(|(group, target)| Subrequest {
            range: 0..0,
            pipeline: pipeline.clone(),
            task: Task::Group { group: group[..].into(), index: index.clone(), start },
            target,
            inner_chunk: inner_chunk.clone(),
        }));
        Ok(())
    }
}

/// How part of a chunk can be had without the rest.
pub(super) enum Seekable<'a> {
    Transposed(&'a [usize], &'a Pipeline),
    Bytes(&'a Encoding<Serializer>, &'a StoredType),
    Shard(&'a Sharding),
    No,
}

impl<'a> Request<'a> {
    /// The bytes of the stored chunk that are needed.
    pub fn range(&self) -> Range<u64> {
        self.range.clone()
    }

    /// Roughly the work of answering it, as the number of bytes that could be copied in the time.
    pub fn cost(&self) -> u64 {
        /// Decompressing takes its time over what is stored, more than over what comes out.
        const PER_COMPRESSED_BYTE: u64 = 16;
        const PER_CHUNK: u64 = 4 << 10;
        let costs = self.parts.iter().map(|Subrequest { range, pipeline, task, .. }| {
            let (stored, decoded) = (range.end - range.start, pipeline.chunk().memory_size());
            match task {
                Task::Chunk => stored
                    .saturating_mul(PER_COMPRESSED_BYTE)
                    .saturating_add(decoded.max(PER_CHUNK)),
                Task::Group { .. } => decoded,
                _ => stored,
            }
        });
        costs.fold(0, u64::saturating_add)
    }

    /// Decodes `bytes`, which are those of [`range`](Self::range), and gives the requests that follow.
    pub fn answer(self, bytes: &[u8], scratch: &mut Scratch) -> Result<Vec<Self>, CodecError> {
        crate::Size::Exact(self.range.end - self.range.start).check(bytes.len() as u64)?;
        let following = Mutex::new(Vec::new());
        let (cost, start) = (self.cost(), self.range.start);
        scratch.for_each(self.parts, cost, |part, scratch| {
            let own =
                &bytes[(part.range.start - start) as usize..(part.range.end - start) as usize];
            let parts = part.decode(own, scratch)?;
            if !parts.is_empty() {
                following.lock().unwrap_or_else(PoisonError::into_inner).push(parts);
            }
            Ok::<_, CodecError>(())
        })?;
        let mut following = following.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut parts = following.pop().unwrap_or_default();
        parts.extend(following.into_iter().flatten());
        Ok(self.coalescing.join(parts))
    }

    /// As [`answer`](Self::answer), with `read` putting the bytes in a buffer. That is the target's
    /// own memory where no decoding is needed, and otherwise a reused one.
    pub fn answer_with<E: From<CodecError>>(
        mut self,
        scratch: &mut Scratch,
        read: impl FnOnce(&mut [u8]) -> Result<(), E>,
    ) -> Result<Vec<Self>, E> {
        if let [Subrequest { pipeline, task: Task::Slab { shape, span }, target, .. }] =
            &mut self.parts[..]
            && let Seekable::Bytes(_, item) = pipeline.seekable()
            && bytes::plain_swap(item) == Some(Swap::None)
            && let Some(memory) = target.memory_for(shape, span.clone())
        {
            return read(memory).map(|()| Vec::new());
        }
        scratch.with_bytes(self.range.end - self.range.start, |bytes, scratch| {
            read(bytes)?;
            Ok(self.answer(bytes, scratch)?)
        })
    }
}

impl<'a> Subrequest<'a> {
    /// Gives the parts that follow from this one.
    fn decode(self, input: &[u8], scratch: &mut Scratch) -> Result<Vec<Self>, CodecError> {
        let Self { pipeline, task, target, inner_chunk, .. } = self;
        let mut following = Vec::new();
        let result = match (task, pipeline.seekable()) {
            (Task::Slab { shape, span }, Seekable::Bytes(_, item)) => {
                bytes::decode(item, input, &shape, span, target, scratch)
            }
            (Task::Index { shard: Range { start, end } }, Seekable::Shard(sharding)) => {
                sharding.index.with_decoded(input, end - start, scratch, |index, _| {
                    let shared = || index.detached().map(Arc::new);
                    let shard =
                        Shard { pipeline: &pipeline, sharding, start, inner_chunk: &inner_chunk };
                    shard.divide(index, shared, target, &mut following)
                })
            }
            (Task::Group { group, index, start }, Seekable::Shard(sharding)) => {
                let chunks = sharding.split(group, target);
                Self::add_chunks(sharding, &index, start, chunks, &mut following)
            }
            _ => pipeline.decode(input, target, scratch),
        };
        match (result, inner_chunk) {
            (Err(error), Some(cell)) => Err(in_inner_chunk(error, &cell)),
            (result, _) => result.map(|()| following),
        }
    }

    /// Adds the parts of these inner chunks of the shard that starts at byte `start`, and fills in
    /// those that are not stored.
    fn add_chunks(
        sharding: &Sharding,
        index: &Index<'_>,
        start: u64,
        chunks: impl ExactSizeIterator<Item = (Dims, Target<'a>)>,
        parts: &mut Vec<Self>,
    ) -> Result<(), CodecError> {
        parts.reserve(chunks.len());
        for (cell, target) in chunks {
            let add = &mut |range, pipeline: &Pipeline, task, target| {
                let (pipeline, inner_chunk) = (pipeline.clone(), Some(cell.clone()));
                parts.push(Self { range, pipeline, task, target, inner_chunk });
            };
            let added = sharding.locate(index, &cell).and_then(|range| match range {
                Some(range) => {
                    let stored = start + range.start..start + range.end;
                    sharding.inner.divide(stored, target, SLAB_BYTES, add)
                }
                None => Ok(target.fill(sharding.inner.chunk().fill_value())?),
            });
            added.map_err(|error| in_inner_chunk(error, &cell))?;
        }
        Ok(())
    }
}
