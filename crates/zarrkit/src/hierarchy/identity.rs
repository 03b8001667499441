//! Telling a node's folder from another that has taken its place.

use std::time::SystemTime;

use super::Site;

/// A folder's number and its time of creation. Either may change by itself on some file system.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FolderIdentity(u64, SystemTime);

impl FolderIdentity {
    /// `None` unless the store is on a file system that tells both.
    pub(crate) fn of(site: &Site) -> Option<Self> {
        let found = site.directory()?.metadata().ok()?;
        #[cfg(unix)]
        let number = Some(std::os::unix::fs::MetadataExt::ino(&found));
        #[cfg(not(unix))]
        let number = None;
        Some(Self(number?, found.created().ok()?))
    }

    /// Whether another folder is at `site` now.
    pub(crate) fn is_replaced_at(self, site: &Site) -> bool {
        Self::of(site).is_some_and(|now| now.0 != self.0 && now.1 != self.1)
    }
}
