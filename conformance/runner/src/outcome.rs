//! What became of one case.

use std::collections::BTreeSet;
use std::{fmt, io};

use serde::Serialize;

use crate::case::{Case, Kind};
use crate::elements::Difference;

/// How a case counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Status {
    /// Every answer was right.
    Passed,
    /// An answer was wrong, which fails the run.
    Failed,
    /// An answer was wrong, as the list of known failures foretold.
    Known,
    /// The implementation lacks a feature, or declined a deviating store.
    Unsupported,
    /// The case asks nothing of this implementation.
    Skipped,
}

/// The way in which an implementation fell short.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Fault {
    /// It returned the wrong shape or elements, without an error.
    WrongValue,
    /// It misreported a type, attributes, dimension names or children.
    WrongMetadata,
    /// It gave the wrong reason for a refusal, or misreported deviations.
    WrongReason,
    /// What it wrote differs from the model or the description in its metadata or its keys.
    WrongLayout,
    /// The validator finds fault with what it wrote.
    Invalid,
    /// It gave an error where it should have succeeded.
    Rejected,
    /// It succeeded where it should have given an error.
    Accepted,
    /// It lacks a feature.
    Unsupported,
    /// The adapter ended, or broke the protocol.
    Crashed,
    /// The adapter did not answer in time.
    TimedOut,
    /// The case is listed as a known failure, but no longer fails.
    NoLongerFails,
    /// The case contradicts itself, or its files cannot be used.
    BrokenCase,
}

impl Fault {
    /// Whether a list of known failures can excuse it.
    pub(crate) fn is_excusable(self) -> bool {
        !matches!(self, Self::Crashed | Self::TimedOut | Self::BrokenCase)
    }

    pub(crate) fn because(self, detail: impl Into<String>) -> Failure {
        Failure { fault: self, detail: detail.into(), difference: None }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The first thing that went wrong in a case.
#[derive(Debug)]
pub(crate) struct Failure {
    pub fault: Fault,
    pub detail: String,
    pub difference: Option<Box<Difference>>,
}

impl Failure {
    pub(crate) fn during(self, step: impl fmt::Display) -> Self {
        Self { detail: format!("{step}: {}", self.detail), ..self }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Fault::BrokenCase.because(error.to_string())
    }
}

pub(crate) type Checked<T = ()> = Result<T, Failure>;

/// What a validator said of a written store.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Verdict {
    pub valid: bool,
    pub rules: BTreeSet<String>,
    #[serde(skip)]
    pub message: String,
}

/// The result of one case.
#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    case: String,
    about: String,
    features: Vec<String>,
    clauses: Vec<String>,
    status: Status,
    fault: Option<Fault>,
    detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) difference: Option<Box<Difference>>,
    #[serde(flatten)]
    pub(crate) verdict: Option<Verdict>,
    #[serde(skip)]
    pub(crate) kind: Kind,
}

impl Outcome {
    pub(crate) fn new(case: &Case, status: Status, fault: Option<Fault>, detail: String) -> Self {
        Self {
            case: case.id.clone(),
            about: case.about.clone(),
            features: case.features.clone(),
            clauses: case.clauses.clone(),
            status,
            fault,
            detail,
            difference: None,
            verdict: None,
            kind: case.kind(),
        }
    }

    pub(crate) fn of_failure(case: &Case, status: Status, failure: Failure) -> Self {
        let Failure { fault, detail, difference } = failure;
        Self { difference, ..Self::new(case, status, Some(fault), detail) }
    }

    /// The case's name: its folder, relative to the suite's.
    pub fn case(&self) -> &str {
        &self.case
    }

    /// How the case counts.
    pub fn status(&self) -> Status {
        self.status
    }

    /// What went wrong, if anything did.
    pub fn fault(&self) -> Option<Fault> {
        self.fault
    }

    /// Why the case did not pass, in words; empty if it passed.
    pub fn detail(&self) -> &str {
        &self.detail
    }

    /// The case's topic and its own name.
    pub(crate) fn topic_and_name(&self) -> (&str, &str) {
        self.case.rsplit_once('/').unwrap_or((".", &self.case))
    }
}
