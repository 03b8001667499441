//! The chunks and shards of a copied array.

use zarr_array::{Array, Error, Format, Result};

use super::boxes::{cell_shape, chunk_shape, volume};
use super::source::SourceArray;
use super::{ChunkShape, Copier};

/// A shard of automatic size holds up to this much decoded. Three times as much must fit in memory.
const AUTO_SHARD_BYTES: u64 = 64 << 20;
/// It has no more chunks than this, so that its index is quick to read.
const AUTO_SHARD_CHUNKS: u64 = 4096;
/// A coordinate of up to this size is not worth more than one request.
const WHOLE_COORDINATE_BYTES: u64 = 16 << 20;

/// What the caller asked of shards.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Sharding {
    Keep,
    None,
    Auto,
    Shape(ChunkShape),
}

impl Sharding {
    pub(super) fn shape(&self) -> Option<&ChunkShape> {
        if let Self::Shape(shape) = self { Some(shape) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Layout {
    pub(super) chunks: Vec<u64>,
    pub(super) shards: Option<Vec<u64>>,
    /// Whether the cells are the source's, which may be rectilinear.
    pub(super) keeps_grid: bool,
}

impl Layout {
    pub(super) fn of(array: &Array) -> Self {
        let shards = array.inner_chunk_shape().map(|_| cell_shape(array));
        Self { chunks: chunk_shape(array), shards, keeps_grid: true }
    }

    /// The layout of `source`, which is `array` opened, with the changes that `copier` and `format`
    /// ask for.
    pub(super) fn choose(
        source: &Array,
        array: &SourceArray,
        copier: &Copier,
        format: Format,
    ) -> Result<Self> {
        let (old, shape) = (Self::of(source), &array.mapping().shape());
        let (role, is_alone) = (&array.role, array.path.is_root());
        let asked = |wish: Option<&ChunkShape>| {
            wish.map_or_else(|| vec![None; shape.len()], |wish| wish.lengths(&role.names))
        };
        let mut asked_chunks = asked(copier.chunks.as_ref());
        let asked_shards = asked(copier.sharding.shape());
        let mut chunks = match copier.is_import {
            true => usual_chunks(source, shape, &asked_shards),
            false => old.chunks.clone(),
        };
        if role.is_index
            && copier.chunks.as_ref().is_some_and(|wish| wish.names(array.path.name()))
            && shape[0].saturating_mul(source.element_size()) <= WHOLE_COORDINATE_BYTES
        {
            (asked_chunks[0], chunks[0]) = (None, chunks[0].max(shape[0]));
        }
        // A chunk that spans an axis still does once that is cut, and would otherwise be mostly padding.
        for (axis, &length) in shape.iter().enumerate() {
            let is_unsharded = old.shards.is_none() && asked_shards[axis].is_none();
            let was_whole = chunks[axis] >= source.shape()[axis] && !role.is_index;
            if is_unsharded && was_whole && (1..source.shape()[axis]).contains(&length) {
                chunks[axis] = length;
            }
        }
        for (axis, asked) in asked_chunks.iter().enumerate() {
            chunks[axis] = match *asked {
                Some(ChunkShape::WHOLE) => shape[axis].max(1),
                asked => asked.unwrap_or(chunks[axis]),
            };
        }

        let keeps_shards =
            format == Format::V3 && !matches!(copier.sharding, Sharding::None | Sharding::Auto);
        let mut shards =
            old.shards.as_ref().filter(|_| keeps_shards).map(|old| refit(old, &chunks));
        for (axis, asked) in asked_shards.iter().enumerate() {
            let (Some(asked), chunk) = (*asked, chunks[axis]) else { continue };
            // A coordinate in one chunk should not stop the sharding of the arrays along it.
            let is_one_chunk = asked_chunks[axis].is_none() && chunk >= shape[axis];
            shards.get_or_insert_with(|| chunks.clone())[axis] = match asked {
                ChunkShape::WHOLE => shape[axis].div_ceil(chunk).max(1).saturating_mul(chunk),
                _ if asked.is_multiple_of(chunk) => asked,
                _ if is_one_chunk && !is_alone => chunk,
                _ => {
                    return Err(Error::usage(format_args!(
                        "shards of {asked} along axis {axis} are not a multiple of its chunks of {chunk}"
                    )));
                }
            };
        }

        // One shape is asked for all the levels of an image, however small.
        for (axis, &length) in shape.iter().enumerate().filter(|_| role.is_level) {
            if asked_chunks[axis].is_some() {
                chunks[axis] = chunks[axis].min(length.max(1));
            }
            if let Some(shards) = &mut shards
                && asked_chunks[axis].or(asked_shards[axis]).is_some()
            {
                shards[axis] = shards[axis].min(length.max(1)).next_multiple_of(chunks[axis]);
            }
        }
        // Fewer entries make a zip file quicker to open.
        let is_for_ozx = copier.is_ozx && copier.sharding == Sharding::Keep && shards.is_none();
        if copier.sharding == Sharding::Auto || is_for_ozx {
            shards = auto_shards(shape, &chunks, source.element_size());
        }

        let is_regular = source.metadata().grid().regular_shape().is_some();
        let sets_cells = if shards.is_some() { &asked_shards } else { &asked_chunks };
        let keeps_grid = format == Format::V3
            && (is_regular || array.cut.is_none())
            && chunks == old.chunks
            && shards == old.shards
            && sets_cells.iter().all(Option::is_none);
        Ok(Self { chunks, shards, keeps_grid })
    }

    pub(super) fn cells(&self) -> &[u64] {
        self.shards.as_ref().unwrap_or(&self.chunks)
    }
}

/// The chunks of a new array, such that they divide the shards that were asked for.
fn usual_chunks(source: &Array, shape: &[u64], shards: &[Option<u64>]) -> Vec<u64> {
    let shard = |(asked, &length): (&Option<u64>, &u64)| {
        asked.map(|asked| if asked == ChunkShape::WHOLE { length.max(1) } else { asked })
    };
    let shards: Option<Vec<u64>> = shards.iter().zip(shape).map(shard).collect();
    let builder = Array::builder(shape, source.data_type().clone());
    shards.iter().fold(builder, |builder, shards| builder.shards(shards)).usual_chunks()
}

/// Shards like the `old` ones, and if possible no larger, that `chunks` divide.
fn refit(old: &[u64], chunks: &[u64]) -> Vec<u64> {
    let mut counts: Vec<u64> = old.iter().zip(chunks).map(|(old, n)| (old / n).max(1)).collect();
    while volume(&counts).saturating_mul(volume(chunks)) > volume(old)
        && let Some(count) = counts.iter_mut().filter(|count| **count > 1).max()
    {
        *count /= 2;
    }
    counts.iter().zip(chunks).map(|(count, length)| count * length).collect()
}

/// Shards with about as many chunks along each axis, or none if one would hold only one chunk.
fn auto_shards(shape: &[u64], chunks: &[u64], element_size: u64) -> Option<Vec<u64>> {
    let chunk_bytes = volume(chunks).saturating_mul(element_size).max(1);
    let most = AUTO_SHARD_CHUNKS.min(AUTO_SHARD_BYTES / chunk_bytes);
    let mut counts = vec![1_u64; shape.len()];
    loop {
        let doubled = (0..shape.len()).rev().filter_map(|axis| {
            let mut larger = counts.clone();
            larger[axis] = (2 * counts[axis]).min(shape[axis].div_ceil(chunks[axis]));
            (larger[axis] > counts[axis] && volume(&larger) <= most).then_some((axis, larger))
        });
        let Some((_, larger)) = doubled.min_by_key(|(axis, _)| counts[*axis]) else { break };
        counts = larger;
    }
    (volume(&counts) > 1).then(|| counts.iter().zip(chunks).map(|(count, it)| count * it).collect())
}
