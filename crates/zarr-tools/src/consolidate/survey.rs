//! What each folder of a hierarchy holds, in version 2 and in version 3 side by side.

use std::collections::BTreeMap;

use zarr_array::hierarchy::{OwnedKeys, Site};
use zarr_array::schedule::BlockOn;
use zarr_array::{Node, Result};
use zarr_json::Report;
use zarr_meta::{Consolidated, Format, NodeDocument, NodeKind, NodePath};

use crate::copy::check_not_torn;

/// A folder that is not inside an array.
#[derive(Debug)]
pub(crate) struct Folder {
    pub(crate) site: Site,
    pub(crate) v2: Found,
    pub(crate) v3: Found,
}

/// A folder's metadata in one format.
#[derive(Debug)]
pub(crate) struct Found {
    pub(crate) node: Option<Result<Node>>,
    /// Whether consolidated metadata is kept here, readable or not.
    pub(crate) is_consolidated: bool,
    /// That metadata, if it can be read.
    pub(crate) copy: Option<Consolidated>,
}

impl Found {
    async fn at(site: &Site, format: Format) -> Self {
        let node = site.find_in(format).await.transpose();
        let may_be_group =
            node.as_ref().is_none_or(|node| node.as_ref().is_ok_and(|node| !node.is_array()));
        let copy = if may_be_group { read_copy(site, format).await.transpose() } else { None };
        Self { node, is_consolidated: copy.is_some(), copy: copy.and_then(Result::ok) }
    }

    pub(crate) fn document(&self) -> Option<&NodeDocument> {
        self.node.as_ref()?.as_ref().ok().map(Node::document)
    }
}

impl Folder {
    async fn at(site: Site) -> Self {
        Self {
            v2: Found::at(&site, Format::V2).await,
            v3: Found::at(&site, Format::V3).await,
            site,
        }
    }

    pub(crate) fn holds_node(&self) -> bool {
        self.v2.node.is_some() || self.v3.node.is_some()
    }

    fn has_only_arrays(&self) -> bool {
        let mut documents = [&self.v2, &self.v3].into_iter().filter_map(Found::document).peekable();
        documents.peek().is_some() && documents.all(|node| node.kind() == NodeKind::Array)
    }

    /// Takes this folder's node from consolidated metadata, in which it is at `path`.
    fn adopt(&mut self, copies: &[Consolidated], path: &NodePath) {
        let Some(document) = copies.iter().find_map(|copy| copy.get(path)) else { return };
        let found = if document.format() == Format::V3 { &mut self.v3 } else { &mut self.v2 };
        found.node = Some(Ok(Node::unsaved(self.site.clone(), document.clone())));
    }
}

async fn read_copy(site: &Site, format: Format) -> Result<Option<Consolidated>> {
    let report = &mut Report::default();
    let Some(key) = format.consolidated_key(site.path()) else { return Ok(None) };
    let Some(json) = site.read_json(&key, report).await? else { return Ok(None) };
    Ok(Consolidated::from_json(format, &json, report)?)
}

/// The folders at and below `top`, by their paths from it. So each comes after its ancestors.
///
/// A node's own documents count, not the consolidated copy of them. One that is only in that copy
/// counts if it has chunks, or if the store is published with no other documents. Otherwise it is
/// a node that was deleted.
pub(crate) fn survey(top: &Site) -> Result<BTreeMap<NodePath, Folder>> {
    let first = Folder::at(top.clone()).block_on();
    let copies: Vec<_> = [&first.v3, &first.v2].iter().flat_map(|at| at.copy.clone()).collect();
    let is_only_consolidated = !first.holds_node();

    let mut folders = BTreeMap::new();
    let mut pending = vec![(NodePath::root(), first)];
    while let Some((path, mut folder)) = pending.pop() {
        if !folder.has_only_arrays() {
            let listing = top.store().list(&folder.site.path().key("")).block_on()?;
            if listing.entries().iter().any(|entry| entry.name() == OwnedKeys::JOURNAL) {
                check_not_torn(&folder.site)?;
            }
            if !folder.holds_node() && (is_only_consolidated || !listing.is_empty()) {
                folder.adopt(&copies, &path);
            }
            // A folder such as `.git` or `.snapshot` is some other program's.
            let is_foreign = !folder.holds_node() && path.name().starts_with('.');
            if !is_foreign && !folder.has_only_arrays() {
                let listed = listing.folders().filter_map(|name| path.child(name).ok());
                let copied = copies.iter().filter(|_| is_only_consolidated);
                let copied = copied.flat_map(|copy| copy.children(&path));
                let mut children: Vec<_> =
                    listed.chain(copied.map(|(child, _)| child.clone())).collect();
                children.sort();
                children.dedup();
                let found = top.look_up(children, |child| async {
                    let site = top.at(top.path().join(&child));
                    (child, Folder::at(site).await)
                });
                pending.extend(found.block_on());
            }
        }
        folders.insert(path, folder);
    }
    Ok(folders)
}
