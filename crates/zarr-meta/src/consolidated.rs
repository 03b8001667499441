//! Consolidated metadata: zarr-python's `.zmetadata` for version 2 and the draft, and version 3's
//! [inline form](https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#additional-fields).

use std::collections::BTreeMap;

use zarr_json::{Diagnostic, Json, Report, Result, all, collect_all, quote};

use crate::{
    DraftEntryPoint, Format, NodeDocument, NodeKind, NodePath,
    members::{self, read, to_json},
    rules,
};

/// The member of a version 3 group that holds its consolidated metadata.
pub(crate) const INLINE: &str = "consolidated_metadata";

/// The documents of a group and everything below it, kept under one key: the
/// [`Format::consolidated_key`]. Paths are relative to the group, which is itself at the root path.
#[derive(Clone, Debug)]
pub struct Consolidated {
    format: Format,
    nodes: BTreeMap<NodePath, NodeDocument>,
}

impl Consolidated {
    /// Gathers nodes, which must all be in `format`.
    pub fn new(
        format: Format,
        nodes: impl IntoIterator<Item = (NodePath, NodeDocument)>,
    ) -> Result<Self> {
        let nodes: BTreeMap<_, _> = nodes.into_iter().collect();
        if let Some((path, node)) = nodes.iter().find(|(_, node)| node.format() != format) {
            let found = node.format();
            return Err(format.lacks(format_args!(
                "consolidated metadata for {path}, which is in format {found}"
            )));
        }
        Ok(Self { format, nodes })
    }

    /// Reads the document at the [`Format::consolidated_key`], and reports every bad entry.
    /// The result is `None` for a version 3 node that has no consolidated metadata.
    pub fn from_json(format: Format, json: &Json, report: &mut Report) -> Result<Option<Self>> {
        let mut nodes = BTreeMap::new();
        if format == Format::V3 {
            let Some(entries) = inline_entries(json, &mut Report::default())? else {
                return Ok(None);
            };
            nodes.insert(
                NodePath::root(),
                NodeDocument::from_v3(json.clone(), &mut Report::default())?,
            );
            read_inline(&NodePath::root(), &entries, &mut nodes, report)?;
        } else {
            nodes.extend(read_zmetadata(format, json, report)?);
        }
        Ok(Some(Self { format, nodes }))
    }

    /// The format version.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The node at `path`.
    pub fn get(&self, path: &NodePath) -> Option<&NodeDocument> {
        self.nodes.get(path)
    }

    /// Every node, each after its ancestors.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&NodePath, &NodeDocument)> {
        self.nodes.iter()
    }

    /// The nodes directly below `path`, sorted by name.
    pub fn children(
        &self,
        path: &NodePath,
    ) -> impl Iterator<Item = (&NodePath, &NodeDocument)> + use<'_> {
        let prefix = path.key("");
        let depth = path.names().count() + 1;
        self.nodes
            .range(NodePath::bound(prefix.clone())..)
            .take_while(move |(path, _)| path.as_str().starts_with(&prefix))
            .filter(move |(path, _)| path.names().count() == depth)
    }

    /// Adds or replaces the node at `path`, which must be in the same format.
    pub fn insert(&mut self, path: NodePath, node: NodeDocument) -> Result<()> {
        self.nodes.extend(Self::new(self.format, [(path, node)])?.nodes);
        Ok(())
    }

    /// Removes the node at `path` and everything below it.
    pub fn remove(&mut self, path: &NodePath) {
        let prefix = path.key("");
        self.nodes.retain(|other, _| other != path && !other.as_str().starts_with(&prefix));
    }

    /// The value to store under the [`Format::consolidated_key`]. In version 3 that is the group's
    /// own document, so the group must be among the nodes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let json = if self.format == Format::V3 { self.to_inline()? } else { self.to_zmetadata() };
        Ok(json.stored_text().into())
    }

    fn to_zmetadata(&self) -> Json {
        let entry_point = (self.format == Format::Draft)
            .then(|| (DraftEntryPoint::KEY.to_owned(), DraftEntryPoint::default().json().clone()));
        let entries = self.nodes.iter().flat_map(|(path, node)| node.keyed_json(path));
        Json::object([
            ("zarr_consolidated_format", to_json(1)),
            ("metadata", Json::object(entries.chain(entry_point))),
        ])
    }

    fn to_inline(&self) -> Result<Json> {
        let root = self.get(&NodePath::root()).filter(|root| root.kind() == NodeKind::Group);
        let root = root.ok_or_else(|| {
            Diagnostic::new(
                &rules::CONSOLIDATED_METADATA,
                "only a group can hold consolidated metadata",
            )
        })?;
        let entries = self.nodes.iter().skip(1);
        let entries = entries.map(|(path, node)| (path.as_str(), inline_entry(node)));
        Ok(root.json().with_member(INLINE, inline(Json::object(entries))))
    }
}

