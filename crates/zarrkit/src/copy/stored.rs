//! What a source array has in its store.

use zarr_codecs::Scratch;

use super::boxes::{self, unit_shape};
use crate::{Array, Result};

/// With this many cells for each one that is stored, it pays to go by a list of those.
const SPARSE: u64 = 16;
/// Trying this many cells in turn costs little, even if none is stored.
const FEW_CELLS: u64 = 1 << 10;
/// How many chunks to look at to learn what the others are like.
const SAMPLES: u64 = 4;

/// The cells of an array that may be stored.
#[derive(Clone, Debug)]
pub(super) enum Stored {
    Any,
    Only(Vec<Vec<u64>>),
}

impl Stored {
    /// Lists the store, until that has shown that the array is not sparse.
    pub(super) fn survey(array: &Array) -> Result<Self> {
        let grid = array.metadata().grid();
        let count = grid.chunk_count().unwrap_or(u64::MAX);
        if count < SPARSE || !array.store().capabilities().can_list() {
            return Ok(Self::Any);
        }
        let mut cells = Vec::new();
        for cell in array.listed_cells() {
            let cell = cell?;
            if cell.iter().zip(grid.cell_counts()).all(|(index, count)| index < count) {
                cells.push(cell);
            }
            if cells.len() as u64 > count / SPARSE {
                return Ok(Self::Any);
            }
        }
        cells.sort();
        Ok(Self::Only(cells))
    }

    pub(super) fn is_sparse(&self) -> bool {
        matches!(self, Self::Only(_))
    }

    /// Whether storing the missing chunks would cost out of all proportion.
    pub(super) fn is_vastly_sparse(&self, array: &Array) -> bool {
        let chunks = boxes::tiles_under(&boxes::whole(array.shape()), &boxes::chunk_shape(array));
        self.is_sparse() && boxes::volume(&boxes::lengths(&chunks)) > FEW_CELLS
    }

    pub(super) fn cells<'a>(
        &'a self,
        array: &Array,
    ) -> Box<dyn Iterator<Item = Vec<u64>> + Send + 'a> {
        match self {
            Self::Any => Box::new(array.cells()),
            Self::Only(cells) => Box::new(cells.iter().cloned()),
        }
    }

    /// A few cells from the first to the last, the same ones each time.
    pub(super) fn samples(&self, array: &Array) -> Vec<Vec<u64>> {
        let spread = |count: u64, n: u64| {
            (count - 1) / (SAMPLES - 1) * n + (count - 1) % (SAMPLES - 1) * n / (SAMPLES - 1)
        };
        let counts = array.metadata().grid().cell_counts();
        let sample = |n| match self {
            Self::Any if counts.contains(&0) => None,
            Self::Any => Some(counts.iter().map(|&count| spread(count, n)).collect()),
            Self::Only(cells) => cells.get(spread(cells.len().max(1) as u64, n) as usize).cloned(),
        };
        let mut cells: Vec<Vec<u64>> = (0..SAMPLES).filter_map(sample).collect();
        cells.dedup();
        cells
    }

    /// The bytes that an element takes in memory. If its length varies, that is twice the mean in
    /// the fullest sample.
    pub(super) fn element_size(&self, array: &Array) -> u64 {
        const SLOT_AND_LENGTH: u64 = 12;
        if let Some(size) = array.data_type().size() {
            return size.max(1) as u64;
        }
        let (unit, scratch) = (unit_shape(array), &mut Scratch::default());
        let mean = |cell: Vec<u64>| {
            let mut extent = array.extent(&cell);
            for (range, length) in extent.iter_mut().zip(&unit) {
                range.end = range.end.min(range.start.saturating_add(*length));
            }
            // If a chunk cannot be decoded, the copy will say so when it needs to.
            array.with_box(&extent, scratch, |all, _| Ok(all.byte_count() / all.len() as u64)).ok()
        };
        let longest = self.samples(array).into_iter().filter_map(mean).max();
        longest.map_or(array.element_size(), |mean| 2 * mean + SLOT_AND_LENGTH)
    }

    /// The size of the largest stored chunk or shard.
    pub(super) fn largest(&self, array: &Array) -> Result<u64> {
        self.cells(array).try_fold(0, |largest, cell| {
            Ok(array.store().size(&array.chunk_key(&cell))?.unwrap_or(0).max(largest))
        })
    }
}
