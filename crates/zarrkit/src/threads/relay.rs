//! Having the callers' tasks poll the requests that worker threads make.
//!
//! A request that can go on is posted, and the future of its call is woken to poll it. But that
//! future may be lying unpolled, as in a buffered stream whose consumer is awaiting another call to
//! the same store. So any call's future polls all that is posted, and a request that is kept
//! waiting wakes them all.

use std::collections::{HashMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, Weak};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Duration;

use super::call::Request;
use super::{Call, Pool, lock};

/// How often a waiting worker looks whether its request is being ignored, or is no longer wanted.
const PATIENCE: Duration = Duration::from_millis(20);

/// The calls to one store, and their requests.
#[derive(Debug, Default)]
pub(crate) struct Relay {
    pub(super) calls: Arc<Pool>,
    posted: Mutex<VecDeque<Weak<Errand>>>,
    /// The calls whose futures have been polled since all were last woken, by address.
    listening: Mutex<HashMap<usize, Weak<Call>>>,
}

/// A request, and the worker that waits for it.
struct Errand {
    request: Mutex<Option<Request>>,
    outcome: Mutex<Option<thread::Result<()>>>,
    is_posted: AtomicBool,
    /// Whether it has been polled since the worker last looked.
    was_polled: AtomicBool,
    call: Arc<Call>,
    worker: Thread,
}

impl Relay {
    /// Waits until `request` has ended, or drops it if the call is cancelled.
    pub(crate) fn run(request: Request) {
        let Some((relay, call)) =
            Call::current().and_then(|call| Some((call.relay.clone()?, call)))
        else {
            return Call::block_on(request);
        };
        let errand = Arc::new(Errand {
            request: Mutex::new(Some(request)),
            outcome: Mutex::new(None),
            is_posted: AtomicBool::new(false),
            was_polled: AtomicBool::new(true),
            call,
            worker: thread::current(),
        });
        errand.wake_by_ref();
        while !errand.call.is_cancelled() {
            thread::park_timeout(PATIENCE);
            if let Some(outcome) = lock(&errand.outcome).take() {
                return outcome.unwrap_or_else(|panic| resume_unwind(panic));
            }
            if !errand.is_posted.load(SeqCst) {
                errand.was_polled.store(true, SeqCst);
            } else if !errand.was_polled.swap(false, SeqCst) {
                let listening = std::mem::take(&mut *lock(&relay.listening));
                listening.values().filter_map(Weak::upgrade).for_each(|call| call.wake());
            }
        }
        *lock(&errand.request) = None;
    }

    /// Polls what has been posted, on the task of `call`.
    pub(super) fn serve(&self, call: &Arc<Call>) {
        lock(&self.listening).insert(Arc::as_ptr(call).addr(), Arc::downgrade(call));
        let posted = std::mem::take(&mut *lock(&self.posted));
        posted.iter().filter_map(Weak::upgrade).for_each(Errand::poll);
    }

    pub(super) fn leave(&self, call: &Arc<Call>) {
        lock(&self.listening).remove(&Arc::as_ptr(call).addr());
    }
}

impl Errand {
    fn poll(self: Arc<Self>) {
        let mut slot = lock(&self.request);
        self.was_polled.store(true, SeqCst);
        self.is_posted.store(false, SeqCst);
        let Some(request) = slot.as_mut().filter(|_| !self.call.is_cancelled()) else { return };
        let waker = Waker::from(self.clone());
        // A panic belongs to the request's own call, which this task may not be awaiting.
        let poll = || request.as_mut().poll(&mut Context::from_waker(&waker));
        let outcome = match catch_unwind(AssertUnwindSafe(poll)) {
            Ok(Poll::Pending) => return,
            ended => ended.map(drop),
        };
        *slot = None;
        *lock(&self.outcome) = Some(outcome);
        self.worker.unpark();
    }
}

impl Wake for Errand {
    fn wake(self: Arc<Self>) {
        if let Some(relay) = &self.call.relay
            && !self.is_posted.swap(true, SeqCst)
        {
            lock(&relay.posted).push_back(Arc::downgrade(&self));
            self.call.wake();
        }
    }
}
