//! Version 3 keeps names that start with two underscores for things other than nodes. xarray stores an
//! unnamed array under one all the same, and skipping it would lose the store's data.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#node-names>

use zarr_meta::Format;

/// Whether `format` keeps `name` for things other than nodes.
pub fn is_reserved(format: Format, name: &str) -> bool {
    format == Format::V3 && name.starts_with("__")
}

/// Whether a group's children leave out a node of this `name`.
pub fn is_unlisted(format: Format, name: &str) -> bool {
    is_reserved(format, name) && !name.starts_with("__xarray_")
}
