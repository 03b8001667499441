//! Reading a node's documents, in whichever format they are.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use xxhash_rust::xxh3::xxh3_128;
use zarr_json::{Diagnostic, Json, Report};
use zarr_meta::{
    Consolidated, DraftEntryPoint, Format, GroupMetadata, NodeDocument, NodeKind, NodePath,
};
use zarr_store::ErrorKind::PermissionDenied;
use zarr_store::{Blob, ByteRange, Bytes, Version};

use super::{FileIdentity, Node, Site};
use crate::schedule::BoxFuture;
use crate::storage::Reopenings;
use crate::storage::detect::first_found;
use crate::{Error, ErrorKind, Result, UseConsolidated};

/// Consolidated metadata, with the path of the group that it describes.
#[derive(Debug)]
pub(crate) struct ConsolidatedMetadata {
    pub(crate) base: NodePath,
    pub(crate) nodes: Consolidated,
    /// A hash of the text that it was read from, and the version that is known to have that.
    hash: u128,
    version: OnceLock<Version>,
}

type FetchedAhead = BTreeMap<String, Result<Option<Bytes>>>;

impl Site {
    /// The node here, in the format that the store turns out to have.
    pub async fn open_node(&self) -> Result<Node> {
        let consolidated = self.config().consolidated;
        let mut found = Ok(None);
        if consolidated == UseConsolidated::Always {
            found = self.find_consolidated().await;
        }
        if matches!(found, Ok(None)) {
            found = self.find().await;
        }
        let found = match found {
            Ok(None) if consolidated == UseConsolidated::WhenNeeded => {
                self.find_among_references_or(Box::pin(self.find_consolidated())).await?
            }
            Ok(Some(_)) => found?,
            Err(error) if !error.may_mean_absence() => return Err(error),
            _ => match self.find_among_references_or(Box::pin(async { Ok(None) })).await {
                Ok(None) => found?,
                // Some servers refuse whatever they lack, so the plain node's own fault says more.
                Err(error) if error.is_from_store(PermissionDenied) => {
                    return found.and(Err(error));
                }
                among_references => among_references?,
            },
        };
        found.iter().for_each(|node| node.site.store.backend().note_plain());
        let identified = |node| Node { identity: FileIdentity::of_document(&node), ..node };
        found.map(identified).ok_or_else(|| {
            let keys = [Format::V3, Format::V2]
                .map(|format| format.document_key(&self.path, NodeKind::Array));
            let [v3, v2] = keys.map(|key| zarr_json::escape(&key));
            let why = match self.store.as_virtual().map(|it| it.manifest().description()) {
                Some(what) => format!("the store is {what}, and has none there"),
                #[cfg(feature = "_remote")]
                None if self.store.is_remote() && self.config().remote.is_forbidden_missing() => {
                    format!("no {v3}, {v2} or .zgroup, unless access to the store was refused")
                }
                None => format!("no {v3}, {v2} or .zgroup"),
            };
            let message = format!("there is no array or group at {}: {why}", self.path);
            Error::new(ErrorKind::NotFound, message)
        })
    }

