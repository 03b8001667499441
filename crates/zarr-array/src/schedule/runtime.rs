//! The one thread that polls requests, and the threads for those that can only block.

use std::io;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::{Builder, Handle};
use tokio::task::{AbortHandle, JoinHandle, coop};
use zarr_store::{Error, ErrorKind, PerProcess, Result};

/// How long a thread for blocking work waits for more.
const KEEP_ALIVE: Duration = Duration::from_secs(1);
/// The limits of each `Config` come first.
const MOST_BLOCKING_THREADS: usize = 1 << 14;

/// The runtime of this process, which starts on first use.
pub(crate) fn handle() -> Result<&'static Handle> {
    static RUNTIME: PerProcess<io::Result<Handle>> = PerProcess::new();
    RUNTIME.get_or_init(start).as_ref().map_err(no_thread)
}

pub(crate) fn no_thread(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Unsupported, "", format!("cannot start a thread: {cause}"))
}

fn start() -> io::Result<Handle> {
    if cfg!(all(target_family = "wasm", target_os = "unknown")) {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let mut builder = Builder::new_current_thread();
    builder.thread_name("zarr-blocking").thread_keep_alive(KEEP_ALIVE);
    let runtime =
        Arc::new(builder.max_blocking_threads(MOST_BLOCKING_THREADS).enable_all().build()?);
    let handle = runtime.handle().clone();
    let run = move || runtime.block_on(std::future::pending::<()>());
    std::thread::Builder::new().name("zarr-requests".into()).spawn(run)?;
    Ok(handle)
}

/// Cancels a task when it is dropped.
#[derive(Debug)]
pub(crate) struct AbortOnDrop(pub(crate) AbortHandle);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// Waits for a task, passes on its panic, and cancels it if dropped.
pub(crate) fn join<T>(task: JoinHandle<Result<T>>) -> impl Future<Output = Result<T>> {
    let abort = AbortOnDrop(task.abort_handle());
    async move {
        let _abort = abort;
        coop::unconstrained(task).await.unwrap_or_else(|failure| match failure.try_into_panic() {
            Ok(panic) => resume_unwind(panic),
            Err(_) => Err(Error::new(ErrorKind::Io, "", "the caller's runtime has shut down")),
        })
    }
}

/// Starts `task` at once. It goes on whether or not the result is polled.
pub(crate) fn spawn<T: Send + 'static, F: Future<Output = Result<T>> + Send + 'static>(
    task: F,
) -> impl Future<Output = Result<T>> + Send + use<T, F> {
    let task = handle().map(|runtime| join(runtime.spawn(task)));
    async { task?.await }
}

/// Does `work` on a thread of its own, and keeps `permit` until that is free again.
pub(crate) async fn unblock<T: Send + 'static>(
    permit: impl Send + 'static,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    join(handle()?.spawn_blocking(|| Ok((work(), permit)))).await.map(|(outcome, _)| outcome)
}

pub(crate) async fn sleep(duration: Duration) -> Result<()> {
    let sleep = async move {
        tokio::time::sleep(duration).await;
        Ok(())
    };
    spawn(sleep).await
}
