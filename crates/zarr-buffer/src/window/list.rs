//! A list of indices along one axis, as runs of consecutive ones.
//!
//! Lists are often long runs, such as the rows of a sparse matrix. Those cost little to split, and
//! are copied as a slice is.

use std::ops::Range;
use std::sync::Arc;

/// Indices in the order of their places in the buffer, so that of repeats the last one written wins.
#[derive(Clone, Debug)]
pub(super) struct List {
    runs: Arc<[Run]>,
    count: u64,
}

/// Consecutive indices, which have consecutive places.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    pub(super) first: u64,
    pub(super) count: u64,
    /// That of the first index in the caller's list.
    pub(super) place: u64,
}

impl Run {
    fn last(self) -> u64 {
        self.first + (self.count - 1)
    }
}

impl FromIterator<Run> for List {
    fn from_iter<I: IntoIterator<Item = Run>>(runs: I) -> Self {
        let runs: Arc<[Run]> = runs.into_iter().collect();
        Self { count: runs.iter().map(|run| run.count).sum(), runs }
    }
}

impl List {
    pub(super) fn new(indices: &[u64]) -> Self {
        let mut end = 0;
        let run = |indices: &[u64]| {
            let (place, count) = (end, indices.len() as u64);
            end += count;
            Run { first: indices[0], count, place }
        };
        indices.chunk_by(|index, next| index.checked_add(1) == Some(*next)).map(run).collect()
    }

    pub(super) fn count(&self) -> u64 {
        self.count
    }

    pub(super) fn as_one_run(&self) -> Option<Run> {
        if let [run] = self.runs[..] { Some(run) } else { None }
    }

    /// Each index with its place.
    pub(super) fn entries(&self) -> impl Iterator<Item = (u64, u64)> {
        self.runs.iter().flat_map(|run| (0..run.count).map(|n| (run.first + n, run.place + n)))
    }

    pub(super) fn greatest(&self) -> Option<u64> {
        self.runs.iter().map(|run| run.last()).max()
    }

    pub(super) fn last_place(&self) -> u64 {
        self.runs.last().map_or(0, |run| run.place + run.count - 1)
    }

    /// Whether it has every index of an axis of this length.
    pub(super) fn covers(&self, length: u64) -> bool {
        if self.count < length {
            return false;
        }
        let mut runs = self.runs.to_vec();
        runs.sort_unstable_by_key(|run| run.first);
        let join = |end: u64, run: Run| (run.first <= end).then(|| end.max(run.last() + 1));
        runs.into_iter().try_fold(0, join) == Some(length)
    }

    /// The most cells of this length that it can touch.
    pub(super) fn most_cells(&self, length: u64) -> u64 {
        let (mut sum, mut least, mut end) = (0, u64::MAX, 0);
        for run in self.runs.iter() {
            let cells = run.first / length..run.last() / length + 1;
            sum += cells.end - cells.start;
            (least, end) = (least.min(cells.start), end.max(cells.end));
        }
        sum.min(end.saturating_sub(least))
    }

    /// For each cell that it touches, in order: the cell, its length, and the indices counted from its start.
    pub(super) fn split(&self, locate: impl Fn(u64) -> (u64, Range<u64>)) -> Vec<(u64, u64, Self)> {
        let mut pieces = Vec::with_capacity(self.runs.len());
        for mut rest in self.runs.iter().copied() {
            while rest.count > 0 {
                let (cell, span) = locate(rest.first);
                let count = rest.count.min(span.end - rest.first);
                let inside = Run { first: rest.first - span.start, count, ..rest };
                pieces.push(((cell, span.end - span.start), inside));
                rest = Run {
                    first: rest.first + count,
                    count: rest.count - count,
                    place: rest.place + count,
                };
            }
        }
        pieces.sort_unstable_by_key(|&(cell, run)| (cell, run.place));
        let part = |pieces: &[((u64, u64), Run)]| {
            let ((cell, length), _) = pieces[0];
            (cell, length, pieces.iter().map(|&(_, run)| run).collect())
        };
        pieces.chunk_by(|a, b| a.0 == b.0).map(part).collect()
    }
}
