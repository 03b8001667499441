//! Writing one frame from the parts of a chunk, without joining them.

use zstd_safe::{CParameter, InBuffer, OutBuffer};

use super::Zstd;
use super::frames::{Contexts, fault_of};
use crate::compress::checks::StreamError;
use crate::compress::worst_case;
use crate::{CodecError, Output};

/// libzstd searches parts a little more slowly than a whole. So they pay only where memory sets
/// the pace: up to this level, and if a sample shrinks this many times.
const MAX_LEVEL: i32 = 3;
const MIN_RATIO: usize = 32;
const SAMPLE_LEN: usize = 256 << 10;

impl Contexts {
    /// As [`BytesToBytes::encode_parts`](crate::BytesToBytes::encode_parts).
    pub(super) fn compress_parts(
        &mut self,
        Zstd { level, checksum }: Zstd,
        input: &[&[u8]],
        output: &mut Output<'_>,
    ) -> Result<bool, CodecError> {
        let size = input.iter().map(|part| part.len() as u64).sum();
        let room = output.spare(usize::try_from(worst_case(size)).unwrap_or(usize::MAX))?;
        if level > MAX_LEVEL || !self.shrinks_much(&input[input.len() / 2..], room)? {
            return Ok(false);
        }
        let settings = [CParameter::CompressionLevel(level), CParameter::ChecksumFlag(checksum)];
        let (context, mut room) = (self.compressor(settings)?, OutBuffer::around(room));
        context.set_pledged_src_size(Some(size)).map_err(fault_of)?;
        for part in input {
            context.compress_stream(&mut room, &mut InBuffer::around(part)).map_err(fault_of)?;
        }
        // This also fails if a part was not taken whole, since the size is then not the pledged one.
        if context.end_stream(&mut room).map_err(fault_of)? > 0 {
            return Err(StreamError::TooLong.into());
        }
        let length = room.pos();
        output.advance(length);
        Ok(true)
    }

    fn shrinks_much(&mut self, parts: &[&[u8]], room: &mut [u8]) -> Result<bool, StreamError> {
        let mut sample = Vec::with_capacity(SAMPLE_LEN);
        for part in parts {
            sample.extend_from_slice(&part[..part.len().min(SAMPLE_LEN - sample.len())]);
        }
        let room = &mut room[..sample.len() / MIN_RATIO];
        Ok(self.compress_with([CParameter::CompressionLevel(1)], &sample, room)?.is_some())
    }
}
