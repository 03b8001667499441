//! The codecs that say where elements lie in a stored chunk.
//!
//! These modules read their settings. The pipeline does their work itself, since it reads parts of
//! chunks, and merges a transposition and a byte swap into one copy.

pub(crate) mod bytes;
pub(crate) mod sharding;
pub(crate) mod transpose;
mod vlen;

use crate::bind::Table;

pub(crate) const V3: Table = &[
    ("bytes", bytes::build),
    ("endian", bytes::build),
    ("sharding_indexed", sharding::build),
    ("transpose", transpose::build),
    ("vlen-bytes", vlen::build_bytes),
    ("vlen-utf8", vlen::build_utf8),
];

pub(crate) const V2: Table = &[("vlen-bytes", vlen::build_bytes), ("vlen-utf8", vlen::build_utf8)];
