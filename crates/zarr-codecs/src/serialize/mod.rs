//! Codecs that turn elements into bytes in ways of their own.

pub(crate) mod fixed_strings;
mod items;
mod json2;
mod msgpack2;
mod n5_default;
mod nan_bits;
mod nested_lists;
#[cfg(any(feature = "pcodec", feature = "zfp"))]
mod numbers;
mod packbits;
mod pcodec;
mod pickle;
mod plain_values;
#[cfg(test)]
mod tests;
mod vlen_array;
mod zfp;

use crate::bind::Table;

pub(crate) const V3: Table =
    &[("n5_default", n5_default::build), ("packbits", packbits::build), ("zfp", zfp::build)];

pub(crate) const V2: Table = &[
    ("json2", json2::build),
    ("msgpack2", msgpack2::build),
    ("pcodec", pcodec::build),
    ("pickle", pickle::build),
    ("vlen-array", vlen_array::build),
    ("zfpy", zfp::build_zfpy),
];