    /// Looks for references while the last `search` for a plain node goes on, and so takes no round
    /// trip more.
    fn find_among_references_or<'a>(
        &'a self,
        search: BoxFuture<'a, Result<Option<Node>>>,
    ) -> BoxFuture<'a, Result<Option<Node>>> {
        let among_references = async {
            let Some(site) = self.detect().await? else { return Ok(None) };
            site.open_node().await.map(Some)
        };
        Box::pin(first_found(vec![Box::pin(among_references), search]))
    }

    fn formats(&self) -> Vec<Format> {
        self.config()
            .format
            .map_or_else(|| vec![Format::V3, Format::V2, Format::Draft], |only| vec![only])
    }

    /// The node here, from its own documents.
    pub async fn find(&self) -> Result<Option<Node>> {
        for format in self.formats() {
            if (format != Format::Draft || self.is_in_draft_store().await?)
                && let Some(node) = self.find_in(format).await?
            {
                return Ok(Some(node));
            }
        }
        Ok(None)
    }

    /// The node here, from its own documents in `format`.
    pub async fn find_in(&self, format: Format) -> Result<Option<Node>> {
        let report = &mut Report::default();
        let mut document = None;
        let fetched = &mut self.fetch_ahead(format).await;
        for kind in [NodeKind::Array, NodeKind::Group] {
            let Some(json) =
                self.take_json(fetched, &format.document_key(&self.path, kind), report).await?
            else {
                // One key serves both kinds in version 3.
                if format == Format::V3 { break } else { continue }
            };
            document = match format {
                Format::V2 => {
                    let attributes =
                        self.take_json(fetched, &self.path.key(".zattrs"), report).await?;
                    Some(NodeDocument::from_v2(kind, json, attributes, report)?)
                }
                Format::Draft => Some(NodeDocument::from_draft(kind, json, report)?),
                _ if self.path.is_root() && Format::of_zarr_json(&json) == Format::Draft => None,
                _ => Some(NodeDocument::from_v3(json, report)?),
            };
            break;
        }
        if document.is_none() && format == Format::Draft && self.is_implicit_group().await? {
            document = Some(GroupMetadata::new(format).document().clone());
        }
        Ok(document.map(|document| Node::new(self.clone(), document, std::mem::take(report), None)))
    }

    /// On a remote store, both documents of a version 2 array from one round trip.
    async fn fetch_ahead(&self, format: Format) -> FetchedAhead {
        if format != Format::V2 || !self.store.is_remote() {
            return BTreeMap::new();
        }
        let keys = [".zarray", ".zattrs"].map(|name| self.path.key(name));
        let documents =
            self.look_up(keys.clone(), |key| async move { self.read_document(&key).await }).await;
        keys.into_iter().zip(documents).collect()
    }

    /// The document under `key`, parsed. What is odd about its text goes in `report`.
    pub async fn read_json(&self, key: &str, report: &mut Report) -> Result<Option<Json>> {
        self.take_json(&mut BTreeMap::new(), key, report).await
    }

    async fn take_json(
        &self,
        fetched: &mut FetchedAhead,
        key: &str,
        report: &mut Report,
    ) -> Result<Option<Json>> {
        let bytes = match fetched.remove(key) {
            Some(bytes) => bytes?,
            None => self.read_document(key).await?,
        };
        bytes.map(|bytes| self.parse_document(key, &bytes, report)).transpose()
    }

    /// Parses `bytes` as the document under `key`, within the limits.
    pub fn parse_document(&self, key: &str, bytes: &[u8], report: &mut Report) -> Result<Json> {
        const WORTH_KEEPING: std::ops::Range<usize> = 4 << 10..16 << 20;
        let last = || {
            self.store
                .backend()
                .parsed
                .try_lock()
                .ok()
                .filter(|_| WORTH_KEEPING.contains(&bytes.len()))
        };
        let is_same = |json: &Json| json.key() == key && json.stored_text().as_bytes() == bytes;
        if let Some(json) = last().and_then(|last| last.clone()).filter(is_same) {
            return Ok(json);
        }
        let noted = report.iter().count();
        let json = Json::parse(key, bytes, &self.config().limits, report)?;
        // One with remarks is parsed each time, so that each report has them.
        if let Some(mut last) = last().filter(|_| report.iter().count() == noted) {
            *last = Some(json.clone());
        }
        Ok(json)
    }

    /// The bytes under `key`, unless they are past the limit for a document.
    pub(crate) async fn read_document(&self, key: &str) -> Result<Option<Bytes>> {
        let limit = self.config().limits.metadata_bytes();
        if self.store.is_remote() {
            let whole = self.fetch(key, ByteRange::All).await?;
            return Ok(whole.map(|whole| whole.slice(key, &ByteRange::All)).transpose()?);
        }
        let mut reopenings = Reopenings::default();
        loop {
            let Some(blob) = self.store.open(key).await? else { return Ok(None) };
            let size = blob.size();
            if size > limit {
                let message =
                    format!("{size} bytes are past the limit of {limit} for one metadata document");
                let fault = Diagnostic::new(&zarr_json::rules::LIMIT_EXCEEDED, message).in_key(key);
                return Err(zarr_json::Error::from(fault).into());
            }
            let mut bytes = zarr_codecs::zeroed_vec(size as usize)
                .map_err(|error| Error::from(error).in_key(key))?;
            match blob.read_at(0, &mut bytes) {
                Err(error) if reopenings.allow(&error) => {}
                read => return Ok(read.map(|()| Some(bytes.into()))?),
            }
        }
    }

    pub(super) async fn is_in_draft_store(&self) -> Result<bool> {
        let report = &mut Report::default();
        match self.read_json(DraftEntryPoint::KEY, report).await? {
            Some(json) if Format::of_zarr_json(&json) == Format::Draft => {
                Ok(DraftEntryPoint::from_json(json, report).map(|_| true)?)
            }
            _ => Ok(false),
        }
    }

    /// In the draft, a group needs no document of its own.
    async fn is_implicit_group(&self) -> Result<bool> {
        Ok(self.path.is_root()
            || (self.store.capabilities().can_list()
                && !self.child_paths(Format::Draft).await?.is_empty()))
    }

    /// The paths below this one that may hold a node, in order.
    pub(crate) async fn child_paths(&self, format: Format) -> Result<BTreeSet<NodePath>> {
        let listing = self.store.list(&format.children_prefix(&self.path)).await?;
        let names = listing.folders().filter(|name| !super::names::is_unlisted(format, name));
        let mut paths: BTreeSet<_> = names.filter_map(|name| self.path.child(name).ok()).collect();
        if format == Format::Draft {
            paths.extend(listing.keys().filter_map(|key| Some(format.parse_document_key(key)?.0)));
        }
        Ok(paths)
    }

    /// The node here, from the consolidated metadata of the outermost group that has it.
    async fn find_consolidated(&self) -> Result<Option<Node>> {
        for base in self.paths_from_root() {
            for format in self.formats() {
                let consolidated = self.at(base.clone()).read_consolidated(format).await?;
                if let Some(node) =
                    consolidated.and_then(|consolidated| self.find_in_consolidated(&consolidated))
                {
                    return Ok(Some(node));
                }
            }
        }
        Ok(None)
    }

    pub(crate) fn find_in_consolidated(
        &self,
        consolidated: &Arc<ConsolidatedMetadata>,
    ) -> Option<Node> {
        let document = consolidated.nodes.get(&self.path.relative_to(&consolidated.base)?)?;
        Some(Node::new(
            self.clone(),
            document.clone(),
            Report::default(),
            Some(consolidated.clone()),
        ))
    }

    /// The consolidated metadata of the group here.
    pub(crate) async fn read_consolidated(
        &self,
        format: Format,
    ) -> Result<Option<Arc<ConsolidatedMetadata>>> {
        // A snapshot has every document at hand, and no commit keeps a copy of them up to date.
        #[cfg(feature = "icechunk")]
        if self.store.as_snapshot().is_some() {
            return Ok(None);
        }
        let report = &mut Report::default();
        let Some(key) = format.consolidated_key(&self.path) else { return Ok(None) };
        let Some(json) = self.read_json(&key, report).await? else { return Ok(None) };
        if format == Format::V3 && Format::of_zarr_json(&json) != format {
            return Ok(None);
        }
        let nodes = Consolidated::from_json(format, &json, report)?;
        let (base, hash) = (self.path.clone(), xxh3_128(json.stored_text().as_bytes()));
        Ok(nodes.map(|nodes| {
            Arc::new(ConsolidatedMetadata { base, nodes, hash, version: OnceLock::new() })
        }))
    }

    /// Whether the store has `consolidated` as it was read. All of its nodes share the cost of finding out.
    pub(super) async fn still_has(&self, consolidated: &ConsolidatedMetadata) -> Result<bool> {
        let key =
            consolidated.nodes.format().consolidated_key(&consolidated.base).expect("it was read");
        if let Some(known) = consolidated.version.get() {
            let now = self.fetch(&key, ByteRange::Span(0..0)).await?;
            return Ok(now.is_some_and(|now| now.version() == Some(known)));
        }
        let Some(now) = self.fetch(&key, ByteRange::All).await? else {
            return Ok(false);
        };
        let is_same = xxh3_128(&now.slice(&key, &ByteRange::All)?) == consolidated.hash;
        if let Some(version) = now.version().filter(|_| is_same) {
            _ = consolidated.version.set(version.clone());
        }
        Ok(is_same)
    }
}
