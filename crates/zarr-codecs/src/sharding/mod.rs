//! The `sharding_indexed` codec: a chunk stored as inner chunks, with an index of where they are.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/codecs/sharding-indexed/index.html>
//!
//! Inner chunks go through a [`Pipeline`] of their own, which may shard them again.

mod encoded;
mod groups;
mod index;
mod shards;
mod write;

use std::ops::Range;

use serde_json::json;
use zarr_json::{Json, Result};

pub(crate) use self::groups::GROUP_CHUNKS;
use self::groups::Groups;
pub(crate) use self::index::{Index, IndexFormat, Location};
pub use self::shards::Shards;
use crate::codec::Serializer;
use crate::{ByteSpec, CodecError, Dims, Pipeline, Scratch, Setup, Size, Stage, Target, rules};
use zarr_buffer::regular_grid;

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
    let groups = Groups::new(index.counts(), inner.chunk().shape());
    let sharding = Sharding { inner, index, groups };
    let mut stage = Stage::serializing(Serializer::Sharding(sharding), encoded);
    stage.spelling.v3 = spelling.ok();
    stage
}

#[derive(Debug)]
pub(crate) struct Sharding {
    pub(crate) inner: Pipeline,
    pub(crate) index: IndexFormat,
    pub(crate) groups: Groups,
}

/// Adds to an error which inner chunk it is about.
pub(crate) fn in_inner_chunk(error: CodecError, cell: &[u64]) -> CodecError {
    error.at(format_args!("inner chunk {cell:?}")).in_codec(NAME)
}

fn slice<'a>(shard: &'a [u8], range: &Range<u64>) -> &'a [u8] {
    &shard[range.start as usize..range.end as usize]
}

impl Sharding {
    /// One target for each wanted inner chunk of `group`, with its cell in the shard. `target` is
    /// onto that group. The first group may stand for the whole shard.
    pub(crate) fn split<'t>(
        &self,
        group: Dims,
        target: Target<'t>,
    ) -> impl ExactSizeIterator<Item = (Dims, Target<'t>)> + Send {
        let chunks = target.split(regular_grid(self.inner.chunk().shape()));
        chunks.map(move |(cell, target)| (self.groups.in_shard(&group, &cell), target))
    }

    /// Where the inner chunk at `cell` lies in its shard, if it is stored.
    pub(crate) fn locate(
        &self,
        index: &Index<'_>,
        cell: &[u64],
    ) -> Result<Option<Range<u64>>, CodecError> {
        index.range(self.index.position(cell))
    }

    /// Where each stored inner chunk lies, with its position in the index, in the order of the
    /// bytes. Of inner chunks that share their bytes, only the first is given.
    pub(crate) fn stored_ranges(
        &self,
        encoded_index: &[u8],
        size: u64,
        scratch: &mut Scratch,
    ) -> Result<Vec<(Range<u64>, usize)>, CodecError> {
        let mut stored = Vec::new();
        self.index.with_decoded(encoded_index, size, scratch, |index, _| {
            (0..self.index.chunk_count()?).try_for_each(|position| {
                let range = index.range(position).map_err(|error| self.blame(error, position))?;
                stored.extend(range.map(|range| (range, position)));
                Ok(())
            })
        })?;
        stored.sort_unstable_by_key(|(range, position)| (range.start, range.end, *position));
        stored.dedup_by_key(|(range, _)| range.clone());
        Ok(stored)
    }

    pub(crate) fn decode(
        &self,
        shard: &[u8],
        target: Target<'_>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let inner = self.inner.chunk();
        let bytes = inner.memory_size().saturating_mul(target.window().most_cells(inner.shape()));
        let groups = target.split(self.groups.grid());
        let chunks = groups.flat_map(|(group, target)| self.split(group[..].into(), target));
        self.with_index(shard, scratch, |index, scratch| {
            scratch.for_each(chunks, bytes, |(cell, target), scratch| {
                let decoded = self.locate(index, &cell).and_then(|range| match range {
                    Some(range) => self.inner.decode(slice(shard, &range), target, scratch),
                    None => Ok(target.fill(inner.fill_value())?),
                });
                decoded.map_err(|error| in_inner_chunk(error, &cell))
            })
        })
    }

    /// [Checks](Pipeline::check) the index, and each inner chunk that it lists.
    pub(crate) fn check(&self, shard: &[u8], scratch: &mut Scratch) -> Result<(), CodecError> {
        /// Most inner chunks are checked in less time than it takes to hand one to a thread.
        const TURNS: usize = 64;
        let count = self.index.chunk_count()?;
        let each = count.div_ceil(TURNS).max(1);
        let turns = (0..count).step_by(each).map(|first| first..count.min(first + each));
        self.with_index(shard, scratch, |index, scratch| {
            scratch.for_each(turns, shard.len() as u64, |mut positions, scratch| {
                positions.try_for_each(|position| {
                    let checked = index.range(position).and_then(|range| {
                        range.map_or(Ok(()), |it| self.inner.check(slice(shard, &it), scratch))
                    });
                    checked.map_err(|error| self.blame(error, position))
                })
            })
        })
    }

    /// Lends `then` the index of a shard that is at hand.
    fn with_index(
        &self,
        shard: &[u8],
        scratch: &mut Scratch,
        then: impl FnOnce(&Index<'_>, &mut Scratch) -> Result<(), CodecError>,
    ) -> Result<(), CodecError> {
        let size = shard.len() as u64;
        self.index.with_decoded(slice(shard, &self.index.range(size)?), size, scratch, then)
    }

    /// Adds to an error that it is about the inner chunk whose entry is at `position`.
    pub(crate) fn blame(&self, error: CodecError, position: usize) -> CodecError {
        in_inner_chunk(error, &self.index.cell(position))
    }
}
