//! One async call: a future on the caller's side, and a job on a worker's.

use std::cell::RefCell;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};
use std::thread::{self, ThreadId};

use super::{Relay, lock};
use crate::{Config, Result};

thread_local! {
    /// The call that this thread works for, which the blocking code in between need not know of.
    static CURRENT: RefCell<Option<Arc<Call>>> = const { RefCell::new(None) };
}

/// A request to a store, which delivers its own answer.
pub(super) type Request = Pin<Box<dyn Future<Output = ()> + Send>>;

/// What the two sides of a call share.
pub(crate) struct Call {
    is_cancelled: AtomicBool,
    caller: Mutex<Waker>,
    /// The threads in [`block_on`](Self::block_on), to be woken if the call is cancelled.
    blocked: Mutex<HashMap<ThreadId, Waker>>,
    pub(super) relay: Option<Arc<Relay>>,
}

impl Call {
    /// Does `work` on a worker. If the future is dropped, the work stops at its next chunk or request.
    pub(crate) async fn run<T: Send + 'static>(
        config: &Config,
        relay: Option<Arc<Relay>>,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        // Calls that wait on their caller's task must not hold up those to other stores.
        let pool = relay.as_ref().map_or(&config.calls, |relay| &relay.calls).clone();
        let caller = Mutex::new(Waker::noop().clone());
        let (is_cancelled, blocked) = Default::default();
        let call = Arc::new(Self { is_cancelled, caller, blocked, relay });
        let _cancel = CancelOnDrop(&call);
        let outcome = Arc::new(Mutex::new(None));
        let (own, delivery) = (call.clone(), outcome.clone());
        let job = move || {
            if !own.is_cancelled() {
                let work = || catch_unwind(AssertUnwindSafe(work));
                let result = Self::work_for(Some(own.clone()), work);
                *lock(&delivery) = Some(result);
                own.wake();
            }
        };
        pool.submit(config.requests_in_flight().max(config.threads()), Box::new(job))?;
        let outcome = std::future::poll_fn(|context| {
            lock(&call.caller).clone_from(context.waker());
            if let Some(relay) = &call.relay {
                relay.serve(&call);
            }
            lock(&outcome).take().map_or(Poll::Pending, Poll::Ready)
        });
        outcome.await.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Polls `request` on this thread until it ends, or any call that the thread works for is cancelled.
    pub(crate) fn block_on(mut request: Request) {
        let Some(call) = Self::current() else { return pollster::block_on(request) };
        let thread = thread::current().id();
        pollster::block_on(std::future::poll_fn(|context| {
            lock(&call.blocked).insert(thread, context.waker().clone());
            if call.is_cancelled() { Poll::Ready(()) } else { request.as_mut().poll(context) }
        }));
        lock(&call.blocked).remove(&thread);
    }

    /// The call that this thread works for.
    pub(crate) fn current() -> Option<Arc<Self>> {
        CURRENT.with_borrow(Clone::clone)
    }

    /// Has this thread, which is one of ours, do `work` for `call`.
    pub(crate) fn work_for<R>(call: Option<Arc<Self>>, work: impl FnOnce() -> R) -> R {
        CURRENT.set(call);
        let result = work();
        CURRENT.set(None);
        result
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }

    /// Has the caller's task poll the call's future.
    pub(super) fn wake(&self) {
        let caller = lock(&self.caller).clone();
        caller.wake();
    }
}

struct CancelOnDrop<'a>(&'a Arc<Call>);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        self.0.is_cancelled.store(true, Relaxed);
        lock(&self.0.blocked).values().for_each(Waker::wake_by_ref);
        if let Some(relay) = &self.0.relay {
            relay.leave(self.0);
        }
    }
}

/// Fails if this thread works for an async call whose future has been dropped.
pub(crate) fn check_wanted() -> zarr_store::Result<()> {
    match CURRENT.with_borrow(|call| call.as_deref().is_some_and(Call::is_cancelled)) {
        true => {
            Err(zarr_store::Error::new(zarr_store::ErrorKind::Io, "", "the call was cancelled"))
        }
        false => Ok(()),
    }
}
