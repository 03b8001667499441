//! A node's documents, before anything but its kind and attributes is understood.

use zarr_json::{Json, Limits, Report, Result, all};

use crate::{
    Format, NodeKind, NodePath,
    members::{self, DRAFT_FILTERS},
    rules,
};

/// The stored JSON of one node, of which only the kind and attributes have been checked.
///
/// That is enough to list, annotate or copy a node whose data type, grid or transformer is unknown.
/// [`array`](Self::array) and [`group`](Self::group) check the rest.
#[derive(Clone, Debug)]
pub struct NodeDocument {
    format: Format,
    kind: NodeKind,
    json: Json,
    /// Version 2's `.zattrs`.
    attributes_json: Option<Json>,
    attributes: Json,
}

impl NodeDocument {
    /// Parses the node at `path`, if there is one. `get` gives the value of any of the
    /// [`Format::node_keys`].
    pub fn from_stored<B: AsRef<[u8]>>(
        format: Format,
        path: &NodePath,
        mut get: impl FnMut(&str) -> Option<B>,
        limits: &Limits,
        report: &mut Report,
    ) -> Result<Option<Self>> {
        let mut parse =
            |key: String| get(&key).map(|bytes| Json::parse(&key, bytes.as_ref(), limits, report));
        let kinds = match format {
            Format::V3 => &[NodeKind::Array][..], // One key serves both kinds.
            _ => &[NodeKind::Array, NodeKind::Group],
        };
        let found =
            kinds.iter().find_map(|&kind| Some((kind, parse(format.document_key(path, kind))?)));
        let Some((kind, json)) = found else { return Ok(None) };
        let (json, attributes) =
            all((json, format.attributes_key(path).and_then(parse).transpose()))?;
        Ok(Some(match format {
            Format::V2 => Self::from_v2(kind, json, attributes, report)?,
            Format::V3 => Self::from_v3(json, report)?,
            Format::Draft => Self::from_draft(kind, json, report)?,
        }))
    }

    /// Takes a parsed `.zarray` or `.zgroup`, and any `.zattrs`.
    pub fn from_v2(
        kind: NodeKind,
        json: Json,
        attributes_json: Option<Json>,
        report: &mut Report,
    ) -> Result<Self> {
        let ((), attributes) = all((
            members::zarr_format(&json, 2, report),
            attributes_in(attributes_json.clone(), report),
        ))?;
        Ok(Self { format: Format::V2, kind, json, attributes_json, attributes })
    }

    /// Takes a parsed `zarr.json`.
    pub fn from_v3(json: Json, report: &mut Report) -> Result<Self> {
        require_object(&json)?;
        let ((), kind, attributes) = all((
            members::zarr_format(&json, 3, report),
            members::read(&json, "node_type", |name| {
                members::one_of(name, &rules::NODE_TYPE, &NodeKind::NAMES)
            }),
            attributes_in(json.get("attributes"), report),
        ))?;
        Ok(Self { format: Format::V3, kind, json, attributes_json: None, attributes })
    }

    /// Takes a parsed `.array.json` or `.group.json` of the draft.
    pub fn from_draft(kind: NodeKind, json: Json, report: &mut Report) -> Result<Self> {
        require_object(&json)?;
        let mut attributes = attributes_in(json.get("attributes"), report)?;
        if kind == NodeKind::Array && attributes.get(DRAFT_FILTERS).is_some() {
            attributes = attributes.without_member(DRAFT_FILTERS).to_document("");
        }
        Ok(Self { format: Format::Draft, kind, json, attributes_json: None, attributes })
    }

    /// A node with no attributes, from a document that this crate has composed.
    pub(crate) fn composed(format: Format, kind: NodeKind, json: Json) -> Self {
        Self { format, kind, json, attributes_json: None, attributes: members::empty_object() }
    }

    /// The format version.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Whether this is an array or a group.
    pub fn kind(&self) -> NodeKind {
        self.kind
    }

    /// The main document.
    pub fn json(&self) -> &Json {
        &self.json
    }

