//! Keeping apart the writes of one key that go through one store value.

use std::collections::HashSet;
use std::sync::{Condvar, Mutex, PoisonError};

/// A lock for each key. Updates take long here, so different keys must never share one.
#[derive(Default)]
pub(super) struct KeysInUse {
    keys: Mutex<HashSet<String>>,
    freed: Condvar,
}

pub(super) struct KeyInUse<'a>(&'a KeysInUse, &'a str);

impl KeysInUse {
    pub(super) fn take<'a>(&'a self, key: &'a str) -> KeyInUse<'a> {
        let keys = self.keys.lock().unwrap_or_else(PoisonError::into_inner);
        drop(self.freed.wait_while(keys, |keys| !keys.insert(key.to_owned())));
        KeyInUse(self, key)
    }
}

impl Drop for KeyInUse<'_> {
    fn drop(&mut self) {
        self.0.keys.lock().unwrap_or_else(PoisonError::into_inner).remove(self.1);
        self.0.freed.notify_all();
    }
}
