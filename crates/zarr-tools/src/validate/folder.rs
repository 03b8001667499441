//! Everything that the store has at one path: the node in each format, and the names below it.

use std::collections::BTreeSet;

use zarr_array::hierarchy::{OwnedKeys, Site};
use zarr_array::{Array, Error, Result};
use zarr_json::{Diagnostic, Json};
use zarr_meta::{Format, NodeDocument, NodeKind, NodePath, Separator};
use zarr_store::Listing;

use super::consolidated::ConsolidatedMetadata;
use super::finding::diagnostics_of;
use super::metadata::ParsedNode;
use super::strays;
use crate::rules;

/// To look for nodes in an array's folder is worth listing this many chunks.
const CHUNKS_WORTH_LISTING: u64 = 1 << 16;

pub(super) struct Folder {
    pub(super) site: Site,
    /// The node in each format that has documents here, the one that readers prefer first.
    pub(super) nodes: Vec<ParsedNode>,
    pub(super) all_consolidated: Vec<ConsolidatedMetadata>,
    /// The paths one step down that may hold nodes.
    pub(super) children: BTreeSet<NodePath>,
    /// A key that belongs to a node, though there is none here.
    pub(super) orphan: Option<String>,
    /// Problems that are not of any one node.
    pub(super) problems: Vec<Diagnostic>,
}

impl Folder {
    /// Reads and checks the documents of these formats.
    pub(super) async fn read(site: Site, formats: &[Format]) -> Self {
        let (nodes, all_consolidated, children, orphan, problems) = Default::default();
        let mut folder = Self { site, nodes, all_consolidated, children, orphan, problems };
        for &format in formats {
            // A store that fails on one key of a folder most likely fails on all of them.
            if let Err(error) = folder.read_node(format).await {
                folder.problems.extend(diagnostics_of(&error));
                folder.nodes.push(ParsedNode::new(format, None));
                break;
            }
        }
        folder
    }

    /// The error is the store's own. Faults in the documents go to the node's report.
    async fn read_node(&mut self, format: Format) -> Result<()> {
        let path = self.site.path().clone();
        let mut node = ParsedNode::new(format, None);
        let mut documents = Vec::new();
        // One key serves both kinds in version 3.
        let kinds = [NodeKind::Array, NodeKind::Group];
        for &kind in &kinds[..if format == Format::V3 { 1 } else { 2 }] {
            let key = format.document_key(&path, kind);
            match self.site.read_json(&key, &mut node.report).await.transpose() {
                Some(Err(error)) if error.store_error().is_some() => return Err(error),
                Some(parsed) => documents.push((kind, key, node.salvage(parsed))),
                None => {}
            }
        }
        if let [_, (_, key, _)] = &documents[..] {
            let message = "the path also has the document of an array, and is read as that";
            node.report.note(Diagnostic::new(&rules::NODE_ARRAY_AND_GROUP, message).in_key(key));
        }
        let Some((kind, _, json)) = documents.into_iter().next() else {
            // Readers make do with a consolidated copy alone.
            self.read_consolidated(&mut node).await;
            self.problems.extend(node.report);
            return Ok(());
        };
        node.kind = (format != Format::V3).then_some(kind);
        if let Some(document) = self.document(&mut node, kind, json).await {
            node.check(&self.site, document).await;
        }
        if node.kind == Some(NodeKind::Group) {
            self.read_consolidated(&mut node).await;
        }
        self.nodes.push(node);
        Ok(())
    }

    async fn document(
        &self,
        node: &mut ParsedNode,
        kind: NodeKind,
        json: Option<Json>,
    ) -> Option<NodeDocument> {
        let document = match node.format.attributes_key(self.site.path()) {
            Some(key) => {
                // Bad attributes do not keep the main document from being checked, nor the reverse.
                let attributes = self.site.read_json(&key, &mut node.report).await;
                let attributes = node.salvage(attributes).flatten();
                let json = json?;
                NodeDocument::from_v2(kind, json.clone(), attributes, &mut node.report).or_else(
                    |faults| {
                        node.report.extend(faults.diagnostics().iter().cloned());
                        NodeDocument::from_v2(kind, json, None, &mut node.report)
                    },
                )
            }
            None if node.format == Format::V3 => NodeDocument::from_v3(json?, &mut node.report),
            None => NodeDocument::from_draft(kind, json?, &mut node.report),
        };
        node.salvage(document)
    }

