//! An array whose metadata zarr-python holds: the `Described` of `zarrkit/_opened.py`.

use pyo3::prelude::*;
use zarrkit::codecs::InnerChunkOrder;
use zarrkit::json::Report;
use zarrkit::meta::NodeDocument;
use zarrkit::{Array, Config, Location, NodePath, UseConsolidated};

use crate::call::{detached, exception};
use crate::location::Threads;
use crate::node::{self, Node};
use crate::python_store::{CloseOnDrop, PythonStore};
use crate::store::Store;

#[derive(FromPyObject)]
pub(crate) struct Described<'py> {
    store: Bound<'py, PyAny>,
    path: String,
    zarr_format: u8,
    document: String,
    threads: Bound<'py, Threads>,
    requests: usize,
    chunk_bytes: Option<u64>,
    inner_chunk_order: Option<String>,
    is_checked: bool,
}

impl<'py> Described<'py> {
    fn config(&self) -> Config {
        let config = self.threads.get().0.clone();
        let most = self.chunk_bytes.unwrap_or(u64::MAX).min(config.limits().chunk_bytes());
        let limits = config.limits().with_chunk_bytes(most);
        let codecs = config.codecs().clone();
        let codecs = match self.inner_chunk_order.as_deref() {
            Some("morton") => codecs.with_inner_chunk_order(InnerChunkOrder::Morton),
            Some("colexicographic") => codecs.with_inner_chunk_order(InnerChunkOrder::Fortran),
            _ => codecs,
        };
        config.with_limits(limits).with_codecs(codecs)
    }

    pub(crate) fn location(&self) -> PyResult<(Location, Option<CloseOnDrop<'py>>)> {
        let config = self.config();
        if let Ok(store) = self.store.cast::<Store>() {
            return Ok((store.get().root.clone().with_config(config), None));
        }
        // Such a store may read other arrays, which must not wait for room that this call holds.
        let bytes = config.bytes_in_flight();
        let config = config.with_requests_in_flight(self.requests).with_bytes_in_flight(bytes);
        let (store, close) = PythonStore::new(&self.store)?;
        Ok((Location::new(store).with_config(config.with_index_cache_bytes(0)), Some(close)))
    }

    pub(crate) fn bind(&self, location: Location) -> PyResult<Array> {
        let format = node::format(self.zarr_format);
        let (own_path, own_text, is_checked) = (&self.path, &self.document, self.is_checked);
        let text = |key: &str| (!key.ends_with(".zattrs")).then_some(own_text);
        let bind = || -> zarrkit::Result<Array> {
            let (path, limits) = (NodePath::from_key(own_path)?, Default::default());
            let document =
                NodeDocument::from_stored(format, &path, text, &limits, &mut Report::default())?;
            let document = document.expect("its text was given");
            let array = Array::from_document(location.at(own_path), document)?;
            Ok(if is_checked { array.with_metadata_check() } else { array })
        };
        // It may read the groups above, from a store whose threads need the GIL.
        let py = self.store.py();
        let bound = py.detach(bind);
        // zarr-python has accepted this metadata, so whatever is wrong here, it may be able to cope.
        bound.map_err(|error| exception(py, "UnsupportedError", &error.to_string(), error.key()))
    }
}

/// The array as it is stored, with the text of its document. It is `None` unless zarrkit takes that to
/// have the very elements and fill value that are `described`.
#[pyfunction]
pub(crate) fn open_described(described: Described<'_>) -> PyResult<Option<(Node, Vec<u8>)>> {
    let (location, _close) = described.location()?;
    let expected = described.bind(location.clone())?;
    let config = described.config().with_format(Some(node::format(described.zarr_format)));
    let location = location.with_config(config.with_consolidated(UseConsolidated::Never));
    let location = location.at(&described.path);
    let array = detached(described.store.py(), || Array::open(location))?;
    let text = array.node().document().json().stored_text().into();
    Ok((array.fill_value() == expected.fill_value()).then(|| (array.into(), text)))
}
