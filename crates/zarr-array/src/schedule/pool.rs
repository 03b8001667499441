//! The lasting threads that decode and encode.

use std::num::NonZero;
use std::sync::atomic::AtomicIsize;
use std::sync::{Arc, LazyLock};

use rayon_core::{ThreadPool, ThreadPoolBuilder};
use zarr_store::PerProcess;

/// Its threads start on first use in each process, and end when it is dropped.
#[derive(Debug)]
pub(super) struct Pool {
    /// The most helpers at once.
    pub(super) size: usize,
    started: PerProcess<Option<Started>>,
}

#[derive(Debug)]
pub(super) struct Started {
    pub(super) threads: ThreadPool,
    pub(super) helping: AtomicIsize,
}

impl Pool {
    pub(super) fn new(size: usize) -> Arc<Self> {
        Arc::new(Self { size, started: PerProcess::new() })
    }

    /// The pool of the whole program, with a helper for each core.
    pub(super) fn shared() -> &'static Arc<Self> {
        static SHARED: LazyLock<Arc<Pool>> = LazyLock::new(|| {
            Pool::new(std::thread::available_parallelism().map_or(1, NonZero::get))
        });
        &SHARED
    }

    /// `None` where the system gives no threads, as in WebAssembly.
    pub(super) fn started(&self) -> Option<&Started> {
        let start = || {
            // Helpers may all be held up in callers' code, so one more is kept for async calls.
            let builder = ThreadPoolBuilder::new().num_threads(self.size.saturating_add(1));
            let threads = builder.thread_name(|_| "zarr-pool".into()).build().ok()?;
            Some(Started { threads, helping: AtomicIsize::new(0) })
        };
        self.started.get_or_init(start).as_ref()
    }
}
