//! The documents that a plan was made from, to notice when another program edits them.

use zarr_array::hierarchy::Site;
use zarr_array::{Error, ErrorKind, Result};
use zarr_meta::NodeDocument;

/// A node's documents in one format, as they were read.
#[derive(Debug)]
pub(super) struct OriginalDocuments {
    pub(super) site: Site,
    pub(super) document: NodeDocument,
}

impl OriginalDocuments {
    /// Refuses documents that have been edited, since going on would hide or delete the edit.
    pub(super) async fn check(&self) -> Result<()> {
        let (site, read) = (&self.site, self.document.documents(self.site.path()));
        let format = self.document.format();
        let main_key = format.document_key(site.path(), self.document.kind());
        for key in [main_key.clone()].into_iter().chain(format.attributes_key(site.path())) {
            let now = site.store().get(&key).await?;
            // The node came from consolidated metadata.
            if now.is_none() && key == main_key {
                break;
            }
            let then = read.iter().find(|(own, _)| *own == key).map(|(_, bytes)| &bytes[..]);
            if now.as_deref() != then {
                let message = "it has been edited since the migration was planned: migrate again";
                return Err(Error::new(ErrorKind::Changed, message).in_key(&key));
            }
        }
        Ok(())
    }
}
