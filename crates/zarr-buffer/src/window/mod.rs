//! Which elements of an array are wanted, and where each lies in the caller's buffer.
//!
//! A window is split by a grid into one window per chunk, and a transposition only reorders its
//! axes. At the end it becomes a [`LoopNest`], and one kernel moves each element once.

mod list;
mod split;
#[cfg(test)]
mod tests;

use std::ops::Range;

use self::list::List;
pub use self::split::{Cell, regular_grid};
use crate::Error;
use crate::copy::{Loop, LoopNest};
use crate::shape::{Dims, c_strides, element_count};

/// The indices wanted along one axis, in the order that they take in the buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Indices {
    /// Evenly spaced indices.
    Run {
        /// The first index.
        first: u64,
        /// The distance to the next, which is not zero.
        step: i64,
        /// How many there are.
        count: u64,
    },
    /// Any indices, repeats included.
    List(Vec<u64>),
}

impl Indices {
    /// The indices of `range`.
    pub fn range(range: Range<u64>) -> Self {
        Self::Run { first: range.start, step: 1, count: range.end.saturating_sub(range.start) }
    }

    /// How many there are.
    pub fn count(&self) -> u64 {
        match self {
            Self::Run { count, .. } => *count,
            Self::List(indices) => indices.len() as u64,
        }
    }

    /// Those at these positions. Positions past the last are left out.
    #[must_use]
    pub fn part(&self, positions: Range<u64>) -> Self {
        let end = positions.end.min(self.count());
        let positions = positions.start.min(end)..end;
        match *self {
            Self::Run { first, step, .. } => {
                let first = first.wrapping_add((step as u64).wrapping_mul(positions.start));
                Self::Run { first, step, count: positions.end - positions.start }
            }
            Self::List(ref list) => {
                Self::List(list[positions.start as usize..positions.end as usize].to_vec())
            }
        }
    }
}

/// Some elements of an array or chunk, each paired with its own position in a buffer.
#[derive(Clone, Debug)]
pub struct Window {
    /// The shape of the array or chunk, less any part of a chunk that overhangs the array.
    pub(crate) bounds: Dims,
    /// The position in the buffer that the others are measured from.
    origin: isize,
    selection: Selection,
}

#[derive(Clone, Debug)]
enum Selection {
    /// Every combination of one index from each axis.
    Axes(Dims<Axis>),
    /// Single elements: their coordinates end to end, and their positions.
    Points { coordinates: Vec<u64>, positions: Vec<isize> },
}

/// Indices along one axis. `stride` is how far the position moves with each.
#[derive(Clone, Debug)]
enum Axis {
    /// They rise.
    Run {
        first: u64,
        step: u64,
        count: u64,
        stride: isize,
    },
    List {
        list: List,
        stride: isize,
    },
}

impl Axis {
    fn count(&self) -> u64 {
        match self {
            Self::Run { count, .. } => *count,
            Self::List { list, .. } => list.count(),
        }
    }

    /// Whether it has every index of an axis of this length.
    fn covers(&self, length: u64) -> bool {
        match self {
            Self::Run { count, .. } => *count == length,
            Self::List { list, .. } => list.covers(length),
        }
    }
}

fn strides_of(shape: &[u64]) -> Result<Dims<isize>, Error> {
    c_strides(shape).ok_or_else(|| {
        Error::too_large(format_args!("{shape:?} elements are more than any memory holds"))
    })
}

fn check_index(axis: usize, index: i128, length: u64) -> Result<(), Error> {
    if !(0..i128::from(length)).contains(&index) {
        return Err(Error::mismatch(format_args!(
            "index {index} is out of bounds for axis {axis}, of length {length}"
        )));
    }
    Ok(())
}

impl Window {
    /// All of an array of this shape, in C order.
    pub fn all(shape: &[u64]) -> Result<Self, Error> {
        Self::new(shape, shape.iter().map(|&length| Indices::range(0..length)))
    }

    /// Every combination of the indices given for each axis, in C order.
    pub fn new(shape: &[u64], axes: impl IntoIterator<Item = Indices>) -> Result<Self, Error> {
        let axes: Dims<Indices> = axes.into_iter().collect();
        if axes.len() != shape.len() {
            let (given, rank) = (axes.len(), shape.len());
            return Err(Error::mismatch(format_args!("{given} axes were given, of {rank}")));
        }
        let counts: Dims = axes.iter().map(Indices::count).collect();
        let strides = match element_count(&counts) {
            0 => Dims::from_elem(0, shape.len()),
            _ => strides_of(&counts)?,
        };
        let mut origin = 0;
        let mut selection = Dims::new();
        for (axis, (indices, stride)) in axes.into_iter().zip(strides).enumerate() {
            selection.push(match indices {
                Indices::Run { step: 0, .. } => return Err(Error::mismatch("a step is 0")),
                Indices::Run { count: 0, .. } => Axis::Run { first: 0, step: 1, count: 0, stride },
                Indices::Run { first, step, count } => {
                    let last = i128::from(first) + i128::from(step) * i128::from(count - 1);
                    check_index(axis, first.into(), shape[axis])?;
                    check_index(axis, last, shape[axis])?;
                    // A falling run is the rising one, laid in the buffer backwards.
                    let (first, stride) =
                        if step < 0 { (last as u64, -stride) } else { (first, stride) };
                    origin -= stride.min(0) * (count - 1) as isize;
                    Axis::Run { first, step: step.unsigned_abs(), count, stride }
                }
                Indices::List(list) => {
                    let list = List::new(&list);
                    if let Some(greatest) = list.greatest() {
                        check_index(axis, greatest.into(), shape[axis])?;
                    }
                    Axis::List { list, stride }
                }
            });
        }
        Ok(Self { bounds: shape.into(), origin, selection: Selection::Axes(selection) })
    }

