//! Going through what lies below a site, without following links.

use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use zarr_store::FileStore;

use crate::hierarchy::Site;
use crate::lock::is_lock_name;
use crate::schedule::BlockOn;
use crate::storage::Keys;
use crate::{Error, Result};

/// A file, link or folder below a site.
#[derive(Debug)]

pub struct Entry {
    /// From the site. A name that is not UTF-8 has replacement characters.
    pub key: String,
    /// What it is.
    pub kind: EntryKind,
}

/// Only a file system has more than files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    /// A file, or an object.
    File,
    /// A symbolic link.
    Link,
    /// A folder.
    Folder,
}

impl Entry {
    /// The last part of its key.
    pub fn name(&self) -> &str {
        self.key.rsplit('/').next().unwrap_or_default()
    }

    /// Whether it is a lock, or a write that has not ended.
    pub fn is_transient(&self) -> bool {
        FileStore::is_temporary(self.name()) || is_lock_name(self.name())
    }

    /// The folder that holds the first name on its way which is kept for zarrkit's own use.
    pub fn reserved_in(&self) -> Option<&str> {
        const RESERVED: &str = ".zarrkit-";
        match self.key.starts_with(RESERVED) {
            true => Some(""),
            false => self.key.split_once(&format!("/{RESERVED}")).map(|(folder, _)| folder),
        }
    }
}

/// What [`Site::entries`] finds. As an iterator it blocks.
pub struct Entries<'a>(Walk<'a>);

enum Walk<'a> {
    Folder(Box<dyn Iterator<Item = Result<Entry>> + Send>),
    /// With the length of their prefix.
    Keys(Keys<'a>, usize),
}

impl Entries<'_> {
    /// The next one, without blocking on a request.
    pub async fn next_entry(&mut self) -> Result<Option<Entry>> {
        loop {
            let entry = match &mut self.0 {
                Walk::Folder(entries) => entries.next().transpose()?,
                Walk::Keys(keys, prefix) => (keys.next_entry().await.transpose()?)
                    .map(|it| Entry { key: it.key()[*prefix..].into(), kind: EntryKind::File }),
            };
            if !entry.as_ref().is_some_and(|it| !it.key.contains('/') && is_lock_name(&it.key)) {
                return Ok(entry);
            }
        }
    }
}

impl Iterator for Entries<'_> {
    type Item = Result<Entry>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_entry().block_on().transpose()
    }
}

impl std::fmt::Debug for Entries<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Entries").finish_non_exhaustive()
    }
}

impl Site {
    /// Everything below it but its own locks, with each folder after its contents.
    pub fn entries(&self) -> Entries<'_> {
        let prefix = self.path.key("");
        Entries(match self.directory() {
            Some(folder) => Walk::Folder(Box::new(walk(folder))),
            None => Walk::Keys(self.store.walk(&prefix), prefix.len()),
        })
    }

    /// The first site on the way from the store's root to this one that is a symbolic link.
    pub fn first_link(&self) -> Option<Self> {
        let way = self.paths_from_root().into_iter().skip(1);
        way.map(|path| self.at(path)).find(|it| it.directory().is_some_and(|it| it.is_symlink()))
    }
}

fn walk(folder: PathBuf) -> impl Iterator<Item = Result<Entry>> {
    // From a root that is a link, the walk would give some folders too late or never.
    let folder = folder.canonicalize().unwrap_or(folder);
    let entries = WalkDir::new(&folder).min_depth(1).contents_first(true).into_iter();
    entries.filter_map(move |entry| match entry {
        Ok(entry) => {
            let names = entry.path().strip_prefix(&folder).ok()?.iter();
            let key = names.map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/");
            let kind = match entry.file_type() {
                kind if kind.is_symlink() => EntryKind::Link,
                kind if kind.is_dir() => EntryKind::Folder,
                _ => EntryKind::File,
            };
            Some(Ok(Entry { key, kind }))
        }
        Err(error) => {
            let path = error.path().unwrap_or(&folder).to_owned();
            let error = io::Error::from(error);
            // The root of a mount has this, and only its administrator may look in.
            let is_passed = error.kind() == io::ErrorKind::NotFound || path.ends_with("lost+found");
            (!is_passed).then(|| Err(Error::of_path("list", &path, error)))
        }
    })
}

/// Fails unless the user may add files to `folder`, and delete them.
#[cfg(any(target_os = "linux", target_vendor = "apple"))]
pub(super) fn check_writable(folder: &Path) -> Result<()> {
    use rustix::fs::{Access, AtFlags, CWD, accessat};
    use rustix::io::Errno;
    match accessat(CWD, folder, Access::WRITE_OK | Access::EXEC_OK, AtFlags::EACCESS) {
        Err(error @ (Errno::ACCESS | Errno::ROFS)) => {
            Err(Error::of_path("delete from", folder, error.into()))
        }
        _ => Ok(()),
    }
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
pub(super) fn check_writable(_: &Path) -> Result<()> {
    Ok(())
}
