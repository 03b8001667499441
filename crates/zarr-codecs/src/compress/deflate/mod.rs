//! `gzip` and `zlib`: deflate in the wrappers of RFC 1952 and RFC 1950.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/codecs/gzip/index.html>

#[cfg(any(feature = "gzip", feature = "zlib"))]
mod codec;
#[cfg(feature = "libdeflate")]
mod effort;
#[cfg(feature = "libdeflate")]
pub(super) mod libdeflate;

use serde_json::json;
use zarr_json::Result;

use super::checks::{StreamError, check_ended};
use super::compressor;
use crate::{Dialect, Setup, Stage, rules};

/// What zlib means by a level of -1.
const USUAL_LEVEL: u8 = 6;

#[derive(Debug)]
struct Deflate {
    wrapper: Wrapper,
    level: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wrapper {
    Gzip,
    Zlib,
}

impl Wrapper {
    /// Whether `rest`, which follows a stream, opens another. Only gzip has several members.
    fn continues(self, rest: &[u8]) -> Result<bool, StreamError> {
        if self == Self::Gzip && rest.starts_with(&[0x1F, 0x8B]) {
            return Ok(true);
        }
        check_ended(rest).map(|()| false)
    }
}

pub(super) fn build_gzip(setup: &mut Setup<'_>) -> Result<Stage> {
    let (input, level) = (setup.bytes()?, level(setup)?);
    with_feature!(
        "gzip",
        setup,
        compressor(Deflate { wrapper: Wrapper::Gzip, level }, &input)
            .spelled_v2(json!({"id": "gzip", "level": level}))
            .spelled_v3(json!({"name": "gzip", "configuration": {"level": level}}))
    )
}

pub(super) fn build_zlib(setup: &mut Setup<'_>) -> Result<Stage> {
    let (input, level) = (setup.bytes()?, level(setup)?);
    if setup.dialect() == Dialect::V3 {
        let message = "zlib is not a registered v3 codec, and is read as numcodecs.zlib";
        setup.deviate(&setup.json().clone(), &rules::CODEC_RENAMED, message);
    }
    with_feature!(
        "zlib",
        setup,
        compressor(Deflate { wrapper: Wrapper::Zlib, level }, &input)
            .spelled_as_numcodecs("zlib", json!({"level": level}))
    )
}

fn level(setup: &mut Setup<'_>) -> Result<u8> {
    setup.expect_in_v3(&["level"]);
    let least = if setup.dialect() == Dialect::V3 { 0 } else { -1 };
    let level: i8 = setup.integer("level", least..=9)?.unwrap_or(1);
    Ok(u8::try_from(level).unwrap_or(USUAL_LEVEL))
}
