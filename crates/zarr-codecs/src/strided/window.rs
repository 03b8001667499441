//! Which elements of an array are wanted, and where each lies in the caller's buffer.

use std::sync::Arc;

use super::route::{Lane, Route};
use crate::spec::product;
use crate::{CodecError, Dims};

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
    pub fn range(range: std::ops::Range<u64>) -> Self {
        Self::Run { first: range.start, step: 1, count: range.end.saturating_sub(range.start) }
    }

    /// How many there are.
    pub fn count(&self) -> u64 {
        match self {
            Self::Run { count, .. } => *count,
            Self::List(indices) => indices.len() as u64,
        }
    }

    /// Those at these positions, which must be among the first [`count`](Self::count).
    #[must_use]
    #[doc(hidden)]
    pub fn part(&self, positions: std::ops::Range<u64>) -> Self {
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
    pub(super) bounds: Dims,
    /// The position in the buffer that the others are measured from.
    pub(super) origin: isize,
    pub(super) picks: Picks,
}

#[derive(Clone, Debug)]
pub(super) enum Picks {
    /// Every combination of one index from each axis.
    Axes(Dims<Axis>),
    /// Single elements: their coordinates end to end, and their positions.
    Points { coordinates: Vec<u64>, positions: Vec<isize> },
}

/// Indices along one axis, rising. `stride` is how far the position moves with each.
#[derive(Clone, Debug)]
pub(super) enum Axis {
    Run {
        first: u64,
        step: u64,
        count: u64,
        stride: isize,
    },
    /// Each index with its position. Repeats keep their order, so that the last one written wins.
    List {
        entries: Arc<[(u64, isize)]>,
        stride: isize,
    },
}

impl Axis {
    fn count(&self) -> u64 {
        match self {
            Self::Run { count, .. } => *count,
            Self::List { entries, .. } => entries.len() as u64,
        }
    }

    fn distinct_count(&self) -> u64 {
        match self {
            Self::Run { count, .. } => *count,
            Self::List { entries, .. } => entries.chunk_by(|a, b| a.0 == b.0).count() as u64,
        }
    }
}

/// The strides of a C-order array, in elements. Meaningless for a shape that no memory could hold.
pub(crate) fn c_strides(shape: &[u64]) -> Dims<isize> {
    let mut strides = Dims::from_elem(1, shape.len());
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = (shape[axis] as isize).wrapping_mul(strides[axis]);
    }
    strides
}

fn check_index(axis: usize, index: i128, length: u64) -> Result<(), CodecError> {
    if !(0..i128::from(length)).contains(&index) {
        return Err(CodecError::mismatch(format_args!(
            "index {index} is out of bounds for axis {axis}, of length {length}"
        )));
    }
    Ok(())
}

impl Window {
    /// All of an array of this shape, in C order.
    pub fn all(shape: &[u64]) -> Result<Self, CodecError> {
        Self::new(shape, shape.iter().map(|&length| Indices::range(0..length)))
    }

