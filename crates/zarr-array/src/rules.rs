//! The rules that a store's container, or what surrounds an array's metadata, can break.

use zarr_json::Basis::{Clause, Practice};
use zarr_json::Class::{Advice, Deviation, Invalid, Unsupported};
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

/// The chunks of a version 2 array lie at `0/0` and so on, and it has no `dimension_separator`.
pub static CHUNK_KEYS_NESTED: Rule = Rule::new(
    "chunk-keys-nested",
    Deviation,
    Clause("v2.array.dimension-separator-default"),
    "Add \"dimension_separator\": \"/\" to .zarray.",
);

/// A chunk is absent, and stored under another separator or key encoding than the metadata gives.
pub static CHUNK_KEYS_CONFLICT: Rule = Rule::new(
    "chunk-keys-conflict",
    Unsupported,
    Practice,
    "Make the metadata name the chunks as they are stored, or rename or delete those keys.",
);

/// A shuffle has the `elementsize` 0, and the groups that tell whether netCDF-C wrote it cannot be read.
pub static SHUFFLE_SIZE_AMBIGUOUS: Rule = Rule::new(
    "shuffle-size-ambiguous",
    Unsupported,
    Practice,
    "Give access to the root group, or set elementsize: to the item size for netCDF-C, or else to 1.",
);
