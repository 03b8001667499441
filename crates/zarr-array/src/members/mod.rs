//! Every node in a group's folder, for tools that must overlook no data. See [`Node::members`].
//!
//! A group's children leave out nodes in another format, under a reserved name or below a folder that
//! is no group, and may come from stale consolidated metadata. Each can be opened by its path.

mod known;

use std::collections::BTreeSet;
use std::sync::OnceLock;

use zarr_json::Report;
use zarr_meta::{Format, GroupMetadata, NodeDocument, NodeKind, NodePath};

pub use self::known::KnownNodes;
use crate::hierarchy::{Site, names, non_finite};
use crate::schedule::BoxFuture;
use crate::{Error, ErrorKind, Node, Result, StoredChunks, UseConsolidated};

/// How many members are open at a time, so that a wide group takes little memory.
const BATCH: usize = 128;
/// How many keys to try for a sign of something, where the store cannot list them.
const PROBES: usize = 256;

/// What a group has under one name.
#[derive(Debug)]
pub enum Member {
    /// An array or a group.
    Node(Node),
    /// A folder that is a group only because there are nodes below it.
    Implied(Node),
    /// A folder that holds no node.
    Folder(NodePath),
}

/// A group's members, in order of name. Each goes by its own documents, if it has any.
#[derive(Debug)]
pub struct Members {
    group: Node,
    known: KnownNodes,
    paths: Vec<NodePath>,
    opened: usize,
    lacks_documents: OnceLock<bool>,
}

impl Node {
    /// All that is in this group's folder. `above` is what its parent's members
    /// [know](Members::known), unless the job starts here.
    pub async fn members(&self, above: Option<&KnownNodes>) -> Result<Members> {
        let (site, can_list) = (&self.site, self.site.store.capabilities().can_list());
        let known = above.cloned().unwrap_or_else(|| KnownNodes::above(self)).with_own(self);
        let mut paths = BTreeSet::new();
        if !can_list || self.trusts_consolidated() {
            paths = known.children(self.path()).await?;
        }
        if can_list && self.format() == Format::Draft {
            paths.extend(site.child_paths(Format::Draft).await?);
        } else if can_list {
            let listing = site.store.list(&site.path.key("")).await?;
            paths.extend(listing.folders().filter_map(|name| site.path.child(name).ok()));
        } else if paths.is_empty() && above.is_none() {
            let message = format!(
                "the store cannot list its keys, and no consolidated metadata has any node in the \
                 group {}: name one of its arrays, or consolidate it where it is kept",
                self.path()
            );
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let (group, paths) = (self.clone(), paths.into_iter().collect());
        Ok(Members { group, known, paths, opened: 0, lacks_documents: OnceLock::new() })
    }

    /// The node from its own documents, if it came from consolidated metadata and has any.
    pub async fn with_own_documents(self) -> Result<Self> {
        if self.consolidated.is_some() { self.reloaded().await } else { Ok(self) }
    }

    /// The key of the consolidated metadata that it came from, if it did.
    pub fn consolidated_key(&self) -> Option<String> {
        self.format().consolidated_key(&self.consolidated.as_ref()?.base)
    }

    /// The node for a job that reads all of it. A bucket that lets its keys be read but not listed
    /// is then taken as a web server is.
    pub async fn with_listing_tried(mut self) -> Self {
        let store = self.site.store.clone();
        if store.is_remote()
            && store.capabilities().can_list()
            && let Some(Err(error)) = store.walk(&self.path().key("")).next_entry().await
            && error.kind() == zarr_store::ErrorKind::PermissionDenied
        {
            self.site.store = store.clone().without_listing();
        }
        self
    }

    fn trusts_consolidated(&self) -> bool {
        self.consolidated.is_some() || self.site.config().consolidated == UseConsolidated::Always
    }
}

impl Members {
    /// What the consolidated metadata of the group, and of those above it, has.
    pub fn known(&self) -> &KnownNodes {
        &self.known
    }

    /// The next few, each with its own outcome.
    pub async fn next_batch(&mut self) -> Option<Vec<Result<Member>>> {
        let batch = self.opened..self.paths.len().min(self.opened + BATCH);
        self.opened = batch.end;
        let paths = Some(&self.paths[batch]).filter(|paths| !paths.is_empty())?;
        let found = self.group.site.look_up(paths, |path| self.open(path)).await;
        Some(found.into_iter().filter_map(Result::transpose).collect())
    }

