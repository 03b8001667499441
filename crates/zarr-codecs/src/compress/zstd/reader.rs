//! Reading one frame in order, in the memory of its window.

use std::io::{self, Read};

use zstd_safe::{DCtx, InBuffer, OutBuffer, ResetDirective};

use super::frames::fault_of;
use crate::CodecError;
use crate::compress::checks::StreamError;

/// A larger window would not stay in the cache.
const MAX_WINDOW: u64 = 8 << 20;
/// Reading in order costs one more copy, which pays when the frame is this many windows long.
const MIN_WINDOWS: u64 = 4;

/// Whether `stream` is one frame of `size` bytes that is worth reading in order. A frame with a
/// checksum is not, since none of it may be used before that is checked.
///
/// <https://www.rfc-editor.org/rfc/rfc8878#name-frame-header>
pub(super) fn suits(stream: &[u8], size: u64) -> bool {
    const SINGLE_SEGMENT: u8 = 1 << 5;
    const HAS_CHECKSUM: u8 = 1 << 2;
    let Some(&[_, _, _, _, flags, window]) = stream.first_chunk() else { return false };
    let (exponent, eighths) = (10 + (window >> 3), u64::from(window & 7));
    let window = (1 << exponent) / 8 * (8 + eighths);
    flags & (SINGLE_SEGMENT | HAS_CHECKSUM) == 0
        && window <= MAX_WINDOW.min(size / MIN_WINDOWS)
        && zstd_safe::get_frame_content_size(stream).is_ok_and(|stated| stated == Some(size))
        && zstd_safe::find_frame_compressed_size(stream) == Ok(stream.len())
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
