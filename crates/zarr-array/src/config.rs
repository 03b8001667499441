//! The caller's choices, which every node opened with them inherits.

use std::num::NonZero;
use std::sync::Arc;

use zarr_codecs::{Registry, Scratch};
use zarr_dtype::Types;
use zarr_json::Limits;
use zarr_meta::Format;
use zarr_store::Follow;

use crate::chunk_cache::ChunkCache;
use crate::schedule::{BlockingQueue, Limit, Threads};

/// Limits, threads and extensions. Give it to a [`Location`](crate::Location).
///
/// Its limits on threads, requests and bytes hold over all calls that use it or a clone of it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Config {
    pub(crate) limits: Limits,
    pub(crate) codecs: Registry,
    pub(crate) types: Types,
    pub(crate) format: Option<Format>,
    pub(crate) consolidated: UseConsolidated,
    pub(crate) durable: bool,
    pub(crate) checked_reads: bool,
    #[cfg(feature = "_remote")]
    pub(crate) remote: zarr_store::RemoteOptions,
    follow: Follow,
    pub(crate) threads: Arc<Threads>,
    /// The async calls that block a thread, since their store is local: those that read or write
    /// elements, and the others, which may wait long for a lock.
    pub(crate) local_calls: [Arc<BlockingQueue>; 2],
    pub(crate) requests: Arc<Limit>,
    pub(crate) bytes: Arc<Limit>,
    /// If this is a [part](Self::part) of another, that one's limit on bytes.
    pub(crate) shared_bytes: Option<Arc<Limit>>,
    index_cache_bytes: u64,
    pub(crate) chunk_cache: Option<Arc<ChunkCache>>,
}

/// When to take the metadata of nodes from their group's consolidated copy, which may be stale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum UseConsolidated {
    /// Where the store is remote, cannot list its keys, or lacks a node's own documents.
    #[default]
    WhenNeeded,
    /// Wherever there is one.
    Always,
    /// Never.
    Never,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            limits: Limits::default(),
            codecs: Registry::default(),
            types: Types::default(),
            format: None,
            consolidated: UseConsolidated::default(),
            durable: false,
            checked_reads: true,
            #[cfg(feature = "_remote")]
            remote: zarr_store::RemoteOptions::default(),
            follow: Follow::default(),
            threads: Threads::new(None),
            local_calls: Default::default(),
            requests: Limit::new(64),
            bytes: Limit::new(256 << 20),
            shared_bytes: None,
            index_cache_bytes: 64 << 20,
            chunk_cache: None,
        }
    }
}

impl Config {
    /// Sets the limits past which input is refused.
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Sets the codecs that metadata may name.
    pub fn with_codecs(self, codecs: Registry) -> Self {
        Self { codecs, ..self }
    }

    /// Makes the caller's own data types known.
    pub fn with_types(self, types: Types) -> Self {
        Self { types, ..self }
    }

    /// Opens only nodes of this format. By default, or with `None`, it is detected, and v3 wins over v2.
    pub fn with_format(self, format: impl Into<Option<Format>>) -> Self {
        Self { format: format.into(), ..self }
    }

    /// Sets when consolidated metadata is used.
    pub fn with_consolidated(self, consolidated: UseConsolidated) -> Self {
        Self { consolidated, ..self }
    }

    /// Sets whether each write to a folder that is given as a path reaches the disk before it
    /// returns. The default is no: writes survive the death of the process, but perhaps not a power cut.
    pub fn with_durable(self, durable: bool) -> Self {
        Self { durable, ..self }
    }

    /// Sets whether each read looks at the array's stored metadata, and fails if the array has been
    /// replaced since it was opened. The default is yes. For a store that never changes, no saves a
    /// request for each read.
    pub fn with_checked_reads(self, checked_reads: bool) -> Self {
        Self { checked_reads, ..self }
    }

    /// Sets how a store that is given as a URL is reached.
    #[cfg(feature = "_remote")]
    pub fn with_remote(self, remote: zarr_store::RemoteOptions) -> Self {
        Self { remote, ..self }
    }

    /// Sets which addresses the references of an Icechunk repository or of kerchunk may lead to. The
    /// default allows only relative paths within the folder that holds the store.
    pub fn with_follow(self, follow: Follow) -> Self {
        Self { follow, ..self }
    }

    /// Reaches URLs as `other` does.
    pub fn with_remote_of(self, other: &Self) -> Self {
        Self {
            #[cfg(feature = "_remote")]
            remote: other.remote.clone(),
            requests: other.requests.clone(),
            ..self
        }
    }

