//! The indexes of the shards that were read last.
//!
//! Nothing here is trusted: a read counts only once the store has confirmed the index's version.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use tokio::sync::watch;
use tokio::task::coop::unconstrained;
use zarr_codecs::{Pipeline, Scratch, ShardIndex};
use zarr_store::{Blob, ByteRange, Bytes, Fetch, Fetched, PerProcess, Result, Version};

use super::OpenStore;
use super::recent::{Recent, can_keep};
use crate::schedule::{lock, runtime};

#[derive(Debug, Default)]
pub(super) struct Indexes(PerProcess<Mutex<State>>);

#[derive(Default)]
struct State {
    /// Those of a remote store.
    fetched: Recent<Fetched>,
    /// Those of a local store, where checking one again would be most of a small read.
    decoded: Recent<(Version, ShardIndex)>,
    /// Each channel closes when the request for its index has ended.
    on_the_way: HashMap<String, watch::Receiver<()>>,
}

/// The outcome of [`OpenStore::remote_index`].
pub(crate) enum RemoteIndex {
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
    pub(crate) async fn remote_index(
        &self,
        key: &str,
        range: &ByteRange,
        may_use_cache: bool,
    ) -> Result<RemoteIndex> {
        let (indexes, room) = (&self.backend.indexes, self.config.index_cache_bytes());
        let (mut claim, mut arrival) = (None, None);
        if may_use_cache && room > 0 {
            let mut state = indexes.state();
            if let Some(index) = state.fetched.get(key, room).cloned() {
                return Ok(RemoteIndex::Cached(index));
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
            if let Some(index) = indexes.state().fetched.get(key, room).cloned() {
                return Ok(RemoteIndex::Cached(index));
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
        fetch.await.map(RemoteIndex::Fetched)
    }

    /// The index of the open `shard` at `key`, if it can be kept for as long as that version lasts.
    pub(crate) fn local_index(
        &self,
        key: &str,
        shard: &dyn Blob,
        pipeline: &Pipeline,
        scratch: &mut Scratch,
    ) -> crate::Result<Option<ShardIndex>> {
        let Some((shards, version)) = pipeline.shards().zip(shard.version()) else {
            return Ok(None);
        };
        let (indexes, room) = (&self.backend.indexes, self.config.index_cache_bytes());
        if let Some((kept, index)) = indexes.state().decoded.get(key, room)
            && *kept == version
            && index.is_of(pipeline)
        {
            return Ok(Some(index.clone()));
        }
        let range = shards.index_range(shard.size())?;
        let length = range.end - range.start;
        if !can_keep(key, length, room) {
            return Ok(None);
        }
        let index = scratch.with_bytes(length, |bytes, scratch| {
            shard.read_at(range.start, bytes)?;
            Ok::<_, crate::Error>(ShardIndex::new(pipeline, bytes, shard.size(), scratch)?)
        })?;
        indexes.state().decoded.insert(key, (version, index.clone()), length, room);
        Ok(Some(index))
    }
}

impl Indexes {
    fn state(&self) -> MutexGuard<'_, State> {
        lock(self.0.get_or_init(Mutex::default))
    }

    /// Keeps `index` if it has a version, within `room` bytes for all.
    fn remember(&self, key: &str, index: &Fetched, room: u64) {
        let length = index.bytes().len() as u64;
        if index.version().is_some() && can_keep(key, length, room) {
            // The bytes may be a slice that keeps a far larger buffer alive.
            let bytes = Bytes::copy_from_slice(index.bytes());
            let copy = Fetched::part(bytes, index.offset(), index.size())
                .with_version(index.version().cloned())
                .with_stored_by(index.stored_by().or_else(|| Some(Instant::now())));
            self.state().fetched.insert(key, copy, length, room);
        }
    }

    pub(super) fn forget(&self, key: &str) {
        self.state().fetched.remove(key);
    }

    pub(super) fn clear(&self) {
        let mut state = self.state();
        *state = State { on_the_way: std::mem::take(&mut state.on_the_way), ..State::default() };
    }
}
