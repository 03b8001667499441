//! Whether a node is where a node can be, under a name that it can have.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#concepts-and-terminology>

use zarr_array::hierarchy::names;
use zarr_json::{Diagnostic, quote};
use zarr_meta::{Format, NodeKind, NodePath};

use super::metadata::ParsedNode;
use crate::rules;

/// The nearest node above a path.
pub(super) struct Ancestor {
    path: NodePath,
    formats: Vec<Format>,
    kind: Option<NodeKind>,
}

impl Ancestor {
    /// `None` if there is no node at `path`.
    pub(super) fn new(path: &NodePath, nodes: &[ParsedNode]) -> Option<Self> {
        let formats = nodes.iter().map(|node| node.format).collect();
        Some(Self { path: path.clone(), formats, kind: nodes.first()?.kind })
    }

    /// The number of names in its path.
    pub(super) fn depth(&self) -> usize {
        self.path.names().count()
    }

    pub(super) fn is_group(&self) -> bool {
        self.kind == Some(NodeKind::Group)
    }

    pub(super) fn has(&self, format: Format) -> bool {
        self.formats.contains(&format)
    }

    pub(super) fn has_two_formats(&self) -> bool {
        self.formats.len() > 1
    }
}

fn about(
    path: &NodePath,
    node: &ParsedNode,
    rule: &'static zarr_json::Rule,
    message: String,
) -> Diagnostic {
    let key = node.format.document_key(path, node.kind.unwrap_or(NodeKind::Array));
    Diagnostic::new(rule, message).in_key(&key)
}

/// The diagnostic for a node that lies below an array.
pub(super) fn in_array(
    path: &NodePath,
    node: &ParsedNode,
    above: Option<&Ancestor>,
) -> Option<Diagnostic> {
    let array = above.filter(|above| above.kind == Some(NodeKind::Array))?;
    let message =
        format!("{path} lies inside the array {}, and only groups have children", array.path);
    Some(about(path, node, &rules::NODE_IN_ARRAY, message))
}

/// The groups between a node and the one `above` it that have no document in the node's format.
/// In the draft they need none.
pub(super) fn missing_parents(
    path: &NodePath,
    format: Format,
    above: Option<&Ancestor>,
) -> impl Iterator<Item = (NodePath, Diagnostic)> {
    let ancestors = path.ancestors().into_iter().filter(move |_| format != Format::Draft);
    ancestors.filter_map(move |group| {
        let message = match above {
            Some(above) if group.as_str().len() < above.path.as_str().len() => return None,
            Some(above) if group == above.path && (above.has(format) || above.kind.is_none()) => return None,
            Some(above) if group == above.path => {
                let own = above.formats[0];
                format!("the group {group} is in format {own}, and does not list {path}, which is in format {format}")
            }
            _ => format!("there is no group at {group}, which is above {path}"),
        };
        let key = format.document_key(&group, NodeKind::Group);
        Some((group, Diagnostic::new(&rules::PARENT_MISSING, message).in_key(&key)))
    })
}

/// The diagnostic for a version 3 document that is no node's, since its folder's name is reserved.
pub(super) fn reserved(path: &NodePath, node: &ParsedNode) -> Option<Diagnostic> {
    names::is_unlisted(node.format, path.name()).then(|| {
        let message = format!("{path} is not listed as a node, since its name starts with \"__\"");
        about(path, node, &rules::NODE_NAME_RESERVED, message)
    })
}

/// What is wrong with a node's name. `similar` is a sibling's that differs from it only in letter case.
pub(super) fn name(
    path: &NodePath,
    node: &ParsedNode,
    similar: Option<&str>,
) -> Option<Diagnostic> {
    let name = Some(path.name()).filter(|_| !path.is_root())?;
    if names::is_reserved(node.format, name) {
        let message =
            format!("other readers may not list {path}, since its name starts with \"__\"");
        return Some(about(path, node, &rules::NODE_NAME_RESERVED, message));
    }
    if let Err(faults) = node.format.check_name(name) {
        let fault = &faults.diagnostics()[0];
        return Some(about(path, node, fault.rule(), fault.message().to_owned()));
    }
    let unusual = name.chars().find(|&c| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
    let problem = match (similar, unusual) {
        (Some(similar), _) => format!("differs from {} only in letter case", quote(similar)),
        (None, Some(unusual)) => format!("has the character {}", quote(&unusual.to_string())),
        (None, None) => return None,
    };
    let message = format!("the name {} {problem}, which some stores cannot keep", quote(name));
    Some(about(path, node, &rules::NODE_NAME_UNPORTABLE, message))
}

/// The diagnostic for a path with documents of two formats. That there are two is said only once
/// for a hierarchy, at its top.
pub(super) fn two_formats(
    path: &NodePath,
    nodes: &[ParsedNode],
    above: Option<&Ancestor>,
) -> Option<Diagnostic> {
    let [v3, v2] = nodes else { return None };
    let difference = match (&v3.array, &v2.array) {
        _ if v3.kind.zip(v2.kind).is_some_and(|(a, b)| a != b) => Some("kind of node"),
        (Some(a), Some(b)) if a.shape() != b.shape() => Some("shape"),
        (Some(a), Some(b)) if a.data_type() != b.data_type() => Some("data type"),
        (Some(a), Some(b)) if a.metadata().grid() != b.metadata().grid() => Some("chunk grid"),
        (Some(a), Some(b)) if a.fill_value() != b.fill_value() => Some("fill value"),
        _ => None,
    };
    let (rule, message) = match difference {
        Some(what) => (
            &rules::FORMATS_DISAGREE,
            format!("the zarr.json of {path} has another {what}, and is the one read"),
        ),
        None if above.is_some_and(Ancestor::has_two_formats) => return None,
        None => (
            &rules::FORMATS_SIDE_BY_SIDE,
            format!("{path} also has a zarr.json, which is the one read"),
        ),
    };
    Some(about(path, v2, rule, message))
}
