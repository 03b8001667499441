//! Which of an array's cells are in its store.

use std::sync::{Arc, Mutex, PoisonError};

use zarr_array::Array;
use zarr_array::array::combinations;

/// With this many cells for each one that is stored, it pays to go by a list of those.
const SPARSE: u64 = 16;
/// About the bytes that a cell takes in a list.
const LISTED_BYTES: u64 = 64;
/// How many chunks to look at to learn what the others are like.
const SAMPLES: u64 = 4;

#[derive(Clone, Debug)]
pub(crate) enum StoredCells {
    /// The store cannot list its keys.
    Any,
    /// A bit for each cell, in C order.
    Marked(Arc<[u8]>),
    /// The few cells of a sparse array, in order.
    Only(Arc<[Vec<u64>]>),
}

impl StoredCells {
    pub(crate) fn is_sparse(&self) -> bool {
        matches!(self, Self::Only(_))
    }

    /// Whether `cell` was listed, in a grid with `counts` of them.
    pub(crate) fn has(&self, cell: &[u64], counts: &[u64]) -> bool {
        match self {
            Self::Any => false,
            Self::Marked(bits) => is_inside(cell, counts) && is_marked(bits, cell, counts),
            Self::Only(cells) => cells.binary_search_by(|other| other[..].cmp(cell)).is_ok(),
        }
    }

    /// The cells that are worth trying.
    pub(crate) fn cells<'a>(
        &'a self,
        array: &Array,
    ) -> Box<dyn Iterator<Item = Vec<u64>> + Send + 'a> {
        match self {
            Self::Only(cells) => Box::new(cells.iter().cloned()),
            _ => Box::new(array.cells()),
        }
    }

    /// A few cells from the first to the last, the same ones each time.
    pub(crate) fn samples(&self, array: &Array) -> Vec<Vec<u64>> {
        let spread = |count: u64, n: u64| {
            (count - 1) / (SAMPLES - 1) * n + (count - 1) % (SAMPLES - 1) * n / (SAMPLES - 1)
        };
        let counts = array.metadata().grid().cell_counts();
        let sample = |n| match self {
            Self::Only(cells) => cells.get(spread(cells.len().max(1) as u64, n) as usize).cloned(),
            _ if counts.contains(&0) => None,
            _ => Some(counts.iter().map(|&count| spread(count, n)).collect()),
        };
        let mut cells: Vec<Vec<u64>> = (0..SAMPLES).filter_map(sample).collect();
        cells.dedup();
        cells
    }

    pub(super) fn heap_bytes(&self) -> u64 {
        match self {
            Self::Any => 0,
            Self::Marked(bits) => bits.len() as u64,
            Self::Only(cells) => cells.len() as u64 * LISTED_BYTES,
        }
    }
}

/// Gathers the cells of a listing, from any thread: in a list, until bits would take less room.
pub(super) struct Collector<'a> {
    counts: &'a [u64],
    total: u64,
    found: Mutex<(Vec<Vec<u64>>, Vec<u8>)>,
}

impl<'a> Collector<'a> {
    pub(super) fn new(array: &'a Array) -> Self {
        let grid = array.metadata().grid();
        let total = grid.chunk_count().unwrap_or(u64::MAX);
        Self { counts: grid.cell_counts(), total, found: Mutex::default() }
    }

    /// A cell outside the array is left from when it was larger, and does not count. Tells if it did.
    pub(super) fn add(&self, cell: Vec<u64>) -> bool {
        if !is_inside(&cell, self.counts) {
            return false;
        }
        let (cells, bits) = &mut *self.found.lock().unwrap_or_else(PoisonError::into_inner);
        cells.push(cell);
        if !bits.is_empty() || cells.len() as u64 * LISTED_BYTES > self.total / 8 {
            bits.resize(self.total.div_ceil(8) as usize, 0);
            for at in cells.drain(..).map(|cell| position(&cell, self.counts)) {
                bits[at / 8] |= 1 << (at % 8);
            }
        }
        true
    }

    pub(super) fn finish(self) -> StoredCells {
        let (mut cells, mut bits) = self.found.into_inner().unwrap_or_else(PoisonError::into_inner);
        let marked: u64 = bits.iter().map(|byte| u64::from(byte.count_ones())).sum();
        if self.total < SPARSE || marked > self.total / SPARSE {
            bits.resize(self.total.div_ceil(8) as usize, 0);
            return StoredCells::Marked(bits.into());
        }
        if marked > 0 {
            let all = combinations(self.counts.to_vec());
            cells.extend(all.filter(|cell| is_marked(&bits, cell, self.counts)));
        }
        cells.sort();
        StoredCells::Only(cells.into())
    }
}

fn is_inside(cell: &[u64], counts: &[u64]) -> bool {
    cell.iter().zip(counts).all(|(index, count)| index < count)
}

fn position(cell: &[u64], counts: &[u64]) -> usize {
    cell.iter().zip(counts).fold(0, |at, (index, count)| at * count + index) as usize
}

fn is_marked(bits: &[u8], cell: &[u64], counts: &[u64]) -> bool {
    let at = position(cell, counts);
    bits[at / 8] & 1 << (at % 8) != 0
}
