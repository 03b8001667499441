//! Stores, and the threads that work on them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use pyo3::prelude::*;
use zarrkit::store::RemoteStore;
use zarrkit::{Config, FileStore, Location, RemoteOptions};

use crate::call::detached;

/// A budget of threads and their scratch memory, which calls share.
#[pyclass(frozen, module = "zarrkit._native")]
pub(crate) struct Threads(pub(crate) Config);

#[pymethods]
impl Threads {
    #[new]
    fn new(count: usize) -> Self {
        Self(Config::default().with_threads(count))
    }
}

/// A `zarrkit.Location`.
#[derive(FromPyObject)]
pub(crate) struct Place {
    pub(crate) store: PathBuf,
    pub(crate) node: String,
    anonymous: bool,
    forbidden_is_missing: bool,
    variables: BTreeMap<String, String>,
    retries: Option<u32>,
    timeout: Option<f64>,
}

impl Place {
    fn options(&self) -> RemoteOptions {
        let options = RemoteOptions::default()
            .with_anonymous(self.anonymous)
            .with_forbidden_is_missing(self.forbidden_is_missing);
        let options = self.retries.into_iter().fold(options, RemoteOptions::with_retries);
        let options = self
            .timeout
            .into_iter()
            .map(Duration::from_secs_f64)
            .fold(options, RemoteOptions::with_timeout);
        self.variables
            .iter()
            .fold(options, |options, (name, value)| options.with_variable(name, value))
    }

    pub(crate) fn location(&self, config: &Config) -> Location {
        let config = config.clone().with_remote(self.options());
        Location::from(&self.store).with_config(config).at(&self.node)
    }
}

/// An open store, whose connections and shard indexes outlast a call.
#[pyclass(frozen, module = "zarrkit._native")]
pub(crate) struct Store(pub(crate) Location);

#[pymethods]
impl Store {
    #[staticmethod]
    fn folder(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        detached(py, || Ok(Self(Location::new(FileStore::new(path)?))))
    }

    #[staticmethod]
    fn remote(py: Python<'_>, place: Place) -> PyResult<Self> {
        let (url, options) = (place.store.to_string_lossy(), place.options());
        detached(py, || Ok(Self(Location::from_async(RemoteStore::new(&url, &options)?))))
    }

    /// Fails unless there is a node at `path`.
    fn check(&self, py: Python<'_>, path: &str) -> PyResult<()> {
        detached(py, || zarrkit::Node::open(self.0.at(path)).map(drop))
    }
}
