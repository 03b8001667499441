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

pub use self::entries::{Entries, Entry, EntryKind};
pub use self::inventory::Inventory;
pub use self::owned::{OwnedKeys, deletion_turn};
use super::Site;
use crate::lock::{LockKind, NodeLock};
use crate::{Error, ErrorKind, Result};

/// How many keys are read or deleted side by side.
const BATCH: usize = 4096;

impl Site {
    /// Deletes the node here, or what is left of one. If it is a link, only the link goes.
    pub(crate) async fn remove(&self) -> Result<()> {
        if self.first_link().is_some_and(|link| link.path == self.path) {
            self.store.commit_call()?;
            self.remove_from_consolidated().await?;
            return Ok(self.store.delete(self.path.as_str()).await?);
        }
        self.check_not_linked()?;
        let locks = self.lock_for_deleting().await?;
        locks[0].release_after(self.make_way_for(&OwnedKeys::default(), &locks)).await?;
        drop(locks);
        self.remove_if_empty()
    }

    /// Waits for whoever creates, resizes or writes the node here, and keeps all such out.
    pub async fn lock_for_deleting(&self) -> Result<[NodeLock; 2]> {
        Ok([self.lock(LockKind::Reshaping).await?, self.lock(LockKind::Replacing).await?])
    }

    /// Deletes the node here, unless another file is in the way of `new`.
    pub(super) async fn make_way_for(&self, new: &OwnedKeys, locks: &[NodeLock; 2]) -> Result<()> {
        let copying = self.lock_out_copies().await?;
        copying.release_after(self.delete_for(new, locks)).await
    }

    async fn delete_for(&self, new: &OwnedKeys, locks: &[NodeLock; 2]) -> Result<()> {
        let old = Inventory::take(self, new).await?;
        self.store.commit_call()?;
        old.record().await?;
        self.remove_from_consolidated().await?;
        old.delete(&[]).await?;
        for lock in locks {
            lock.check().await?;
        }
        Ok(self.store.delete(&self.path.key(OwnedKeys::RECORD)).await?)
    }

    /// A copy that is being built here would go on writing its chunks into the new node.
    async fn lock_out_copies(&self) -> Result<NodeLock> {
        if !self.has_journal().await? {
            return Ok(NodeLock::default());
        }
        let message = format!("a copy to {} is running", self.path);
        let running = Error::new(ErrorKind::AlreadyExists, message);
        self.try_lock(LockKind::Copying).await?.ok_or(running)
    }

    /// Whether a deletion or a copy has begun here and has not ended.
    pub(crate) async fn has_record(&self) -> Result<bool> {
        Ok(self.store.size(&self.path.key(OwnedKeys::RECORD)).await?.is_some())
    }

    pub(super) async fn has_journal(&self) -> Result<bool> {
        Ok(self.store.size(&self.path.key(OwnedKeys::JOURNAL)).await?.is_some())
    }

    fn remove_if_empty(&self) -> Result<()> {
        let Some(folder) = self.directory() else { return Ok(()) };
        use io::ErrorKind::{AlreadyExists, DirectoryNotEmpty, NotFound, ResourceBusy};
        match fs::remove_dir(&folder) {
            Err(error)
                if ![AlreadyExists, DirectoryNotEmpty, NotFound, ResourceBusy]
                    .contains(&error.kind()) =>
            {
                Err(Error::of_path("remove", &folder, error))
            }
            _ => Ok(()),
        }
    }
}

impl Inventory {
    /// Stores what the node owns, for when its documents are gone.
    pub async fn record(&self) -> Result<()> {
        self.owned.record_at(&self.site).await
    }

    /// Deletes what the node owns, but for the [record](Self::record) and what is under the names
    /// to `keep`. The caller holds the site's [locks](Site::lock_for_deleting).
    pub async fn delete(&self, keep: &[&str]) -> Result<()> {
        let is_kept = |key: &str| {
            key == OwnedKeys::RECORD || key.split('/').next().is_some_and(|it| keep.contains(&it))
        };
        // Where this lock shows as a file, so do those of the arrays below.
        let locks_show = self.site.has_lock_file();
        for level in self.documents.values() {
            let node = |documents: &[(NodePath, String)]| {
                let keys = documents.iter().map(|(_, key)| key.clone()).filter(|key| !is_kept(key));
                (documents[0].0.clone(), keys.collect())
            };
            let nodes: Vec<_> = level.chunk_by(|a, b| a.0 == b.0).map(node).collect();
            let delete = |(path, keys)| self.delete_documents(path, keys, locks_show);
            self.base.look_up(nodes, delete).await.into_iter().collect::<Result<()>>()?;
        }
        let mut entries = self.base.entries();
        loop {
            let mut batch = Vec::new();
            while batch.len() < BATCH
                && let Some(entry) = entries.next_entry().await?
            {
                batch.extend(Some(entry).filter(|it| self.owns(it) && !is_kept(&it.key)));
            }
            if batch.is_empty() {
                return Ok(());
            }
            let (folders, files): (Vec<_>, Vec<_>) =
                batch.into_iter().partition(|entry| entry.kind == EntryKind::Folder);
            let deleted = self.base.look_up(files, |file| self.delete_file(file)).await;
            deleted.into_iter().collect::<Result<()>>()?;
            for folder in folders {
                self.node(&NodePath::from_key(&folder.key)?).remove_if_empty()?;
            }
        }
    }

    /// Deletes one node's documents, and waits for the appends and writes under way to it.
    async fn delete_documents(
        &self,
        path: NodePath,
        keys: Vec<String>,
        locks_show: bool,
    ) -> Result<()> {
        let (node, Site { store, path: base, .. }) = (self.node(&path), &self.base);
        let delete = || async {
            for key in &keys {
                store.delete(&base.key(key)).await?;
            }
            Ok(())
        };
        if !self.arrays.contains(&path) || node.path == self.site.path {
            return delete().await;
        }
        // Making lock files is slow. A writer that comes after the second look finds no array.
        if locks_show && !node.has_lock_file() {
            delete().await?;
            if !node.has_lock_file() {
                return Ok(());
            }
        }
        let locks = node.lock_for_deleting().await?;
        locks[0].release_after(delete()).await
    }

    async fn delete_file(&self, file: Entry) -> Result<()> {
        match self.base.directory().filter(|_| file.is_transient()) {
            // No key has such a name.
            Some(folder) => match fs::remove_file(folder.join(&file.key)) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    Err(Error::of_path("remove", &folder.join(&file.key), error))
                }
                _ => Ok(()),
            },
            None => Ok(self.base.store.delete(&self.base.path.key(&file.key)).await?),
        }
    }
}
