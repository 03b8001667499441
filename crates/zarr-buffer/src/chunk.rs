//! What a chunk is before it is encoded.

use zarr_dtype::DataType;
use zarr_fill::FillValue;

use crate::elements::slot_width;
use crate::shape::{Dims, element_count};

/// A chunk as an array: its shape, data type and fill value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChunkSpec {
    shape: Dims,
    fill: FillValue,
}

impl ChunkSpec {
    /// A chunk of this shape, whose data type is the fill value's.
    pub fn new(shape: &[u64], fill: FillValue) -> Self {
        Self { shape: shape.into(), fill }
    }

    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// The type of the elements.
    #[inline]
    pub fn data_type(&self) -> &DataType {
        self.fill.data_type()
    }

    /// The value of elements that were never written.
    #[inline]
    pub fn fill_value(&self) -> &FillValue {
        &self.fill
    }

    /// The number of elements, or `u64::MAX` if there are more.
    #[inline]
    pub fn element_count(&self) -> u64 {
        element_count(&self.shape)
    }

    /// The same type and fill value in another shape.
    #[must_use]
    pub fn with_shape(&self, shape: &[u64]) -> Self {
        Self::new(shape, self.fill.clone())
    }

    /// The bytes that the chunk takes in memory, not counting variable-length payloads.
    #[inline]
    pub fn memory_size(&self) -> u64 {
        self.element_count().saturating_mul(self.element_size() as u64)
    }

    /// The bytes that one element takes in memory, not counting a variable-length payload.
    #[inline]
    pub fn element_size(&self) -> usize {
        slot_width(self.data_type())
    }
}
