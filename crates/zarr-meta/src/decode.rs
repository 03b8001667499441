//! From a node's documents to its typed metadata, by the rules of its format.

use zarr_dtype::Types;
use zarr_json::{Limits, Report, Result, all};

use crate::{
    ArrayMetadata, Format, GroupMetadata, NodeDocument, NodeKind, draft, members, rules, v2, v3,
};

/// The fully understood metadata of a node.
#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "most nodes are arrays, so a box would save little")]
pub enum NodeMetadata {
    /// An array's.
    Array(ArrayMetadata),
    /// A group's.
    Group(GroupMetadata),
}

impl NodeMetadata {
    /// The documents that this is a view of.
    pub fn document(&self) -> &NodeDocument {
        match self {
            Self::Array(array) => array.document(),
            Self::Group(group) => group.document(),
        }
    }
}

impl NodeDocument {
    /// Decodes the node as an array, and reports every problem.
    pub fn array(
        &self,
        types: &Types,
        limits: &Limits,
        report: &mut Report,
    ) -> Result<ArrayMetadata> {
        self.require_kind(NodeKind::Array)?;
        let array = match self.format() {
            Format::V2 => v2::decode_array(self, limits, report),
            Format::V3 => v3::decode_array(self, types, limits, report),
            Format::Draft => draft::decode_array(self, limits, report),
        };
        let checked = all((array, members::unambiguous(self.json())));
        checked.map(|(array, ())| array).map_err(|error| error.in_key(self.json().key()))
    }

    /// Decodes the node as a group, and reports every problem.
    pub fn group(&self, report: &mut Report) -> Result<GroupMetadata> {
        self.require_kind(NodeKind::Group)?;
        let understood = match self.format() {
            Format::V2 => v2::check_group(self.json(), report),
            Format::V3 => v3::check_group(self.json(), report),
            Format::Draft => draft::check_group(self.json(), report),
        };
        all((understood, members::unambiguous(self.json())))?;
        Ok(GroupMetadata { document: self.clone() })
    }

    /// Decodes the node as whichever kind it is.
    pub fn metadata(
        &self,
        types: &Types,
        limits: &Limits,
        report: &mut Report,
    ) -> Result<NodeMetadata> {
        match self.kind() {
            NodeKind::Array => self.array(types, limits, report).map(NodeMetadata::Array),
            NodeKind::Group => self.group(report).map(NodeMetadata::Group),
        }
    }

    fn require_kind(&self, kind: NodeKind) -> Result<()> {
        let message = match (self.kind(), kind) {
            (NodeKind::Group, NodeKind::Array) => "the node is a group, not an array",
            (NodeKind::Array, NodeKind::Group) => "the node is an array, not a group",
            _ => return Ok(()),
        };
        Err(self.json().diagnose(&rules::NODE_TYPE, message).into())
    }
}