fn inline(entries: Json) -> Json {
    let kind = ("kind", to_json("inline"));
    Json::object([kind, ("must_understand", to_json(false)), ("metadata", entries)])
}

pub(crate) fn inline_entry(node: &NodeDocument) -> Json {
    match node.kind() {
        NodeKind::Array => node.json().clone(),
        // zarr-python takes a child group to be complete only if it has this marker.
        NodeKind::Group => node.json().with_member(INLINE, inline(members::empty_object())),
    }
}

/// The `metadata` object of a version 3 group's consolidated metadata, if it has any that is known.
pub(crate) fn inline_entries(group: &Json, report: &mut Report) -> Result<Option<Json>> {
    let Some(json) = group.get(INLINE) else { return Ok(None) };
    if json.is_null() {
        report.note(json.diagnose(&rules::CONSOLIDATED_NULL, "null is read as if it were absent"));
        return Ok(None);
    }
    let kind = json.required("kind")?;
    if kind.as_str() != Some("inline") {
        let what = format!("kind of consolidated metadata {}", kind.describe());
        return members::skip(&json, &what, &rules::MUST_UNDERSTAND, report).map(|()| None);
    }
    let entries = json.required("metadata")?;
    if entries.is_object() { Ok(Some(entries)) } else { Err(entries.expected("an object")) }
}

fn read_inline(
    base: &NodePath,
    entries: &Json,
    nodes: &mut BTreeMap<NodePath, NodeDocument>,
    report: &mut Report,
) -> Result<()> {
    collect_all(entries.members()?.into_iter().map(|(name, json)| {
        let path =
            NodePath::from_key(&name).ok().filter(|path| !path.is_root()).ok_or_else(|| {
                json.diagnose(
                    &rules::CONSOLIDATED_METADATA,
                    format!("{} is not a path below the group", quote(&name)),
                )
            })?;
        let path = base.join(&path);
        let node = NodeDocument::from_v3(json.clone(), report)?;
        if let Some(nested) = inline_entries(&json, report)? {
            read_inline(&path, &nested, nodes, report)?;
        }
        nodes.insert(path, without_marker(node));
        Ok(())
    }))
    .map(drop)
}

fn read_zmetadata(
    format: Format,
    json: &Json,
    report: &mut Report,
) -> Result<Vec<(NodePath, NodeDocument)>> {
    if let Some(mark) = json.get("record_size") {
        let message = "this is no consolidated metadata, but kerchunk's references in Parquet";
        return Err(mark.diagnose(&rules::CONSOLIDATED_REFERENCES, message).into());
    }
    let version = read(json, "zarr_consolidated_format", |version| match version.as_number() {
        Some("1") => Ok(()),
        _ => {
            let message = format!("expected the version 1, found {}", version.describe());
            Err(version.diagnose(&rules::CONSOLIDATED_METADATA, message).into())
        }
    });
    let ((), entries) = all((version, json.required("metadata")))?;
    let nodes = entries.members()?.into_iter().filter_map(|(key, json)| {
        // GDAL on Windows once wrote `band\.zarray`.
        let has_backslashes = format.parse_document_key(&key).is_none();
        let slashed = if has_backslashes { key.replace('\\', "/") } else { key.clone() };
        let (path, Some(kind)) = format.parse_document_key(&slashed)? else { return None };
        if has_backslashes {
            let message = format!("the key {} is read as {}", quote(&key), quote(&slashed));
            report.note(json.diagnose(&rules::CONSOLIDATED_BACKSLASH, message));
        }
        let node = match format.attributes_key(&path) {
            Some(slashed) => {
                let beside = key.trim_end_matches(char::is_alphabetic).to_owned() + "zattrs";
                let attributes = entries.get(&slashed).or_else(|| entries.get(&beside));
                NodeDocument::from_v2(kind, json, attributes, report)
            }
            None => NodeDocument::from_draft(kind, json, report),
        };
        Some(node.map(|node| (path, without_marker(node))))
    });
    collect_all(nodes)
}

/// Drops the empty consolidated metadata with which zarr-python marks a child group. Stored as the
/// group's own document, it would hide the group's children.
fn without_marker(node: NodeDocument) -> NodeDocument {
    let json = node.json();
    if node.kind() == NodeKind::Array || json.get(INLINE).is_none() {
        return node;
    }
    let key = format!("{}#{}", json.key(), json.pointer());
    node.with_json(json.without_member(INLINE).to_document(&key))
}
