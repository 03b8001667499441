//! Passing findings to the caller, and keeping count.

use std::ops::ControlFlow;

use zarr_array::{Error, ErrorKind, Result};
use zarr_json::{Class, Diagnostic, Json};

use super::features::Feature;
use super::finding::NodeId;
use super::readers::{Reader, Uses};
use crate::{Finding, ValidationSummary};

pub(super) struct Recorder<'a> {
    pub(super) summary: ValidationSummary,
    uses: Uses,
    visit: &'a mut dyn FnMut(Finding) -> ControlFlow<()>,
}

impl<'a> Recorder<'a> {
    pub(super) fn new(
        summary: ValidationSummary,
        visit: &'a mut dyn FnMut(Finding) -> ControlFlow<()>,
    ) -> Self {
        Self { summary, uses: Uses::default(), visit }
    }

    /// A rule that does not stop a read is a feature too, which other readers may not take.
    pub(super) fn report(&mut self, node_id: Option<&NodeId>, found: Diagnostic) -> Result<()> {
        if let (Some(node_id), Class::Deviation | Class::Advice) = (node_id, found.class()) {
            let tag = format!("rule:{}", found.rule().code());
            self.uses.add(node_id, &tag, |rule, message| found.restated(rule, message));
        }
        self.emit(Finding::new(found, node_id.cloned()))
    }

    pub(super) fn report_all(
        &mut self,
        node_id: Option<&NodeId>,
        found: impl IntoIterator<Item = Diagnostic>,
    ) -> Result<()> {
        found.into_iter().try_for_each(|found| self.report(node_id, found))
    }

    /// Notes that the node at `node_id`, whose main document is `json`, has these features.
    pub(super) fn note_features(&mut self, node_id: &NodeId, json: &Json, features: Vec<Feature>) {
        for Feature { tag, at } in features {
            self.uses.add(node_id, &tag, |rule, message| match at {
                Some(at) => at.diagnose(rule, message),
                None => Diagnostic::new(rule, message).in_key(json.key()),
            });
            self.summary.features.insert(tag);
        }
    }

    pub(super) fn finish(mut self, readers: &[Reader]) -> Result<ValidationSummary> {
        for reader in readers {
            self.uses.troubles(reader).into_iter().try_for_each(|found| self.emit(found))?;
        }
        Ok(self.summary)
    }

    fn emit(&mut self, finding: Finding) -> Result<()> {
        self.summary.add(finding.diagnostic().class());
        match (self.visit)(finding) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Error::new(ErrorKind::Cancelled, "cancelled")),
        }
    }
}
