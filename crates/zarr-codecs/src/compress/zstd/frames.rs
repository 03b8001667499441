//! Zstandard streams: one or more frames, each of which may state its decoded size.

use std::io::Read;

use zstd_safe::zstd_sys::ZSTD_ErrorCode;
use zstd_safe::{CCtx, CParameter, DCtx};

use super::Zstd;
use super::reader::{self, Reader};
use crate::compress::checks::{self, StreamError};
use crate::{BytesToBytes, CodecError, Output, Scratch, Size, rules};

/// A byte of a stream yields at most this many: a run of 128 KiB takes four bytes.
pub(crate) const MAX_RATIO: u64 = 32 << 10;

impl BytesToBytes for Zstd {
    fn encode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        checks::append_compressed(input, output, |room| {
            scratch.context::<Contexts>().compress(*self, input, room)
        })
    }

    fn encode_parts(
        &self,
        input: &[&[u8]],
        output: &mut Output<'_>,
        scratch: &mut Scratch,
    ) -> Result<bool, CodecError> {
        scratch.context::<Contexts>().compress_parts(*self, input, output)
    }

    fn decode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        checks::check_not_empty(input)?;
        let most = checks::most_decoded(input, MAX_RATIO, output);
        let frames = Frames::of(input)?;
        frames.advise(scratch);
        let mut room = match frames.stated_size {
            Some(stated) => {
                checks::check_claim(stated, input.len(), MAX_RATIO)?;
                usize::try_from(stated).unwrap_or(usize::MAX)
            }
            None if output.size().exact().is_some() => most,
            None => most.min(input.len().saturating_mul(8)),
        };
        let wanted = output.wanted.end;
        if reader::can_stop_early(input, output.size(), wanted) {
            let context = scratch.context::<Contexts>().decompressor()?;
            let length = reader::decompress_start(context, input, output.spare(room)?, wanted)?;
            output.advance(length);
            return Ok(());
        }
        // Where nothing gives the size, start again with more room until it is enough. A streaming
        // decoder would instead allocate whatever window a frame asks for.
        loop {
            match scratch.context::<Contexts>().decompress(input, output.spare(room)?) {
                Err(StreamError::TooLong) if room < most => {
                    room = most.min(room.saturating_add(1).saturating_mul(4))
                }
                result => {
                    output.advance(result?);
                    return Ok(());
                }
            }
        }
    }

    fn check_framing(&self, input: &[u8], decoded: Size) -> Result<bool, CodecError> {
        checks::check_not_empty(input)?;
        let Some(stated) = Frames::of(input)?.stated_size else { return Ok(true) };
        checks::check_claim(stated, input.len(), MAX_RATIO)?;
        decoded.check(stated)?;
        // Whether no bytes at all will do is for the next codec to say.
        Ok(stated > 0)
    }

    fn reader<'a>(
        &self,
        input: &'a [u8],
        size: u64,
        scratch: &'a mut Scratch,
    ) -> Option<Box<dyn Read + 'a>> {
        if !reader::suits(input, size) {
            return None;
        }
        // Whatever is wrong here, decoding the frame whole will say.
        let context = scratch.context::<Contexts>().decompressor().ok()?;
        Some(Box::new(Reader::new(context, input).ok()?))
    }
}

/// What the headers of a stream's frames say.
struct Frames {
    count: usize,
    /// The sum of their decoded sizes, if they all state one.
    stated_size: Option<u64>,
}

impl Frames {
    /// Follows each frame's blocks to its end.
    fn of(mut stream: &[u8]) -> Result<Self, StreamError> {
        let (mut count, mut stated_size) = (0, Some(0_u64));
        while !stream.is_empty() {
            let len = match zstd_safe::find_frame_compressed_size(stream) {
                Err(code) if is(code, ZSTD_ErrorCode::ZSTD_error_prefix_unknown) && count > 0 => {
                    return Err(StreamError::Trailing(stream.len()));
                }
                result => result.map_err(fault_of)?,
            };
            let stated = zstd_safe::get_frame_content_size(stream).ok().flatten();
            stated_size = stated_size.zip(stated).map(|(total, more)| total.saturating_add(more));
            (stream, count) = (&stream[len..], count + 1);
        }
        Ok(Self { count, stated_size })
    }

    fn advise(&self, scratch: &mut Scratch) {
        if self.stated_size.is_none() {
            let message = "a zstd frame does not state its decoded size";
            scratch.advise(&rules::ZSTD_NO_CONTENT_SIZE, message);
        }
        if self.count > 1 {
            scratch.advise(&rules::ZSTD_SEVERAL_FRAMES, "the zstd stream has several frames");
        }
    }
}

/// A worker's compressor and decompressor, each made when it is first needed.
#[derive(Default)]
pub(crate) struct Contexts {
    compressor: Option<CCtx<'static>>,
    decompressor: Option<DCtx<'static>>,
}

impl Contexts {
    /// The length of the frame, if it fits in `room`.
    pub(super) fn compress_with(
        &mut self,
        parameters: impl IntoIterator<Item = CParameter>,
        input: &[u8],
        room: &mut [u8],
    ) -> Result<Option<usize>, StreamError> {
        match self.compressor(parameters)?.compress2(room, input).map_err(fault_of) {
            Err(StreamError::TooLong) => Ok(None),
            result => result.map(Some),
        }
    }

    pub(super) fn compressor(
        &mut self,
        parameters: impl IntoIterator<Item = CParameter>,
    ) -> Result<&mut CCtx<'static>, StreamError> {
        let context = match &mut self.compressor {
            Some(context) => context,
            slot => slot.insert(CCtx::try_create().ok_or(StreamError::NoMemory)?),
        };
        // A frame that did not fit leaves its session open.
        context.reset(zstd_safe::ResetDirective::SessionAndParameters).map_err(fault_of)?;
        for parameter in parameters {
            context.set_parameter(parameter).map_err(fault_of)?;
        }
        Ok(context)
    }

    /// Decodes all of `input`, and returns the length.
    pub(crate) fn decompress(
        &mut self,
        input: &[u8],
        room: &mut [u8],
    ) -> Result<usize, StreamError> {
        self.decompressor()?.decompress(room, input).map_err(fault_of)
    }

    fn decompressor(&mut self) -> Result<&mut DCtx<'static>, StreamError> {
        Ok(match &mut self.decompressor {
            Some(context) => context,
            slot => slot.insert(DCtx::try_create().ok_or(StreamError::NoMemory)?),
        })
    }
}

/// The library returns an error as its negated number.
fn is(code: usize, error: ZSTD_ErrorCode) -> bool {
    code.wrapping_neg() == error as usize
}

pub(super) fn fault_of(code: usize) -> StreamError {
    match code {
        _ if is(code, ZSTD_ErrorCode::ZSTD_error_dstSize_tooSmall) => StreamError::TooLong,
        _ if is(code, ZSTD_ErrorCode::ZSTD_error_memory_allocation) => StreamError::NoMemory,
        _ if is(code, ZSTD_ErrorCode::ZSTD_error_srcSize_wrong) => {
            StreamError::Corrupt("it is cut short".into())
        }
        _ => StreamError::Corrupt(zstd_safe::get_error_name(code).to_lowercase().into()),
    }
}