    async fn open(&self, path: &NodePath) -> Result<Option<Member>> {
        let (site, format) = (self.group.site.at(path.clone()), self.group.format());
        if let Some(node) = site.find_any(format).await? {
            return Ok(Some(Member::Node(Node { was_listed: true, ..node })));
        }
        // A writer on Windows may have put backslashes in the path of a node that is elsewhere.
        if let Ok(meant) = NodePath::new(path.as_str())
            && meant != *path
            && site.at(meant).find_any(format).await?.is_some()
            && !site.store.capabilities().can_list()
        {
            return Ok(None);
        }
        if let Some(node) = self.known.find(&site).await?
            && (self.lacks_documents().await || self.holds_data(&node).await?)
        {
            return Ok(Some(Member::Node(node)));
        }
        if format == Format::Draft {
            return Ok(None);
        }
        if site.store.capabilities().can_list() {
            return Ok(Some(match site.has_nodes_below(format).await? {
                true => Member::Implied(site.implied_group(format).await?),
                false => Member::Folder(site.path),
            }));
        }
        let group = site.implied_group(format).await?;
        Ok(self.holds_data(&group).await?.then_some(Member::Implied(group)))
    }

    /// Whether the group is published with consolidated metadata alone. If not, a node that is only
    /// there, and holds no data, is one that was deleted.
    async fn lacks_documents(&self) -> bool {
        let (site, format) = (&self.group.site, self.group.format());

        // In version 3 the group's own document is there in any case.
        let may_lack = format == Format::V3 && !site.store.capabilities().can_list();
        if may_lack && self.lacks_documents.get().is_none() {
            let mut has_none = true;
            for path in self.paths.iter().take(8) {
                has_none =
                    has_none && matches!(site.at(path.clone()).find_in(format).await, Ok(None));
            }
            _ = self.lacks_documents.set(has_none);
        }
        self.group.trusts_consolidated() || self.lacks_documents.get() == Some(&true)
    }

    fn holds_data<'a>(&'a self, node: &'a Node) -> BoxFuture<'a, Result<bool>> {
        Box::pin(async move {
            if node.is_array() {
                return node.has_chunks().await;
            }
            let mut members =
                Node { consolidated: None, ..node.clone() }.members(Some(&self.known)).await?;
            members.lacks_documents = false.into();
            while let Some(batch) = members.next_batch().await {
                if batch.iter().any(|member| !matches!(member, Ok(Member::Folder(_)))) {
                    return Ok(true);
                }
            }
            Ok(false)
        })
    }
}

impl Node {
    async fn has_chunks(&self) -> Result<bool> {
        let array = self.clone().with_writer_known().await.into_array()?;
        array.sample_keys().await?;
        if array.store().capabilities().can_list() {
            let anywhere = vec![u64::MAX; array.shape().len()];
            let mut stored = StoredChunks::new(&self.site, array.metadata()).within(&anywhere);
            return Ok(stored.next_cell().await?.is_some());
        }
        let mut cells = array.cells();
        for cell in cells.by_ref().take(PROBES) {
            if array.store().size(&array.chunk_key(&cell)).await?.is_some() {
                return Ok(true);
            }
        }
        if cells.next().is_none() {
            return Ok(false);
        }
        let message = "the array is only in consolidated metadata, and none of its first chunks is \
                       stored, so it may have been deleted: consolidate the store where it is kept";
        Err(Error::new(ErrorKind::Unsupported, message).in_key(&self.key()))
    }
}

impl Site {
    /// The node here, in `format` if it has that. A reserved name may hold anything.
    async fn find_any(&self, format: Format) -> Result<Option<Node>> {
        let other = if format == Format::V3 { Format::V2 } else { Format::V3 };
        let found = match self.find_in(format).await {
            Ok(None) if self.config().format.is_none() && format != Format::Draft => {
                self.find_in(other).await
            }
            found => found,
        };
        let is_reserved = names::is_unlisted(format, self.path.name());
        match found {
            Err(error) if is_reserved && error.kind() != ErrorKind::Store => Ok(None),
            found => found,
        }
    }

    /// A hidden folder, such as `.git` or `.snapshot`, is some other program's.
    async fn has_nodes_below(&self, format: Format) -> Result<bool> {
        let mut pending = vec![self.path.clone()];
        while let Some(path) = pending.pop() {
            if path.name().starts_with('.') {
                continue;
            }
            let listing = self.store.list(&path.key("")).await?;
            let children: Vec<_> =
                listing.folders().filter_map(|name| path.child(name).ok()).collect();
            for child in children {
                if !matches!(self.at(child.clone()).find_any(format).await, Ok(None)) {
                    return Ok(true);
                }
                pending.push(child);
            }
        }
        Ok(false)
    }

    /// The group for a folder that lacks a document. It may have a `.zattrs` all the same.
    pub async fn implied_group(&self, format: Format) -> Result<Node> {
        let report = &mut Report::default();
        let attributes = self.read_json(&self.path.key(".zattrs"), report).await?;
        let json = GroupMetadata::new(Format::V2).document().json().clone();
        let group = NodeDocument::from_v2(NodeKind::Group, json, attributes, report)?;
        Ok(Node::unsaved(self.clone(), non_finite::group_in(format, &group)?))
    }
}
