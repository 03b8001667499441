//! What a selection takes along one axis.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo};

use zarr_codecs::Indices;

use crate::{Error, Result};

/// One index, a slice or a list of indices along one axis. Make it from an integer, a range or a
/// `Vec`.
///
/// A single index drops its axis from the result. Negative numbers count from the end. Unlike in
/// NumPy, a slice that reaches past the array is an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Index(pub(super) Form);

/// Numbers are wide enough for every `u64` and every `i64`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Form {
    One(i128),
    Slice { start: Option<i128>, stop: Option<i128>, step: i64 },
    List(Vec<i128>),
}

impl Index {
    /// Takes every `step`th index of a slice, as NumPy's `start:stop:step` does. A negative step
    /// goes down from `start`. A single index or a list is left as it is.
    #[must_use]
    pub fn step(mut self, step: i64) -> Self {
        if let Form::Slice { step: own, .. } = &mut self.0 {
            *own = step;
        }
        self
    }

    fn slice(start: Option<i128>, stop: Option<i128>) -> Self {
        Self(Form::Slice { start, stop, step: 1 })
    }

    pub(super) fn keeps_axis(&self) -> bool {
        !matches!(self.0, Form::One(_))
    }

    /// Moves the ends of a slice that lie outside an axis to where NumPy takes them to be.
    pub(super) fn clamp(&mut self, length: u64) {
        let Form::Slice { start, stop, step } = &mut self.0 else { return };
        let end = i128::from(length);
        let is_before = |index: &Option<i128>| index.is_some_and(|index| index < -end);
        if *step < 0 && is_before(start) {
            (*start, *stop) = (Some(0), Some(0));
        } else if *step < 0 && is_before(stop) {
            *stop = None;
        }
        for index in [start, stop].into_iter().flatten() {
            *index = (*index).clamp(-end, end);
        }
    }

    pub(super) fn resolve(&self, axis: usize, length: u64) -> Result<Indices> {
        let end = i128::from(length);
        let within = |index: i128, greatest: i128| {
            let from_start = if index < 0 { index + end } else { index };
            (0..=greatest).contains(&from_start).then_some(from_start).ok_or_else(|| {
                Error::usage(format_args!(
                    "index {index} is out of bounds for axis {axis}, of length {length}"
                ))
            })
        };
        let element = |index| within(index, end - 1).map(|index| index as u64);
        let bound =
            |index: Option<i128>, default| index.map_or(Ok(default), |index| within(index, end));
        match self.0 {
            Form::One(index) => Ok(Indices::Run { first: element(index)?, step: 1, count: 1 }),
            Form::List(ref list) => {
                list.iter().copied().map(element).collect::<Result<_>>().map(Indices::List)
            }
            Form::Slice { step: 0, .. } => {
                Err(Error::usage(format_args!("the step of axis {axis} is 0")))
            }
            Form::Slice { start, stop, step } => {
                let (first, distance) = if step > 0 {
                    let first = bound(start, 0)?;
                    (first, bound(stop, end)? - first)
                } else {
                    let first = bound(start, end)?.min(end - 1);
                    (first, first - bound(stop, -1)?)
                };
                let count = (distance.max(0) as u64).div_ceil(step.unsigned_abs());
                Ok(Indices::Run { first: first.max(0) as u64, step, count })
            }
        }
    }
}

impl From<RangeFull> for Index {
    fn from(_: RangeFull) -> Self {
        Self::slice(None, None)
    }
}

macro_rules! from_integers {
    ($($int:ty),*) => {$(
        impl From<$int> for Index {
            fn from(index: $int) -> Self {
                Self(Form::One(index as i128))
            }
        }

        impl From<Range<$int>> for Index {
            fn from(range: Range<$int>) -> Self {
                Self::slice(Some(range.start as i128), Some(range.end as i128))
            }
        }

        impl From<RangeInclusive<$int>> for Index {
            fn from(range: RangeInclusive<$int>) -> Self {
                // The stop after index -1 is the end, which has no negative number.
                let stop = Some(*range.end() as i128 + 1).filter(|&stop| stop != 0);
                Self::slice(Some(*range.start() as i128), stop)
            }
        }

        impl From<RangeFrom<$int>> for Index {
            fn from(range: RangeFrom<$int>) -> Self {
                Self::slice(Some(range.start as i128), None)
            }
        }

        impl From<RangeTo<$int>> for Index {
            fn from(range: RangeTo<$int>) -> Self {
                Self::slice(None, Some(range.end as i128))
            }
        }

        impl From<Vec<$int>> for Index {
            fn from(list: Vec<$int>) -> Self {
                Self(Form::List(list.into_iter().map(|index| index as i128).collect()))
            }
        }
    )*};
}
from_integers!(i32, i64, u32, u64, usize);
