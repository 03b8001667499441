//! Holding a group with OME metadata to OME-Zarr's rules, which needs the nodes that it lists.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use zarr_array::Result;
use zarr_array::hierarchy::Site;
use zarr_array::schedule::BlockOn;
use zarr_conventions::ome::{Group, LABELS_GROUP, rules};
use zarr_json::Diagnostic;
use zarr_meta::{NodeDocument, NodePath};

/// The nodes that OME metadata has led to, for a store that cannot list its keys.
#[derive(Default)]
pub(super) struct OmeNodes(BTreeSet<NodePath>);

impl OmeNodes {
    /// Checks the node at `site`, if it is OME's. `copy_of` gives a node from consolidated metadata.
    pub(super) fn check(
        &mut self,
        site: &Site,
        document: &NodeDocument,
        copy_of: impl Fn(&NodePath) -> Option<NodeDocument>,
    ) -> Vec<Diagnostic> {
        let (format, can_list) = (document.format(), site.store().capabilities().can_list());
        let mut read = BTreeMap::<NodePath, Result<Option<NodeDocument>>>::new();
        // Each round learns which nodes it needs, and those are then read side by side.
        loop {
            let wanted = RefCell::new(BTreeSet::new());
            let own = |path: &NodePath| {
                let known = read.get(path).map(|it| it.as_ref().ok().cloned().flatten());
                wanted.borrow_mut().extend(known.is_none().then(|| path.clone()));
                known.flatten()
            };
            // Where nodes have documents of their own, a copy with no such node is of a deleted one.
            let nodes = |path: &NodePath| {
                own(path)
                    .or_else(|| copy_of(path).filter(|_| !can_list || own(site.path()).is_none()))
            };
            let group = Group::new(site.path(), document, &nodes);
            let mut found = group.as_ref().map(Group::check).unwrap_or_default();
            if group.is_some() && !can_list {
                site.path().child(LABELS_GROUP).iter().for_each(|labels| _ = own(labels));
            }
            let wanted = Vec::from_iter(wanted.take());
            if wanted.is_empty() {
                // A node that cannot be read is reported for that, and may well be there.
                found.retain(|it| {
                    it.rule() != &rules::NODE_MISSING || read.values().all(Result::is_ok)
                });
                read.retain(|path, node| match node {
                    _ if can_list || path.relative_to(site.path()).is_none() => false,
                    Ok(node) => node.is_some(),
                    Err(_) => path.name() != LABELS_GROUP,
                });
                self.0.extend(
                    read.into_keys().flat_map(|path| path.ancestors().into_iter().chain([path])),
                );
                return found;
            }
            let nodes = site.look_up(wanted, |path| async move {
                let node = match site.at(path.clone()).find_in(format).await {
                    Err(error) if !can_list && error.may_mean_absence() => Ok(None),
                    node => node,
                };
                (path, node.map(|node| node.map(|node| node.into_document())))
            });
            read.extend(nodes.block_on());
        }
    }

    /// Those that are directly in the group at `path`.
    pub(super) fn children<'a>(&'a self, path: &'a NodePath) -> impl Iterator<Item = NodePath> {
        let below = self.0.range(path..).take_while(|it| it.as_str().starts_with(path.as_str()));
        below.filter(|it| it.parent().as_ref() == Some(path)).cloned()
    }
}
