//! Storing nodes, and looking at the groups above them.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#operations>

use zarr_meta::{Format, NodeDocument};

use super::Site;
use crate::{Error, ErrorKind, Result};

impl Site {
    /// The format of the nearest node at or above this path.
    pub(crate) async fn enclosing_format(&self) -> Result<Option<Format>> {
        for path in self.path.ancestors().into_iter().rev() {
            if let Some(node) = self.at(path).find().await? {
                return Ok(Some(node.format()));
            }
        }
        Ok(None)
    }

    /// The groups above this path that are yet to be made.
    pub async fn missing_ancestors(&self, format: Format) -> Result<Vec<Site>> {
        let (mut missing, mut is_outermost) = (Vec::new(), true);
        let sites: Vec<_> = self.path.ancestors().into_iter().map(|path| self.at(path)).collect();
        for (found, site) in self.look_up(sites, |site| async { (site.find().await, site) }).await {
            match found? {
                None => missing.push(site),
                Some(node) if node.is_array() => {
                    let message = format!("{} is an array, so no node can be below it", site.path);
                    return Err(Error::new(ErrorKind::WrongKind, message));
                }
                Some(node) => {
                    // Readers take version 3 where they start, and keep to that format below.
                    let is_outranked = std::mem::take(&mut is_outermost) && format != Format::V3;
                    if node.format() != format
                        && (is_outranked || site.find_in(format).await?.is_none())
                    {
                        let (path, own) = (&site.path, node.format());
                        let message = format!("the group {path} is in format {own}, not {format}");
                        return Err(Error::usage(message));
                    }
                }
            }
        }
        Ok(missing)
    }

    /// Stores the node here, and brings any consolidated copy of it up to date.
    pub(crate) async fn save(&self, document: &NodeDocument) -> Result<()> {
        let groups = self.consolidated_groups().await?;
        for (key, bytes) in document.documents(&self.path) {
            self.store.put(&key, &bytes).await?;
        }
        groups.follow(self, document.clone()).await
    }
}
