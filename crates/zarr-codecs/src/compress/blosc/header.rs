//! The 16 bytes that open a [Blosc chunk](https://github.com/Blosc/c-blosc/blob/v1.21.6/README_CHUNK_FORMAT.rst).
//!
//! | Bytes | Meaning |
//! | --- | --- |
//! | 0, 1 | Versions of the chunk format and of the inner compressor's |
//! | 2 | Flags, with the inner compressor in the top three bits |
//! | 3 | Size of an element |
//! | 4, 8, 12 | Little-endian lengths: decoded, of a decoded block, and stored |
//!
//! Unless the data is stored verbatim, the offset of each block follows. A block is one stream, or one
//! for each byte of an element. A stream is a length and that many bytes, which are compressed unless
//! the length is the decoded one. Lengths and offsets have 32 bits.

use std::ops::Range;

use super::{Compressor, Shuffle};
use crate::CodecError;

pub(super) const HEADER_LEN: usize = 16;
/// The size of a length or an offset.
pub(super) const WORD: usize = 4;
/// Lengths are signed, and the stored one includes the header.
pub(super) const MAX_LEN: usize = i32::MAX as usize - HEADER_LEN;
/// Blocks are not split into more streams than this, nor into shorter ones than [`MIN_STREAM_LEN`].
pub(super) const MAX_STREAMS: usize = 16;
pub(super) const MIN_STREAM_LEN: usize = 128;

const VERSION: u8 = 2;
const INNER_VERSION: u8 = 1;

const BYTE_SHUFFLE: u8 = 1 << 0;
const VERBATIM: u8 = 1 << 1;
const BIT_SHUFFLE: u8 = 1 << 2;
const RESERVED: u8 = 1 << 3;
const UNSPLIT: u8 = 1 << 4;
const FORMAT_SHIFT: u8 = 5;

/// LZ4 and LZ4HC write one format, so they share a number.
const FORMATS: [(u8, Compressor); 6] = [
    (0, Compressor::BloscLz),
    (1, Compressor::Lz4),
    (1, Compressor::Lz4Hc),
    (2, Compressor::Snappy),
    (3, Compressor::Zlib),
    (4, Compressor::Zstd),
];

#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    pub(super) compressor: Compressor,
    pub(super) shuffle: Shuffle,
    pub(super) verbatim: bool,
    pub(super) split: bool,
    /// The size of an element, from 1 to 255.
    pub(super) width: usize,
    pub(super) len: usize,
    /// At least 1.
    pub(super) block_len: usize,
    pub(super) stored_len: usize,
}

impl Header {
    pub(super) fn parse(bytes: &[u8; HEADER_LEN]) -> Result<Self, CodecError> {
        let [version, inner_version, flags, width, ..] = *bytes;
        let word = |index: usize| u32::from_le_bytes(bytes.as_chunks().0[index]) as usize;
        let (len, block_len) = (word(1), word(2));
        if version != VERSION {
            let message = format!(
                "the header gives format version {version}, and Blosc 1 chunks have version {VERSION}"
            );
            // Blosc 2 uses the next few numbers.
            return Err(if (3..=6).contains(&version) {
                CodecError::unsupported(message)
            } else {
                CodecError::damaged(message)
            });
        }
        let format = FORMATS.iter().find(|(number, _)| *number == flags >> FORMAT_SHIFT);
        let Some(&(_, compressor)) =
            format.filter(|_| inner_version == INNER_VERSION && flags & RESERVED == 0)
        else {
            return Err(CodecError::damaged(format!(
                "the header's flags {flags:#04x} and compressor version {inner_version} name no Blosc 1 format"
            )));
        };
        if width == 0 || (block_len == 0 && len > 0) || len > MAX_LEN {
            return Err(CodecError::damaged(format!(
                "the header's sizes are impossible: {len} bytes in blocks of {block_len} and elements of {width}"
            )));
        }
        let shuffle = match (flags & BYTE_SHUFFLE != 0 && width > 1, flags & BIT_SHUFFLE != 0) {
            (true, _) => Shuffle::Bytes,
            (false, true) => Shuffle::Bits,
            (false, false) => Shuffle::None,
        };
        let (verbatim, split) = (flags & VERBATIM != 0, flags & UNSPLIT == 0);
        let (width, block_len) = (width.into(), block_len.max(1));
        Ok(Self {
            compressor,
            shuffle,
            verbatim,
            split,
            width,
            len,
            block_len,
            stored_len: word(3),
        })
    }

    pub(super) fn to_bytes(self) -> [u8; HEADER_LEN] {
        let format = FORMATS
            .iter()
            .find(|(_, compressor)| *compressor == self.compressor)
            .map_or(0, |entry| entry.0);
        let flag = |bit: u8, set: bool| if set { bit } else { 0 };
        let flags = format << FORMAT_SHIFT
            | flag(BYTE_SHUFFLE, self.shuffle == Shuffle::Bytes)
            | flag(BIT_SHUFFLE, self.shuffle == Shuffle::Bits)
            | flag(VERBATIM, self.verbatim)
            | flag(UNSPLIT, !self.split);
        let [len, block_len, stored_len] =
            [self.len, self.block_len, self.stored_len].map(|n| (n as u32).to_le_bytes());
        bytemuck::cast([
            [VERSION, INNER_VERSION, flags, self.width as u8],
            len,
            block_len,
            stored_len,
        ])
    }

    pub(super) fn block_count(&self) -> usize {
        self.len.div_ceil(self.block_len)
    }

    /// Where a block lies in the decoded bytes. The last may be short.
    pub(super) fn block_range(&self, index: usize) -> Range<usize> {
        let start = index * self.block_len;
        start..start + self.block_len.min(self.len - start)
    }

    /// The number of streams in a block of `len` bytes.
    pub(super) fn streams(&self, len: usize) -> usize {
        // Chunks from before the flag existed have it clear even where they were not split.
        if self.split && len == self.block_len && can_split(self.width, len) {
            self.width
        } else {
            1
        }
    }

    /// The shuffle that changes a block of `len` bytes.
    pub(super) fn block_shuffle(&self, len: usize) -> Shuffle {
        match self.shuffle {
            Shuffle::Bytes if self.width > 1 => Shuffle::Bytes,
            Shuffle::Bits if super::shuffle::has_bit_rows(self.width, len) => Shuffle::Bits,
            _ => Shuffle::None,
        }
    }
}

pub(super) fn can_split(width: usize, block_len: usize) -> bool {
    width <= MAX_STREAMS && block_len / width >= MIN_STREAM_LEN
}
