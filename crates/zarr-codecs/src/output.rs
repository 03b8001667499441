//! Where a codec puts the bytes that it makes.

use std::io::{self, Read};
use std::ops::Range;

use zarr_buffer::AlignedBuffer;

use crate::{CodecError, Size};

/// A buffer that holds no more than the metadata allows.
///
/// It may be scratch memory or the caller's own array, which is how a chunk is decoded in place.
#[derive(Debug)]
pub struct Output<'a> {
    storage: Storage<'a>,
    size: Size,
    written: usize,
    /// The bytes that will be looked at. A codec may leave the others unspecified.
    pub(crate) wanted: Range<usize>,
}

#[derive(Debug)]
enum Storage<'a> {
    Growing(&'a mut AlignedBuffer),
    Fixed(&'a mut [u8]),
    Borrowed(&'a [u8]),
}

impl<'a> Output<'a> {
    pub(crate) fn growing(buffer: &'a mut AlignedBuffer, size: Size) -> Self {
        buffer.clear();
        Self { storage: Storage::Growing(buffer), size, written: 0, wanted: 0..usize::MAX }
    }

    /// For an encoder, whose input is trusted.
    pub(crate) fn unbounded(buffer: &'a mut AlignedBuffer) -> Self {
        Self::growing(buffer, Size::AtMost(u64::MAX))
    }

    pub(crate) fn fixed(memory: &'a mut [u8]) -> Self {
        let size = Size::Exact(memory.len() as u64);
        Self { storage: Storage::Fixed(memory), size, written: 0, wanted: 0..usize::MAX }
    }

    /// How long the metadata says the result is.
    pub fn size(&self) -> Size {
        self.size
    }

    /// What has been written so far.
    pub fn written(&self) -> &[u8] {
        let all: &[u8] = match &self.storage {
            Storage::Growing(buffer) => buffer,
            Storage::Fixed(memory) => memory,
            Storage::Borrowed(bytes) => bytes,
        };
        &all[..self.written]
    }

    /// Room for `length` more bytes, with unspecified contents. Follow it with
    /// [`advance`](Self::advance).
    ///
    /// A length past [`size`](Self::size) is refused before anything is allocated, so a length
    /// that a chunk claims can be passed as it is.
    pub fn spare(&mut self, length: usize) -> Result<&mut [u8], CodecError> {
        let end = self.written.saturating_add(length);
        if end as u64 > self.size.max() {
            return Err(self.overrun(end));
        }
        match &mut self.storage {
            Storage::Growing(buffer) => {
                buffer.resize(self.written)?;
                buffer.resize(end)?;
                Ok(&mut buffer[self.written..])
            }
            Storage::Fixed(memory) => Ok(&mut memory[self.written..end]),
            Storage::Borrowed(_) => {
                Err(CodecError::mismatch("nothing can follow bytes that were lent"))
            }
        }
    }

    /// Counts the first `length` bytes of the last [`spare`](Self::spare) as written.
    pub fn advance(&mut self, length: usize) {
        self.written += length;
    }

    /// Appends `bytes`.
    pub fn extend(&mut self, bytes: &[u8]) -> Result<(), CodecError> {
        self.spare(bytes.len())?.copy_from_slice(bytes);
        self.advance(bytes.len());
        Ok(())
    }

    /// Ends the result with `bytes`, without copying them if they are all of it.
    pub fn lend(&mut self, bytes: &'a [u8]) -> Result<(), CodecError> {
        if self.written > 0 || matches!(self.storage, Storage::Fixed(_)) {
            return self.extend(bytes);
        }
        (self.storage, self.written) = (Storage::Borrowed(bytes), bytes.len());
        Ok(())
    }

    /// Appends all that `reader` gives. A failure to read counts as damage.
    pub fn read_from(&mut self, mut reader: impl Read) -> Result<(), CodecError> {
        const FIRST_STEP: usize = 64 << 10;
        loop {
            let allowed = self.size.max() - self.written as u64;
            let step = allowed.min(self.written.max(FIRST_STEP) as u64) as usize;
            // With no room left, one more byte shows whether the stream has ended.
            let room = if step == 0 { &mut [0][..] } else { self.spare(step)? };
            match reader.read(room) {
                Ok(0) => return Ok(()),
                Ok(_) if step == 0 => return Err(self.overrun(self.written + 1)),
                Ok(length) => self.advance(length),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(CodecError::damaged(error)),
            }
        }
    }

    fn overrun(&self, length: usize) -> CodecError {
        CodecError::damaged(format_args!("expected {}, found {length} or more", self.size))
    }

    /// The result, once its length has been checked.
    pub(crate) fn finish(self) -> Result<&'a [u8], CodecError> {
        self.size.check(self.written as u64)?;
        let all: &[u8] = match self.storage {
            Storage::Growing(buffer) => buffer,
            Storage::Fixed(memory) => memory,
            Storage::Borrowed(bytes) => bytes,
        };
        Ok(&all[..self.written])
    }
}

impl io::Write for Output<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.extend(bytes).map_err(io::Error::other)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
