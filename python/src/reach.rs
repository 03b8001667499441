//! The way to a node, whether zarrkit reaches its store by itself or through a Python object.

use pyo3::prelude::*;
use zarrkit::{Config, Location, UseConsolidated};

use crate::location::PyLocation;
use crate::python_store::PythonStore;

/// What `reach` in `zarrkit/_reach.py` gives.
pub(crate) enum Route {
    Own(Box<PyLocation>),
    Adapted { store: Location, node: String, has_consolidated: bool },
}

impl<'py> FromPyObject<'_, 'py> for Route {
    type Error = PyErr;

    fn extract(route: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let Some(adapter) = route.getattr_opt("adapter")? else {
            return route.extract().map(|location| Self::Own(Box::new(location)));
        };
        Ok(Self::Adapted {
            store: Location::new(PythonStore::whole(
                &adapter,
                route.getattr("address")?.extract()?,
            )?),
            node: route.getattr("node")?.extract()?,
            has_consolidated: route.getattr("has_consolidated")?.extract()?,
        })
    }
}

impl Route {
    pub(crate) fn location(&self, config: &Config) -> Location {
        let (store, node, has_consolidated) = match self {
            Self::Own(location) => return location.location(config),
            Self::Adapted { store, node, has_consolidated } => (store, node, *has_consolidated),
        };
        // Such a store may read other arrays, which must not wait for room that it holds.
        let (requests, bytes) = (config.requests_in_flight(), config.bytes_in_flight());
        let config = config.clone().with_requests_in_flight(requests).with_bytes_in_flight(bytes);
        let consolidated =
            if has_consolidated { config.consolidated() } else { UseConsolidated::Never };
        store.at(node).with_config(config.with_consolidated(consolidated))
    }
}
