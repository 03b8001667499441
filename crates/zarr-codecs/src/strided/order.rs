//! Buffers that are not in C order.

use super::{Indices, Window};
use crate::{CodecError, Dims};

impl Window {
    /// As [`new`](Self::new), for a buffer in F order: the first axis varies fastest.
    pub fn in_fortran_order(
        shape: &[u64],
        axes: impl IntoIterator<Item = Indices>,
    ) -> Result<Self, CodecError> {
        let axes: Dims<Indices> = axes.into_iter().collect();
        let reversed: Dims = shape.iter().rev().copied().collect();
        let order: Dims<usize> = (0..shape.len()).rev().collect();
        Ok(Self::new(&reversed, axes.into_iter().rev())?.transposed(&order))
    }

    /// The shape of the array that it is onto.
    #[doc(hidden)]
    pub fn array_shape(&self) -> &[u64] {
        &self.bounds
    }
}
