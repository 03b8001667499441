//! Checking every node, and listing what to write and delete.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use zarr_array::hierarchy::Site;
use zarr_array::schedule::BlockOn;
use zarr_array::{Error, Result};
use zarr_meta::{Consolidated, Format, NodeDocument, NodeKind, NodePath};

use super::original::OriginalDocuments;
use super::readers::LostReaders;
use super::refusal::{self, Refusals};
use super::{MigrationPlan, Migrator};
use crate::consolidate::{Documents, Folder, consolidated_bytes, survey};
use crate::convert::ome::OmeConversion;

type Folders = BTreeMap<NodePath, Folder>;

impl Migrator {
    /// Checks every node, and changes nothing.
    ///
    /// If any cannot be migrated, the error names each, with the reason and the way round it. Its
    /// kind is [`Unsupported`](zarr_array::ErrorKind::Unsupported) for what version 3 cannot express,
    /// and [`AlreadyExists`](zarr_array::ErrorKind::AlreadyExists) for want of [`prefer`](Self::prefer).
    pub fn plan(self) -> Result<MigrationPlan> {
        let top = self.location.clone().open_to_edit()?;
        let folders = self.folders(&top);
        if !folders.as_ref().is_ok_and(|all| all.values().any(|folder| folder.holds_node()))
            && let Some(references) = top.detect().block_on()?
        {
            references.store().refuse_virtual()?;
        }
        let folders = folders?;
        let (mut documents, mut warnings) = (Documents::new(), Vec::new());
        let mut refusals = Refusals::default();
        let by_whole_path: BTreeMap<_, _> =
            folders.values().map(|it| (it.site.path(), it)).collect();
        let in_v2 = |path: &NodePath| by_whole_path.get(path)?.v2.document().cloned();
        let ome = OmeConversion::new(Format::V3, by_whole_path.keys().copied(), &in_v2);
        // The nodes to write, and with them every group above a version 2 node.
        let (mut changed, mut above_v2) = (BTreeSet::new(), BTreeSet::new());
        for (path, folder) in folders.iter().filter(|(_, folder)| folder.holds_node()) {
            if folder.v2.node.is_some() {
                above_v2.extend(path.ancestors());
            }
            match self.decide(folder, &ome, &mut warnings) {
                Ok(document) => {
                    if folder.v3.document().map(NodeDocument::json) != Some(document.json()) {
                        changed.insert(path.clone());
                    }
                    documents.insert(path.clone(), document);
                }
                Err(refusal) => refusals.add(refusal),
            }
        }
        refusals.into_result()?;
        // Those that go on reading version 2 are lost only when it is removed.
        let is_new = |path: &NodePath| self.remove_v2 || changed.contains(path);
        let mut lost = LostReaders::default();
        for (path, new) in documents.iter().filter(|(path, _)| is_new(path)) {
            let Folder { site, v2, .. } = &folders[path];
            v2.document().inspect(|old| lost.add(site, old, new));
        }
        warnings.extend(lost.warnings());

        for path in above_v2.iter().filter(|path| !folders[path].holds_node()) {
            let site = &folders[path].site;
            warnings
                .push(format!("{} becomes a group, since there are nodes below it", site.path()));
            documents
                .insert(path.clone(), site.implied_group(Format::V3).block_on()?.into_document());
            changed.insert(path.clone());
        }
        let nodes = documents.keys().filter(|_| self.remove_v2).map(|path| &folders[path].site);
        let deletions = deletions(nodes)?;
        let writes = writes(&folders, documents, &changed, &above_v2)?;
        if changed.contains(&NodePath::root()) {
            warnings.extend(stale_copy(&top, &folders));
        }
        let original = |document: fn(&Folder) -> Option<&NodeDocument>| {
            let of_node = |folder: &Folder| {
                let (site, document) = (folder.site.clone(), document(folder)?.clone());
                Some((site.path().clone(), OriginalDocuments { site, document }))
            };
            folders.values().filter_map(of_node).collect()
        };
        let (v2, v3) = (original(|it| it.v2.document()), original(|it| it.v3.document()));
        Ok(MigrationPlan { top, v2, v3, writes, deletions, warnings, observer: self.observer })
    }

