//! Referenced files on this machine.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::reference::{Checksum, lost};
use crate::file::read::{FileBlob, is_missing, open_for_reading};
use crate::{Error, ErrorKind, Result};

pub(super) fn open(path: &Path) -> Result<FileBlob> {
    FileBlob::new("", open_for_reading(path).map_err(failed)?)
}

/// Opens `path`, unless a link takes it out of all of the `allowed` folders.
pub(super) fn open_within(path: &Path, allowed: &[PathBuf]) -> Result<FileBlob> {
    let real = path.canonicalize().map_err(failed)?;
    let holds_it = |folder: &PathBuf| {
        real.starts_with(folder) || folder.canonicalize().is_ok_and(|it| real.starts_with(it))
    };
    if allowed.iter().any(holds_it) {
        return open(&real);
    }
    let message = format!("a symbolic link leads to {real:?}, which needs a --follow of its own");
    Err(Error::new(ErrorKind::NotFollowed, "", message))
}

pub(super) fn check(file: &FileBlob, checksum: &Checksum) -> Result<()> {
    let found = file.file.metadata().map_err(failed)?;
    let modified = found.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    let modified = modified.unwrap_or_default();
    // This is the tag that `object_store` makes up for a local file, and so the one that is recorded.
    let tag = format!("{:x}-{:x}-{:x}", inode(&found), modified.as_micros(), found.len());
    checksum.check(Some(&tag), Some(modified.as_secs()))
}

#[cfg(unix)]
fn inode(file: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(file)
}

#[cfg(not(unix))]
fn inode(_: &Metadata) -> u64 {
    0
}

fn failed(error: std::io::Error) -> Error {
    if is_missing(&error) { lost() } else { Error::io("", "open it", error) }
}
