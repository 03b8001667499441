//! The ways in which a compressed stream goes wrong, in the same words for every compressor.

use std::borrow::Cow;

use super::worst_case;
use crate::{CodecError, Output};

#[derive(Debug, thiserror::Error)]
pub(crate) enum StreamError {
    #[error("the compressed stream is empty")]
    Empty,
    /// It does not fit the room that it was given.
    #[error("the stream decodes to more bytes than the chunk has")]
    TooLong,
    #[error("{0} stray bytes follow the compressed stream")]
    Trailing(usize),
    #[error("the stream cannot be decoded: {0}")]
    Corrupt(Cow<'static, str>),
    #[error("there is no memory for the compressor")]
    NoMemory,
}

impl From<StreamError> for CodecError {
    fn from(error: StreamError) -> Self {
        match error {
            StreamError::NoMemory => Self::too_large(error),
            _ => Self::damaged(error),
        }
    }
}

pub(crate) fn check_not_empty(stream: &[u8]) -> Result<(), StreamError> {
    if stream.is_empty() { Err(StreamError::Empty) } else { Ok(()) }
}

/// Checks that nothing is left after a stream.
pub(crate) fn check_ended(rest: &[u8]) -> Result<(), StreamError> {
    if rest.is_empty() { Ok(()) } else { Err(StreamError::Trailing(rest.len())) }
}

/// Refuses a decoded length that `stored` bytes cannot yield, however much the metadata allows.
pub(crate) fn check_claim(claimed: u64, stored: usize, max_ratio: u64) -> Result<(), CodecError> {
    if claimed > max_ratio.saturating_mul(stored as u64) {
        return Err(CodecError::damaged(format_args!(
            "the header claims {claimed} decoded bytes, more than its {stored} stored bytes can hold"
        )));
    }
    Ok(())
}

/// The most that `stream` may decode to, going by the metadata and by its own length.
pub(crate) fn most_decoded(stream: &[u8], max_ratio: u64, output: &Output<'_>) -> usize {
    let most = output.size().max().min(max_ratio.saturating_mul(stream.len() as u64));
    usize::try_from(most).unwrap_or(usize::MAX)
}

/// Appends the stream that `compress` makes of `input`, giving it room for the worst case.
pub(crate) fn append_compressed(
    input: &[u8],
    output: &mut Output<'_>,
    compress: impl FnOnce(&mut [u8]) -> Result<Option<usize>, StreamError>,
) -> Result<(), CodecError> {
    let room = output.spare(worst_case(input.len() as u64) as usize)?;
    let len = compress(room)?.ok_or_else(|| {
        CodecError::too_large(format_args!(
            "the compressor cannot take {} bytes at once",
            input.len()
        ))
    })?;
    output.advance(len);
    Ok(())
}
