//! Compressors, described once for every format.

use std::ops::RangeInclusive;
use std::str::FromStr;

use serde_json::{Value, json};

use super::checksum::{has_checksum, set_zstd_checksum, usual_checksum};
use crate::{Error, Format, Result};

/// Stored metadata may go past these, and is read as the nearest level, as numcodecs does. A caller
/// who asks for such a level has made a mistake.
const CLAMPED_LEVELS: [(&str, &str, RangeInclusive<i32>); 2] =
    [("zstd", "level", -131_072..=22), ("lz4", "acceleration", 1..=i32::MAX)];

/// A compressor for [`ArrayBuilder::compressor`](crate::ArrayBuilder::compressor), which spells it as
/// the array's format asks. A setting that is out of range is an error when it is used.
///
/// [`zstd`](Self::zstd) and [`gzip`](Self::gzip) store a checksum of each chunk.
/// [`blosc`](Self::blosc) is followed by `crc32c` in version 3; version 2 has no checksum for it that
/// all readers take. In a copy of an array that has a checksum, every
/// compressor comes with one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compressor {
    codec: Option<Value>,
    checksum: Checksum,
}

/// When a compressor that has no checksum of its own is given one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Checksum {
    Never,
    /// When it replaces codecs that had one.
    Inherited,
    /// Then, and also when the format has one that all of its readers take.
    Usual,
}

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
    pub const NONE: Self = Self { codec: None, checksum: Checksum::Inherited };

    /// Zstandard, at a level up to 22. Level 0 is its default.
    pub fn zstd(level: i32) -> Self {
        Self::numcodecs(json!({"id": "zstd", "level": level})).with_usual_checksum()
    }

    /// gzip, at a level from 0 to 9.
    pub fn gzip(level: u32) -> Self {
        Self::numcodecs(json!({"id": "gzip", "level": level}))
    }

    /// Blosc, at a level from 0 to 9, around `lz4`, `lz4hc`, `blosclz`, `zstd`, `zlib` or `snappy`.
    pub fn blosc(inner: &str, level: u32, shuffle: Shuffle) -> Self {
        Self::numcodecs(
            json!({"id": "blosc", "cname": inner, "clevel": level, "shuffle": shuffle as u8, "blocksize": 0}),
        ).with_usual_checksum()
    }

    /// Any codec in its v2 form, such as `json!({"id": "bz2", "level": 9})`. A new array gets it
    /// as it stands, with no checksum added.
    pub fn numcodecs(settings: Value) -> Self {
        Self { codec: Some(settings), checksum: Checksum::Inherited }
    }

    /// The same compressor, with no checksum beside it, even in a copy of an array that has one.
    ///
    /// A checksum that is part of the stream stays: that of gzip, for one, or of zstd in version 2.
    #[must_use]
    pub fn without_checksum(self) -> Self {
        Self { checksum: Checksum::Never, ..self }
    }

    fn with_usual_checksum(self) -> Self {
        match self.codec.as_ref().is_some_and(has_checksum) {
            true => self,
            false => Self { checksum: Checksum::Usual, ..self },
        }
    }

    /// The best that is built in and that the format's usual readers have.
    pub fn usual(format: Format) -> Self {
        match format {
            Format::V2 | Format::V3 if cfg!(feature = "zstd") => Self::zstd(0),
            // Here a checksum can only come with a compressor.
            Format::V2 | Format::Draft if cfg!(feature = "gzip") => Self::gzip(1),
            _ => Self::NONE.with_usual_checksum(),
        }
    }

    /// Whether it has been told to have no checksum.
    pub fn refuses_checksum(&self) -> bool {
        self.checksum == Checksum::Never
    }

    /// The compressor and any checksum after it, in their version 2 form, for an array in `format`
    /// that has these `other` codecs. `had_checksum` says whether they replace codecs that had one.
    pub fn to_chain(
        &self,
        format: Format,
        other: &[Value],
        had_checksum: bool,
    ) -> Result<Vec<Value>> {
        let mut chain = Vec::from_iter(self.checked_codec()?.cloned());
        let is_wanted = match self.checksum {
            Checksum::Never => false,
            Checksum::Inherited => had_checksum,
            Checksum::Usual => had_checksum || format == Format::V3,
        };
        match chain.first_mut() {
            _ if !is_wanted => {}
            // In version 2 its frames have one anyway, and tensorstore refuses the setting.
            Some(codec) if codec["id"] == "zstd" => {
                if format == Format::V3 && codec["checksum"].is_null() {
                    set_zstd_checksum(codec, true);
                }
            }
            Some(codec) if has_checksum(codec) => {}
            _ if other.iter().any(has_checksum) => {}
            _ => chain.push(usual_checksum(format)),
        }
        Ok(chain)
    }

    fn checked_codec(&self) -> Result<Option<&Value>> {
        let Some(codec) = &self.codec else { return Ok(None) };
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
/// settings, as in `blosc:zstd:5:bitshuffle`; or a codec's JSON, in either format. Any of them may
/// end in `:nochecksum`, for [`without_checksum`](Compressor::without_checksum).
impl FromStr for Compressor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let unknown = || {
            Error::usage(
                "expected none, zstd, gzip, zlib, bz2, lz4 or lzma, with a level as in zstd:5; \
                 blosc, with settings as in blosc:lz4:5:shuffle; or a codec's JSON",
            )
        };
        if let Some((rest, last)) = text.rsplit_once(':')
            && last.trim().eq_ignore_ascii_case("nochecksum")
        {
            return rest.parse().map(Self::without_checksum);
        }
        if text.trim_start().starts_with('{') {
            let codec: Value = serde_json::from_str(text).map_err(Error::usage)?;
            return match (&codec["id"], &codec["name"], &codec["configuration"]) {
                (Value::String(_), ..) => Ok(Self::numcodecs(codec)),
                (_, Value::String(_), Value::Object(_) | Value::Null) => {
                    Ok(Self::numcodecs(super::checksum::v2_codec(&codec)))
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
        let compressor = Self::numcodecs(json!({"id": name, setting: level}));
        Ok(compressor.with_usual_checksum())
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
