//! Byte buffers that are cheap to get and free to reuse.
//!
//! Page faults cost more than most codecs. So memory is asked for already zeroed, which costs
//! nothing until it is touched, comes in huge pages where it can, and is never cleared again.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;

use crate::Error;

const CACHE_LINE: usize = 64;
const PAGE: usize = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;

/// A vector of zeros to decode into, in huge pages where the system gives them on request.
///
/// Unlike `vec![0; len]`, it reports a failed allocation instead of aborting.
pub fn zeroed_vec<T: Pod>(len: usize) -> Result<Vec<T>, Error> {
    let mut zeros = bytemuck::try_zeroed_vec(len)
        .map_err(|()| Error::out_of_memory(len as u128 * size_of::<T>() as u128))?;
    ask_for_huge_pages(bytemuck::cast_slice_mut(&mut zeros));
    Ok(zeros)
}

/// An empty vector with room for `capacity` items, or an error if there is no memory for them.
pub fn reserved_vec<T>(capacity: usize) -> Result<Vec<T>, Error> {
    let mut items = Vec::new();
    let bytes = capacity as u128 * size_of::<T>() as u128;
    items.try_reserve_exact(capacity).map_err(|_| Error::out_of_memory(bytes))?;
    Ok(items)
}

/// A copy of `bytes`, or an error if there is no memory for one.
#[inline]
pub fn copy_of(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    let mut copy = reserved_vec(bytes.len())?;
    copy.extend_from_slice(bytes);
    Ok(copy)
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn ask_for_huge_pages(memory: &mut [u8]) {
    let skip = memory.as_ptr().align_offset(HUGE_PAGE).min(memory.len());
    let pages = &mut memory[skip..];
    let length = pages.len() / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the range lies in memory that we own, and this advice leaves its contents as they
        // are. A refusal costs only speed.
        unsafe { libc::madvise(pages.as_mut_ptr().cast(), length, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages(_memory: &mut [u8]) {}

/// A growable run of bytes, aligned for any type of element. What it grows into holds zeros or
/// earlier contents.
#[derive(Default)]
pub struct AlignedBuffer {
    storage: Vec<u8>,
    start: usize,
    len: usize,
}

impl AlignedBuffer {
    /// The length that it can have without a new allocation.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.storage.len() - self.start
    }

    /// Sets the length to zero, and keeps the memory.
    #[inline]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Sets the length, keeping the bytes that are there.
    #[inline]
    pub fn resize(&mut self, len: usize) -> Result<(), Error> {
        if len > self.capacity() {
            self.grow(len.max(self.len.saturating_mul(2)))?;
        }
        self.len = len;
        Ok(())
    }

    /// Sets the length of a buffer that is about to be overwritten.
    #[inline]
    pub fn reset(&mut self, len: u64) -> Result<&mut [u8], Error> {
        self.clear();
        if self.storage.is_empty() && len == 0 {
            // Even no bytes must be aligned to be cast to elements.
            self.grow(1)?;
        }
        self.resize(usize::try_from(len).map_err(|_| Error::out_of_memory(len))?)?;
        Ok(self)
    }

    /// Appends `bytes`.
    #[inline]
    pub fn extend(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let end = self.len;
        self.resize(end + bytes.len())?;
        self[end..].copy_from_slice(bytes);
        Ok(())
    }

    #[cold]
    fn grow(&mut self, capacity: usize) -> Result<(), Error> {
        let alignment = match capacity {
            _ if capacity >= HUGE_PAGE / 2 => HUGE_PAGE,
            // A long copy is slow if it lands a little further into its page than it starts.
            _ if capacity >= 4 * PAGE => PAGE,
            _ => CACHE_LINE,
        };
        let padded = capacity.div_ceil(alignment).saturating_add(1).saturating_mul(alignment);
        let mut storage = zeroed_vec::<u8>(padded).map_err(|_| Error::out_of_memory(capacity))?;
        let start = storage.as_ptr().align_offset(alignment);
        storage[start..][..self.len].copy_from_slice(self);
        (self.storage, self.start) = (storage, start);
        Ok(())
    }
}

impl Clone for AlignedBuffer {
    fn clone(&self) -> Self {
        let mut storage = vec![0; self.len + CACHE_LINE];
        let start = storage.as_ptr().align_offset(CACHE_LINE);
        storage[start..][..self.len].copy_from_slice(self);
        Self { storage, start, len: self.len }
    }
}

impl Deref for AlignedBuffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.storage[self.start..][..self.len]
    }
}

impl DerefMut for AlignedBuffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.storage[self.start..][..self.len]
    }
}

impl std::fmt::Debug for AlignedBuffer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "AlignedBuffer({} bytes)", self.len)
    }
}

#[test]
fn memory_in_huge_pages_is_zero_from_end_to_end() {
    let zeros = zeroed_vec::<u64>(3 * HUGE_PAGE / 8 + 1).unwrap();
    assert!(zeros == vec![0; 3 * HUGE_PAGE / 8 + 1]);
}
