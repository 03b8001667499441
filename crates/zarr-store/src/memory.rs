//! A store in memory.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::blob::{allocate, total_size};
use crate::locks::KeyLocks;
use crate::{Address, Bytes, Capabilities, Change, Isolation, Listing, Result, Store, key};

/// A store in memory. Reads copy nothing, and clones share the same contents.
#[derive(Clone, Default)]
pub struct MemoryStore {
    values: Arc<RwLock<BTreeMap<String, Bytes>>>,
    updates: Arc<KeyLocks>,
}

impl MemoryStore {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stores a value without copying it.
    pub fn insert(&self, key: &str, value: impl Into<Bytes>) -> Result<()> {
        key::check(key)?;
        let _turn = self.updates.lock(key);
        self.set(key, Some(value.into()));
        Ok(())
    }

    fn set(&self, key: &str, value: Option<Bytes>) {
        // Named, so that the old value is freed after the lock is released.
        let _old = match value {
            Some(value) => self.values_mut().insert(key.to_owned(), value),
            None => self.values_mut().remove(key),
        };
    }

    fn values(&self) -> RwLockReadGuard<'_, BTreeMap<String, Bytes>> {
        self.values.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn values_mut(&self) -> RwLockWriteGuard<'_, BTreeMap<String, Bytes>> {
        self.values.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for MemoryStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MemoryStore").field("keys", &self.values().len()).finish()
    }
}

impl Store for MemoryStore {
    fn get(&self, key: &str) -> Result<Option<Bytes>> {
        key::check(key)?;
        Ok(self.values().get(key).cloned())
    }

    fn put(&self, key: &str, parts: &[&[u8]]) -> Result<()> {
        let mut value = allocate(key, total_size(parts))?;
        parts.iter().for_each(|part| value.extend_from_slice(part));
        self.insert(key, value)
    }

    fn delete(&self, key: &str) -> Result<()> {
        key::check(key)?;
        let _turn = self.updates.lock(key);
        self.set(key, None);
        Ok(())
    }

    fn update(&self, key: &str, change: &mut dyn FnMut(Option<&[u8]>) -> Change) -> Result<()> {
        let _turn = self.updates.lock(key);
        let change = change(self.get(key)?.as_deref());
        match change {
            Change::Put(value) => self.set(key, Some(value.into())),
            Change::Delete => self.set(key, None),
            Change::Keep => {}
        }
        Ok(())
    }

    fn list(&self, prefix: &str) -> Result<Listing> {
        Ok(Listing::of_map(&self.values(), &key::folder(prefix)?, |value| value.len() as u64))
    }

    fn address(&self) -> Option<Address> {
        Some(Address::Url(format!("memory://{:p}", self.values)))
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::default()
            .with_write(true)
            .with_list(true)
            .with_ranged_reads(true)
            .with_isolation(Isolation::Threads)
    }
}
