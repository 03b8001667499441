//! The list of cases that an implementation is known to fail.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use crate::files::about;
use crate::suite::case_name;

/// Cases that are expected to fail, each with its reason.
#[derive(Clone, Debug, Default)]
pub struct KnownFailures(pub(crate) BTreeMap<String, String>);

impl KnownFailures {
    /// Reads a file that has one case's name on each line, and optionally `# the reason` after it.
    pub fn load(path: impl AsRef<Path>) -> io::Result<Self> {
        Ok(Self::parse(&decode(&fs::read(&path).map_err(about(path.as_ref()))?)))
    }

    pub(crate) fn parse(text: &str) -> Self {
        let lines = text
            .trim_start_matches('\u{feff}')
            .lines()
            .map(|line| line.split_once('#').unwrap_or((line, "")));
        let entries =
            lines.map(|(case, reason)| (case_name(case.trim()), reason.trim().to_owned()));
        Self(entries.filter(|(case, _)| !case.is_empty()).collect())
    }
}

/// Windows PowerShell's `>` writes UTF-16, and an editor there may save a reason in a code page.
fn decode(bytes: &[u8]) -> String {
    let unit = match bytes {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => return String::from_utf8_lossy(bytes).into(),
    };
    String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
}
