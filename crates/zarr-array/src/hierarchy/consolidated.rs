//! Keeping up to date all consolidated metadata that describes a node.
//!
//! That is in the groups above it, which may lie outside the store that it was opened in.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use zarr_json::Report;
use zarr_meta::{Consolidated, Format, NodeDocument, NodeKind, NodePath};
use zarr_store::{Address, Change, FileStore};

use super::{Node, Site};
use crate::storage::Backend;
use crate::{Error, ErrorKind, Result};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// The consolidated metadata that covers one path.
#[derive(Debug)]
pub struct ConsolidatedGroups(Vec<ConsolidatedGroup>);

/// A group with consolidated metadata.
#[derive(Debug)]
struct ConsolidatedGroup {
    group: Site,
    format: Format,
    /// The path in question, from the group.
    below: NodePath,
}

impl Site {
    /// Removes the node here and all below it from the consolidated metadata of the groups above.
    pub async fn remove_from_consolidated(&self) -> Result<()> {
        for group in self.consolidated_groups().await?.0 {
            if !group.below.is_root() {
                group.edit(true, &[]).await?;
            }
        }
        Ok(())
    }

    /// Puts `nodes`, by their paths from here, in the consolidated metadata of the groups above.
    pub async fn add_to_consolidated(&self, nodes: &[(NodePath, NodeDocument)]) -> Result<()> {
        let format = nodes.first().map(|(_, node)| node.format());
        for group in self.consolidated_groups().await?.0 {
            if !group.below.is_root() && Some(group.format) == format {
                group.edit(false, nodes).await?;
            }
        }
        Ok(())
    }

    /// All consolidated metadata that covers this path, in the store or above it.
    pub async fn consolidated_groups(&self) -> Result<ConsolidatedGroups> {
        let found = self.look_up(self.paths_from_root(), |path| async {
            let below = self.path.relative_to(&path).expect("it is at or above this path");
            self.at(path).fresh().as_consolidated_group(&below).await
        });
        let mut groups = Vec::new();
        for found in found.await {
            groups.extend(found?);
        }
        let mut pending = self.folders_above_root();
        while let Some((folder, below)) = pending.pop() {
            let found = match folder.is_group().await {
                Ok(true) => folder.as_consolidated_group(&below).await,
                Ok(false) => continue,
                Err(error) => Err(error),
            };
            match found {
                Ok(found) => {
                    groups.extend(found);
                    pending.extend(folder.folders_above(&below));
                }
                Err(error) if error.is_from_store(zarr_store::ErrorKind::Io) => return Err(error),
                // What lies above a store may be anything, and anyone's.
                Err(_) => {}
            }
        }
        Ok(ConsolidatedGroups(groups))
    }

    /// The consolidated metadata here, in each format, which would have a node at `below`.
    async fn as_consolidated_group(&self, below: &NodePath) -> Result<Vec<ConsolidatedGroup>> {
        let group = |format: Format| async move {
            let Some(key) = format.consolidated_key(&self.path) else { return Ok(None) };
            // In version 3, a group's own is part of its document.
            if format == Format::V3 && below.is_root() {
                return Ok(None);
            }
            let holds = match self.read_json(&key, &mut Report::default()).await {
                // What nobody can read misleads nobody.
                Err(error) if error.kind() == ErrorKind::Invalid => false,
                json => json?.is_some_and(|json| Consolidated::is_in(format, &json)),
            };
            Ok(holds.then(|| ConsolidatedGroup {
                group: self.clone(),
                format,
                below: below.clone(),
            }))
        };
        let found = self.look_up([Format::V3, Format::V2, Format::Draft], group).await;
        found.into_iter().filter_map(Result::transpose).collect()
    }

    async fn is_group(&self) -> Result<bool> {
        let keys = ["zarr.json", ".zgroup", ".zmetadata"].map(|name| self.path.key(name));
        let sizes = self.look_up(keys, |key| async move { self.store.size(&key).await }).await;
        sizes.into_iter().try_fold(false, |any, size| Ok(size?.is_some() || any))
    }

    /// The folders that are outside the store, yet hold its root or the target of a link on the way
    /// here. Each comes with this path from there.
    pub(super) fn folders_above_root(&self) -> Vec<(Self, NodePath)> {
        let mut found = self.at(NodePath::root()).folders_above(&self.path);
        let Some(Address::Folder(root)) = self.store.address() else { return found };
        for path in self.paths_from_root().into_iter().skip(1) {
            let link = root.join(path.as_str());
            let below = self.path.relative_to(&path).filter(|_| link.is_symlink());
            found.extend(below.and_then(|below| self.above(&link.canonicalize().ok()?, &below)));
        }
        found
    }

