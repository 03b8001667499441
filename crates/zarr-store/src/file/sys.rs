//! The few file operations that differ between operating systems.

pub(crate) use imp::*;

#[cfg(unix)]
mod imp {
    use std::fs::{File, Metadata, OpenOptions, Permissions};
    use std::io;
    use std::os::fd::IntoRawFd;
    use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
    use std::path::Path;
    use std::time::UNIX_EPOCH;

    use crate::Version;

    /// A file that has just changed has none: its times are coarse, and might not show the next change.
    pub(crate) fn version(file: &Metadata) -> Option<Version> {
        const SETTLING_SECONDS: i64 = 3;
        let now = i64::try_from(UNIX_EPOCH.elapsed().ok()?.as_secs()).ok()?;
        (now.saturating_sub(file.ctime()) >= SETTLING_SECONDS).then(|| {
            let place = [file.dev(), file.ino(), file.size()];
            let times = [file.ctime(), file.ctime_nsec(), file.mtime(), file.mtime_nsec()];
            Version::new(format!("{place:x?}{times:x?}"))
        })
    }

    /// Opens without waiting for the other end, should `path` be a FIFO or a device.
    pub(crate) fn open(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
        match options.custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path) {
            // A file server holds a lease on a regular file. That wait is bounded.
            Err(error) if error.kind() == io::ErrorKind::WouldBlock && path.is_file() => {
                options.custom_flags(0).open(path)
            }
            result => result,
        }
    }

    /// Creates a file with the owner, group and mode of `old`, as far as this user can give them.
    pub(crate) fn create_like(path: &Path, old: &Metadata) -> io::Result<File> {
        let file =
            OpenOptions::new().read(true).write(true).create_new(true).mode(0o600).open(path)?;
        let has_group = fchown(&file, Some(old.uid()), Some(old.gid())).is_ok()
            || fchown(&file, None, Some(old.gid())).is_ok()
            || file.metadata()?.gid() == old.gid();
        // Another group gets no more than everyone had.
        let allowed = if has_group { 0o777 } else { 0o707 | (old.mode() & 0o007) << 3 };
        // Some file systems have no permissions to set.
        _ = file.set_permissions(Permissions::from_mode(old.mode() & allowed));
        Ok(file)
    }

    #[cfg(feature = "zip")]
    pub(crate) fn file_number(file: &Metadata) -> u64 {
        file.ino()
    }

    pub(crate) fn means_no_locks(error: &io::Error) -> bool {
        matches!(error.raw_os_error(), Some(libc::ENOLCK | libc::EOPNOTSUPP))
    }

    pub(crate) fn read_at(file: &File, offset: u64, into: &mut [u8]) -> io::Result<()> {
        file.read_exact_at(into, offset)
    }

    #[cfg(feature = "zip")]
    pub(crate) fn write_at(file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
        file.write_all_at(bytes, offset)
    }

    /// Closes a file and reports failure, which dropping does not. NFS tells of a full disk here.
    #[allow(unsafe_code)]
    pub(crate) fn close(file: File) -> io::Result<()> {
        // SAFETY: `into_raw_fd` gives up an open descriptor, so this is its only close.
        match unsafe { libc::close(file.into_raw_fd()) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }

    pub(crate) fn sync_directory(path: &Path) -> io::Result<()> {
        File::open(path)?.sync_all()
    }

    /// Whether the system takes `name` for the name of one ordinary file.
    pub(crate) fn is_plain_name(_name: &str) -> bool {
        true
    }
}

/// Windows, and targets such as WebAssembly, where opening any file fails.
#[cfg(not(unix))]
mod imp {
    use std::fs::{File, Metadata, OpenOptions};
    use std::io;
    #[cfg(windows)]
    use std::os::windows::fs::FileExt;
    use std::path::Path;

    #[cfg(not(windows))]
    trait FileExt {
        fn seek_read(&self, _: &mut [u8], _: u64) -> io::Result<usize> {
            Err(io::ErrorKind::Unsupported.into())
        }

        #[cfg(feature = "zip")]
        fn seek_write(&self, _: &[u8], _: u64) -> io::Result<usize> {
            Err(io::ErrorKind::Unsupported.into())
        }
    }

    #[cfg(not(windows))]
    impl FileExt for File {}

    pub(crate) fn open(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
        options.open(path)
    }

    /// Nothing here is sure to change with each write.
    pub(crate) fn version(_file: &Metadata) -> Option<crate::Version> {
        None
    }

    /// Who may read a file is inherited from its directory.
    pub(crate) fn create_like(path: &Path, _old: &Metadata) -> io::Result<File> {
        File::create_new(path)
    }

    #[cfg(feature = "zip")]
    pub(crate) fn file_number(_file: &Metadata) -> u64 {
        0
    }

    pub(crate) fn means_no_locks(_error: &io::Error) -> bool {
        false
    }

    pub(crate) fn read_at(file: &File, mut offset: u64, mut into: &mut [u8]) -> io::Result<()> {
        while !into.is_empty() {
            let count = file.seek_read(into, offset)?;
            if count == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            offset += count as u64;
            into = &mut into[count..];
        }
        Ok(())
    }

    #[cfg(feature = "zip")]
    pub(crate) fn write_at(file: &File, mut offset: u64, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            let count = file.seek_write(bytes, offset)?;
            if count == 0 {
                return Err(io::ErrorKind::WriteZero.into());
            }
            offset += count as u64;
            bytes = &bytes[count..];
        }
        Ok(())
    }

    pub(crate) fn close(_file: File) -> io::Result<()> {
        Ok(())
    }

    /// Windows has no call that syncs a directory.
    pub(crate) fn sync_directory(_path: &Path) -> io::Result<()> {
        Ok(())
    }

    /// Whether the system takes `name` for the name of one ordinary file. It would read these as
    /// separators, drives or streams, and drops trailing dots and spaces.
    pub(crate) fn is_plain_name(name: &str) -> bool {
        !name.contains(['\\', ':']) && !name.ends_with(['.', ' '])
    }
}
