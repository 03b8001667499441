//! Finding, loading and choosing cases.

use std::path::{Path, PathBuf};
use std::{env, io};

use crate::case::Case;
use crate::files;

/// A set of cases, in the order of their names.
#[derive(Clone, Debug)]
pub struct Suite {
    pub(crate) cases: Vec<Case>,
    /// The names of the cases that a filter left out.
    pub(crate) left_out: Vec<String>,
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
        Ok(Self { cases, left_out: Vec::new() })
    }

    /// Looks for `conformance/stores` in the working directory and those above it, then in the
    /// checkout that this crate was built from, which `cargo install` keeps.
    pub fn find() -> io::Result<PathBuf> {
        let here = env::current_dir()?;
        let built = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("stores");
        let mut places =
            here.ancestors().map(|folder| folder.join("conformance/stores")).chain([built]);
        places.find(|folder| folder.is_dir()).ok_or_else(|| {
            io::Error::new(
                io::ErrorKind::NotFound,
                "there is no conformance/stores folder here; name one with --cases",
            )
        })
    }

    /// Keeps the cases that have one of these words in their name or among their features.
    /// With no words, it keeps them all.
    #[must_use]
    pub fn filter(mut self, words: &[impl AsRef<str>]) -> Self {
        let unwanted = |case: &mut Case| {
            !words.is_empty()
                && !words
                    .iter()
                    .any(|word| case.id.contains(word.as_ref()) || case.has(word.as_ref()))
        };
        self.left_out.extend(self.cases.extract_if(.., unwanted).map(|case| case.id));
        self
    }

    pub(crate) fn knows(&self, id: &str) -> bool {
        self.cases.iter().map(|case| &case.id).chain(&self.left_out).any(|known| known == id)
    }
}
