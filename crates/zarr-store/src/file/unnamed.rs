//! Storing a small new value in a file that gets its name only once it is whole, on Linux.
//!
//! That takes two thirds of the time of a temporary name: there is none to make and rename, and no
//! look for an old file whose permissions it must have.

use std::cell::Cell;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};
use rustix::io::Errno;

use super::{sys, write};

const MODE: u32 = 0o666;
/// Of a larger value, the name is too small a part of the cost to risk writing it twice.
const MOST_BYTES: usize = 64 << 10;
/// Where one value exists already, or the file system has no such files, so it is for the next.
const SKIPS_AFTER_FAILURE: u8 = 64;

thread_local! {
    static SKIPS: Cell<u8> = const { Cell::new(0) };
}

/// Whether `path` was absent, and now holds `parts`. If not, nothing has changed.
pub(super) fn try_create(path: &Path, parts: &[&[u8]]) -> bool {
    let is_skipped = SKIPS.replace(SKIPS.get().saturating_sub(1)) > 0;
    if is_skipped || parts.iter().map(|part| part.len()).sum::<usize>() > MOST_BYTES {
        return false;
    }
    let (flags, mode) = (OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC, Mode::from(MODE));
    let is_created = match open(write::directory_of(path), flags, mode) {
        // The directory is yet to be made.
        Err(Errno::NOENT) => return false,
        opened => opened.is_ok_and(|file| fill_and_name(file.into(), path, parts).is_ok()),
    };
    SKIPS.set(if is_created { 0 } else { SKIPS_AFTER_FAILURE });
    is_created
}

fn fill_and_name(mut file: File, path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    // Before Linux 6.0, some file systems ignore the umask for such a file.
    if file.metadata()?.mode() & 0o777 == MODE {
        return Err(io::ErrorKind::Unsupported.into());
    }
    write::write_parts(&mut file, parts)?;
    // Some file systems tell of a full disk only on closing.
    sys::close(file.try_clone()?)?;
    Ok(match linkat(&file, "", CWD, path, AtFlags::EMPTY_PATH) {
        // Before Linux 6.10 that takes a privilege.
        Err(Errno::NOENT) => {
            let alias = format!("/proc/thread-self/fd/{}", file.as_raw_fd());
            linkat(CWD, alias, CWD, path, AtFlags::SYMLINK_FOLLOW)
        }
        linked => linked,
    }?)
}
