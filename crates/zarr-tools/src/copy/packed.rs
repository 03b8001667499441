//! A node's documents as plain text, which takes a small part of the memory that they do parsed.

use std::collections::HashSet;
use std::sync::Arc;

use zarr_array::{Format, Limits, Result};
use zarr_json::Report;
use zarr_meta::{NodeDocument, NodeKind, NodePath};

#[derive(Clone, Debug)]
pub(super) struct PackedDocuments {
    format: Format,
    kind: NodeKind,
    main: Arc<[u8]>,
    attributes: Option<Arc<[u8]>>,
}

/// Keeps each text once. The nodes of a large hierarchy are mostly alike.
#[derive(Clone, Debug, Default)]
pub(super) struct Packer {
    texts: HashSet<Arc<[u8]>>,
    bytes: u64,
}

impl Packer {
    pub(super) fn pack(&mut self, document: &NodeDocument) -> PackedDocuments {
        let documents = document.documents(&NodePath::root()).into_iter();
        let mut texts = documents.rev().map(|(_, text)| self.share(text));
        let main = texts.next().expect("a node has a main document");
        PackedDocuments {
            format: document.format(),
            kind: document.kind(),
            main,
            attributes: texts.next(),
        }
    }

    fn share(&mut self, text: Vec<u8>) -> Arc<[u8]> {
        /// The counts, the entry in the set and the allocator's own.
        const OVERHEAD: u64 = 80;
        if let Some(known) = self.texts.get(&text[..]) {
            return known.clone();
        }
        self.bytes += text.len() as u64 + OVERHEAD;
        let text: Arc<[u8]> = text.into();
        self.texts.insert(text.clone());
        text
    }

    /// The memory that all of the texts take.
    pub(super) fn bytes(&self) -> u64 {
        self.bytes
    }
}

impl PackedDocuments {
    /// The keys and values that store the node at `path`. The last makes it exist.
    pub(super) fn documents(&self, path: &NodePath) -> Vec<(String, &[u8])> {
        let attributes = self.format.attributes_key(path).zip(self.attributes.as_deref());
        attributes.into_iter().chain([(self.key(path), &*self.main)]).collect()
    }

    /// The key of the main document of the node at `path`.
    pub(super) fn key(&self, path: &NodePath) -> String {
        self.format.document_key(path, self.kind)
    }

    pub(super) fn format(&self) -> Format {
        self.format
    }

    /// The length of its text.
    pub(super) fn bytes(&self) -> u64 {
        (self.main.len() + self.attributes.as_deref().map_or(0, <[u8]>::len)) as u64
    }

    pub(super) fn unpack(&self, path: &NodePath, limits: &Limits) -> Result<NodeDocument> {
        let documents = self.documents(path);
        let get = |key: &str| documents.iter().find(|(own, _)| own == key).map(|(_, text)| *text);
        let report = &mut Report::default();
        let document = NodeDocument::from_stored(self.format, path, get, limits, report)?;
        Ok(document.expect("it has a main document"))
    }
}
