//! Locks by key, for stores that live in one process.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

const STRIPES: usize = 256;

/// A fixed set of locks that keys share by hash, so that most updates run side by side.
pub(crate) struct KeyLocks(Box<[Mutex<()>]>);

impl Default for KeyLocks {
    fn default() -> Self {
        Self((0..STRIPES).map(|_| Mutex::new(())).collect())
    }
}

impl KeyLocks {
    pub(crate) fn lock(&self, key: &str) -> MutexGuard<'_, ()> {
        let stripe = BuildHasherDefault::<DefaultHasher>::new().hash_one(key) as usize % STRIPES;
        // An update that panicked wrote nothing.
        self.0[stripe].lock().unwrap_or_else(PoisonError::into_inner)
    }
}
