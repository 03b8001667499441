//! Cutting a window along the lines of a grid.

use std::collections::BTreeMap;
use std::ops::{Deref, Range};

use super::list::Run;
use super::{Axis, Selection, Window};
use crate::shape::Dims;

/// The coordinates of a chunk in a grid.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell(Dims);

impl Deref for Cell {
    type Target = [u64];

    #[inline]
    fn deref(&self) -> &[u64] {
        &self.0
    }
}

/// A grid whose cells all have this shape, in the form that splitting takes.
///
/// # Panics
/// When it is asked about an axis that `shape` lacks, or gives the length 0.
pub fn regular_grid(shape: &[u64]) -> impl Fn(usize, u64) -> (u64, Range<u64>) + use<'_> {
    |axis, index| {
        let (cell, length) = (index / shape[axis], shape[axis]);
        (cell, cell * length..(cell * length).saturating_add(length))
    }
}

/// The part of one axis of a window that falls in one cell, counted from the cell's start.
struct AxisPart {
    cell: u64,
    bound: u64,
    origin: isize,
    axis: Axis,
}

/// The windows of the cells that a window touches. No two share a position.
pub(crate) struct Split {
    order: Interleaved,
    cells: Cells,
}

/// The numbers below a count, cut into runs, with one taken from each run in turn.
struct Interleaved {
    iterations: Range<usize>,
    runs: usize,
}

impl Interleaved {
    fn new(count: usize, runs: usize) -> Self {
        Self { iterations: 0..count, runs: runs.max(1) }
    }

    fn next(&mut self) -> Option<usize> {
        let iteration = self.iterations.next()?;
        let (run, length, longer) = (
            iteration % self.runs,
            self.iterations.end / self.runs,
            self.iterations.end % self.runs,
        );
        Some(run * length + run.min(longer) + iteration / self.runs)
    }
}

enum Cells {
    Product { origin: isize, axes: Vec<Vec<AxisPart>> },
    Listed(std::collections::btree_map::IntoIter<Cell, Window>),
}

impl Window {
    /// `grid` gives the cell that holds an index along an axis, and the indices that the cell spans.
    /// The cells of a box are [interleaved](Interleaved) from this many `runs`; those of points are in C order.
    pub(crate) fn split(
        &self,
        grid: impl Fn(usize, u64) -> (u64, Range<u64>),
        runs: usize,
    ) -> Split {
        let locate = |axis: usize, index: u64| {
            let (cell, span) = grid(axis, index);
            assert!(span.contains(&index), "the grid put index {index} in the cell of {span:?}");
            (cell, span.start..span.end.min(self.bounds[axis]))
        };
        let listed = |cells: BTreeMap<_, _>| Split {
            order: Interleaved::new(cells.len(), 1),
            cells: Cells::Listed(cells.into_iter()),
        };
        match &self.selection {
            _ if self.element_count() == 0 => listed(BTreeMap::new()),
            Selection::Points { coordinates, positions } => {
                listed(self.split_points(coordinates, positions, locate))
            }
            Selection::Axes(axes) => {
                let cut = |(n, axis)| split_axis(axis, |index| locate(n, index));
                let axes: Vec<_> = axes.iter().enumerate().map(cut).collect();
                let order = Interleaved::new(axes.iter().map(Vec::len).product(), runs);
                Split { order, cells: Cells::Product { origin: self.origin, axes } }
            }
        }
    }

    fn split_points(
        &self,
        coordinates: &[u64],
        positions: &[isize],
        locate: impl Fn(usize, u64) -> (u64, Range<u64>),
    ) -> BTreeMap<Cell, Window> {
        let rank = self.bounds.len();
        let mut cells = BTreeMap::new();
        for (n, &position) in positions.iter().enumerate() {
            let point = &coordinates[n * rank..][..rank];
            let (cell, spans): (Dims, Dims<_>) =
                (0..rank).map(|axis| locate(axis, point[axis])).unzip();
            let window = cells.entry(Cell(cell)).or_insert_with(|| Window {
                bounds: spans.iter().map(|span| span.end - span.start).collect(),
                origin: self.origin,
                selection: Selection::Points { coordinates: Vec::new(), positions: Vec::new() },
            });
            if let Selection::Points { coordinates, positions } = &mut window.selection {
                coordinates
                    .extend(point.iter().zip(&spans).map(|(index, span)| index - span.start));
                positions.push(position);
            }
        }
        cells
    }
}

fn split_axis(axis: &Axis, locate: impl Fn(u64) -> (u64, Range<u64>)) -> Vec<AxisPart> {
    let mut parts = Vec::new();
    match *axis {
        Axis::Run { first, step, count, stride } => {
            let mut done = 0;
            while done < count {
                let index = first + done * step;
                let (cell, span) = locate(index);
                let inside = (span.end - index).div_ceil(step).min(count - done);
                let axis = Axis::Run { first: index - span.start, step, count: inside, stride };
                let origin = done as isize * stride;
                parts.push(AxisPart { cell, bound: span.end - span.start, origin, axis });
                done += inside;
            }
        }
        Axis::List { ref list, stride } => {
            parts.extend(list.split(locate).into_iter().map(|(cell, bound, list)| {
                let (origin, axis) = match list.as_one_run() {
                    Some(Run { first, count, place }) => {
                        (place as isize * stride, Axis::Run { first, step: 1, count, stride })
                    }
                    None => (0, Axis::List { list, stride }),
                };
                AxisPart { cell, bound, origin, axis }
            }));
        }
    }
    parts
}

impl Iterator for Split {
    type Item = (Cell, Window);

    fn next(&mut self) -> Option<Self::Item> {
        let mut position = self.order.next()?;
        let (origin, axes) = match &mut self.cells {
            Cells::Listed(cells) => return cells.next(),
            Cells::Product { origin, axes } => (*origin, &*axes),
        };
        let mut next: Dims<usize> = Dims::from_elem(0, axes.len());
        for (n, parts) in next.iter_mut().zip(axes).rev() {
            (position, *n) = (position / parts.len(), position % parts.len());
        }
        let parts = axes.iter().zip(next.iter()).map(|(parts, &n)| &parts[n]);
        let cell = Cell(parts.clone().map(|part| part.cell).collect());
        let window = Window {
            bounds: parts.clone().map(|part| part.bound).collect(),
            origin: origin + parts.clone().map(|part| part.origin).sum::<isize>(),
            selection: Selection::Axes(parts.map(|part| part.axis.clone()).collect()),
        };
        Some((cell, window))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.order.iterations.size_hint()
    }
}

impl ExactSizeIterator for Split {}
