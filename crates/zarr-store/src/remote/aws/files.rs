//! The AWS tools' `config` and `credentials` files. No message here quotes a line of one.
//!
//! `reqsign` reads them too, but takes a nested setting for one of the profile's own, and a file
//! that it cannot read for an empty one.
//!
//! <https://docs.aws.amazon.com/sdkref/latest/guide/file-format.html>

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

/// A section's settings. One that is nested below `s3 =` is named as in `s3.endpoint_url`.
#[derive(Clone, Default)]
pub(super) struct Section(BTreeMap<String, String>);

impl Section {
    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// Its settings, and those of `other` in place of any with the same names.
    pub(super) fn overlaid(mut self, other: &Self) -> Self {
        self.0.extend(other.0.clone());
        self
    }
}

/// Sections by their titles, such as `default` and `profile survey`.
#[derive(Default)]
pub(super) struct File(BTreeMap<String, Section>);

impl File {
    /// `None` if there is no such file, or its folder is another user's.
    pub(super) fn read(path: &Path) -> Result<Option<Self>, String> {
        match fs::read(path) {
            Ok(bytes) => Self::parse(&decode(&bytes)).map(Some).map_err(|line| {
                format!("line {line} of {path:?} is no [section], setting or comment")
            }),
            Err(error) if error.kind() == io::ErrorKind::NotFound || !path.exists() => Ok(None),
            Err(error) => Err(format!("cannot read {path:?}: {error}")),
        }
    }

    pub(super) fn section(&self, title: &str) -> Option<&Section> {
        self.0.get(title)
    }

    /// The error is the number of the line at fault.
    fn parse(text: &str) -> Result<Self, usize> {
        let mut sections = BTreeMap::<String, Section>::new();
        let mut section = None;
        // The last setting that was not nested, and its indentation.
        let mut outer: Option<(String, usize)> = None;
        for (line, number) in text.lines().zip(1_usize..) {
            let (indent, line) = (line.len() - line.trim_start().len(), line.trim());
            if line.is_empty() || line.starts_with(['#', ';']) {
                continue;
            }
            if let Some(rest) = line.strip_prefix('[') {
                let (title, _) = rest.split_once(']').ok_or(number)?;
                (section, outer) = (Some(sections.entry(plain_title(title)).or_default()), None);
                continue;
            }
            let Section(settings) = section.as_deref_mut().ok_or(number)?;
            let (name, value) = line.split_once(['=', ':']).ok_or(number)?;
            let name = name.trim().to_ascii_lowercase();
            // A command may have either sign among its arguments.
            let value = if name == "credential_process" { value } else { without_comment(value) };
            let name = match &outer {
                Some((outer, least)) if indent > *least && settings[outer].is_empty() => {
                    format!("{outer}.{name}")
                }
                _ => outer.insert((name, indent)).0.clone(),
            };
            settings.insert(name, value.trim().into());
        }
        Ok(Self(sections))
    }
}

/// Editors on Windows start a file with a byte-order mark, and PowerShell writes UTF-16.
fn decode(bytes: &[u8]) -> String {
    match bytes {
        [0xff, 0xfe, rest @ ..] => {
            let units = rest.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair));
            String::from_utf16_lossy(&units.collect::<Vec<_>>())
        }
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest).into(),
    }
}

/// `profile  "my survey"` becomes `profile my survey`.
fn plain_title(title: &str) -> String {
    match title.trim().split_once([' ', '\t']) {
        Some((kind, name)) => format!("{kind} {}", name.trim().trim_matches(['"', '\''])),
        None => title.trim().into(),
    }
}

fn without_comment(value: &str) -> &str {
    let mut signs = value.match_indices(['#', ';']).map(|(at, _)| &value[..at]);
    signs.find(|before| before.ends_with([' ', '\t'])).unwrap_or(value)
}
