//! Keeping a node's new documents as private as those that they follow.

use std::fs::{self, Permissions};

use super::{Site, failed};
use crate::Result;

/// The permissions of a node's most private document, if it is in a folder whose files have modes.
#[derive(Debug)]
pub(crate) struct Privacy(Option<Permissions>);

impl Privacy {
    #[cfg(unix)]
    pub(crate) fn of(site: &Site) -> Self {
        use std::os::unix::fs::PermissionsExt;
        let folder = site.directory();
        let names = super::DOCUMENTS;
        let documents = folder.iter().flat_map(|folder| names.map(|name| folder.join(name)));
        let modes = documents.flat_map(fs::metadata).map(|file| file.permissions().mode());
        Self(modes.reduce(|a, b| a & b).map(|mode| Permissions::from_mode(mode & 0o066 | 0o600)))
    }

    #[cfg(not(unix))]
    pub(crate) fn of(_: &Site) -> Self {
        Self(None)
    }

    /// Gives them to the document under `key` in the store of `site`.
    pub(crate) fn pass_to(&self, site: &Site, key: &str) -> Result<()> {
        use std::io::ErrorKind::{PermissionDenied, Unsupported};
        let root = site.at(zarr_meta::NodePath::root()).directory();
        let (Some(permissions), Some(root)) = (&self.0, root) else { return Ok(()) };
        let path = root.join(key);
        match fs::set_permissions(&path, permissions.clone()) {
            // Some file systems have no modes to set.
            Err(error) if ![PermissionDenied, Unsupported].contains(&error.kind()) => {
                Err(failed("set the mode of", &path, error))
            }
            _ => Ok(()),
        }
    }
}
