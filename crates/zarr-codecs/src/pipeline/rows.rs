//! Encoding a large chunk from its rows, where they lie in the caller's buffer.
//!
//! Putting them together first would take the chunk to memory and back.

use zarr_buffer::Swap;

use super::encode::{Emit, wrap};
use super::stream::MIN_STREAMED_BYTES;
use super::{Codecs, Encoding, Pipeline, Serializer, bytes};
use crate::{BytesToBytes, CodecError, ElementsRef, Output, Scratch, Source};

/// Shorter rows are copied faster than they are handed on.
const MIN_ROW_BYTES: usize = 256;

impl Pipeline {
    /// What [`encode`](Self::encode) would store, in parts of the buffer of `source`, if that is a
    /// large chunk which needs no encoding.
    pub fn as_stored<'a>(&self, source: &Source<'a>) -> Option<Vec<&'a [u8]>> {
        self.wrappers_of_memory().filter(|wrappers| wrappers.is_empty())?;
        self.rows(source)
    }

    /// Encodes a large chunk from its rows, if that can be done, and says whether it did.
    pub(super) fn encode_rows(
        &self,
        source: &Source<'_>,
        scratch: &mut Scratch,
        emit: Emit<'_>,
    ) -> Result<bool, CodecError> {
        let Some([Encoding { codec, .. }, later @ ..]) = self.wrappers_of_memory() else {
            return Ok(false);
        };
        let Some(rows) = self.rows(source).filter(|rows| rows.len() > 1) else { return Ok(false) };
        scratch.with_buffer(|buffer, scratch| {
            let mut output = Output::unbounded(buffer);
            let is_encoded = codec.blame(codec.step.encode_parts(&rows, &mut output, scratch))?;
            if is_encoded {
                wrap(later, output.written(), scratch, emit)?;
            }
            Ok(is_encoded)
        })
    }

    /// The codecs from bytes to bytes, if they are given a large chunk as it is in memory.
    fn wrappers_of_memory(&self) -> Option<&[Encoding<Box<dyn BytesToBytes>>]> {
        let Codecs::Serialized(serializer, wrappers) = &self.0.codecs else { return None };
        let Serializer::Bytes(item) = &serializer.codec.step else { return None };
        let is_large = serializer.produces.size().max() >= MIN_STREAMED_BYTES;
        (is_large && bytes::plain_swap(item) == Some(Swap::None)).then_some(wrappers)
    }

    /// A chunk that is refused, or holds only the fill value, is left to the usual way.
    fn rows<'a>(&self, source: &Source<'a>) -> Option<Vec<&'a [u8]>> {
        let chunk = self.chunk();
        self.check_limit().ok().and(source.check_fits(chunk).ok())?;
        let rows = source.as_rows(chunk.shape(), MIN_ROW_BYTES)?;
        let is_fill = |row: &&[u8]| {
            let row = ElementsRef::from_bytes(row, chunk.data_type());
            row.is_ok_and(|it| it.are_all(chunk.fill_value().bytes()))
        };
        (!rows.iter().all(is_fill)).then_some(rows)
    }
}
