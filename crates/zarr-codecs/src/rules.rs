//! The rules that a list of codecs, or a chunk, can break.

use zarr_json::Basis::{Clause, Limit, Practice};
use zarr_json::Class::{Advice, Deviation, Invalid, Unsupported};
use zarr_json::Rule;

/// A codec's name is not in the registry.
pub static CODEC_UNKNOWN: Rule = Rule::new(
    "codec-unknown",
    Unsupported,
    Clause("v3.extension.must-understand"),
    "Check the codec's name, or add the codec to the registry.",
);

/// A codec was left out of this build.
pub static CODEC_FEATURE_OFF: Rule =
    Rule::new("codec-feature-off", Unsupported, Limit, "Turn on the Cargo feature.");

/// A codec is known by an earlier name.
pub static CODEC_RENAMED: Rule =
    Rule::new("codec-renamed", Deviation, Practice, "Use the codec's present name.");

/// The codecs are not some from array to array, one from array to bytes, then some from bytes to bytes.
pub static CODEC_ORDER: Rule = Rule::new(
    "codec-order",
    Invalid,
    Clause("v3.codecs.order"),
    "List the array-to-array codecs, then one array-to-bytes codec, then the bytes-to-bytes codecs.",
);

/// A codec does not take the data type that it is given.
pub static CODEC_DATA_TYPE: Rule = Rule::new(
    "codec-data-type",
    Invalid,
    Clause("v3.codecs.incompatible"),
    "Choose a codec that takes this data type.",
);

/// A codec has no form in the format that is asked for.
pub static CODEC_INEXPRESSIBLE: Rule = Rule::new(
    "codec-inexpressible",
    Unsupported,
    Limit,
    "Encode the chunks again, with codecs that the format has.",
);

/// A setting has a value that the codec does not allow.
pub static SETTING_INVALID: Rule = Rule::new(
    "codec-setting-invalid",
    Invalid,
    Clause("v3.extension.configuration"),
    "Give the setting one of the values that the codec allows.",
);

/// A setting is unknown, and might change what the bytes mean.
pub static SETTING_UNKNOWN: Rule = Rule::new(
    "codec-setting-unknown",
    Unsupported,
    Clause("v3.extension.must-understand"),
    "Check the setting's spelling, or remove it if it does not affect decoding.",
);

/// A codec has a setting that it does not define, and that could only have affected encoding.
pub static SETTING_IGNORED: Rule =
    Rule::new("codec-setting-ignored", Deviation, Practice, "Remove the setting.");

/// `vlen-utf8` or `vlen-bytes` is given strings of a fixed length, which keep their type.
pub static VLEN_FIXED_LENGTH: Rule = Rule::new(
    "vlen-fixed-length",
    Deviation,
    Clause("vlen-utf8.data-type"),
    "Encode the chunks again without the codec, as `zarrkit copy` does.",
);

/// A setting has a value that this library does not decode.
pub static SETTING_UNSUPPORTED: Rule = Rule::new(
    "codec-setting-unsupported",
    Unsupported,
    Limit,
    "Read the array with the program that wrote it, and write it again with other codecs.",
);

/// A required setting with one obvious default is absent.
pub static SETTING_OMITTED: Rule =
    Rule::new("codec-setting-omitted", Deviation, Practice, "Add the setting.");

/// A setting is spelled in a way that its codec does not define.
pub static SETTING_SPELLING: Rule = Rule::new(
    "codec-setting-spelling",
    Deviation,
    Practice,
    "Spell the setting as the codec's specification does.",
);

/// A numcodecs codec leaves settings to their defaults.
pub static SETTING_DEFAULTED: Rule = Rule::new(
    "codec-setting-defaulted",
    Advice,
    Practice,
    "State every setting, since some readers have no defaults.",
);

/// Blosc's inner compressor is snappy.
pub static BLOSC_SNAPPY: Rule = Rule::new(
    "blosc-snappy",
    Advice,
    Clause("blosc.cname"),
    "Encode the chunks again with lz4 or zstd, which more readers have.",
);

/// A gzip stream has several members.
pub static GZIP_SEVERAL_MEMBERS: Rule = Rule::new(
    "gzip-several-members",
    Advice,
    Clause("gzip.format"),
    "Encode the chunks again, since some readers stop after the first member.",
);

/// A zstd stream has several frames.
pub static ZSTD_SEVERAL_FRAMES: Rule = Rule::new(
    "zstd-several-frames",
    Advice,
    Clause("zstd.format"),
    "Encode the chunks again, since some readers stop after the first frame.",
);

/// A zstd frame does not state its decoded size.
pub static ZSTD_NO_CONTENT_SIZE: Rule = Rule::new(
    "zstd-no-content-size",
    Advice,
    Clause("zstd.format"),
    "Encode the chunks again, since some readers need the size.",
);

/// A transposition's order is not a permutation of the axes.
pub static TRANSPOSE_ORDER: Rule =
    Rule::new("transpose-order", Invalid, Clause("transpose.order"), "List each axis number once.");

/// Inner chunks do not tile their shard.
pub static SHARD_CHUNK_SHAPE: Rule = Rule::new(
    "shard-chunk-shape",
    Invalid,
    Clause("sharding.chunk-shape-divides"),
    "Give one length for each axis, which divides the shard's length.",
);

/// A shard's index has no fixed size.
pub static SHARD_INDEX_SIZE: Rule = Rule::new(
    "shard-index-size",
    Invalid,
    Clause("sharding.index-fixed-size"),
    "Take the compressor out of index_codecs.",
);

