//! The `sharding_indexed` codec: a chunk stored as inner chunks, with an index of where they are.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/codecs/sharding-indexed/index.html>
//!
//! Inner chunks go through a [`Pipeline`] of their own, which may shard them again.

mod index;
mod shards;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use serde_json::json;
use zarr_json::{Json, Result};

pub(crate) use self::index::{IndexFormat, Location};
pub use self::shards::Shards;
use crate::codec::Serializer;
use crate::memory::{copy_of, reserved_vec, slot_width};
use crate::pipeline::Emit;
use crate::strided::regular;
use crate::{
    ByteSpec, Cell, CodecError, Dims, Pipeline, Scratch, Setup, Size, Source, Stage, Target, rules,
};

pub(crate) const NAME: &str = "sharding_indexed";

pub(crate) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    let (shape, codecs, index_codecs, location, shard) = zarr_json::all((
        setup.required("chunk_shape"),
        setup.required("codecs"),
        setup.required("index_codecs"),
        setup.choice("index_location", &Location::WORDS),
        setup.array(),
    ))?;
    let shape = inner_shape(&shape, shard.shape(), setup)?;
    let counts: Dims =
        shard.shape().iter().zip(&shape).map(|(outer, inner)| outer / inner).collect();
    let (inner, index) = zarr_json::all((
        setup.nested(&codecs, shard.with_shape(&shape)),
        setup.nested(&index_codecs, IndexFormat::chunk(&counts)),
    ))?;
    if index.encoded_size().exact().is_none() {
        let message = "the index_codecs do not give the index a fixed size, so it cannot be found";
        return Err(index_codecs.diagnose(&rules::SHARD_INDEX_SIZE, message).into());
    }
    let index = IndexFormat::new(index, location.unwrap_or(Location::End));
    Ok(stage(inner, index, setup.limits().chunk_bytes()))
}

fn inner_shape(setting: &Json, shard: &[u64], setup: &mut Setup<'_>) -> Result<Vec<u64>> {
    let lengths = setting.items()?.into_iter().map(|length| length.lenient_integer(setup.report()));
    let shape: Vec<u64> = zarr_json::collect_all(lengths)?;
    let tiles = |(outer, inner): (&u64, &u64)| outer.checked_rem(*inner) == Some(0);
    if shape.len() != shard.len() || !shard.iter().zip(&shape).all(tiles) {
        let message = format!(
            "a chunk_shape of {} does not evenly divide shards of {shard:?}",
            setting.describe()
        );
        return Err(setting.diagnose(&rules::SHARD_CHUNK_SHAPE, message).into());
    }
    Ok(shape)
}

/// A shard may have unused space, so only `size_limit` bounds one that is compressed as a whole.
pub(crate) fn stage(inner: Pipeline, index: IndexFormat, size_limit: u64) -> Stage {
    let spelling =
        zarr_json::all((inner.to_v3(), index.pipeline.to_v3())).map(|(codecs, index_codecs)| {
            json!({"name": NAME, "configuration": {
                "chunk_shape": inner.chunk().shape(),
                "codecs": codecs,
                "index_codecs": index_codecs,
                "index_location": index.location.word(),
            }})
        });
    let encoded = ByteSpec::opaque(Size::AtMost(size_limit));
    let mut stage = Stage::serializing(Serializer::Sharding(Sharding { inner, index }), encoded);
    stage.spelling.v3 = spelling.ok();
    stage
}

#[derive(Debug)]
pub(crate) struct Sharding {
    pub(crate) inner: Pipeline,
    pub(crate) index: IndexFormat,
}

/// A stored inner chunk that a read needs.
pub(crate) struct InnerChunk<'a> {
    pub(crate) cell: Cell,
    /// Where it lies in the shard.
    pub(crate) range: Range<u64>,
    pub(crate) target: Target<'a>,
}

/// Adds to an error which inner chunk it is about.
pub(crate) fn in_inner_chunk(error: CodecError, cell: &[u64]) -> CodecError {
    error.at(format_args!("inner chunk {cell:?}")).in_codec(NAME)
}

fn slice<'a>(shard: &'a [u8], range: &Range<u64>) -> &'a [u8] {
    &shard[range.start as usize..range.end as usize]
}

