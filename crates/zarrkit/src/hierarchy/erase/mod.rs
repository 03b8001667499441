//! Deleting a node, and nothing else.
//!
//! Its documents go first, from the top down, so that no group opens without a member and no array
//! without a chunk. Before that, what they name is recorded in a file that goes last. So a deletion
//! that is cut short can be finished.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#operations>

mod entries;
mod inventory;
mod owned;

use std::{fs, io};

use zarr_meta::NodePath;

pub(crate) use self::entries::{Entry, EntryKind, failed};
pub(crate) use self::inventory::{Inventory, JOURNAL};
pub(crate) use self::owned::{DOCUMENTS, OwnedKeys, deletion_turn};
use super::Site;
use crate::lock::{LockKind, NodeLock};
use crate::{Error, ErrorKind, Result};

/// How many keys are read or deleted side by side.
const BATCH: usize = 4096;

impl Site {
    /// Deletes the node here, or what is left of one. If it is a link, only the link goes.
    pub(crate) fn remove(&self) -> Result<()> {
        if self.first_link().is_some_and(|link| link.path == self.path) {
            self.forget_in_catalogs()?;
            return Ok(self.store.delete(self.path.as_str())?);
        }
        self.check_not_linked()?;
        self.make_way_for(&OwnedKeys::default(), &self.lock_for_deleting()?)?;
        self.remove_if_empty()
    }

    /// Waits for whoever creates, resizes or writes the node here, and keeps all such out.
    pub(crate) fn lock_for_deleting(&self) -> Result<[NodeLock; 2]> {
        Ok([self.lock(LockKind::Reshaping)?, self.lock(LockKind::Replacing)?])
    }

    /// Deletes the node here, unless another file is in the way of `new`.
    pub(super) fn make_way_for(&self, new: &OwnedKeys, locks: &[NodeLock; 2]) -> Result<()> {
        let _copying = self.lock_out_copies()?;
        let old = Inventory::take(self, new)?;
        old.record()?;
        self.forget_in_catalogs()?;
        old.delete(&[])?;
        locks.iter().try_for_each(NodeLock::check)?;
        Ok(self.store.delete(&self.path.key(OwnedKeys::RECORD))?)
    }

    /// A copy that is being built here would go on writing its chunks into the new node.
    fn lock_out_copies(&self) -> Result<Option<NodeLock>> {
        if self.store.size(&self.path.key(JOURNAL))?.is_none() {
            return Ok(None);
        }
        let message = format_args!("a copy to {} is running", self.path);
        let running = Error::new(ErrorKind::AlreadyExists, message);
        self.try_lock(LockKind::Copying)?.ok_or(running).map(Some)
    }

    /// Whether a deletion or a copy has begun here and has not ended.
    pub(super) fn has_record(&self) -> Result<bool> {
        Ok(self.store.size(&self.path.key(OwnedKeys::RECORD))?.is_some())
    }

    fn remove_if_empty(&self) -> Result<()> {
        let Some(folder) = self.directory() else { return Ok(()) };
        use io::ErrorKind::{AlreadyExists, DirectoryNotEmpty, NotFound, ResourceBusy};
        match fs::remove_dir(&folder) {
            Err(error)
                if ![AlreadyExists, DirectoryNotEmpty, NotFound, ResourceBusy]
                    .contains(&error.kind()) =>
            {
                Err(failed("remove", &folder, error))
            }
            _ => Ok(()),
        }
    }
}

impl Inventory {
    /// Stores what the node owns, for when its documents are gone.
    pub(crate) fn record(&self) -> Result<()> {
        self.owned.record_at(&self.site)
    }

    /// Deletes what the node owns, but for the [record](Self::record) and what is under the names
    /// to `keep`. The caller holds the site's [locks](Site::lock_for_deleting).
    pub(crate) fn delete(&self, keep: &[&str]) -> Result<()> {
        let is_kept = |key: &str| {
            key == OwnedKeys::RECORD || key.split('/').next().is_some_and(|it| keep.contains(&it))
        };
        // Where this lock shows as a file, so do those of the arrays below.
        let locks_show = self.site.has_lock_file();
        for level in self.documents.values() {
            let nodes: Vec<_> = level.chunk_by(|a, b| a.0 == b.0).collect();
            let deleted = self.base.look_up(nodes, |documents| {
                let keys =
                    documents.iter().map(|(_, key)| key.as_str()).filter(|key| !is_kept(key));
                self.delete_documents(&documents[0].0, &keys.collect::<Vec<_>>(), locks_show)
            });
            deleted.into_iter().collect::<Result<()>>()?;
        }
        let mut entries = self.base.entries().filter(|entry| {
            entry.as_ref().map_or(true, |entry| self.owns(entry) && !is_kept(&entry.key))
        });
        loop {
            let batch = entries.by_ref().take(BATCH).collect::<Result<Vec<_>>>()?;
            if batch.is_empty() {
                return Ok(());
            }
            let (folders, files): (Vec<_>, Vec<_>) =
                batch.iter().partition(|entry| entry.kind == EntryKind::Folder);
            let deleted = self.base.look_up(files, |file| self.delete_file(file));
            deleted.into_iter().collect::<Result<()>>()?;
            for folder in folders {
                self.node(&NodePath::from_key(&folder.key)?).remove_if_empty()?;
            }
        }
    }

    /// Deletes one node's documents, and waits for the appends and writes under way to it.
    fn delete_documents(&self, path: &NodePath, keys: &[&str], locks_show: bool) -> Result<()> {
        let (node, Site { store, path: base, .. }) = (self.node(path), &self.base);
        let delete = || Ok(keys.iter().try_for_each(|key| store.delete(&base.key(key)))?);
        if !self.arrays.contains(path) || node.path == self.site.path {
            return delete();
        }
        // Making lock files is slow. A writer that comes after the second look finds no array.
        if locks_show && !node.has_lock_file() {
            delete()?;
            if !node.has_lock_file() {
                return Ok(());
            }
        }
        let _locks = node.lock_for_deleting()?;
        delete()
    }

    fn delete_file(&self, file: &Entry) -> Result<()> {
        match self.base.directory().filter(|_| file.is_transient()) {
            // No key has such a name.
            Some(folder) => match fs::remove_file(folder.join(&file.key)) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    Err(failed("remove", &folder.join(&file.key), error))
                }
                _ => Ok(()),
            },
            None => Ok(self.base.store.delete(&self.base.path.key(&file.key))?),
        }
    }
}
