//! Telling a node's folder or document from another that has taken its place, and looks the same.

use std::path::Path;
use std::time::SystemTime;

use zarr_meta::NodePath;

use super::{Node, Site};

/// A file's number and its time of creation, where the file system tells both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileIdentity(u64, SystemTime);

impl FileIdentity {
    pub(crate) fn of_folder(site: &Site) -> Option<Self> {
        Self::of(&site.directory()?)
    }

    pub(crate) fn of_document(node: &Node) -> Option<Self> {
        Self::of(&node.site.at(NodePath::root()).directory()?.join(node.key()))
    }

    fn of(path: &Path) -> Option<Self> {
        let found = path.metadata().ok()?;
        #[cfg(unix)]
        let number = Some(std::os::unix::fs::MetadataExt::ino(&found));
        #[cfg(not(unix))]
        let number = None;
        Some(Self(number?, found.created().ok()?))
    }

    /// Whether `now` is another file's. On some file systems one of the two parts changes by itself.
    pub fn differs_from(self, now: Option<Self>) -> bool {
        now.is_some_and(|now| now.0 != self.0 && now.1 != self.1)
    }
}

impl Node {
    /// Whether it was opened by its path, and its document has been written anew since.
    pub fn is_rewritten(&self) -> bool {
        self.identity.is_some_and(|then| then.differs_from(FileIdentity::of_document(self)))
    }
}
