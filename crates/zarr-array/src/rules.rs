//! The rules that a store's container can break.

use zarr_json::Basis::{Clause, Practice};
use zarr_json::Class::{Advice, Deviation, Invalid};
use zarr_json::Rule;

/// A zip file is malformed, or a value fails the store's own checksum.
pub static STORE_DAMAGED: Rule =
    Rule::new("store-damaged", Invalid, Practice, "Restore it from a sound copy.");

/// Every entry of a zip file lies under one folder.
pub static ZIP_TOP_FOLDER: Rule = Rule::new(
    "zip-top-folder",
    Deviation,
    Clause("v3.key.metadata"),
    "Zip the contents of the folder, and not the folder itself.",
);

/// A zip file has several entries of one name, of which the last counts.
pub static ZIP_DUPLICATE_ENTRY: Rule = Rule::new(
    "zip-duplicate-entry",
    Advice,
    Practice,
    "Copy the store to a new zip file, since some readers refuse this one.",
);
