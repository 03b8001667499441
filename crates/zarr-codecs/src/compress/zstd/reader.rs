//! Reading one frame in order: in the memory of its window, or only as far as is wanted.

use std::io::{self, Read};

use zstd_safe::{DCtx, InBuffer, OutBuffer, ResetDirective};

use super::frames::fault_of;
use crate::compress::checks::StreamError;
use crate::{CodecError, Size};

/// A larger window would not stay in the cache.
const MAX_WINDOW: u64 = 8 << 20;
/// Reading in order costs one more copy, which pays when the frame is this many windows long.
const MIN_WINDOWS: u64 = 4;

/// The most that one block decodes to.
const BLOCK: usize = 128 << 10;
/// libzstd refuses to read a frame in order if its window is larger.
const MAX_STREAMED_WINDOW: u64 = 128 << 20;

/// The window of `stream`, if that is one frame of `size` bytes which can be read in order. A frame with
/// a checksum cannot, since none of it may be used before that is checked.
///
/// <https://www.rfc-editor.org/rfc/rfc8878#name-frame-header>
fn window_of(stream: &[u8], size: u64) -> Option<u64> {
    const SINGLE_SEGMENT: u8 = 1 << 5;
    const HAS_CHECKSUM: u8 = 1 << 2;
    let &[_, _, _, _, flags, window] = stream.first_chunk()?;
    let (exponent, eighths) = (10 + (window >> 3), u64::from(window & 7));
    let is_readable = flags & HAS_CHECKSUM == 0
        && zstd_safe::get_frame_content_size(stream).is_ok_and(|stated| stated == Some(size))
        && zstd_safe::find_frame_compressed_size(stream) == Ok(stream.len());
    is_readable.then(|| {
        if flags & SINGLE_SEGMENT == 0 { (1 << exponent) / 8 * (8 + eighths) } else { size }
    })
}

/// Whether `stream`, of `size` decoded bytes, is worth reading in order.
pub(super) fn suits(stream: &[u8], size: u64) -> bool {
    window_of(stream, size).is_some_and(|window| window <= MAX_WINDOW.min(size / MIN_WINDOWS))
}

/// Whether [`decompress_start`] would save more than its one more copy costs.
pub(super) fn can_stop_early(stream: &[u8], size: Size, wanted: usize) -> bool {
    let Some(size) = size.exact() else { return false };
    let decoded = wanted.div_ceil(BLOCK).saturating_mul(BLOCK) as u64;
    decoded <= size / 8 * 7 && window_of(stream, size).is_some_and(|it| it <= MAX_STREAMED_WINDOW)
}

/// Decodes blocks until the first `wanted` bytes of `room` are filled, and gives the frame's length.
///
/// Damage that shifts the bytes would show only in the length of the whole. But libzstd's blocks have
/// round lengths, so the rest is left only after a block that ends at a round number.
pub(super) fn decompress_start(
    context: &mut DCtx<'static>,
    mut frame: &[u8],
    room: &mut [u8],
    wanted: usize,
) -> Result<usize, StreamError> {
    const ROUND: usize = 8 << 10;
    context.reset(ResetDirective::SessionOnly).map_err(fault_of)?;
    let (mut room, mut next_length) = (OutBuffer::around(room), 1);
    while room.pos() < wanted || !room.pos().is_multiple_of(ROUND) || room.pos() == room.capacity()
    {
        let (mut next, filled) =
            (InBuffer::around(&frame[..next_length.min(frame.len())]), room.pos());
        next_length = context.decompress_stream(&mut room, &mut next).map_err(fault_of)?;
        match next_length {
            0 => return Ok(room.pos()),
            _ if next.pos() == 0 && room.pos() == filled => return Err(StreamError::TooLong),
            _ => frame = &frame[next.pos()..],
        }
    }
    Ok(room.capacity())
}

pub(super) struct Reader<'a> {
    context: &'a mut DCtx<'static>,
    frame: InBuffer<'a>,
    has_ended: bool,
}

impl<'a> Reader<'a> {
    pub(super) fn new(
        context: &'a mut DCtx<'static>,
        frame: &'a [u8],
    ) -> Result<Self, StreamError> {
        // A frame that was left unfinished keeps its session open.
        context.reset(ResetDirective::SessionOnly).map_err(fault_of)?;
        Ok(Self { context, frame: InBuffer::around(frame), has_ended: false })
    }
}

impl Read for Reader<'_> {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        if self.has_ended || room.is_empty() {
            return Ok(0);
        }
        // With the whole frame at hand, one call fills the room or ends the frame.
        let mut room = OutBuffer::around(room);
        let left = self.context.decompress_stream(&mut room, &mut self.frame);
        let left = left.map_err(|code| io::Error::other(CodecError::from(fault_of(code))))?;
        self.has_ended = left == 0;
        Ok(room.pos())
    }
}
