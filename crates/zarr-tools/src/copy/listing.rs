//! Which arrays of a source have their keys listed.
//!
//! A bucket lists a page of keys at a time, one page after another. For a small cut from a vast array
//! that would take far longer than the copy, so its chunks are asked for as a web server's are.

use std::collections::BTreeSet;

use zarr_array::{Array, NodePath};
use zarr_codecs::Indices;

use super::boxes::{cell_shape, volume};
use super::mapping::Mapping;

/// The numbers of cells that take long to list, and that can still be gone through one by one.
const VAST: std::ops::RangeInclusive<u64> = 10_000..=1 << 28;
/// A cut is small if the array has this many cells for each that the cut reaches into.
const SMALL: u64 = 100;
/// All the cells of a cut may be absent, and each of those takes requests that a listing would save.
const MOST_REACHED: u64 = 10_000;

#[derive(Clone, Debug)]
pub(super) enum Listing {
    All,
    /// Of the vast arrays in a bucket, only those at these paths from the source's root.
    VastOnly(BTreeSet<NodePath>),
}

impl Listing {
    /// Whether it passes over `array`, which is at `path`.
    pub(super) fn skips(&self, path: &NodePath, array: &Array) -> bool {
        let (store, cells) = (array.store(), array.metadata().grid().chunk_count());
        matches!(self, Self::VastOnly(listed) if !listed.contains(path))
            && store.is_remote()
            && store.capabilities().can_list()
            && cells.is_some_and(|cells| VAST.contains(&cells))
    }
}

/// Whether `cut` reaches into only a small share of the cells of `array`.
pub(super) fn is_small(cut: &Mapping, array: &Array) -> bool {
    let counts = array.metadata().grid().cell_counts();
    let most_reached = |((taken, length), &all): ((&Indices, u64), &u64)| {
        let spanned = match *taken {
            Indices::Run { step, count, .. } => count.saturating_mul(step.unsigned_abs()),
            _ => u64::MAX,
        };
        (spanned / length.max(1)).saturating_add(2).min(taken.count()).min(all)
    };
    let axes = cut.taken().iter().zip(cell_shape(array)).zip(counts);
    let reached: Vec<_> = axes.map(most_reached).collect();
    volume(&reached) <= MOST_REACHED.min(volume(counts) / SMALL)
}
