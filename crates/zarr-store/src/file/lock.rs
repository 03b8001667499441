//! Advisory locks on files that others may rename over or remove.
//!
//! While one process waits for a lock, the holder may put another file at the path. So whoever gets
//! a lock checks that the path still leads to its file, or starts again.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::read::{is_missing, open_for_reading};
use super::{retry, sys};

/// A lock between threads and processes, on a file that exists only for that.
///
/// The last holder removes the file. A killed process leaves it behind, unlocked. Where the file
/// system has no locks, taking one fails as [`io::ErrorKind::Unsupported`].
#[derive(Debug)]
pub struct LockFile {
    path: PathBuf,
    file: File,
    process: u32,
}

impl LockFile {
    /// The file name for a lock of this `purpose`. A [`FileStore`](crate::FileStore) lists no such file.
    pub fn name(purpose: &str) -> String {
        format!(".zarrkit-{purpose}.lock")
    }

    /// Whether this is such a [`name`](Self::name).
    pub fn is_name(name: &str) -> bool {
        name.starts_with(".zarrkit-") && name.ends_with(".lock")
    }

    /// Waits until nobody holds the lock alone, and shares it.
    pub fn shared(path: &Path) -> io::Result<Self> {
        Self::take(path, File::lock_shared)
    }

    /// Waits until nobody holds the lock, and holds it alone.
    pub fn exclusive(path: &Path) -> io::Result<Self> {
        Self::take(path, File::lock)
    }

    /// Holds the lock alone, unless somebody holds it now.
    pub fn try_exclusive(path: &Path) -> io::Result<Option<Self>> {
        match Self::take(path, |file| Ok(file.try_lock()?)) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
            taken => taken.map(Some),
        }
    }

    fn take(path: &Path, lock: fn(&File) -> io::Result<()>) -> io::Result<Self> {
        retry::while_stale(|| Self::take_unless_stale(path, lock))
    }

    fn take_unless_stale(path: &Path, lock: fn(&File) -> io::Result<()>) -> io::Result<Self> {
        loop {
            let file = match sys::open(path, OpenOptions::new().read(true).write(true).create(true))
            {
                // It is another user's.
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                    open_for_reading(path).map_err(|_| error)?
                }
                opened => opened?,
            };
            match wait(&file, lock) {
                Err(error) if error.kind() == io::ErrorKind::Unsupported => {
                    _ = fs::remove_file(path);
                    return Err(error);
                }
                locked => locked?,
            }
            let taken = Self { path: path.to_owned(), file, process: std::process::id() };
            if leads_to(path, &taken.file)? {
                return Ok(taken);
            }
        }
    }
}

impl Drop for LockFile {
    fn drop(&mut self) {
        let Self { path, file, process } = self;
        // A forked child would unlock it for its parent too.
        if *process != std::process::id() {
            return;
        }
        _ = file.unlock();
        let is_last = !matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        if is_last && leads_to(path, file).unwrap_or(false) {
            _ = fs::remove_file(&path);
        }
        // Closing alone would leave the lock with any child forked meanwhile.
        _ = file.unlock();
    }
}

/// The exclusive lock on a value's own file.
pub(super) struct ValueLock(File);

impl ValueLock {
    /// Waits for the lock on `file`. It is `None` if by then `path` leads elsewhere.
    pub(super) fn wait(path: &Path, file: File) -> io::Result<Option<Self>> {
        wait(&file, File::lock)?;
        let lock = Self(file);
        Ok(leads_to(path, &lock.0)?.then_some(lock))
    }

    /// Fails if the lock is known not to keep other machines out.
    pub(super) fn check_is_shared(&self) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        super::mounts::check_lock_is_shared(&self.0)?;
        Ok(())
    }
}

impl Drop for ValueLock {
    fn drop(&mut self) {
        _ = self.0.unlock();
    }
}

/// NFS locks only files that are open for writing. Elsewhere a read-only file will do, since it
/// is replaced and never written.
pub(super) fn open_for_locking(path: &Path) -> io::Result<File> {
    match sys::open(path, OpenOptions::new().read(true).write(true)) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => open_for_reading(path),
        result => result,
    }
}

fn wait(file: &File, lock: fn(&File) -> io::Result<()>) -> io::Result<()> {
    loop {
        match lock(file) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) if sys::means_no_locks(&error) => {
                return Err(io::Error::new(io::ErrorKind::Unsupported, error));
            }
            result => return result,
        }
    }
}

fn leads_to(path: &Path, file: &File) -> io::Result<bool> {
    let current = match open_for_reading(path) {
        Err(error) if is_missing(&error) => return Ok(false),
        current => current?,
    };
    match file.try_clone().and_then(Handle::from_file) {
        Err(error) if retry::is_stale(&error) => Ok(false),
        own => Ok(own? == Handle::from_file(current)?),
    }
}
