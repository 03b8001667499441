//! A store in a zip archive.

mod index;
mod method;
mod names;
mod ozx;
mod records;
mod source;
mod spool;
mod value;
mod write;
mod write_lock;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::{fmt, fs, io};

use self::index::Index;
use self::spool::Spool;
use self::value::Value;
use self::write_lock::{FileState, WriteLock};
use crate::file::read::{FileBlob, open_for_reading};
use crate::file::{absolute, write::directory_of};
use crate::locks::KeyLocks;
use crate::store::read_only;
use crate::{
    Address, Archive, Blob, Bytes, Capabilities, Change, Error, ErrorKind, Fetch, Fetched,
    Isolation, Listing, Result, Store, Version, key,
};

const DEFAULT_INFLATE_LIMIT: u64 = 8 << 30;

/// A store in a zip archive, with one entry for each key.
///
/// # Reading
/// Entries may be stored, or compressed with Deflate or Deflate64, with or without Zip64. The features
/// `bz2`, `lzma` and `zstd` add those methods. Stored entries of over 1 MiB are read in ranges, and
/// the rest whole. An entry's CRC is checked whenever all of it is read, at once or in pieces.
///
/// Of entries with the same name, the last counts. If every entry is under one folder, and that
/// folder holds a root document such as `zarr.json`, keys are relative to it. Backslashes read as
/// `/`, and `__MACOSX` is ignored. An archive with `..` in a name is refused.
///
/// # Writing
/// Writes can be read back at once, and reach the archive on [`flush`](Store::flush) or when the
/// store is dropped. Call `flush` to learn of a failure, which dropping can only print.
///
/// If it is dropped in a panic, or is an unflushed [replacement](Self::replace), its job may have
/// failed halfway. Then an archive that is there stays as it is, and the new one goes beside it, under
/// a name that ends in `.unflushed.zip` and is printed.
///
/// A flush writes a new archive beside the old one, syncs it and renames it, so its cost is that
/// of the whole store. The new archive has exactly one entry for each key: no duplicates, top
/// folder, directory entries or file dates. A write fails while another store has unflushed changes
/// to the archive, or if the archive has changed since this one was opened.
///
/// If its name ends in `.ozx`, it is laid out as OME-Zarr asks: with Zip64 at any size, each `zarr.json`
/// before all else, breadth first, and a comment that gives the version of OME-Zarr.
///
/// ```
/// use zarr_store::{Store, ZipStore};
///
/// # let directory = tempfile::tempdir().unwrap();
/// # let path = directory.path().join("survey.zip");
/// let store = ZipStore::create(&path)?;
/// store.put("depth/c/0", &[b"draft"])?;
/// store.put("depth/c/0", &[b"final"])?;
/// store.flush()?;
///
/// assert_eq!(ZipStore::new(&path)?.get("depth/c/0")?.unwrap(), "final");
/// # Ok::<(), zarr_store::Error>(())
/// ```
pub struct ZipStore {
    path: Option<PathBuf>,
    /// Where a flush writes. `None` if the store is read-only.
    destination: Option<PathBuf>,
    is_remote: bool,
    deflate: bool,
    inflate_limit: u64,
    flush_on_drop: bool,
    state: RwLock<State>,
    updates: KeyLocks,
}

struct State {
    index: Index,
    spool: Option<Arc<Spool>>,
    /// Whether the index differs from the file.
    changed: bool,
    /// Whether the index has nothing of the file's.
    is_replacement: bool,
    /// The file that the index was read from.
    file_state: FileState,
    lock: Option<WriteLock>,
}

impl ZipStore {
    /// The store in an existing archive, read-only.
    pub fn new(path: impl AsRef<Path>) -> Result<Self> {
        let mut store = Self::with_index(read_index(path.as_ref())?);
        store.path = Some(absolute(path.as_ref())?);
        Ok(store)
    }

    /// The store in an archive that is a value of another store, or in memory, read-only.
    pub fn from_blob(blob: Box<dyn Blob>) -> Result<Self> {
        Ok(Self::with_index(Index::read(blob.into())?))
    }

    /// The store in an archive at a [URL](crate::RemoteStore), read-only. It is read in ranges,
    /// unless the server ignores them or gives no entity tag: then all of it is kept in memory.
    #[cfg(feature = "_remote")]
    pub fn from_url(url: &str, options: &crate::RemoteOptions) -> Result<Self> {
        let blob = crate::RemoteStore::open_file(url, options)?;
        let is_remote = blob.as_bytes().is_none();
        let mut store = Self::from_blob(blob)?;
        store.is_remote = is_remote;
        Ok(store)
    }

