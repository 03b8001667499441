//! LZ4 blocks: bare, after their length, as HDF5's filter lists them, or in frames.
//!
//! <https://github.com/lz4/lz4/blob/dev/doc/lz4_Frame_format.md>

use xxhash_rust::xxh32::xxh32;

use crate::compress::checks::{self, StreamError};
use crate::compress::lz4::block::{self, Search};
use crate::compress::lz77::{long_length, repeat};
use crate::{BytesToBytes, CodecError, Output, Scratch};

const MAGIC: u32 = 0x184D_2204;
const VERSION: u8 = 1 << 6;
const INDEPENDENT: u8 = 1 << 5;
const BLOCK_CHECKSUM: u8 = 1 << 4;
const CONTENT_SIZE: u8 = 1 << 3;
const CONTENT_CHECKSUM: u8 = 1 << 2;
/// In the length of a frame's block.
const VERBATIM: u32 = 1 << 31;
/// The length of the blocks that are written, and its code in a frame's header.
const BLOCK_LEN: usize = 4 << 20;
const BLOCK_LEN_CODE: u8 = 7 << 4;

#[derive(Debug)]
pub(super) struct Lz4 {
    pub(super) framing: Framing,
    pub(super) search: Search,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Framing {
    None,
    /// The decoded length in 32 bits, then one block.
    Length,
    /// The decoded length in 64 bits and that of a block in 32, then each block after its stored
    /// length. All are big-endian.
    Hdf5,
    Frame,
}

impl BytesToBytes for Lz4 {
    fn encode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let len = input.len() as u64;
        match self.framing {
            Framing::None | Framing::Length => {
                if matches!(self.framing, Framing::Length) {
                    output.extend(&(len as u32).to_le_bytes())?;
                }
                let compress = |room: &mut [u8]| Ok(block::compress(self.search, input, room));
                checks::append_compressed(input, output, compress)
            }
            Framing::Hdf5 => {
                output.extend(&len.to_be_bytes())?;
                output.extend(&(input.len().clamp(1, BLOCK_LEN) as u32).to_be_bytes())?;
                self.append_blocks(input, output, scratch, |len, _| len.to_be_bytes())
            }
            Framing::Frame => {
                let flags = VERSION | INDEPENDENT | CONTENT_SIZE | CONTENT_CHECKSUM;
                let header = [&[flags, BLOCK_LEN_CODE][..], &len.to_le_bytes()].concat();
                output.extend(&MAGIC.to_le_bytes())?;
                output.extend(&header)?;
                output.extend(&[header_checksum(&header)])?;
                self.append_blocks(input, output, scratch, |len, is_verbatim| {
                    (if is_verbatim { len | VERBATIM } else { len }).to_le_bytes()
                })?;
                output.extend([0, xxh32(input, 0)].map(u32::to_le_bytes).as_flattened())
            }
        }
    }

    fn decode<'a>(
        &self,
        mut input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        checks::check_not_empty(input)?;
        let input = &mut input;
        match self.framing {
            Framing::None => {
                let len = output.size().exact().or_else(|| Some(decoded_len(input)? as u64));
                return append_block(input, len.ok_or_else(corrupt)?, output);
            }
            Framing::Length => {
                let len = u32::from_le_bytes(take(input)?);
                return append_block(input, len.into(), output);
            }
            Framing::Hdf5 => {
                let mut left = u64::from_be_bytes(take(input)?);
                let block_len = u32::from_be_bytes(take(input)?).max(1);
                while left > 0 {
                    let (len, stored) = (left.min(block_len.into()), take(input)?);
                    let stored = input.split_off(..u32::from_be_bytes(stored) as usize);
                    match stored.ok_or_else(corrupt)? {
                        block if block.len() as u64 == len => output.extend(block)?,
                        block => append_block(block, len, output)?,
                    }
                    left -= len;
                }
            }
            Framing::Frame => {
                append_frame(input, output)?;
                while input.starts_with(&MAGIC.to_le_bytes()) {
                    append_frame(input, output)?;
                }
            }
        }
        Ok(checks::check_ended(input)?)
    }
}

impl Lz4 {
    /// Appends each block, compressed if that makes it shorter, after the `prefix` of its length.
    fn append_blocks(
        &self,
        input: &[u8],
        output: &mut Output<'_>,
        scratch: &mut Scratch,
        prefix: fn(u32, bool) -> [u8; 4],
    ) -> Result<(), CodecError> {
        input.chunks(BLOCK_LEN).try_for_each(|block| {
            scratch.with_bytes(block.len() as u64 - 1, |room, _| {
                let len = block::compress(self.search, block, room);
                let stored = len.map_or(block, |len| &room[..len]);
                output.extend(&prefix(stored.len() as u32, len.is_none()))?;
                output.extend(stored)
            })
        })
    }
}

