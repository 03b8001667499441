//! Encoding a Blosc chunk. Blocks have the sizes that c-blosc gives them, so that equal settings
//! compress equally well.

use super::header::{HEADER_LEN, Header, MAX_LEN, MIN_STREAM_LEN, WORD, can_split};
use super::workspace::Workspace;
use super::{Blosc, Compressor, Shuffle, shuffle};
use crate::CodecError;
use crate::compress::checks::StreamError;

const KIB: usize = 1024;
/// By level, the automatic length of a block for the fast compressors, and for the thorough ones.
const FAST_BLOCK_KIB: [usize; 10] = [8, 16, 32, 64, 128, 128, 256, 256, 256, 256];
const THOROUGH_BLOCK_KIB: [usize; 10] = [16, 32, 64, 128, 256, 256, 512, 512, 512, 1024];
/// c-blosc refuses to read longer blocks.
const MAX_BLOCK_LEN: usize = (i32::MAX as usize - 255 * WORD) / 3;

impl Blosc {
    /// The room that encoding `len` bytes needs.
    pub(super) fn room(len: usize) -> Result<usize, CodecError> {
        if len > MAX_LEN {
            return Err(CodecError::unrepresentable(format!(
                "a chunk has {len} bytes, and Blosc holds at most {MAX_LEN}"
            )));
        }
        Ok(HEADER_LEN + len)
    }

    /// Encodes into [enough room](Self::room), and returns the length.
    pub(super) fn write(
        &self,
        input: &[u8],
        room: &mut [u8],
        workspace: &mut Workspace,
    ) -> Result<usize, StreamError> {
        let mut header = self.header(input.len());
        let worthwhile = self.level > 0 && input.len() >= MIN_STREAM_LEN;
        let compressed =
            if worthwhile { self.write_blocks(&header, input, room, workspace)? } else { None };
        header.verbatim = compressed.is_none();
        header.stored_len = compressed.unwrap_or(HEADER_LEN + input.len());
        if header.verbatim {
            room[HEADER_LEN..].copy_from_slice(input);
        }
        room[..HEADER_LEN].copy_from_slice(&header.to_bytes());
        Ok(header.stored_len)
    }

    fn header(&self, len: usize) -> Header {
        let Self { compressor, shuffle, .. } = *self;
        // Elements too large for the header count as single bytes.
        let width = u8::try_from(self.typesize).map_or(1, usize::from);
        let splits = |block_len| compressor != Compressor::Zstd && can_split(width, block_len);
        let thorough =
            matches!(compressor, Compressor::Lz4Hc | Compressor::Zlib | Compressor::Zstd);
        let mut block_len = match self.blocksize {
            0 if len < 32 * KIB => len,
            0 => {
                KIB * if thorough { THOROUGH_BLOCK_KIB } else { FAST_BLOCK_KIB }
                    [usize::from(self.level)]
            }
            chosen => (chosen as usize).clamp(MIN_STREAM_LEN, MAX_BLOCK_LEN),
        };
        if splits(block_len) {
            // That length then applies to each stream.
            block_len = (block_len.min(256 * KIB) * width).clamp(64 * KIB, 1024 * KIB);
        }
        block_len = block_len.min(len).max(1);
        if block_len > width {
            block_len -= block_len % width;
        }
        let split = splits(block_len);
        Header { compressor, shuffle, verbatim: false, split, width, len, block_len, stored_len: 0 }
    }

    /// Writes the offsets and the blocks, and returns where they end, if they fit in `room`.
    fn write_blocks(
        &self,
        header: &Header,
        input: &[u8],
        room: &mut [u8],
        workspace: &mut Workspace,
    ) -> Result<Option<usize>, StreamError> {
        let Workspace { shuffled, planes, inner } = workspace;
        let put_word = |room: &mut [u8], at: usize, word: usize| {
            room[at..at + WORD].copy_from_slice(&(word as u32).to_le_bytes());
        };
        let mut end = HEADER_LEN + header.block_count() * WORD;
        for (index, block) in input.chunks(header.block_len).enumerate() {
            put_word(room, HEADER_LEN + index * WORD, end);
            let len = block.len();
            let block = match header.block_shuffle(len) {
                Shuffle::None => block,
                Shuffle::Bytes => {
                    shuffle::shuffle(header.width, block, shuffled.get(len)?);
                    shuffled.get(len)?
                }
                Shuffle::Bits => {
                    shuffle::bit_shuffle(header.width, block, planes.get(len)?, shuffled.get(len)?);
                    shuffled.get(len)?
                }
            };
            for part in block.chunks(len / header.streams(len)) {
                let Some(free) = room.get_mut(end + WORD..) else { return Ok(None) };
                // A stream as long as its data would be taken for the data itself.
                let limit = free.len().min(part.len() - 1);
                let written =
                    match inner.compress(self.compressor, self.level, part, &mut free[..limit])? {
                        Some(written) => written,
                        None if free.len() < part.len() => return Ok(None),
                        None => {
                            free[..part.len()].copy_from_slice(part);
                            part.len()
                        }
                    };
                put_word(room, end, written);
                end += WORD + written;
            }
        }
        Ok(Some(end))
    }
}
