//! The names in a store that are no file of the user's.

use zarr_array::hierarchy::OwnedKeys;

/// What file managers and file systems leave in folders.
const SYSTEM_NAMES: [&str; 10] = [
    "$RECYCLE.BIN",
    ".DS_Store",
    ".Spotlight-V100",
    ".TemporaryItems",
    ".Trashes",
    ".fseventsd",
    "System Volume Information",
    "Thumbs.db",
    "__MACOSX",
    "desktop.ini",
];
/// The starts of such names, and of zarrkit's locks, temporary files and work folders.
const SYSTEM_PREFIXES: [&str; 5] = ["._", ".Trash-", ".fuse_hidden", ".nfs0", ".zarrkit-"];

/// Whether a key of this name, directly in a node's folder, is metadata of either format.
pub(crate) fn is_document(name: &str) -> bool {
    OwnedKeys::DOCUMENTS.contains(&name)
}

/// Whether a file or folder of this name is the system's or zarrkit's own.
pub(crate) fn is_housekeeping(name: &str) -> bool {
    SYSTEM_NAMES.contains(&name)
        || name.starts_with('.')
            && (SYSTEM_PREFIXES.iter().any(|start| name.starts_with(start))
                || name.ends_with(".zarrkit-copy"))
}