/// The codecs of an N5 block do not start by reversing the axes.
pub static N5_TRANSPOSE: Rule = Rule::new(
    "n5-transpose",
    Invalid,
    Clause("n5_default.transpose"),
    "Start with a transpose whose order counts down to 0.",
);

/// The elements of an N5 block are not big-endian bytes.
pub static N5_BYTES: Rule = Rule::new(
    "n5-bytes",
    Invalid,
    Clause("n5_default.bytes"),
    "Make the second codec bytes, with the endian big.",
);

/// An N5 block has more than one compressor.
pub static N5_COMPRESSOR: Rule = Rule::new(
    "n5-compressor",
    Invalid,
    Clause("n5_default.compressor"),
    "Keep at most one codec after bytes.",
);

/// A chunk's shape does not fit the header of an N5 block.
pub static N5_LIMITS: Rule = Rule::new(
    "n5-limits",
    Invalid,
    Clause("n5_default.limits"),
    "Choose chunk lengths below 2^32.",
);

/// A chunk has more dimensions than zfp takes.
pub static ZFP_RANK: Rule = Rule::new(
    "zfp-rank",
    Invalid,
    Clause("zfp.rank"),
    "Reshape the chunks to four dimensions or fewer first.",
);

/// A chunk's bytes are not what the metadata describes.
pub static CHUNK_DAMAGED: Rule = Rule::new(
    "chunk-damaged",
    Invalid,
    Clause("v3.codecs.decode"),
    "Restore the chunk from a sound copy, or write it again.",
);

/// A chunk uses something that this library does not do.
pub static CHUNK_UNSUPPORTED: Rule =
    Rule::new("chunk-unsupported", Unsupported, Limit, "Read it with the program that wrote it.");

/// A value does not fit the type or range that a codec converts it to.
pub static VALUE_UNREPRESENTABLE: Rule = Rule::new(
    "value-unrepresentable",
    Invalid,
    Clause("cast_value.uncastable"),
    "Choose a wider type or other settings for the codec.",
);

/// `scale_offset` cannot transform the fill value.
pub static FILL_NOT_SCALABLE: Rule = Rule::new(
    "fill-not-scalable",
    Invalid,
    Clause("scale_offset.fill-value"),
    "Choose a fill value that the offset and scale keep within the data type.",
);

/// The fill value does not come back from `cast_value` as it went in.
pub static FILL_NOT_CASTABLE: Rule = Rule::new(
    "fill-not-castable",
    Invalid,
    Clause("cast_value.fill-round-trip"),
    "Choose a fill value that both types hold, or map it both ways in scalar_map.",
);

/// `cast_value` is asked to wrap into a floating-point type.
pub static CAST_WRAP_FLOAT: Rule = Rule::new(
    "cast-wrap-float",
    Invalid,
    Clause("cast_value.wrap-integers"),
    "Use clamp, or an integer data_type.",
);

/// `scalar_map` lists one input twice.
pub static CAST_REPEATED_INPUT: Rule = Rule::new(
    "cast-repeated-input",
    Advice,
    Clause("cast_value.scalar-map-unique"),
    "Remove the later entry.",
);

/// `astype` is asked for a cast that this library does not do.
pub static CAST_UNSUPPORTED: Rule = Rule::new(
    "cast-unsupported",
    Unsupported,
    Limit,
    "Read the array with numcodecs, and write it again without this filter.",
);

/// `bitround` keeps no bits.
pub static BITROUND_NO_BITS: Rule = Rule::new(
    "bitround-no-bits",
    Deviation,
    Clause("bitround.keepbits"),
    "Keep at least one bit, or name the codec numcodecs.bitround.",
);

/// The shape of `reshape` does not fit the chunks.
pub static RESHAPE_SHAPE: Rule = Rule::new(
    "reshape-shape",
    Invalid,
    Clause("reshape.shape"),
    "Give lengths that multiply to the size of a chunk, and name its axes in order.",
);

/// Every rule of this crate.
pub static ALL: &[&Rule] = &[
    &CODEC_UNKNOWN,
    &CODEC_FEATURE_OFF,
    &CODEC_RENAMED,
    &CODEC_ORDER,
    &CODEC_DATA_TYPE,
    &CODEC_INEXPRESSIBLE,
    &SETTING_INVALID,
    &SETTING_UNKNOWN,
    &SETTING_IGNORED,
    &VLEN_FIXED_LENGTH,
    &SETTING_UNSUPPORTED,
    &SETTING_OMITTED,
    &SETTING_SPELLING,
    &SETTING_DEFAULTED,
    &BLOSC_SNAPPY,
    &GZIP_SEVERAL_MEMBERS,
    &ZSTD_SEVERAL_FRAMES,
    &ZSTD_NO_CONTENT_SIZE,
    &TRANSPOSE_ORDER,
    &SHARD_CHUNK_SHAPE,
    &SHARD_INDEX_SIZE,
    &N5_TRANSPOSE,
    &N5_BYTES,
    &N5_COMPRESSOR,
    &N5_LIMITS,
    &ZFP_RANK,
    &CHUNK_DAMAGED,
    &CHUNK_UNSUPPORTED,
    &VALUE_UNREPRESENTABLE,
    &FILL_NOT_SCALABLE,
    &FILL_NOT_CASTABLE,
    &CAST_WRAP_FLOAT,
    &CAST_REPEATED_INPUT,
    &CAST_UNSUPPORTED,
    &BITROUND_NO_BITS,
    &RESHAPE_SHAPE,
];
