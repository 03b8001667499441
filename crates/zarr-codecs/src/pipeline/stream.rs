//! Decompressing a large chunk slab by slab.
//!
//! Taken whole, such a chunk is written out to main memory and read back, which can take longer
//! than decompressing it.

use std::io::{self, Read};
use std::ops::Range;

use super::decode::Wrapper;
use super::slabs::{Slab, Slabs};
use crate::{CodecError, Scratch, Size, Target};
use zarr_buffer::Swap;

/// A smaller chunk stays in the cache as it is.
pub(super) const MIN_STREAMED_BYTES: u64 = 8 << 20;

/// The bytes that a codec decodes, in order.
pub(super) struct Stream<'a> {
    wrapper: &'a Wrapper,
    reader: Box<dyn Read + 'a>,
    buffer: &'a mut [u8],
    position: u64,
    size: u64,
}

impl Wrapper {
    /// Lends `then` the stream that `input` decodes to, and reads whatever it leaves, so that no
    /// damage goes unseen. Gives `false` at once if the chunk is better decoded whole.
    pub(super) fn stream<E: From<CodecError>>(
        &self,
        input: &[u8],
        slabs: &Slabs<'_>,
        scratch: &mut Scratch,
        then: impl FnOnce(&mut Stream<'_>) -> Result<(), E>,
    ) -> Result<bool, E> {
        let size = slabs.chunk_size();
        if size < MIN_STREAMED_BYTES {
            return Ok(false);
        }
        scratch.with_bytes(slabs.size(), |buffer, scratch| {
            let Some(reader) = self.codec.step.reader(input, size, scratch) else {
                return Ok(false);
            };
            let mut stream = Stream { wrapper: self, reader, buffer, position: 0, size };
            then(&mut stream)?;
            Ok(stream.finish().map(|()| true)?)
        })
    }
}

impl Stream<'_> {
    /// The next `length` bytes, which are no more than a slab.
    pub(super) fn next(&mut self, length: usize) -> Result<&[u8], CodecError> {
        let mut filled = 0;
        while filled < length {
            let count = self.read(filled..length)?;
            if count == 0 {
                self.check_size()?;
            }
            filled += count;
        }
        Ok(&self.buffer[..length])
    }

    pub(super) fn copy_to(
        &mut self,
        target: Target<'_>,
        slabs: &Slabs<'_>,
        swap: Swap,
    ) -> Result<(), CodecError> {
        for Slab { span, bytes, target } in slabs.split(target) {
            self.skip_to(bytes.start)?;
            let items = self.next((bytes.end - bytes.start) as usize)?;
            target.copy_from(items, &slabs.shape, span.start, swap)?;
        }
        Ok(())
    }

    fn skip_to(&mut self, position: u64) -> Result<(), CodecError> {
        while self.position < position {
            self.next((position - self.position).min(self.buffer.len() as u64) as usize)?;
        }
        Ok(())
    }

    fn finish(mut self) -> Result<(), CodecError> {
        self.skip_to(self.size)?;
        self.read(0..1)?;
        self.check_size()
    }

    /// Reads into this part of the buffer, and says how many bytes came.
    fn read(&mut self, room: Range<usize>) -> Result<usize, CodecError> {
        let cause = |error: io::Error| error.downcast().unwrap_or_else(CodecError::damaged);
        let count = self.reader.read(&mut self.buffer[room]).map_err(cause);
        self.wrapper.codec.blame(count).inspect(|&count| self.position += count as u64)
    }

    fn check_size(&self) -> Result<(), CodecError> {
        self.wrapper.codec.blame(Size::Exact(self.size).check(self.position))
    }
}