fn corrupt() -> CodecError {
    StreamError::Corrupt("it is cut short, or is not LZ4 of the length expected".into()).into()
}

fn take<const N: usize>(input: &mut &[u8]) -> Result<[u8; N], CodecError> {
    let (bytes, rest) = input.split_first_chunk().ok_or_else(corrupt)?;
    *input = rest;
    Ok(*bytes)
}

fn append_block(block: &[u8], len: u64, output: &mut Output<'_>) -> Result<(), CodecError> {
    checks::check_claim(len, block.len(), block::MAX_RATIO)?;
    let len = usize::try_from(len).unwrap_or(usize::MAX);
    block::decompress(block, output.spare(len)?).ok_or_else(corrupt)?;
    output.advance(len);
    Ok(())
}

fn header_checksum(header: &[u8]) -> u8 {
    xxh32(header, 0).to_le_bytes()[1]
}

fn check_sum(bytes: &[u8], input: &mut &[u8]) -> Result<(), CodecError> {
    match u32::from_le_bytes(take(input)?) == xxh32(bytes, 0) {
        true => Ok(()),
        false => Err(CodecError::damaged("a checksum in the LZ4 frame does not match")),
    }
}

fn append_frame(input: &mut &[u8], output: &mut Output<'_>) -> Result<(), CodecError> {
    let (magic, header) = (u32::from_le_bytes(take(input)?), *input);
    let [flags, _] = take(input)?;
    let stated = (flags & CONTENT_SIZE != 0).then(|| take(input)).transpose()?;
    let header = &header[..header.len() - input.len()];
    // The lowest two bits are reserved, or call for a dictionary.
    if magic != MAGIC || flags & 0b1100_0011 != VERSION || take(input)? != [header_checksum(header)]
    {
        return Err(corrupt());
    }

    // A block may repeat bytes of those before it, so all are measured before any is decoded.
    let (mut blocks, mut total) = (Vec::new(), 0_usize);
    while let word @ 1.. = u32::from_le_bytes(take(input)?) {
        let block = input.split_off(..(word & !VERBATIM) as usize).ok_or_else(corrupt)?;
        if flags & BLOCK_CHECKSUM != 0 {
            check_sum(block, input)?;
        }
        let is_verbatim = word & VERBATIM != 0;
        let len = if is_verbatim { Some(block.len()) } else { decoded_len(block) };
        let end = len.and_then(|len| total.checked_add(len)).ok_or_else(corrupt)?;
        blocks.push((block, is_verbatim, total..end));
        total = end;
    }
    if stated.is_some_and(|stated| u64::from_le_bytes(stated) != total as u64) {
        return Err(corrupt());
    }

    let decoded = output.spare(total)?;
    for (block, is_verbatim, place) in blocks {
        if is_verbatim {
            decoded[place].copy_from_slice(block);
        } else if flags & INDEPENDENT != 0 || place.start == 0 {
            block::decompress(block, &mut decoded[place]).ok_or_else(corrupt)?;
        } else {
            decompress_linked(block, &mut decoded[..place.end], place.start).ok_or_else(corrupt)?;
        }
    }
    if flags & CONTENT_CHECKSUM != 0 {
        check_sum(decoded, input)?;
    }
    output.advance(total);
    Ok(())
}

/// Gives `each` every sequence of a block: its literals, then the distance and length of its
/// repeat. The last sequence repeats nothing.
fn for_each_sequence(
    mut block: &[u8],
    mut each: impl FnMut(&[u8], usize, usize) -> Option<()>,
) -> Option<()> {
    let length = |nibble: u8, block: &mut &[u8]| {
        Some(usize::from(nibble) + if nibble == 15 { long_length(block)? } else { 0 })
    };
    loop {
        let token = *block.split_off_first()?;
        let count = length(token >> 4, &mut block)?;
        let literals = block.split_off(..count)?;
        if block.is_empty() {
            return each(literals, 0, 0);
        }
        let distance = u16::from_le_bytes(*block.split_off(..2)?.first_chunk()?);
        each(literals, distance.into(), 4 + length(token & 15, &mut block)?)?;
    }
}

fn decoded_len(block: &[u8]) -> Option<usize> {
    let mut total = 0_usize;
    for_each_sequence(block, |literals, _, len| {
        total = total.checked_add(literals.len())?.checked_add(len)?;
        Some(())
    })?;
    Some(total)
}

/// Decodes a block into `output` from `at` on, where it may repeat what lies before.
fn decompress_linked(block: &[u8], output: &mut [u8], mut at: usize) -> Option<()> {
    for_each_sequence(block, |literals, distance, len| {
        output.get_mut(at..at + literals.len())?.copy_from_slice(literals);
        at += literals.len();
        if len > 0 {
            repeat(output, at, distance, len)?;
        }
        at += len;
        Some(())
    })
}
