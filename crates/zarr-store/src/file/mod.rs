//! A store in a directory.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/stores/filesystem/index.html>

mod list;
mod lock;
#[cfg(target_os = "linux")]
mod mounts;
pub(crate) mod read;
mod retry;
pub(crate) mod sys;
#[cfg(target_os = "linux")]
mod unnamed;
mod update;
pub(crate) mod write;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

pub use self::lock::LockFile;
use self::read::{FileBlob, is_missing};
use crate::{
    Address, Blob, Bytes, Capabilities, Change, Error, ErrorKind, Isolation, Listing, Result,
    Store, Walk, key,
};

/// A store in a directory, with one file for each key.
///
/// - **Absence.** A key is absent only if nothing is at its path. An unreadable file, a directory,
///   a FIFO, a broken link on the way, or a store whose directory has gone, is an error.
/// - **Writes** go to a temporary file that then gets the name. A killed process may leave one behind,
///   named `.zarrkit-*.partial`. Such names are never listed, and are refused as keys. A file that is
///   replaced keeps its permissions.
/// - **Updates** take an advisory lock on the value's file, so they exclude one another, puts and
///   deletions, across threads and processes. They fail where the file system has no locks, and on
///   Linux where it is mounted so that they hold on one machine only, unless `ZARRKIT_ONE_MACHINE`
///   is `1`. On Windows the lock is mandatory, so a read waits up to five seconds for an update.
/// - **NFS.** A file that another machine replaces while it is open is opened again. A [`Blob`] is
///   of one version, so it fails as [`ErrorKind::Changed`] instead.
/// - **Links.** No key can name a path outside the directory, but symbolic links inside it are
///   followed wherever they lead. Writing or deleting a link replaces or removes the link, not its
///   target. Listings leave out links that lead back up the tree, so every walk ends.
///
/// ```
/// use zarr_store::{FileStore, Store};
///
/// # let directory = tempfile::tempdir().unwrap();
/// # let path = directory.path().join("survey.zarr");
/// let store = FileStore::create(&path)?.with_durable(true);
/// store.put("depth/c/0", &[b"abcdef"])?;
///
/// let mut tail = [0; 2];
/// FileStore::new(&path)?.open("depth/c/0")?.unwrap().read_at(4, &mut tail)?;
/// assert_eq!(&tail, b"ef");
/// # Ok::<(), zarr_store::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct FileStore {
    root: PathBuf,
    durable: bool,
}

impl FileStore {
    /// The store in an existing directory.
    pub fn new(root: impl AsRef<Path>) -> Result<Self> {
        let root = root.as_ref();
        read::check_root(root, "")?;
        Ok(Self { root: absolute(root)?, durable: false })
    }

    /// The store in a directory, which is created if it is missing. Anything in it is kept.
    pub fn create(root: impl AsRef<Path>) -> Result<Self> {
        let root = root.as_ref();
        fs::create_dir_all(root)
            .map_err(|error| Error::io("", &format!("create the directory {root:?}"), error))?;
        Self::new(root)
    }

    /// Sets whether each write or deletion reaches the disk before it returns. The default is no:
    /// writes then survive the death of the process, but perhaps not a power cut.
    #[must_use]
    pub fn with_durable(self, durable: bool) -> Self {
        Self { durable, ..self }
    }

    /// Whether a file of this name is a write in progress, or was left by a killed one, or is what
    /// NFS keeps of a replaced file while it is open. Such a file is no key, so a program that reads
    /// the directory by itself should pass over it.
    ///
    /// ```
    /// assert!(zarr_store::FileStore::is_temporary(".zarrkit-3f9a.partial"));
    /// assert!(!zarr_store::FileStore::is_temporary("zarr.json"));
    /// ```
    pub fn is_temporary(name: &str) -> bool {
        write::is_temporary(name)
    }

    fn path(&self, key: &str) -> Result<PathBuf> {
        path_in(&self.root, key)
    }

    /// The path for a result of [`key::folder`].
    fn folder_path(&self, folder: &str) -> Result<PathBuf> {
        folder.strip_suffix('/').map_or_else(|| Ok(self.root.clone()), |key| self.path(key))
    }

    /// Turns an attempt to reach `path` into `None` if, and only if, nothing is stored there.
    fn found<T>(&self, key: &str, path: &Path, attempt: io::Result<T>) -> Result<Option<T>> {
        match attempt {
            Ok(found) => Ok(Some(found)),
            Err(error) if is_missing(&error) => {
                read::confirm_absence(&self.root, path, key).map(|()| None)
            }
            Err(error) => Err(Error::io(key, "read", error)),
        }
    }

    fn read_folder(&self, prefix: &str) -> Result<Option<fs::ReadDir>> {
        let path = self.folder_path(&key::folder(prefix)?)?;
        self.found(prefix, &path, retry::while_stale(|| fs::read_dir(&path)))
    }

