//! The questions that a case puts to an adapter, and the right answers.

mod describe;
mod layout;
mod read;
mod write;

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::adapter::Adapter;
use crate::case::Case;
use crate::files;
use crate::outcome::Checked;
use crate::protocol::Place;

/// One adapter's attempt at one case.
pub(crate) struct Trial<'a, 'command> {
    adapter: &'a mut Adapter<'command>,
    case: &'a Case,
    strict: bool,
    scratch: TempDir,
    /// A copy, so that neither `case.json` nor the case's name is in the adapter's sight, and the
    /// suite is safe from an adapter that writes where it should read.
    store: PathBuf,
}

impl<'a, 'command> Trial<'a, 'command> {
    pub(crate) fn new(
        adapter: &'a mut Adapter<'command>,
        case: &'a Case,
        store: &Path,
        strict: bool,
    ) -> Checked<Self> {
        let scratch = TempDir::new()?;
        let copy = scratch.path().join(if store.is_dir() { "store" } else { "store.zip" });
        files::copy(store, &copy)?;
        Ok(Self { adapter, case, strict, scratch, store: copy })
    }

    /// Checks everything that can be read from the store.
    pub(crate) fn reading(&mut self) -> Checked {
        let store = self.store.clone();
        self.values(&store)?;
        self.selections(&store)?;
        self.descriptions(&store, self.case.deviates.is_some())
    }

    /// A message without the scratch folder's name, which differs on every run.
    pub(crate) fn without_scratch(&self, message: &str) -> String {
        message.replace(&*self.scratch.path().to_string_lossy(), "")
    }

    /// Whether to use an optional part of the protocol.
    fn asks_for(&self, feature: &str) -> bool {
        self.strict || self.adapter.supports(feature)
    }

    fn place(&self, store: &Path, node: &str) -> Place {
        Place { store: store.into(), format: self.case.format().into(), node: node.into() }
    }
}
