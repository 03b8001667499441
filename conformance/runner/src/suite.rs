//! Finding, loading and choosing cases.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use crate::case::Case;
use crate::files;
use crate::writers::Description;

/// A set of cases, in the order of their names.
#[derive(Clone, Debug)]
pub struct Suite {
    pub(crate) cases: Vec<Case>,
    /// What a writer is to write for each case, if the cases have no stores yet.
    pub(crate) descriptions: BTreeMap<String, Description>,
    /// The names of the cases that a filter left out.
    left_out: Vec<String>,
    /// The words of a filter that chose nothing, and so are probably misspelt.
    unmatched_words: Vec<String>,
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
        if cases.is_empty() {
            let problem = "there are no cases: no folder in it has a case.json";
            return Err(files::about(folder)(io::Error::other(problem)));
        }
        Ok(Self::new(cases, BTreeMap::new()))
    }

    /// The stores that writers are asked for, to give to [`Runner::write`](crate::Runner::write).
    pub fn descriptions() -> io::Result<Self> {
        let (mut cases, mut descriptions) = (Vec::new(), BTreeMap::new());
        for description in Description::all()? {
            let id = description.name.clone();
            cases
                .push(Case { id: id.clone(), ..serde_json::from_value(description.case.clone())? });
            descriptions.insert(id, description);
        }
        Ok(Self::new(cases, descriptions))
    }

    fn new(cases: Vec<Case>, descriptions: BTreeMap<String, Description>) -> Self {
        Self { cases, descriptions, left_out: Vec::new(), unmatched_words: Vec::new() }
    }

    /// The path of each case's store under the suite's folder. It fails if a filter chose nothing.
    pub fn stores(&self) -> io::Result<Vec<String>> {
        let path = |case: &Case| {
            format!("{}/{}", case.id, case.store.file_name().unwrap_or_default().display())
        };
        Ok(self.chosen()?.iter().map(path).collect())
    }

    /// Keeps the cases that have one of these words in their name or among their features. A
    /// case's whole name chooses that case alone. With no words, it keeps them all.
    #[must_use]
    pub fn filter(mut self, words: &[impl AsRef<str>]) -> Self {
        let wanted = self.chosen_by_any(words);
        self.without(|case| !words.is_empty() && !wanted.contains(&case.id))
    }

    /// Leaves out the cases that [`filter`](Self::filter) would choose for one of these words.
    #[must_use]
    pub fn exclude(mut self, words: &[impl AsRef<str>]) -> Self {
        let unwanted = self.chosen_by_any(words);
        self.without(|case| unwanted.contains(&case.id))
    }

    fn without(mut self, is_unwanted: impl FnMut(&mut Case) -> bool) -> Self {
        self.left_out.extend(self.cases.extract_if(.., is_unwanted).map(|case| case.id));
        self
    }

    fn chosen_by_any(&mut self, words: &[impl AsRef<str>]) -> BTreeSet<String> {
        let mut all = BTreeSet::new();
        for word in words.iter().map(AsRef::as_ref) {
            let chosen = self.chosen_by(word);
            if chosen.is_empty() {
                self.unmatched_words.push(word.into());
            }
            all.extend(chosen);
        }
        all
    }

    fn chosen_by(&self, word: &str) -> Vec<String> {
        let name = case_name(word);
        if self.cases.iter().any(|case| case.id == name) {
            return vec![name];
        }
        let part = word.replace('\\', "/");
        let cases = self.cases.iter().filter(|case| case.id.contains(&part) || case.has(word));
        cases.map(|case| case.id.clone()).collect()
    }

    /// The cases to run. That there are none, or none for a word of a filter, is an error.
    pub(crate) fn chosen(&self) -> io::Result<&[Case]> {
        if let Some(word) = self.unmatched_words.first() {
            return Err(io::Error::other(format!("there are no cases for the filter {word:?}")));
        }
        if self.cases.is_empty() {
            return Err(io::Error::other("there are no cases to run"));
        }
        Ok(&self.cases)
    }

    pub(crate) fn knows(&self, id: &str) -> bool {
        self.cases.iter().map(|case| &case.id).chain(&self.left_out).any(|known| known == id)
    }
}

/// A case's name, from the path of its folder as a shell completes it.
pub(crate) fn case_name(path: &str) -> String {
    path.replace('\\', "/").trim_start_matches("./").trim_end_matches('/').into()
}
