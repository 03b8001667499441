//! The questions that a case puts to an adapter, and the right answers.

mod create;
mod describe;
mod layout;
mod read;
mod write;

use std::path::{Path, PathBuf};

use tempfile::TempDir;

pub(crate) use self::create::create;
use crate::adapter::Adapter;
use crate::case::Case;
use crate::files;
use crate::outcome::Checked;
use crate::protocol::Place;

/// A folder that a web server has at a URL.
#[derive(Clone, Debug)]
pub(crate) struct Served {
    pub folder: PathBuf,
    pub url: String,
}

/// One adapter's attempt at one case.
pub(crate) struct Trial<'a, 'command> {
    adapter: &'a mut Adapter<'command>,
    case: &'a Case,
    strict: bool,
    scratch: TempDir,
    /// The URL of the scratch folder, if the adapter reads over HTTP.
    url: Option<String>,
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
        served: Option<&Served>,
    ) -> Checked<Self> {
        let scratch = served.map_or_else(TempDir::new, |served| TempDir::new_in(&served.folder))?;
        let url = served.map(|served| below(&served.url, scratch.path()));
        let copy = scratch.path().join(if store.is_dir() { "store" } else { "store.zip" });
        files::copy(store, &copy)?;
        Ok(Self { adapter, case, strict, scratch, url, store: copy })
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
        let folder = self.scratch.path().to_string_lossy();
        message.replace(self.url.as_deref().unwrap_or(&folder), "")
    }

    /// Whether to use an optional part of the protocol.
    fn asks_for(&self, feature: &str) -> bool {
        self.strict || self.adapter.supports(feature)
    }

    fn place(&self, store: &Path, node: &str) -> Place {
        let store = self.url.as_ref().map_or_else(|| store.into(), |url| below(url, store).into());
        Place { store, format: self.case.format().into(), node: node.into() }
    }
}

/// The URL of a file or folder, from that of its parent.
fn below(url: &str, path: &Path) -> String {
    format!("{}/{}", url.trim_end_matches('/'), path.file_name().unwrap_or_default().display())
}
