//! What the requests of one call know of their caller.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::SeqCst};
use std::task::Poll;

use tokio::runtime::Handle;
use tokio::sync::Notify;
use zarr_store::{Error, ErrorKind, Result};

/// It stops at its next chunk or request if its future is dropped.
const CANCELLABLE: u8 = 0;
const CANCELLED: u8 = 1;
/// It has begun a change that must not be left half done, or has ended.
const COMMITTED: u8 = 2;

/// The nodes that a call gives keep this, but once it has ended it has no effect.
#[derive(Debug)]
pub(crate) struct Call {
    runtime: Option<Handle>,
    is_awaited: AtomicBool,
    state: AtomicU8,
    cancelled: Notify,
}

/// Stops a blocking call from another thread, as dropping its future stops an async one.
///
/// The call fails at its next chunk or request. One that has begun to change metadata goes on to
/// its end. So each call needs one of its own, from [`Array::with_cancellation`](crate::Array::with_cancellation)
/// or its like.
#[derive(Clone, Debug)]
pub struct Cancellation(pub(crate) Arc<Call>);

impl Default for Cancellation {
    fn default() -> Self {
        Self(Arc::new(Call { runtime: None, is_awaited: false.into(), ..Call::new() }))
    }
}

impl Cancellation {
    /// Tells the call to stop, and does not wait for it.
    pub fn cancel(&self) {
        self.0.cancel();
    }
}

impl Call {
    /// A call by the task that is running.
    pub(crate) fn new() -> Self {
        let (is_awaited, state) = (true.into(), CANCELLABLE.into());
        Self { runtime: Handle::try_current().ok(), is_awaited, state, cancelled: Notify::new() }
    }

    /// Awaits the call's `outcome`, and cancels the call if this is dropped.
    pub(crate) async fn cancel_unless<T>(&self, outcome: impl Future<Output = T>) -> T {
        struct CancelOnDrop<'a>(&'a Call);
        impl Drop for CancelOnDrop<'_> {
            fn drop(&mut self) {
                self.0.cancel();
            }
        }
        let _cancel = CancelOnDrop(self);
        let outcome = outcome.await;
        _ = self.commit();
        outcome
    }

    fn cancel(&self) {
        self.is_awaited.store(false, SeqCst);
        _ = self.state.compare_exchange(CANCELLABLE, CANCELLED, SeqCst, SeqCst);
        self.cancelled.notify_waiters();
    }

    /// Fails if the call has been cancelled. From now on it cannot be.
    pub(super) fn commit(&self) -> Result<()> {
        _ = self.state.compare_exchange(CANCELLABLE, COMMITTED, SeqCst, SeqCst);
        self.check_wanted()
    }

    pub(super) fn is_awaited(&self) -> bool {
        self.is_awaited.load(SeqCst)
    }

    /// Awaits `request` in the context of the Tokio runtime that the caller waits in, if it does.
    pub(super) async fn in_context<T>(&self, request: impl Future<Output = T>) -> T {
        let mut request = pin!(request);
        let poll = std::future::poll_fn(|context| {
            let _entered = self.runtime.as_ref().filter(|_| self.is_awaited()).map(Handle::enter);
            request.as_mut().poll(context)
        });
        poll.await
    }

    pub(super) fn check_wanted(&self) -> Result<()> {
        match self.state.load(SeqCst) {
            CANCELLED => Err(Error::new(ErrorKind::Io, "", "the call was cancelled")),
            _ => Ok(()),
        }
    }

    /// Awaits `work`, but drops it as soon as `call` is cancelled.
    pub(super) async fn while_wanted<T>(
        call: Option<&Self>,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let Some(call) = call else { return work.await };
        let (mut work, mut cancelled) = (pin!(work), pin!(call.cancelled.notified()));
        let poll = std::future::poll_fn(|context| {
            _ = cancelled.as_mut().poll(context);
            call.check_wanted()
                .map_or_else(|error| Poll::Ready(Err(error)), |()| work.as_mut().poll(context))
        });
        poll.await
    }
}
