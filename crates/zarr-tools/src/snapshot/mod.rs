//! Telling whether an array stayed as it was while a long job read it.
//!
//! A chunk that is not there reads as the fill value, so without this an array that is moved, deleted
//! or replaced meanwhile would give wrong values and no error.

mod contents;
mod folder;

mod names;
mod stored;
mod times;

use std::time::SystemTime;

use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};
use zarr_array::hierarchy::Site;
use zarr_array::{Array, Error, ErrorKind, Node, Result};
use zarr_meta::{NodeDocument, NodePath};
use zarr_store::{Address, Blob, ByteRange, Fetch};

pub(crate) use self::contents::Contents;
use self::contents::Role;
pub(crate) use self::names::{is_document, is_housekeeping};
pub(crate) use self::stored::StoredCells;
pub(crate) use self::times::touched_since;
use crate::rules;

/// How much of a sampled value is compared.
const SAMPLE_BYTES: u64 = 64 << 10;

/// What a second look has shown, if it is no change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub(crate) enum Recheck {
    Same,
    /// Only times or entity tags differ. A new mode, link or `.DS_Store` does that, and so does a
    /// mirror. But so does a swap for a look-alike, so what was read must be read again to tell.
    Touched,
}

impl Recheck {
    pub(crate) fn of(is_same: bool) -> Self {
        if is_same { Self::Same } else { Self::Touched }
    }
}

/// An array's state at one moment.
#[derive(Clone, Debug)]
pub(crate) struct Snapshot {
    pub(crate) stored: StoredCells,
    /// A hash of its keys and their stamps, or else of a sample of its chunks. Other files have no part.
    pub(crate) state: u128,
    /// A hash of the times and tags that may differ though nothing has changed.
    pub(crate) touches: u64,
    /// All of its files and folders, if they are few and the store is a folder.
    names: Option<Box<[String]>>,
    taken: SystemTime,
    /// The consolidated metadata that has the array, if it has no documents of its own.
    consolidated_key: Option<String>,
    /// Whether its keys have proved to be nested, though its documents do not say so.
    is_nested: bool,
    /// Whether its keys were listed if they could be. Otherwise it is seen as a web server's is.
    pub(crate) is_listed: bool,
}

impl Snapshot {
    /// It comes with what else the listing has shown.
    pub(crate) async fn take(array: &Array) -> Result<(Self, Contents)> {
        Self::take_with(array, true).await
    }

    /// The same, with no listing unless it `is_listed`.
    pub(crate) async fn take_with(array: &Array, is_listed: bool) -> Result<(Self, Contents)> {
        Self::with_consolidated_key(array, is_listed, array.node().consolidated_key()).await
    }

    async fn with_consolidated_key(
        array: &Array,
        is_listed: bool,
        consolidated_key: Option<String>,
    ) -> Result<(Self, Contents)> {
        let (node, site) = (array.node(), array.node().site());
        let taken = SystemTime::now();
        let (stored, mut contents) = if is_listed {
            list_with_keys_checked(array).await?
        } else {
            array.sample_keys().await?;
            (StoredCells::Any, Contents::unlisted(site))
        };
        let (mut state, mut touches) = (contents.state, contents.touches);
        if !contents.is_stamped {
            let chunks = stored.samples(array).into_iter().map(|cell| array.chunk_key(&cell));
            let keys: Vec<_> = chunks.chain([node.key()]).collect();
            for sample in site.look_up(keys, |key| sample(site, key)).await {
                let (hash, version) = sample?;
                state = state.wrapping_add(hash);
                touches = xxh3_64_with_seed(version.as_bytes(), touches);
            }
        }
        let is_in_folder = matches!(site.store().address(), Some(Address::Folder(_)));
        let names = contents.few.take().filter(|it| is_in_folder && !it.is_empty()).map(Box::from);
        let is_nested = array.deviations().any(|it| it.rule() == &rules::CHUNK_KEYS_NESTED);
        Ok((
            Self { stored, state, touches, names, taken, consolidated_key, is_nested, is_listed },
            contents,
        ))
    }

