//! One version of a value, read in ranges.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use crate::{Bytes, Error, ErrorKind, Result, Version};

/// One version of a value, from [`Store::open`](crate::Store::open).
///
/// Reads never mix versions: if the key is replaced or deleted meanwhile, they go on returning
/// the old bytes, or fail with [`ErrorKind::Changed`]. Many threads may read at once.
pub trait Blob: Send + Sync {
    /// The length of the value in bytes.
    fn size(&self) -> u64;

    /// Fills all of `into` with the bytes from `offset` on, or fails with
    /// [`ErrorKind::OutOfRange`] if there are too few.
    fn read_at(&self, offset: u64, into: &mut [u8]) -> Result<()>;

    /// The whole value, if it is already in memory.
    fn as_bytes(&self) -> Option<&[u8]> {
        None
    }

    /// What tells this storing of the value from every other, if that can be had with no request.
    /// What has been learnt from one blob then holds for another of the same key and version.
    fn version(&self) -> Option<Version> {
        None
    }

    /// The whole value, which is read unless it is already in memory.
    fn read_all(&self) -> Result<Cow<'_, [u8]>> {
        match self.as_bytes() {
            Some(bytes) => Ok(bytes.into()),
            None => read_range(self, 0..self.size()).map(Cow::from),
        }
    }
}

impl fmt::Debug for dyn Blob + '_ {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Blob").field("size", &self.size()).finish_non_exhaustive()
    }
}

/// A [`Blob`] over bytes in memory.
#[derive(Clone, Debug)]
pub struct MemoryBlob {
    key: String,
    bytes: Bytes,
}

impl MemoryBlob {
    /// Wraps `bytes` without copying them. Errors name `key`.
    pub fn new(key: &str, bytes: impl Into<Bytes>) -> Self {
        Self { key: key.to_owned(), bytes: bytes.into() }
    }
}

impl Blob for MemoryBlob {
    fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        check_range(&self.key, self.size(), offset, into.len())?;
        into.copy_from_slice(&self.bytes[offset as usize..][..into.len()]);
        Ok(())
    }

    fn as_bytes(&self) -> Option<&[u8]> {
        Some(&self.bytes)
    }
}

pub(crate) fn read_range(blob: &(impl Blob + ?Sized), range: Range<u64>) -> Result<Vec<u8>> {
    let length = range.end - range.start;
    let mut bytes = allocate("", length)?;
    bytes.resize(length as usize, 0);
    blob.read_at(range.start, &mut bytes).map(|()| bytes)
}

pub(crate) fn check_range(key: &str, size: u64, offset: u64, length: usize) -> Result<()> {
    if offset.checked_add(length as u64).is_some_and(|end| end <= size) {
        return Ok(());
    }
    let message = format!("cannot read {length} bytes at offset {offset} of {size} bytes");
    Err(Error::new(ErrorKind::OutOfRange, key, message))
}

/// An empty buffer with room for `size` bytes.
pub(crate) fn allocate(key: &str, size: u64) -> Result<Vec<u8>> {
    let mut buffer = Vec::new();
    if usize::try_from(size).is_ok_and(|size| buffer.try_reserve_exact(size).is_ok()) {
        return Ok(buffer);
    }
    Err(Error::new(ErrorKind::TooLarge, key, format!("its {size} bytes do not fit in memory")))
}

/// The length of `parts` end to end.
pub(crate) fn total_size(parts: &[&[u8]]) -> u64 {
    parts.iter().fold(0, |size, part| size.saturating_add(part.len() as u64))
}
