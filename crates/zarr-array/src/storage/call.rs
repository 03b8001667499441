//! What the requests of one async call know of their caller.

use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::Poll;

use tokio::runtime::Handle;
use tokio::sync::Notify;
use zarr_store::{Error, ErrorKind, Result};

/// The nodes that a call gives keep this, but once it has ended it has no effect.
#[derive(Debug)]
pub(crate) struct Call {
    runtime: Option<Handle>,
    has_ended: AtomicBool,
    is_cancelled: AtomicBool,
    cancelled: Notify,
}

impl Call {
    /// A call by the task that is running.
    pub(crate) fn new() -> Self {
        let (has_ended, is_cancelled, cancelled) = Default::default();
        Self { runtime: Handle::try_current().ok(), has_ended, is_cancelled, cancelled }
    }

    /// Awaits the call's `outcome`. If this is dropped, the call stops at its next chunk or request.
    pub(crate) async fn cancel_unless<T>(&self, outcome: impl Future<Output = T>) -> T {
        struct CancelOnDrop<'a>(&'a Call);
        impl Drop for CancelOnDrop<'_> {
            fn drop(&mut self) {
                self.0.is_cancelled.store(!self.0.has_ended.load(SeqCst), SeqCst);
                self.0.cancelled.notify_waiters();
            }
        }
        // Declared first, so that the flag is set before any request gives up its place to the next.
        let mut outcome = pin!(outcome);
        let _cancel = CancelOnDrop(self);
        let outcome = outcome.as_mut().await;
        self.has_ended.store(true, SeqCst);
        outcome
    }

    /// The Tokio runtime that the caller is waiting in, if it is.
    pub(super) fn runtime(&self) -> Option<&Handle> {
        self.runtime.as_ref().filter(|_| !self.has_ended.load(SeqCst))
    }

    pub(super) fn check_wanted(&self) -> Result<()> {
        match self.is_cancelled.load(SeqCst) {
            true => Err(Error::new(ErrorKind::Io, "", "the call was cancelled")),
            false => Ok(()),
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