    async fn read_consolidated(&mut self, node: &mut ParsedNode) {
        let json = match (node.format, node.format.consolidated_key(self.site.path())) {
            (Format::V3, _) => node.document.as_ref().map(|document| document.json().clone()),
            (_, Some(key)) => {
                let json = self.site.read_json(&key, &mut node.report).await;
                node.salvage(json).flatten()
            }
            (_, None) => None,
        };
        let Some(json) = json else { return };
        let consolidated =
            ConsolidatedMetadata::new(node.format, self.site.path(), json, &mut node.report);
        self.all_consolidated.extend(node.salvage(consolidated).flatten());
    }

    /// Looks for what lies below, if the store can list its keys. `format` is any that it may have.
    pub(super) async fn list(&mut self, format: Format) {
        let array = self.nodes.first().and_then(|node| node.array.as_ref());
        if !self.site.store().capabilities().can_list() || array.is_some_and(is_costly_to_list) {
            match self
                .site
                .store()
                .size(&self.site.path().key(OwnedKeys::JOURNAL))
                .await
                .map_err(Error::from)
            {
                Ok(Some(_)) => self.note_journal(),
                // Web servers often refuse any name that starts with a period.
                Err(error) if !error.is_from_store(zarr_store::ErrorKind::PermissionDenied) => {
                    self.problems.extend(diagnostics_of(&error))
                }
                _ => {}
            }
            return;
        }
        match self.site.store().list(&format.children_prefix(self.site.path())).await {
            Ok(listing) => self.take_in(&listing, format),
            Err(error) => self.problems.extend(diagnostics_of(&error.into())),
        }
    }

    fn note_journal(&mut self) {
        let path = self.site.path();
        let message = format!("a copy to {path} has been started and not finished");
        let found = Diagnostic::new(&rules::COPY_UNFINISHED, message);
        self.problems.push(found.in_key(&path.key(OwnedKeys::JOURNAL)));
    }

    fn take_in(&mut self, listing: &Listing, format: Format) {
        if listing.entries().iter().any(|entry| entry.name() == OwnedKeys::JOURNAL) {
            self.note_journal();
        }
        let holds_chunks = |name: &str| match self.nodes.first() {
            Some(ParsedNode { array: Some(array), .. }) => {
                has_nested_keys(array) && strays::is_chunk_like(name)
            }
            Some(node) => node.kind == Some(NodeKind::Array) && strays::is_chunk_like(name),
            None => false,
        };
        let names = listing.folders().filter(|name| format == Format::Draft || !holds_chunks(name));
        self.children = names.flat_map(|name| self.site.path().child(name)).collect();
        if format == Format::Draft {
            let documents = listing.keys().filter_map(|key| format.parse_document_key(key));
            self.children.extend(documents.map(|(path, _)| path));
        } else if self.nodes.is_empty() {
            let belongs_to_node = |name: &str| name == ".zattrs" || strays::is_chunk_like(name);
            let orphan = listing.entries().iter().find(|entry| belongs_to_node(entry.name()));
            self.orphan = orphan.map(|entry| entry.key().to_owned());
        }
    }
}

fn has_nested_keys(array: &Array) -> bool {
    array.metadata().key_encoding().separator() == Separator::Slash
}

/// Whether the array's own folder may have a great many names directly in it.
fn is_costly_to_list(array: &Array) -> bool {
    let (metadata, grid) = (array.metadata(), array.metadata().grid());
    let names = match metadata.key_encoding() {
        zarr_meta::ChunkKeyEncoding::V2(Separator::Slash) => grid.cell_counts().first().copied(),
        _ if has_nested_keys(array) || metadata.format() == Format::Draft => None,
        _ => Some(grid.chunk_count().unwrap_or(u64::MAX)),
    };
    names.is_some_and(|names| names > CHUNKS_WORTH_LISTING)
}
