//! The chunks and shards of a copied array.

use zarr_array::{Array, Error, Format, Result};

use super::boxes::{cell_shape, chunk_shape, volume};
use super::{ChunkShape, Copier};

/// What the caller asked of shards.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Sharding {
    Keep,
    None,
    Shape(ChunkShape),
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

    /// The layout of `source`, with the changes that `copier` and `format` ask for.
    pub(super) fn choose(
        source: &Array,
        copier: &Copier,
        format: Format,
        is_alone: bool,
    ) -> Result<Self> {
        let (old, shape) = (Self::of(source), source.shape());
        let asked = |wish: Option<&ChunkShape>| {
            wish.map_or_else(|| vec![None; shape.len()], |wish| wish.lengths(source.metadata()))
        };
        let asked_chunks = asked(copier.chunks.as_ref());
        let asked_shards = asked(match &copier.sharding {
            Sharding::Shape(wish) => Some(wish),
            _ => None,
        });
        let mut chunks = match copier.is_import {
            true => usual_chunks(source, &asked_shards),
            false => old.chunks.clone(),
        };
        for (axis, asked) in asked_chunks.iter().enumerate() {
            chunks[axis] = match *asked {
                Some(ChunkShape::WHOLE) => shape[axis].max(1),
                asked => asked.unwrap_or(chunks[axis]),
            };
        }

        let keeps_shards = format == Format::V3 && copier.sharding != Sharding::None;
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

        let sets_cells = if shards.is_some() { &asked_shards } else { &asked_chunks };
        let keeps_grid = format == Format::V3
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
fn usual_chunks(source: &Array, shards: &[Option<u64>]) -> Vec<u64> {
    let shard = |(asked, &length): (&Option<u64>, &u64)| {
        asked.map(|asked| if asked == ChunkShape::WHOLE { length.max(1) } else { asked })
    };
    let shards: Option<Vec<u64>> = shards.iter().zip(source.shape()).map(shard).collect();
    let builder = Array::builder(source.shape(), source.data_type().clone());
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
