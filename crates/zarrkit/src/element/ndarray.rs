//! `ndarray`'s arrays, in both directions.

use ndarray::{ArrayBase, ArrayRef, Dimension, IxDyn};

use super::transfer::{read_vec, write_each, write_slice};
use super::{Element, Encode};
use crate::selection::Resolved;
use crate::{Array, Data, Error, Readable, Result, Writable};

/// A shape as the dimension type `D`.
fn dimension<D: Dimension>(shape: &[u64]) -> Result<D> {
    let lengths: Result<Vec<usize>, _> = shape.iter().map(|&length| length.try_into()).collect();
    let lengths = lengths.map_err(|_| too_large(shape))?;
    D::from_dimension(&IxDyn(&lengths)).ok_or_else(|| {
        let rank = D::NDIM.unwrap_or_default();
        Error::usage(format!("the shape {shape:?} does not fit an ndarray of rank {rank}"))
    })
}

/// Even an empty ndarray must be able to count along its other axes.
fn too_large(shape: &[u64]) -> Error {
    Error::usage(format!("the shape {shape:?} is too large for an ndarray"))
}

fn shaped<T, D: Dimension>(
    shape: &[u64],
    values: impl FnOnce() -> Result<Vec<T>>,
) -> Result<ndarray::Array<T, D>> {
    ndarray::Array::from_shape_vec(dimension::<D>(shape)?, values()?).map_err(|_| too_large(shape))
}

/// Only C order is written as it lies. Any other is copied first.
fn write<T: Encode, D: Dimension>(
    values: &ArrayRef<T, D>,
    array: &Array,
    selection: Resolved,
) -> Result<()> {
    let shape: Vec<u64> = values.shape().iter().map(|&length| length as u64).collect();
    selection.check_shape(&shape)?;
    match values.as_slice() {
        Some(values) => write_slice(values, array, selection),
        None => write_each(values.iter(), array, selection),
    }
}

impl Data {
    /// The elements as an `ndarray` of the same shape.
    pub fn to_ndarray<T: Element, D: Dimension>(&self) -> Result<ndarray::Array<T, D>> {
        shaped(self.shape(), || self.to_vec())
    }
}

impl<T: Element, D: Dimension> Readable for ndarray::Array<T, D> {
    fn read_selection(array: &Array, selection: Resolved) -> Result<Self> {
        shaped(&selection.shape, || read_vec(array, &selection))
    }
}

macro_rules! writable {
    ($values:ty $(, $storage:ident)?) => {
        impl<T: Encode, $($storage: ndarray::Data<Elem = T>,)? D: Dimension> Writable for $values {
            fn element_count(&self) -> usize {
                self.len()
            }

            fn write_selection(self, array: &Array, selection: Resolved) -> Result<()> {
                write::<T, D>(&self, array, selection)
            }
        }
    };
}

writable!(ArrayBase<S, D>, S);
writable!(&ArrayBase<S, D>, S);
writable!(&ArrayRef<T, D>);
