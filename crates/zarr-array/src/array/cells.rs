//! Going through the cells of an array's chunk grid.

use std::ops::Range;

use super::Array;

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
}
