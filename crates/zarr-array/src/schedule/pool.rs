//! The lasting threads that decode and encode.

use std::num::NonZero;
use std::sync::atomic::AtomicIsize;
use std::sync::{Arc, LazyLock};

use rayon_core::{ThreadPool, ThreadPoolBuilder};
use zarr_store::PerProcess;

use super::standby::Standby;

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
    standby: Arc<Standby>,
}

impl Started {
    /// Has a thread do `help`: one that is still awake, if there is one.
    pub(super) fn spawn_helper(&self, help: impl FnOnce() + Send + 'static) {
        if let Err(help) = self.standby.hand_over(Box::new(help)) {
            let standby = self.standby.clone();
            self.threads.spawn(move || standby.serve(help));
        }
    }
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
            Some(Started { threads, helping: AtomicIsize::new(0), standby: Arc::default() })
        };
        self.started.get_or_init(start).as_ref()
    }
}
