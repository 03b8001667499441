//! Keeping what was opened lately.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

use crate::{PerProcess, Result};

/// A map that keeps the values which were used last: at least `capacity`, and at most twice that.
pub(super) struct Recent<K, V> {
    capacity: usize,
    /// The newer values, and the older.
    maps: PerProcess<Mutex<[HashMap<K, V>; 2]>>,
}

impl<K: Hash + Eq, V: Clone> Recent<K, V> {
    pub(super) fn new(capacity: usize) -> Self {
        Self { capacity, maps: PerProcess::new() }
    }

    pub(super) fn get_or_open(&self, key: K, open: impl FnOnce() -> Result<V>) -> Result<V> {
        let lock = || self.maps.get_or_init(Mutex::default).lock();
        let older = match &mut *lock().unwrap_or_else(PoisonError::into_inner) {
            [newer, older] => match newer.get(&key) {
                Some(value) => return Ok(value.clone()),
                None => older.remove(&key),
            },
        };
        let value = older.map_or_else(open, Ok)?;
        let [newer, older] = &mut *lock().unwrap_or_else(PoisonError::into_inner);
        if newer.len() >= self.capacity {
            *older = std::mem::take(newer);
        }
        Ok(newer.entry(key).or_insert(value).clone())
    }
}