    /// The folder above this store's root, and `below` as a path from there. There is one more for
    /// each link that leads to the root.
    fn folders_above(&self, below: &NodePath) -> Vec<(Self, NodePath)> {
        let Some(Address::Folder(root)) = self.store.address() else {
            let parent = self.parent_store();
            return Vec::from_iter(parent.and_then(|(it, name)| Some((it, under(&name, below)?))));
        };
        // Links further up are met in their turn, since the path above is kept as it was given.
        let named = |path: PathBuf| match path.file_name() {
            Some(_) => Some(path.components().collect::<PathBuf>()),
            None => path.canonicalize().ok(),
        };
        let target = |link: &PathBuf| named(link.parent()?.join(link.read_link().ok()?));
        let paths = std::iter::successors(named(root), target).take(MAX_LINKS);
        paths.filter_map(|path| self.above(&path, below)).collect()
    }

    /// This place as each folder that holds it sees it, inside the store or outside.
    fn as_member(&self) -> Vec<Self> {
        if !self.path.is_root() {
            return vec![self.clone()];
        }
        self.folders_above(&self.path).into_iter().map(|(folder, name)| folder.at(name)).collect()
    }

    /// Whether a group in `format` holds this place, and lists a node here.
    pub async fn is_listed_in(&self, format: Format) -> bool {
        if !matches!(self.find_in(format).await, Ok(Some(_))) {
            return false;
        }
        for member in self.as_member() {
            let group = member.at(member.path.parent().unwrap_or_default());
            if matches!(group.find_in(format).await, Ok(Some(_))) {
                return true;
            }
        }
        false
    }

    fn above(&self, folder: &Path, below: &NodePath) -> Option<(Self, NodePath)> {
        let store = FileStore::new(folder.parent()?).ok()?.with_durable(self.config().durable);
        let site = Self::new(self.store.beside(Backend::of(Arc::new(store))), NodePath::root());
        Some((site, under(folder.file_name()?.to_str()?, below)?))
    }
}

fn under(name: &str, path: &NodePath) -> Option<NodePath> {
    Some(NodePath::root().child(name).ok()?.join(path))
}

impl ConsolidatedGroups {
    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Gives those of its format the `document` that has just been stored at `site`.
    pub async fn follow(&self, site: &Site, mut document: NodeDocument) -> Result<()> {
        let format = document.format();
        while self.0.iter().any(|group| group.format == format) {
            self.edit(format, false, &[(NodePath::root(), document.clone())]).await?;
            // A later edit of the node may have got there first, and so have just been undone.
            match site.fresh().find_in(format).await?.map(|now| now.document) {
                Some(now) if now.documents(&site.path) == document.documents(&site.path) => break,
                Some(now) => document = now,
                None => return self.edit(format, true, &[]).await,
            }
        }
        Ok(())
    }

    async fn edit(
        &self,
        format: Format,
        clear: bool,
        nodes: &[(NodePath, NodeDocument)],
    ) -> Result<()> {
        for group in &self.0 {
            if group.format == format {
                group.edit(clear, nodes).await?;
            }
        }
        Ok(())
    }
}

impl ConsolidatedGroup {
    /// Puts in `nodes`, by their paths from the path in question, after removing all that is there
    /// if told to `clear` it.
    async fn edit(&self, clear: bool, nodes: &[(NodePath, NodeDocument)]) -> Result<()> {
        let Self { group, format, below } = self;
        let key = format.consolidated_key(&group.path).expect("it holds some");
        let nodes = nodes.iter().map(|(path, node)| (below.join(path), node.clone()));
        let nodes: Vec<_> = nodes.collect();
        // zarr-python cannot open consolidated metadata that has a node without its groups.
        let mut groups = Vec::new();
        let needs_groups = !nodes.is_empty() && *format != Format::Draft;
        let between = if needs_groups { below.ancestors() } else { Vec::new() };
        for path in between.into_iter().skip(1) {
            match group.at(group.path.join(&path)).find_in(*format).await? {
                Some(Node { document, .. }) if document.kind() == NodeKind::Group => {
                    groups.push((path, document));
                }
                _ => return Ok(()),
            }
        }
        let _lock = group.lock_key(&key).await?;
        let edited = group.store.update(&key, |old| {
            let Some(old) = old else { return Ok(Change::Keep) };
            let json = group.parse_document(&key, old, &mut Report::default())?;
            let edited =
                Consolidated::edit(*format, &json, clear.then_some(below), &groups, &nodes)?;
            Ok(edited.filter(|new| new != old).map_or(Change::Keep, Change::Put))
        });
        edited.await.map_err(|error: Error| match group.directory() {
            Some(folder) => Error::new(error.kind(), format_args!("in {folder:?}, {error}")),
            None => error,
        })
    }
}
