//! The keys that some nodes own, told from those of other files.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Included, Unbounded};

use serde::{Deserialize, Serialize};
use zarr_json::{Json, quote};
use zarr_meta::{ChunkKeyEncoding, Format, NodeDocument, NodeKind, NodePath, Separator};

use crate::hierarchy::Site;
use crate::{Error, ErrorKind, Result};

/// If `key` is a document, its turn to be deleted among those of its node.
pub fn deletion_turn(key: &str) -> Option<usize> {
    OwnedKeys::DOCUMENTS.iter().position(|name| key.rsplit('/').next() == Some(name))
}

/// What stands for an index in the pattern of a chunk's key.
const INDEX: &str = "#";

/// The keys of some nodes, whether or not they are stored. All start from one folder.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct OwnedKeys {
    /// Documents and other single files.
    files: BTreeSet<Box<str>>,
    /// The prefixes of the arrays, by a pattern such as `c/#/#`, which many share.
    chunks: BTreeMap<String, BTreeSet<Box<str>>>,
}

impl OwnedKeys {
    /// The names of a node's documents, in the order of deleting. Version 3 is what readers take, so
    /// an outdated version 2 does not come to light.
    pub const DOCUMENTS: [&str; 5] = [".zmetadata", ".zarray", ".zgroup", "zarr.json", ".zattrs"];

    /// The file that marks an unfinished copy.
    pub const JOURNAL: &str = ".zarrkit-copy.json";

    /// Where they are recorded while their nodes have no documents to name them: during a copy, or
    /// a deletion.
    pub const RECORD: &str = ".zarrkit-keys.json";

    /// The record at `site`, if there is one that can be read.
    pub async fn recorded_at(site: &Site) -> Result<Option<Self>> {
        let bytes = site.store.get(&site.path.key(Self::RECORD)).await?;
        Ok(bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }

    /// Stores them as the record at `site`.
    pub async fn record_at(&self, site: &Site) -> Result<()> {
        let bytes = serde_json::to_vec(self).map_err(Error::usage)?;
        Ok(site.store.put(&site.path.key(Self::RECORD), &bytes).await?)
    }

    /// Adds a single key.
    pub fn add_file(&mut self, key: impl AsRef<str>) {
        self.files.insert(key.as_ref().into());
    }

    /// Adds the documents and chunks of the node at `path`.
    pub fn add_node(&mut self, path: &NodePath, document: &NodeDocument) {
        document.documents(path).iter().for_each(|(key, _)| self.add_file(key));
        if document.kind() == NodeKind::Array {
            self.add_chunks(path, document.format(), document.json());
        }
    }

    /// Adds the chunks that an array's main document names, in or outside its shape. Its data type
    /// and codecs need not be understood. If its keys are not, none is added.
    pub(super) fn add_chunks(&mut self, path: &NodePath, format: Format, document: &Json) {
        let shape = document.get("shape").and_then(|shape| shape.as_items());
        let (Some(shape), Some(encoding)) = (shape, key_encoding(format, document)) else { return };
        // An array that states no separator is read with either.
        let is_unstated = document.get("dimension_separator").is_none_or(|it| it.is_null());
        let nested = (format == Format::V2 && is_unstated).then_some(Separator::Slash);
        for encoding in nested.map(ChunkKeyEncoding::V2).into_iter().chain([encoding]) {
            let mut first = String::new();
            encoding.write(&vec![0; shape.len()], &mut first);
            let pattern = if shape.is_empty() { first } else { first.replace('0', INDEX) };
            self.chunks
                .entry(pattern)
                .or_default()
                .insert(format.chunk_prefix(path).as_str().into());
        }
    }

    /// Adds `other`, whose keys start from `prefix`.
    pub fn merge(&mut self, prefix: &str, other: &Self) {
        let prefixed = |key: &str| [prefix, key].concat().into_boxed_str();
        self.files.extend(other.files.iter().map(|key| prefixed(key)));
        for (pattern, arrays) in &other.chunks {
            let own = self.chunks.entry(pattern.clone()).or_default();
            own.extend(arrays.iter().map(|array| prefixed(array)));
        }
    }

    /// About how much memory they take.
    pub fn bytes(&self) -> u64 {
        const OVERHEAD: usize = 64;
        self.sets().flatten().map(|key| (OVERHEAD + key.len()) as u64).sum()
    }

    fn sets(&self) -> impl Iterator<Item = &BTreeSet<Box<str>>> {
        self.chunks.values().chain([&self.files])
    }

    /// Whether `key` is one of the documents or single files.
    pub(crate) fn has_file(&self, key: &str) -> bool {
        self.files.contains(key)
    }

    pub(super) fn has_node(&self, path: &NodePath) -> bool {
        OwnedKeys::DOCUMENTS.iter().any(|name| self.has_file(&path.key(name)))
    }

    fn has_chunk(&self, key: &str) -> bool {
        self.arrays_above(key).any(|(pattern, rest)| pattern == rest || pattern == as_pattern(rest))
    }

    /// Whether `key` is one of them.
    pub fn contains(&self, key: &str) -> bool {
        self.has_file(key) || self.has_chunk(key)
    }

    /// Whether one of the keys is somewhere in `folder`.
    pub fn passes_through(&self, folder: &str) -> bool {
        let prefix = format!("{folder}/");
        let onwards = (Included(prefix.as_str()), Unbounded);
        let mut firsts = self.sets().filter_map(|keys| keys.range::<str, _>(onwards).next());
        firsts.any(|key| key.starts_with(&prefix))
            || self
                .arrays_above(&prefix)
                .any(|(pattern, rest)| pattern.starts_with(&as_pattern(rest)))
    }

    /// Refuses a file of someone else's at `key`, if these keys could not be stored beside it.
    pub(crate) fn check_spares(&self, key: &str) -> Result<()> {
        let mut folders = key.match_indices('/').map(|(end, _)| &key[..end]);
        let problem = if self.contains(key) {
            "would be taken for part of the new node".to_owned()
        } else if self.passes_through(key) {
            "is where the new node needs a folder".to_owned()
        } else if let Some(folder) = folders.find(|folder| self.contains(folder)) {
            format!("is in the folder {}, where the new node needs a file", quote(folder))
        } else {
            return Ok(());
        };
        let message = format!(
            "no readable metadata names this file, so it is not deleted, and it {problem}: move it \
             away"
        );
        Err(Error::new(ErrorKind::AlreadyExists, message).in_key(key))
    }

    /// The patterns of each array whose folder holds `key`, with the rest of the key from there.
    fn arrays_above<'a>(&'a self, key: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let ends = [0].into_iter().chain(key.match_indices('/').map(|(slash, _)| slash + 1));
        let splits = ends.map(|end| key.split_at(end)).filter(|(_, rest)| !rest.contains(INDEX));
        splits.flat_map(move |(prefix, rest)| {
            let own = self.chunks.iter().filter(move |(_, arrays)| arrays.contains(prefix));
            own.map(move |(pattern, _)| (pattern.as_str(), rest))
        })
    }
}

