//! Sorting what is stored at a site into what belongs to the node there, and other files.
//!
//! A node has its documents in any format, the chunks that those name, and zarrkit's own files in
//! its folders. A group also has the nodes directly in it. Of a link, only the link can belong.

use std::collections::{BTreeMap, BTreeSet};

use zarr_json::Report;
use zarr_meta::{Format, NodeKind, NodePath};

use super::BATCH;
use super::entries::{Entry, EntryKind, check_writable};
use super::owned::{DOCUMENTS, OwnedKeys, deletion_turn};
use crate::hierarchy::Site;
use crate::{Error, ErrorKind, Result};

/// The file that marks an unfinished copy.
pub(crate) const JOURNAL: &str = ".zarrkit-copy.json";

#[derive(Debug)]
pub(crate) struct Inventory {
    pub(super) site: Site,
    /// Where keys and paths start from. The draft keeps a node's keys outside its folder.
    pub(super) base: Site,
    pub(super) owned: OwnedKeys,
    /// The stored documents with their nodes, by depth and then in the order of deleting.
    pub(super) documents: BTreeMap<usize, Vec<(NodePath, String)>>,
    pub(super) arrays: BTreeSet<NodePath>,
    others: Vec<Entry>,
    /// How much more memory it may take.
    room: u64,
}

/// What one folder's documents say.
#[derive(Default)]
struct Reading {
    owned: OwnedKeys,
    is_array: bool,
    is_group: bool,
}

impl Inventory {
    /// What is at `site`, which is to make way for `new`. A file or node that `new` has too counts
    /// as the old node's. It fails if any other file is in the way, or a folder cannot be written.
    pub(crate) fn take(site: &Site, new: &OwnedKeys) -> Result<Self> {
        Self::take_within(site, new, u64::MAX)
    }

    /// As [`take`](Self::take), but it fails once it needs more than `room` bytes of memory.
    pub(crate) fn take_within(site: &Site, new: &OwnedKeys, room: u64) -> Result<Self> {
        Self::take_with(site, OwnedKeys::default(), new, room)
    }

    /// As [`take_within`](Self::take_within), where some keys are known to be `owned`.
    pub(crate) fn take_with(
        site: &Site,
        owned: OwnedKeys,
        new: &OwnedKeys,
        room: u64,
    ) -> Result<Self> {
        site.check_not_linked()?;
        let is_draft = match site.is_in_draft_store() {
            Err(error) if error.kind() != ErrorKind::Store => false,
            is_draft => is_draft?,
        };
        let mut inventory = Self {
            site: site.clone(),
            base: if is_draft { site.at(NodePath::root()) } else { site.clone() },
            owned,
            documents: BTreeMap::new(),
            arrays: BTreeSet::new(),
            others: Vec::new(),
            room,
        };
        if is_draft {
            inventory.read_draft_nodes()?;
        } else {
            inventory.read_nodes(new)?;
        }
        inventory.sort_entries(new)?;
        Ok(inventory)
    }

    /// The files, links and folders that stay, with each folder after its contents.
    pub(crate) fn others(&self) -> &[Entry] {
        &self.others
    }

    /// The node's keys, and those of the other files.
    pub(crate) fn into_all_keys(mut self) -> OwnedKeys {
        let files = self.others.into_iter().filter(|entry| entry.kind != EntryKind::Folder);
        files.for_each(|file| self.owned.add_file(file.key));
        self.owned
    }

    pub(crate) fn arrays(&self) -> impl ExactSizeIterator<Item = Site> {
        self.arrays.iter().map(|path| self.node(path))
    }

    pub(super) fn node(&self, path: &NodePath) -> Site {
        self.base.at(self.base.path.join(path))
    }

    pub(super) fn owns(&self, entry: &Entry) -> bool {
        match entry.reserved_in() {
            Some("") => self.base.path == self.site.path,
            Some(folder) => self.owned.passes_through(folder),
            None => match entry.kind {
                EntryKind::File => self.owned.contains(&entry.key),
                EntryKind::Link => {
                    self.owned.contains(&entry.key) || self.owned.passes_through(&entry.key)
                }
                EntryKind::Folder => self.owned.passes_through(&entry.key),
            },
        }
    }

