//! Going through the cells of an array's chunk grid.

use std::ops::Range;

use super::Array;
use crate::Result;

/// Every combination of one number below each count, in C order.
pub(crate) fn combinations(counts: Vec<u64>) -> impl Iterator<Item = Vec<u64>> + Send {
    let first = (!counts.contains(&0)).then(|| vec![0; counts.len()]);
    std::iter::successors(first, move |previous| {
        let axis = (0..counts.len()).rfind(|&axis| previous[axis] + 1 < counts[axis])?;
        let mut next = previous.clone();
        next[axis] += 1;
        next[axis + 1..].fill(0);
        Some(next)
    })
}

impl Array {
    /// Every cell that holds elements of the array.
    pub(crate) fn cells(&self) -> impl Iterator<Item = Vec<u64>> + Send + use<> {
        combinations(self.metadata.grid().cell_counts().to_vec())
    }

    /// The elements of the array that `cell` holds.
    pub(crate) fn extent(&self, cell: &[u64]) -> Vec<Range<u64>> {
        let clipped = |(axis, (&cell, &length)): (usize, (&u64, &u64))| {
            let extent = self.metadata.grid().extent(axis, cell);
            extent.start.min(length)..extent.end.min(length)
        };
        cell.iter().zip(self.shape()).enumerate().map(clipped).collect()
    }

    /// The cells that have a key in the store, in no order. Some may lie outside the array.
    pub(crate) fn listed_cells(&self) -> impl Iterator<Item = Result<Vec<u64>>> {
        self.store().walk(&self.chunk_prefix).filter_map(|entry| match entry {
            Ok(entry) => {
                self.metadata.parse_chunk_key(entry.key().strip_prefix(&self.chunk_prefix)?).map(Ok)
            }
            Err(error) => Some(Err(error.into())),
        })
    }

    /// The cells of the array that may be stored. A grid too large to try cell by cell is likely to
    /// be sparse, so then the store is listed.
    pub(crate) fn candidate_cells(&self) -> Result<Box<dyn Iterator<Item = Vec<u64>> + Send>> {
        const FEW_ENOUGH_TO_TRY: u64 = 1 << 16;
        let grid = self.metadata.grid();
        if grid.chunk_count().is_some_and(|count| count <= FEW_ENOUGH_TO_TRY)
            || !self.store().capabilities().can_list()
        {
            return Ok(Box::new(self.cells()));
        }
        let mut cells = self.listed_cells().collect::<Result<Vec<_>>>()?;
        cells
            .retain(|cell| cell.iter().zip(grid.cell_counts()).all(|(index, count)| index < count));
        cells.sort();
        Ok(Box::new(cells.into_iter()))
    }
}
