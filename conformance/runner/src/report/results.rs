//! The report in the form that is kept under version control: one line for each case.

use std::{fmt, io};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use super::Report;
use crate::elements::Difference;
use crate::outcome::{Fault, Outcome, Status, Verdict};
use crate::text::shortened;

/// Some implementations put a whole document into a message.
const LONGEST_DETAIL: usize = 300;

pub(super) struct Results<'a>(pub &'a Report);

impl fmt::Display for Results<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Report { name, version, cases, .. } = self.0;
        let is_of_writer = self.0.is_of_writer;
        let list = if is_of_writer { "descriptions" } else { "cases" };
        write!(f, r#"{{"name": {}, "version": {}, "{list}": {{"#, json(name)?, json(version)?)?;
        for (index, outcome) in cases.iter().enumerate() {
            let line =
                if is_of_writer { Line::of_writer(outcome) } else { Line::of_reader(outcome) };
            let comma = if index == 0 { "" } else { "," };
            write!(f, "{comma}\n{}: {}", json(&outcome.case())?, json(&line)?)?;
        }
        writeln!(f, "\n}}}}")
    }
}

#[derive(Serialize)]
struct Line<'a> {
    outcome: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    fault: Option<Fault>,
    #[serde(flatten)]
    verdict: Option<&'a Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    difference: Option<&'a Difference>,
}

impl<'a> Line<'a> {
    fn of_reader(outcome: &'a Outcome) -> Self {
        Self {
            outcome: match outcome.fault() {
                Some(fault) => fault.to_string(),
                None if outcome.status() == Status::Skipped => "skipped".into(),
                None => "passed".into(),
            },
            fault: None,
            verdict: outcome.verdict.as_ref(),
            detail: outcome.fault().map(|_| shortened(outcome.detail(), LONGEST_DETAIL)),
            difference: outcome.difference.as_deref(),
        }
    }

    fn of_writer(outcome: &'a Outcome) -> Self {
        let (word, fault) = match outcome.fault() {
            None | Some(Fault::Invalid | Fault::NoLongerFails) => ("written", None),
            Some(Fault::Unsupported) => ("unsupported", None),
            fault => ("failed", fault),
        };
        Self { outcome: word.into(), fault, ..Self::of_reader(outcome) }
    }
}

/// JSON on one line, with a space after each comma and colon.
fn json(value: &impl Serialize) -> Result<String, fmt::Error> {
    let mut text = Vec::new();
    value.serialize(&mut Serializer::with_formatter(&mut text, Spaced)).map_err(|_| fmt::Error)?;
    String::from_utf8(text).map_err(|_| fmt::Error)
}

struct Spaced;

impl Formatter for Spaced {
    fn begin_array_value<W: ?Sized + io::Write>(
        &mut self,
        out: &mut W,
        first: bool,
    ) -> io::Result<()> {
        out.write_all(if first { b"" } else { b", " })
    }

    fn begin_object_key<W: ?Sized + io::Write>(
        &mut self,
        out: &mut W,
        first: bool,
    ) -> io::Result<()> {
        self.begin_array_value(out, first)
    }

    fn begin_object_value<W: ?Sized + io::Write>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }
}
