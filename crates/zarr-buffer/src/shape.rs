//! Arithmetic on shapes.

/// One number per axis, on the stack for the usual ranks.
pub(crate) type Dims<T = u64> = smallvec::SmallVec<[T; 4]>;

/// The number of elements in an array of this shape, or `u64::MAX` if there are more. So an absurd
/// shape fails a limit instead of wrapping under it.
#[inline]
pub fn element_count(shape: &[u64]) -> u64 {
    shape.iter().fold(1, |count, &length| count.saturating_mul(length))
}

/// The strides of a C-order array, in elements, unless it is too large to address.
pub(crate) fn c_strides(shape: &[u64]) -> Option<Dims<isize>> {
    let (mut strides, mut count) = (Dims::from_elem(1, shape.len()), 1_isize);
    for (stride, &length) in strides.iter_mut().zip(shape).rev() {
        (*stride, count) = (count, count.checked_mul(length.try_into().ok()?)?);
    }
    Some(strides)
}
