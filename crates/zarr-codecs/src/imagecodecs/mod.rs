//! The codecs of [imagecodecs](https://github.com/cgohlke/imagecodecs), which have the same names
//! in v2 and v3. Its `numcodecs.py` and `zarr.py` define them.
//!
//! Each works on bytes. Those that v3 has as array-to-bytes codecs see little-endian elements.

#[cfg(feature = "imagecodecs")]
mod compress;
#[cfg(feature = "imagecodecs")]
mod filter;
#[cfg(any(
    feature = "jpeg",
    feature = "jpeg2000",
    feature = "jpegxl",
    feature = "png",
    feature = "webp"
))]
#[allow(dead_code, reason = "each format uses a part of it")]
mod image;
#[allow(dead_code, reason = "each feature uses a part of it")]
mod items;
#[allow(dead_code, reason = "each feature uses a part of it")]
mod settings;

use crate::bind::Table;

/// A table in which a codec whose feature is off gives the error that names it.
macro_rules! table {
    ($($feature:literal: {$($name:literal => $build:path,)*})*) => {
        &[$($((concat!("imagecodecs_", $name), |setup| cfg_select! {
            feature = $feature => $build(setup),
            _ => Err(setup.refuse_without_feature($feature)),
        }),)*)*]
    };
}

pub(crate) const CODECS: Table = table! {
    "imagecodecs": {
        "bitorder" => filter::bitorder,
        "bitshuffle" => filter::bitshuffle,
        "blosc" => compress::blosc,
        "blosc2" => compress::blosc2,
        "brotli" => compress::brotli,
        "byteshuffle" => filter::byteshuffle,
        "bz2" => compress::bz2,
        "checksum" => compress::checksum,
        "deflate" => compress::deflate,
        "delta" => filter::delta,
        "floatpred" => filter::floatpred,
        "gzip" => compress::gzip,
        "isal" => compress::isal,
        "lz4" => compress::lz4,
        "lz4f" => compress::lz4f,
        "lz4h5" => compress::lz4h5,
        "lzf" => compress::lzf,
        "lzma" => compress::lzma,
        "lzw" => compress::lzw,
        "packbits" => compress::packbits,
        "snappy" => compress::snappy,
        "xor" => filter::xor,
        "zlib" => compress::zlib,
        "zlibng" => compress::zlib,
        "zopfli" => compress::zopfli,
        "zstd" => compress::zstd,
    }
    "jpeg": {
        "jpeg" => image::jpeg::build,
        "ljpeg" => image::jpeg::build,
    }
    "jpeg2000": {
        "jpeg2k" => image::jpeg2000::build,
    }
    "jpegxl": {
        "jpegxl" => image::jpegxl::build,
    }
    "png": {
        "png" => image::png::build,
        "spng" => image::png::build,
    }
    "webp": {
        "webp" => image::webp::build,
    }
};