    /// The attributes, which are always an object. A draft array's filters are not among them.
    pub fn attributes(&self) -> &Json {
        &self.attributes
    }

    /// This node with all its attributes replaced by the members of an object.
    ///
    /// To change some and keep the exact text of the rest, start from
    /// [`attributes`](Self::attributes) and use [`Json::with_members`].
    pub fn with_attributes(&self, attributes: impl Into<Json>) -> Result<Self> {
        let attributes = require_attributes(attributes.into())?;
        let mut node = self.clone();
        match (self.format, self.kind) {
            (Format::V2, _) => node.attributes_json = Some(attributes.to_document("")),
            (Format::Draft, NodeKind::Array) => {
                if attributes.get(DRAFT_FILTERS).is_some() {
                    return Err(self.format.lacks("an array attribute called \"filters\""));
                }
                let stored =
                    attributes.with_members([(DRAFT_FILTERS, members::draft_filters(&self.json))]);
                node.json = self.json.with_member("attributes", stored);
            }
            _ => node.json = self.json.with_member("attributes", attributes.clone()),
        }
        Ok(Self { attributes, ..node })
    }

    /// This node with another main document that has the same attributes.
    /// These documents with `change` applied to each codec, however deeply it is nested, if that
    /// changes any. It gives `None` for a codec that is to stay.
    pub fn with_codecs(&self, change: &dyn Fn(&Json) -> Option<Json>) -> Option<Self> {
        let json = self.json();
        let changed = |name| Some((name, Some(with_codecs(&json.get(name)?, change)?)));
        let members: Vec<_> =
            ["codecs", "filters", "compressor"].into_iter().filter_map(changed).collect();
        (!members.is_empty()).then(|| self.with_json(json.with_members(members)))
    }

    pub(crate) fn with_json(&self, json: Json) -> Self {
        Self { json, ..self.clone() }
    }

    /// The keys and values that store this node at `path`. Unedited, they are the bytes that were read.
    ///
    /// Write them in order: the last one makes the node exist.
    pub fn documents(&self, path: &NodePath) -> Vec<(String, Vec<u8>)> {
        self.keyed_json(path).map(|(key, json)| (key, json.stored_text().into())).collect()
    }

    pub(crate) fn keyed_json(
        &self,
        path: &NodePath,
    ) -> impl Iterator<Item = (String, Json)> + use<> {
        let attributes = self.format.attributes_key(path).zip(self.attributes_json.clone());
        attributes
            .into_iter()
            .chain([(self.format.document_key(path, self.kind), self.json.clone())])
    }
}

fn require_object(json: &Json) -> Result<()> {
    if json.is_object() { Ok(()) } else { Err(json.expected("an object")) }
}

fn attributes_in(stored: Option<Json>, report: &mut Report) -> Result<Json> {
    match stored {
        Some(json) if json.is_null() => {
            report.note(json.diagnose(&rules::NULL_MEMBER, "null is read as no attributes"));
            Ok(members::empty_object())
        }
        Some(json) => require_attributes(json),
        None => Ok(members::empty_object()),
    }
}

pub(crate) fn require_attributes(json: Json) -> Result<Json> {
    if json.is_object() {
        return Ok(json);
    }
    let message = format!("expected the attributes to be an object, found {}", json.describe());
    Err(json.diagnose(&rules::ATTRIBUTES, message).into())
}

/// `json` is a codec, or a list of them.
fn with_codecs(json: &Json, change: &dyn Fn(&Json) -> Option<Json>) -> Option<Json> {
    if let Some(old) = json.as_items() {
        let new: Vec<_> = old.iter().map(|codec| with_codecs(codec, change)).collect();
        let is_changed = new.iter().any(Option::is_some);
        let merged = new.into_iter().zip(old).map(|(new, old)| new.unwrap_or(old));
        return is_changed.then(|| Json::array(merged));
    }
    change(json).or_else(|| {
        let settings = json.get("configuration")?;
        let inner = with_codecs(&settings.get("codecs")?, change)?;
        Some(json.with_member("configuration", settings.with_member("codecs", inner)))
    })
}
