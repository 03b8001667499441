//! The indexes of the shards that were read last.
//!
//! Nothing here is trusted: a read counts only once the store has confirmed the index's version.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};

use tokio::sync::watch;
use tokio::task::coop::unconstrained;
use zarr_store::{ByteRange, Bytes, Fetch, Fetched, PerProcess, Result};

use super::OpenStore;
use crate::schedule::{lock, runtime};

/// About what an entry takes besides its key and bytes.
const ENTRY_BYTES: u64 = 160;

#[derive(Debug, Default)]
pub(super) struct Indexes(PerProcess<Mutex<State>>);

/// Entries that are used move to `recent`. When that has half of the room, it replaces `older`.
#[derive(Default)]
struct State {
    recent: HashMap<String, Fetched>,
    recent_bytes: u64,
    older: HashMap<String, Fetched>,
    /// Each channel closes when the request for its index has ended.
    on_the_way: HashMap<String, watch::Receiver<()>>,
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

/// The outcome of [`OpenStore::shard_index`].
pub(crate) enum ShardIndex {
    /// It may be that of an earlier version.
    Cached(Fetched),
    Fetched(Option<Fetched>),
}

/// Has others wait for an index, until it is dropped.
struct Claim {
    store: OpenStore,
    key: String,
    _open: watch::Sender<()>,
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.store.backend.indexes.state().on_the_way.remove(&self.key);
    }
}

impl OpenStore {
    /// The index at `range` of the shard at `key`. Reads that want it at once share one request.
    pub(crate) async fn shard_index(
        &self,
        key: &str,
        range: &ByteRange,
        may_use_cache: bool,
    ) -> Result<ShardIndex> {
        let (indexes, room) = (&self.backend.indexes, self.config.index_cache_bytes());
        let (mut claim, mut arrival) = (None, None);
        if may_use_cache && room > 0 {
            let mut state = indexes.state();
            if let Some(index) = state.get(key, room) {
                return Ok(ShardIndex::Cached(index));
            }
            arrival = state.on_the_way.get(key).cloned();
            if arrival.is_none() {
                let (_open, closed) = watch::channel(());
                state.on_the_way.insert(key.into(), closed);
                claim = Some(Claim { store: self.clone(), key: key.into(), _open });
            }
        }
        if let Some(mut arrival) = arrival {
            _ = unconstrained(arrival.changed()).await;
            if let Some(index) = indexes.state().get(key, room) {
                return Ok(ShardIndex::Cached(index));
            }
        }
        // It is a task, so that those who wait for it do not depend on this caller.
        let (store, key, request) = (self.clone(), key.to_owned(), Fetch::new(range.clone()));
        let fetch = runtime::spawn(async move {
            let _claim = claim;
            let (index, indexes) = (store.fetch(&key, request, 0).await, &store.backend.indexes);
            match &index {
                Ok(Some(index)) if !index.is_whole() => indexes.remember(&key, index, room),
                _ => indexes.forget(&key),
            }
            index
        });
        fetch.await.map(ShardIndex::Fetched)
    }
}

impl Indexes {
    fn state(&self) -> MutexGuard<'_, State> {
        lock(self.0.get_or_init(Mutex::default))
    }

    /// Keeps `index` if it has a version, within `room` bytes for all.
    fn remember(&self, key: &str, index: &Fetched, room: u64) {
        if index.version().is_some() && weight(key, index) <= room / 2 {
            // The bytes may be a slice that keeps a far larger buffer alive.
            let bytes = Bytes::copy_from_slice(index.bytes());
            let copy = Fetched::part(bytes, index.offset(), index.size());
            self.state().insert(key, copy.with_version(index.version().cloned()), room);
        }
    }

    pub(super) fn forget(&self, key: &str) {
        self.state().remove(key);
    }

    pub(super) fn clear(&self) {
        let mut state = self.state();
        *state = State { on_the_way: std::mem::take(&mut state.on_the_way), ..State::default() };
    }
}
