//! numcodecs' `bz2`: one or more bzip2 streams.
//!
//! <https://numcodecs.readthedocs.io/en/stable/compression/bz2.html>

use serde_json::json;

use super::{checks, compressor};
use crate::{CodecError, Output, Scratch, Setup, Stage};

#[derive(Debug)]
struct Bz2 {
    level: u32,
}

pub(super) fn build(setup: &mut Setup<'_>) -> zarr_json::Result<Stage> {
    let input = setup.bytes()?;
    let level = setup.integer("level", 1..=9)?.unwrap_or(1);
    with_feature!(
        "bz2",
        setup,
        compressor(Bz2 { level }, &input).spelled_as_numcodecs("bz2", json!({"level": level}))
    )
}

#[cfg(feature = "bz2")]
impl crate::BytesToBytes for Bz2 {
    fn encode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        output.read_from(bzip2::bufread::BzEncoder::new(input, bzip2::Compression::new(self.level)))
    }

    fn decode<'a>(
        &self,
        mut input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        checks::check_not_empty(input)?;
        loop {
            output.read_from(bzip2::bufread::BzDecoder::new(&mut input))?;
            if !input.starts_with(b"BZh") {
                return Ok(checks::check_ended(input)?);
            }
        }
    }
}
