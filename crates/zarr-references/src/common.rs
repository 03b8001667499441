//! What the two forms of references share.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use zarr_store::{Bytes, Entry, Error, ErrorKind, Listing, ReferencedFiles, Result};

pub(crate) const DESCRIPTION: &str = "a set of kerchunk references";
pub(crate) const HOW_TO_WRITE: &str = "write new references with kerchunk or VirtualiZarr";

pub(crate) fn damaged(key: &str, message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Damaged, key, message)
}

pub(crate) fn too_large(key: &str, message: impl Into<String>) -> Error {
    Error::new(ErrorKind::TooLarge, key, message)
}

/// Names the set that a failure to open is of.
pub(crate) fn in_set(files: &ReferencedFiles, error: &Error) -> Error {
    Error::new(error.kind(), "", format!("the references in {files:?} cannot be read: {error}"))
}

/// The bytes that an inline `value` stands for.
pub(crate) fn inline_bytes(key: &str, value: Bytes) -> Result<Bytes> {
    let Some(encoded) = value.strip_prefix(b"base64:") else { return Ok(value) };
    let lines: Vec<_> = encoded.iter().copied().filter(|it| !it.is_ascii_whitespace()).collect();
    let decoded = BASE64_STANDARD.decode(lines);
    decoded.map(Bytes::from).map_err(|_| damaged(key, "what follows its \"base64:\" is not base64"))
}

/// Up to `most` of the numbers below `count`, evenly spread, with the first and the last.
pub(crate) fn spread(count: u64, most: u64) -> impl Iterator<Item = u64> {
    let taken = count.min(most);
    let at = move |step| u128::from(step) * u128::from(count - 1) / u128::from(taken - 1).max(1);
    (0..taken).map(move |step| at(step) as u64)
}

/// Gathers what is directly under a folder, from keys at any depth.
pub(crate) struct Level<'a> {
    folder: &'a str,
    entries: Vec<Entry>,
    prefixes: BTreeSet<String>,
}

impl<'a> Level<'a> {
    pub(crate) fn new(folder: &'a str) -> Self {
        Self { folder, entries: Vec::new(), prefixes: BTreeSet::new() }
    }

    /// Adds the folder that leads to `key`, and gives it, if `key` is in one further down.
    pub(crate) fn add_folder_of<'k>(&mut self, key: &'k str) -> Option<&'k str> {
        let prefix = &key[..=self.folder.len() + key.strip_prefix(self.folder)?.find('/')?];
        if !self.prefixes.contains(prefix) {
            self.prefixes.insert(prefix.into());
        }
        Some(prefix)
    }

    /// Its key must start with the folder.
    pub(crate) fn add(&mut self, entry: Entry) {
        if self.add_folder_of(entry.key()).is_none() {
            self.entries.push(entry);
        }
    }

    pub(crate) fn finish(self) -> Listing {
        Listing::new(self.entries, Vec::from_iter(self.prefixes))
    }
}
