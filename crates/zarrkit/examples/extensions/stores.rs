//! A store that can write and list, and the least that an async one can be.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use zarrkit::store::{Bytes, Capabilities, Entry, Listing, Result, StoreFuture, key};
use zarrkit::{AsyncStore, Store};

#[derive(Clone, Debug, Default)]
pub(crate) struct MapStore(Arc<Mutex<BTreeMap<String, Bytes>>>);

impl Store for MapStore {
    fn get(&self, key: &str) -> Result<Option<Bytes>> {
        key::check(key)?;
        Ok(self.0.lock().unwrap().get(key).cloned())
    }

    fn put(&self, key: &str, parts: &[&[u8]]) -> Result<()> {
        key::check(key)?;
        self.0.lock().unwrap().insert(key.into(), parts.concat().into());
        Ok(())
    }

    fn delete(&self, key: &str) -> Result<()> {
        key::check(key)?;
        self.0.lock().unwrap().remove(key);
        Ok(())
    }

    fn list(&self, prefix: &str) -> Result<Listing> {
        let folder = key::folder(prefix)?;
        let (mut entries, mut prefixes) = (Vec::new(), BTreeSet::new());
        for (key, value) in self.0.lock().unwrap().iter() {
            match key.strip_prefix(&folder).map(|rest| rest.split_once('/')) {
                Some(Some((name, _))) => _ = prefixes.insert(format!("{folder}{name}/")),
                Some(None) => entries.push(Entry::new(key, Some(value.len() as u64))),
                None => {}
            }
        }
        Ok(Listing::new(entries, prefixes.into_iter().collect()))
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::default().with_write(true).with_list(true)
    }
}

#[derive(Debug)]
pub(crate) struct AsyncMapStore(pub(crate) MapStore);

impl AsyncStore for AsyncMapStore {
    fn get<'a>(&'a self, key: &'a str) -> StoreFuture<'a, Option<Bytes>> {
        Box::pin(async move { self.0.get(key) })
    }
}
