//! The hidden folder beside a destination, in which its replacement is built.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use zarr_array::hierarchy::{EntryKind, Inventory, OwnedKeys, Site};
use zarr_array::schedule::BlockOn;
use zarr_array::{Error, ErrorKind, Location, Result};

use super::target::Folders;
use super::workspace::undelivered;
use super::{Workspace, disk, keys, modes};
use crate::copy::job::Job;
use crate::copy::ozx;

/// Each array of a folder is locked while it is exchanged, and a process can open only so many files.
const MAX_LOCKED_ARRAYS: usize = 64;

#[derive(Debug)]
pub(super) struct StagingFolder {
    destination: PathBuf,
    folder: PathBuf,
    folders: Folders,
}

impl StagingFolder {
    /// `None` for a destination with nothing beside it.
    pub(super) fn beside(destination: &Path, folders: Folders) -> Option<Self> {
        let mut name = OsString::from(".");
        name.extend([destination.file_name()?, ".zarrkit-copy".as_ref()]);
        let folder = destination.with_file_name(name);
        Some(Self { destination: destination.to_owned(), folder, folders })
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn new_store(&self) -> PathBuf {
        self.folder.join("new")
    }

    fn old_store(&self) -> PathBuf {
        self.folder.join("old")
    }

    /// Its contents get deleted, so they must not be some other folder's.
    pub(super) fn check_not_linked(&self) -> Result<()> {
        let folders = [self.folder.clone(), self.new_store(), self.old_store()];
        let Some(link) = folders.iter().find(|folder| folder.is_symlink()) else { return Ok(()) };
        let message = format_args!("the copy is to be built in {link:?}, which is a symbolic link");
        Err(Error::new(ErrorKind::AlreadyExists, message))
    }

    /// The place where the copy is built, if it has been made.
    pub(super) fn open(&self) -> Result<Option<Site>> {
        self.folders.open(&self.new_store())
    }

    pub(super) fn create(&self) -> Result<Site> {
        let site = self.folders.create(&self.new_store())?;
        modes::shut(&self.folder)?;
        Ok(site)
    }

    /// Whether a folder made here could take the place of the destination, which holds `old`. That
    /// may have other files, be a mount point, or be in a folder that the user cannot write.
    pub(super) fn can_replace(&self, old: &Inventory) -> bool {
        let parent = self.destination.parent().unwrap_or(&self.destination);
        // Renaming the current folder would leave the user's shell in a deleted one.
        let is_current = std::env::current_dir().is_ok_and(|it| it.starts_with(&self.destination));
        old.others().is_empty()
            && old.arrays().len() <= MAX_LOCKED_ARRAYS
            && !is_current
            && is_on_one_device(parent, &self.destination)
            && fs::create_dir_all(&self.folder).is_ok()
    }

    /// Puts the folder of `workspace` in the destination's place, and the old one in the staging folder.
    pub(super) fn deliver_folder(&self, workspace: &mut Workspace, job: &Job) -> Result<()> {
        let site = self.folders.create(&self.destination)?;
        // After a kill between the two renames below, the old store is here already.
        let set_aside = self.folders.open(&self.old_store())?;
        workspace.settle(job, Some(set_aside.as_ref().unwrap_or(&site)))?;
        workspace.sync()?;
        let mut locks = Vec::new();
        for array in Inventory::take(&site, &job.keys()).block_on()?.arrays() {
            locks.extend(array.lock_for_deleting().block_on()?);
        }
        self.swap(workspace, site).map_err(undelivered)
    }

    fn swap(&self, workspace: &mut Workspace, site: Site) -> Result<()> {
        let (new, old) = (self.new_store(), self.old_store());
        workspace.as_listed(&site).remove_from_consolidated().block_on()?;
        if exchange(&new, &self.destination).is_err() {
            // Without an atomic exchange, the destination is absent for a moment, but nothing is lost.
            if fs::remove_dir(&self.destination).is_err() {
                self.remove_store(&old)?;
                self.rename(&self.destination, &old)?;
            }
            self.rename(&new, &self.destination)?;
        }
        workspace.moved_to(site);
        self.sync()
    }

    /// Packs the new folder with the other files of an old archive, and puts that in its place.
    pub(super) fn deliver_zip(&self, job: &Job) -> Result<()> {
        // Its layout goes by its name.
        let name = if ozx::is_named(&self.destination) { "new.ozx" } else { "new.zip" };
        let (new, path) = (self.create()?, self.folder.join(name));
        let archive = Site::root_of(new_zip(&path)?, new.config().clone()).at(new.path().clone());
        keys::duplicate(&new, &archive, job)?;
        if self.destination.metadata().is_ok_and(|old| old.len() > 0) {
            let old = Location::from(&self.destination).open()?;
            for file in Inventory::take(&old, &job.keys()).block_on()?.others() {
                keys::copy_value(&old, &archive, &file.key).block_on()?;
            }
        }
        // This syncs it.
        archive.store().flush().block_on()?;
        drop(archive);
        modes::settle_archive(&path, &self.destination, job)?;
        self.rename(&path, &self.destination)?;
        self.sync()?;
        self.clear()
    }

    /// Deletes what the staging folder holds, which must no longer be needed.
    pub(super) fn clear(&self) -> Result<()> {
        let Some(site) = self.folders.open(&self.folder)? else { return Ok(()) };
        self.remove_store(&self.new_store())?;
        self.remove_store(&self.old_store())?;
        keys::wipe(&site, &[])
    }

    /// Deletes an unfinished copy, or a store that has been replaced.
    fn remove_store(&self, folder: &Path) -> Result<()> {
        let Some(site) = self.folders.open(folder)? else { return Ok(()) };
        if site.store().size(OwnedKeys::JOURNAL).block_on()?.is_some() {
            keys::wipe(&site, &[OwnedKeys::JOURNAL])?;
        } else if !site.store().list("").block_on()?.is_empty()
            && let Some(new) = self.folders.open(&self.destination)?
        {
            disk::sync(&new)?;
            self.return_other_files(&site, &new)?;
        }
        keys::wipe(&site, &[])?;
        fs::remove_dir(folder).map_err(|error| Error::of_path("remove", folder, error))
    }

    /// Deletes the `old` store, and moves to the `new` one any files that came into its folder while
    /// that was being built.
    fn return_other_files(&self, old: &Site, new: &Site) -> Result<()> {
        let taken = Inventory::take(new, &OwnedKeys::default()).block_on()?.into_all_keys();
        let old_folder = old.directory().unwrap_or_default();
        let in_staging = |error: Error| match error.kind() {
            ErrorKind::AlreadyExists => {
                Error::new(error.kind(), format_args!("in {old_folder:?}: {error}"))
            }
            _ => error,
        };
        let inventory = Inventory::take(old, &taken).block_on().map_err(in_staging)?;
        for entry in inventory.others() {
            let (from, to) = (old_folder.join(&entry.key), self.destination.join(&entry.key));
            let moved = match (entry.kind, to.parent()) {
                (EntryKind::Folder, _) | (_, None) => fs::create_dir_all(&to),
                (_, Some(folder)) => {
                    fs::create_dir_all(folder).and_then(|()| fs::rename(&from, &to))
                }
            };
            moved.map_err(|error| Error::of_path("move back", &from, error))?;
        }
        inventory.record().block_on()?;
        inventory.delete(&[]).block_on()
    }

    fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        fs::rename(from, to).map_err(|error| Error::of_path("replace", &self.destination, error))
    }

    fn sync(&self) -> Result<()> {
        self.folder.parent().map_or(Ok(()), disk::sync_names)
    }
}

#[cfg(any(target_os = "linux", target_vendor = "apple"))]
fn exchange(a: &Path, b: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, a, CWD, b, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(unix)]
fn is_on_one_device(a: &Path, b: &Path) -> bool {
    let device =
        |path: &Path| fs::metadata(path).map(|it| std::os::unix::fs::MetadataExt::dev(&it)).ok();
    device(a) == device(b)
}

#[cfg(not(unix))]
fn is_on_one_device(_: &Path, _: &Path) -> bool {
    true
}

fn new_zip(path: &Path) -> Result<Arc<dyn zarr_store::Store>> {
    #[cfg(feature = "zip")]
    return zarr_store::ZipStore::replace(path)
        .map(|zip| Arc::new(zip.with_flush_on_drop(false)) as _)
        .map_err(Error::from);
    #[cfg(not(feature = "zip"))]
    Err(Error::usage(format_args!("writing {path:?} needs the Cargo feature `zip`")))
}
