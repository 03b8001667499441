//! Compressors. Each module checks its codec's settings in every build, and holds the code behind its
//! Cargo feature in files of their own.
#![cfg_attr(
    not(all(
        feature = "blosc",
        feature = "bz2",
        feature = "gzip",
        feature = "lzma",
        feature = "zlib"
    )),
    allow(unused, reason = "settings are still read for compressors that are left out")
)]

/// The stage if the feature is on, and otherwise the error that names it.
macro_rules! with_feature {
    ($feature:literal, $setup:expr, $stage:expr) => {
        cfg_select! {
            feature = $feature => Ok($stage),
            _ => Err($setup.refuse_without_feature($feature)),
        }
    };
}

pub(crate) mod blosc;
mod bz2;
pub(crate) mod checks;
mod deflate;
pub(crate) mod lz4;
#[cfg(feature = "lz4")]
pub(crate) mod lz77;
mod lzma;
mod zstd;

use crate::bind::Table;
use crate::{ByteSpec, BytesToBytes, Size, Stage};

pub(crate) const V3: Table = &[
    ("blosc", blosc::build),
    ("gzip", deflate::build_gzip),
    ("zlib", deflate::build_zlib),
    ("zstd", zstd::build),
];
pub(crate) const V2: Table = &[
    ("blosc", blosc::build),
    ("bz2", bz2::build),
    ("gzip", deflate::build_gzip),
    ("lz4", lz4::build),
    ("lzma", lzma::build),
    ("zlib", deflate::build_zlib),
    ("zstd", zstd::build),
];

/// More than any writer's stream for `len` bytes that do not compress, headers included.
fn worst_case(len: u64) -> u64 {
    len.saturating_add(len / 4).saturating_add(4096)
}

pub(crate) fn compressor(codec: impl BytesToBytes, input: &ByteSpec) -> Stage {
    Stage::bytes_to_bytes(codec, ByteSpec::opaque(Size::AtMost(worst_case(input.size().max()))))
}

/// A property test's configuration, the same in every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
