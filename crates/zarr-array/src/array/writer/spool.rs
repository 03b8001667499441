//! Where encoded chunks wait for the rest of their shard.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::Result;
use crate::schedule::lock;

/// Memory up to a bound, and then a file without a name, which goes when the process does.
#[derive(Debug)]
pub(super) struct Spool {
    free_memory: AtomicU64,
    folder: Option<PathBuf>,
    file: Mutex<Option<File>>,
}

/// Bytes in a [`Spool`].
#[derive(Debug)]
pub(super) enum Spooled {
    InMemory(Vec<u8>),
    InFile { start: u64, size: u64 },
}

impl Spooled {
    pub(super) fn size(&self) -> u64 {
        match self {
            Self::InMemory(bytes) => bytes.len() as u64,
            Self::InFile { size, .. } => *size,
        }
    }
}

impl Spool {
    /// The file goes in `folder` if it can, since the system's may be small or in memory.
    pub(super) fn new(memory: u64, folder: Option<PathBuf>) -> Self {
        let memory = if cfg!(target_family = "wasm") { u64::MAX } else { memory };
        Self { free_memory: memory.into(), folder, file: Mutex::default() }
    }

    pub(super) fn has_file(&self) -> bool {
        lock(&self.file).is_some()
    }

    pub(super) fn add(&self, bytes: &[u8]) -> Result<Spooled> {
        let size = bytes.len() as u64;
        if self.free_memory.fetch_update(Relaxed, Relaxed, |free| free.checked_sub(size)).is_ok() {
            return Ok(Spooled::InMemory(zarr_buffer::copy_of(bytes)?));
        }
        let start = self.append(bytes).map_err(|error| failure("write", error))?;
        Ok(Spooled::InFile { start, size })
    }

    fn append(&self, bytes: &[u8]) -> io::Result<u64> {
        let mut file = lock(&self.file);
        let file = match &mut *file {
            Some(file) => file,
            none => none.insert(self.create_file()?),
        };
        let start = file.seek(SeekFrom::End(0))?;
        file.write_all(bytes).map(|()| start)
    }

    fn create_file(&self) -> io::Result<File> {
        let beside = self.folder.as_ref().and_then(|folder| tempfile::tempfile_in(folder).ok());
        let file = beside.map_or_else(tempfile::tempfile, Ok)?;
        // A file system without modes refuses this, and then the lack of a name must do.
        #[cfg(unix)]
        let _ = file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600));
        Ok(file)
    }

    /// Fills `into` with the bytes from `offset` on, of which `spooled` has enough.
    pub(super) fn read_at(
        &self,
        spooled: &Spooled,
        offset: u64,
        into: &mut [u8],
    ) -> zarr_store::Result<()> {
        match spooled {
            Spooled::InMemory(all) => into.copy_from_slice(&all[offset as usize..][..into.len()]),
            Spooled::InFile { start, .. } => {
                let mut file = lock(&self.file);
                let file = file.as_mut().expect("bytes have been put in it");
                let read = file.seek(SeekFrom::Start(start + offset));
                read.and_then(|_| file.read_exact(into)).map_err(|it| failure("read", it))?;
            }
        }
        Ok(())
    }

    pub(super) fn read<'a>(&self, spooled: &'a Spooled) -> Result<Cow<'a, [u8]>> {
        if let Spooled::InMemory(bytes) = spooled {
            return Ok(bytes.into());
        }
        let mut bytes = zarr_buffer::zeroed_vec(spooled.size() as usize)?;
        self.read_at(spooled, 0, &mut bytes)?;
        Ok(bytes.into())
    }
}

fn failure(action: &str, error: io::Error) -> zarr_store::Error {
    zarr_store::Error::io("", &format!("{action} a temporary file for a shard"), error)
}
