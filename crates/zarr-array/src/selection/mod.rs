//! Which elements of an array to read or write.

mod index;
mod parse;

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo};

use zarr_codecs::{Indices, Window};

pub use self::index::Index;
use crate::{Error, Result};

/// Some elements of an array: an [`Index`] for each axis, or a list of points.
///
/// Every combination of the axes' indices is selected, as with NumPy's `ix_`. Axes that are left
/// out at the end are taken whole.
///
/// ```
/// use zarr_array::{Index, Selection};
///
/// let shape = [100, 20, 8];
/// let shape_of = |selection: Selection| selection.shape_in(&shape).unwrap();
///
/// assert_eq!(shape_of((..).into()), [100, 20, 8]);
/// assert_eq!(shape_of([0..10, 5..8].into()), [10, 3, 8]);
/// assert_eq!(shape_of((-1, Index::from(..).step(2), vec![7, 0]).into()), [10, 2]);
/// assert_eq!(shape_of("-1, ::2, [7, 0]".parse()?), [10, 2]);
/// assert_eq!(shape_of(Selection::points([[0, 0, 0], [99, 19, 7]])), [2]);
/// # Ok::<(), zarr_array::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection(Form);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Form {
    /// The indices of the first axes and of the last. Any between are taken whole.
    Axes(Vec<Index>, Vec<Index>),
    Points(Vec<Vec<u64>>),
}

/// A selection that has been checked against an array.
#[derive(Clone, Debug)]
pub struct Resolved {
    pub(crate) window: Window,
    /// The shape of the result, without the axes that a single index drops.
    pub(crate) shape: Vec<u64>,
}

impl Selection {
    /// Every element.
    pub fn all() -> Self {
        Self(Form::Axes(Vec::new(), Vec::new()))
    }

    /// Single elements by their coordinates, as a list in this order.
    pub fn points<P: AsRef<[u64]>>(points: impl IntoIterator<Item = P>) -> Self {
        Self(Form::Points(points.into_iter().map(|point| point.as_ref().to_vec()).collect()))
    }

    /// The shape of what this selects from an array of `shape`.
    pub fn shape_in(&self, shape: &[u64]) -> Result<Vec<u64>> {
        match self.axes_in(shape)? {
            Some((_, selected)) => Ok(selected),
            None => Ok(self.resolve(shape)?.shape),
        }
    }

    /// The selection with its slices cut short at the ends of an array of `shape`, as in NumPy.
    pub fn clamped(mut self, shape: &[u64]) -> Self {
        if let Form::Axes(first, last) = &mut self.0 {
            let axes =
                first.iter_mut().zip(shape).chain(last.iter_mut().rev().zip(shape.iter().rev()));
            axes.for_each(|(index, &length)| index.clamp(length));
        }
        self
    }

    pub(crate) fn resolve(&self, shape: &[u64]) -> Result<Resolved> {
        if let Form::Points(points) = &self.0 {
            return Ok(Resolved {
                window: Window::points(shape, points)?,
                shape: vec![points.len() as u64],
            });
        }
        let (axes, selected) = self.axes_in(shape)?.unwrap_or_default();
        Ok(Resolved { window: Window::new(shape, axes)?, shape: selected })
    }

    /// The indices along each axis, and the shape of the result. `None` for points.
    pub fn axes_in(&self, shape: &[u64]) -> Result<Option<(Vec<Indices>, Vec<u64>)>> {
        let Form::Axes(first, last) = &self.0 else { return Ok(None) };
        let (given, rank) = (first.len() + last.len(), shape.len());
        let between = rank.checked_sub(given).ok_or_else(|| {
            Error::usage(format_args!("the selection has {given} axes, but the array has {rank}"))
        })?;
        let whole = Index::from(..);
        let indexes = first.iter().chain(std::iter::repeat_n(&whole, between)).chain(last);
        let (mut axes, mut selected) = (Vec::new(), Vec::new());
        for (axis, (index, &length)) in indexes.zip(shape).enumerate() {
            let indices = index.resolve(axis, length)?;
            selected.extend(index.keeps_axis().then(|| indices.count()));
            axes.push(indices);
        }
        Ok(Some((axes, selected)))
    }
}

impl<I: Into<Index>> FromIterator<I> for Selection {
    fn from_iter<T: IntoIterator<Item = I>>(axes: T) -> Self {
        Self(Form::Axes(axes.into_iter().map(Into::into).collect(), Vec::new()))
    }
}

impl From<&Selection> for Selection {
    fn from(selection: &Selection) -> Self {
        selection.clone()
    }
}

impl From<RangeFull> for Selection {
    fn from(_: RangeFull) -> Self {
        Self::all()
    }
}

impl From<Index> for Selection {
    fn from(first_axis: Index) -> Self {
        [first_axis].into()
    }
}

impl<I: Into<Index>, const RANK: usize> From<[I; RANK]> for Selection {
    fn from(axes: [I; RANK]) -> Self {
        axes.into_iter().collect()
    }
}

impl<I: Into<Index> + Clone> From<&[I]> for Selection {
    fn from(axes: &[I]) -> Self {
        axes.iter().cloned().collect()
    }
}

macro_rules! from_ranges {
    ($($range:ident),*) => {$(
        impl<T> From<$range<T>> for Selection where Index: From<$range<T>> {
            fn from(first_axis: $range<T>) -> Self {
                [first_axis].into()
            }
        }
    )*};
}
from_ranges!(Range, RangeInclusive, RangeFrom, RangeTo);

macro_rules! from_tuples {
    () => {};
    ($($axis:ident)+) => {
        impl<$($axis: Into<Index>),+> From<($($axis,)+)> for Selection {
            #[allow(non_snake_case)]
            fn from(($($axis,)+): ($($axis,)+)) -> Self {
                [$($axis.into()),+].into()
            }
        }
        from_tuples!(@shorter $($axis)+);
    };
    (@shorter $first:ident $($rest:ident)*) => { from_tuples!($($rest)*); };
}
from_tuples!(A B C D E F G H);
