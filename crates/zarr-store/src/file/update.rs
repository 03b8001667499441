//! Changing a file without undoing another process's change.
//!
//! Whoever replaces or removes a value's file holds the lock on it, so no lock file is left behind.
//! An absent key has no file to lock. So its first value is published by a rename that refuses to
//! replace anything, and the loser starts again.

use std::io;
use std::path::Path;

use tempfile::TempPath;

use super::lock::{ValueLock, open_for_locking};
use super::read::{FileBlob, is_missing};
use super::{FileStore, retry, write};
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
        // Once a change has been tried it may have taken effect, so only this part is repeated.
        let Some((lock, old)) = retry::while_value_is_stale(|| lock_and_read(store, key, &path))?
        else {
            let Change::Put(value) = change(None) else { return Ok(()) };
            match stage(value).map_err(failed)?.persist_noclobber(&path) {
                Err(lost) if lost.error.kind() == io::ErrorKind::AlreadyExists => continue,
                result => result.map_err(|refused| failed(refused.error))?,
            }
            return store.sync_path(&path).map_err(failed);
        };
        let change = change(Some(&old));
        drop(old);
        let changed = match change {
            Change::Put(value) => {
                lock.check_is_shared().and_then(|()| write::persist(&mut stage(value)?, &path))
            }
            Change::Delete => lock.check_is_shared().and_then(|()| retry::remove_file(&path)),
            Change::Keep => return Ok(()),
        };
        return changed.and_then(|()| store.sync_path(&path)).map_err(failed);
    }
}

/// The value at `path` and the lock on it, unless it is absent.
fn lock_and_read(
    store: &FileStore,
    key: &str,
    path: &Path,
) -> Result<Option<(ValueLock, Vec<u8>)>> {
    loop {
        let Some(file) = store.found(key, path, open_for_locking(path))? else { return Ok(None) };
        let old = FileBlob::new(key, file)?;
        let lock = old.file.try_clone().and_then(|file| ValueLock::wait(path, file));
        if let Some(lock) = lock.map_err(|error| Error::io(key, "lock", error))? {
            return Ok(Some((lock, old.read_to_end()?)));
        }
    }
}

/// Renames `staged` to `path`, but not in the middle of an update.
pub(super) fn publish(mut staged: TempPath, path: &Path) -> io::Result<()> {
    loop {
        staged = match staged.persist_noclobber(path) {
            Ok(()) => return Ok(()),
            Err(refused) if refused.error.kind() == io::ErrorKind::AlreadyExists => refused.path,
            // No update can publish a first value here either.
            Err(mut refused) => return write::persist(&mut refused.path, path),
        };
        if between_updates(path, || write::persist(&mut staged, path))? {
            return Ok(());
        }
    }
}

/// Removes the file at `path`, but not in the middle of an update. It tells whether there was one.
pub(super) fn remove(path: &Path) -> io::Result<bool> {
    match between_updates(path, || retry::remove_file(path)) {
        Err(error) if is_missing(&error) => Ok(false),
        result => result,
    }
}

/// Does `action` under the lock on the file at `path`, and tells whether there was such a file.
fn between_updates(path: &Path, action: impl FnOnce() -> io::Result<()>) -> io::Result<bool> {
    // What cannot be opened or locked, such as a broken link, cannot be updated either.
    let lock = || loop {
        let file = match open_for_locking(path) {
            Ok(file) => file,
            Err(error) if is_missing(&error) && !path.is_symlink() => return Ok((false, None)),
            Err(error) if retry::is_stale(&error) => return Err(error),
            Err(_) => return Ok((true, None)),
        };
        match ValueLock::wait(path, file) {
            Ok(None) => {}
            Err(error) if error.kind() == io::ErrorKind::Unsupported => return Ok((true, None)),
            lock => return Ok((true, lock?)),
        }
    };
    let (is_there, _lock) = retry::while_stale(lock)?;
    if is_there { action().map(|()| true) } else { Ok(false) }
}
