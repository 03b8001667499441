//! Storing and erasing nodes.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#operations>

use zarr_meta::{DraftEntryPoint, Format, GroupMetadata, NodeDocument, NodeKind};

use super::Site;
use crate::{Error, ErrorKind, Result};

impl Site {
    /// The format of the nearest node at or above this path.
    pub(crate) fn enclosing_format(&self) -> Result<Option<Format>> {
        for path in self.path.ancestors().into_iter().rev() {
            if let Some(node) = self.at(path).find()? {
                return Ok(Some(node.format()));
            }
        }
        Ok(None)
    }

    /// Makes room for a new node here, and creates the groups above it.
    pub(crate) fn prepare(&self, format: Format, overwrite: bool) -> Result<()> {
        format.check_path(&self.path).map_err(Error::usage)?;
        let missing_groups = self.missing_ancestors(format)?;
        match (self.holds_node()?, overwrite) {
            (false, _) => {}
            (true, true) => self.erase()?,
            (true, false) => {
                return Err(Error::new(
                    ErrorKind::AlreadyExists,
                    format_args!("a node is already at {}", self.path),
                ));
            }
        }
        if format == Format::Draft && !self.is_in_draft_store()? {
            self.store.put(DraftEntryPoint::KEY, &[&DraftEntryPoint::default().to_bytes()])?;
        }
        missing_groups
            .iter()
            .try_for_each(|group| group.save(GroupMetadata::new(format).document()))
    }

    /// The groups above this path that are yet to be made.
    pub(crate) fn missing_ancestors(&self, format: Format) -> Result<Vec<Site>> {
        let mut missing = Vec::new();
        let sites = self.path.ancestors().into_iter().map(|path| self.at(path));
        for (found, site) in self.look_up(sites, |site| (site.find(), site)) {
            match found? {
                None => missing.push(site),
                Some(node) if node.is_array() => {
                    let message = format!("{} is an array, so no node can be below it", site.path);
                    return Err(Error::new(ErrorKind::WrongKind, message));
                }
                Some(node) if node.format() != format && site.find_in(format)?.is_none() => {
                    let message = format!(
                        "the group {} is in format {}, not {format}",
                        site.path,
                        node.format()
                    );
                    return Err(Error::usage(message));
                }
                Some(_) => {}
            }
        }
        Ok(missing)
    }

    /// Whether a document of any format is here, readable or not.
    fn holds_node(&self) -> Result<bool> {
        let is_entry_point =
            |key: &str| key == DraftEntryPoint::KEY && self.is_in_draft_store().unwrap_or(false);
        let mut keys = [Format::V3, Format::V2, Format::Draft]
            .map(|format| {
                [NodeKind::Array, NodeKind::Group].map(|kind| format.document_key(&self.path, kind))
            })
            .concat();
        keys.dedup();
        for (size, key) in self.look_up(keys, |key| (self.store.size(&key), key)) {
            if size?.is_some() && !is_entry_point(&key) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Removes the node here and all below it. Its documents go first, so that an interruption
    /// leaves no array with some of its chunks missing.
    pub(crate) fn erase(&self) -> Result<()> {
        let formats: &[_] = if self.is_in_draft_store().unwrap_or(false) {
            &[Format::Draft]
        } else {
            &[Format::V3, Format::V2]
        };
        self.forget_in_catalogs()?;
        for &format in formats {
            format.node_keys(&self.path).iter().try_for_each(|key| self.store.delete(key))?;
        }
        self.store.delete_prefix(&formats[0].children_prefix(&self.path))?;
        Ok(self.store.delete_prefix(&formats[0].chunk_prefix(&self.path))?)
    }

    /// Stores the node here, and brings any consolidated copy of it up to date.
    pub(crate) fn save(&self, document: &NodeDocument) -> Result<()> {
        let catalogs = self.catalogs()?;
        for (key, bytes) in document.documents(&self.path) {
            self.store.put(&key, &[&bytes])?;
        }
        catalogs.follow(self, document.clone())
    }
}