/// `key`, with [`INDEX`] for each number that is spelled as an index is.
fn as_pattern(key: &str) -> String {
    let (mut pattern, mut rest) = (String::new(), key);
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let (text, tail) = rest.split_at(start);
        let (digits, tail) =
            tail.split_at(tail.find(|c: char| !c.is_ascii_digit()).unwrap_or(tail.len()));
        let is_index = digits == "0" || !digits.starts_with('0') && digits.parse::<u64>().is_ok();
        pattern.extend([text, if is_index { INDEX } else { digits }]);
        rest = tail;
    }
    pattern + rest
}

fn key_encoding(format: Format, document: &Json) -> Option<ChunkKeyEncoding> {
    let (usual, separator) = match format {
        Format::V2 => (ChunkKeyEncoding::usual(format), document.get("dimension_separator")),
        Format::V3 => {
            let encoding = document.get("chunk_key_encoding")?;
            let usual = match encoding.get("name").as_ref().unwrap_or(&encoding).as_str()? {
                "default" => ChunkKeyEncoding::usual(Format::V3),
                "v2" => ChunkKeyEncoding::usual(Format::V2),
                _ => return None,
            };
            (usual, encoding.get("configuration").and_then(|settings| settings.get("separator")))
        }
        _ => (ChunkKeyEncoding::usual(format), document.get("chunk_grid")?.get("separator")),
    };
    let Some(separator) = separator.filter(|it| !it.is_null()) else { return Some(usual) };
    let mut known = [Separator::Dot, Separator::Slash].into_iter();
    known.find(|it| separator.as_str() == Some(it.as_str())).map(|it| usual.with_separator(it))
}
