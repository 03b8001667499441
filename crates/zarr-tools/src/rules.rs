//! The rules that only a whole store can break: its container, its hierarchy and its keys.

pub use zarr_array::rules::{
    CHUNK_KEYS_CONFLICT, CHUNK_KEYS_NESTED, SHUFFLE_SIZE_AMBIGUOUS, STORE_DAMAGED,
    ZIP_DUPLICATE_ENTRY, ZIP_TOP_FOLDER,
};
pub use zarr_conventions::ome::rules as ome;
use zarr_json::Basis::{Clause, Limit, Practice};
use zarr_json::Class::{Advice, Deviation, Invalid, Unsupported};
use zarr_json::Rule;

/// The store fails to read a key or to list a folder.
pub static STORE_UNREADABLE: Rule = Rule::new(
    "store-unreadable",
    Unsupported,
    Limit,
    "Check the permissions, the links and the connection.",
);

/// The store cannot list its keys, so nodes and stray keys may have been missed.
pub static STORE_UNLISTABLE: Rule =
    Rule::new("store-unlistable", Advice, Limit, "Check the store where it is kept, or a copy.");

/// The store cannot list its keys, and no array was found in the group.
pub static NO_ARRAY_FOUND: Rule = Rule::new(
    "no-array-found",
    Unsupported,
    Limit,
    "Check each array by its own path, or consolidate the store where it is kept.",
);

/// A copy to this place has not been finished, so nodes, chunks or files may be missing.
pub static COPY_UNFINISHED: Rule = Rule::new(
    "copy-unfinished",
    Invalid,
    Practice,
    "Run the same copy with --resume to finish it, or with --overwrite to start again.",
);

/// A Parquet file of references is absent: its chunks were never written, or it has been lost.
pub static REFERENCES_ABSENT: Rule = Rule::new(
    "references-absent",
    Advice,
    Practice,
    "If the array is meant to have those chunks, restore the file or write the references again.",
);

/// Part of the store was not checked: it is nested too deeply, or has too many chunks to try.
pub static NOT_CHECKED: Rule = Rule::new(
    "not-checked",
    Unsupported,
    Limit,
    "Check that part by itself, in a store that can list its keys.",
);

/// There is no array or group at the path, nor below it.
pub static NODE_MISSING: Rule = Rule::new(
    "node-missing",
    Invalid,
    Clause("v3.key.metadata"),
    "Check the path, and that files whose names start with a period were copied too.",
);

/// A folder has attributes or chunks, but is not a node.
pub static KEYS_WITHOUT_NODE: Rule = Rule::new(
    "keys-without-node",
    Advice,
    Clause("v3.key.metadata"),
    "Restore the node's document, or delete what is left of the node.",
);

/// A node has no group above it, or none in its own format.
pub static PARENT_MISSING: Rule = Rule::new(
    "parent-missing",
    Deviation,
    Clause("v3.group.document"),
    "Create each group above the node, in the node's format.",
);

/// A node lies below an array.
pub static NODE_IN_ARRAY: Rule =
    Rule::new("node-in-array", Invalid, Clause("v3.hierarchy.tree"), "Move the node into a group.");

/// One path has the documents of both an array and a group, and is read as the array.
pub static NODE_ARRAY_AND_GROUP: Rule = Rule::new(
    "node-array-and-group",
    Deviation,
    Clause("v2.group.document"),
    "Delete the document that does not belong.",
);

/// One path has documents of both version 2 and version 3.
pub static FORMATS_SIDE_BY_SIDE: Rule = Rule::new(
    "formats-side-by-side",
    Advice,
    Practice,
    "Delete the documents of one version once no reader needs them.",
);

/// The documents of versions 2 and 3 at one path describe different nodes. Version 3's are read.
pub static FORMATS_DISAGREE: Rule = Rule::new(
    "formats-disagree",
    Deviation,
    Practice,
    "Delete the documents that are out of date.",
);

/// A version 3 document lies in a folder whose name is reserved, so it is not a node.
pub static NODE_NAME_RESERVED: Rule = Rule::new(
    "node-name-reserved",
    Advice,
    Clause("v3.name.reserved-prefix"),
    "If it is meant to be a node, choose a name that does not start with two underscores.",
);

/// A name has unusual characters, or differs from another only in letter case.
pub static NODE_NAME_UNPORTABLE: Rule = Rule::new(
    "node-name-unportable",
    Advice,
    Clause("v3.name.portable"),
    "Use ASCII letters, digits, \"-\", \"_\" and \".\", in names that differ in more than case.",
);

