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
use crate::array::Zeros;

type FromBytes<T> = fn(Vec<u8>) -> Vec<T>;
type BytesMut<T> = fn(&mut [T]) -> &mut [u8];

/// The casts of a type that has no padding.
#[derive(Debug)]
pub struct Plain<T> {
    bytes: fn(&[T]) -> &[u8],
    /// `None` unless every bit pattern is a value.
    bytes_mut: Option<BytesMut<T>>,
    zeroed: fn(usize) -> Result<Vec<T>>,
    /// Set instead of `bytes_mut` for a type of one byte. It converts within the allocation.
    from_bytes: Option<FromBytes<T>>,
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

    /// Memory for `count` values, to be filled in place.
    pub(super) fn zeroed(&self, count: usize) -> Result<Zeros<Vec<T>>> {
        Ok(match self.from_bytes {
            Some(_) => Zeros::Bytes(zeroed_vec(count)?),
            None => Zeros::Values((self.zeroed)(count)?),
        })
    }

    /// The values in that memory, once it is filled.
    pub(super) fn values(&self, filled: Zeros<Vec<T>>) -> Vec<T> {
        match filled {
            Zeros::Values(values) => values,
            Zeros::Bytes(bytes) => self.from_bytes.map_or_else(Vec::new, |convert| convert(bytes)),
        }
    }

    pub(super) fn bytes_of<'a>(&self, zeros: &'a mut Zeros<Vec<T>>) -> &'a mut [u8] {
        match zeros {
            Zeros::Values(values) => self.bytes_mut(values).unwrap_or_default(),
            Zeros::Bytes(bytes) => bytes,
        }
    }

    /// The values that these bytes hold, at any alignment.
    pub(super) fn copied(&self, bytes: &[u8]) -> Result<Vec<T>> {
        let mut zeros = self.zeroed(bytes.len() / size_of::<T>())?;
        self.bytes_of(&mut zeros).copy_from_slice(bytes);
        Ok(self.values(zeros))
    }
}

impl<T: Pod> Plain<T> {
    pub(super) fn pod() -> Self {
        Self {
            bytes: bytemuck::cast_slice,
            bytes_mut: Some(bytemuck::cast_slice_mut),
            zeroed: |count| Ok(zeroed_vec(count)?),
            from_bytes: None,
        }
    }
}

impl Plain<bool> {
    /// Bytes become `bool`s only by comparison. `collect` does that within their allocation.
    pub(super) fn bool() -> Self {
        Self {
            bytes: bytemuck::cast_slice,
            bytes_mut: None,
            zeroed: |count| Ok(vec![false; count]),
            from_bytes: Some(|bytes| bytes.into_iter().map(|byte| byte != 0).collect()),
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
        let zeroed = match align_of::<T>() {
            1 => Self::zeroed_through::<u8>,
            2 => Self::zeroed_through::<u16>,
            4 => Self::zeroed_through::<u32>,
            8 if align_of::<u64>() == 8 => Self::zeroed_through::<u64>,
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
            zeroed,
            from_bytes: None,
        })
    }

    /// Only for a `T` that [`Self::composite`] has accepted, and a `Word` of the same alignment.
    fn zeroed_through<Word: Pod>(count: usize) -> Result<Vec<T>> {
        let words_each = size_of::<T>() / size_of::<Word>();
        let words = zeroed_vec::<Word>(count.saturating_mul(words_each))?;
        let mut words = ManuallyDrop::new(words.into_boxed_slice());
        // SAFETY: the allocation has the alignment of `T` and the size of exactly `count` of them,
        // any bits are a valid `T`, and its old owner is never dropped.
        Ok(unsafe { Vec::from_raw_parts(words.as_mut_ptr().cast(), count, count) })
    }
}
