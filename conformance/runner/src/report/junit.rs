//! The report for continuous integration services.

use std::fmt;

use super::{Report, count, printable};
use crate::outcome::Status;

pub(super) struct Junit<'a>(pub &'a Report);

impl fmt::Display for Junit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(f, r#"<testsuites name="{} {}">"#, escape(&self.0.name), escape(&self.0.version))?;
        for (topic, outcomes) in self.0.topics() {
            let (topic, tests, failures) =
                (escape(topic), outcomes.len(), count(&outcomes, Status::Failed));
            let skipped = tests - failures - count(&outcomes, Status::Passed);
            writeln!(
                f,
                r#"  <testsuite name="{topic}" tests="{tests}" failures="{failures}" skipped="{skipped}">"#
            )?;
            for outcome in outcomes {
                write!(
                    f,
                    r#"    <testcase classname="{topic}" name="{}">"#,
                    escape(outcome.topic_and_name().1)
                )?;
                let message = escape(outcome.detail());
                match (outcome.status(), outcome.fault()) {
                    (Status::Passed, _) => {}
                    (Status::Failed, Some(fault)) => {
                        write!(f, r#"<failure type="{fault}" message="{message}"/>"#)?
                    }
                    _ => write!(f, r#"<skipped message="{message}"/>"#)?,
                }
                writeln!(f, "</testcase>")?;
            }
            writeln!(f, "  </testsuite>")?;
        }
        writeln!(f, "</testsuites>")
    }
}

fn escape(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}