impl Sharding {
    /// Finds the wanted inner chunks of a shard of `size` bytes, and fills in those not stored.
    pub(crate) fn locate<'a>(
        &self,
        encoded_index: &[u8],
        size: u64,
        target: Target<'a>,
        scratch: &mut Scratch,
    ) -> Result<Vec<InnerChunk<'a>>, CodecError> {
        let index = self.index.decode(encoded_index, size, scratch)?;
        let mut stored = Vec::new();
        for (cell, target) in target.split(regular(self.inner.chunk().shape())) {
            match index
                .range(self.index.position(&cell))
                .map_err(|error| in_inner_chunk(error, &cell))?
            {
                Some(range) => stored.push(InnerChunk { cell, range, target }),
                None => target.fill(self.inner.chunk().fill_value())?,
            }
        }
        Ok(stored)
    }

    /// Where each stored inner chunk lies, with its position in the index, in the order of the
    /// bytes. Of inner chunks that share their bytes, only the first is given.
    pub(crate) fn stored_ranges(
        &self,
        encoded_index: &[u8],
        size: u64,
        scratch: &mut Scratch,
    ) -> Result<Vec<(Range<u64>, usize)>, CodecError> {
        let index = self.index.decode(encoded_index, size, scratch)?;
        let mut stored = Vec::new();
        for position in 0..self.index.chunk_count()? {
            let range = index.range(position);
            let range = range.map_err(|error| in_inner_chunk(error, &self.index.cell(position)))?;
            stored.extend(range.map(|range| (range, position)));
        }
        stored.sort_by_key(|(range, _)| (range.start, range.end));
        stored.dedup_by_key(|(range, _)| range.clone());
        Ok(stored)
    }

    pub(crate) fn decode(
        &self,
        shard: &[u8],
        target: Target<'_>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let size = shard.len() as u64;
        let chunks = self.locate(slice(shard, &self.index.range(size)?), size, target, scratch)?;
        let bytes = self.inner.chunk().memory_size().saturating_mul(chunks.len() as u64);
        scratch.for_each(chunks, bytes, |InnerChunk { cell, range, target }, scratch| {
            let decoded = self.inner.decode(slice(shard, &range), target, scratch);
            decoded.map_err(|error| in_inner_chunk(error, &cell))
        })
    }

    /// Encodes the inner chunks that `source` changes, and carries the others over as they are.
    /// Emits nothing for a shard with no inner chunk, unless told to `keep` it.
    pub(crate) fn encode(
        &self,
        old: Option<&[u8]>,
        source: &Source<'_>,
        keep: bool,
        scratch: &mut Scratch,
        emit: Emit<'_>,
    ) -> Result<(), CodecError> {
        let chunks = Mutex::new(self.stored_chunks(old, scratch)?);
        let lock = || chunks.lock().unwrap_or_else(PoisonError::into_inner);
        let width = slot_width(self.inner.chunk().data_type()) as u64;
        let changes = source.split(regular(self.inner.chunk().shape()));
        let bytes = source.window().element_count().saturating_mul(width);
        scratch.for_each(changes, bytes, |(cell, source), scratch| {
            let position = self.index.position(&cell);
            let old = lock()[position].take();
            let new = self.inner.encode(old.as_deref(), &source, scratch, |new| new.map(copy_of));
            let new =
                new.and_then(Option::transpose).map_err(|error| in_inner_chunk(error, &cell))?;
            lock()[position] = new.map(Cow::Owned);
            Ok::<_, CodecError>(())
        })?;
        self.join(chunks.into_inner().unwrap_or_else(PoisonError::into_inner), keep, scratch, emit)
    }

    /// Decodes and encodes each stored inner chunk.
    pub(crate) fn reencode(
        &self,
        shard: &[u8],
        scratch: &mut Scratch,
        emit: Emit<'_>,
    ) -> Result<(), CodecError> {
        let mut chunks = self.stored_chunks(Some(shard), scratch)?;
        let bytes = self.inner.chunk().memory_size().saturating_mul(chunks.len() as u64);
        scratch.for_each(chunks.iter_mut().enumerate(), bytes, |(position, chunk), scratch| {
            let Some(old) = chunk.take() else { return Ok(()) };
            let new = self
                .inner
                .reencode(&old, scratch, |new| new.map(copy_of))
                .and_then(Option::transpose);
            *chunk = new
                .map_err(|error| error.at(format_args!("inner chunk {position}")))?
                .map(Cow::Owned);
            Ok::<_, CodecError>(())
        })?;
        self.join(chunks, false, scratch, emit)
    }

    /// Emits the shard of these inner chunks.
    fn join(
        &self,
        chunks: Vec<Option<Cow<'_, [u8]>>>,
        keep: bool,
        scratch: &mut Scratch,
        emit: Emit<'_>,
    ) -> Result<(), CodecError> {
        if !keep && chunks.iter().all(Option::is_none) {
            return Ok(());
        }
        let lengths = chunks.iter().map(|chunk| chunk.as_ref().map(|bytes| bytes.len() as u64));
        let index = self.index.encode(lengths.clone(), scratch)?;
        let size = lengths.flatten().sum::<u64>() + index.len() as u64;
        let pieces = chunks.into_iter().flatten();
        let (before, after) = match self.index.location {
            Location::Start => (Some(Cow::Owned(index)), None),
            Location::End => (None, Some(Cow::Owned(index))),
        };
        scratch.with_buffer(|shard, scratch| {
            shard.reset(size)?;
            shard.clear();
            before
                .into_iter()
                .chain(pieces)
                .chain(after)
                .try_for_each(|piece| shard.extend(&piece))?;
            emit(shard, scratch)
        })
    }

    /// The bytes of each inner chunk, in the order of the index.
    fn stored_chunks<'a>(
        &self,
        shard: Option<&'a [u8]>,
        scratch: &mut Scratch,
    ) -> Result<Vec<Option<Cow<'a, [u8]>>>, CodecError> {
        let count = self.index.chunk_count()?;
        let mut chunks = reserved_vec(count)?;
        chunks.resize(count, None);
        if let Some(shard) = shard {
            let size = shard.len() as u64;
            let index = self.index.decode(slice(shard, &self.index.range(size)?), size, scratch)?;
            for (position, chunk) in chunks.iter_mut().enumerate() {
                *chunk = index.range(position)?.map(|range| Cow::Borrowed(slice(shard, &range)));
            }
        }
        Ok(chunks)
    }
}