    /// A writable store in an archive, which is created if it is missing. Anything in it is kept.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        match fs::symlink_metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Self::replace(path),
            // An empty file is how programs reserve a temporary name.
            Ok(found) if found.is_file() && found.len() == 0 => Self::replace(path),
            _ => {
                let file_state = FileState::at(path);
                Self::with_index(read_index(path)?).writing_to(path, file_state)
            }
        }
    }

    /// A writable, empty store, whose first flush replaces any file at `path`.
    pub fn replace(path: impl AsRef<Path>) -> Result<Self> {
        let path = absolute(path.as_ref())?;
        if fs::metadata(&path).is_ok_and(|found| !found.is_file()) {
            return Err(Error::new(ErrorKind::NotAValue, "", format!("{path:?} is not a file")));
        }
        fs::create_dir_all(directory_of(&path))
            .map_err(|error| Error::io("", &format!("create {path:?}"), error))?;
        let store = Self::with_index(Index::default()).writing_to(&path, FileState::at(&path))?;
        let mut state = store.state_mut();
        (state.changed, state.is_replacement) = (true, true);
        drop(state);
        Ok(store)
    }

    /// Sets whether values are deflated as they are written. The default is no, since chunks are
    /// usually compressed already and deflated entries cannot be read in ranges.
    #[must_use]
    pub fn with_deflate(mut self, deflate: bool) -> Self {
        self.deflate = deflate;
        self
    }

    /// Sets the most bytes that one entry may inflate to. The default is 8 GiB.
    #[must_use]
    pub fn with_inflate_limit(mut self, inflate_limit: u64) -> Self {
        self.inflate_limit = inflate_limit;
        self
    }

    /// Sets whether dropping the store flushes it. The default is yes. With no, a job that fails
    /// before its flush leaves the archive as it was.
    #[must_use]
    pub fn with_flush_on_drop(mut self, flush_on_drop: bool) -> Self {
        self.flush_on_drop = flush_on_drop;
        self
    }

    fn with_index(index: Index) -> Self {
        Self {
            path: None,
            destination: None,
            is_remote: false,
            deflate: false,
            inflate_limit: DEFAULT_INFLATE_LIMIT,
            flush_on_drop: true,
            state: RwLock::new(State::unchanged(index, FileState::default())),
            updates: KeyLocks::default(),
        }
    }

    fn writing_to(mut self, path: &Path, file_state: FileState) -> Result<Self> {
        // A flush replaces the file, which must not be a link to the archive.
        let path = path.canonicalize().or_else(|_| absolute(path))?;
        (self.path, self.destination) = (Some(path.clone()), Some(path));
        self.state_mut().file_state = file_state;
        Ok(self)
    }

    fn state(&self) -> RwLockReadGuard<'_, State> {
        self.state.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn state_mut(&self) -> RwLockWriteGuard<'_, State> {
        self.state.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// A copy, so that no lock is held while the value is read.
    fn value(&self, key: &str) -> Result<Option<Value>> {
        key::check(key)?;
        Ok(self.state().index.find(key)?.cloned())
    }

    fn destination(&self, key: &str) -> Result<&Path> {
        self.destination.as_deref().ok_or_else(|| read_only(key))
    }

    /// Gives `key` the value made of `parts`, or none.
    fn set(&self, key: &str, parts: Option<&[&[u8]]>) -> Result<()> {
        let destination = self.destination(key)?;
        let spooled = |parts| {
            names::check_writable(key)?;
            let value = self.spool(destination).and_then(|spool| spool.add(parts, self.deflate));
            value.map_err(|error| Error::io(key, "write", error))
        };
        key::check(key)?;
        self.enter(key, parts.map(spooled).transpose()?)
    }

    /// Puts a spooled value in the index, or removes the key.
    fn enter(&self, key: &str, value: Option<Value>) -> Result<()> {
        let destination = self.destination(key)?;
        let mut state = self.state_mut();
        if value.is_none() && !state.index.values.contains_key(key) {
            return Ok(());
        }
        state.take_lock(destination, key)?;
        match value {
            Some(value) => state.index.values.insert(key.to_owned(), value),
            None => state.index.values.remove(key),
        };
        state.changed = true;
        Ok(())
    }

    fn spool(&self, destination: &Path) -> io::Result<Arc<Spool>> {
        match &mut self.state_mut().spool {
            Some(spool) => Ok(Arc::clone(spool)),
            none => Ok(Arc::clone(none.insert(Spool::beside(destination)?))),
        }
    }
}

impl State {
    fn unchanged(index: Index, file_state: FileState) -> Self {
        Self { index, spool: None, changed: false, is_replacement: false, file_state, lock: None }
    }

    fn take_lock(&mut self, archive: &Path, key: &str) -> Result<()> {
        if self.lock.is_none() {
            self.lock = Some(WriteLock::take(archive, &self.file_state, key)?);
        }
        Ok(())
    }
}

