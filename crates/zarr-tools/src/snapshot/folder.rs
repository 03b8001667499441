//! The contents of a store that is a folder. The file system tells what a store's listing does not:
//! when each file and folder was changed, and whether any has a name that is no key.

use std::path::Path;
use std::{fs, io};

use xxhash_rust::xxh3::xxh3_64;
use zarr_array::Result;
use zarr_array::hierarchy::Site;
use zarr_store::Address;

use super::contents::{Contents, Role, Roles};
use super::names::is_housekeeping;
use super::times::Stamp;

/// How many folders are listed side by side.
const BATCH: usize = 1024;

/// The keys under one prefix of a store that is a folder.
pub(super) struct Folder<'a> {
    root: &'a Path,
    prefix: &'a str,
    roles: &'a Roles<'a>,
    /// Whether the times of a folder show when it was moved or a name in it was changed.
    has_folder_times: bool,
}

impl<'a> Folder<'a> {
    pub(super) fn new(root: &'a Path, prefix: &'a str, roles: &'a Roles<'a>) -> Self {
        Self { root, prefix, roles, has_folder_times: !is_in_user_space(root) }
    }

    /// Those at any depth.
    pub(super) async fn walk(&self, site: &Site) -> Result<Contents> {
        let (mut contents, mut pending) = (Contents::new(), vec![self.prefix.to_owned()]);
        while !pending.is_empty() {
            let batch = pending.split_off(pending.len().saturating_sub(BATCH));
            for listed in site.look_up(batch, |folder| async move { self.list(&folder) }).await {
                let (found, folders) = listed?;
                contents.merge(found);
                pending.extend(folders);
            }
        }
        Ok(contents)
    }

    /// What is directly in `folder`, which is at or below the prefix, and the folders in it.
    pub(super) fn list(&self, folder: &str) -> Result<(Contents, Vec<String>)> {
        let Self { root, prefix, roles, has_folder_times } = *self;
        let (mut contents, mut folders, path) = (Contents::new(), Vec::new(), root.join(folder));
        let mut read = || -> io::Result<()> {
            if has_folder_times {
                contents.add_touch(folder, Stamp::of(&path.metadata()?).touched);
            }
            let is_passed_over = |key: &str, one_in| {
                has_folder_times && !xxh3_64(key.as_bytes()).is_multiple_of(one_in)
            };
            let mut key = folder.to_owned();
            for entry in fs::read_dir(&path)? {
                let entry = entry?;
                let (kind, name) = (entry.file_type()?, entry.file_name());
                let is_folder = kind.is_dir() || kind.is_symlink() && entry.path().is_dir();
                let Some(name) = name.to_str() else {
                    contents.unnamed = Some(entry.path());
                    continue;
                };
                key.replace_range(folder.len().., name);
                if is_folder {
                    if !(is_housekeeping(name)
                        || kind.is_symlink() && leads_back(root, &entry.path())?)
                    {
                        folders.push(format!("{key}/"));
                    }
                    continue;
                }
                let Some(role) = contents.role(&key, prefix, roles) else { continue };
                // A file that cannot be looked at is for whoever reads it to report.
                let file = match role {
                    Role::Chunk { one_in } if is_passed_over(&key, one_in) => None,
                    _ if kind.is_symlink() => entry.path().metadata().ok(),
                    _ => entry.metadata().ok(),
                };
                contents.add(&key, role, file.as_ref().map(Stamp::of).unwrap_or_default());
                if role == Role::File {
                    contents.files.push((key.clone(), file.map_or(0, |file| file.len())));
                }
            }
            Ok(())
        };
        match read() {
            // Either the node has no folder, or its state differs for what is gone.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            outcome => outcome.map_err(|error| zarr_store::Error::io(folder, "list", error))?,
        }
        Ok((contents, folders))
    }
}

/// The touches that `names` have now, if the store is a folder in which those show every change.
pub(super) fn touches_of(site: &Site, names: &[String]) -> Option<u64> {
    let Some(Address::Folder(root)) = site.store().address() else { return None };
    if !cfg!(unix) || is_in_user_space(&root) {
        return None;
    }
    let mut now = Contents::new();
    for name in names {
        now.add_touch(name, Stamp::of(&root.join(name).metadata().ok()?).touched);
    }
    Some(now.touches)
}

/// A bucket that is mounted through FUSE has no real folders, and makes up new times for them.
#[cfg(target_os = "linux")]
fn is_in_user_space(path: &Path) -> bool {
    const FUSE_SUPER_MAGIC: rustix::fs::FsWord = 0x6573_5546;
    rustix::fs::statfs(path).is_ok_and(|system| system.f_type == FUSE_SUPER_MAGIC)
}

#[cfg(not(target_os = "linux"))]
fn is_in_user_space(_: &Path) -> bool {
    false
}

/// Whether `link` leads to, or above, a folder on the way to it. A store has no keys through these.
fn leads_back(root: &Path, link: &Path) -> io::Result<bool> {
    let target = link.canonicalize()?;
    let mut passed = link.ancestors().skip(1).take_while(|path| path.starts_with(root));
    passed.try_fold(false, |leads, path| Ok(leads || path.canonicalize()?.starts_with(&target)))
}
