//! Diagnostics that stop a read, and those that do not.

use std::{fmt, slice, vec};

use crate::Diagnostic;

/// A result whose error is one or more diagnostics.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// One or more diagnostics that stop a read. It displays one to a line, up to twenty.
#[derive(Clone, Debug)]
pub struct Error(Vec<Diagnostic>);

impl Error {
    /// Every problem found; at least one.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }

    /// Adds the diagnostics of `other`.
    pub fn merge(&mut self, other: Error) {
        self.0.extend(other.0);
    }

    /// Names `key` in each diagnostic that has no store key yet.
    #[must_use]
    pub fn in_key(self, key: &str) -> Self {
        let name =
            |found: Diagnostic| if found.key().is_some() { found } else { found.in_key(key) };
        Self(self.0.into_iter().map(name).collect())
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 20;
        for (index, diagnostic) in self.0.iter().take(SHOWN).enumerate() {
            write!(f, "{}{diagnostic}", if index == 0 { "" } else { "\n" })?;
        }
        if self.0.len() > SHOWN {
            write!(f, "\nand {} more", self.0.len() - SHOWN)?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

/// Collects what does not stop a read: deviations and advice.
#[derive(Clone, Debug, Default)]
pub struct Report(Vec<Diagnostic>);

impl Report {
    /// Adds a diagnostic.
    pub fn note(&mut self, diagnostic: Diagnostic) {
        self.0.push(diagnostic);
    }

    /// The diagnostics, in the order in which they were noted.
    pub fn iter(&self) -> slice::Iter<'_, Diagnostic> {
        self.0.iter()
    }

    /// The number of diagnostics.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether nothing has been noted.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Extend<Diagnostic> for Report {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, diagnostics: I) {
        self.0.extend(diagnostics);
    }
}

impl IntoIterator for Report {
    type Item = Diagnostic;
    type IntoIter = vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a> IntoIterator for &'a Report {
    type Item = &'a Diagnostic;
    type IntoIter = slice::Iter<'a, Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
