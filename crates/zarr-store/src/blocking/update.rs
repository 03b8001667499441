//! Updates that lose nothing, from conditional writes.

use std::collections::HashSet;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::BlockingStore;
use crate::{ByteRange, Change, Error, ErrorKind, Fetch, Result, Store};

/// Each lost race is another writer's progress, so only a broken store should use these up.
const ATTEMPTS: u32 = 200;
/// The longest pause between attempts, as a multiple of the time that one takes, and outright.
const LONGEST_PAUSE: (u32, Duration) = (16, Duration::from_secs(5));

impl BlockingStore {
    /// An update that is not conditional would undo a put or a deletion that came in its middle.
    pub(super) fn turn_to_replace<'a>(&'a self, key: &'a str) -> Option<Turn<'a>> {
        (!self.store.capabilities().has_conditional_deletes()).then(|| self.updating.take(key))
    }

    pub(super) fn update_conditionally(
        &self,
        key: &str,
        change: &mut dyn FnMut(Option<&[u8]>) -> Change,
    ) -> Result<()> {
        for attempt in 1..=ATTEMPTS {
            let started = Instant::now();
            match self.try_update(key, change) {
                Err(error) if error.kind() == ErrorKind::Changed => {}
                outcome => return outcome,
            }
            // A random pause takes the writers out of step.
            let longest = (started.elapsed() * attempt.min(LONGEST_PAUSE.0)).min(LONGEST_PAUSE.1);
            std::thread::sleep(longest.mul_f64(fastrand::f64()));
        }
        let message =
            format!("another writer changed it during each of {ATTEMPTS} tries to update it");
        Err(Error::new(ErrorKind::Changed, key, message))
    }

    pub(super) fn update_regardless(
        &self,
        key: &str,
        change: &mut dyn FnMut(Option<&[u8]>) -> Change,
    ) -> Result<()> {
        let old = self.fetch(key, Fetch::new(ByteRange::All).with_fresh(true))?;
        match change(old.map(|old| old.slice(key, &ByteRange::All)).transpose()?.as_deref()) {
            Change::Put(value) => self.ask(key, |store, key| store.put(key, value.into())),
            Change::Delete => self.ask(key, |store, key| store.delete(key)),
            Change::Keep => Ok(()),
        }
    }

    fn try_update(&self, key: &str, change: &mut dyn FnMut(Option<&[u8]>) -> Change) -> Result<()> {
        let (old, version) = match self.fetch(key, Fetch::new(ByteRange::All).with_fresh(true))? {
            None => (None, None),
            Some(old) => {
                let message = "the store gave no version, so an update could undo another writer's";
                let no_version = || Error::new(ErrorKind::Unsupported, key, message);
                let version = old.version().cloned().ok_or_else(no_version)?;
                (Some(old.slice(key, &ByteRange::All)?), Some(version))
            }
        };
        match (change(old.as_deref()), version) {
            (Change::Keep, _) | (Change::Delete, None) => Ok(()),
            (Change::Put(value), version) => {
                self.ask(key, |store, key| store.put_if(key, value.into(), version))
            }
            (Change::Delete, Some(version)) => {
                match self.capabilities().has_conditional_deletes() {
                    true => self.ask(key, |store, key| store.delete_if(key, version)),
                    false => self.ask(key, |store, key| store.delete(key)),
                }
            }
        }
    }
}

/// A lock for each key. Updates take long here, so different keys must never share one.
#[derive(Default)]
pub(super) struct KeysInUse {
    keys: Mutex<HashSet<String>>,
    freed: Condvar,
}

pub(super) struct Turn<'a>(&'a KeysInUse, &'a str);

impl KeysInUse {
    pub(super) fn take<'a>(&'a self, key: &'a str) -> Turn<'a> {
        let keys = self.keys.lock().unwrap_or_else(PoisonError::into_inner);
        drop(self.freed.wait_while(keys, |keys| !keys.insert(key.to_owned())));
        Turn(self, key)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.keys.lock().unwrap_or_else(PoisonError::into_inner).remove(self.1);
        self.0.freed.notify_all();
    }
}
