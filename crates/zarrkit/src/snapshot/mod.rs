//! Telling whether an array stayed as it was while a long job read it.
//!
//! A chunk that is not there reads as the fill value, so without this an array that is moved, deleted
//! or replaced meanwhile would give wrong values and no error.

mod contents;
mod folder;
mod guard;
mod names;
mod stored;

use xxhash_rust::xxh3::Xxh3;
use zarr_meta::{NodeDocument, NodePath};
use zarr_store::{ByteRange, Fetch};

pub(crate) use self::contents::Contents;
use self::contents::Role;
pub(crate) use self::folder::changed_since;
pub(crate) use self::names::is_document;
pub(crate) use self::stored::Stored;
use crate::hierarchy::Site;
use crate::{Array, Error, ErrorKind, Node, Result};

/// How much of a sampled value is compared.
const SAMPLE_BYTES: u64 = 64 << 10;

/// An array's state at one moment.
#[derive(Clone, Debug)]
pub(crate) struct Snapshot {
    pub(crate) stored: Stored,
    /// A hash of its documents, and of its keys and their stamps or else a sample of its chunks.
    pub(crate) state: u128,
    /// The consolidated metadata that has the array, if it has no documents of its own.
    catalog_key: Option<String>,
}

impl Snapshot {
    /// It comes with what else the listing has shown.
    pub(crate) fn take(array: &Array) -> Result<(Self, Contents)> {
        Self::with_catalog_key(array, array.node().catalog_key())
    }

    fn with_catalog_key(array: &Array, catalog_key: Option<String>) -> Result<(Self, Contents)> {
        let (node, site) = (array.node(), &array.node().site);
        let (stored, contents) = list(array)?;
        let mut hash = Xxh3::new();
        hash.update(&contents.state.to_le_bytes());
        hash.update(&hash_of(node.document()).to_le_bytes());
        if !contents.is_stamped {
            let chunks = stored.samples(array).into_iter().map(|cell| array.chunk_key(&cell));
            let keys: Vec<_> = chunks.chain([node.key()]).collect();
            for sample in site.look_up(keys, |key| sample(site, &key)) {
                hash.update(&sample?.to_le_bytes());
            }
        }
        Ok((Self { stored, state: hash.digest128(), catalog_key }, contents))
    }

    /// `array`, such that a chunk which has gone is an error and not the fill value.
    pub(crate) fn guard(&self, array: &Array) -> Result<Array> {
        let witness = self.catalog_key.clone().unwrap_or_else(|| array.node().key());
        guard::guarded(array, self.stored.clone(), witness)
    }

    /// Fails with [`ErrorKind::Changed`] unless `array`, which this is of, is still the same.
    pub(crate) fn check(&self, array: &Array) -> Result<()> {
        let node = array.node();
        check_node(node, self.catalog_key.as_deref())?;
        match Self::with_catalog_key(array, None) {
            Ok((now, _)) if now.state == self.state => Ok(()),
            Err(error) if !may_mean_change(&error) => Err(error),
            _ => Err(changed(node)),
        }
    }

    /// The cause of `error`, which came of reading `array`: itself, or a change of the array.
    pub(crate) fn explain(&self, array: &Array, error: Error) -> Error {
        match may_mean_change(&error).then(|| self.check(array)) {
            Some(Err(change)) if is_change(&change) => change,
            _ if is_change(&error) => Error::new(ErrorKind::Changed, error),
            _ => error,
        }
    }

    /// About the memory that it takes besides its own size.
    pub(crate) fn heap_bytes(&self) -> u64 {
        self.stored.heap_bytes() + self.catalog_key.as_ref().map_or(0, |key| key.len() as u64)
    }
}

/// Fails with [`ErrorKind::Changed`] unless the documents of `node` are still in its store. If it has
/// none of its own, the consolidated metadata at `catalog_key` must be.
pub(crate) fn check_node(node: &Node, catalog_key: Option<&str>) -> Result<()> {
    let is_same = node.site.find_in(node.format()).and_then(|now| match (now, catalog_key) {
        (Some(now), _) => Ok(hash_of(now.document()) == hash_of(node.document())),
        (None, Some(key)) => Ok(node.site.store.size(key)?.is_some()),
        (None, None) => Ok(false),
    });
    match is_same {
        Ok(true) if !node.is_rewritten() => Ok(()),
        Err(error) if !may_mean_change(&error) => Err(error),
        _ => Err(changed(node)),
    }
}

pub(crate) fn changed(node: &Node) -> Error {
    let kind = node.document().kind();
    let message =
        format!("the {kind} {} has changed, moved or gone while it was being read", node.path());
    Error::new(ErrorKind::Changed, message)
}

fn is_change(error: &Error) -> bool {
    error.kind() == ErrorKind::Changed
        || error.store_error().is_some_and(|it| it.kind() == zarr_store::ErrorKind::Changed)
}

/// Whether something that could be read before may fail in this way because it has changed.
pub(crate) fn may_mean_change(error: &Error) -> bool {
    is_change(error)
        || matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Damaged | ErrorKind::Invalid)
}

pub(crate) fn hash_of(document: &NodeDocument) -> u128 {
    let mut hash = Xxh3::new();
    for (key, bytes) in document.documents(&NodePath::root()) {
        hash.update(key.as_bytes());
        hash.update(&bytes);
    }
    hash.digest128()
}

/// The array's stored cells, and all else under its prefix.
fn list(array: &Array) -> Result<(Stored, Contents)> {
    let site = &array.node().site;
    if !site.store.capabilities().can_list() {
        return Ok((Stored::Any, Contents::unlisted(site)));
    }
    let (metadata, cells) = (array.metadata(), stored::Collector::new(array));
    let one_in = chunks_per_stamp(array);
    let role = |name: &str| match metadata.parse_chunk_key(name) {
        Some(cell) => {
            cells.add(cell);
            Role::Chunk { one_in }
        }
        None if is_document(name) => Role::Document,
        None => Role::File,
    };
    let contents = Contents::below(site, &metadata.format().chunk_prefix(&site.path), &role)?;
    Ok((cells.finish(), contents))
}

/// In a folder, to ask for the times of a small chunk's file is a good part of the cost of copying
/// it, so of many only a share are asked. The folders' times show any that is replaced by a rename.
fn chunks_per_stamp(array: &Array) -> u64 {
    let count = array.metadata().grid().chunk_count().unwrap_or(u64::MAX);
    (count / 256).min((1 << 20) / array.chunk_bytes().max(1)).clamp(1, 64)
}

/// A hash of the size, the version and the start of a value.
fn sample(site: &Site, key: &str) -> Result<u128> {
    let mut hash = Xxh3::new();
    if site.config.is_remote {
        let range = ByteRange::Span(0..SAMPLE_BYTES);
        if let Some(found) = site.store.fetch(key, Fetch::new(range.clone()).with_fresh(true))? {
            hash.update(&found.size().to_le_bytes());
            hash.update(found.version().map_or("", |version| version.as_str()).as_bytes());
            hash.update(&found.slice(key, &range)?);
        }
    } else if let Some(blob) = site.store.open(key)? {
        let mut start = vec![0; blob.size().min(SAMPLE_BYTES) as usize];
        blob.read_at(0, &mut start)?;
        hash.update(&blob.size().to_le_bytes());
        hash.update(&start);
    }
    Ok(hash.digest128())
}
