//! All the consolidated metadata that covers a group. Any of it may be stale, so each may know nodes
//! that the others do not: an outer group's, an inner one's, or that of the other format.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use zarr_meta::{Format, NodePath};

use crate::hierarchy::{ConsolidatedMetadata, Site};
use crate::{Node, Result, UseConsolidated};

/// The consolidated metadata that covers a group, the outermost first. None is read until it is needed.
#[derive(Clone, Debug, Default)]
pub struct KnownNodes(Vec<Arc<LazyConsolidated>>);

/// Where consolidated metadata may be.
#[derive(Debug)]
struct LazyConsolidated {
    site: Site,
    format: Format,
    /// Whether readers go by it, so that a failure to read it is a fault of the store.
    is_needed: bool,
    read: OnceLock<Result<Option<Index>>>,
}

#[derive(Debug)]
struct Index {
    consolidated: Arc<ConsolidatedMetadata>,
    /// For each path, those one step down that lead to a node.
    children: BTreeMap<NodePath, BTreeSet<NodePath>>,
}

impl KnownNodes {
    pub(super) fn above(group: &Node) -> Self {
        let mut known = Self::default();
        for site in group.path().ancestors().into_iter().map(|path| group.site.at(path)) {
            formats(group).for_each(|format| known.push(&site, format, false));
        }
        known
    }

    pub(super) fn with_own(mut self, group: &Node) -> Self {
        let can_list = group.site.store.capabilities().can_list();
        let has_inline = group.document.json().get("consolidated_metadata").is_some();
        for format in formats(group) {
            let is_own = format == group.format();
            if !(is_own && format == Format::V3) || has_inline {
                self.push(&group.site, format, is_own && !can_list);
            }
        }
        self
    }

    fn push(&mut self, site: &Site, format: Format, is_needed: bool) {
        self.0.push(Arc::new(LazyConsolidated {
            site: site.clone(),
            format,
            is_needed,
            read: OnceLock::new(),
        }));
    }

    /// The paths directly below `path` that any of them has, or has a node below.
    pub(super) async fn children(&self, path: &NodePath) -> Result<BTreeSet<NodePath>> {
        let mut paths = BTreeSet::new();
        for lazy in &self.0 {
            let children = lazy.index().await?.and_then(|index| index.children.get(path));
            paths.extend(children.into_iter().flatten().cloned());
        }
        Ok(paths)
    }

    /// The node at `site`, from the nearest that has it.
    pub(super) async fn find(&self, site: &Site) -> Result<Option<Node>> {
        for lazy in self.0.iter().rev() {
            if let Some(node) =
                lazy.index().await?.and_then(|it| site.find_in_consolidated(&it.consolidated))
            {
                return Ok(Some(node));
            }
        }
        Ok(None)
    }
}

/// The formats to look in, the group's own last.
fn formats(group: &Node) -> impl Iterator<Item = Format> {
    let config = group.site.config();
    let other = match group.format() {
        Format::V2 => Some(Format::V3),
        Format::V3 => Some(Format::V2),
        _ => None,
    };
    let all = other.filter(|_| config.format.is_none()).into_iter().chain([group.format()]);
    all.filter(|_| config.consolidated != UseConsolidated::Never)
}

impl LazyConsolidated {
    async fn index(&self) -> Result<Option<&Index>> {
        if self.read.get().is_none() {
            _ = self.read.set(self.read().await);
        }
        let read = self.read.get().expect("it has been set");
        read.as_ref().map(Option::as_ref).map_err(Clone::clone)
    }

    async fn read(&self) -> Result<Option<Index>> {
        // Parquet references with a `.zgroup` beside them would pass for an empty group.
        let hides_arrays = |error: &crate::Error| {
            error.diagnostics().iter().any(|it| it.rule().code() == "consolidated-references")
        };
        match self.site.read_consolidated(self.format).await {
            Err(error) if hides_arrays(&error) => Err(error),
            Err(error) if !self.is_needed && error.may_mean_absence() => Ok(None),
            read => Ok(read?.map(Index::new)),
        }
    }
}

impl Index {
    fn new(consolidated: Arc<ConsolidatedMetadata>) -> Self {
        let mut children = BTreeMap::<_, BTreeSet<_>>::new();
        for (path, _) in consolidated.nodes.iter() {
            let with_slashes = NodePath::new(path.as_str()).ok().filter(|it| it != path);
            for path in with_slashes.iter().chain([path]) {
                let mut child = consolidated.base.join(path);
                while let Some(parent) = child.parent()
                    && children.entry(parent.clone()).or_default().insert(child)
                {
                    child = parent;
                }
            }
        }
        Self { consolidated, children }
    }
}