    /// As [`new`](Self::new), for a buffer in F order: the first axis varies fastest.
    pub fn in_fortran_order(
        shape: &[u64],
        axes: impl IntoIterator<Item = Indices>,
    ) -> Result<Self, Error> {
        let axes: Dims<Indices> = axes.into_iter().collect();
        let reversed: Dims = shape.iter().rev().copied().collect();
        let order: Dims<usize> = (0..shape.len()).rev().collect();
        Self::new(&reversed, axes.into_iter().rev())?.transposed(&order)
    }

    /// Single elements, in the order given.
    pub fn points<P: AsRef<[u64]>>(
        shape: &[u64],
        points: impl IntoIterator<Item = P>,
    ) -> Result<Self, Error> {
        let (mut coordinates, mut positions) = (Vec::new(), Vec::new());
        for (position, point) in (0..).zip(points) {
            let point = point.as_ref();
            if point.len() != shape.len() {
                return Err(Error::mismatch(format_args!(
                    "the point {point:?} does not have {} coordinates",
                    shape.len()
                )));
            }
            for (axis, (&index, &length)) in point.iter().zip(shape).enumerate() {
                check_index(axis, index.into(), length)?;
            }
            coordinates.extend_from_slice(point);
            positions.push(position);
        }
        Ok(Self {
            bounds: shape.into(),
            origin: 0,
            selection: Selection::Points { coordinates, positions },
        })
    }

    /// The shape of the array that it is onto. For a part of a split, that is as much of its cell
    /// as lies inside the array.
    #[inline]
    pub fn array_shape(&self) -> &[u64] {
        &self.bounds
    }

    /// The number of elements, repeats included.
    pub fn element_count(&self) -> u64 {
        match &self.selection {
            Selection::Axes(axes) => {
                axes.iter().fold(1, |count, axis| axis.count().saturating_mul(count))
            }
            Selection::Points { positions, .. } => positions.len() as u64,
        }
    }

    /// Checks that the `given` elements of a buffer are just those at the window's positions.
    pub(crate) fn check_buffer(&self, given: usize) -> Result<(), Error> {
        let selected = self.element_count();
        if selected != given as u64 {
            return Err(Error::mismatch(format_args!(
                "{selected} elements are selected, but the buffer holds {given}"
            )));
        }
        // The window of one part of a split keeps its positions in the whole's buffer.
        if given > 0 && self.last_position() as usize >= given {
            return Err(Error::mismatch("the window is part of one onto a larger buffer"));
        }
        Ok(())
    }

    /// The greatest position in the buffer, of a window that is not empty.
    fn last_position(&self) -> isize {
        let furthest = |axis: &Axis| match axis {
            Axis::Run { count, stride, .. } => (*count as isize - 1) * (*stride).max(0),
            Axis::List { list, stride } => list.last_place() as isize * stride,
        };
        let offset = match &self.selection {
            Selection::Axes(axes) => axes.iter().map(furthest).sum(),
            Selection::Points { positions, .. } => positions.iter().copied().max().unwrap_or(0),
        };
        self.origin + offset
    }

    /// The most cells of this shape that it can touch.
    pub fn most_cells(&self, shape: &[u64]) -> u64 {
        let Selection::Axes(axes) = &self.selection else { return self.element_count() };
        let along = |(axis, length): (&Axis, u64)| match *axis {
            Axis::Run { first, step, count: count @ 1.., .. } => {
                count.min((first + (count - 1) * step) / length - first / length + 1)
            }
            Axis::Run { .. } => 0,
            Axis::List { ref list, .. } => list.most_cells(length),
        };
        axes.iter()
            .zip(shape.iter().map(|&length| length.max(1)))
            .map(along)
            .fold(1, u64::saturating_mul)
    }

    /// The shape of the smallest array that has all of its elements.
    pub fn reach(&self) -> Vec<u64> {
        let end = |axis: usize| match &self.selection {
            _ if self.element_count() == 0 => 0,
            Selection::Axes(axes) => match &axes[axis] {
                Axis::Run { first, step, count, .. } => first + step * (count - 1) + 1,
                Axis::List { list, .. } => list.greatest().map_or(0, |index| index + 1),
            },
            Selection::Points { coordinates, .. } => {
                let along = coordinates[axis..].iter().step_by(self.bounds.len());
                along.max().map_or(0, |index| index + 1)
            }
        };
        (0..self.bounds.len()).map(end).collect()
    }

