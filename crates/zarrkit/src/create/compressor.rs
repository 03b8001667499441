//! Compressors, described once for every format.

use std::ops::RangeInclusive;
use std::str::FromStr;

use serde_json::{Value, json};

use crate::{Error, Result};

/// Stored metadata may go past these, and is read as the nearest level, as numcodecs does. A caller
/// who asks for such a level has made a mistake.
const CLAMPED_LEVELS: [(&str, &str, RangeInclusive<i32>); 2] =
    [("zstd", "level", -131_072..=22), ("lz4", "acceleration", 1..=i32::MAX)];

/// A compressor for [`ArrayBuilder::compressor`](crate::ArrayBuilder::compressor), which spells it as
/// the array's format asks. A setting that is out of range is an error when it is used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compressor(Option<Value>);

/// How blosc rearranges elements before it compresses them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shuffle {
    /// It leaves them as they are.
    None,
    /// It puts the first bytes of all elements together, then the second, and so on.
    Byte,
    /// It does the same with bits.
    Bit,
}

impl Compressor {
    /// No compression.
    pub const NONE: Self = Self(None);

    /// Zstandard, at a level up to 22. Level 0 is its default.
    pub fn zstd(level: i32) -> Self {
        Self::numcodecs(json!({"id": "zstd", "level": level}))
    }

    /// gzip, at a level from 0 to 9.
    pub fn gzip(level: u32) -> Self {
        Self::numcodecs(json!({"id": "gzip", "level": level}))
    }

    /// Blosc, at a level from 0 to 9, around `lz4`, `lz4hc`, `blosclz`, `zstd`, `zlib` or `snappy`.
    pub fn blosc(inner: &str, level: u32, shuffle: Shuffle) -> Self {
        Self::numcodecs(
            json!({"id": "blosc", "cname": inner, "clevel": level, "shuffle": shuffle as u8, "blocksize": 0}),
        )
    }

    /// Any codec in its v2 form, such as `json!({"id": "bz2", "level": 9})`.
    pub fn numcodecs(settings: Value) -> Self {
        Self(Some(settings))
    }

    /// The best that is built in and that the format's usual readers have.
    pub(crate) fn usual(format: crate::Format) -> Self {
        match format {
            crate::Format::Draft if cfg!(feature = "gzip") => Self::gzip(1),
            crate::Format::V2 | crate::Format::V3 if cfg!(feature = "zstd") => Self::zstd(0),
            _ => Self::NONE,
        }
    }

    pub(crate) fn into_v2(self) -> Result<Option<Value>> {
        let Some(codec) = self.0 else { return Ok(None) };
        for (id, setting, levels) in CLAMPED_LEVELS.iter().filter(|(id, ..)| codec["id"] == *id) {
            let level = &codec[setting];
            let number = level.as_f64().or_else(|| level.as_str()?.parse().ok());
            let (least, most) = (*levels.start(), *levels.end());
            if number.is_some_and(|number| number < least.into() || number > most.into()) {
                return Err(Error::usage(format_args!(
                    "the {setting} of {id} must be from {least} to {most}, not {level}"
                )));
            }
        }
        Ok(Some(codec))
    }
}

/// Reads `none`; a name with or without a level, as in `zstd` or `gzip:9`; blosc with any of its
/// settings, as in `blosc:zstd:5:bitshuffle`; or a codec's JSON, in either format.
impl FromStr for Compressor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let unknown = || {
            Error::usage(
                "expected none, zstd, gzip, zlib, bz2, lz4 or lzma, with a level as in zstd:5; \
                 blosc, with settings as in blosc:lz4:5:shuffle; or a codec's JSON",
            )
        };
        if text.trim_start().starts_with('{') {
            let codec: Value = serde_json::from_str(text).map_err(Error::usage)?;
            return match (&codec["id"], &codec["name"], &codec["configuration"]) {
                (Value::String(_), ..) => Ok(Self::numcodecs(codec)),
                (_, Value::String(_), Value::Object(_) | Value::Null) => {
                    Ok(Self::numcodecs(crate::convert::to_v2::v2_codec(&codec)))
                }
                _ => Err(Error::usage(
                    "a codec's JSON has an \"id\", or a \"name\" and a \"configuration\"",
                )),
            };
        }
        let text = text.to_ascii_lowercase();
        let words: Vec<&str> = text.split(':').map(str::trim).collect();
        let (name, setting, usual) = match words[0] {
            "none" if words.len() == 1 => return Ok(Self::NONE),
            "blosc" => return blosc(&words[1..]).ok_or_else(unknown),
            name @ "zstd" => (name, "level", 0),
            name @ ("gzip" | "zlib" | "bz2") => (name, "level", 5),
            name @ "lz4" => (name, "acceleration", 1),
            name @ "lzma" => (name, "preset", 6),
            _ => return Err(unknown()),
        };
        let level: i32 = match words[1..] {
            [] => usual,
            [level] => level.parse().map_err(|_| unknown())?,
            _ => return Err(unknown()),
        };
        Ok(Self::numcodecs(json!({"id": name, setting: level})))
    }
}

fn blosc(settings: &[&str]) -> Option<Compressor> {
    let (mut inner, mut level, mut shuffle) = ("lz4", 5, Shuffle::Byte);
    for &setting in settings {
        match setting {
            "lz4" | "lz4hc" | "blosclz" | "zstd" | "zlib" | "snappy" => inner = setting,
            "noshuffle" => shuffle = Shuffle::None,
            "shuffle" => shuffle = Shuffle::Byte,
            "bitshuffle" => shuffle = Shuffle::Bit,
            _ => level = setting.parse().ok()?,
        }
    }
    Some(Compressor::blosc(inner, level, shuffle))
}
