//! Decoding a Blosc chunk, whole or a block at a time.

use std::ops::Range;

use super::header::{HEADER_LEN, Header, MAX_STREAMS, WORD};
use super::workspace::{Workspace, max_ratio};
use super::{Shuffle, shuffle};
use crate::CodecError;
use crate::compress::checks::check_claim;

/// The stored streams of a block, then empty ones.
type Streams<'a> = [&'a [u8]; MAX_STREAMS];

/// A stored chunk whose header agrees with its length. Its blocks decode independently.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Chunk<'a> {
    header: Header,
    stored: &'a [u8],
}

impl<'a> Chunk<'a> {
    pub(crate) fn parse(stored: &'a [u8]) -> Result<Self, CodecError> {
        let present = stored.len();
        let Some(header) = stored.first_chunk() else {
            return Err(CodecError::damaged(format!(
                "{present} bytes are too few for the {HEADER_LEN}-byte header"
            )));
        };
        let header = Header::parse(header)?;
        if header.stored_len != present {
            return Err(CodecError::damaged(format!(
                "the header says that {} bytes are stored, and {present} are",
                header.stored_len
            )));
        }
        let body = present - HEADER_LEN;
        if if header.verbatim { body != header.len } else { body / WORD < header.block_count() } {
            return Err(CodecError::damaged(format!(
                "the header claims {} decoded bytes, which the {body} after it do not hold",
                header.len
            )));
        }
        check_claim(header.len as u64, present, max_ratio(header.compressor))?;
        Ok(Self { header, stored })
    }

    /// The decoded length that the header claims. Compare it with the metadata before allocating.
    pub(crate) fn decoded_len(&self) -> usize {
        self.header.len
    }

    /// The inner compressor that the header names.
    pub(super) fn compressor(&self) -> super::Compressor {
        self.header.compressor
    }

    /// The decoded bytes, if they were stored as they are.
    pub(crate) fn verbatim(&self) -> Option<&'a [u8]> {
        self.header.verbatim.then(|| &self.stored[HEADER_LEN..])
    }

    /// The indices of the blocks that hold a range of the decoded bytes.
    pub(crate) fn blocks(&self, bytes: Range<usize>) -> Range<usize> {
        bytes.start / self.header.block_len..bytes.end.div_ceil(self.header.block_len)
    }

    /// Where a block lies in the decoded bytes.
    pub(crate) fn block_range(&self, index: usize) -> Range<usize> {
        self.header.block_range(index)
    }

    /// Checks that each block's streams lie in the chunk.
    pub(super) fn check_blocks(&self) -> Result<(), CodecError> {
        let count = if self.header.verbatim { 0 } else { self.header.block_count() };
        (0..count).try_for_each(|index| self.checked_streams(index).map(drop))
    }

    /// Decodes one block into `block`, which is as long as [its range](Self::block_range).
    pub(crate) fn decode_block(
        &self,
        index: usize,
        block: &mut [u8],
        workspace: &mut Workspace,
    ) -> Result<(), CodecError> {
        let Header { compressor, width, .. } = self.header;
        let len = block.len();
        debug_assert_eq!(len, self.block_range(index).len());
        if let Some(bytes) = self.verbatim() {
            block.copy_from_slice(&bytes[self.block_range(index)]);
            return Ok(());
        }
        let (streams, count) = self.checked_streams(index)?;
        let stream_len = len / count;

        let shuffle = self.header.block_shuffle(len);
        // Where each stream is a plane, one that was stored as it is need not be copied first.
        let streams_are_planes = shuffle == Shuffle::Bytes && count == width;
        let Workspace { shuffled, planes, inner } = workspace;
        let target = if shuffle == Shuffle::None { &mut *block } else { shuffled.get(len)? };
        for (stream, part) in streams.iter().zip(target.chunks_exact_mut(stream_len)) {
            if stream.len() != stream_len {
                inner.decompress(compressor, stream, part)?;
            } else if !streams_are_planes {
                part.copy_from_slice(stream);
            }
        }
        match shuffle {
            Shuffle::None => {}
            Shuffle::Bytes if streams_are_planes => {
                let decoded = &*shuffled.get(len)?;
                let plane = |j: usize| match streams[j] {
                    stream if stream.len() == stream_len => stream,
                    _ => &decoded[j * stream_len..][..stream_len],
                };
                shuffle::join(width, plane, block);
            }
            Shuffle::Bytes => shuffle::unshuffle(width, shuffled.get(len)?, block),
            Shuffle::Bits => {
                shuffle::bit_unshuffle(width, shuffled.get(len)?, planes.get(len)?, block)
            }
        }
        Ok(())
    }

    /// The stored streams of a block, and their number.
    fn checked_streams(&self, index: usize) -> Result<(Streams<'a>, usize), CodecError> {
        let len = self.block_range(index).len();
        let count = self.header.streams(len);
        match self.streams(index, count) {
            Some(streams) if len.is_multiple_of(count) => Ok((streams, count)),
            _ => Err(CodecError::damaged(format!(
                "the offset or lengths of block {index} do not fit the chunk"
            ))),
        }
    }

    fn streams(&self, index: usize, count: usize) -> Option<Streams<'a>> {
        let word =
            |bytes: &[u8]| bytes.first_chunk().map(|word| u32::from_le_bytes(*word) as usize);
        let offset = word(&self.stored[HEADER_LEN + index * WORD..])?;
        if offset < HEADER_LEN + self.header.block_count() * WORD {
            return None;
        }
        let mut rest = self.stored.get(offset..)?;
        let mut streams = [&[][..]; MAX_STREAMS];
        for stream in &mut streams[..count] {
            let len = word(rest.split_off(..WORD)?).filter(|&len| len > 0)?;
            *stream = rest.split_off(..len)?;
        }
        Some(streams)
    }
}
