//! Writing one frame from the pieces of a chunk, each while it is in the cache.

use zstd_safe::{CParameter, InBuffer, OutBuffer};

use super::Zstd;
use super::frames::{Contexts, fault_of};
use crate::compress::checks::StreamError;
use crate::compress::worst_case;
use crate::{CodecError, Output, Pieces};

/// libzstd searches pieces a little more slowly than a whole. So they pay only where memory sets
/// the pace: up to this level, and if a sample shrinks this many times.
const MAX_LEVEL: i32 = 3;
const MIN_RATIO: usize = 32;

impl Contexts {
    /// As [`BytesToBytes::encode_pieces`](crate::BytesToBytes::encode_pieces).
    pub(super) fn compress_pieces(
        &mut self,
        Zstd { level, checksum }: Zstd,
        input: &mut Pieces<'_>,
        output: &mut Output<'_>,
    ) -> Result<bool, CodecError> {
        let room = output.spare(usize::try_from(worst_case(input.size())).unwrap_or(usize::MAX))?;
        if level > MAX_LEVEL || !self.shrinks_much(input.get(input.count() / 2)?, room)? {
            return Ok(false);
        }
        let settings = [CParameter::CompressionLevel(level), CParameter::ChecksumFlag(checksum)];
        let (context, mut room) = (self.compressor(settings)?, OutBuffer::around(room));
        context.set_pledged_src_size(Some(input.size())).map_err(fault_of)?;
        for number in 0..input.count() {
            let mut piece = InBuffer::around(input.get(number)?);
            context.compress_stream(&mut room, &mut piece).map_err(fault_of)?;
        }
        // This also fails if a piece was not taken whole, since the size is then not the pledged one.
        if context.end_stream(&mut room).map_err(fault_of)? > 0 {
            return Err(StreamError::TooLong.into());
        }
        let length = room.pos();
        output.advance(length);
        Ok(true)
    }

    fn shrinks_much(&mut self, sample: &[u8], room: &mut [u8]) -> Result<bool, StreamError> {
        let room = &mut room[..sample.len() / MIN_RATIO];
        Ok(self.compress_with([CParameter::CompressionLevel(1)], sample, room)?.is_some())
    }
}