    /// The hierarchy at `top`, unless it is no job for a migration.
    fn folders(&self, top: &Site) -> Result<Folders> {
        if self.prefer == Some(Format::Draft) {
            return Err(Error::usage("the format to prefer is 2 or 3"));
        }
        let opened = top.open_node().block_on();
        if opened.as_ref().is_ok_and(|node| node.format() == Format::Draft) {
            return Err(refusal::of_draft());
        }
        let folders = survey(top)?;
        if !folders[&NodePath::root()].holds_node() {
            let problem = "has no documents of its own; migrate the root";
            return Err(Error::usage(format_args!("{} {problem}", opened?.path())));
        }
        if self.remove_v2
            && let Some(group) = self.v2_group_above(top)?
        {
            return Err(Error::usage(format_args!(
                "without its version 2 documents, the node would be gone from the version 2 group \
                 {group}; migrate that group too"
            )));
        }
        if self.remove_v2
            && let Some((link, target)) = link_to_v2_node(top, &folders)
        {
            return Err(Error::usage(format_args!(
                "{link} is a link to {target:?}, and nothing is deleted through a link; migrate the \
                 store that it leads to with --remove-v2 first"
            )));
        }
        Ok(folders)
    }

    fn v2_group_above(&self, top: &Site) -> Result<Option<String>> {
        Ok(match top.path().parent() {
            Some(parent) => {
                top.at(parent.clone()).find_in(Format::V2).block_on()?.map(|_| parent.to_string())
            }
            None => (self.location.folder_above())
                .filter(|folder| folder.join(".zgroup").is_file())
                .map(|folder| format!("{folder:?}")),
        })
    }
}

/// A version 2 node that a link leads to outside the hierarchy, and its folder.
fn link_to_v2_node<'a>(top: &Site, folders: &'a Folders) -> Option<(&'a NodePath, PathBuf)> {
    let own = top.directory()?.canonicalize().ok()?;
    folders.values().filter(|folder| folder.v2.node.is_some()).find_map(
        |Folder { site, .. }| {
            let target = site.directory()?.canonicalize().ok()?;
            (!target.starts_with(&own)).then_some((site.path(), target))
        },
    )
}

/// Each `zarr.json` that is not yet as it should be, from the bottom up.
fn writes(
    folders: &Folders,
    mut documents: Documents,
    changed: &BTreeSet<NodePath>,
    above_v2: &BTreeSet<NodePath>,
) -> Result<Vec<(String, Vec<u8>)>> {
    // zarr-python cannot open consolidated metadata that has a node without its parent.
    let paths: BTreeSet<_> = documents.keys().cloned().collect();
    documents.retain(|path, _| path.ancestors().iter().all(|group| paths.contains(group)));

    let mut writes = Vec::new();
    for (path, document) in documents.iter().rev() {
        let Folder { site, v2, v3 } = &folders[path];
        if !changed.contains(path) && !above_v2.contains(path) {
            continue;
        }
        let is_consolidated = v3.is_consolidated || (v2.is_consolidated && changed.contains(path));
        let bytes = if is_consolidated && document.kind() == NodeKind::Group {
            consolidated_bytes(Format::V3, &documents, path)?
        } else {
            document.json().stored_text().into()
        };
        if v3.document().is_none_or(|stored| stored.json().stored_text().as_bytes() != bytes) {
            writes.push((Format::V3.document_key(site.path(), document.kind()), bytes));
        }
    }
    Ok(writes)
}

/// The version 2 documents, from the top down and with the attributes last. So a version 2 reader
/// finds a group whole or not at all.
fn deletions<'a>(nodes: impl Iterator<Item = &'a Site>) -> Result<BTreeMap<NodePath, Vec<String>>> {
    let mut deletions = BTreeMap::<_, Vec<_>>::new();
    for site in nodes {
        let copy = Format::V2.consolidated_key(site.path());
        for key in copy.into_iter().chain(Format::V2.node_keys(site.path())) {
            if site.store().size(&key).block_on()?.is_some() {
                deletions.entry(site.path().clone()).or_default().push(key);
            }
        }
    }
    Ok(deletions)
}

/// A warning if readers of `.zmetadata` have been seeing another hierarchy than is migrated.
fn stale_copy(top: &Site, folders: &Folders) -> Option<String> {
    let copy: &Consolidated = folders[&NodePath::root()].v2.copy.as_ref()?;
    let essence = |node: &NodeDocument| {
        let array = (node.kind() == NodeKind::Array).then(|| node.json().to_value());
        (array, node.attributes().to_value())
    };
    let own = |path| folders.get(path).and_then(|folder: &Folder| folder.v2.document());
    let mut paths = folders.keys().chain(copy.iter().map(|(path, _)| path));
    let stale = paths.find(|path| own(*path).map(essence) != copy.get(path).map(essence))?;
    Some(format!(
        "the consolidated metadata is out of date, first at {}; the nodes' own documents are used",
        top.path().join(stale)
    ))
}
