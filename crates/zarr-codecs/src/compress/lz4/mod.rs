//! numcodecs' `lz4`: the decoded length as a little-endian 32-bit number, then one LZ4 block.
//!
//! <https://numcodecs.readthedocs.io/en/stable/compression/lz4.html>

#[cfg(all(feature = "lz4", target_arch = "x86_64"))]
mod avx2;
#[cfg(feature = "lz4")]
pub(crate) mod block;

use serde_json::json;

use super::{checks, compressor};
use crate::{CodecError, Output, Scratch, Setup, Stage};

#[derive(Debug)]
struct Lz4 {
    acceleration: i32,
}

pub(super) fn build(setup: &mut Setup<'_>) -> zarr_json::Result<Stage> {
    let input = setup.bytes()?;
    let acceleration = setup.integer("acceleration", i32::MIN..=i32::MAX)?.unwrap_or(1).max(1);
    with_feature!(
        "lz4",
        setup,
        compressor(Lz4 { acceleration }, &input)
            .spelled_as_numcodecs("lz4", json!({"acceleration": acceleration}))
    )
}

#[cfg(feature = "lz4")]
impl crate::BytesToBytes for Lz4 {
    fn encode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        let search = block::Search::Fast { acceleration: self.acceleration };
        // A length that does not fit is more than a block can hold, and fails next.
        output.extend(&(input.len() as u32).to_le_bytes())?;
        checks::append_compressed(input, output, |room| Ok(block::compress(search, input, room)))
    }

    fn decode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        let corrupt = || {
            checks::StreamError::Corrupt(
                "it is cut short, or does not hold the length that it states".into(),
            )
        };
        checks::check_not_empty(input)?;
        let (len, stream) = input.split_first_chunk().ok_or_else(corrupt)?;
        let len = u32::from_le_bytes(*len) as usize;
        checks::check_claim(len as u64, stream.len(), block::MAX_RATIO)?;
        block::decompress(stream, output.spare(len)?).ok_or_else(corrupt)?;
        output.advance(len);
        Ok(())
    }
}
