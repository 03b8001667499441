//! Keeping a second copy away from a destination.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use zarr_array::hierarchy::Site;
use zarr_array::lock::{LockKind, NodeLock};
use zarr_array::schedule::BlockOn;
use zarr_array::{Error, ErrorKind, Result};

#[derive(Debug)]
pub(super) struct Locks {
    /// What to call the destination.
    name: String,
    /// A lock on a folder itself stays with it when it is renamed.
    folders: Vec<File>,
    node: Option<Arc<NodeLock>>,
    /// Since when the place has been looked at, if its store turned out to have no locks.
    pub(super) unlocked_since: Option<Instant>,
    /// A sentence for the user, if taking the locks was slow.
    pub(super) warning: Option<String>,
    /// A folder that may have been made only to be locked.
    pub(super) staging: Option<PathBuf>,
}

impl Locks {
    pub(super) fn new(name: String) -> Self {
        Self {
            name,
            folders: Vec::new(),
            node: None,
            unlocked_since: None,
            warning: None,
            staging: None,
        }
    }

    /// Locks `path` if it is a folder, and the file system has locks.
    pub(super) fn add_folder(&mut self, path: &Path) -> Result<()> {
        let Some(folder) = path.is_dir().then(|| File::open(path).ok()).flatten() else {
            return Ok(());
        };
        // The copy that had the lock may have put another folder in this one's place.
        if matches!(folder.try_lock(), Err(TryLockError::WouldBlock)) || !is_at(&folder, path) {
            return Err(self.running());
        }
        self.folders.push(folder);
        Ok(())
    }

    /// Locks the node at `site`. It gives the site such that no write succeeds once the lock is lost.
    pub(super) fn add_node(&mut self, site: &Site) -> Result<Site> {
        const NOTICEABLE: Duration = Duration::from_secs(10);
        let asked = Instant::now();
        let lock =
            Arc::new(site.try_lock(LockKind::Copying).block_on()?.ok_or_else(|| self.running())?);
        self.warning = (asked.elapsed() > NOTICEABLE).then(|| {
            let (seconds, name) = (asked.elapsed().as_secs(), &self.name);
            format!("waited {seconds} s to be sure that an earlier copy to {name} has stopped")
        });
        let held = Arc::downgrade(self.node.insert(lock));
        if !site.store().is_remote() {
            return Ok(site.clone());
        }
        let check = move || {
            let held =
                held.upgrade().ok_or_else(|| Error::new(ErrorKind::Changed, "the copy has ended"));
            async { held?.check().await }
        };
        Ok(Site::new(site.store().clone().with_write_check(check), site.path().clone()))
    }

    fn running(&self) -> Error {
        let message = format!("another copy to {} is running", self.name);
        Error::new(ErrorKind::AlreadyExists, message)
    }
}

impl Drop for Locks {
    fn drop(&mut self) {
        // It fails, as it should, if an unfinished copy is there.
        _ = self.staging.as_ref().map(fs::remove_dir);
    }
}

#[cfg(unix)]
fn is_at(folder: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let identity = |found: fs::Metadata| (found.dev(), found.ino());
    folder.metadata().map(identity).ok() == path.metadata().map(identity).ok()
}

#[cfg(not(unix))]
fn is_at(_: &File, _: &Path) -> bool {
    true
}