const CONSOLIDATE_AGAIN: &str = "Consolidate the hierarchy again.";

/// Consolidated metadata differs from the node's own.
pub static CONSOLIDATED_NODE_CHANGED: Rule =
    Rule::new("consolidated-node-changed", Deviation, Practice, CONSOLIDATE_AGAIN);

/// Consolidated metadata leaves out a node.
pub static CONSOLIDATED_NODE_MISSING: Rule =
    Rule::new("consolidated-node-missing", Deviation, Practice, CONSOLIDATE_AGAIN);

/// Consolidated metadata has a node that the store lacks.
pub static CONSOLIDATED_NODE_EXTRA: Rule =
    Rule::new("consolidated-node-extra", Deviation, Practice, CONSOLIDATE_AGAIN);

/// The variables of a dataset give a dimension different lengths, so xarray cannot open it.
pub static DIMENSION_LENGTH_CONFLICT: Rule = Rule::new(
    "dimension-length-conflict",
    Invalid,
    Practice,
    "Finish or undo the append that reached only some variables, or give the dimension another name.",
);

/// A key is named as a chunk would be under another separator or key encoding, and is never read.
pub static CHUNK_MISNAMED: Rule = Rule::new(
    "chunk-misnamed",
    Advice,
    Clause("v3.array.chunk-key-encoding"),
    "Rename the chunk, or make the metadata state the encoding that the keys have.",
);

/// A chunk lies outside the array's shape, and is not read.
pub static CHUNK_OUTSIDE_ARRAY: Rule = Rule::new(
    "chunk-outside-array",
    Advice,
    Practice,
    "Delete the chunk, or its old values will return if the array grows.",
);

/// A key under an array is neither its metadata nor a chunk.
pub static STRAY_KEY: Rule =
    Rule::new("stray-key", Advice, Practice, "Delete it, or move it out of the array.");

/// A reader that was asked about gave an error in every measured case with this feature.
pub static READER_REFUSES: Rule = Rule::new(
    "reader-refuses",
    Unsupported,
    Practice,
    "Write the store again without this feature, or use another reader.",
);

/// A reader that was asked about failed every measured case with this feature, and at least once
/// gave wrong values or metadata with no error.
pub static READER_MISREADS: Rule = Rule::new(
    "reader-misreads",
    Unsupported,
    Practice,
    "Write the store again without this feature, or use another reader.",
);

/// A reader that was asked about failed some of the measured cases with this feature.
pub static READER_UNRELIABLE: Rule = Rule::new(
    "reader-unreliable",
    Advice,
    Practice,
    "Read the store with that reader, and compare the values.",
);

/// No measured case shows what a reader that was asked about does with this feature.
pub static READER_UNMEASURED: Rule = Rule::new(
    "reader-unmeasured",
    Advice,
    Practice,
    "Read the store with that reader, and compare the values.",
);

/// Every rule of this crate.
pub static ALL: &[&Rule] = &[
    &STORE_DAMAGED,
    &ZIP_TOP_FOLDER,
    &ZIP_DUPLICATE_ENTRY,
    &STORE_UNREADABLE,
    &STORE_UNLISTABLE,
    &NO_ARRAY_FOUND,
    &COPY_UNFINISHED,
    &REFERENCES_ABSENT,
    &NOT_CHECKED,
    &NODE_MISSING,
    &KEYS_WITHOUT_NODE,
    &PARENT_MISSING,
    &NODE_IN_ARRAY,
    &NODE_ARRAY_AND_GROUP,
    &FORMATS_SIDE_BY_SIDE,
    &FORMATS_DISAGREE,
    &NODE_NAME_RESERVED,
    &NODE_NAME_UNPORTABLE,
    &CONSOLIDATED_NODE_CHANGED,
    &CONSOLIDATED_NODE_MISSING,
    &CONSOLIDATED_NODE_EXTRA,
    &DIMENSION_LENGTH_CONFLICT,
    &SHUFFLE_SIZE_AMBIGUOUS,
    &CHUNK_KEYS_NESTED,
    &CHUNK_KEYS_CONFLICT,
    &CHUNK_MISNAMED,
    &CHUNK_OUTSIDE_ARRAY,
    &STRAY_KEY,
    &READER_REFUSES,
    &READER_MISREADS,
    &READER_UNRELIABLE,
    &READER_UNMEASURED,
];
