//! Choosing the libdeflate level that stores as few bytes as zlib does at the level in the metadata.
//!
//! On most data the two libraries' levels agree, with two exceptions in the range from 1 to 6:
//!
//! - On long runs, such as labels, libdeflate settles for short matches and stores up to twice as much.
//!   Its level 7 does not, and on such data is no slower.
//! - On noise, such as photon counts, a deeper search finds almost nothing, at four times the cost.

use super::Wrapper;
use super::libdeflate::Contexts;
use crate::compress::checks::StreamError;

const QUICK: u8 = 1;
const THOROUGH: u8 = 7;
/// Data that shrinks by this factor is mostly long runs.
const RUNS_RATIO: usize = 12;
/// The quick level will do if it stores no more than one part in this many extra.
const TOLERANCE: usize = 40;
/// From this length on, a few samples of one window each cost little beside the whole.
const MIN_SAMPLED_LEN: usize = 1 << 20;
const SAMPLES: usize = 3;
const SAMPLE_LEN: usize = 32 << 10;

impl Contexts {
    /// The length of the stream, if it fits in `room`. `level` is zlib's, from 0 to 9.
    pub(crate) fn compress(
        &mut self,
        wrapper: Wrapper,
        level: u8,
        input: &[u8],
        room: &mut [u8],
    ) -> Result<Option<usize>, StreamError> {
        if !(QUICK..THOROUGH).contains(&level) {
            return self.compress_at(level, wrapper, input, room);
        }
        if input.len() >= MIN_SAMPLED_LEN {
            let level = self.level_from_samples(level, input, room)?;
            return self.compress_at(level, wrapper, input, room);
        }
        match self.compress_at(level, wrapper, input, room)? {
            Some(len) if len * RUNS_RATIO <= input.len() => {
                self.compress_at(THOROUGH, wrapper, input, room)
            }
            other => Ok(other),
        }
    }

    fn level_from_samples(
        &mut self,
        level: u8,
        input: &[u8],
        room: &mut [u8],
    ) -> Result<u8, StreamError> {
        let mut stored_at = |level| -> Result<usize, StreamError> {
            let parts = input.chunks_exact(input.len() / SAMPLES);
            let samples = parts.map(|part| &part[part.len() / 2..][..SAMPLE_LEN]);
            samples
                .map(|sample| {
                    Ok(self.compress_at(level, Wrapper::Zlib, sample, room)?.unwrap_or(SAMPLE_LEN))
                })
                .sum()
        };
        let stored = stored_at(level)?;
        Ok(if stored * RUNS_RATIO <= SAMPLES * SAMPLE_LEN {
            THOROUGH
        } else if level == QUICK || stored_at(QUICK)? <= stored + stored / TOLERANCE {
            QUICK
        } else {
            level
        })
    }
}
