//! Suggesting what to follow.

use std::collections::BTreeMap;

use super::file_url::FileUrl;

/// More than this many would not be read, but pasted blindly.
const MOST_SHOWN: usize = 10;

/// The narrowest folder for each host, and for each folder at the top of a file system.
#[derive(Clone, Debug, Default)]
pub(super) struct Prefixes(BTreeMap<[String; 3], FileUrl>);

impl Prefixes {
    pub(super) fn add(&mut self, mut url: FileUrl) {
        let top = url.names.first().filter(|_| url.is_local()).cloned();
        // A file at the top of a file system is no reason to allow all of it.
        url.names.truncate(url.names.len().saturating_sub(1).max(top.is_some().into()));
        let group = [url.scheme.clone(), url.host.clone(), top.unwrap_or_default()];
        let common = self.0.entry(group).or_insert_with(|| url.clone());
        let shared = common.names.iter().zip(&url.names).take_while(|(a, b)| a == b).count();
        common.names.truncate(shared);
    }

    /// The options that allow them, fit for a shell.
    pub(super) fn to_options(&self) -> String {
        let option = |url: &FileUrl| {
            let slash = if url.names.is_empty() { "" } else { "/" };
            let text = format!("{url}{slash}").replace('=', "%3D");
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "/:._-+%@,".contains(c);
            let is_printable = |c: char| "\\'\"".contains(c) || c.escape_debug().len() == 1;
            match text.chars().all(is_plain) {
                true => format!("--follow {text}"),
                false => {
                    let shown = text.replace(|c| !is_printable(c), "?");
                    format!("--follow '{}'", shown.replace('\'', r"'\''"))
                }
            }
        };
        let mut options: Vec<_> = self.0.values().take(MOST_SHOWN).map(option).collect();
        if self.0.len() > MOST_SHOWN {
            options.push(format!("and {} more", self.0.len() - MOST_SHOWN));
        }
        options.join(" ")
    }
}

impl FromIterator<FileUrl> for Prefixes {
    fn from_iter<I: IntoIterator<Item = FileUrl>>(urls: I) -> Self {
        let mut prefixes = Self::default();
        urls.into_iter().for_each(|url| prefixes.add(url));
        prefixes
    }
}
