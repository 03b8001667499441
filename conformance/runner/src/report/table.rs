//! The report for a terminal.

use std::fmt;

use super::summary::Summary;
use super::{Report, count, printable};
use crate::outcome::Status;

const COLUMNS: [(&str, Status); 5] = [
    ("passed", Status::Passed),
    ("failed", Status::Failed),
    ("known", Status::Known),
    ("unsupported", Status::Unsupported),
    ("skipped", Status::Skipped),
];

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for outcome in &self.cases {
            let label = match outcome.status() {
                Status::Failed => "FAIL",
                _ if f.alternate() => "NOTE",
                _ => continue,
            };
            if let Some(fault) = outcome.fault() {
                writeln!(
                    f,
                    "{label} {} [{fault}]\n     {}",
                    printable(outcome.case()),
                    printable(outcome.detail())
                )?;
            }
        }

        let title = printable(format!("{} {}", self.name, self.version).trim_end());
        let topics = self.topics();
        let width = topics.keys().map(|topic| topic.len()).fold(title.len(), usize::max);
        let is_shown =
            |status| matches!(status, Status::Passed | Status::Failed) || self.count(status) > 0;
        let columns: Vec<_> = COLUMNS.into_iter().filter(|&(_, status)| is_shown(status)).collect();
        write!(f, "\n{title:width$}")?;
        columns.iter().try_for_each(|(heading, _)| write!(f, "  {heading}"))?;
        for (topic, outcomes) in topics.into_iter().chain([("all", self.cases.iter().collect())]) {
            write!(f, "\n{:width$}", printable(topic))?;
            for &(heading, status) in &columns {
                write!(f, "  {:>1$}", count(&outcomes, status), heading.len())?;
            }
        }

        let (passed, failed) = (self.count(Status::Passed), self.count(Status::Failed));
        write!(f, "\n\n{}", Summary(self))?;
        if !self.has_enough_passes() {
            writeln!(f, "Too few cases passed: at least {} must.", self.minimum)?;
        }
        writeln!(f, "{passed} passed, {failed} failed")
    }
}
