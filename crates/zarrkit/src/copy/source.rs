//! The nodes that a copy takes in.

use zarr_json::{Json, Report, quote};
use zarr_meta::NodePath;

use crate::{Array, Format, Node, Result};

/// A node and all below it. Paths start from that node, and a group comes before what it holds.
#[derive(Debug, Default)]
pub(super) struct Hierarchy {
    pub(super) arrays: Vec<(NodePath, Array)>,
    pub(super) groups: Vec<SourceGroup>,
    pub(super) warnings: Vec<String>,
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
            let members = node.clone().into_group()?.node().members()?;
            strays.extend(members.strays);
            for child in members.nodes.into_iter().rev() {
                let child = child?;
                let (name, format) = (child.path(), child.format());
                if members.implied.contains(child.path()) {
                    let warning = format!("{name} becomes a group, since there are nodes below it");
                    hierarchy.warnings.push(warning);
                } else if format != node.format() {
                    let warning = format!("{name} is in format {format}, unlike its group");
                    hierarchy.warnings.push(warning + ", and all of the copy is in one format");
                }
                pending.push(child);
            }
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
                .warnings
                .push(format!("left out, as no part of any node: {}{others}", quote(first)));
        }
        Ok(hierarchy)
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &NodePath> {
        let arrays = self.arrays.iter().map(|(path, _)| path);
        arrays.chain(self.groups.iter().map(|group| &group.path))
    }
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
