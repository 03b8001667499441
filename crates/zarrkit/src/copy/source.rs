//! The nodes that a copy takes in.

use std::collections::BTreeSet;

use zarr_json::{Json, Report, quote};
use zarr_meta::NodePath;

use crate::{Array, Format, Node, Result};

/// A node and all below it. Paths start from that node, and a group comes before what it holds.
#[derive(Debug, Default)]
pub(super) struct Hierarchy {
    pub(super) arrays: Vec<(NodePath, Array)>,
    pub(super) groups: Vec<SourceGroup>,
    pub(super) notes: Vec<String>,
}

#[derive(Debug)]
pub(super) struct SourceGroup {
    pub(super) path: NodePath,
    pub(super) node: Node,
    pub(super) is_consolidated: bool,
}

impl Hierarchy {
    pub(super) fn read(root: &Node) -> Result<Self> {
        let (mut hierarchy, mut strays) = (Self::default(), Vec::new());
        let mut pending = vec![root.clone()];
        while let Some(node) = pending.pop() {
            let path = node.path().relative_to(root.path()).expect("it is a descendant");
            if node.is_array() {
                hierarchy.arrays.push((path, node.into_array()?));
                continue;
            }
            pending.extend(children(&node, &mut strays)?.into_iter().rev());
            let is_consolidated = has_catalog(&node)? || path.is_root() && is_in_catalog(&node)?;
            hierarchy.groups.push(SourceGroup { path, node, is_consolidated });
        }
        if let Some((first, others)) = strays.split_first() {
            let others = if others.is_empty() {
                String::new()
            } else {
                format!(" and {} more", others.len())
            };
            hierarchy
                .notes
                .push(format!("left out, as no part of any node: {}{others}", quote(first)));
        }
        Ok(hierarchy)
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &NodePath> {
        let arrays = self.arrays.iter().map(|(path, _)| path);
        arrays.chain(self.groups.iter().map(|group| &group.path))
    }
}

/// The nodes in a group. Whatever else is there goes in `strays`, unless it is hidden.
fn children(group: &Node, strays: &mut Vec<String>) -> Result<Vec<Node>> {
    let (site, format) = (&group.site, group.format());
    let mut nodes = group.clone().into_group()?.children()?;
    if format == Format::Draft || !site.store.capabilities().can_list() {
        return Ok(nodes);
    }
    let listing = site.store.list(&site.path.key(""))?;
    let known: BTreeSet<_> = nodes.iter().map(|node| node.path().name().to_owned()).collect();
    let files = listing.entries().iter().map(|entry| entry.name());
    for name in listing.folders().chain(files) {
        if known.contains(name) || name.starts_with('.') || name == "zarr.json" {
            continue;
        }
        // Listings skip version 3's reserved names, but a copy leaves no node behind.
        let reserved = site.path.child(name).ok().filter(|_| name.starts_with("__"));
        match reserved.map(|path| site.at(path).find_in(format)).transpose()?.flatten() {
            Some(node) => nodes.push(node),
            None => strays.push(site.path.key(name)),
        }
    }
    Ok(nodes)
}

fn has_inline_catalog(group: &Json) -> bool {
    group.get("consolidated_metadata").is_some_and(|catalog| catalog.is_object())
}

pub(super) fn has_catalog(group: &Node) -> Result<bool> {
    match group.format() {
        Format::V3 => Ok(has_inline_catalog(group.document().json())),
        _ => has_catalog_at(group, group.path()),
    }
}

/// Whether a group above this one is consolidated.
fn is_in_catalog(group: &Node) -> Result<bool> {
    let mut above = group.path().ancestors().into_iter();
    above.try_fold(false, |is_found, path| Ok(is_found || has_catalog_at(group, &path)?))
}

fn has_catalog_at(node: &Node, path: &NodePath) -> Result<bool> {
    let Some(key) = node.format().consolidated_key(path) else { return Ok(false) };
    Ok(match node.format() {
        Format::V3 => node
            .site
            .read_json(&key, &mut Report::default())?
            .as_ref()
            .is_some_and(has_inline_catalog),
        _ => node.site.store.size(&key)?.is_some(),
    })
}
