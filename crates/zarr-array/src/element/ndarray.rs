//! `ndarray`'s arrays, in both directions.

use ndarray::{ArrayBase, ArrayRef, Dimension, IxDyn};
use zarr_codecs::{Target, Window};

use super::transfer::{bind, each_to_bytes, slice_to_bytes, target_in};
use super::{Element, Encode};
use crate::array::{ElementBytes, ReadBuffer, WriteBuffer, Zeros};
use crate::selection::Resolved;
use crate::{Data, DataType, Error, Result};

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
fn to_bytes<'a, T: Encode, D: Dimension>(
    values: &'a ArrayRef<T, D>,
    data_type: &DataType,
    selection: &Resolved,
) -> Result<ElementBytes<'a>> {
    let shape: Vec<u64> = values.shape().iter().map(|&length| length as u64).collect();
    selection.check_shape(&shape)?;
    match values.as_slice() {
        Some(values) => slice_to_bytes(values, data_type, selection),
        None => each_to_bytes(values.iter(), data_type, selection),
    }
}

impl Data {
    /// The elements as an `ndarray` of the same shape.
    pub fn to_ndarray<T: Element, D: Dimension>(&self) -> Result<ndarray::Array<T, D>> {
        shaped(self.shape(), || self.to_vec())
    }
}

impl<T: Element, D: Dimension> ReadBuffer for ndarray::Array<T, D> {
    fn zeroed(data_type: &DataType, selection: &Resolved) -> Result<Option<Zeros<Self>>> {
        dimension::<D>(&selection.shape)?;
        Ok(match Vec::<T>::zeroed(data_type, selection)? {
            Some(Zeros::Values(zeros)) => {
                Some(Zeros::Values(shaped(&selection.shape, || Ok(zeros))?))
            }
            Some(Zeros::Bytes(bytes)) => Some(Zeros::Bytes(bytes)),
            None => None,
        })
    }

    fn from_bytes(bytes: Vec<u8>, shape: &[u64]) -> Result<Self> {
        shaped(shape, || Vec::from_bytes(bytes, shape))
    }

    fn target(&mut self, window: Window, data_type: &DataType) -> Result<Target<'_>> {
        target_in(self.as_slice_mut().unwrap_or_default(), window, data_type)
    }

    fn from_data(data: Data) -> Result<Self> {
        data.to_ndarray()
    }
}

macro_rules! writable {
    ($values:ty $(, $storage:ident)?) => {
        impl<T: Encode, $($storage: ndarray::Data<Elem = T>,)? D: Dimension> WriteBuffer for $values {
            fn element_count(&self) -> usize {
                self.len()
            }

            fn byte_mask(&self, data_type: &DataType) -> Result<Option<Vec<bool>>> {
                Ok(bind::<T>(data_type, &[])?.byte_mask())
            }

            fn to_bytes(
                &self,
                data_type: &DataType,
                selection: &Resolved,
            ) -> Result<ElementBytes<'_>> {
                to_bytes::<T, D>(self, data_type, selection)
            }
        }
    };
}

writable!(ArrayBase<S, D>, S);
writable!(&ArrayBase<S, D>, S);
writable!(&ArrayRef<T, D>);
