//! Cutting a window along the lines of a grid.

use std::collections::BTreeMap;
use std::ops::{Deref, Range};

use super::window::{Axis, Picks, Window};
use crate::Dims;

/// The coordinates of a chunk in a grid.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell(Dims);

impl Deref for Cell {
    type Target = [u64];

    fn deref(&self) -> &[u64] {
        &self.0
    }
}

/// A grid whose cells all have this shape, in the form that splitting takes.
pub(crate) fn regular(shape: &[u64]) -> impl Fn(usize, u64) -> (u64, Range<u64>) + use<'_> {
    |axis, index| {
        let (cell, length) = (index / shape[axis], shape[axis]);
        (cell, cell * length..(cell * length).saturating_add(length))
    }
}

/// The part of one axis of a window that falls in one cell, counted from the cell's start.
struct Piece {
    cell: u64,
    bound: u64,
    origin: isize,
    axis: Axis,
}

/// The windows of the cells that a window touches. No two share a position.
pub(super) struct Split {
    order: Dealt,
    cells: Cells,
}

/// The numbers below a count, cut into piles and dealt from each pile in turn.
struct Dealt {
    turns: Range<usize>,
    piles: usize,
}

impl Dealt {
    fn new(count: usize, piles: usize) -> Self {
        Self { turns: 0..count, piles: piles.max(1) }
    }

    fn next(&mut self) -> Option<usize> {
        let turn = self.turns.next()?;
        let (pile, height, taller) =
            (turn % self.piles, self.turns.end / self.piles, self.turns.end % self.piles);
        Some(pile * height + pile.min(taller) + turn / self.piles)
    }
}

enum Cells {
    Product { origin: isize, axes: Vec<Vec<Piece>> },
    Listed(std::collections::btree_map::IntoIter<Cell, Window>),
}

impl Window {
    /// `grid` gives the cell that holds an index along an axis, and the indices that the cell spans.
    /// The cells of a box are [dealt](Dealt) from this many `piles`; those of points are in C order.
    pub(super) fn split(
        &self,
        grid: impl Fn(usize, u64) -> (u64, Range<u64>),
        piles: usize,
    ) -> Split {
        let locate = |axis: usize, index: u64| {
            let (cell, span) = grid(axis, index);
            assert!(span.contains(&index), "the grid put index {index} in the cell of {span:?}");
            (cell, span.start..span.end.min(self.bounds[axis]))
        };
        let listed = |cells: BTreeMap<_, _>| Split {
            order: Dealt::new(cells.len(), 1),
            cells: Cells::Listed(cells.into_iter()),
        };
        match &self.picks {
            _ if self.element_count() == 0 => listed(BTreeMap::new()),
            Picks::Points { coordinates, positions } => {
                listed(self.split_points(coordinates, positions, locate))
            }
            Picks::Axes(axes) => {
                let cut = |(n, axis)| split_axis(axis, |index| locate(n, index));
                let axes: Vec<_> = axes.iter().enumerate().map(cut).collect();
                let order = Dealt::new(axes.iter().map(Vec::len).product(), piles);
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
                picks: Picks::Points { coordinates: Vec::new(), positions: Vec::new() },
            });
            if let Picks::Points { coordinates, positions } = &mut window.picks {
                coordinates
                    .extend(point.iter().zip(&spans).map(|(index, span)| index - span.start));
                positions.push(position);
            }
        }
        cells
    }
}

fn split_axis(axis: &Axis, locate: impl Fn(u64) -> (u64, Range<u64>)) -> Vec<Piece> {
    let mut pieces = Vec::new();
    match *axis {
        Axis::Run { first, step, count, stride } => {
            let mut done = 0;
            while done < count {
                let index = first + done * step;
                let (cell, span) = locate(index);
                let inside = (span.end - index).div_ceil(step).min(count - done);
                let axis = Axis::Run { first: index - span.start, step, count: inside, stride };
                let origin = done as isize * stride;
                pieces.push(Piece { cell, bound: span.end - span.start, origin, axis });
                done += inside;
            }
        }
        Axis::List { ref entries, stride } => {
            let mut rest = &entries[..];
            while let Some(&(index, _)) = rest.first() {
                let (cell, span) = locate(index);
                let inside;
                (inside, rest) =
                    rest.split_at(rest.partition_point(|&(index, _)| index < span.end));
                let entries = inside.iter().map(|&(index, to)| (index - span.start, to)).collect();
                let axis = Axis::List { entries, stride };
                pieces.push(Piece { cell, bound: span.end - span.start, origin: 0, axis });
            }
        }
    }
    pieces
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
        for (n, pieces) in next.iter_mut().zip(axes).rev() {
            (position, *n) = (position / pieces.len(), position % pieces.len());
        }
        let pieces = axes.iter().zip(next.iter()).map(|(pieces, &n)| &pieces[n]);
        let cell = Cell(pieces.clone().map(|piece| piece.cell).collect());
        let window = Window {
            bounds: pieces.clone().map(|piece| piece.bound).collect(),
            origin: origin + pieces.clone().map(|piece| piece.origin).sum::<isize>(),
            picks: Picks::Axes(pieces.map(|piece| piece.axis.clone()).collect()),
        };
        Some((cell, window))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.order.turns.size_hint()
    }
}

impl ExactSizeIterator for Split {}
