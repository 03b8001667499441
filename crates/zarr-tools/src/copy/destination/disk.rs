//! What a copy into a folder needs to outlast a power cut.

use std::path::Path;
use std::{fs, io};

use zarr_array::hierarchy::Site;
use zarr_array::{Error, Result};

/// Waits until everything at `site` is on the disk, if it is a folder.
pub(super) fn sync(site: &Site) -> Result<()> {
    let Some(folder) = site.directory() else { return Ok(()) };
    sync_tree(&folder).map_err(|error| Error::of_path("sync", &folder, error))
}

#[cfg(target_os = "linux")]
fn sync_tree(folder: &Path) -> io::Result<()> {
    Ok(rustix::fs::syncfs(fs::File::open(folder)?)?)
}

#[cfg(not(target_os = "linux"))]
fn sync_tree(folder: &Path) -> io::Result<()> {
    for entry in walkdir::WalkDir::new(folder).contents_first(true) {
        let entry = entry?;
        // Windows syncs only what is open for writing, and no folder.
        if entry.file_type().is_file() || cfg!(unix) && entry.file_type().is_dir() {
            fs::File::options().read(true).write(cfg!(windows)).open(entry.path())?.sync_all()?;
        }
    }
    Ok(())
}

/// Waits until the names in `folder` are on the disk.
pub(super) fn sync_names(folder: &Path) -> Result<()> {
    let synced =
        if cfg!(unix) { fs::File::open(folder).and_then(|it| it.sync_all()) } else { Ok(()) };
    synced.map_err(|error| Error::of_path("sync", folder, error))
}

/// A name for this run of this machine, where the system has one. What was written during it is not
/// lost while it lasts.
pub(super) fn boot_id() -> Option<String> {
    fs::read_to_string("/proc/sys/kernel/random/boot_id").ok().map(|id| id.trim().to_owned())
}
