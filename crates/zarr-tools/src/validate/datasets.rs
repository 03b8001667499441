//! Whether the variables of each dataset fit together, as xarray and netCDF need them to.

use std::collections::BTreeMap;

use zarr_array::Result;
use zarr_conventions::cf::{LengthConflict, Variables};
use zarr_json::{Diagnostic, quote};
use zarr_meta::{Format, NodeKind, NodePath};

use super::metadata::ParsedNode;
use super::recorder::Recorder;
use crate::rules;

/// What the nodes met so far say of their dimensions.
#[derive(Default)]
pub(super) struct Datasets {
    variables: Variables,
    arrays: BTreeMap<NodePath, Format>,
}

impl Datasets {
    pub(super) fn add(&mut self, path: &NodePath, node: &ParsedNode) {
        match (&node.array, &node.document) {
            (Some(array), _) => {
                self.variables.insert(path.clone(), array.metadata());
                self.arrays.insert(path.clone(), node.format);
            }
            (None, Some(group)) if group.kind() == NodeKind::Group => {
                self.variables.insert_group(path.clone(), group.attributes());
            }
            _ => {}
        }
    }

    pub(super) fn check(&self, recorder: &mut Recorder<'_>) -> Result<()> {
        for LengthConflict { dimension, found, expected, .. } in self.variables.length_conflicts() {
            let ((path, length), (other, wanted)) = (found, expected);
            let message = format!(
                "the dimension {} has length {length} in {}, but {wanted} in {}",
                quote(&dimension),
                quote(path.name()),
                quote(other.name())
            );
            let format = self.arrays[&path];
            let found = Diagnostic::new(&rules::DIMENSION_LENGTH_CONFLICT, message)
                .in_key(&format.document_key(&path, NodeKind::Array));
            recorder.report(Some(&(path, format)), found)?;
        }
        Ok(())
    }
}