    /// Sets how many threads share a call, counting the caller's. The default, 0, is one per core.
    /// Calls that run at the same time share the helpers.
    pub fn with_threads(self, count: usize) -> Self {
        Self { threads: Threads::new(NonZero::new(count)), local_calls: Default::default(), ..self }
    }

    /// Sets how many requests may be in flight to remote stores. The default is 64, and 0 counts as 1.
    pub fn with_requests_in_flight(self, count: usize) -> Self {
        Self { requests: Limit::new(count.max(1) as u64), ..self }
    }

    /// Sets how many bytes may be on their way to or from remote stores, or waiting to be decoded.
    /// The default is 256 MiB. There is always room for two chunks.
    pub fn with_bytes_in_flight(self, bytes: u64) -> Self {
        Self { bytes: Limit::new(bytes.max(2)), shared_bytes: None, ..self }
    }

    /// A part of these limits, for one job: no more than so many `threads` and `bytes` in flight.
    ///
    /// Its threads, its requests and the bytes that they carry count here too. What it has yet to
    /// decode does not, and its buffers are freed with it.
    pub fn part(&self, threads: usize, bytes: u64) -> Self {
        Self {
            threads: self.threads.part(threads),
            bytes: Limit::new(bytes.clamp(2, self.bytes.total())),
            shared_bytes: Some(self.shared_bytes.as_ref().unwrap_or(&self.bytes).clone()),
            ..self.clone()
        }
    }

    /// Uses the threads and the bytes in flight of `other`, as a job on two stores must.
    pub fn sharing(self, other: &Self) -> Self {
        let Self { threads, local_calls, bytes, shared_bytes, .. } = other.clone();
        Self { threads, local_calls, bytes, shared_bytes, ..self }
    }

    /// Sets how many bytes of shard indexes are kept for one remote store. The default is 64 MiB.
    pub fn with_index_cache_bytes(self, bytes: u64) -> Self {
        Self { index_cache_bytes: bytes, ..self }
    }

    /// Keeps so many bytes of the chunks that were decoded last, for all arrays that use this. It
    /// suits a viewer, which comes back to the same chunks. The default, 0, keeps none.
    ///
    /// A read sees every write that this process has made with this library, through any handle.
    /// In a folder it sees those of other programs too. Elsewhere it makes no request for chunks
    /// that are kept. A read whose chunks would not all fit leaves the cache alone.
    pub fn with_chunk_cache_bytes(self, bytes: u64) -> Self {
        Self { chunk_cache: (bytes > 0).then(|| Arc::new(ChunkCache::new(bytes))), ..self }
    }

    /// How a store that is given as a URL is reached.
    #[cfg(feature = "_remote")]
    pub fn remote(&self) -> &zarr_store::RemoteOptions {
        &self.remote
    }

    /// Which addresses references may lead to.
    pub fn follow(&self) -> &Follow {
        &self.follow
    }

    /// How many requests may be in flight.
    pub fn requests_in_flight(&self) -> usize {
        self.requests.total() as usize
    }

    /// How many bytes may be in flight.
    pub fn bytes_in_flight(&self) -> u64 {
        self.bytes.total()
    }

    /// How many bytes of shard indexes are kept for one remote store.
    pub fn index_cache_bytes(&self) -> u64 {
        self.index_cache_bytes
    }

    /// How many bytes of decoded chunks are kept.
    pub fn chunk_cache_bytes(&self) -> u64 {
        self.chunk_cache.as_ref().map_or(0, |cache| cache.capacity())
    }

    /// How many threads share a call.
    pub fn threads(&self) -> usize {
        self.threads.count()
    }

    /// The limits past which input is refused.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The codecs that metadata may name.
    pub fn codecs(&self) -> &Registry {
        &self.codecs
    }

    /// The data types that metadata may name.
    pub fn types(&self) -> &Types {
        &self.types
    }

    /// The only format that is opened, if there is one.
    pub fn format(&self) -> Option<Format> {
        self.format
    }

    /// When consolidated metadata is used.
    pub fn consolidated(&self) -> UseConsolidated {
        self.consolidated
    }

    /// Whether each write to a folder reaches the disk before it returns.
    pub fn is_durable(&self) -> bool {
        self.durable
    }

    /// Lends `work` a scratch for codecs, whose loops the threads share.
    pub fn with_scratch<R>(&self, work: impl FnOnce(&mut Scratch) -> R) -> R {
        self.threads.with_scratch(work)
    }
}
