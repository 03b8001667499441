//! Finding, loading and choosing cases.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use crate::case::Case;
use crate::files;

/// A set of cases, in the order of their names.
#[derive(Clone, Debug)]
pub struct Suite {
    pub(crate) cases: Vec<Case>,
    /// The names of the cases that a filter left out.
    pub(crate) left_out: Vec<String>,
    /// The words of a filter that chose nothing, and so are probably misspelt.
    pub(crate) unmatched_words: Vec<String>,
}

impl Suite {
    /// Loads every case under a folder.
    pub fn load(folder: impl AsRef<Path>) -> io::Result<Self> {
        let folder = folder.as_ref();
        let mut cases = Vec::new();
        for key in files::keys(folder)? {
            if let Some(id) = key.strip_suffix("/case.json") {
                cases.push(Case::load(id.to_owned(), &folder.join(id))?);
            }
        }
        Ok(Self { cases, left_out: Vec::new(), unmatched_words: Vec::new() })
    }

    /// Keeps the cases that have one of these words in their name or among their features. A
    /// case's whole name chooses that case alone. With no words, it keeps them all.
    #[must_use]
    pub fn filter(mut self, words: &[impl AsRef<str>]) -> Self {
        let mut wanted = BTreeSet::new();
        for word in words.iter().map(AsRef::as_ref) {
            let chosen = self.chosen_by(word);
            if chosen.is_empty() {
                self.unmatched_words.push(word.into());
            }
            wanted.extend(chosen);
        }
        let unwanted = |case: &mut Case| !words.is_empty() && !wanted.contains(&case.id);
        self.left_out.extend(self.cases.extract_if(.., unwanted).map(|case| case.id));
        self
    }

    fn chosen_by(&self, word: &str) -> Vec<String> {
        if self.cases.iter().any(|case| case.id == word) {
            return vec![word.into()];
        }
        let cases = self.cases.iter().filter(|case| case.id.contains(word) || case.has(word));
        cases.map(|case| case.id.clone()).collect()
    }

    pub(crate) fn knows(&self, id: &str) -> bool {
        self.cases.iter().map(|case| &case.id).chain(&self.left_out).any(|known| known == id)
    }
}
