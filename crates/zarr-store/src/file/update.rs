//! Read, modify and write a file without losing another process's update.
//!
//! The lock is on the value's own file, so no lock file is left behind. That leaves two races:
//! - While an updater waits for the lock, the holder renames a new file into place. So, once it
//!   has the lock, an updater checks that the path still leads to its file, or starts again.
//! - An absent key has no file to lock. So its first value is published by a rename that refuses
//!   to replace anything, and the loser starts again.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::Path;

use same_file::Handle;

use super::read::{FileBlob, is_missing, open_for_reading};
use super::{FileStore, sys, write};
use crate::{Change, Error, Result, Store};

pub(super) fn update(
    store: &FileStore,
    key: &str,
    change: &mut dyn FnMut(Option<&[u8]>) -> Change,
) -> Result<()> {
    let path = store.path(key)?;
    let failed = |error| Error::io(key, "update", error);
    loop {
        let Some(file) = store.found(key, &path, open_for_locking(&path))? else {
            let Change::Put(value) = change(None) else { return Ok(()) };
            let fill = |file: &mut _| write::write_parts(file, &[&value]);
            let staged = write::stage(&path, store.durable, fill).map_err(failed)?;
            match staged.persist_noclobber(&path) {
                Err(lost) if lost.error.kind() == io::ErrorKind::AlreadyExists => continue,
                result => result.map_err(|refused| failed(refused.error))?,
            }
            return store.sync_path(&path).map_err(failed);
        };
        let old = FileBlob::new(key, file)?;
        let _lock = Lock::wait(&old.file).map_err(|error| Error::io(key, "lock", error))?;
        if leads_to(&path, &old.file).map_err(failed)? {
            let change = change(Some(&old.read_to_end()?));
            return match change {
                Change::Put(value) => store.put(key, &[&value]),
                Change::Delete => store.delete(key),
                Change::Keep => Ok(()),
            };
        }
    }
}

/// NFS locks only files that are open for writing. Elsewhere a read-only file will do, since it
/// is replaced and never written.
fn open_for_locking(path: &Path) -> io::Result<File> {
    match sys::open(path, OpenOptions::new().read(true).write(true)) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => open_for_reading(path),
        result => result,
    }
}

fn leads_to(path: &Path, file: &File) -> io::Result<bool> {
    match open_for_reading(path) {
        Ok(current) => Ok(Handle::from_file(current)? == Handle::from_file(file.try_clone()?)?),
        Err(error) if is_missing(&error) => Ok(false),
        Err(error) => Err(error),
    }
}

struct Lock<'a>(&'a File);

impl<'a> Lock<'a> {
    fn wait(file: &'a File) -> io::Result<Self> {
        loop {
            match file.lock() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => return result.map(|()| Self(file)),
            }
        }
    }
}

impl Drop for Lock<'_> {
    fn drop(&mut self) {
        // Closing alone would leave the lock with any child forked meanwhile.
        let _ = self.0.unlock();
    }
}
