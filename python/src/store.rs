//! A store that zarrkit reaches by itself, on behalf of zarr-python's.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use zarr_array::schedule::BlockOn;
use zarr_array::storage::OpenStore;
use zarrkit::store::{Change, ErrorKind, RemoteStore};
use zarrkit::{FileStore, Location};

use crate::call::{detached, exception, raise};
use crate::location::PyLocation;

/// An open store, whose connections and shard indexes outlast a call.
#[pyclass(frozen, module = "zarrkit._native")]
pub(crate) struct Store {
    pub(crate) root: Location,
    values: OpenStore,
}

impl Store {
    fn new(root: Location) -> zarrkit::Result<Self> {
        Ok(Self { values: root.clone().open()?.store().clone(), root })
    }
}

#[pymethods]
impl Store {
    #[staticmethod]
    fn folder(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        detached(py, || Self::new(Location::new(FileStore::new(path)?)))
    }

    #[staticmethod]
    fn remote(py: Python<'_>, location: PyLocation) -> PyResult<Self> {
        let (url, options) = (location.store.to_string_lossy(), location.options());
        detached(py, || Self::new(Location::from_async(RemoteStore::new(&url, &options)?)))
    }

    #[getter]
    fn is_remote(&self) -> bool {
        self.values.is_remote()
    }

    /// Fails unless there is a node at `path`.
    fn check(&self, py: Python<'_>, path: &str) -> PyResult<()> {
        detached(py, || zarrkit::Node::open(self.root.at(path)).map(drop))
    }

    fn get<'py>(&self, py: Python<'py>, key: &str) -> PyResult<Option<Bound<'py, PyBytes>>> {
        Ok(detached(py, || Ok(self.values.get(key).block_on()?))?
            .map(|value| PyBytes::new(py, &value)))
    }

    /// Stores what `change` makes of a value, as if no other writer came between. `None` is absence.
    /// A store that cannot keep writers apart raises `UnsupportedError`.
    fn update(&self, py: Python<'_>, key: &str, change: Py<PyAny>) -> PyResult<()> {
        let ask = |py: Python<'_>, old: Option<&[u8]>| -> PyResult<Change> {
            let new = change.bind(py).call1((old.map(|old| PyBytes::new(py, old)),))?;
            let new: Option<&[u8]> = new.extract()?;
            Ok(new.map_or(Change::Delete, |new| Change::Put(new.into())))
        };
        let mut failure = None;
        let change = |old: Option<&[u8]>| {
            let outcome = Python::try_attach(|py| ask(py, old));
            let outcome = outcome.map_or(Err(None), |outcome| outcome.map_err(Some));
            Ok(outcome.unwrap_or_else(|error| {
                failure = Some(error);
                Change::Keep
            }))
        };
        let outcome = detached(py, || Ok(self.values.update(key, change).block_on()))?;
        outcome.map_err(|error: zarrkit::Error| match error.store_error().map(|it| it.kind()) {
            Some(ErrorKind::Unsupported) => {
                exception(py, "UnsupportedError", &error.to_string(), error.key())
            }
            _ => raise(py, error),
        })?;
        let shutdown = || exception(py, "Error", "Python is shutting down", Some(key));
        failure.map_or(Ok(()), |error| Err(error.unwrap_or_else(shutdown)))
    }
}
