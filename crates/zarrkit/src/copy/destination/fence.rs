//! Keeping the writes of a copy that has been superseded out of the one that follows it.

use std::fmt;
use std::sync::Arc;

use zarr_store::{
    Address, Archive, Blob, Bytes, Capabilities, Change, Error, ErrorKind, Fetch, Fetched, Listing,
    Result, Store, Walk,
};

use crate::hierarchy::Site;

/// `site`, where each write fails unless `check` has just passed.
pub(super) fn fenced(
    mut site: Site,
    check: impl Fn() -> crate::Result<()> + Send + Sync + 'static,
) -> Site {
    site.store = Arc::new(FencedStore { store: site.store, check: Box::new(check) });
    site
}

struct FencedStore {
    store: Arc<dyn Store>,
    check: Box<dyn Fn() -> crate::Result<()> + Send + Sync>,
}

impl FencedStore {
    fn for_writing(&self) -> Result<&dyn Store> {
        let refusal = |error: crate::Error| match error.store_error() {
            Some(cause) => cause.clone(),
            None => Error::new(ErrorKind::Changed, "", error.to_string()),
        };
        (self.check)().map(|()| &*self.store).map_err(refusal)
    }
}

impl fmt::Debug for FencedStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.store.fmt(f)
    }
}

#[deny(clippy::missing_trait_methods)]
impl Store for FencedStore {
    fn get(&self, key: &str) -> Result<Option<Bytes>> {
        self.store.get(key)
    }

    fn open(&self, key: &str) -> Result<Option<Box<dyn Blob>>> {
        self.store.open(key)
    }

    fn fetch(&self, key: &str, request: Fetch) -> Result<Option<Fetched>> {
        self.store.fetch(key, request)
    }

    fn size(&self, key: &str) -> Result<Option<u64>> {
        self.store.size(key)
    }

    fn put(&self, key: &str, parts: &[&[u8]]) -> Result<()> {
        self.for_writing()?.put(key, parts)
    }

    fn put_from(&self, key: &str, value: &dyn Blob) -> Result<()> {
        // A slow source would put a long time between the check and the write.
        if self.capabilities().is_remote() {
            return self.put(key, &[&value.read_all()?]);
        }
        self.for_writing()?.put_from(key, value)
    }

    fn delete(&self, key: &str) -> Result<()> {
        self.for_writing()?.delete(key)
    }

    fn update(&self, key: &str, change: &mut dyn FnMut(Option<&[u8]>) -> Change) -> Result<()> {
        self.for_writing()?.update(key, change)
    }

    fn list(&self, prefix: &str) -> Result<Listing> {
        self.store.list(prefix)
    }

    fn walk(&self, prefix: &str) -> Walk<'_> {
        self.store.walk(prefix)
    }

    fn delete_prefix(&self, prefix: &str) -> Result<()> {
        self.for_writing()?.delete_prefix(prefix)
    }

    fn flush(&self) -> Result<()> {
        self.store.flush()
    }

    fn address(&self) -> Option<Address> {
        self.store.address()
    }

    fn parent(&self) -> Option<(Arc<dyn Store>, String)> {
        self.store.parent()
    }

    fn capabilities(&self) -> Capabilities {
        self.store.capabilities()
    }

    fn archive(&self) -> Option<Archive> {
        self.store.archive()
    }
}
