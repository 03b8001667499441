//! Replacing a file atomically: write it under a temporary name, then rename it.

use std::fs::{self, File};
use std::io::{self, IoSlice, Write};
use std::path::Path;

use tempfile::TempPath;

use super::{retry, sys};
use crate::Blob;

const TEMPORARY_PREFIX: &str = ".zarrkit-";
const TEMPORARY_SUFFIX: &str = ".partial";

/// Whether `name` is that of a write in progress, or of one whose process was killed.
pub(super) fn is_temporary(name: &str) -> bool {
    name.starts_with(TEMPORARY_PREFIX) && name.ends_with(TEMPORARY_SUFFIX) || is_kept_by_nfs(name)
}

/// Linux's NFS client keeps a file that is replaced while it is open under such a name, until it
/// is closed. So it does in each update.
fn is_kept_by_nfs(name: &str) -> bool {
    let digits = name.strip_prefix(".nfs").unwrap_or_default();
    digits.len() == 24 && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
}

/// The directory of a file, given its absolute path.
pub(crate) fn directory_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Creates a file beside `destination`, which nobody may read who may not read that. Dropping its
/// path removes it.
pub(crate) fn create_temporary(destination: &Path) -> io::Result<(File, TempPath)> {
    let replaced = fs::metadata(destination).ok().filter(fs::Metadata::is_file);
    let file = tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .suffix(TEMPORARY_SUFFIX)
        .rand_bytes(12)
        // Opened here, because the crate's default would make the file private to its owner.
        .make_in(directory_of(destination), |path| match &replaced {
            Some(replaced) => sys::create_like(path, replaced),
            None => File::create_new(path),
        })?;
    Ok(file.into_parts())
}

/// Writes a whole value beside `destination`, ready to be renamed.
pub(super) fn stage(
    destination: &Path,
    durable: bool,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<TempPath> {
    let (mut file, path) = match create_temporary(destination) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            fs::create_dir_all(directory_of(destination))?;
            create_temporary(destination)?
        }
        result => result?,
    };
    write(&mut file)?;
    if durable {
        file.sync_data()?;
    }
    sys::close(file)?;
    Ok(path)
}

/// Puts a temporary file in the place of any at `destination`.
pub(crate) fn persist(staged: &mut TempPath, destination: &Path) -> io::Result<()> {
    retry::rename(staged, destination)?;
    staged.disable_cleanup(true);
    Ok(())
}

/// A failure to read `value` is wrapped in the error.
pub(super) fn write_blob(file: &mut File, value: &dyn Blob) -> io::Result<()> {
    const STAYS_IN_CACHE: u64 = 256 << 10;
    const PAGE: usize = 4 << 10;
    if let Some(bytes) = value.as_bytes() {
        return file.write_all(bytes);
    }
    // The system copies fastest between whole pages.
    let mut memory = vec![0; value.size().min(STAYS_IN_CACHE) as usize + PAGE];
    let start = memory.as_ptr().addr().wrapping_neg() % PAGE;
    let buffer = &mut memory[start..];
    for offset in (0..value.size()).step_by(STAYS_IN_CACHE as usize) {
        let piece = &mut buffer[..(value.size() - offset).min(STAYS_IN_CACHE) as usize];
        value.read_at(offset, piece).map_err(io::Error::other)?;
        file.write_all(piece)?;
    }
    Ok(())
}

pub(super) fn write_parts(file: &mut File, parts: &[&[u8]]) -> io::Result<()> {
    // There a vectored write takes only its first part.
    if cfg!(windows) {
        let mut file = io::BufWriter::with_capacity(256 << 10, file);
        return parts.iter().try_for_each(|part| file.write_all(part)).and_then(|()| file.flush());
    }
    let mut slices: Vec<_> =
        parts.iter().filter(|part| !part.is_empty()).map(|part| IoSlice::new(part)).collect();
    let mut rest = slices.as_mut_slice();
    while !rest.is_empty() {
        match file.write_vectored(rest) {
            Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
            Ok(count) => IoSlice::advance_slices(&mut rest, count),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
