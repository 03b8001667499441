//! The process's threads for I/O, so that a store's futures need no particular executor.

use std::num::NonZero;
use std::sync::{Mutex, PoisonError};
use std::{io, panic, thread};

use crate::PerProcess;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::task::{AbortHandle, JoinHandle, coop};

/// One thread decrypts a gigabyte a second or more, and the other cores have chunks to decode.
const MOST_WORKERS: usize = 4;
/// For calls that block: looking up a host, reading a blob, and running a `credential_process`.
/// They are started when needed, and end when idle.
pub(super) const MOST_BLOCKING_THREADS: usize = 4;

/// The process's runtime, which starts on first use and never ends.
pub(crate) fn handle() -> io::Result<Handle> {
    static RUNTIME: PerProcess<Mutex<Option<Runtime>>> = PerProcess::new();
    let runtime = RUNTIME.get_or_init(Mutex::default);
    let mut runtime = runtime.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(runtime) = &*runtime {
        return Ok(runtime.handle().clone());
    }
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let started = Builder::new_multi_thread()
        .worker_threads(cores.div_ceil(2).min(MOST_WORKERS))
        .max_blocking_threads(MOST_BLOCKING_THREADS)
        .thread_name("zarr-store")
        .enable_io()
        .enable_time()
        .build()?;
    Ok(runtime.insert(started).handle().clone())
}

/// Waits for a task, and cancels it if dropped.
pub(crate) async fn join<T>(task: JoinHandle<T>) -> T {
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
