//! Takes an adapter through a suite, and decides how each result counts.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::adapter::Adapter;
use crate::case::Case;
use crate::check::Trial;
use crate::outcome::{Checked, Failure, Fault, Outcome, Status};
use crate::{KnownFailures, Report, Suite};

/// An adapter, and what it is held to.
#[derive(Clone, Debug)]
pub struct Runner {
    command: Vec<OsString>,
    timeout: Duration,
    strict: bool,
    known: KnownFailures,
    minimum: usize,
    keep: Option<PathBuf>,
    rewrites: Option<PathBuf>,
}

impl Runner {
    /// A runner for the adapter that this command starts.
    pub fn new(
        program: impl Into<OsString>,
        arguments: impl IntoIterator<Item: Into<OsString>>,
    ) -> Self {
        Self {
            command: [program.into()]
                .into_iter()
                .chain(arguments.into_iter().map(Into::into))
                .collect(),
            timeout: Duration::from_secs(30),
            strict: false,
            known: KnownFailures::default(),
            minimum: 1,
            keep: None,
            rewrites: None,
        }
    }

    /// Sets how long one request may take; 30 seconds by default.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Holds the adapter to zarrkit's choices as well as to the specifications: every feature,
    /// its limits, its messages and rule codes, and the layout of what it writes.
    #[must_use]
    pub fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// Sets the cases that must fail, and then do not fail the run.
    #[must_use]
    pub fn known_failures(self, known: KnownFailures) -> Self {
        Self { known, ..self }
    }

    /// Fails the run unless this many cases pass. At least one always must.
    #[must_use]
    pub fn minimum(self, passes: usize) -> Self {
        Self { minimum: passes.max(1), ..self }
    }

    /// Keeps the stores that the adapter writes, each under its case's name in this folder.
    #[must_use]
    pub fn keep_rewrites(self, folder: impl Into<PathBuf>) -> Self {
        Self { keep: Some(folder.into()), ..self }
    }

    /// Has the adapter read the stores that an earlier run kept, in place of the originals.
    /// A case then fails only if the adapter reads the original correctly but not the rewrite.
    #[must_use]
    pub fn read_rewrites(self, folder: impl Into<PathBuf>) -> Self {
        Self { rewrites: Some(folder.into()), ..self }
    }

    /// Runs every case. An error means that nothing could be judged: there are no cases, a filter
    /// or a known failure names none, or the adapter does not start.
    pub fn run(&self, suite: &Suite) -> io::Result<Report> {
        let cases =
            suite.cases.iter().filter(|case| self.rewrites.is_none() || case.refuse.is_none());
        let cases: Vec<_> = cases.collect();
        if let Some(word) = suite.unmatched_words.first() {
            return Err(io::Error::other(format!("there are no cases for the filter {word:?}")));
        }
        if cases.is_empty() {
            return Err(io::Error::other("there are no cases to run"));
        }
        if let Some(stale) = self.known.0.keys().find(|id| !suite.knows(id)) {
            return Err(io::Error::other(format!("the known failure {stale:?} is not a case")));
        }
        let mut adapter = Adapter::start(&self.command, self.timeout)?;
        let outcomes = cases.into_iter().map(|case| self.judge(&mut adapter, case)).collect();
        Ok(Report::new(&adapter.hello, outcomes, self.minimum))
    }

    fn judge(&self, adapter: &mut Adapter<'_>, case: &Case) -> Outcome {
        if let Some(reason) = case.left_open().filter(|_| !self.strict) {
            return Outcome::new(case, Status::Skipped, None, reason.into());
        }
        let (status, failure) = match &self.rewrites {
            Some(folder) => self.try_rewrite(adapter, case, &folder.join(&case.id)),
            None => self.try_original(adapter, case),
        };
        match (self.known.0.get(&case.id), failure) {
            (None, None) => Outcome::new(case, status, None, String::new()),
            (Some(_), None) => {
                let detail = "the case passes: take it off the list of known failures";
                Outcome::new(case, Status::Failed, Some(Fault::NoLongerFails), detail.into())
            }
            (Some(reason), Some(Failure { fault, detail }))
                if status == Status::Failed && fault.is_excusable() =>
            {
                let detail =
                    if reason.is_empty() { detail } else { format!("{detail} ({reason})") };
                Outcome::new(case, Status::Known, Some(fault), detail)
            }
            (_, Some(Failure { fault, detail })) => Outcome::new(case, status, Some(fault), detail),
        }
    }

    fn try_original(&self, adapter: &mut Adapter<'_>, case: &Case) -> (Status, Option<Failure>) {
        let Err(failure) = self.check(adapter, case) else { return (Status::Passed, None) };
        let declined = match failure.fault {
            Fault::Unsupported => case.refuse.is_none(),
            Fault::Rejected => case.deviates.is_some(),
            _ => false,
        };
        (if declined && !self.strict { Status::Unsupported } else { Status::Failed }, Some(failure))
    }

    fn check(&self, adapter: &mut Adapter<'_>, case: &Case) -> Checked {
        let mut trial = Trial::new(adapter, case, &case.store, self.strict)?;
        let keep = self.keep.as_ref().map(|folder| folder.join(&case.id));
        let checked = match &case.refuse {
            Some(word) => trial.refusal(word),
            // Writing comes last, since it shows the adapter the values.
            None => trial.reading().and_then(|()| trial.writing(keep.as_deref())),
        };
        checked.map_err(|failure| failure.fault.because(trial.without_scratch(&failure.detail)))
    }

    fn try_rewrite(
        &self,
        adapter: &mut Adapter<'_>,
        case: &Case,
        rewrite: &Path,
    ) -> (Status, Option<Failure>) {
        let mut read = |store| Trial::new(adapter, case, store, false)?.reading();
        match read(rewrite) {
            Ok(()) => (Status::Passed, None),
            Err(failure) if failure.fault == Fault::BrokenCase => (Status::Failed, Some(failure)),
            Err(failure) => match read(&case.store) {
                Ok(()) => (
                    Status::Failed,
                    Some(failure.during("the original is read correctly, but not the rewrite")),
                ),
                Err(original) => {
                    (Status::Unsupported, Some(original.during("the original is not read either")))
                }
            },
        }
    }
}
