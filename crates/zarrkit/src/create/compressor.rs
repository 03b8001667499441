//! Compressors, described once for every format.

use serde_json::{Value, json};

/// A compressor for [`ArrayBuilder::compressor`](crate::ArrayBuilder::compressor), which spells it as
/// the array's format asks.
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
    pub(super) fn usual(format: crate::Format) -> Self {
        match format {
            crate::Format::Draft if cfg!(feature = "gzip") => Self::gzip(1),
            crate::Format::V2 | crate::Format::V3 if cfg!(feature = "zstd") => Self::zstd(0),
            _ => Self::NONE,
        }
    }

    pub(super) fn into_v2(self) -> Option<Value> {
        self.0
    }
}
