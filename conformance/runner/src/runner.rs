//! Takes an adapter through a suite, and decides how each result counts.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use crate::adapter::{Adapter, Printer};
use crate::case::Case;
use crate::check::{Served, Trial, create};
use crate::files::about;
use crate::outcome::{Checked, Failure, Fault, Outcome, Status};
use crate::writers::Validator;
use crate::{KnownFailures, Report, Suite};

/// A run stops if this many cases time out before any is answered, rather than take hours.
const MOST_SILENT_CASES: usize = 5;

/// An adapter, and what it is held to.
#[derive(Clone, Debug)]
pub struct Runner {
    command: Vec<OsString>,
    printer: Option<Printer>,
    served: Option<Served>,
    validator: Option<Vec<OsString>>,
    progress: fn(usize, usize),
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
            printer: None,
            served: None,
            validator: None,
            progress: |_, _| {},
            timeout: Duration::from_secs(30),
            strict: false,
            known: KnownFailures::default(),
            minimum: 1,
            keep: None,
            rewrites: None,
        }
    }

    /// Takes the command to be no adapter, but one that prints an array and ends. Its arguments have
    /// placeholders such as `{path}`, which `conformance/PROTOCOL.md` lists.
    #[must_use]
    pub fn printer(self, printer: Printer) -> Self {
        Self { printer: Some(printer), ..self }
    }

    /// Puts the stores in a folder that a web server has at this URL, and gives the adapter URLs.
    #[must_use]
    pub fn served(self, folder: impl Into<PathBuf>, url: impl Into<String>) -> Self {
        Self { served: Some(Served { folder: folder.into(), url: url.into() }), ..self }
    }

    /// Sets the command that judges each `{store}` that [`write`](Self::write) has written.
    #[must_use]
    pub fn validator(self, command: impl IntoIterator<Item: Into<OsString>>) -> Self {
        Self { validator: Some(command.into_iter().map(Into::into).collect()), ..self }
    }

    /// Calls this after each case, with how many are done and how many there are.
    #[must_use]
    pub fn progress(self, progress: fn(usize, usize)) -> Self {
        Self { progress, ..self }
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
        let mut adapter = self.start(suite)?;
        let mut cases: Vec<_> = suite.chosen()?.iter().collect();
        cases.retain(|case| self.rewrites.is_none() || case.refuse.is_none());
        let outcomes = self.each(&cases, |case| Ok(self.judge(&mut adapter, case)))?;
        Ok(Report::of_reader(&adapter.hello, outcomes, self.minimum))
    }

    /// Has the adapter write each of [`Suite::descriptions`]. The stores become cases in `folder`,
    /// which must be new or empty, for [`Suite::load`] and any reader.
    pub fn write(&self, descriptions: &Suite, folder: impl AsRef<Path>) -> io::Result<Report> {
        let folder = folder.as_ref();
        if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(about(folder)(io::Error::other(
                "the folder to write to must be new or empty",
            )));
        }
        let validator = self.validator.as_ref().map(|words| Validator::new(words, self.timeout));
        let validator = validator.transpose()?;
        let mut adapter = self.start(descriptions)?;
        if !adapter.supports("create") {
            return Err(io::Error::other(
                r#"the adapter does not have "create" in its `supports`"#,
            ));
        }
        fs::create_dir_all(folder).map_err(about(folder))?;
        let cases: Vec<_> = descriptions.chosen()?.iter().collect();
        let outcomes = self.each(&cases, |case| {
            let description = descriptions.descriptions.get(&case.id);
            let description = description
                .ok_or_else(|| io::Error::other(format!("{} is no description", case.id)))?;
            let (checked, verdict) =
                create(&mut adapter, description, &folder.join(&case.id), validator.as_ref())?;
            let mut outcome = self.outcome(case, self.status(case, checked));
            outcome.verdict = verdict;
            Ok(outcome)
        })?;
        Ok(Report::of_writer(&adapter.hello, outcomes, self.minimum))
    }

    fn start(&self, suite: &Suite) -> io::Result<Adapter<'_>> {
        suite.chosen()?;
        if let Some(stale) = self.known.0.keys().find(|id| !suite.knows(id)) {
            return Err(io::Error::other(format!("the known failure {stale:?} is not a case")));
        }
        Adapter::start(&self.command, self.printer.as_ref(), self.timeout)
    }

    fn each(
        &self,
        cases: &[&Case],
        mut judge: impl FnMut(&Case) -> io::Result<Outcome>,
    ) -> io::Result<Vec<Outcome>> {
        if cases.is_empty() {
            return Err(io::Error::other("there are no cases to run"));
        }
        let mut outcomes = Vec::new();
        for case in cases {
            outcomes.push(judge(case)?);
            check_for_answers(&outcomes)?;
            (self.progress)(outcomes.len(), cases.len());
        }
        Ok(outcomes)
    }

    fn judge(&self, adapter: &mut Adapter<'_>, case: &Case) -> Outcome {
        if let Some(reason) = case.left_open().filter(|_| !self.strict) {
            return Outcome::new(case, Status::Skipped, None, reason.into());
        }
        if self.served.is_some() && case.needs_listing() {
            return Outcome::new(
                case,
                Status::Skipped,
                None,
                "A web server has no listings.".into(),
            );
        }
        let result = match &self.rewrites {
            Some(folder) => self.try_rewrite(adapter, case, &folder.join(&case.id)),
            None => self.status(case, self.check(adapter, case)),
        };
        self.outcome(case, result)
    }

    /// Holds a result to the list of known failures.
    fn outcome(&self, case: &Case, (status, failure): (Status, Option<Failure>)) -> Outcome {
        match (self.known.0.get(&case.id), failure) {
            (None, None) => Outcome::new(case, status, None, String::new()),
            (Some(_), None) => {
                let detail = "the case passes: take it off the list of known failures";
                Outcome::new(case, Status::Failed, Some(Fault::NoLongerFails), detail.into())
            }
            (Some(reason), Some(mut failure))
                if status == Status::Failed && failure.fault.is_excusable() =>
            {
                if !reason.is_empty() {
                    failure.detail = format!("{} ({reason})", failure.detail);
                }
                Outcome::of_failure(case, Status::Known, failure)
            }
            (_, Some(failure)) => Outcome::of_failure(case, status, failure),
        }
    }

    fn status(&self, case: &Case, checked: Checked) -> (Status, Option<Failure>) {
        let Err(failure) = checked else { return (Status::Passed, None) };
        let declined = match failure.fault {
            Fault::Unsupported => true,
            Fault::Rejected => case.deviates.is_some(),
            _ => false,
        };
        (if declined && !self.strict { Status::Unsupported } else { Status::Failed }, Some(failure))
    }

    fn check(&self, adapter: &mut Adapter<'_>, case: &Case) -> Checked {
        let mut trial = Trial::new(adapter, case, &case.store, self.strict, self.served.as_ref())?;
        let keep = self.keep.as_ref().map(|folder| folder.join(&case.id));
        let checked = match &case.refuse {
            Some(word) => trial.refusal(word),
            // Writing comes last, since it shows the adapter the values.
            None => trial.reading().and_then(|()| trial.writing(keep.as_deref())),
        };
        checked.map_err(|failure| Failure {
            detail: trial.without_scratch(&failure.detail),
            ..failure
        })
    }

    fn try_rewrite(
        &self,
        adapter: &mut Adapter<'_>,
        case: &Case,
        rewrite: &Path,
    ) -> (Status, Option<Failure>) {
        let mut read =
            |store| Trial::new(adapter, case, store, false, self.served.as_ref())?.reading();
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

/// Fails if the program has answered none of the first few cases.
fn check_for_answers(outcomes: &[Outcome]) -> io::Result<()> {
    let mut asked = outcomes.iter().filter(|outcome| outcome.status() != Status::Skipped);
    let is_silent = asked.clone().all(|outcome| outcome.fault() == Some(Fault::TimedOut));
    match asked.nth(MOST_SILENT_CASES - 1) {
        Some(last) if is_silent => Err(io::Error::other(format!(
            "the first {MOST_SILENT_CASES} cases all timed out, so the run stops: {}",
            last.detail()
        ))),
        _ => Ok(()),
    }
}
