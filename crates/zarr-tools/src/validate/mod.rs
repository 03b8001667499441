//! Checking a whole hierarchy, and reporting every problem.
//!
//! The documents go through the parser that reading uses, so the two cannot disagree. What is added
//! here is what no single document shows: how nodes, keys and consolidated copies fit together.

mod chunks;
mod clauses;
mod consolidated;
mod datasets;
mod features;
mod finding;
mod folder;
mod metadata;
mod ome;
mod placement;
pub(crate) mod readers;
mod recorder;
mod strays;
mod summary;
mod walk;

use std::ops::ControlFlow;

use zarr_array::{ErrorKind, Location, Result};

pub(crate) use self::features::feature_tags;
pub use self::finding::Finding;
use self::recorder::Recorder;
pub use self::summary::{ChunkCounts, Validation, ValidationSummary};
use crate::Progress;
use crate::progress::{ProgressCallback, with_own_room};

/// Checks a hierarchy against the specifications, and goes on past every problem.
///
/// ```
/// use zarr_array::{Location, MemoryStore, Store};
/// use zarr_tools::Validator;
///
/// let store = MemoryStore::new();
/// store.put(".zgroup", &[br#"{"zarr_format": 2}"#])?;
/// store.put(".zattrs", &[br#"{"missing_value": NaN}"#])?;
/// let root = Location::new(store);
///
/// let validation = Validator::new(&root).data(true).run()?;
/// assert!(validation.summary().passed());
/// let found = validation.findings()[0].diagnostic();
/// assert_eq!(found.rule().code(), "json-bare-non-finite");
/// assert_eq!(found.to_string(), ".zattrs:1:19: at /missing_value: a bare NaN is not JSON");
///
/// assert!(!Validator::new(&root).strict(true).run()?.summary().passed());
/// # Ok::<(), zarr_array::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Validator {
    location: Location,
    data: bool,
    strict: bool,
    readers: Vec<String>,
    observer: ProgressCallback,
}

impl Validator {
    /// How many findings [`run`](Self::run) keeps.
    const KEPT_FINDINGS: usize = 10_000;

    /// Starts on the node at `location` and all below it. By default only metadata is checked, and
    /// deviations pass.
    pub fn new(location: impl Into<Location>) -> Self {
        let (location, observer) = (with_own_room(location), ProgressCallback::default());
        Self { location, data: false, strict: false, readers: Vec::new(), observer }
    }

    /// Sets whether to decode every stored chunk, count the missing ones and look for stray keys.
    pub fn data(self, data: bool) -> Self {
        Self { data, ..self }
    }

    /// Sets whether a deviation fails the store, as anything invalid or unsupported does.
    pub fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// Also reports the features that these [other readers](Self::known_readers) refused or misread
    /// in the conformance suite. Letter case and punctuation in their names make no difference.
    pub fn readers(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { readers: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// The name and version of each reader that has been measured.
    pub fn known_readers() -> impl Iterator<Item = (&'static str, &'static str)> {
        readers::all().map(|reader| (reader.name, reader.version))
    }

    /// Reports the [`Progress`] of decoding chunks, which starts again with each array.
    pub fn on_progress(
        self,
        callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { observer: ProgressCallback::new(callback), ..self }
    }

    /// Checks every node.
    ///
    /// It keeps the first 10,000 findings and counts them all. [`stream`](Self::stream) gives every one.
    ///
    /// A fault in the store is a finding. An error means that there is no such store, that a reader's
    /// name is unknown, or that the caller cancelled.
    pub fn run(self) -> Result<Validation> {
        let mut findings = Vec::new();
        let summary = self.stream(|finding| {
            if findings.len() < Self::KEPT_FINDINGS {
                findings.push(finding);
            }
            ControlFlow::Continue(())
        })?;
        Ok(Validation::new(findings, summary))
    }

    /// As [`run`](Self::run), but hands each finding to `visit` and keeps none. They come node by
    /// node, each group before its children. [`ControlFlow::Break`] cancels.
    pub fn stream(
        self,
        mut visit: impl FnMut(Finding) -> ControlFlow<()>,
    ) -> Result<ValidationSummary> {
        let readers = readers::named(&self.readers)?;
        let mut recorder =
            Recorder::new(ValidationSummary::new(self.strict, self.data), &mut visit);
        match self.location.clone().open() {
            Ok(site) => walk::check(&site, &self, &mut recorder)?,
            Err(error) if error.kind() == ErrorKind::Damaged => {
                recorder.report_all(None, finding::diagnostics_of(&error))?;
            }
            Err(error) => return Err(error),
        }
        recorder.finish(&readers)
    }
}
