//! Changing a file without undoing another process's change.
//!
//! Whoever replaces or removes a value's file holds the lock on it, so no lock file is left behind.
//! An absent key has no file to lock. So its first value is published by a rename that refuses to
//! replace anything, and the loser starts again.

use std::path::Path;
use std::{fs, io};

use tempfile::TempPath;

use super::lock::{ValueLock, open_for_locking};
use super::read::{FileBlob, is_missing};
use super::{FileStore, write};
use crate::{Change, Error, Result};

pub(super) fn update(
    store: &FileStore,
    key: &str,
    change: &mut dyn FnMut(Option<&[u8]>) -> Change,
) -> Result<()> {
    let path = store.path(key)?;
    let failed = |error| Error::io(key, "update", error);
    let stage = |value: Vec<u8>| {
        write::stage(&path, store.durable, |file| write::write_parts(file, &[&value]))
    };
    loop {
        let Some(file) = store.found(key, &path, open_for_locking(&path))? else {
            let Change::Put(value) = change(None) else { return Ok(()) };
            match stage(value).map_err(failed)?.persist_noclobber(&path) {
                Err(lost) if lost.error.kind() == io::ErrorKind::AlreadyExists => continue,
                result => result.map_err(|refused| failed(refused.error))?,
            }
            return store.sync_path(&path).map_err(failed);
        };
        let old = FileBlob::new(key, file)?;
        let lock = ValueLock::wait(&path, &old.file);
        let Some(_lock) = lock.map_err(|error| Error::io(key, "lock", error))? else { continue };
        let change = change(Some(&old.read_to_end()?));
        let changed = match change {
            Change::Put(value) => stage(value).and_then(|staged| Ok(staged.persist(&path)?)),
            Change::Delete => fs::remove_file(&path),
            Change::Keep => return Ok(()),
        };
        return changed.and_then(|()| store.sync_path(&path)).map_err(failed);
    }
}

/// Renames `staged` to `path`, but not in the middle of an update.
pub(super) fn publish(mut staged: TempPath, path: &Path) -> io::Result<()> {
    loop {
        staged = match staged.persist_noclobber(path) {
            Ok(()) => return Ok(()),
            Err(refused) if refused.error.kind() == io::ErrorKind::AlreadyExists => refused.path,
            // No update can publish a first value here either.
            Err(refused) => return Ok(refused.path.persist(path)?),
        };
        if between_updates(path, || fs::rename(&staged, path))? {
            staged.disable_cleanup(true);
            return Ok(());
        }
    }
}

/// Removes the file at `path`, but not in the middle of an update. It tells whether there was one.
pub(super) fn remove(path: &Path) -> io::Result<bool> {
    match between_updates(path, || fs::remove_file(path)) {
        Err(error) if is_missing(&error) => Ok(false),
        result => result,
    }
}

/// Does `action` under the lock on the file at `path`, and tells whether there was such a file.
fn between_updates(path: &Path, action: impl FnOnce() -> io::Result<()>) -> io::Result<bool> {
    loop {
        // What cannot be opened or locked, such as a broken link, cannot be updated either.
        let file = match open_for_locking(path) {
            Ok(file) => file,
            Err(error) if is_missing(&error) && !path.is_symlink() => return Ok(false),
            Err(_) => return action().map(|()| true),
        };
        match ValueLock::wait(path, &file) {
            Ok(None) => {}
            Ok(Some(_lock)) => return action().map(|()| true),
            Err(error) if error.kind() == io::ErrorKind::Unsupported => {
                return action().map(|()| true);
            }
            Err(error) => return Err(error),
        }
    }
}
