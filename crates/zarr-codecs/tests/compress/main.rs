//! Compressors and checksums.

#[cfg(feature = "blosc")]
mod blosc;
mod checksums;
mod harness;
mod settings;
#[cfg(any(
    feature = "bz2",
    feature = "gzip",
    feature = "lz4",
    feature = "lzma",
    feature = "zlib",
    feature = "zstd"
))]
mod streams;
