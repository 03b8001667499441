//! Decoding a [Blosc 2 chunk](https://github.com/Blosc/c-blosc2/blob/main/README_CHUNK_FORMAT.rst).
//!
//! It differs from Blosc 1's in three ways. The header has 16 more bytes, which list up to six
//! filters. A stream, or the whole chunk, may be a run of one value. And a block is split whenever
//! the flag says so.

use super::workspace::Workspace;
use super::{Compressor, shuffle};
use crate::{CodecError, Output, Scratch};

const HEADER_LEN: usize = 32;
const WORD: usize = 4;

/// Both shuffles at once stand for the longer header.
const EXTENDED: u8 = 0b101;
const VERBATIM: u8 = 1 << 1;
const UNSPLIT: u8 = 1 << 4;
/// The bits of the last byte that say what the whole chunk is a run of.
const RUN: u8 = 0b111 << 4;

#[derive(Clone, Copy, Debug)]
enum Filter {
    Shuffle { width: usize },
    BitShuffle,
    Delta,
    ByteDelta { planes: usize },
}

/// A stored chunk whose header agrees with its length.
#[derive(Debug)]
pub(crate) struct Chunk<'a> {
    stored: &'a [u8],
    flags: u8,
    width: usize,
    len: usize,
    block_len: usize,
}

impl<'a> Chunk<'a> {
    /// `None` if it lacks the longer header.
    pub(crate) fn parse(stored: &'a [u8]) -> Result<Option<Self>, CodecError> {
        if !matches!(stored, [3..=u8::MAX, _, flags, ..] if flags & EXTENDED == EXTENDED) {
            return Ok(None);
        }
        let header = stored.first_chunk::<HEADER_LEN>();
        let header = header.ok_or_else(|| CodecError::damaged("the header is cut short"))?;
        let [version, _, flags, width, .., more_flags, last_flags] = *header;
        let [len, block_len, stored_len] =
            [1, 2, 3].map(|index| u32::from_le_bytes(header.as_chunks().0[index]) as usize);
        if stored_len != stored.len() {
            return Err(CodecError::damaged(format_args!(
                "the header says that {stored_len} bytes are stored, and {} are",
                stored.len()
            )));
        }
        if version > 6 || more_flags != 0 || last_flags & !RUN != 0 {
            return Err(CodecError::unsupported(
                "a Blosc 2 chunk with a dictionary, blocks of varying length or a newer format is \
                 unsupported",
            ));
        }
        if width == 0 || block_len == 0 {
            return Err(CodecError::damaged("the header gives blocks or elements of no bytes"));
        }
        Ok(Some(Self { stored, flags, width: width.into(), len, block_len }))
    }

    pub(crate) fn decode(
        &self,
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        output.size().check(self.len as u64)?;
        if output.size().exact().is_none() {
            // A run of one value takes next to no bytes, so only the metadata vouches for more.
            const MOST_RATIO: u64 = 1 << 18;
            crate::compress::checks::check_claim(self.len as u64, self.stored.len(), MOST_RATIO)?;
        }
        if let Some(value) = self.run()? {
            let elements = output.spare(self.len)?.chunks_exact_mut(value.len());
            elements.for_each(|element| element.copy_from_slice(value));
        } else if self.flags & VERBATIM != 0 {
            return match &self.stored[HEADER_LEN..] {
                body if body.len() == self.len => output.lend(body),
                _ => Err(CodecError::damaged("the chunk is not as long as its header claims")),
            };
        } else if self.stored.len() < self.streams_start() {
            return Err(CodecError::damaged("the header claims more blocks than the chunk holds"));
        } else {
            self.decode_blocks(output.spare(self.len)?, scratch.context())?;
        }
        output.advance(self.len);
        Ok(())
    }

    /// The value that the whole chunk repeats, if it does.
    fn run(&self) -> Result<Option<&[u8]>, CodecError> {
        let value: &[u8] = match ((self.stored[HEADER_LEN - 1] & RUN) >> 4, self.width) {
            (0, _) => return Ok(None),
            (1, _) => &[0],
            (2, 4) => &const { f32::NAN.to_le_bytes() },
            (2, 8) => &const { f64::NAN.to_le_bytes() },
            (3, _) => &self.stored[HEADER_LEN..],
            _ => &[],
        };
        if value.is_empty() || !self.len.is_multiple_of(value.len()) {
            return Err(CodecError::damaged("the chunk is a run, but of no value that fills it"));
        }
        Ok(Some(value))
    }

    /// Where the offsets of the blocks end.
    fn streams_start(&self) -> usize {
        self.len.div_ceil(self.block_len).saturating_mul(WORD).saturating_add(HEADER_LEN)
    }

    fn compressor(&self) -> Result<Compressor, CodecError> {
        match self.flags >> 5 {
            0 => Ok(Compressor::BloscLz),
            1 => Ok(Compressor::Lz4),
            3 => Ok(Compressor::Zlib),
            4 => Ok(Compressor::Zstd),
            _ => Err(CodecError::unsupported("Blosc 2's plugin compressors are unsupported")),
        }
    }

