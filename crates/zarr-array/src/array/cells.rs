//! Going through the cells of an array's chunk grid.

use std::ops::Range;

use super::Array;
use crate::Result;

/// Every combination of one number below each count, in C order.
pub fn combinations(counts: Vec<u64>) -> impl Iterator<Item = Vec<u64>> + Send {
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
    /// Every cell of the chunk grid that holds elements of the array, in C order.
    pub fn cells(&self) -> impl Iterator<Item = Vec<u64>> + Send + use<> {
        combinations(self.metadata.grid().cell_counts().to_vec())
    }

    /// The elements of the array that `cell` holds.
    pub fn cell_extent(&self, cell: &[u64]) -> Vec<Range<u64>> {
        let clipped = |(axis, (&cell, &length)): (usize, (&u64, &u64))| {
            let extent = self.metadata.grid().extent(axis, cell);
            extent.start.min(length)..extent.end.min(length)
        };
        cell.iter().zip(self.shape()).enumerate().map(clipped).collect()
    }

    /// The cells that have a key in the store, in no order. Some may lie outside the array.
    pub async fn listed_cells(&self) -> Result<Vec<Vec<u64>>> {
        self.listed_cells_where(&|_| true, usize::MAX).await
    }

    pub(crate) async fn listed_cells_where(
        &self,
        is_wanted: &(dyn Fn(&[u64]) -> bool + Sync),
        most: usize,
    ) -> Result<Vec<Vec<u64>>> {
        let (mut keys, mut cells) = (self.store().walk(&self.chunk_prefix), Vec::new());
        while cells.len() < most
            && let Some(entry) = keys.next_entry().await.transpose()?
        {
            let name = entry.key().strip_prefix(&self.chunk_prefix);
            let cell = name.and_then(|name| self.metadata.parse_chunk_key(name));
            cells.extend(cell.filter(|cell| is_wanted(cell)));
        }
        Ok(cells)
    }

    /// The cells of the array that may be stored, in C order. A grid too large to try cell by cell
    /// is likely to be sparse, so then the store is listed.
    pub async fn candidate_cells(&self) -> Result<Box<dyn Iterator<Item = Vec<u64>> + Send>> {
        const FEW_ENOUGH_TO_TRY: u64 = 1 << 16;
        let grid = self.metadata.grid();
        if grid.chunk_count().is_some_and(|count| count <= FEW_ENOUGH_TO_TRY)
            || !self.store().capabilities().can_list()
        {
            return Ok(Box::new(self.cells()));
        }
        let is_inside = |cell: &[u64]| cell.iter().zip(grid.cell_counts()).all(|(i, n)| i < n);
        let mut cells = self.listed_cells_where(&is_inside, usize::MAX).await?;
        cells.sort();
        Ok(Box::new(cells.into_iter()))
    }
}
