//! Storing and erasing nodes.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#operations>

use std::collections::BTreeMap;

use zarr_json::{Json, Report};
use zarr_meta::{
    Consolidated, DraftEntryPoint, Format, GroupMetadata, NodeDocument, NodeKind, NodePath,
};
use zarr_store::Change;

use super::{Node, Site};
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
        for &format in formats {
            self.edit_catalogs(format, |nodes, path| {
                nodes.remove(path);
                Ok(())
            })?;
            format.node_keys(&self.path).iter().try_for_each(|key| self.store.delete(key))?;
        }
        self.store.delete_prefix(&formats[0].children_prefix(&self.path))?;
        Ok(self.store.delete_prefix(&formats[0].chunk_prefix(&self.path))?)
    }

    /// Stores the node here, and brings any consolidated copy of it up to date.
    pub(crate) fn save(&self, document: &NodeDocument) -> Result<()> {
        for (key, bytes) in document.documents(&self.path) {
            self.store.put(&key, &[&bytes])?;
        }
        self.catalog(document.clone())
    }

    /// Puts the node's document in the consolidated metadata that covers it.
    fn catalog(&self, mut document: NodeDocument) -> Result<()> {
        let format = document.format();
        while self
            .edit_catalogs(format, |nodes, path| nodes.insert(path.clone(), document.clone()))?
        {
            // A later edit of the node may have got there first, and so have just been undone.
            match self.find_in(format)? {
                Some(now)
                    if now.document.documents(&self.path) != document.documents(&self.path) =>
                {
                    document = now.document;
                }
                _ => break,
            }
        }
        Ok(())
    }

    /// Edits the consolidated metadata that covers this path, which `edit` gets as that group sees it.
    /// It tells whether there is any.
    pub(crate) fn edit_catalogs(
        &self,
        format: Format,
        edit: impl Fn(&mut Consolidated, &NodePath) -> zarr_json::Result<()>,
    ) -> Result<bool> {
        let mut has_any = false;
        // In version 3 a group's own consolidated metadata is part of its document.
        let own = (format != Format::V3).then(|| self.path.clone());
        for base in self.path.ancestors().into_iter().chain(own) {
            let (Some(key), Some(path)) =
                (format.consolidated_key(&base), self.path.relative_to(&base))
            else {
                continue;
            };
            if self.at(base).read_catalog(format)?.is_none() {
                continue;
            }
            has_any = true;
            let edited = |bytes: &[u8]| -> zarr_json::Result<_> {
                let report = &mut Report::default();
                let json = Json::parse(&key, bytes, &self.config.limits, report)?;
                let Some(mut nodes) = Consolidated::from_json(format, &json, report)? else {
                    return Ok(Change::Keep);
                };
                edit(&mut nodes, &path)?;
                nodes.to_bytes().map(Change::Put)
            };
            crate::hierarchy::update(&*self.store, &key, |old| {
                Ok(old.map_or(Ok(Change::Keep), edited)?)
            })?;
        }
        Ok(has_any)
    }
}

impl Node {
    /// Changes the one of this node's documents that is under `key`, and loses no concurrent change
    /// to it. `edit` may be called again with a newer state.
    pub(crate) fn edit(
        &self,
        key: &str,
        edit: impl Fn(&NodeDocument) -> Result<NodeDocument>,
    ) -> Result<NodeDocument> {
        let Self { site, mut document, catalog, .. } = self.reloaded()?;
        if catalog.is_some() {
            // So far it is only in consolidated metadata.
            site.save(&document)?;
        }
        let (format, path, limits) = (document.format(), &site.path, &site.config.limits);
        let known = BTreeMap::from_iter(document.documents(path));
        crate::hierarchy::update(&*site.store, key, |stored| {
            let get = |wanted: &str| {
                stored.filter(|_| wanted == key).or(known.get(wanted).map(Vec::as_slice))
            };
            let now = NodeDocument::from_stored(format, path, get, limits, &mut Report::default())?;
            document = edit(now.as_ref().unwrap_or(&document))?;
            let edited = document.documents(path).into_iter().find(|(own, _)| own == key);
            Ok(edited.map_or(Change::Keep, |(_, bytes)| Change::Put(bytes)))
        })?;
        site.catalog(document.clone())?;
        Ok(document)
    }
}
