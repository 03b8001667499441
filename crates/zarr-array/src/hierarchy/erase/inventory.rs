//! Sorting what is stored at a site into what belongs to the node there, and other files.
//!
//! A node has its documents in any format, the chunks that those name, and zarrkit's own files in
//! its folders. A group also has the nodes directly in it. Of a link, only the link can belong.

use std::collections::{BTreeMap, BTreeSet};

use zarr_json::Report;
use zarr_meta::{Format, NodeKind, NodePath};

use super::BATCH;
use super::entries::{Entry, EntryKind, check_writable};
use super::owned::{OwnedKeys, deletion_turn};
use crate::hierarchy::Site;
use crate::{Error, ErrorKind, Result};

/// What is stored at a site, sorted into what belongs to the node there and what does not.
#[derive(Debug)]
pub struct Inventory {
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
struct FolderDocuments {
    owned: OwnedKeys,
    is_array: bool,
    is_group: bool,
}

impl Inventory {
    /// What is at `site`, which is to make way for `new`. A file or node that `new` has too counts
    /// as the old node's. It fails if any other file is in the way, or a folder cannot be written.
    pub async fn take(site: &Site, new: &OwnedKeys) -> Result<Self> {
        Self::take_with(site, OwnedKeys::default(), new, u64::MAX).await
    }

    /// As [`take`](Self::take), where some keys are known to be `owned`. It fails once it needs more
    /// than `room` bytes of memory.
    pub async fn take_with(
        site: &Site,
        owned: OwnedKeys,
        new: &OwnedKeys,
        room: u64,
    ) -> Result<Self> {
        site.check_not_linked()?;
        let is_draft = match site.is_in_draft_store().await {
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
            inventory.read_draft_nodes().await?;
        } else {
            inventory.read_nodes(new).await?;
        }
        inventory.sort_entries(new).await?;
        Ok(inventory)
    }

    /// The files, links and folders that stay, with each folder after its contents.
    pub fn others(&self) -> &[Entry] {
        &self.others
    }

    /// The node's keys, and those of the other files.
    pub fn into_all_keys(mut self) -> OwnedKeys {
        let files = self.others.into_iter().filter(|entry| entry.kind != EntryKind::Folder);
        files.for_each(|file| self.owned.add_file(file.key));
        self.owned
    }

    /// The arrays among its nodes.
    pub fn arrays(&self) -> impl ExactSizeIterator<Item = Site> {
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

    async fn read_nodes(&mut self, new: &OwnedKeys) -> Result<()> {
        let (base, mut documents, mut links) = (self.base.clone(), Vec::new(), Vec::new());
        let mut entries = base.entries();
        while let Some(entry) = entries.next_entry().await? {
            let (folder, name) = entry.key.rsplit_once('/').unwrap_or(("", &entry.key));
            let mut known = OwnedKeys::DOCUMENTS.into_iter().chain([OwnedKeys::RECORD]);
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
        OwnedKeys::DOCUMENTS.into_iter().for_each(|name| self.owned.add_file(name));
        let mut groups = BTreeSet::new();
        let folders: Vec<_> = documents.chunk_by(|a, b| a.0 == b.0).collect();
        for batch in folders.chunks(BATCH) {
            let node = |documents: &&[(NodePath, &'static str)]| {
                (self.node(&documents[0].0), documents.iter().map(|(_, name)| *name).collect())
            };
            let nodes: Vec<(Site, Vec<_>)> = batch.iter().map(node).collect();
            let readings = base.look_up(nodes, |(site, names)| read(site, names)).await;
            for (path, reading) in batch.iter().map(|documents| &documents[0].0).zip(readings) {
                if path.parent().is_none_or(|parent| groups.contains(&parent)) || new.has_node(path)
                {
                    let FolderDocuments { owned, is_array, is_group } = reading?;
                    self.owned.merge(&path.key(""), &owned);
                    self.arrays.extend(is_array.then(|| path.clone()));
                    groups.extend(is_group.then(|| path.clone()));
                }
            }
        }
        for link in links {
            let path = NodePath::from_key(&link)?;
            let is_in_group = path.parent().is_some_and(|parent| groups.contains(&parent));
            if is_in_group && self.node(&path).holds_node().await.unwrap_or(false) {
                self.owned.add_file(link);
            }
        }
        Ok(())
    }

    async fn read_draft_nodes(&mut self) -> Result<()> {
        self.owned = OwnedKeys::recorded_at(&self.site).await?.unwrap_or_default();
        if self.site.path.is_root() {
            self.owned.add_file(zarr_meta::DraftEntryPoint::KEY);
        }
        if let Some(key) = Format::Draft.consolidated_key(&self.site.path) {
            self.owned.add_file(key);
        }
        let mut entries = self.base.entries();
        while let Some(Entry { key, .. }) = entries.next_entry().await? {
            let Some((path, kind)) = Format::Draft.parse_document_key(&key) else { continue };
            if path.relative_to(&self.site.path).is_none() {
                continue;
            }
            if kind == Some(NodeKind::Array) {
                if let Some(json) =
                    readable(self.base.read_json(&key, &mut Report::default()).await)?
                {
                    self.owned.add_chunks(&path, Format::Draft, &json);
                }
                self.arrays.insert(path);
            }
            self.owned.add_file(key);
        }
        Ok(())
    }

    async fn sort_entries(&mut self, new: &OwnedKeys) -> Result<()> {
        let (base, mut last_checked) = (self.base.clone(), None::<String>);
        let root = base.directory();
        let mut check = |folder: &str| match &root {
            Some(root) if last_checked.as_deref() != Some(folder) => {
                check_writable(&root.join(last_checked.insert(folder.to_owned())))
            }
            _ => Ok(()),
        };
        let mut entries = base.entries();
        while let Some(entry) = entries.next_entry().await? {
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
        None if OwnedKeys::DOCUMENTS.contains(&name) || name == OwnedKeys::JOURNAL => {
            NodePath::from_key(folder).ok()
        }
        None => None,
    }
}

/// Reads the documents at `site` that have these `names`.
async fn read(site: Site, names: Vec<&'static str>) -> Result<FolderDocuments> {
    let (mut reading, here) = (FolderDocuments::default(), NodePath::root());
    let site = &site;
    let json = |name| async move {
        readable(site.read_json(&site.path.key(name), &mut Report::default()).await)
    };
    for &name in &names {
        reading.owned.add_file(name);
        match name {
            ".zgroup" => reading.is_group = true,
            ".zarray" => {
                reading.is_array = true;
                json(name).await?.inspect(|json| reading.owned.add_chunks(&here, Format::V2, json));
            }
            "zarr.json" => {
                let Some(json) = json(name).await? else { continue };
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
                let Some(consolidated) = readable(site.read_consolidated(Format::V2).await)? else {
                    continue;
                };
                reading.is_group = true;
                consolidated
                    .nodes
                    .iter()
                    .for_each(|(path, node)| reading.owned.add_node(path, node));
            }
            OwnedKeys::RECORD => {
                OwnedKeys::recorded_at(site).await?.inspect(|owned| reading.owned.merge("", owned));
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
    pub fn check_not_linked(&self) -> Result<()> {
        let Some(link) = self.first_link() else { return Ok(()) };
        let message = format!(
            "{} is a symbolic link, and nothing is deleted through one: remove the link, or give \
             the path that it leads to",
            link.path
        );
        Err(Error::new(ErrorKind::AlreadyExists, message))
    }
}