    /// The filters to undo, in that order.
    fn filters(&self) -> Result<Vec<Filter>, CodecError> {
        let filter = |(&id, &meta): (&u8, &u8)| {
            let width = if meta == 0 { self.width } else { meta.into() };
            Some(Ok(match id {
                // The last two drop bits, which nothing restores.
                0 | 4 | 36 => return None,
                1 => Filter::Shuffle { width },
                2 => Filter::BitShuffle,
                3 => Filter::Delta,
                35 => Filter::ByteDelta { planes: width },
                _ => {
                    let message = format_args!("the Blosc 2 filter {id} is unsupported");
                    return Some(Err(CodecError::unsupported(message)));
                }
            }))
        };
        self.stored[16..22].iter().zip(&self.stored[24..30]).rev().filter_map(filter).collect()
    }

    fn decode_blocks(
        &self,
        decoded: &mut [u8],
        workspace: &mut Workspace,
    ) -> Result<(), CodecError> {
        let (compressor, filters) = (self.compressor()?, self.filters()?);
        // Past the first block, Blosc 2 encodes against other bytes than it decodes against.
        if self.len > self.block_len && filters.iter().rev().skip(1).any(Filter::is_delta) {
            return Err(CodecError::unsupported(
                "Blosc 2's delta after another filter is unsupported, since it cannot be undone",
            ));
        }
        let mut first: Option<&[u8]> = None;
        for (index, block) in decoded.chunks_mut(self.block_len).enumerate() {
            self.decompress(index, compressor, block, workspace)?;
            for filter in &filters {
                filter.undo(self.width, first, block, workspace)?;
            }
            first.get_or_insert(block);
        }
        Ok(())
    }

    fn decompress(
        &self,
        index: usize,
        compressor: Compressor,
        block: &mut [u8],
        workspace: &mut Workspace,
    ) -> Result<(), CodecError> {
        let misfit = || {
            CodecError::damaged(format_args!(
                "the offset or lengths of block {index} do not fit the chunk"
            ))
        };
        let word = |rest: &mut &[u8]| {
            let (word, after) = rest.split_first_chunk().ok_or_else(misfit)?;
            *rest = after;
            Ok::<_, CodecError>(i32::from_le_bytes(*word))
        };
        let is_split = self.flags & UNSPLIT == 0 && block.len() == self.block_len;
        let count = if is_split { self.width } else { 1 };
        let offset = usize::try_from(word(&mut &self.stored[HEADER_LEN + index * WORD..])?).ok();
        let offset = offset.filter(|offset| *offset >= self.streams_start());
        let rest = offset.and_then(|offset| self.stored.get(offset..));
        let mut rest = rest.filter(|_| block.len().is_multiple_of(count)).ok_or_else(misfit)?;
        for part in block.chunks_exact_mut(block.len() / count) {
            match word(&mut rest)? {
                0 => part.fill(0),
                run @ -255..0 if rest.split_off_first() == Some(&1) => part.fill(-run as u8),
                ..0 => return Err(misfit()),
                len => match rest.split_off(..len as usize).ok_or_else(misfit)? {
                    stream if stream.len() == part.len() => part.copy_from_slice(stream),
                    stream => workspace.inner.decompress(compressor, stream, part)?,
                },
            }
        }
        Ok(())
    }
}

impl Filter {
    fn is_delta(&self) -> bool {
        matches!(self, Self::Delta)
    }

    /// `first` is the chunk's first block, decoded, unless `block` is that one.
    fn undo(
        self,
        width: usize,
        first: Option<&[u8]>,
        block: &mut [u8],
        Workspace { shuffled, planes, .. }: &mut Workspace,
    ) -> Result<(), CodecError> {
        match self {
            Self::Shuffle { width } if block.len() > width => {
                let shuffled = shuffled.get(block.len())?;
                shuffled.copy_from_slice(block);
                shuffle::unshuffle(width, shuffled, block);
            }
            // Elements past the last group of eight stay as they are.
            Self::BitShuffle if block.len() >= 8 * width => {
                let len = block.len() - block.len() % (8 * width);
                let (block, shuffled) = (&mut block[..len], shuffled.get(len)?);
                shuffled.copy_from_slice(block);
                shuffle::bit_unshuffle(width, shuffled, planes.get(len)?, block);
            }
            Self::Delta => {
                let step = match width {
                    2 | 4 => width,
                    _ if width.is_multiple_of(8) => 8,
                    _ => 1,
                };
                let len = block.len() - block.len() % step;
                match first {
                    Some(first) => block[..len].iter_mut().zip(first).for_each(|(a, b)| *a ^= b),
                    None => (step..len).for_each(|at| block[at] ^= block[at - step]),
                }
            }
            Self::ByteDelta { planes } if block.len() >= planes => {
                for plane in block.chunks_exact_mut(block.len() / planes).take(planes) {
                    (1..plane.len())
                        .for_each(|at| plane[at] = plane[at].wrapping_add(plane[at - 1]));
                }
            }
            _ => {}
        }
        Ok(())
    }
}
