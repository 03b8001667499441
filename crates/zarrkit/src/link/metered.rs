//! A remote store, as the rest of this crate sees it.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use zarr_store::{
    Address, Archive, Blob, Bytes, Capabilities, Change, Fetch, Fetched, Listing, Result, Store,
    Walk,
};

use super::Link;
use crate::threads::check_wanted;
use crate::threads::{Waiting, waiting};

/// Keeps to the limit on requests, frees the thread's turn during each, and drops the cached index
/// of whatever it writes.
#[derive(Clone, Debug)]
pub(super) struct Metered {
    link: Arc<Link>,
    limit: u64,
}

impl Metered {
    pub(super) fn new(link: Arc<Link>, limit: usize) -> Self {
        Self { link, limit: limit as u64 }
    }

    fn request<T>(&self, request: impl FnOnce(&dyn Store, &Waiting) -> Result<T>) -> Result<T> {
        waiting(|waiting| {
            let _pass = self.link.requests.enter(1, self.limit);
            check_wanted()?;
            request(&*self.link.store, waiting)
        })
    }

    fn read<T>(&self, read: impl FnOnce(&dyn Store) -> Result<Option<T>>) -> Result<Option<T>> {
        let found = self.request(|store, _| read(store))?;
        self.link.absences.fetch_add(found.is_none().into(), SeqCst);
        Ok(found)
    }

    fn write(
        &self,
        key: &str,
        write: impl FnOnce(&dyn Store, &Waiting) -> Result<()>,
    ) -> Result<()> {
        let outcome = self.request(write);
        self.link.indexes.forget(key);
        outcome
    }
}

#[deny(clippy::missing_trait_methods)]
impl Store for Metered {
    fn get(&self, key: &str) -> Result<Option<Bytes>> {
        self.read(|store| store.get(key))
    }

    fn open(&self, key: &str) -> Result<Option<Box<dyn Blob>>> {
        let blob = self.read(|store| store.open(key))?;
        Ok(blob.map(|blob| match blob.as_bytes() {
            Some(_) => blob,
            None => Box::new(MeteredBlob(self.clone(), blob)),
        }))
    }

    fn fetch(&self, key: &str, request: Fetch) -> Result<Option<Fetched>> {
        self.read(|store| store.fetch(key, request))
    }

    fn size(&self, key: &str) -> Result<Option<u64>> {
        self.request(|store, _| store.size(key))
    }

    fn put(&self, key: &str, parts: &[&[u8]]) -> Result<()> {
        self.write(key, |store, _| store.put(key, parts))
    }

    fn put_from(&self, key: &str, value: &dyn Blob) -> Result<()> {
        self.put(key, &[&value.read_all()?])
    }

    fn delete(&self, key: &str) -> Result<()> {
        self.write(key, |store, _| store.delete(key))
    }

    fn update(&self, key: &str, change: &mut dyn FnMut(Option<&[u8]>) -> Change) -> Result<()> {
        self.write(key, |store, waiting| {
            store.update(key, &mut |old| match check_wanted() {
                Ok(()) => waiting.interrupt(|| change(old)),
                Err(_) => Change::Keep,
            })?;
            check_wanted()
        })
    }

    fn list(&self, prefix: &str) -> Result<Listing> {
        self.request(|store, _| store.list(prefix))
    }

    fn walk(&self, prefix: &str) -> Walk<'_> {
        let mut entries = Some(self.link.store.walk(prefix));
        // Any step may be the one that asks for the next page.
        Box::new(std::iter::from_fn(move || {
            let mut rest = entries.take()?;
            let entry = self.request(|_, _| rest.next().transpose()).transpose()?;
            entries = check_wanted().is_ok().then_some(rest);
            Some(entry.and_then(|entry| check_wanted().map(|()| entry)))
        }))
    }

    fn delete_prefix(&self, prefix: &str) -> Result<()> {
        let outcome = self.request(|store, _| store.delete_prefix(prefix));
        self.link.indexes.clear();
        outcome
    }

    fn flush(&self) -> Result<()> {
        self.request(|store, _| store.flush())
    }

    fn address(&self) -> Option<Address> {
        self.link.store.address()
    }

    fn parent(&self) -> Option<(Arc<dyn Store>, String)> {
        self.link.store.parent()
    }

    fn archive(&self) -> Option<Archive> {
        self.link.store.archive()
    }

    fn capabilities(&self) -> Capabilities {
        self.link.store.capabilities()
    }
}

struct MeteredBlob(Metered, Box<dyn Blob>);

impl Blob for MeteredBlob {
    fn size(&self) -> u64 {
        self.1.size()
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        self.0.request(|_, _| self.1.read_at(offset, into))
    }
}
