//! Who runs what: decoding on a pool of threads, and requests as futures that hold none.
//!
//! | Work | Runs on |
//! | --- | --- |
//! | A small read or write of a local store | The caller's thread alone |
//! | The items of a [`Parallel`] loop, and the parts of a large chunk | The caller's thread, and helpers from one lasting pool |
//! | A request to an [`AsyncStore`](zarr_store::AsyncStore) | One thread for all |
//! | A request to a remote store that can only block | A thread of its own |
//!
//! A request runs to its end whether or not anyone polls for its answer. So a future that lies
//! unpolled, or a thread that blocks, never keeps a place among the requests in flight.
//!
//! The plumbing of this crate is `async`, so that one code serves all of these. On a local store its
//! futures are ready at once. Blocking code [waits](BlockOn::block_on) for them.

mod helpers;
mod limit;
mod parallel;
mod pool;
mod queue;
pub(crate) mod runtime;
mod standby;
mod threads;

use std::pin::Pin;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use pollster::FutureExt as BlockOn;

pub(crate) use self::limit::Limit;
pub use self::limit::Permit;
pub use self::parallel::Parallel;
pub(crate) use self::queue::BlockingQueue;
pub(crate) use self::threads::Threads;

/// A future of any type.
pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// Locks state that is whole between any two statements, and so also after a panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