    /// The same elements of a larger chunk, which it fits.
    pub(crate) fn within(&self, shape: &[u64]) -> Result<Self, Error> {
        self.check_fits(shape)?;
        Ok(Self { bounds: shape.into(), ..self.clone() })
    }

    /// Whether it is known to hold every element that lies inside the array.
    pub(crate) fn is_complete(&self) -> bool {
        let Selection::Axes(axes) = &self.selection else { return false };
        axes.iter().zip(&self.bounds).all(|(axis, &length)| axis.covers(length))
    }

    /// Whether it is known to hold every element of a chunk of this shape.
    pub fn covers(&self, shape: &[u64]) -> bool {
        self.bounds[..] == *shape && self.is_complete()
    }

    /// Whether it is known to hold every element, each where a C-order array has it.
    pub fn is_all_in_order(&self) -> bool {
        let all = 0..element_count(&self.bounds) as usize;
        let as_one_copy = || self.loops(&self.bounds).ok()?.simplified().as_one_copy();
        self.is_complete() && as_one_copy() == Some((all.clone(), all))
    }

    /// Whether a step along the last axis goes further in the buffer than one along another.
    pub fn is_transposed(&self) -> bool {
        let Selection::Axes(axes) = &self.selection else { return false };
        let strides = axes.iter().filter(|axis| axis.count() > 1).map(|axis| match axis {
            Axis::Run { stride, .. } | Axis::List { stride, .. } => stride.unsigned_abs(),
        });
        strides.clone().next_back() != strides.min()
    }

    pub(crate) fn check_fits(&self, shape: &[u64]) -> Result<(), Error> {
        let bounds = &self.bounds;
        if bounds.len() != shape.len() || bounds.iter().zip(shape).any(|(own, length)| own > length)
        {
            return Err(Error::mismatch(format_args!(
                "a window onto {bounds:?} elements does not fit a chunk of {shape:?}"
            )));
        }
        Ok(())
    }

    /// The same elements of the transposed array, whose axis `n` is this one's axis `order[n]`.
    pub(crate) fn transposed(&self, order: &[usize]) -> Result<Self, Error> {
        // An axis that is left out or named twice would lead to positions of other windows.
        let rank = self.bounds.len();
        if order.len() != rank || !(0..rank).all(|axis| order.contains(&axis)) {
            return Err(Error::mismatch(format_args!("{order:?} is not an order of {rank} axes")));
        }
        let selection = match &self.selection {
            Selection::Axes(axes) => {
                Selection::Axes(order.iter().map(|&axis| axes[axis].clone()).collect())
            }
            Selection::Points { coordinates, positions } => {
                let points = coordinates.chunks(order.len().max(1));
                let coordinates = points.flat_map(|point| order.iter().map(|&axis| point[axis]));
                Selection::Points {
                    coordinates: coordinates.collect(),
                    positions: positions.clone(),
                }
            }
        };
        let bounds = order.iter().map(|&axis| self.bounds[axis]).collect();
        Ok(Self { bounds, origin: self.origin, selection })
    }

    /// From its first element in a C-order chunk of this shape to its last.
    pub fn span_in(&self, shape: &[u64]) -> Result<Range<usize>, Error> {
        Ok(self.loops(shape)?.source_span().expect("a window that fits a chunk lies inside it"))
    }

    /// The copy from a C-order chunk of this shape to the buffer.
    pub(crate) fn loops(&self, shape: &[u64]) -> Result<LoopNest, Error> {
        self.check_fits(shape)?;
        Ok(self.strided_loops(&strides_of(shape)?))
    }

    /// The copy from one element to all of the window's positions.
    pub(crate) fn broadcast_loops(&self) -> LoopNest {
        self.strided_loops(&Dims::from_elem(0, self.bounds.len()))
    }

    fn strided_loops(&self, strides: &[isize]) -> LoopNest {
        let mut nest = LoopNest { from: 0, to: self.origin, loops: Dims::new() };
        match &self.selection {
            Selection::Axes(axes) => {
                for (axis, &from) in axes.iter().zip(strides) {
                    nest.loops.push(match *axis {
                        Axis::Run { first, step, count, stride } => {
                            nest.from += first as isize * from;
                            Loop::even(count as usize, (step as isize).wrapping_mul(from), stride)
                        }
                        Axis::List { ref list, stride } => {
                            let offsets = list.entries().map(|(index, place)| {
                                (index as isize * from, place as isize * stride)
                            });
                            Loop::listed(offsets.collect(), from, stride)
                        }
                    });
                }
            }
            Selection::Points { coordinates, positions } => {
                let offsets = positions.iter().enumerate().map(|(n, &to)| {
                    let point = coordinates[n * strides.len()..].iter();
                    (point.zip(strides).map(|(&index, stride)| index as isize * stride).sum(), to)
                });
                nest.loops.push(Loop::listed(offsets.collect(), 1, 1));
            }
        }
        nest
    }
}
