//! Which elements of one array go where in another.

use std::ops::Range;

use zarr_array::{Array, Result};
use zarr_codecs::{Indices, Window};

use super::boxes::{Extent, points, whole};

/// Some indices along each axis of a source, which lie side by side in a target.
///
/// Extents and cells are the target's, unless they are said to be the source's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Mapping {
    taken: Vec<Indices>,
    /// Where the first element goes.
    origin: Vec<u64>,
}

impl Mapping {
    pub(super) fn new(taken: impl IntoIterator<Item = Indices>) -> Self {
        let taken: Vec<_> = taken.into_iter().map(as_run).collect();
        Self { origin: vec![0; taken.len()], taken }
    }

    /// Every element of an array of this shape stays where it is.
    pub(super) fn whole(shape: &[u64]) -> Self {
        Self::new(whole(shape).into_iter().map(Indices::range))
    }

    pub(super) fn placed_at(self, origin: Vec<u64>) -> Self {
        Self { origin, ..self }
    }

    pub(super) fn taken(&self) -> &[Indices] {
        &self.taken
    }

    pub(super) fn origin(&self) -> &[u64] {
        &self.origin
    }

    /// The shape of what is taken.
    pub(super) fn shape(&self) -> Vec<u64> {
        self.taken.iter().map(Indices::count).collect()
    }

    /// The part of the target that is written.
    pub(super) fn region(&self) -> Extent {
        self.origin.iter().zip(self.shape()).map(|(&start, count)| start..start + count).collect()
    }

    pub(super) fn is_whole(&self, source_shape: &[u64]) -> bool {
        *self == Self::whole(source_shape)
    }

    /// Whether what is taken is one box of the source, in its order.
    pub(super) fn is_box(&self) -> bool {
        self.taken.iter().all(|taken| first_of_range(taken).is_some())
    }

    /// The window onto the elements of `source` that go to `extent`.
    pub(super) fn window(&self, source: &Array, extent: &[Range<u64>]) -> Result<Window> {
        let part = |(axis, range): (usize, &Range<u64>)| {
            self.taken[axis].part(range.start - self.origin[axis]..range.end - self.origin[axis])
        };
        Ok(Window::new(source.shape(), extent.iter().enumerate().map(part))?)
    }

    /// The box of the source that goes to `extent`, where that is known to be one box.
    pub(super) fn source_box(&self, extent: &[Range<u64>]) -> Extent {
        let moved = |(axis, range): (usize, &Range<u64>)| {
            let start = index_at(&self.taken[axis], range.start - self.origin[axis]);
            start..start + (range.end - range.start)
        };
        extent.iter().enumerate().map(moved).collect()
    }

    /// The boxes that elements of the source's `extent` go to. No two overlap.
    pub(super) fn boxes_from(
        &self,
        extent: &[Range<u64>],
    ) -> impl Iterator<Item = Extent> + Send + use<> {
        let along = |(axis, range): (usize, &Range<u64>)| {
            let origin = self.origin[axis];
            let runs = positions_within(&self.taken[axis], range).into_iter();
            runs.map(|run| origin + run.start..origin + run.end).collect::<Vec<_>>()
        };
        let runs: Vec<_> = extent.iter().enumerate().map(along).collect();
        points(runs.iter().map(|runs| 0..runs.len() as u64).collect()).map(move |choice| {
            choice.iter().zip(&runs).map(|(&it, runs)| runs[it as usize].clone()).collect()
        })
    }

    /// Whether each tile of this shape in the target comes from one such tile of the source.
    pub(super) fn aligns(&self, tile: &[u64]) -> bool {
        self.taken.iter().zip(&self.origin).zip(tile).all(|((taken, origin), &length)| {
            let starts_tile = first_of_range(taken).is_some_and(|it| it.is_multiple_of(length));
            origin.is_multiple_of(length) && (starts_tile || length == 1)
        })
    }

    /// Where it [`aligns`](Self::aligns) them, whether it takes only part of some tiles.
    pub(super) fn splits(&self, tile: &[u64], source_shape: &[u64]) -> bool {
        self.taken.iter().zip(tile).zip(source_shape).any(|((taken, &length), &whole)| {
            let end = first_of_range(taken).map(|first| first + taken.count());
            end.is_some_and(|end| end < whole && !end.is_multiple_of(length))
        })
    }
}

/// A list that is evenly spaced as a run, and one index or none as a range.
fn as_run(taken: Indices) -> Indices {
    let step = match &taken {
        _ if taken.count() == 0 => return Indices::range(0..0),
        _ if taken.count() == 1 => Some(1),
        Indices::List(list) => {
            let distance = |pair: &[u64]| i128::from(pair[1]) - i128::from(pair[0]);
            let step = distance(list);
            let is_even = step != 0 && list.windows(2).all(|pair| distance(pair) == step);
            step.try_into().ok().filter(|_| is_even)
        }
        _ => None,
    };
    match step {
        Some(step) => Indices::Run { first: index_at(&taken, 0), step, count: taken.count() },
        None => taken,
    }
}

fn first_of_range(taken: &Indices) -> Option<u64> {
    let Indices::Run { first, step: 1, .. } = taken else { return None };
    Some(*first)
}

fn index_at(taken: &Indices, position: u64) -> u64 {
    match taken.part(position..position + 1) {
        Indices::Run { first, .. } => first,
        Indices::List(list) => list[0],
        _ => unreachable!("a selection gives runs and lists"),
    }
}

/// The runs of positions in `taken` whose indices are within `range`.
fn positions_within(taken: &Indices, range: &Range<u64>) -> Vec<Range<u64>> {
    let mut runs = Vec::<Range<u64>>::new();
    if let Indices::Run { first, step, count } = *taken {
        let [first, start, end] = [first, range.start, range.end].map(i128::from);
        let distances = if step > 0 {
            [start - first, end - first]
        } else {
            [first + 1 - end, first + 1 - start]
        };
        let [from, to] =
            distances.map(|it| (it.max(0) as u64).div_ceil(step.unsigned_abs()).min(count));
        runs.extend((from < to).then_some(from..to));
    } else if let Indices::List(list) = taken {
        for (position, _) in (0..).zip(list).filter(|(_, index)| range.contains(index)) {
            match runs.last_mut() {
                Some(run) if run.end == position => run.end += 1,
                _ => runs.push(position..position + 1),
            }
        }
    }
    runs
}
