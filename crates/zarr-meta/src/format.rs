//! The versions of Zarr, and where each keeps a node's documents and chunks:
//! [version 2](https://zarr-specs.readthedocs.io/en/latest/v2/v2.0.html#hierarchies),
//! [version 3](https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#storage).

use std::{fmt, str::FromStr};

use zarr_json::{Diagnostic, Error, Json, Result, quote};

use crate::{NodeKind, NodePath, rules};

/// A version of the Zarr format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Version 2.
    V2,
    /// Version 3.
    #[default]
    V3,
    /// The 2022 draft of version 3, as zarr-python 2 wrote it.
    Draft,
}

impl Format {
    /// Tells a version 3 `zarr.json` from the draft's entry point, which has the same key.
    pub fn of_zarr_json(document: &Json) -> Self {
        if document.get("metadata_encoding").is_some() && document.get("node_type").is_none() {
            Self::Draft
        } else {
            Self::V3
        }
    }

    /// The key of a node's main document.
    pub fn document_key(self, path: &NodePath, kind: NodeKind) -> String {
        match (self, kind) {
            (Self::V2, NodeKind::Array) => path.key(".zarray"),
            (Self::V2, NodeKind::Group) => path.key(".zgroup"),
            (Self::V3, _) => path.key("zarr.json"),
            (Self::Draft, _) if path.is_root() => format!("meta/root.{kind}.json"),
            (Self::Draft, _) => format!("meta/root/{}.{kind}.json", path.as_str()),
        }
    }

    /// The key of a node's attributes, in a format that keeps them apart.
    pub fn attributes_key(self, path: &NodePath) -> Option<String> {
        (self == Self::V2).then(|| path.key(".zattrs"))
    }

    /// Every key that may hold metadata of the node at `path`.
    pub fn node_keys(self, path: &NodePath) -> Vec<String> {
        let mut keys = vec![self.document_key(path, NodeKind::Array)];
        keys.push(self.document_key(path, NodeKind::Group));
        keys.dedup();
        keys.extend(self.attributes_key(path));
        keys
    }

    /// The node whose main document has this key, and its kind if the key tells.
    pub fn parse_document_key(self, key: &str) -> Option<(NodePath, Option<NodeKind>)> {
        let (parent, name) = key.rsplit_once('/').unwrap_or(("", key));
        let (path, kind) = match (self, name) {
            (Self::V2, ".zarray") => (parent, Some(NodeKind::Array)),
            (Self::V2, ".zgroup") => (parent, Some(NodeKind::Group)),
            (Self::V3, "zarr.json") => (parent, None),
            (Self::Draft, _) => {
                let stem = key.strip_prefix("meta/root")?.strip_suffix(".json")?;
                let (path, kind) = stem.rsplit_once('.')?;
                let path = if path.is_empty() { path } else { path.strip_prefix('/')? };
                (path, Some(NodeKind::named(kind)?))
            }
            _ => return None,
        };
        Some((NodePath::from_key(path).ok()?, kind))
    }

    /// What comes before each chunk key of the array at `path`: empty, or ending in a slash.
    pub fn chunk_prefix(self, path: &NodePath) -> String {
        match self {
            Self::Draft => format!("data/root/{}", path.key("")),
            _ => path.key(""),
        }
    }

    /// The prefix to list for the children of the group at `path`.
    ///
    /// Each sub-prefix is a candidate. In the draft, so is each key that
    /// [`parse_document_key`](Self::parse_document_key) accepts, and a sub-prefix with no document
    /// is an implicit group.
    pub fn children_prefix(self, path: &NodePath) -> String {
        match self {
            Self::Draft => format!("meta/root/{}", path.key("")),
            _ => path.key(""),
        }
    }

    /// The key of the consolidated metadata of the group at `path`. The draft has it only for the root.
    pub fn consolidated_key(self, path: &NodePath) -> Option<String> {
        match self {
            Self::V2 => Some(path.key(".zmetadata")),
            Self::V3 => Some(path.key("zarr.json")),
            Self::Draft => path.is_root().then(|| "meta/root/consolidated/.zmetadata".to_owned()),
        }
    }

    /// Checks the name of a new node:
    /// [node names](https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#node-names).
    pub fn check_name(self, name: &str) -> Result<()> {
        let portable = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        let fault = match (self, name) {
            (_, "") => "is empty",
            _ if name.contains('/') => "has a slash",
            (_, "." | "..") => "has only periods",
            (Self::V3, _) if name.chars().all(|c| c == '.') => "has only periods",
            (Self::V3, _) if name.starts_with("__") => "starts with the reserved prefix \"__\"",
            (Self::V3, "zarr.json")
            | (Self::V2, ".zarray" | ".zgroup" | ".zattrs" | ".zmetadata") => {
                "is that of a metadata document"
            }
            (Self::V2, _) if name.contains('\\') => "has a backslash",
            (Self::Draft, _) if !name.chars().all(portable) => {
                "has a character other than an ASCII letter, a digit, \"-\", \"_\" or \".\""
            }
            _ => return Ok(()),
        };
        let message = format!("the node name {} {fault}", quote(name));
        Err(Diagnostic::new(&rules::NODE_NAME, message).into())
    }

    /// Checks every name in the path of a new node.
    pub fn check_path(self, path: &NodePath) -> Result<()> {
        path.names().try_for_each(|name| self.check_name(name))
    }

    /// The error for a `feature` that this format lacks.
    pub(crate) fn lacks(self, feature: impl fmt::Display) -> Error {
        let message = format!("Zarr format {self} cannot express {feature}");
        Diagnostic::new(&rules::METADATA_INEXPRESSIBLE, message).into()
    }
}

/// Writes `2`, `3` or `draft`.
impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::V2 => "2",
            Self::V3 => "3",
            Self::Draft => "draft",
        })
    }
}

/// Reads `2` or `v2`, `3` or `v3`, or `draft`, in either case.
impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "2" | "v2" => Ok(Self::V2),
            "3" | "v3" => Ok(Self::V3),
            "draft" => Ok(Self::Draft),
            _ => {
                let message = format!("the Zarr format is 2, 3 or draft, not {}", quote(text));
                Err(Diagnostic::new(&rules::ZARR_FORMAT, message).into())
            }
        }
    }
}
