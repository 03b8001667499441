//! Keeping new documents as private as those that they follow, and open to the same owner.

use std::fs::{self, Metadata, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::Path;

use zarr_meta::NodePath;

use super::{OwnedKeys, Site};
use crate::{Error, Result};

/// Who may use a file.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    owner: u32,
    group: u32,
    mode: u32,
}

impl Access {
    /// That of a `file` as it is.
    pub fn of(file: &Metadata) -> Self {
        Self { owner: file.uid(), group: file.gid(), mode: file.mode() }
    }

    /// The same owner and group, with another `mode`.
    #[must_use]
    pub fn with_mode(self, mode: u32) -> Self {
        Self { mode, ..self }
    }

    /// Its mode for a file in another group, which is to have no more than others have.
    fn mode_in_other_group(self) -> u32 {
        self.mode & (!0o070 | self.mode << 3)
    }

    /// This, less what `other` does not allow.
    fn within(self, other: Self) -> Self {
        let is_alike = self.group == other.group;
        self.with_mode(self.mode & if is_alike { other.mode } else { other.mode_in_other_group() })
    }

    /// Gives `path`, which is now as `own` says, this owner and group as far as the user may.
    /// It tells the mode that goes with the outcome.
    pub fn give_to(self, path: &Path, own: &Metadata) -> u32 {
        let has_group = own.uid() != self.owner
            && chown(path, Some(self.owner), Some(self.group)).is_ok()
            || own.gid() == self.group
            || chown(path, None, Some(self.group)).is_ok();
        if has_group { self.mode } else { self.mode_in_other_group() }
    }

    /// Gives `path` this `mode`, as far as the user may.
    pub fn set_mode(path: &Path, mode: u32) -> Result<()> {
        use std::io::ErrorKind::{PermissionDenied, Unsupported};
        match fs::set_permissions(path, Permissions::from_mode(mode & 0o7777)) {
            // Some file systems have no modes, and a shared folder may be someone else's.
            Err(error) if ![PermissionDenied, Unsupported].contains(&error.kind()) => {
                Err(Error::of_path("set the mode of", path, error))
            }
            _ => Ok(()),
        }
    }
}

/// The access that all of some documents allow, if they are in a folder.
#[derive(Debug)]
pub struct Privacy(Option<Access>);

impl Privacy {
    /// That of the node at `site`.
    pub fn of(site: &Site) -> Self {
        // Consolidated metadata comes last, since anyone may have added it.
        Self::of_keys(site, OwnedKeys::DOCUMENTS.iter().rev().map(|name| site.path.key(name)))
    }

    /// That of the documents and folders under `keys`, with the owner of the first.
    pub fn of_keys(site: &Site, keys: impl Iterator<Item = String>) -> Self {
        let Some(root) = site.at(NodePath::root()).directory() else { return Self(None) };
        let found = keys.flat_map(|key| fs::metadata(root.join(key)));
        let each = found.map(|file| match file.is_dir() {
            // Whoever may enter a folder may do all that its files allow.
            true => Access::of(&file).with_mode((file.mode() & 0o111) * 0o7),
            false => Access::of(&file),
        });
        Self(each.reduce(Access::within))
    }

    /// Gives it to the document under `key` in the store of `site`, if that is there.
    pub fn pass_to(&self, site: &Site, key: &str) -> Result<()> {
        let root = site.at(NodePath::root()).directory();
        let (Some(access), Some(root)) = (self.0, root) else { return Ok(()) };
        let path = root.join(key);
        match fs::symlink_metadata(&path) {
            Ok(own) if own.is_file() => {
                Access::set_mode(&path, access.give_to(&path, &own) & 0o066 | 0o600)
            }
            _ => Ok(()),
        }
    }
}
