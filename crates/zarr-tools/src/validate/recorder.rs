//! Passing findings to the caller, and keeping count.

use std::ops::ControlFlow;

use zarr_json::{Class, Diagnostic, Json};

use super::features::Feature;
use super::finding::Place;
use super::readers::{Reader, Uses};
use crate::{Finding, ValidationSummary};
use zarr_array::{Error, ErrorKind, Result};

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
    pub(super) fn report(&mut self, place: Option<&Place>, found: Diagnostic) -> Result<()> {
        if let (Some(place), Class::Deviation | Class::Advice) = (place, found.class()) {
            let tag = format!("rule:{}", found.rule().code());
            self.uses.add(place, &tag, |rule, message| found.restated(rule, message));
        }
        self.emit(Finding::new(found, place.cloned()))
    }

    pub(super) fn report_all(
        &mut self,
        place: Option<&Place>,
        found: impl IntoIterator<Item = Diagnostic>,
    ) -> Result<()> {
        found.into_iter().try_for_each(|found| self.report(place, found))
    }

    /// Notes that the node at `place`, whose main document is `json`, has these features.
    pub(super) fn note_features(&mut self, place: &Place, json: &Json, features: Vec<Feature>) {
        for Feature { tag, at } in features {
            self.uses.add(place, &tag, |rule, message| match at {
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
