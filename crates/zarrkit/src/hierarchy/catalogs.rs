//! Keeping up to date all consolidated metadata that describes a node.
//!
//! That is in the groups above it, which may lie outside the store that it was opened in.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use zarr_json::Report;
use zarr_meta::{Consolidated, Format, NodeDocument, NodeKind, NodePath};
use zarr_store::{Address, Change, FileStore};

use super::{Node, Site};
use crate::{Error, ErrorKind, Result};

/// As many as Linux follows.
pub(crate) const MAX_LINKS: usize = 40;

/// The consolidated metadata that covers one path.
#[derive(Debug)]
pub(crate) struct Catalogs(Vec<Holder>);

/// A group with consolidated metadata.
#[derive(Debug)]
struct Holder {
    group: Site,
    format: Format,
    /// The path in question, from the group.
    below: NodePath,
}

impl Site {
    /// Removes the node here and all below it from the consolidated metadata of the groups above.
    pub(crate) fn forget_in_catalogs(&self) -> Result<()> {
        let Catalogs(holders) = self.catalogs()?;
        let mut above = holders.iter().filter(|holder| !holder.below.is_root());
        above.try_for_each(|holder| holder.edit(true, &[]))
    }

    /// Puts `nodes`, by their paths from here, in the consolidated metadata of the groups above.
    pub(crate) fn record_in_catalogs(&self, nodes: &[(NodePath, NodeDocument)]) -> Result<()> {
        let Catalogs(holders) = self.catalogs()?;
        let format = nodes.first().map(|(_, node)| node.format());
        let mut above =
            holders.iter().filter(|it| !it.below.is_root() && Some(it.format) == format);
        above.try_for_each(|holder| holder.edit(false, nodes))
    }

    pub(crate) fn catalogs(&self) -> Result<Catalogs> {
        let groups = self.path.ancestors().into_iter().chain([self.path.clone()]);
        let mut holders = Vec::new();
        for found in self.look_up(groups.collect::<Vec<_>>(), |path| {
            let below = self.path.relative_to(&path).expect("it is at or above this path");
            self.at(path).fresh().as_holder(&below)
        }) {
            holders.extend(found?);
        }
        let mut pending = self.folders_above_root();
        while let Some((folder, below)) = pending.pop() {
            match folder.is_group().and_then(|it| it.then(|| folder.as_holder(&below)).transpose())
            {
                Ok(Some(found)) => {
                    holders.extend(found);
                    pending.extend(folder.folders_above(&below));
                }
                Err(error) if is_passing_failure(&error) => return Err(error),
                // What lies above a store may be anything, and anyone's.
                _ => {}
            }
        }
        Ok(Catalogs(holders))
    }

    /// The consolidated metadata here, in each format, which would have a node at `below`.
    fn as_holder(&self, below: &NodePath) -> Result<Vec<Holder>> {
        let holds = |format: Format| {
            let Some(key) = format.consolidated_key(&self.path) else { return Ok(false) };
            // In version 3, a group's own is part of its document.
            if format == Format::V3 && below.is_root() {
                return Ok(false);
            }
            match self.read_json(&key, &mut Report::default()) {
                // What nobody can read misleads nobody.
                Err(error) if error.kind() == ErrorKind::Invalid => Ok(false),
                json => {
                    Ok::<_, Error>(json?.is_some_and(|json| Consolidated::is_in(format, &json)))
                }
            }
        };
        let mut holders = Vec::new();
        let formats = [Format::V3, Format::V2, Format::Draft];
        for (format, holds) in formats.into_iter().zip(self.look_up(formats, holds)) {
            holders.extend(holds?.then(|| Holder {
                group: self.clone(),
                format,
                below: below.clone(),
            }));
        }
        Ok(holders)
    }

    fn is_group(&self) -> Result<bool> {
        let has = |name| Ok::<_, Error>(self.store.size(&self.path.key(name))?.is_some());
        let found = self.look_up(["zarr.json", ".zgroup", ".zmetadata"], has);
        found.into_iter().try_fold(false, |any, has| Ok(has? || any))
    }

