//! The least work that takes an array's chunks to another array.

use zarr_array::Array;
use zarr_codecs::Pipeline;

use super::boxes::chunk_shape;
use super::encoding::{Encoding, stream_format, unsharded};
use super::mapping::Mapping;

/// How an array's chunks get to its copy. One that a cut splits is encoded anew under any of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    /// Each keeps its bytes, once they are known to be a whole chunk.
    Bytes,
    /// Each keeps its bytes, once they are known to decode.
    CheckedBytes,
    /// Each is decoded and encoded by the same codecs.
    Reencode,
    /// Each keeps its bytes, but moves into or out of a shard.
    Repack,
    /// Their elements are read, and written to other chunks or through other codecs.
    Values,
}

impl Method {
    /// The least work for what `mapping` takes from `source` to `target`.
    pub(super) fn between(source: &Array, target: &Array, mapping: &Mapping) -> Self {
        let are_alike = |old: &Pipeline, new: &Pipeline| {
            old.chunk().shape() == new.chunk().shape()
                && match (Encoding::of(source), Encoding::of(target)) {
                    (Ok(a @ Encoding::V2(_)), Ok(b @ Encoding::V2(_))) => {
                        a == b && old.shards().is_none()
                    }
                    _ => stream_format(old).is_some_and(|old| Some(old) == stream_format(new)),
                }
        };
        let has_even_chunks = |array: &Array| {
            array.metadata().grid().regular_shape().is_some()
                || array.first_pipeline().shards().is_some()
        };
        let (old, new) = (source.first_pipeline(), target.first_pipeline());
        let (old_grid, new_grid) = (source.metadata().grid(), target.metadata().grid());
        let keeps_cells = match old_grid.regular_shape() {
            _ if mapping.is_whole(source.shape()) && old_grid == new_grid => true,
            Some(cell) if new_grid.regular_shape() == Some(cell) && mapping.aligns(cell) => {
                // A shard that is split still has whole chunks.
                old.shards().is_none() || !mapping.splits(cell, source.shape())
            }
            _ => false,
        };
        let starts_cell = |(axis, &start): (usize, &u64)| {
            start == 0 || new_grid.extent(axis, new_grid.locate(axis, start)).start == start
        };
        if keeps_cells && are_alike(old, new) {
            Self::Bytes
        } else if has_even_chunks(source)
            && has_even_chunks(target)
            && are_alike(unsharded(old), unsharded(new))
            && mapping.is_box()
            && mapping.aligns(unsharded(old).chunk().shape())
            && mapping.origin().iter().enumerate().all(starts_cell)
        {
            Self::Repack
        } else {
            Self::Values
        }
    }

    /// This, unless the chunks that a shard of `target` lacks have to be filled in.
    pub(super) fn filling_gaps(self, fills_gaps: bool, target: &Array) -> Self {
        if fills_gaps && target.inner_chunk_shape().is_some() { Self::Values } else { self }
    }
}

/// Whether `mapping` takes only part of some chunks of `source` that it otherwise keeps.
pub(super) fn splits_chunks(source: &Array, mapping: &Mapping) -> bool {
    let pipeline = source.first_pipeline();
    let kept = match pipeline.shards() {
        Some(shards) => shards.inner().chunk().shape().to_vec(),
        None if pipeline.inner_shape().is_some() => pipeline.chunk().shape().to_vec(),
        None => chunk_shape(source),
    };
    mapping.splits(&kept, source.shape())
}