    /// Counts the memory for a document, or another file, under `key`.
    fn count(&mut self, key: &str) -> Result<()> {
        const OVERHEAD: usize = 320;
        const COPIES: usize = 5;
        let message = "the list of what is to be replaced needs more memory than --max-memory \
                       leaves: raise it, or replace a group at a time";
        let left = self.room.checked_sub((OVERHEAD + COPIES * key.len()) as u64);
        self.room = left.ok_or_else(|| Error::new(ErrorKind::TooLarge, message))?;
        Ok(())
    }

    fn read_nodes(&mut self, new: &OwnedKeys) -> Result<()> {
        let (base, mut documents, mut links) = (self.base.clone(), Vec::new(), Vec::new());
        for entry in base.entries() {
            let entry = entry?;
            let (folder, name) = entry.key.rsplit_once('/').unwrap_or(("", &entry.key));
            let mut known = DOCUMENTS.into_iter().chain([OwnedKeys::RECORD]);
            match known.find(|known| *known == name) {
                _ if entry.kind == EntryKind::Folder => {}
                _ if entry.reserved_in().is_some_and(|within| within != folder) => {}
                Some(name) => {
                    self.count(&entry.key)?;
                    documents.push((NodePath::from_key(folder)?, name));
                }
                None if entry.kind == EntryKind::Link => links.push(entry.key),
                None => {}
            }
        }
        documents.sort_unstable();
        // In a bucket, another process may be storing a node here just now.
        DOCUMENTS.into_iter().for_each(|name| self.owned.add_file(name));
        let mut groups = BTreeSet::new();
        let folders: Vec<_> = documents.chunk_by(|a, b| a.0 == b.0).collect();
        for batch in folders.chunks(BATCH) {
            let readings = base.look_up(batch, |documents| {
                let names: Vec<_> = documents.iter().map(|(_, name)| *name).collect();
                read(&self.node(&documents[0].0), &names)
            });
            for (path, reading) in batch.iter().map(|documents| &documents[0].0).zip(readings) {
                if path.parent().is_none_or(|parent| groups.contains(&parent)) || new.has_node(path)
                {
                    let Reading { owned, is_array, is_group } = reading?;
                    self.owned.merge(&path.key(""), &owned);
                    self.arrays.extend(is_array.then(|| path.clone()));
                    groups.extend(is_group.then(|| path.clone()));
                }
            }
        }
        for link in links {
            let path = NodePath::from_key(&link)?;
            let is_in_group = path.parent().is_some_and(|parent| groups.contains(&parent));
            if is_in_group && self.node(&path).holds_node().unwrap_or(false) {
                self.owned.add_file(link);
            }
        }
        Ok(())
    }

    fn read_draft_nodes(&mut self) -> Result<()> {
        self.owned = OwnedKeys::recorded_at(&self.site)?.unwrap_or_default();
        if self.site.path.is_root() {
            self.owned.add_file(zarr_meta::DraftEntryPoint::KEY);
        }
        if let Some(key) = Format::Draft.consolidated_key(&self.site.path) {
            self.owned.add_file(key);
        }
        for entry in self.base.entries() {
            let key = entry?.key;
            let Some((path, kind)) = Format::Draft.parse_document_key(&key) else { continue };
            if path.relative_to(&self.site.path).is_none() {
                continue;
            }
            if kind == Some(NodeKind::Array) {
                if let Some(json) = readable(self.base.read_json(&key, &mut Report::default()))? {
                    self.owned.add_chunks(&path, Format::Draft, &json);
                }
                self.arrays.insert(path);
            }
            self.owned.add_file(key);
        }
        Ok(())
    }