    /// The folders that are outside the store, yet hold its root or the target of a link on the way
    /// here. Each comes with this path from there.
    fn folders_above_root(&self) -> Vec<(Self, NodePath)> {
        let mut found = self.at(NodePath::root()).folders_above(&self.path);
        let Some(Address::Folder(root)) = self.store.address() else { return found };
        for path in self.path.ancestors().into_iter().chain([self.path.clone()]).skip(1) {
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
            return Vec::from_iter(
                parent.and_then(|(site, name)| Some((site, under(&name, below)?))),
            );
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
    pub(crate) fn is_listed_in(&self, format: Format) -> bool {
        let has = |site: &Self| site.find_in(format).is_ok_and(|node| node.is_some());
        has(self)
            && self.as_member().iter().any(|it| has(&it.at(it.path.parent().unwrap_or_default())))
    }

    fn above(&self, folder: &Path, below: &NodePath) -> Option<(Self, NodePath)> {
        let store = FileStore::new(folder.parent()?).ok()?.with_durable(self.config.durable);
        let site = Self::new(Arc::new(store), self.config.clone(), NodePath::root());
        Some((site, under(folder.file_name()?.to_str()?, below)?))
    }
}

fn under(name: &str, path: &NodePath) -> Option<NodePath> {
    Some(NodePath::root().child(name).ok()?.join(path))
}

fn is_passing_failure(error: &Error) -> bool {
    error.store_error().is_some_and(|error| error.kind() == zarr_store::ErrorKind::Io)
}

impl Catalogs {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Gives those of its format the `document` that has just been stored at `site`.
    pub(crate) fn follow(&self, site: &Site, mut document: NodeDocument) -> Result<()> {
        let format = document.format();
        let holders = || self.0.iter().filter(|holder| holder.format == format);
        while holders().next().is_some() {
            let node = [(NodePath::root(), document.clone())];
            holders().try_for_each(|holder| holder.edit(false, &node))?;
            // A later edit of the node may have got there first, and so have just been undone.
            match site.fresh().find_in(format)?.map(|now| now.document) {
                Some(now) if now.documents(&site.path) == document.documents(&site.path) => break,
                Some(now) => document = now,
                None => return holders().try_for_each(|holder| holder.edit(true, &[])),
            }
        }
        Ok(())
    }
}

impl Holder {
    /// Puts in `nodes`, by their paths from the path in question, after removing all that is there
    /// if told to `clear` it.
    fn edit(&self, clear: bool, nodes: &[(NodePath, NodeDocument)]) -> Result<()> {
        let Self { group, format, below } = self;
        let key = format.consolidated_key(&group.path).expect("it holds some");
        let nodes = nodes.iter().map(|(path, node)| (below.join(path), node.clone()));
        let nodes: Vec<_> = nodes.collect();
        // zarr-python cannot open consolidated metadata that has a node without its groups.
        let mut groups = Vec::new();
        let between = below.ancestors().into_iter().skip(1);
        for path in between.filter(|_| !nodes.is_empty() && *format != Format::Draft) {
            match group.at(group.path.join(&path)).find_in(*format)? {
                Some(Node { document, .. }) if document.kind() == NodeKind::Group => {
                    groups.push((path, document));
                }
                _ => return Ok(()),
            }
        }
        let _lock = group.lock_key(&key)?;
        let edited = super::update(&*group.store, &key, |old| {
            let Some(old) = old else { return Ok(Change::Keep) };
            let json = group.parse_document(&key, old, &mut Report::default())?;
            let edited =
                Consolidated::edit(*format, &json, clear.then_some(below), &groups, &nodes)?;
            Ok(edited.filter(|new| new != old).map_or(Change::Keep, Change::Put))
        });
        edited.map_err(|error| match group.directory() {
            Some(folder) => Error::new(error.kind(), format_args!("in {folder:?}, {error}")),
            None => error,
        })
    }
}
