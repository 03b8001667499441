//! Keeping two stores from writing one archive, where the later flush would undo the earlier.

use std::fs::{self, Metadata};
use std::io;
use std::path::Path;
use std::time::SystemTime;

use crate::{Error, ErrorKind, LockFile, Result};

/// What tells an archive from the one that another store has put in its place.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct FileState(Option<(u64, Option<SystemTime>, u64)>);

impl FileState {
    pub(super) fn at(path: &Path) -> Self {
        let facts = |file: Metadata| {
            (file.len(), file.modified().ok(), crate::file::sys::file_number(&file))
        };
        Self(fs::metadata(path).ok().map(facts))
    }

    pub(super) fn check(&self, path: &Path, key: &str) -> Result<()> {
        if *self == Self::at(path) {
            return Ok(());
        }
        let message = format!("{path:?} has been changed since it was opened; open it again");
        Err(Error::new(ErrorKind::Changed, key, message))
    }
}

/// The sole right to write an archive, from the first change until the flush.
pub(super) struct WriteLock {
    /// `None` where the file system has no locks.
    _lock: Option<LockFile>,
    process: u32,
}

impl WriteLock {
    pub(super) fn take(path: &Path, read: &FileState, key: &str) -> Result<Self> {
        let name = crc32fast::hash(path.file_name().unwrap_or_default().as_encoded_bytes());
        let lock_file = path.with_file_name(LockFile::name(&format!("zip-{name:08x}")));
        let lock = match LockFile::try_exclusive(&lock_file) {
            Ok(None) => {
                let message = format!("another store has changes to {path:?} that it must flush");
                return Err(Error::new(ErrorKind::Changed, key, message));
            }
            Ok(lock) => lock,
            Err(error) if error.kind() == io::ErrorKind::Unsupported => None,
            Err(error) => return Err(Error::io(key, &format!("write {path:?}"), error)),
        };
        read.check(path, key).map(|()| Self { _lock: lock, process: std::process::id() })
    }

    pub(super) fn is_of_this_process(&self) -> bool {
        self.process == std::process::id()
    }
}
