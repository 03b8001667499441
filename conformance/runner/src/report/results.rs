//! The report in the form that is kept under version control: one line for each case.

use std::fmt;

use serde_json::Value;

use super::Report;
use crate::outcome::Status;

/// Some implementations put a whole document into a message.
const LONGEST_DETAIL: usize = 300;

pub(super) struct Results<'a>(pub &'a Report);

impl fmt::Display for Results<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |text: &str| Value::from(text);
        let Report { name, version, cases, .. } = self.0;
        write!(f, r#"{{"name": {}, "version": {}, "cases": {{"#, quoted(name), quoted(version))?;
        for (index, outcome) in cases.iter().enumerate() {
            write!(f, "{}\n{}: ", if index == 0 { "" } else { "," }, quoted(outcome.case()))?;
            match (outcome.status(), outcome.fault()) {
                (Status::Skipped, _) => write!(f, r#"{{"outcome": "skipped"}}"#)?,
                (_, None) => write!(f, r#"{{"outcome": "passed"}}"#)?,
                (_, Some(fault)) => {
                    let detail = quoted(&shortened(outcome.detail()));
                    write!(f, r#"{{"outcome": "{fault}", "detail": {detail}}}"#)?;
                }
            }
        }
        writeln!(f, "\n}}}}")
    }
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(LONGEST_DETAIL) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
