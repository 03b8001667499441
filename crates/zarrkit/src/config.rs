//! The caller's choices, which every node opened with them inherits.

use std::num::NonZero;
use std::sync::Arc;

use zarr_codecs::{Registry, Scratch};
use zarr_dtype::Types;
use zarr_json::Limits;
use zarr_meta::Format;

use crate::threads::Threads;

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
    threads: Arc<Threads>,
}

/// When to take the metadata of nodes from their group's consolidated copy, which may be stale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum UseConsolidated {
    /// Where the store cannot list its keys, or lacks a node's own documents.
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
            threads: Threads::new(None),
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

    /// Sets how many threads share a call, counting the caller's. The default, 0, is one per core.
    pub fn with_threads(self, count: usize) -> Self {
        Self { threads: Threads::new(NonZero::new(count)), ..self }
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
        self.threads.run(work)
    }
}
