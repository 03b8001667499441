//! The filters of numcodecs, which v2 names by their ids and v3 as `numcodecs.<id>`.
//!
//! <https://numcodecs.readthedocs.io/en/stable/filter/index.html>
//!
//! They are defined by NumPy expressions, and give the same bits. Where NumPy would silently
//! store a value that cannot be decoded, they give an error.

mod adapter;
pub(super) mod astype;
pub(super) mod base64;
pub(super) mod bitround;
pub(super) mod categorize;
pub(super) mod delta;
pub(super) mod fixedscaleoffset;
mod numpy;
pub(super) mod packbits;
pub(super) mod quantize;
pub(super) mod shuffle;
