//! A node's locks, as files in its folder.

use std::path::{Path, PathBuf};
use std::{fs, io};

use zarr_store::LockFile;

use super::LockKind;
use crate::storage::Wait;

#[derive(Debug)]
pub(super) struct FolderLock {
    files: Vec<LockFile>,
    /// The folders that were made to hold them, innermost first.
    made: Vec<PathBuf>,
}

impl FolderLock {
    pub(super) fn take(folder: &Path, kind: LockKind, wait: Wait) -> io::Result<Option<Self>> {
        let mut lock = Self { files: Vec::new(), made: Vec::new() };
        let mut attempts = 0..100;
        loop {
            match lock.take_files(folder, kind, wait) {
                // Another holder may remove the folder that it made, so this can happen again.
                Err(error)
                    if error.kind() == io::ErrorKind::NotFound && attempts.next().is_some() =>
                {
                    let missing = folder.ancestors().take_while(|above| !above.exists());
                    lock.made = missing.map(Path::to_owned).collect();
                    match fs::create_dir_all(folder) {
                        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                        made => made?,
                    }
                }
                taken => return Ok(taken?.then_some(lock)),
            }
        }
    }

    fn take_files(&mut self, folder: &Path, kind: LockKind, wait: Wait) -> io::Result<bool> {
        let path = |purpose| folder.join(LockFile::name(purpose));
        // The system lets sharers overtake, so writers queue at a second file when there is one.
        let (own, queue) = (path(kind.name()), path("replacing"));
        self.files.clear();
        if kind == LockKind::Writing {
            if queue.exists() {
                LockFile::shared(&queue)?;
            }
            self.files.push(LockFile::shared(&own)?);
            return Ok(true);
        }
        for path in (kind == LockKind::Replacing).then_some(queue).into_iter().chain([own]) {
            let taken = match wait {
                Wait::Yes => Some(LockFile::exclusive(&path)?),
                Wait::No => LockFile::try_exclusive(&path)?,
            };
            let Some(file) = taken else { return Ok(false) };
            self.files.push(file);
        }
        Ok(true)
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        self.files.clear();
        // This removes only what is still empty.
        _ = self.made.iter().try_for_each(fs::remove_dir);
    }
}

pub(super) fn cannot_have_locks(error: &io::Error) -> bool {
    use io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem, Unsupported};
    matches!(error.kind(), Unsupported | PermissionDenied | ReadOnlyFilesystem)
}
