//! `zstd`: Zstandard frames, as in RFC 8878.
//!
//! <https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/zstd>

#[cfg(feature = "zstd")]
mod effort;
#[cfg(feature = "zstd")]
pub(super) mod frames;
#[cfg(feature = "zstd")]
mod reader;
#[cfg(feature = "zstd")]
mod writer;

use std::ops::RangeInclusive;

use serde_json::json;
use zarr_json::Result;

use super::compressor;
use crate::{Dialect, Setup, Stage, rules};

pub(super) const LEVELS: RangeInclusive<i32> = -131_072..=22;

/// Other ways to write a boolean. GDAL writes `"NO"`.
const BOOLEANS: [(&str, bool); 8] = [
    ("no", false),
    ("off", false),
    ("false", false),
    ("0", false),
    ("yes", true),
    ("on", true),
    ("true", true),
    ("1", true),
];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Zstd {
    pub(super) level: i32,
    pub(super) checksum: bool,
}

pub(super) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    let input = setup.bytes()?;
    let (level, checksum) = zarr_json::all((level(setup), checksum(setup)))?;
    let mut v2 = json!({"id": "zstd", "level": level});
    if checksum {
        // Some readers of v2 refuse this member, whatever its value.
        v2["checksum"] = true.into();
    }
    // So in v2 a frame always has a checksum. It says so itself, and every reader then checks it.
    let zstd = Zstd { level, checksum: checksum || setup.dialect() == Dialect::V2 };
    with_feature!(
        "zstd",
        setup,
        compressor(zstd, &input).spelled_v2(v2).spelled_v3(
            json!({"name": "zstd", "configuration": {"level": level, "checksum": checksum}})
        )
    )
}

fn level(setup: &mut Setup<'_>) -> Result<i32> {
    setup.expect_in_v3(&["level"]);
    // numcodecs takes any level, and uses the nearest that exists.
    let allowed = if setup.dialect() == Dialect::V3 { LEVELS } else { i32::MIN..=i32::MAX };
    Ok(setup.integer("level", allowed)?.unwrap_or(0).clamp(*LEVELS.start(), *LEVELS.end()))
}

fn checksum(setup: &mut Setup<'_>) -> Result<bool> {
    let Some(json) = setup.setting("checksum") else { return Ok(false) };
    if let Some(checksum) = json.as_bool() {
        return Ok(checksum);
    }
    let text = json.as_str().or(json.as_number()).unwrap_or_default();
    let Some(&(_, checksum)) = BOOLEANS.iter().find(|(word, _)| word.eq_ignore_ascii_case(text))
    else {
        return Err(setup.refuse_setting(&json, "true or false"));
    };
    setup.deviate(
        &json,
        &rules::SETTING_SPELLING,
        format!("this checksum setting is read as {checksum}"),
    );
    Ok(checksum)
}
