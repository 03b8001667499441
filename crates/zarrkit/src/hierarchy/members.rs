//! Every node in a group's folder, for the jobs that must overlook no data.
//!
//! A group's children leave out nodes in another format, under a reserved name or below a folder that
//! is no group, and may come from stale consolidated metadata. Each can be opened by its path.

use std::collections::BTreeSet;

use zarr_json::Report;
use zarr_meta::{Format, GroupMetadata, NodeDocument, NodeKind, NodePath};

use super::{Site, names};
use crate::{ErrorKind, Node, Result, UseConsolidated};

#[derive(Debug, Default)]
pub(crate) struct Members {
    pub(crate) nodes: Vec<Result<Node>>,
    /// Those of the nodes that are groups only because there are nodes below them.
    pub(crate) implied: Vec<NodePath>,
    /// The keys and folders that hold no node, and are not hidden.
    pub(crate) strays: Vec<String>,
}

impl Node {
    pub(crate) fn members(&self) -> Result<Members> {
        let (site, format, mut members) = (&self.site, self.format(), Members::default());
        if format == Format::Draft || !site.store.capabilities().can_list() {
            return Ok(Members { nodes: self.children()?, ..members });
        }
        let catalog = self.catalog_to_list()?;
        let is_trusted =
            self.catalog.is_some() || site.config.consolidated == UseConsolidated::Always;
        if is_trusted && catalog.is_some() {
            members.nodes = self.children()?;
        }
        let known: BTreeSet<_> = members.nodes.iter().flatten().map(Self::path).collect();
        let listing = site.store.list(&site.path.key(""))?;
        let paths = listing.folders().filter_map(|name| site.path.child(name).ok());
        let paths: BTreeSet<_> = paths.filter(|path| !known.contains(path)).collect();
        let mut others: Vec<_> = listing.entries().iter().map(|it| it.name().to_owned()).collect();
        for (site, found) in site.look_up(paths, |path| {
            let site = site.at(path);
            let found = site.find_any(format).transpose();
            (site, found)
        }) {
            let found = found.map(|node| node.map(|node| Self { was_listed: true, ..node }));
            match found.or_else(|| site.find_in_catalog(catalog.as_ref()?).map(Ok)) {
                Some(node) => members.nodes.push(node),
                None if site.has_nodes_below(format)? => {
                    members.nodes.push(site.implied_group(format));
                    members.implied.push(site.path);
                }
                None => others.push(site.path.name().to_owned()),
            }
        }
        others.retain(|name| !name.starts_with('.') && name != "zarr.json");
        members.strays = others.iter().map(|name| site.path.key(name)).collect();
        members.strays.sort();
        Ok(members)
    }
}

impl Site {
    /// The node here, in `format` if it has that. A reserved name may hold anything.
    fn find_any(&self, format: Format) -> Result<Option<Node>> {
        let other = if format == Format::V3 { Format::V2 } else { Format::V3 };
        let found = self.find_in(format).and_then(|node| match node {
            None if self.config.format.is_none() => self.find_in(other),
            node => Ok(node),
        });
        let is_reserved = names::is_unlisted(format, self.path.name());
        match found {
            Err(error) if is_reserved && error.kind() != ErrorKind::Store => Ok(None),
            found => found,
        }
    }

    /// A hidden folder, such as `.git` or `.snapshot`, is some other program's.
    fn has_nodes_below(&self, format: Format) -> Result<bool> {
        let mut pending = vec![self.path.clone()];
        while let Some(path) = pending.pop() {
            if path.name().starts_with('.') {
                continue;
            }
            let listing = self.store.list(&path.key(""))?;
            for child in listing.folders().filter_map(|name| path.child(name).ok()) {
                if !matches!(self.at(child.clone()).find_any(format), Ok(None)) {
                    return Ok(true);
                }
                pending.push(child);
            }
        }
        Ok(false)
    }

    /// The group for a folder that lacks a document. It may have a `.zattrs` all the same.
    pub(crate) fn implied_group(&self, format: Format) -> Result<Node> {
        let report = &mut Report::default();
        let attributes = self.read_json(&self.path.key(".zattrs"), report)?;
        let json = GroupMetadata::new(Format::V2).document().json().clone();
        let group = NodeDocument::from_v2(NodeKind::Group, json, attributes, report)?;
        Ok(Node::unsaved(self.clone(), crate::convert::group_in(format, &group)?))
    }
}
