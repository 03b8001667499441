//! The pipeline by itself, without an array or a store.

mod byte_array;
mod bytes;
mod check;
mod extending;
#[cfg(not(any(feature = "gzip", feature = "zlib", feature = "zstd")))]
mod features;
#[path = "../filter/harness.rs"]
#[expect(dead_code, reason = "it is shared with the filters' tests")]
mod harness;
mod large;
mod plan;
