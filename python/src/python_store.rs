//! A store that is a Python object, and hands over its bytes. See `zarrkit/_adapter.py`.

use std::sync::{Arc, PoisonError, RwLock};

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use zarrkit::store::{
    ByteRange, Bytes, Capabilities, Error, ErrorKind, Fetch, Fetched, Result, Store, Version,
};

use crate::buffer::Buffer;

/// zarr-python's stores tell neither the size nor the version of what they give part of. So a shard
/// is taken to be this long and never to change, and a range past its real end fails by coming short.
/// `zarrkit/_shards.py` finds out afterwards whether it did change.
const ASSUMED_SIZE: u64 = 1 << 62;

#[derive(Debug)]
pub(crate) struct PythonStore {
    adapter: Py<PyAny>,
    is_remote: bool,
    has_ranges: bool,
    /// Each request holds this for reading.
    is_closed: Arc<RwLock<bool>>,
}

/// Dropping it waits for the store's requests that have begun, and refuses the others.
///
/// A call that fails leaves requests behind. One of them could undo a later write, or be in Python
/// as that shuts down, which ends the process.
pub(crate) struct CloseOnDrop<'py>(Python<'py>, Arc<RwLock<bool>>);

impl Drop for CloseOnDrop<'_> {
    fn drop(&mut self) {
        let Self(py, is_closed) = self;
        py.detach(|| *is_closed.write().unwrap_or_else(PoisonError::into_inner) = true);
    }
}

impl PythonStore {
    pub(crate) fn new<'py>(adapter: &Bound<'py, PyAny>) -> PyResult<(Self, CloseOnDrop<'py>)> {
        let is_remote = adapter.getattr("is_remote")?.extract()?;
        let has_ranges = adapter.getattr("has_ranges")?.extract()?;
        let is_closed = Arc::new(RwLock::new(false));
        let close = CloseOnDrop(adapter.py(), is_closed.clone());
        Ok((Self { adapter: adapter.clone().unbind(), is_remote, has_ranges, is_closed }, close))
    }

    /// The adapter keeps the exception itself, to raise in place of this error.
    fn ask<T>(&self, key: &str, call: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T>) -> Result<T> {
        let failure = |cause: &str| Error::new(ErrorKind::Io, key, zarrkit::json::escape(cause));
        let is_closed = self.is_closed.read().unwrap_or_else(PoisonError::into_inner);
        if *is_closed {
            return Err(failure("the call has ended"));
        }
        let ask =
            |py: Python<'_>| call(self.adapter.bind(py)).map_err(|it| failure(&it.to_string()));
        Python::try_attach(ask).unwrap_or_else(|| Err(failure("Python is shutting down")))
    }

    /// `range` is empty for the whole value, and otherwise a suffix's length or a span's ends.
    fn bytes(&self, key: &str, range: &[u64]) -> Result<Option<Bytes>> {
        self.ask(key, |adapter| {
            let value = adapter.call_method1("get", (key, range))?;
            (!value.is_none()).then(|| Buffer::new(&value).map(Bytes::from_owner)).transpose()
        })
    }
}

impl Store for PythonStore {
    fn get(&self, key: &str) -> Result<Option<Bytes>> {
        self.bytes(key, &[])
    }

    fn fetch(&self, key: &str, request: Fetch) -> Result<Option<Fetched>> {
        let bytes = match request.range() {
            ByteRange::Span(span) if !span.is_empty() => self.bytes(key, &[span.start, span.end]),
            &ByteRange::Suffix(length) => self.bytes(key, &[length]),
            _ => return Ok(self.get(key)?.map(Fetched::whole)),
        };
        let span = request.range().within(ASSUMED_SIZE);
        let part = |bytes: Bytes| match bytes.len() as u64 == span.end - span.start {
            true => {
                Fetched::part(bytes, span.start, ASSUMED_SIZE).with_version(Some(Version::new("")))
            }
            // It is all that there is, or else the reader sees that the size is another and starts again.
            false => Fetched::whole(bytes),
        };
        Ok(bytes?.map(part))
    }

    fn put(&self, key: &str, parts: &[&[u8]]) -> Result<()> {
        self.ask(key, |adapter| {
            let value = match parts {
                [only] => PyBytes::new(adapter.py(), only),
                _ => PyBytes::new(adapter.py(), &parts.concat()),
            };
            adapter.call_method1("set", (key, value)).map(drop)
        })
    }

    fn delete(&self, key: &str) -> Result<()> {
        self.ask(key, |adapter| adapter.call_method1("delete", (key,)).map(drop))
    }

    fn capabilities(&self) -> Capabilities {
        let remote = self.is_remote;
        let capabilities = Capabilities::default().with_write(true).with_remote(remote);
        capabilities.with_ranged_reads(self.has_ranges).with_versions(remote)
    }
}
