//! The results of listing a store.

use std::{collections::BTreeMap, ops::Bound};

use crate::Result;

/// A key found by [`Store::list`](crate::Store::list) or [`Store::walk`](crate::Store::walk).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    key: String,
    size: Option<u64>,
    stamp: Option<String>,
}

impl Entry {
    /// An entry for a whole key, with the size of its value if that is known.
    pub fn new(key: impl Into<String>, size: Option<u64>) -> Self {
        Self { key: key.into(), size, stamp: None }
    }

    /// Sets the [`stamp`](Self::stamp).
    #[must_use]
    pub fn with_stamp(self, stamp: Option<String>) -> Self {
        Self { stamp, ..self }
    }

    /// Text that is another once the key has been given other bytes, such as an entity tag and a
    /// time, if listing told it. With these, a copy that is resumed knows what it need not do again.
    pub fn stamp(&self) -> Option<&str> {
        self.stamp.as_deref()
    }

    /// The whole key, from the root of the store.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// The last name of the key.
    pub fn name(&self) -> &str {
        last_name(&self.key)
    }

    /// The size of the value, if listing told it for free. Otherwise ask [`Store::size`](crate::Store::size).
    pub fn size(&self) -> Option<u64> {
        self.size
    }
}

/// What lies directly under a prefix, sorted by bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    entries: Vec<Entry>,
    prefixes: Vec<String>,
}

impl Listing {
    /// A listing of whole keys and whole prefixes, the latter ending in `/`, in any order.
    pub fn new(mut entries: Vec<Entry>, mut prefixes: Vec<String>) -> Self {
        entries.sort_unstable_by(|a, b| a.key.cmp(&b.key));
        prefixes.sort_unstable();
        Self { entries, prefixes }
    }

    /// The keys, with any sizes.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The whole keys, such as `a/zarr.json`.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(Entry::key)
    }

    /// The whole prefixes one level down, such as `a/b/`. On a file system some may hold no keys.
    pub fn prefixes(&self) -> &[String] {
        &self.prefixes
    }

    /// The last name of each prefix, such as `b` for `a/b/`.
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.prefixes.iter().map(|prefix| last_name(prefix.trim_end_matches('/')))
    }

    /// Whether there are neither keys nor prefixes.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.prefixes.is_empty()
    }

    /// Its keys and its prefixes.
    pub(crate) fn into_parts(self) -> (Vec<Entry>, Vec<String>) {
        (self.entries, self.prefixes)
    }

    /// One level of a sorted map, in time that does not grow with the keys further down.
    pub(crate) fn of_map<V>(map: &BTreeMap<String, V>, folder: &str, size: fn(&V) -> u64) -> Self {
        let from = |start: &str| map.range::<str, _>((Bound::Included(start), Bound::Unbounded));
        let mut listing = Self::default();
        let mut keys = from(folder);
        while let Some((key, value)) = keys.next()
            && let Some(rest) = key.strip_prefix(folder)
        {
            if let Some((name, _)) = rest.split_once('/') {
                listing.prefixes.push(format!("{folder}{name}/"));
                // "0" is the character after "/", so this skips the rest of the subfolder.
                keys = from(&format!("{folder}{name}0"));
            } else {
                listing.entries.push(Entry::new(key, Some(size(value))));
            }
        }
        listing
    }
}

fn last_name(key: &str) -> &str {
    key.rsplit_once('/').map_or(key, |(_, name)| name)
}

/// Every key under a prefix, from [`Store::walk`](crate::Store::walk).
pub type Walk<'a> = Box<dyn Iterator<Item = Result<Entry>> + Send + 'a>;