    /// `array`, such that a chunk which has gone is an error and not the fill value.
    pub(crate) fn guard(&self, array: &Array) -> Result<Array> {
        let witness = self.consolidated_key.clone().unwrap_or_else(|| array.node().key());
        let (prefix, stored) =
            (array.node().format().chunk_prefix(array.path()), self.stored.clone());
        let nested = array.metadata().with_nested_keys().filter(|_| self.is_nested);
        let metadata = nested.unwrap_or_else(|| array.metadata().clone());
        let document = metadata.document().clone();
        let was_stored = move |key: &str| {
            let cell = key.strip_prefix(&prefix).and_then(|name| metadata.parse_chunk_key(name));
            match (cell, &stored) {
                (None, _) => Some(false),
                (Some(_), StoredCells::Any) => None,
                (Some(cell), stored) => Some(stored.has(&cell, metadata.grid().cell_counts())),
            }
        };
        let store = array.store().clone().with_known_keys(was_stored, witness);
        Node::unsaved(Site::new(store, array.path().clone()), document).into_array()
    }

    /// Fails with [`ErrorKind::Changed`] unless `array`, which this is of, is still the same.
    pub(crate) async fn check(&self, array: &Array) -> Result<Recheck> {
        let node = array.node();
        check_node(node, self.consolidated_key.as_deref()).await?;
        let touches = self.names.as_ref().and_then(|names| folder::touches_of(node.site(), names));
        if touches == Some(self.touches) {
            return Ok(Recheck::Same);
        }
        let is_same = match Self::with_consolidated_key(array, self.is_listed, None).await {
            Ok((now, _)) if (now.state, now.touches) == (self.state, self.touches) => {
                return Ok(Recheck::Same);
            }
            Err(error) if !may_mean_change(&error) => return Err(error),
            now => now.is_ok_and(|(now, _)| now.state == self.state),
        };
        let is_own =
            |name: &str| is_document(name) || array.metadata().parse_chunk_key(name).is_some();
        check_unwritten(node, self.taken, is_own)?;
        is_same.then_some(Recheck::Touched).ok_or_else(|| changed(node))
    }

    /// The cause of `error`, which came of reading `array`: itself, or a change of the array.
    pub(crate) async fn explain(&self, array: &Array, error: Error) -> Error {
        let checked = if may_mean_change(&error) { Some(self.check(array).await) } else { None };
        match checked {
            Some(Err(change)) if is_change(&change) => change,
            _ if is_change(&error) => Error::new(ErrorKind::Changed, error),
            _ => error,
        }
    }

    /// About the memory that it takes besides its own size.
    pub(crate) fn heap_bytes(&self) -> u64 {
        let names = self.names.iter().flatten().chain(&self.consolidated_key);
        let bytes: usize = names.map(|name| size_of::<String>() + name.len()).sum();
        self.stored.heap_bytes() + bytes as u64
    }
}

/// What `read` makes of `array` and its stored cells, unless the array changes meanwhile.
pub(crate) async fn read_unchanged<T: PartialEq, F: Future<Output = Result<T>>>(
    array: &Array,
    read: impl Fn(Array, StoredCells) -> F,
) -> Result<T> {
    let (snapshot, _) = Snapshot::take(array).await?;
    let guarded = snapshot.guard(array)?;
    let read = || async {
        match read(guarded.clone(), snapshot.stored.clone()).await {
            Ok(found) => Ok((found, snapshot.check(array).await?)),
            Err(error) => Err(snapshot.explain(array, error).await),
        }
    };
    let (found, recheck) = read().await?;
    if recheck == Recheck::Touched && read().await?.0 != found {
        return Err(changed(array.node()));
    }
    Ok(found)
}

/// Fails with [`ErrorKind::Changed`] unless the documents of `node` are still in its store. If it has
/// none of its own, the consolidated metadata at `consolidated_key` must be.
pub(crate) async fn check_node(node: &Node, consolidated_key: Option<&str>) -> Result<()> {
    let is_same = match (node.site().find_in(node.format()).await, consolidated_key) {
        (Ok(Some(now)), _) => Ok(hash_of(now.document()) == hash_of(node.document())),
        (Ok(None), Some(key)) => Ok(node.site().store().size(key).await?.is_some()),
        (now, _) => now.map(|_| false),
    };
    match is_same {
        Ok(true) if !node.is_rewritten() => Ok(()),
        Err(error) if !may_mean_change(&error) => Err(error),
        _ => Err(changed(node)),
    }
}