    /// Every combination of the indices given for each axis, in C order.
    pub fn new(shape: &[u64], axes: impl IntoIterator<Item = Indices>) -> Result<Self, CodecError> {
        let axes: Dims<Indices> = axes.into_iter().collect();
        if axes.len() != shape.len() {
            let (given, rank) = (axes.len(), shape.len());
            return Err(CodecError::mismatch(format_args!("{given} axes were given, of {rank}")));
        }
        let counts: Dims = axes.iter().map(Indices::count).collect();
        let total = product(&counts);
        if isize::try_from(total).is_err() {
            return Err(CodecError::too_large(format_args!(
                "{counts:?} elements are more than any memory holds"
            )));
        }
        let strides = if total == 0 { Dims::from_elem(0, shape.len()) } else { c_strides(&counts) };
        let mut origin = 0;
        let mut picks = Dims::new();
        for (axis, (indices, stride)) in axes.into_iter().zip(strides).enumerate() {
            picks.push(match indices {
                Indices::Run { step: 0, .. } => return Err(CodecError::mismatch("a step is 0")),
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
                    list.iter()
                        .try_for_each(|&index| check_index(axis, index.into(), shape[axis]))?;
                    let mut entries: Vec<_> =
                        list.into_iter().zip((0..).map(|n| n * stride)).collect();
                    entries.sort_by_key(|&(index, _)| index);
                    Axis::List { entries: entries.into(), stride }
                }
            });
        }
        Ok(Self { bounds: shape.into(), origin, picks: Picks::Axes(picks) })
    }

    /// Single elements, in the order given.
    pub fn points<P: AsRef<[u64]>>(
        shape: &[u64],
        points: impl IntoIterator<Item = P>,
    ) -> Result<Self, CodecError> {
        let (mut coordinates, mut positions) = (Vec::new(), Vec::new());
        for (position, point) in (0..).zip(points) {
            let point = point.as_ref();
            if point.len() != shape.len() {
                return Err(CodecError::mismatch(format_args!(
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
            picks: Picks::Points { coordinates, positions },
        })
    }

    /// The number of elements, repeats included.
    pub fn element_count(&self) -> u64 {
        match &self.picks {
            Picks::Axes(axes) => {
                axes.iter().fold(1, |count, axis| axis.count().saturating_mul(count))
            }
            Picks::Points { positions, .. } => positions.len() as u64,
        }
    }

    /// The greatest position in the buffer, of a window that is not empty.
    pub(super) fn last_position(&self) -> isize {
        let furthest = |axis: &Axis| match axis {
            Axis::Run { count, stride, .. } => (*count as isize - 1) * (*stride).max(0),
            Axis::List { entries, .. } => entries.iter().map(|&(_, to)| to).max().unwrap_or(0),
        };
        let offset = match &self.picks {
            Picks::Axes(axes) => axes.iter().map(furthest).sum(),
            Picks::Points { positions, .. } => positions.iter().copied().max().unwrap_or(0),
        };
        self.origin + offset
    }

    /// The most cells of this shape that it can touch.
    pub(crate) fn most_cells(&self, shape: &[u64]) -> u64 {
        let Picks::Axes(axes) = &self.picks else { return self.element_count() };
        let along = |(axis, &length): (&Axis, &u64)| match *axis {
            Axis::Run { first, step, count: count @ 1.., .. } => {
                count.min((first + (count - 1) * step) / length - first / length + 1)
            }
            Axis::Run { .. } => 0,
            Axis::List { ref entries, .. } => {
                entries.chunk_by(|a, b| a.0 / length == b.0 / length).count() as u64
            }
        };
        axes.iter().zip(shape).map(along).fold(1, u64::saturating_mul)
    }

    /// The shape of the smallest array that has all of its elements.
    pub fn reach(&self) -> Vec<u64> {
        let end = |axis: usize| match &self.picks {
            _ if self.element_count() == 0 => 0,
            Picks::Axes(axes) => match &axes[axis] {
                Axis::Run { first, step, count, .. } => first + step * (count - 1) + 1,
                Axis::List { entries, .. } => entries.last().map_or(0, |(index, _)| index + 1),
            },
            Picks::Points { coordinates, .. } => {
                let along = coordinates[axis..].iter().step_by(self.bounds.len());
                along.max().map_or(0, |index| index + 1)
            }
        };
        (0..self.bounds.len()).map(end).collect()
    }

    /// Whether it is known to hold every element that lies inside the array.
    pub(super) fn is_complete(&self) -> bool {
        let Picks::Axes(axes) = &self.picks else { return false };
        axes.iter().zip(&self.bounds).all(|(axis, &length)| axis.distinct_count() == length)
    }

    /// Whether it is known to hold every element of a chunk of this shape.
    pub(crate) fn covers(&self, shape: &[u64]) -> bool {
        self.bounds[..] == *shape && self.is_complete()
    }

    /// Whether a step along the last axis goes further in the buffer than one along another.
    pub(crate) fn is_transposed(&self) -> bool {
        let Picks::Axes(axes) = &self.picks else { return false };
        let strides = axes.iter().filter(|axis| axis.count() > 1).map(|axis| match axis {
            Axis::Run { stride, .. } | Axis::List { stride, .. } => stride.unsigned_abs(),
        });
        strides.clone().next_back() != strides.min()
    }

    pub(crate) fn check_fits(&self, shape: &[u64]) -> Result<(), CodecError> {
        let bounds = &self.bounds;
        if bounds.len() != shape.len() || bounds.iter().zip(shape).any(|(own, length)| own > length)
        {
            return Err(CodecError::mismatch(format_args!(
                "a window onto {bounds:?} elements does not fit a chunk of {shape:?}"
            )));
        }
        Ok(())
    }

    /// The same elements of the transposed array, whose axis `n` is this one's axis `order[n]`.
    pub(super) fn transposed(&self, order: &[usize]) -> Self {
        let picks = match &self.picks {
            Picks::Axes(axes) => {
                Picks::Axes(order.iter().map(|&axis| axes[axis].clone()).collect())
            }
            Picks::Points { coordinates, positions } => {
                let points = coordinates.chunks(order.len().max(1));
                let coordinates = points.flat_map(|point| order.iter().map(|&axis| point[axis]));
                Picks::Points { coordinates: coordinates.collect(), positions: positions.clone() }
            }
        };
        let bounds = order.iter().map(|&axis| self.bounds[axis]).collect();
        Self { bounds, origin: self.origin, picks }
    }

    /// The way from a chunk with these strides to the buffer.
    pub(super) fn route(&self, strides: &[isize]) -> Route {
        let mut route = Route { from: 0, to: self.origin, lanes: Dims::new() };
        match &self.picks {
            Picks::Axes(axes) => {
                for (axis, &from) in axes.iter().zip(strides) {
                    route.lanes.push(match axis {
                        &Axis::Run { first, step, count, stride } => {
                            route.from += first as isize * from;
                            Lane::even(count as usize, (step as isize).wrapping_mul(from), stride)
                        }
                        Axis::List { entries, stride } => {
                            let stops =
                                entries.iter().map(|&(index, to)| (index as isize * from, to));
                            Lane::listed(stops.collect(), from, *stride)
                        }
                    });
                }
            }
            Picks::Points { coordinates, positions } => {
                let stops = positions.iter().enumerate().map(|(n, &to)| {
                    let point = coordinates[n * strides.len()..].iter();
                    (point.zip(strides).map(|(&index, stride)| index as isize * stride).sum(), to)
                });
                route.lanes.push(Lane::listed(stops.collect(), 1, 1));
            }
        }
        route
    }
}
