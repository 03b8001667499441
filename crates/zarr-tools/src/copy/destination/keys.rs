//! Wiping and duplicating a copy's own folders, in an order that never lets an array open with
//! chunks missing.

use std::{fs, io};

use zarr_array::hierarchy::{Entry, EntryKind, OwnedKeys, Site, deletion_turn};
use zarr_array::lock::LockKind;
use zarr_array::schedule::BlockOn;
use zarr_array::{Error, ErrorKind, Result};
use zarr_store::LockFile;

use super::{disk, is_reserved, modes};
use crate::copy::job::Job;
use crate::copy::memory::Span;

/// How many keys are listed at a time, to be duplicated side by side.
pub(super) const BATCH: usize = 4096;

/// If `key` is a document, its turn to be deleted. Nodes go from the root down.
pub(super) fn turn(key: &str) -> Option<(usize, usize)> {
    Some((key.split('/').count(), deletion_turn(key)?))
}

fn first_name(key: &str) -> &str {
    key.split('/').next().unwrap_or_default()
}

/// Deletes everything at `site`, which no one but a copy writes to, except the files to `keep`.
pub(super) fn wipe(site: &Site, keep: &[&str]) -> Result<()> {
    let (store, prefix) = (site.store(), site.path().key(""));
    let (mut documents, mut is_empty) = (Vec::new(), site.directory().is_none());
    // What a link in the folder's place leads to is not the copy's.
    for entry in site.entries().take_while(|_| site.first_link().is_none()) {
        let Entry { key, kind } = entry?;
        documents.extend(turn(&key).filter(|_| kind != EntryKind::Folder).map(|turn| (turn, key)));
        is_empty = false;
    }
    if is_empty {
        return Ok(());
    }
    documents.sort();
    documents.iter().try_for_each(|(_, key)| store.delete(&site.path().key(key)).block_on())?;
    if keep.is_empty() {
        return Ok(store.delete_prefix(&prefix).block_on()?);
    }
    let listing = store.list(&prefix).block_on()?;
    let files = listing.entries().iter().filter(|file| !keep.contains(&file.name()));
    files.into_iter().try_for_each(|file| store.delete(file.key()).block_on())?;
    Ok(listing.prefixes().iter().try_for_each(|folder| store.delete_prefix(folder).block_on())?)
}

/// Stores at `to` every key at `from`, but for a workspace's own.
pub(super) fn duplicate(from: &Site, to: &Site, job: &Job) -> Result<()> {
    let folders = from.directory().zip(to.directory());
    let is_wanted = |entry: &Entry| !is_reserved(first_name(&entry.key)) && !entry.is_transient();
    if let Some((from_folder, to_folder)) = &folders {
        modes::mirror(from_folder, to_folder)?;
        for entry in from.entries() {
            let entry = entry?;
            if entry.kind == EntryKind::Folder && is_wanted(&entry) {
                let folder = to_folder.join(&entry.key);
                fs::create_dir_all(&folder)
                    .map_err(|error| Error::of_path("create", &folder, error))?;
                modes::mirror(&from_folder.join(&entry.key), &folder)?;
            }
        }
    }
    let folders = &folders;
    let copy = |key: String| async move {
        let Some((old, new)) = folders.as_ref().map(|(from, to)| (from.join(&key), to.join(&key)))
        else {
            return copy_value(from, to, &key).await;
        };
        // A second name for a file takes no time or room.
        if fs::hard_link(&old, &new).is_err() {
            copy_value(from, to, &key).await?;
            modes::mirror(&old, &new)?;
        }
        Ok(())
    };
    let mut documents = Vec::new();
    let mut others = from.entries().filter(|entry| match entry {
        Ok(entry) if entry.kind == EntryKind::Folder || !is_wanted(entry) => false,
        Ok(Entry { key, .. }) => {
            turn(key).map(|turn| documents.push((turn, key.clone()))).is_none()
        }
        Err(_) => true,
    });
    let concurrency = job.budget.share(job.value_cost(), [to.store(); 2], Span::Requests);
    loop {
        // The listing blocks, so the loop must not be the one to go through it.
        let batch = others.by_ref().take(BATCH).collect::<Result<Vec<_>>>()?;
        if batch.is_empty() {
            break;
        }
        let cost = to.store().key_cost() * batch.len() as u64;
        concurrency.parallel(cost).for_each(batch, |entry| copy(entry.key)).block_on()?;
    }
    drop(others);
    disk::sync(to)?;
    documents.sort();
    documents.into_iter().rev().try_for_each(|(_, key)| copy(key).block_on())
}

pub(super) async fn copy_value(from: &Site, to: &Site, key: &str) -> Result<()> {
    let gone = || Error::new(ErrorKind::NotFound, "it has been deleted").in_key(key);
    let value = from.store().open_whole(&from.path().key(key), 0).await?.ok_or_else(gone)?;
    Ok(to.store().put_value(&to.path().key(key), value).await?)
}

/// Removes the locks and temporary files that a killed copy of the `own` keys has left in a folder.
pub(super) fn sweep(site: &Site, own: &OwnedKeys) -> Result<()> {
    let Some(folder) = site.directory() else { return Ok(()) };
    // Letting go of a lock removes its file, and one that is held is left alone.
    for kind in [LockKind::Reshaping, LockKind::Replacing] {
        site.try_lock(kind).block_on()?;
    }
    for entry in site.entries() {
        let entry = entry?;
        let is_own = |within: &str| within.is_empty() || own.passes_through(within);
        if entry.is_transient() && entry.reserved_in().is_some_and(is_own) {
            let path = folder.join(&entry.key);
            let removed = match LockFile::is_name(entry.name()) {
                true => LockFile::try_exclusive(&path).map(drop),
                false => fs::remove_file(&path),
            };
            match removed {
                // NFS removes its own such files once they are closed.
                Err(error) if error.kind() == io::ErrorKind::ResourceBusy => {}
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    return Err(Error::of_path("remove", &path, error));
                }
                _ => {}
            }
        }
    }
    Ok(())
}