/// In a folder, fails with [`ErrorKind::Changed`] and the name of a file of `node` that was written
/// after `time`, if there is one that `counts`.
pub(crate) fn check_unwritten(
    node: &Node,
    time: SystemTime,
    counts: impl Fn(&str) -> bool,
) -> Result<()> {
    let Some(Address::Folder(root)) = node.site().store().address() else { return Ok(()) };
    let folder = root.join(node.format().chunk_prefix(node.path()));
    let written = touched_since(&folder, time).find(|(path, is_written)| {
        let name = path.strip_prefix(&folder).unwrap_or(path).to_string_lossy();
        *is_written && counts(&name.replace(std::path::MAIN_SEPARATOR, "/"))
    });
    let Some((path, _)) = written else { return Ok(()) };
    Err(Error::new(ErrorKind::Changed, format!("{}: {path:?} was written", changed(node))))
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

/// As [`list`], once it is settled how the array's chunks are named.
async fn list_with_keys_checked(array: &Array) -> Result<(StoredCells, Contents)> {
    let (stored, contents) = list(array).await?;
    let prefix = array.node().format().chunk_prefix(array.path());
    let mut files = contents.files.iter().filter_map(|(key, _)| key.strip_prefix(&prefix));
    let has_misnamed = files.any(|name| array.metadata().parse_misnamed_key(name).is_some());
    if array.store().capabilities().can_list() && !has_misnamed {
        return Ok((stored, contents));
    }
    array.check_all_keys().await?;
    list(array).await
}

/// The array's stored cells, and all else under its prefix.
async fn list(array: &Array) -> Result<(StoredCells, Contents)> {
    let site = array.node().site();
    if !site.store().capabilities().can_list() {
        return Ok((StoredCells::Any, Contents::unlisted(site)));
    }
    let (metadata, cells) = (array.metadata(), stored::Collector::new(array));
    let one_in = chunks_per_stamp(array);
    let role = |name: &str| match metadata.parse_chunk_key(name).map(|cell| cells.add(cell)) {
        Some(true) => Role::Chunk { one_in },
        Some(false) => Role::Outside,
        None if is_document(name) => Role::Document,
        None => Role::File,
    };
    let contents =
        Contents::below(site, &metadata.format().chunk_prefix(site.path()), &role).await?;
    Ok((cells.finish(), contents))
}

/// In a folder, to ask for the times of a small chunk's file is a good part of the cost of copying
/// it, so of many only a share are asked. The folders' times show any that is replaced by a rename.
fn chunks_per_stamp(array: &Array) -> u64 {
    let count = array.metadata().grid().chunk_count().unwrap_or(u64::MAX);
    (count / 256).min((1 << 20) / array.chunk_bytes().max(1)).clamp(1, 64)
}

/// A hash of a key and of the size and the start of its value, and the value's version.
async fn sample(site: &Site, key: String) -> Result<(u128, String)> {
    let key = &key;
    let (mut hash, mut version) = (Xxh3::new(), String::new());
    hash.update(key.as_bytes());
    if site.store().is_remote() {
        let range = ByteRange::Span(0..SAMPLE_BYTES);
        if let Some(found) =
            site.store().fetch(key, Fetch::new(range.clone()).with_fresh(true), 0).await?
        {
            hash.update(&found.size().to_le_bytes());
            version.extend(found.version().map(|version| version.as_str()));
            hash.update(&found.slice(key, &range)?);
        }
    } else if let Some(blob) = site.store().open(key).await? {
        let mut start = vec![0; blob.size().min(SAMPLE_BYTES) as usize];
        blob.read_at(0, &mut start)?;
        hash.update(&blob.size().to_le_bytes());
        hash.update(&start);
    }
    Ok((hash.digest128(), version))
}
