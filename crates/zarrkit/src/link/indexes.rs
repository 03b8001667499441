//! The indexes of the shards that were read last.
//!
//! Nothing here is trusted: a read counts only once the store has confirmed the index's version.

use std::collections::{HashMap, HashSet};
use std::sync::{Condvar, Mutex, PoisonError};

use zarr_store::{Bytes, Fetched};

use crate::threads::{lock, waiting};

/// About what an entry takes besides its key and bytes.
const ENTRY_BYTES: u64 = 160;

#[derive(Default)]
pub(crate) struct Indexes {
    state: Mutex<State>,
    arrived: Condvar,
}

/// Entries that are used move to `recent`. When that has half of the room, it replaces `older`.
#[derive(Default)]
struct State {
    recent: HashMap<String, Fetched>,
    recent_bytes: u64,
    older: HashMap<String, Fetched>,
    on_the_way: HashSet<String>,
}

impl State {
    fn get(&mut self, key: &str, room: u64) -> Option<Fetched> {
        if let Some(index) = self.older.remove(key) {
            self.insert(key, index, room);
        }
        self.recent.get(key).cloned()
    }

    fn insert(&mut self, key: &str, index: Fetched, room: u64) {
        self.remove(key);
        let weight = weight(key, &index);
        if weight > room / 2 {
            return;
        }
        if self.recent_bytes + weight > room / 2 {
            (self.older, self.recent_bytes) = (std::mem::take(&mut self.recent), 0);
        }
        self.recent_bytes += weight;
        self.recent.insert(key.to_owned(), index);
    }

    fn remove(&mut self, key: &str) {
        self.older.remove(key);
        self.recent_bytes -= self.recent.remove(key).map_or(0, |index| weight(key, &index));
    }
}

fn weight(key: &str, index: &Fetched) -> u64 {
    (key.len() + index.bytes().len()) as u64 + ENTRY_BYTES
}

/// The outcome of [`Indexes::find`].
pub(crate) enum Found<'a> {
    Index(Fetched),
    /// The caller is to fetch the index. Others wait for it until any claim is dropped.
    Nothing(Option<Claim<'a>>),
}

pub(crate) struct Claim<'a>(&'a Indexes, &'a str);

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        lock(&self.0.state).on_the_way.remove(self.1);
        self.0.arrived.notify_all();
    }
}

impl Indexes {
    /// The index of the shard at `key`, for which it waits if another thread is fetching it.
    pub(crate) fn find<'a>(&'a self, key: &'a str, room: u64) -> Found<'a> {
        let mut state = lock(&self.state);
        if let Some(index) = state.get(key, room) {
            return Found::Index(index);
        }
        if room == 0 || state.on_the_way.insert(key.to_owned()) {
            return Found::Nothing((room > 0).then(|| Claim(self, key)));
        }
        drop(state);
        waiting(|_| {
            let state = lock(&self.state);
            let state = self.arrived.wait_while(state, |state| state.on_the_way.contains(key));
            let index = state.unwrap_or_else(PoisonError::into_inner).get(key, room);
            index.map_or(Found::Nothing(None), Found::Index)
        })
    }

    /// Keeps `index` if it has a version, within `room` bytes for all.
    pub(crate) fn remember(&self, key: &str, index: &Fetched, room: u64) {
        if index.version().is_some() && weight(key, index) <= room / 2 {
            // The bytes may be a slice that keeps a far larger buffer alive.
            let bytes = Bytes::copy_from_slice(index.bytes());
            let copy = Fetched::part(bytes, index.offset(), index.size());
            lock(&self.state).insert(key, copy.with_version(index.version().cloned()), room);
        }
    }

    pub(crate) fn forget(&self, key: &str) {
        lock(&self.state).remove(key);
    }

    pub(super) fn clear(&self) {
        let mut state = lock(&self.state);
        *state = State { on_the_way: std::mem::take(&mut state.on_the_way), ..State::default() };
    }
}

impl std::fmt::Debug for Indexes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Indexes").finish_non_exhaustive()
    }
}
