//! Searching for matches no harder than pays, at the default level.
//!
//! That level looks each position up in two tables. On most arrays one table, with the same reach,
//! stores as few bytes in half the time. A sample of the chunk shows whether it does here, so the
//! frame does not depend on the chunks before it.

use zstd_safe::{CParameter, Strategy};

use super::Zstd;
use super::frames::Contexts;
use crate::compress::checks::StreamError;

const DEFAULT_LEVELS: [i32; 2] = [0, 3];
/// What the default level does with a large chunk, which it would not do with a sample unasked.
const TWO_TABLES: [CParameter; 2] =
    [CParameter::Strategy(Strategy::ZSTD_dfast), CParameter::MinMatch(5)];
const ONE_TABLE: [CParameter; 3] =
    [CParameter::Strategy(Strategy::ZSTD_fast), CParameter::MinMatch(7), CParameter::HashLog(16)];
/// One table will do if it stores no more than one part in this many extra.
const TOLERANCE: usize = 50;
const MIN_SAMPLED_LEN: usize = 1 << 20;
/// The sample is one part in this many, all in one piece so that it has distant matches too.
const PARTS: usize = 24;

impl Contexts {
    /// The length of the frame, if it fits in `room`.
    pub(crate) fn compress(
        &mut self,
        Zstd { level, checksum }: Zstd,
        input: &[u8],
        room: &mut [u8],
    ) -> Result<Option<usize>, StreamError> {
        let is_sampled = DEFAULT_LEVELS.contains(&level) && input.len() >= MIN_SAMPLED_LEN;
        let search = (is_sampled && self.one_table_will_do(input, room)?).then_some(ONE_TABLE);
        let settings = [CParameter::CompressionLevel(level), CParameter::ChecksumFlag(checksum)];
        self.compress_with(settings.into_iter().chain(search.into_iter().flatten()), input, room)
    }

    fn one_table_will_do(&mut self, input: &[u8], room: &mut [u8]) -> Result<bool, StreamError> {
        let sample = &input[input.len() / 2..][..input.len() / PARTS];
        let thorough = self.compress_with(TWO_TABLES, sample, room)?;
        let quick = self.compress_with(ONE_TABLE, sample, room)?;
        Ok(quick.zip(thorough).is_some_and(|(quick, least)| quick <= least + least / TOLERANCE))
    }
}
