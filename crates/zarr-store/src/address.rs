//! Where a store keeps its keys.

use std::path::PathBuf;

/// Where a store is, from [`Store::address`](crate::Store::address). It tells whether two stores
/// share keys.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Address {
    /// A directory with a file for each key.
    Folder(PathBuf),
    /// One file that holds every key.
    File(PathBuf),
    /// A URL without credentials. Each key is at this URL, a slash and the key.
    Url(String),
}
