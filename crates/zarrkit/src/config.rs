//! The caller's choices, which every node opened with them inherits.

use std::num::NonZero;
use std::sync::Arc;

use zarr_codecs::{Registry, Scratch};
use zarr_dtype::Types;
use zarr_json::Limits;
use zarr_meta::Format;

use crate::threads::{Pool, Threads};

/// Limits, threads and extensions. Give it to a [`Location`](crate::Location).
///
/// Nothing in this library is global. Clones of one `Config` share a budget of threads and their
/// scratch memory.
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
    threads: Arc<Threads>,
    pub(crate) calls: Arc<Pool>,
    requests_in_flight: usize,
    bytes_in_flight: u64,
    index_cache_bytes: u64,
    /// Whether the store that it has been opened with is remote.
    pub(crate) is_remote: bool,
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
            threads: Threads::new(None),
            calls: Arc::default(),
            requests_in_flight: 64,
            bytes_in_flight: 256 << 20,
            index_cache_bytes: 64 << 20,
            is_remote: false,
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

    /// Opens only nodes of this format. By default it is detected, and v3 wins over v2.
    pub fn with_format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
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

    /// Sets how many threads share a call, counting the caller's. The default, 0, is one per core.
    /// Threads that only wait for a remote store do not count.
    pub fn with_threads(self, count: usize) -> Self {
        Self { threads: Threads::new(NonZero::new(count)), ..self }
    }

    /// Sets how many requests may be in flight to one remote store, from all calls together. The
    /// default is 64, and 0 counts as 1. As many async calls run at once, while others queue.
    pub fn with_requests_in_flight(self, count: usize) -> Self {
        Self { requests_in_flight: count.max(1), ..self }
    }

    /// Sets how many bytes one call may have on their way to or from a remote store, or waiting to
    /// be decoded. The default is 256 MiB. There is always room for two chunks.
    pub fn with_bytes_in_flight(self, bytes: u64) -> Self {
        Self { bytes_in_flight: bytes, ..self }
    }

    /// Sets how many bytes of shard indexes are kept for one remote store. The default is 64 MiB.
    pub fn with_index_cache_bytes(self, bytes: u64) -> Self {
        Self { index_cache_bytes: bytes, ..self }
    }

    /// How a store that is given as a URL is reached.
    #[cfg(feature = "_remote")]
    pub fn remote(&self) -> &zarr_store::RemoteOptions {
        &self.remote
    }

    /// How many requests may be in flight to one remote store.
    pub fn requests_in_flight(&self) -> usize {
        self.requests_in_flight
    }

    /// How many bytes one call may have in flight.
    pub fn bytes_in_flight(&self) -> u64 {
        self.bytes_in_flight
    }

    /// How many bytes of shard indexes are kept for one remote store.
    pub fn index_cache_bytes(&self) -> u64 {
        self.index_cache_bytes
    }

    /// How many threads share a call.
    pub fn threads(&self) -> usize {
        self.threads.count()
    }

    /// The limits past which input is refused.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// Lends `work` a scratch whose loops run in parallel.
    pub(crate) fn run<R>(&self, work: impl FnOnce(&mut Scratch) -> R) -> R {
        self.run_with(self, work)
    }

    /// As [`run`](Self::run), for work that also uses the store of `other`.
    pub(crate) fn run_with<R>(&self, other: &Self, work: impl FnOnce(&mut Scratch) -> R) -> R {
        match [self, other].into_iter().find(|config| config.is_remote) {
            Some(remote) => {
                self.threads.run_remote(remote.requests_in_flight, remote.bytes_in_flight, work)
            }
            None => self.threads.run(work),
        }
    }

    /// What it costs to open a key, as the number of bytes that could be decoded in the time.
    pub(crate) fn key_cost(&self) -> u64 {
        if self.is_remote { 1 << 20 } else { 32 << 10 }
    }
}
