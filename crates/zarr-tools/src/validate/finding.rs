//! One problem, with the node that has it.

use serde::{Serialize, Serializer};
use zarr_array::Error;
use zarr_json::{Basis, Diagnostic};
use zarr_meta::{Format, NodePath};

use super::clauses;
use crate::rules;

/// One problem that a [`Validator`](crate::Validator) found.
///
/// It serialises as an object that always has the members `code`, `class`, `message`, `node`, `key`,
/// `pointer`, `line`, `column`, `basis`, `clause`, `link`, `remedy`, `reader` and `feature`. Those
/// that do not apply are `null`.
#[derive(Clone, Debug)]
pub struct Finding {
    diagnostic: Diagnostic,
    node_id: Option<NodeId>,
    /// The reader and the feature, if this is about another reader.
    reader: Option<(&'static str, String)>,
}

/// A node, and the format that it is in.
pub(super) type NodeId = (NodePath, Format);

impl Finding {
    pub(super) fn new(diagnostic: Diagnostic, node_id: Option<NodeId>) -> Self {
        Self { diagnostic, node_id, reader: None }
    }

    pub(super) fn about_reader(self, reader: &'static str, feature: &str) -> Self {
        Self { reader: Some((reader, feature.to_owned())), ..self }
    }

    /// The rule that is broken, the message, and the key and position.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.diagnostic
    }

    /// The node concerned, unless the problem is of the store or of a folder that is no node.
    pub fn node(&self) -> Option<&NodePath> {
        self.node_id.as_ref().map(|(path, _)| path)
    }

    /// The id of the clause that the rule rests on, in the specification of the node's own format.
    pub fn clause(&self) -> Option<&'static str> {
        let Basis::Clause(id) = self.diagnostic.rule().basis() else { return None };
        match self.node_id {
            Some((_, Format::V2)) => clauses::in_v2(id),
            _ => Some(id),
        }
    }

    /// A link to the text of the [`clause`](Self::clause).
    pub fn link(&self) -> Option<&'static str> {
        self.clause().and_then(clauses::link)
    }

    /// The other reader that this is about, for those that
    /// [`Validator::readers`](crate::Validator::readers) names.
    pub fn reader(&self) -> Option<&str> {
        self.reader.as_ref().map(|(reader, _)| *reader)
    }

    /// The feature that the [`reader`](Self::reader) has trouble with, such as `codec:packbits`.
    pub fn feature(&self) -> Option<&str> {
        self.reader.as_ref().map(|(_, feature)| feature.as_str())
    }
}

impl Serialize for Finding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Members<'a> {
            code: &'a str,
            class: String,
            message: &'a str,
            node: Option<&'a str>,
            key: Option<&'a str>,
            pointer: Option<&'a str>,
            line: Option<usize>,
            column: Option<usize>,
            basis: &'a str,
            clause: Option<&'a str>,
            link: Option<&'a str>,
            remedy: &'a str,
            reader: Option<&'a str>,
            feature: Option<&'a str>,
        }
        let (found, rule) = (&self.diagnostic, self.diagnostic.rule());
        let members = Members {
            code: rule.code(),
            class: rule.class().to_string(),
            message: found.message(),
            node: self.node().map(NodePath::as_str),
            key: found.key(),
            pointer: found.pointer(),
            line: found.line(),
            column: found.column(),
            basis: match (self.clause(), rule.basis()) {
                (Some(_), _) => "clause",
                (None, Basis::Limit) => "limit",
                (None, _) => "practice",
            },
            clause: self.clause(),
            link: self.link(),
            remedy: rule.remedy(),
            reader: self.reader(),
            feature: self.feature(),
        };
        members.serialize(serializer)
    }
}

/// Any error as one diagnostic or more, so that a failure of the store is a finding like the rest.
pub(super) fn diagnostics_of(error: &Error) -> Vec<Diagnostic> {
    let broken_rules = error.diagnostics();
    if !broken_rules.is_empty() {
        return broken_rules;
    }
    let failure = error.store_error();
    let rule = match failure.map(zarr_store::Error::kind) {
        Some(zarr_store::ErrorKind::Damaged) => &rules::STORE_DAMAGED,
        Some(zarr_store::ErrorKind::TooLarge) => &zarr_json::rules::LIMIT_EXCEEDED,
        _ => &rules::STORE_UNREADABLE,
    };
    let message = failure.map_or_else(|| error.to_string(), |failure| failure.message().into());
    vec![Diagnostic::new(rule, message).in_key(error.key().unwrap_or_default())]
}
