//! A store that is a Python object, and hands over its bytes. See `zarrkit/_adapter.py`.

use std::hash::{DefaultHasher, Hasher};
use std::sync::{Arc, PoisonError, RwLock};

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use zarrkit::store::{
    Address, ByteRange, Bytes, Capabilities, Entry, Error, ErrorKind, Fetch, Fetched, Listing,
    Result, Store, Version, Walk,
};

use crate::buffer::Buffer;
use crate::call::StoreException;

/// zarr-python's stores tell neither the size nor the version of what they give part of. So a shard
/// is taken to be this long, and a range past its real end fails by coming short.
const ASSUMED_SIZE: u64 = 1 << 62;

#[derive(Debug)]
pub(crate) struct PythonStore {
    adapter: Py<PyAny>,
    capabilities: Capabilities,
    /// Whether it finds out if a shard changes between its parts. For the pipeline,
    /// `zarrkit/_shards.py` does so once for a whole call.
    checks_parts: bool,
    address: Option<Address>,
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
    /// The chunks of one array, for one call of the pipeline.
    pub(crate) fn new<'py>(adapter: &Bound<'py, PyAny>) -> PyResult<(Self, CloseOnDrop<'py>)> {
        let store = Self::whole(adapter, None)?;
        let close = CloseOnDrop(adapter.py(), store.is_closed.clone());
        let capabilities = store.capabilities.with_write(true).with_list(false);
        Ok((Self { capabilities, checks_parts: false, ..store }, close))
    }

    /// All of a store. Its `address` is the same for any two that are known to share their keys.
    pub(crate) fn whole(adapter: &Bound<'_, PyAny>, address: Option<String>) -> PyResult<Self> {
        let flag = |name| adapter.getattr(name)?.extract::<bool>();
        let capabilities = Capabilities::default()
            .with_write(flag("can_write")?)
            .with_list(flag("can_list")?)
            .with_remote(flag("is_remote")?)
            .with_versions(flag("is_remote")?)
            .with_ranged_reads(flag("has_ranges")?);
        let (adapter, address) = (adapter.clone().unbind(), address.map(Address::Url));
        Ok(Self { adapter, capabilities, checks_parts: true, address, is_closed: Arc::default() })
    }

    fn ask<T>(&self, key: &str, call: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T>) -> Result<T> {
        let failure = |cause: &str| Error::new(ErrorKind::Io, key, cause);
        let is_closed = self.is_closed.read().unwrap_or_else(PoisonError::into_inner);
        if *is_closed {
            return Err(failure("the call has ended"));
        }
        let ask = |py: Python<'_>| {
            call(self.adapter.bind(py)).map_err(|it| StoreException::wrap(key, it))
        };
        Python::try_attach(ask).unwrap_or_else(|| Err(failure("Python is shutting down")))
    }

    /// `range` is empty for the whole value, and otherwise a suffix's length or a span's ends.
    fn bytes(&self, key: &str, range: &[u64]) -> Result<Option<Bytes>> {
        self.ask(key, |adapter| {
            let value = adapter.call_method1("get", (key, range))?;
            (!value.is_none()).then(|| Buffer::new(&value).map(Bytes::from_owner)).transpose()
        })
    }

    /// The version of a shard that `bytes` came from. It is the range that was read first, which is
    /// the index, and a hash of that. So each further part takes a second request, for the index.
    fn version(&self, key: &str, request: &Fetch, range: &[u64], bytes: &[u8]) -> Result<Version> {
        let name = |range: &[u64], bytes: &[u8]| {
            let mut hasher = DefaultHasher::new();
            hasher.write(bytes);
            let numbers = range.iter().copied().chain([hasher.finish()]);
            Version::new(numbers.map(|it| it.to_string()).collect::<Vec<_>>().join(" "))
        };
        Ok(match request.version() {
            _ if !self.checks_parts => Version::new(""),
            None => name(range, bytes),
            Some(wanted) => {
                let mut index: Vec<u64> = wanted.as_str().split(' ').flat_map(str::parse).collect();
                index.pop();
                name(&index, &self.bytes(key, &index)?.unwrap_or_default())
            }
        })
    }
}

impl Store for PythonStore {
    fn get(&self, key: &str) -> Result<Option<Bytes>> {
        self.bytes(key, &[])
    }

    fn fetch(&self, key: &str, request: Fetch) -> Result<Option<Fetched>> {
        let range = match request.range() {
            ByteRange::Span(span) if !span.is_empty() => vec![span.start, span.end],
            &ByteRange::Suffix(length) => vec![length],
            _ => return Ok(self.get(key)?.map(Fetched::whole)),
        };
        let Some(bytes) = self.bytes(key, &range)? else { return Ok(None) };
        let span = request.range().within(ASSUMED_SIZE);
        if bytes.len() as u64 != span.end - span.start {
            // It is all that there is, or else the reader sees that the size is another and starts again.
            return Ok(Some(Fetched::whole(bytes)));
        }
        let version = self.version(key, &request, &range, &bytes)?;
        Ok(Some(Fetched::part(bytes, span.start, ASSUMED_SIZE).with_version(Some(version))))
    }

    fn size(&self, key: &str) -> Result<Option<u64>> {
        self.ask(key, |adapter| adapter.call_method1("size", (key,))?.extract())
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

    fn list(&self, prefix: &str) -> Result<Listing> {
        let (keys, folders): (Vec<String>, _) =
            self.ask(prefix, |adapter| adapter.call_method1("list_dir", (prefix,))?.extract())?;
        Ok(Listing::new(keys.into_iter().map(|key| Entry::new(key, None)).collect(), folders))
    }

    fn walk(&self, prefix: &str) -> Walk<'_> {
        let walk = |adapter: &Bound<'_, PyAny>| adapter.call_method1("walk", (prefix,))?.extract();
        match self.ask::<Vec<String>>(prefix, walk) {
            Ok(keys) => Box::new(keys.into_iter().map(|key| Ok(Entry::new(key, None)))),
            Err(error) => Box::new(std::iter::once(Err(error))),
        }
    }

    fn address(&self) -> Option<Address> {
        self.address.clone()
    }

    fn capabilities(&self) -> Capabilities {
        self.capabilities
    }
}