    fn open_file(&self, key: &str) -> Result<Option<FileBlob>> {
        let path = self.path(key)?;
        let file = self.found(key, &path, read::open_for_reading(&path))?;
        file.map(|file| FileBlob::new(key, file)).transpose()
    }

    fn replace(
        &self,
        key: &str,
        path: &Path,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<()> {
        write::stage(path, self.durable, write)
            .and_then(|staged| update::publish(staged, path))
            .and_then(|()| self.sync_path(path))
            .map_err(|error| {
                error.downcast().unwrap_or_else(|error| Error::io(key, "write", error))
            })
    }

    /// In a durable store, syncs the directories that lead to `path`, up to the one that holds
    /// the root. Any of them may be new, and made by a writer that has not synced it yet.
    fn sync_path(&self, path: &Path) -> io::Result<()> {
        if !self.durable {
            return Ok(());
        }
        for directory in path.ancestors().skip(1) {
            let inside = directory.starts_with(&self.root);
            match sys::sync_directory(directory) {
                Err(error) if is_missing(&error) => {}
                Err(error) if !inside && error.kind() == io::ErrorKind::PermissionDenied => {}
                result => result?,
            }
            if !inside {
                break;
            }
        }
        Ok(())
    }
}

/// The file of `key` in the directory `root`.
pub(crate) fn path_in(root: &Path, key: &str) -> Result<PathBuf> {
    key::check(key)?;
    let mut path = PathBuf::with_capacity(root.as_os_str().len() + 1 + key.len());
    path.push(root);
    for name in key.split('/') {
        if write::is_temporary(name) || !sys::is_plain_name(name) {
            let message = format!("the name {name:?} is reserved in a file system store");
            return Err(Error::new(ErrorKind::InvalidKey, key, message));
        }
        path.push(name);
    }
    Ok(path)
}

/// Pins a path down, so that a later change of working directory does not move the store.
pub(crate) fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|error| Error::io("", &format!("locate {path:?}"), error))
}

impl Store for FileStore {
    fn get(&self, key: &str) -> Result<Option<Bytes>> {
        retry::while_value_is_stale(|| {
            self.open_file(key)?.map(|file| file.read_to_end().map(Bytes::from)).transpose()
        })
    }

    fn open(&self, key: &str) -> Result<Option<Box<dyn Blob>>> {
        Ok(retry::while_value_is_stale(|| self.open_file(key))?.map(|file| Box::new(file) as _))
    }

    fn size(&self, key: &str) -> Result<Option<u64>> {
        let path = self.path(key)?;
        let metadata = self.found(key, &path, retry::while_stale(|| fs::metadata(&path)))?;
        metadata.map(|metadata| read::value_size(key, &metadata)).transpose()
    }

    fn put(&self, key: &str, parts: &[&[u8]]) -> Result<()> {
        let path = self.path(key)?;
        #[cfg(target_os = "linux")]
        if !self.durable && unnamed::try_create(&path, parts) {
            return Ok(());
        }
        self.replace(key, &path, |file| write::write_parts(file, parts))
    }

    fn put_from(&self, key: &str, value: &dyn Blob) -> Result<()> {
        self.replace(key, &self.path(key)?, |file| write::write_blob(file, value))
    }

    fn delete(&self, key: &str) -> Result<()> {
        let path = self.path(key)?;
        update::remove(&path)
            .and_then(|was_there| if was_there { self.sync_path(&path) } else { Ok(()) })
            .map_err(|error| Error::io(key, "delete", error))
    }

    fn update(&self, key: &str, change: &mut dyn FnMut(Option<&[u8]>) -> Change) -> Result<()> {
        update::update(self, key, change)
    }

    fn list(&self, prefix: &str) -> Result<Listing> {
        let folder = key::folder(prefix)?;
        let Some(children) = self.read_folder(prefix)? else { return Ok(Listing::default()) };
        list::list(&self.root, &folder, children).map_err(|error| Error::io(prefix, "list", error))
    }

    fn walk(&self, prefix: &str) -> Walk<'_> {
        list::walk(self, prefix)
    }

    fn delete_prefix(&self, prefix: &str) -> Result<()> {
        let path = self.folder_path(&key::folder(prefix)?)?;
        let removed = match prefix {
            "" => list::clear(&path),
            _ => list::remove_folder(&path),
        };
        // The directory that changed is `path` for the root, and otherwise its parent.
        removed
            .and_then(|()| self.sync_path(&path.join("*")))
            .map_err(|error| Error::io(prefix, "delete", error))
    }

    fn address(&self) -> Option<Address> {
        Some(Address::Folder(self.root.clone()))
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::default()
            .with_write(true)
            .with_list(true)
            .with_ranged_reads(true)
            .with_isolation(Isolation::Processes)
    }
}
