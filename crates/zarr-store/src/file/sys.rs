//! The few file operations that differ between operating systems.

pub(crate) use imp::*;

#[cfg(unix)]
mod imp {
    use std::fs::{File, OpenOptions};
    use std::io;
    use std::os::fd::IntoRawFd;
    use std::os::unix::fs::{FileExt, OpenOptionsExt};
    use std::path::Path;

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

#[cfg(windows)]
mod imp {
    use std::fs::{File, OpenOptions};
    use std::io;
    use std::os::windows::fs::FileExt;
    use std::path::Path;

    pub(crate) fn open(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
        options.open(path)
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
