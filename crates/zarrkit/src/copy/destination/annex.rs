//! The hidden folder beside a destination, in which its replacement is built.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use super::keys::{self, failed};
use super::place::Folders;
use crate::copy::job::Job;
use crate::hierarchy::Site;
use crate::{Error, Result};

#[derive(Debug)]
pub(super) struct Annex {
    destination: PathBuf,
    folder: PathBuf,
    folders: Folders,
}

impl Annex {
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

    fn new_store(&self) -> PathBuf {
        self.folder.join("new")
    }

    /// The place where the copy is built, if it has been made.
    pub(super) fn open(&self) -> Result<Option<Site>> {
        self.folders.open(&self.new_store())
    }

    pub(super) fn create(&self) -> Result<Site> {
        self.folders.create(&self.new_store())
    }

    /// Whether a folder made here could be renamed to the destination. That may be a mount point,
    /// or be in a folder that the user cannot write.
    pub(super) fn can_replace_folder(&self) -> bool {
        let parent = self.destination.parent().unwrap_or(&self.destination);
        // Renaming the current folder would leave the user's shell in a deleted one.
        let is_current = std::env::current_dir().is_ok_and(|it| it.starts_with(&self.destination));
        !is_current
            && is_on_one_device(parent, &self.destination)
            && fs::create_dir_all(&self.folder).is_ok()
    }

    /// Puts the new folder in the destination's place, and the old one in the annex.
    pub(super) fn deliver_folder(&self) -> Result<()> {
        let (new, old) = (self.new_store(), self.folder.join("old"));
        if let Ok(replaced) = fs::metadata(&self.destination) {
            // Some file systems have no permissions to set.
            _ = fs::set_permissions(&new, replaced.permissions());
            if exchange(&new, &self.destination).is_ok() {
                return self.sync();
            }
            // Without an atomic exchange, the destination is absent for a moment, but nothing is lost.
            self.remove_folder(&old)?;
            self.rename(&self.destination, &old)?;
        }
        self.rename(&new, &self.destination)
    }

    /// Packs the new folder, puts the archive in the destination's place, and removes the annex.
    pub(super) fn deliver_zip(&self, job: &Job) -> Result<()> {
        let (new, path) = (self.create()?, self.folder.join("new.zip"));
        let archive = Site::new(new_zip(&path)?, new.config.clone(), new.path.clone());
        keys::duplicate(&new, &archive, job)?;
        archive.store.flush()?;
        drop(archive);
        if let Ok(replaced) = fs::metadata(&self.destination) {
            _ = fs::set_permissions(&path, replaced.permissions());
        }
        self.rename(&path, &self.destination)?;
        self.remove()
    }

    pub(super) fn remove(&self) -> Result<()> {
        self.remove_folder(&self.folder)
    }

    fn remove_folder(&self, folder: &Path) -> Result<()> {
        let Some(site) = self.folders.open(folder)? else { return Ok(()) };
        keys::erase(&site, &[])?;
        fs::remove_dir(folder).map_err(|error| failed("remove", folder, error))
    }

    fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        fs::rename(from, to).map_err(|error| failed("replace", &self.destination, error))?;
        self.sync()
    }

    fn sync(&self) -> Result<()> {
        let parent = self.folder.parent().filter(|_| cfg!(unix) && self.folders.is_durable());
        let sync = |folder| fs::File::open(folder)?.sync_all();
        parent.map_or(Ok(()), |parent| sync(parent).map_err(|error| failed("sync", parent, error)))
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
    return zarr_store::ZipStore::replace(path).map(|zip| Arc::new(zip) as _).map_err(Error::from);
    #[cfg(not(feature = "zip"))]
    Err(Error::usage(format_args!("writing {path:?} needs the Cargo feature `zip`")))
}
