//! Opening files, and telling absence from everything that resembles it.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read};
use std::path::Path;

use super::{retry, sys};
use crate::blob::{allocate, check_range};
use crate::{Blob, Error, ErrorKind, Result, Version};

/// An open regular file. Writers replace files by renaming, so it stays one version.
pub(crate) struct FileBlob {
    key: String,
    pub(crate) file: File,
    size: u64,
    metadata: fs::Metadata,
}

impl FileBlob {
    /// Takes `file` as the value of `key`, unless it is a directory or a special file.
    pub(crate) fn new(key: &str, file: File) -> Result<Self> {
        let metadata = file.metadata().map_err(|error| Error::io(key, "read", error))?;
        Ok(Self { size: value_size(key, &metadata)?, key: key.to_owned(), file, metadata })
    }

    /// Reads the whole of a file that has just been opened.
    pub(super) fn read_to_end(&self) -> Result<Vec<u8>> {
        let mut value = allocate(&self.key, self.size)?;
        // The limit saves the system call that would find the end.
        let mut rest = (&self.file).take(self.size);
        retry::while_locked(|| rest.read_to_end(&mut value)).map_err(|error| self.failed(error))?;
        if (value.len() as u64) < self.size {
            return Err(self.failed(io::ErrorKind::UnexpectedEof.into()));
        }
        Ok(value)
    }

    fn failed(&self, error: io::Error) -> Error {
        if error.kind() == io::ErrorKind::UnexpectedEof {
            return Error::new(ErrorKind::Changed, &self.key, "the file shrank while it was open");
        }
        Error::io(&self.key, "read", error)
    }
}

impl Blob for FileBlob {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        check_range(&self.key, self.size, offset, into.len())?;
        retry::while_locked(|| sys::read_at(&self.file, offset, into))
            .map_err(|error| self.failed(error))
    }

    fn version(&self) -> Option<Version> {
        sys::version(&self.metadata)
    }
}

pub(crate) fn open_for_reading(path: &Path) -> io::Result<File> {
    sys::open(path, OpenOptions::new().read(true))
}

pub(super) fn value_size(key: &str, metadata: &fs::Metadata) -> Result<u64> {
    let message = match metadata.file_type() {
        kind if kind.is_file() => return Ok(metadata.len()),
        kind if kind.is_dir() => "found a directory where a file should be",
        _ => "found a pipe, socket or device where a file should be",
    };
    Err(Error::new(ErrorKind::NotAValue, key, message))
}

/// Whether a path leads nowhere: a name on it is missing, or is a file and not the last.
pub(crate) fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Checks that `path` is missing because nothing was stored there, and not because a link on the
/// way to it is broken or the store has gone.
pub(super) fn confirm_absence(root: &Path, path: &Path, key: &str) -> Result<()> {
    for place in path.ancestors() {
        if place == root {
            break;
        }
        match fs::symlink_metadata(place) {
            Ok(found) if found.is_symlink() && !place.exists() => {
                let target = fs::read_link(place).map_err(|error| Error::io(key, "read", error))?;
                let message = format!("{place:?} is a link to {target:?}, which does not exist");
                return Err(Error::new(ErrorKind::NotAValue, key, message));
            }
            Ok(_) => return Ok(()),
            Err(error) if is_missing(&error) => {}
            Err(error) => return Err(Error::io(key, "read", error)),
        }
    }
    check_root(root, key)
}

pub(super) fn check_root(root: &Path, key: &str) -> Result<()> {
    let fault = match fs::metadata(root) {
        Ok(found) if found.is_dir() => return Ok(()),
        Ok(_) => "is not a directory",
        Err(error) if is_missing(&error) => "does not exist",
        Err(error) => return Err(Error::io(key, &format!("open {root:?}"), error)),
    };
    Err(Error::new(ErrorKind::NotFound, key, format!("the store {root:?} {fault}")))
}