    fn sort_entries(&mut self, new: &OwnedKeys) -> Result<()> {
        let (base, mut last_checked) = (self.base.clone(), None::<String>);
        let root = base.directory();
        let mut check = |folder: &str| match &root {
            Some(root) if last_checked.as_deref() != Some(folder) => {
                check_writable(&root.join(last_checked.insert(folder.to_owned())))
            }
            _ => Ok(()),
        };
        for entry in base.entries() {
            let entry = entry?;
            let is_folder = entry.kind == EntryKind::Folder;
            if !is_folder && new.has_file(&entry.key) {
                self.owned.add_file(&entry.key);
            }
            if !self.owns(&entry) {
                if !is_folder || new.contains(&entry.key) {
                    new.check_spares(&entry.key)?;
                } else if new.passes_through(&entry.key) {
                    check(&entry.key)?;
                }
                self.count(&entry.key)?;
                self.others.push(entry);
                continue;
            }
            check(entry.key.rsplit_once('/').map_or("", |(folder, _)| folder))?;
            if let Some(node) = described_by(&entry.key).filter(|_| !is_folder) {
                self.documents.entry(node.names().count()).or_default().push((node, entry.key));
            }
        }
        for level in self.documents.values_mut() {
            level.sort_unstable_by(|(a, a_key), (b, b_key)| {
                a.cmp(b).then_with(|| deletion_turn(a_key).cmp(&deletion_turn(b_key)))
            });
        }
        Ok(())
    }
}

/// The node that has `key` as a document.
fn described_by(key: &str) -> Option<NodePath> {
    let (folder, name) = key.rsplit_once('/').unwrap_or(("", key));
    match Format::Draft.parse_document_key(key) {
        Some((path, _)) => Some(path),
        None if DOCUMENTS.contains(&name) || name == JOURNAL => NodePath::from_key(folder).ok(),
        None => None,
    }
}

/// Reads the documents at `site` that have these `names`.
fn read(site: &Site, names: &[&str]) -> Result<Reading> {
    let (mut reading, here) = (Reading::default(), NodePath::root());
    let json = |name| readable(site.read_json(&site.path.key(name), &mut Report::default()));
    for &name in names {
        reading.owned.add_file(name);
        match name {
            ".zgroup" => reading.is_group = true,
            ".zarray" => {
                reading.is_array = true;
                json(name)?.inspect(|json| reading.owned.add_chunks(&here, Format::V2, json));
            }
            "zarr.json" => {
                let Some(json) = json(name)? else { continue };
                match json.get("node_type").as_ref().and_then(|kind| kind.as_str()) {
                    Some("group") => reading.is_group = true,
                    Some("array") => {
                        reading.is_array = true;
                        reading.owned.add_chunks(&here, Format::V3, &json);
                    }
                    _ => {}
                }
            }
            // A store may be published with no other documents.
            ".zmetadata" if !names.contains(&".zgroup") => {
                let Some(catalog) = readable(site.read_catalog(Format::V2))? else { continue };
                reading.is_group = true;
                catalog.nodes.iter().for_each(|(path, node)| reading.owned.add_node(path, node));
            }
            OwnedKeys::RECORD => {
                OwnedKeys::recorded_at(site)?.inspect(|owned| reading.owned.merge("", owned));
            }
            _ => {}
        }
    }
    Ok(reading)
}

/// A document that cannot be parsed names nothing for certain.
fn readable<T>(read: Result<Option<T>>) -> Result<Option<T>> {
    match read {
        Err(error) if error.kind() == ErrorKind::Invalid => Ok(None),
        read => read,
    }
}

impl Site {
    /// Refuses a place that is reached through a link, and so may be in someone else's store.
    pub(crate) fn check_not_linked(&self) -> Result<()> {
        let Some(link) = self.first_link() else { return Ok(()) };
        let message = format!(
            "{} is a symbolic link, and nothing is deleted through one: remove the link, or give \
             the path that it leads to",
            link.path
        );
        Err(Error::new(ErrorKind::AlreadyExists, message))
    }
}
