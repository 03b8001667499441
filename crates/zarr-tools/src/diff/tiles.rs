//! Boxes that both of two arrays can be read in, in bounded memory and with little decoded twice.

use std::collections::BTreeSet;
use std::ops::Range;

use zarr_array::Array;
use zarr_array::array::combinations;
use zarr_array::schedule::{BlockOn, Parallel};

use super::{ReadOutcome, on_side};
use crate::survey::{candidate_cells, is_plainly_missing};

/// Small chunks are taken together up to this, so that few straddle two tiles.
const USUAL_BYTES: u64 = 2 << 20;
/// But no more than these along with one that is stored, since the array may be sparse.
const MOST_CHUNKS: u64 = 256;
/// What the tiles in use may take together, on each side.
const BUDGET_BYTES: u64 = 256 << 20;

/// A regular grid over both arrays.
pub(super) struct Tiles<'a> {
    arrays: [&'a Array; 2],
    shape: Vec<u64>,
}

impl<'a> Tiles<'a> {
    /// The arrays have one shape, and are not empty.
    pub(super) fn new(arrays: [&'a Array; 2]) -> Self {
        let units = arrays.map(|array| {
            let block = array.blocks_of(&vec![0; array.shape().len()]).next().unwrap_or_default();
            block.iter().map(|range| range.end - range.start).collect::<Vec<_>>()
        });
        let size = arrays[0].element_size().max(arrays[1].element_size());
        let shape = tile_shape(arrays[0].shape(), &units, USUAL_BYTES / size, BUDGET_BYTES / size);
        Self { arrays, shape }
    }

    /// A loop over the tiles. Unless each thread can have one of its own, they share the reading of one.
    pub(super) fn parallel(&self) -> Parallel {
        let bytes = self.arrays.map(|it| count(&self.shape).saturating_mul(it.element_size()));
        let bytes = bytes[0].max(bytes[1]);
        let slower = self.arrays[usize::from(self.arrays[1].store().is_remote())];
        let fits = bytes <= BUDGET_BYTES / slower.config().threads() as u64;
        slower.parallel_boxes(bytes).at_most(if fits { u64::MAX } else { 1 })
    }

    pub(super) fn all(&self) -> impl Iterator<Item = Vec<u64>> + Send + use<> {
        let axes = self.arrays[0].shape().iter().zip(&self.shape);
        combinations(axes.map(|(length, side)| length.div_ceil(*side)).collect())
    }

    /// The tiles in which either array may have a chunk, if the stores can tell.
    pub(super) fn stored(&self) -> ReadOutcome<Option<BTreeSet<Vec<u64>>>> {
        if !self.arrays.iter().all(|array| array.store().capabilities().can_list()) {
            return Ok(None);
        }
        let mut tiles = BTreeSet::new();
        for (side, array) in self.arrays.into_iter().enumerate() {
            for cell in on_side(side, candidate_cells(array).block_on())? {
                if on_side(side, is_plainly_missing(array, &cell).block_on())? {
                    continue;
                }
                let axes = array.cell_extent(&cell).into_iter().zip(&self.shape);
                let (first, counts): (Vec<_>, Vec<_>) = axes
                    .map(|(it, side)| (it.start / side, it.end.div_ceil(*side) - it.start / side))
                    .unzip();
                let moved = |tile: Vec<u64>| tile.iter().zip(&first).map(|(a, b)| a + b).collect();
                tiles.extend(combinations(counts).map(moved));
            }
        }
        Ok(Some(tiles))
    }

    pub(super) fn extent(&self, tile: &[u64]) -> Vec<Range<u64>> {
        let range = |((&index, &side), &length): ((&u64, &u64), &u64)| {
            index * side..length.min((index * side).saturating_add(side))
        };
        tile.iter().zip(&self.shape).zip(self.arrays[0].shape()).map(range).collect()
    }
}

fn count(shape: &[u64]) -> u64 {
    shape.iter().copied().fold(1, u64::saturating_mul)
}

/// A shape that spans the `units` in which each array is decoded, as far as `most` elements allow.
fn tile_shape(whole: &[u64], units: &[Vec<u64>; 2], usual: u64, most: u64) -> Vec<u64> {
    let least = |axis: usize| units[0][axis].min(units[1][axis]);
    let mut shape: Vec<_> = units[0].iter().zip(&units[1]).map(|(a, b)| *a.max(b)).collect();

    let usual = usual.min(count(&units[0]).min(count(&units[1])).saturating_mul(MOST_CHUNKS));
    for axis in (0..shape.len()).rev() {
        let times = (usual / count(&shape)).max(1);
        shape[axis] = shape[axis].saturating_mul(times).min(whole[axis]);
    }

    // Each halving decodes one array's chunks twice as often, so take turns between the two.
    let decodes = |shape: &Vec<u64>| {
        let cuts = |unit: &Vec<u64>| -> Vec<_> {
            unit.iter().zip(shape).map(|(unit, side)| unit.div_ceil(*side)).collect()
        };
        count(&cuts(&units[0])).saturating_add(count(&cuts(&units[1])))
    };
    // A chunk is decoded whole in any case, so there is no gain in going far below its size.
    while count(&shape) > most.max(count(&units[0])).max(count(&units[1])) {
        let halved = (0..shape.len()).filter(|&axis| shape[axis] > least(axis)).map(|axis| {
            let mut halved = shape.clone();
            halved[axis] = shape[axis].div_ceil(least(axis)).div_ceil(2) * least(axis);
            halved
        });
        let Some(best) = halved.min_by_key(decodes) else { break };
        shape = best;
    }
    shape
}

#[cfg(test)]
mod tests {
    use super::tile_shape;

    #[test]
    fn crossed_layouts_share_the_cost_of_a_tile_that_fits() {
        let units = [vec![1, 1024, 1024], vec![1024, 32, 32]];
        assert_eq!(tile_shape(&[1024; 3], &units, 1 << 19, 1 << 30), [1024; 3]);
        assert_eq!(tile_shape(&[1024; 3], &units, 1 << 19, 1 << 26), [256, 256, 1024]);
    }

    #[test]
    fn small_chunks_are_taken_together() {
        assert_eq!(tile_shape(&[900, 40], &[vec![2, 4], vec![3, 2]], 1200, 1 << 20), [30, 40]);
    }
}
