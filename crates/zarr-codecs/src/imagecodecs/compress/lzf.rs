//! LZF, which is only read. Each instruction opens with a byte `LLLDDDDD`. If `L` is 0, `D + 1`
//! literals follow. Otherwise `L + 2` earlier bytes repeat, or more by the next byte if `L` is 7,
//! and a last byte joins `D` to give their distance, less one.

use crate::compress::checks::{self, StreamError};
use crate::compress::lz77::repeat;
use crate::{BytesToBytes, CodecError, Output, Scratch};

/// Three bytes yield at most 264.
const MAX_RATIO: u64 = 88;

#[derive(Debug)]
pub(super) struct Lzf {
    /// Whether the decoded length comes first, in 32 bits.
    pub(super) has_length: bool,
}

impl BytesToBytes for Lzf {
    fn encode(&self, _: &[u8], _: &mut Output<'_>, _: &mut Scratch) -> Result<(), CodecError> {
        self.check_encodes()
    }

    fn decode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        checks::check_not_empty(input)?;
        let room = output.spare(checks::most_decoded(input, MAX_RATIO, output))?;
        let len = match self.has_length {
            true => input.split_first_chunk().and_then(|(stated, stream)| {
                decompress(stream, room).filter(|len| *len == u32::from_le_bytes(*stated) as usize)
            }),
            false => decompress(input, room),
        };
        let problem = "it is cut short, or is not LZF of the length expected";
        output.advance(len.ok_or(StreamError::Corrupt(problem.into()))?);
        Ok(())
    }

    fn check_encodes(&self) -> Result<(), CodecError> {
        Err(CodecError::read_only("LZF"))
    }
}

/// The decoded length, if the stream is sound and fits.
fn decompress(mut stream: &[u8], output: &mut [u8]) -> Option<usize> {
    let next = |stream: &mut &[u8]| stream.split_off_first().map(|byte| usize::from(*byte));
    let mut at = 0;
    while let Some(opening) = next(&mut stream) {
        let (kind, low) = (opening >> 5, opening & 31);
        if kind == 0 {
            output.get_mut(at..=at + low)?.copy_from_slice(stream.split_off(..=low)?);
            at += low + 1;
        } else {
            let len = kind + 2 + if kind == 7 { next(&mut stream)? } else { 0 };
            repeat(output, at, (low << 8 | next(&mut stream)?) + 1, len)?;
            at += len;
        }
    }
    Some(at)
}
