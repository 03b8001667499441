//! The results of a run, as a table, JSON or JUnit XML.

mod junit;
mod results;
mod summary;
mod table;

use std::collections::BTreeMap;

use serde::Serialize;

use crate::outcome::{Fault, Outcome, Status};
use crate::protocol::Hello;

/// Every case's outcome. It displays as the failures, a table by topic and a closing count.
/// The alternate form, `{:#}`, gives the reason for every case that did not pass.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    name: String,
    version: String,
    minimum: usize,
    cases: Vec<Outcome>,
    #[serde(skip)]
    is_of_writer: bool,
}

impl Report {
    pub(crate) fn of_reader(hello: &Hello, cases: Vec<Outcome>, minimum: usize) -> Self {
        let Hello { name, version, .. } = hello.clone();
        Self { name, version, minimum, cases, is_of_writer: false }
    }

    pub(crate) fn of_writer(hello: &Hello, cases: Vec<Outcome>, minimum: usize) -> Self {
        Self { is_of_writer: true, ..Self::of_reader(hello, cases, minimum) }
    }

    /// The outcomes, in the order of the cases' names.
    pub fn outcomes(&self) -> &[Outcome] {
        &self.cases
    }

    /// The number of cases with this status.
    pub fn count(&self, status: Status) -> usize {
        self.cases.iter().filter(|outcome| outcome.status() == status).count()
    }

    /// Whether no case failed, and enough passed.
    pub fn is_success(&self) -> bool {
        self.count(Status::Failed) == 0 && self.has_enough_passes()
    }

    /// Whether as many cases passed as [`Runner::minimum`](crate::Runner::minimum) asks.
    pub fn has_enough_passes(&self) -> bool {
        self.count(Status::Passed) >= self.minimum
    }

    /// The report as JSON, in the form that `conformance/PROTOCOL.md` gives.
    pub fn to_json(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }

    /// The report as JUnit XML, with one test suite for each topic.
    pub fn to_junit(&self) -> String {
        junit::Junit(self).to_string()
    }

    /// The report as JSON with one line for each case, in the form of `conformance/results`.
    pub fn to_results(&self) -> String {
        results::Results(self).to_string()
    }

    /// The list for [`KnownFailures`](crate::KnownFailures) that excuses all that it can of this run.
    pub fn to_known_failures(&self) -> String {
        let failed =
            |outcome: &&Outcome| matches!(outcome.status(), Status::Failed | Status::Known);
        let lines = self.cases.iter().filter(failed).filter_map(|outcome| {
            let fault = outcome
                .fault()
                .filter(|&fault| fault.is_excusable() && fault != Fault::NoLongerFails)?;
            Some(format!("{}  # {fault}\n", outcome.case()))
        });
        lines.collect()
    }

    fn topics(&self) -> BTreeMap<&str, Vec<&Outcome>> {
        let mut topics = BTreeMap::<_, Vec<_>>::new();
        for outcome in &self.cases {
            topics.entry(outcome.topic_and_name().0).or_default().push(outcome);
        }
        topics
    }
}

fn count(outcomes: &[&Outcome], status: Status) -> usize {
    outcomes.iter().filter(|outcome| outcome.status() == status).count()
}

/// Escapes the characters that a terminal would obey, or that XML cannot hold.
fn printable(text: &str) -> String {
    let is_unsafe = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.chars()
        .map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.into() })
        .collect()
}
