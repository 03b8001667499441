//! Stores, and the threads that work on them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use pyo3::exceptions::PyValueError;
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
    #[pyo3(from_py_with = mapping)]
    variables: BTreeMap<String, String>,
    retries: Option<u32>,
    #[pyo3(from_py_with = seconds)]
    timeout: Option<Duration>,
}

fn mapping(object: &Bound<'_, PyAny>) -> PyResult<BTreeMap<String, String>> {
    object.call_method0("items")?.try_iter()?.map(|item| item?.extract()).collect()
}

fn seconds(object: &Bound<'_, PyAny>) -> PyResult<Option<Duration>> {
    let Some(seconds) = object.extract::<Option<f64>>()? else { return Ok(None) };
    let duration = Duration::try_from_secs_f64(seconds).ok().filter(|it| !it.is_zero());
    duration.map(Some).ok_or_else(|| PyValueError::new_err("the timeout must be above zero"))
}

impl Place {
    fn options(&self) -> RemoteOptions {
        let options = RemoteOptions::default()
            .with_anonymous(self.anonymous)
            .with_forbidden_is_missing(self.forbidden_is_missing);
        let options = self.retries.into_iter().fold(options, RemoteOptions::with_retries);
        let options = self.timeout.into_iter().fold(options, RemoteOptions::with_timeout);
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
