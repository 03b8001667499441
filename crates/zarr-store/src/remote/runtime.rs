//! The threads that do a store's I/O, so that its futures need no particular executor.

use std::num::NonZero;
use std::sync::OnceLock;
use std::{io, mem, panic, process, thread};

use tokio::runtime::{Builder, Handle};
use tokio::task::{AbortHandle, JoinHandle, coop};

/// One thread decrypts a gigabyte a second or more, and the other cores have chunks to decode.
const MOST_THREADS: usize = 8;

/// A Tokio runtime that may be dropped anywhere, even inside another.
pub(super) struct Runtime(Option<tokio::runtime::Runtime>);

impl Runtime {
    pub(super) fn start() -> io::Result<Self> {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let mut builder = Builder::new_multi_thread();
        builder.worker_threads(cores.div_ceil(2).min(MOST_THREADS)).thread_name("zarr-store");
        Ok(Self(Some(builder.enable_io().enable_time().build()?)))
    }

    pub(super) fn handle(&self) -> &Handle {
        self.0.as_ref().expect("it is taken only when dropped").handle()
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

/// Waits for a task, and cancels it if dropped. The task's runtime must outlive the wait.
pub(super) async fn join<T>(task: JoinHandle<T>) -> T {
    struct Cancel(AbortHandle);
    impl Drop for Cancel {
        fn drop(&mut self) {
            self.0.abort();
        }
    }
    let _cancel = Cancel(task.abort_handle());
    // A caller that blocks inside a Tokio task never yields, and so would run out of budget.
    let outcome = coop::unconstrained(task).await;
    outcome.unwrap_or_else(|failure| panic::resume_unwind(failure.into_panic()))
}

/// A value that each process makes for itself on first use.
///
/// A forked child has none of its parent's threads, and shares its sockets. So it neither uses nor
/// drops the parent's value, and takes no lock that the parent may have held.
pub(super) struct PerProcess<T> {
    process: u32,
    value: OnceLock<T>,
    child: OnceLock<Box<Self>>,
}

impl<T> PerProcess<T> {
    pub(super) fn new() -> Self {
        Self { process: process::id(), value: OnceLock::new(), child: OnceLock::new() }
    }

    pub(super) fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        if self.process == process::id() {
            self.value.get_or_init(make)
        } else {
            self.child.get_or_init(|| Box::new(Self::new())).get_or_init(make)
        }
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        if self.process != process::id() {
            mem::forget(self.value.take());
        }
    }
}