impl Drop for ZipStore {
    fn drop(&mut self) {
        let state = self.state();
        // A forked child has a copy of its parent's changes, which are not its own to publish.
        let has_changes = state.lock.as_ref().is_some_and(WriteLock::is_of_this_process);
        let may_be_unfinished = state.is_replacement || std::thread::panicking();
        drop(state);
        let Some(path) = self.destination.as_ref().filter(|_| self.flush_on_drop && has_changes)
        else {
            return;
        };
        let spares_old = may_be_unfinished && path.metadata().is_ok_and(|old| old.len() > 0);
        if !spares_old && self.flush().is_ok() {
            return;
        }
        let names =
            (1..).map(|number| path.with_added_extension(format!("{number}.unflushed.zip")));
        let beside = names.into_iter().find(|name| !name.exists()).expect("some name is free");
        let message = match write::replace(&beside, path, &self.state().index.values) {
            Ok(_) => format!("warning: {path:?} was not flushed, so its changes are in {beside:?}"),
            Err(error) => format!("error: the unflushed changes to {path:?} are lost: {error}"),
        };
        _ = writeln!(io::stderr(), "{message}");
    }
}

fn read_index(path: &Path) -> Result<Index> {
    let file = open_for_reading(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => {
            Error::new(ErrorKind::NotFound, "", format!("the store {path:?} does not exist"))
        }
        _ => Error::io("", &format!("open {path:?}"), error),
    })?;
    FileBlob::new("", file)
        .and_then(|blob| Index::read(Arc::new(blob)))
        .map_err(|error| Error::new(error.kind(), "", format!("{path:?}: {error}")))
}

impl fmt::Debug for ZipStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ZipStore")
            .field("keys", &self.state().index.values.len())
            .field("destination", &self.destination)
            .finish_non_exhaustive()
    }
}

impl Store for ZipStore {
    fn get(&self, key: &str) -> Result<Option<Bytes>> {
        let read = |value: Value| value.read(key, self.inflate_limit).map(Bytes::from);
        self.value(key)?.map(read).transpose()
    }

    fn fetch(&self, key: &str, request: Fetch) -> Result<Option<Fetched>> {
        if !self.is_remote {
            request.check_unconditional(key)?;
        }
        let fetch = |value: Value| value.fetch(key, &request, self.inflate_limit);
        // The archive is pinned to one version, so its entries never change.
        let version = self.is_remote.then(|| Version::new("archived"));
        Ok(self.value(key)?.map(fetch).transpose()?.map(|found| found.with_version(version)))
    }

    fn open(&self, key: &str) -> Result<Option<Box<dyn Blob>>> {
        self.value(key)?.map(|value| value.open(key, self.inflate_limit)).transpose()
    }

    fn size(&self, key: &str) -> Result<Option<u64>> {
        Ok(self.value(key)?.map(|value| value.size))
    }

    fn put(&self, key: &str, parts: &[&[u8]]) -> Result<()> {
        let _turn = self.updates.lock(key);
        self.set(key, Some(parts))
    }

    fn put_from(&self, key: &str, value: &dyn Blob) -> Result<()> {
        if self.deflate || value.as_bytes().is_some() {
            return self.put(key, &[&value.read_all()?]);
        }
        let (destination, _turn) = (self.destination(key)?, self.updates.lock(key));
        key::check(key).and_then(|()| names::check_writable(key))?;
        let spool = self.spool(destination).map_err(|error| Error::io(key, "write", error))?;
        self.enter(key, Some(spool.add_from(key, value)?))
    }

    fn delete(&self, key: &str) -> Result<()> {
        let _turn = self.updates.lock(key);
        self.set(key, None)
    }

    fn update(&self, key: &str, change: &mut dyn FnMut(Option<&[u8]>) -> Change) -> Result<()> {
        let _turn = self.updates.lock(key);
        let change = change(self.get(key)?.as_deref());
        match change {
            Change::Put(value) => self.set(key, Some(&[&value])),
            Change::Delete => self.set(key, None),
            Change::Keep => Ok(()),
        }
    }

    fn list(&self, prefix: &str) -> Result<Listing> {
        Ok(Listing::of_map(&self.state().index.values, &key::folder(prefix)?, |value| value.size))
    }

    fn flush(&self) -> Result<()> {
        let mut state = self.state_mut();
        if let Some(destination) = &self.destination
            && state.changed
        {
            state.take_lock(destination, "")?;
            // Another program takes no lock.
            state.file_state.check(destination, "")?;
            let index = write::replace(destination, destination, &state.index.values)?;
            *state = State::unchanged(index, FileState::at(destination));
        }
        Ok(())
    }

    fn address(&self) -> Option<Address> {
        self.path.clone().map(Address::File)
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::default()
            .with_write(self.destination.is_some())
            .with_list(true)
            .with_ranged_reads(true)
            .with_remote(self.is_remote)
            .with_versions(self.is_remote)
            .with_isolation(Isolation::Threads)
    }

    fn archive(&self) -> Option<Archive> {
        let Index { top_folder, duplicates, .. } = &self.state().index;
        let duplicate_keys = duplicates.iter().cloned().collect();
        Some(Archive { top_folder: top_folder.clone(), duplicate_keys })
    }
}
