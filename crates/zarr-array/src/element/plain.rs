//! Values as their own bytes, for when the layouts in Rust and in the array are equal.
//!
//! Numbers go through `bytemuck`. Generic arrays and derived structs cannot be given its `Pod`
//! trait on a condition, so for them the same facts are checked here. This is the only unsafe code
//! in the element layer, and holding a [`Plain`] is what makes the rest safe.

use std::mem::{ManuallyDrop, needs_drop};

use bytemuck::Pod;
use zarr_codecs::zeroed_vec;

use super::Encode;
use crate::Result;

/// Writes values over bytes that are all zero.
type Fill<'a> = &'a mut dyn FnMut(&mut [u8]) -> Result<()>;
type BytesMut<T> = fn(&mut [T]) -> &mut [u8];

/// The casts of a type that has no padding.
#[derive(Debug)]
pub struct Plain<T> {
    bytes: fn(&[T]) -> &[u8],
    /// `None` unless every bit pattern is a value.
    bytes_mut: Option<BytesMut<T>>,
    filled: fn(usize, Fill<'_>) -> Result<Vec<T>>,
}

/// The size of `T`, if it has no padding and every bit pattern is one of its values.
pub fn pod_size<T: Encode>() -> Option<usize> {
    T::plain()?.bytes_mut.map(|_| size_of::<T>())
}

impl<T> Plain<T> {
    pub(super) fn bytes<'a>(&self, values: &'a [T]) -> &'a [u8] {
        (self.bytes)(values)
    }

    pub(super) fn bytes_mut<'a>(&self, values: &'a mut [T]) -> Option<&'a mut [u8]> {
        self.bytes_mut.map(|cast| cast(values))
    }

    /// `count` values, whose bytes `fill` writes in place.
    pub(super) fn filled(&self, count: usize, fill: Fill<'_>) -> Result<Vec<T>> {
        (self.filled)(count, fill)
    }

    /// The values that these bytes hold, at any alignment.
    pub(super) fn copied(&self, bytes: &[u8]) -> Result<Vec<T>> {
        self.filled(bytes.len() / size_of::<T>(), &mut |values| {
            values.copy_from_slice(bytes);
            Ok(())
        })
    }
}

impl<T: Pod> Plain<T> {
    pub(super) fn pod() -> Self {
        Self {
            bytes: bytemuck::cast_slice,
            bytes_mut: Some(bytemuck::cast_slice_mut),
            filled: filled_pods,
        }
    }
}

fn filled_pods<T: Pod>(count: usize, fill: Fill<'_>) -> Result<Vec<T>> {
    let mut values = zeroed_vec(count)?;
    fill(bytemuck::cast_slice_mut(&mut values))?;
    Ok(values)
}

impl Plain<bool> {
    /// Bytes become `bool`s only by comparison. `collect` does that within their allocation.
    pub(super) fn bool() -> Self {
        Self {
            bytes: bytemuck::cast_slice,
            bytes_mut: None,
            filled: |count, fill| {
                Ok(filled_pods::<u8>(count, fill)?.into_iter().map(|byte| byte != 0).collect())
            },
        }
    }
}

#[allow(unsafe_code)]
impl<T: Encode, const N: usize> Plain<[T; N]> {
    pub(super) fn array() -> Option<Self> {
        // SAFETY: an array is its items and nothing else, so they may be counted as one member.
        unsafe { Self::composite(&[pod_size::<T>().map(|size| size * N)]) }
    }
}

#[allow(unsafe_code)]
impl<T> Plain<T> {
    /// The casts of a struct, if its members take any bits and leave no padding.
    ///
    /// # Safety
    ///
    /// `members` must hold the [`pod_size`] of each of `T`'s fields, once, and any values of those
    /// fields must make a valid `T`.
    pub unsafe fn composite(members: &[Option<usize>]) -> Option<Self> {
        let size: usize = members.iter().copied().sum::<Option<_>>()?;
        if size != size_of::<T>() || size == 0 || needs_drop::<T>() {
            return None;
        }
        let filled = match align_of::<T>() {
            1 => Self::filled_through::<u8>,
            2 => Self::filled_through::<u16>,
            4 => Self::filled_through::<u32>,
            8 if align_of::<u64>() == 8 => Self::filled_through::<u64>,
            _ => return None,
        };
        Some(Self {
            // SAFETY: the members fill the type, so each of its bytes is initialised.
            bytes: |values| unsafe {
                std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values))
            },
            // SAFETY: as above, and whatever bytes are written leave every member valid.
            bytes_mut: Some(|values| unsafe {
                std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), size_of_val(values))
            }),
            filled,
        })
    }

    /// Only for a `T` that [`Self::composite`] has accepted, and a `Word` of the same alignment.
    fn filled_through<Word: Pod>(count: usize, fill: Fill<'_>) -> Result<Vec<T>> {
        let words_each = size_of::<T>() / size_of::<Word>();
        let words = filled_pods::<Word>(count.saturating_mul(words_each), fill)?;
        let mut words = ManuallyDrop::new(words.into_boxed_slice());
        // SAFETY: the allocation has the alignment of `T` and the size of exactly `count` of them,
        // any bits are a valid `T`, and its old owner is never dropped.
        Ok(unsafe { Vec::from_raw_parts(words.as_mut_ptr().cast(), count, count) })
    }
}
