//! The list of cases that an implementation is known to fail.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use crate::files::about;

/// Cases that are expected to fail, each with its reason.
#[derive(Clone, Debug, Default)]
pub struct KnownFailures(pub(crate) BTreeMap<String, String>);

impl KnownFailures {
    /// Reads a file that has one case's name on each line, and optionally `# the reason` after it.
    pub fn load(path: impl AsRef<Path>) -> io::Result<Self> {
        Ok(Self::parse(&fs::read_to_string(&path).map_err(about(path.as_ref()))?))
    }

    pub(crate) fn parse(text: &str) -> Self {
        let lines = text
            .trim_start_matches('\u{feff}')
            .lines()
            .map(|line| line.split_once('#').unwrap_or((line, "")));
        let entries =
            lines.map(|(case, reason)| (case.trim().to_owned(), reason.trim().to_owned()));
        Self(entries.filter(|(case, _)| !case.is_empty()).collect())
    }
}
