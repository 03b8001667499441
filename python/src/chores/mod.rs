//! The chores of the tool, each for the function of its name in `zarrkit/_chores`.

pub(crate) mod attrs;
pub(crate) mod bench;
pub(crate) mod cat;
pub(crate) mod consolidate;
pub(crate) mod diff;
pub(crate) mod digest;
pub(crate) mod log;
pub(crate) mod migrate;
pub(crate) mod pyramid;
pub(crate) mod select;
pub(crate) mod stats;
pub(crate) mod survey;
pub(crate) mod validate;
pub(crate) mod view;
pub(crate) mod watch;

use zarrkit_cli::Report;

/// What a command prints: its text, and its JSON.
type Printed = (String, String);

fn printed(report: &Report) -> Printed {
    (report.text().trim_end().into(), report.json().text().into())
}
