//! A command with placeholders such as `{store}` in its words.

use std::ffi::{OsStr, OsString};
use std::io;

#[derive(Clone, Debug)]
pub(crate) struct Template<'a>(pub &'a [OsString]);

impl Template<'_> {
    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.iter().any(|word| word.to_string_lossy().contains(&format!("{{{name}}}")))
    }

    /// Fails if a whole word looks like a placeholder but is none. Within a word, braces are as
    /// likely to belong to a script.
    pub(crate) fn check(&self, names: &[&str]) -> io::Result<()> {
        let words = self.0.iter().filter_map(|word| word.to_str());
        let mut braced = words.filter_map(|word| word.strip_prefix('{')?.strip_suffix('}'));
        let is_name =
            |text: &str| text.chars().all(|c| c.is_ascii_alphabetic() || "_-".contains(c));
        match braced.find(|name| !name.is_empty() && is_name(name) && !names.contains(name)) {
            Some(name) => Err(io::Error::other(format!(
                "{{{name}}} is no placeholder: they are {{{}}}",
                names.join("}, {")
            ))),
            None => Ok(()),
        }
    }

    /// Replaces the placeholders in one pass, so that a value may itself look like one.
    pub(crate) fn fill(&self, values: &[(&str, &OsStr)]) -> Vec<OsString> {
        let fill = |word: &OsString| {
            let Some(text) = word.to_str() else { return word.clone() };
            let mut pieces = text.split('{');
            let mut filled = OsString::from(pieces.next().unwrap_or_default());
            for piece in pieces {
                let known = values.iter().find_map(|&(name, value)| {
                    Some((value, piece.strip_prefix(name)?.strip_prefix('}')?))
                });
                let (value, rest) = known.unwrap_or((OsStr::new("{"), piece));
                filled.extend([value, rest.as_ref()]);
            }
            filled
        };
        self.0.iter().map(fill).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_and_other_braces_stay_as_they_are() {
        let words = ["{store}/{node}", "{print $1} {{node}}"].map(OsString::from);
        let filled =
            Template(&words).fill(&[("store", "{node}".as_ref()), ("node", "a b".as_ref())]);
        assert_eq!(filled, ["{node}/a b", "{print $1} {a b}"]);
    }
}
