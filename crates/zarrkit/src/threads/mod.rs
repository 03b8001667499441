//! The threads that share a read or a write.
//!
//! There is no pool. A loop that has work to spare starts a scoped thread if the budget has one, and
//! the thread ends with the loop. Loops nest (shards, then inner chunks) and draw on one budget, so
//! a thread that runs out of shards leaves its place to help with the last one's inner chunks.
//! Nothing outlives a call, so nothing is left to go wrong after a `fork`.
//!
//! A call on a remote store needs many more threads than are awake at once, and has a [`crew`].
//! An async [`call`] runs the same loops, on a worker of a [`pool`] that ends when idle.

mod call;
mod crew;
mod gate;
mod pool;
mod relay;

use std::num::NonZero;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, Scope};

use zarr_codecs::{Job, Scratch, Workers};

pub(crate) use self::call::{Call, check_wanted};
use self::crew::Crew;
pub(crate) use self::crew::{Waiting, computing, holding, keeping_turn, waiting};
pub(crate) use self::gate::Gate;
pub(crate) use self::pool::Pool;
pub(crate) use self::relay::Relay;

/// Larger buffers are freed after each call; smaller ones wait for the next.
const KEPT_BUFFER_BYTES: usize = 128 << 20;

#[derive(Debug)]
pub(crate) struct Threads {
    /// `None` for one on each core, which takes a few system calls to find out.
    chosen: Option<NonZero<usize>>,
    cores: OnceLock<usize>,
    /// How many are at work besides the callers themselves.
    helping: AtomicIsize,
    /// How many have been started for crews, less any thread that only waits for others to end.
    in_crews: AtomicIsize,
    idle_scratch: Mutex<Vec<Scratch>>,
}

impl Threads {
    pub(crate) fn new(chosen: Option<NonZero<usize>>) -> Arc<Self> {
        let (cores, helping, in_crews, idle_scratch) = Default::default();
        Arc::new(Self { chosen, cores, helping, in_crews, idle_scratch })
    }

    pub(crate) fn count(&self) -> usize {
        let cores = || thread::available_parallelism().map_or(1, NonZero::get);
        self.chosen.map_or_else(|| *self.cores.get_or_init(cores), NonZero::get)
    }

    /// Lends `work` a scratch whose loops these threads will share.
    pub(crate) fn run<R>(self: &Arc<Self>, work: impl FnOnce(&mut Scratch) -> R) -> R {
        self.lend_scratch(self.clone(), work)
    }

    /// As [`run`](Self::run), with enough threads that this many `requests` and `bytes` are in flight.
    pub(crate) fn run_remote<R>(
        self: &Arc<Self>,
        requests: usize,
        bytes: u64,
        work: impl FnOnce(&mut Scratch) -> R,
    ) -> R {
        Crew::run(self, requests, bytes, work)
    }

    fn lend_scratch<R>(
        &self,
        workers: Arc<dyn Workers>,
        work: impl FnOnce(&mut Scratch) -> R,
    ) -> R {
        // Never waiting for the lock costs at worst a fresh scratch, and cannot hang a forked child.
        let idle = self.idle_scratch.try_lock().ok().and_then(|mut idle| idle.pop());
        let mut scratch = idle.unwrap_or_default();
        scratch.set_workers(Some(workers));
        let result = work(&mut scratch);
        scratch.set_workers(None);
        scratch.release_above(KEPT_BUFFER_BYTES);
        if let Ok(mut idle) = self.idle_scratch.try_lock() {
            idle.push(scratch);
        }
        result
    }

    fn recruit<'scope>(
        self: &'scope Arc<Self>,
        job: &'scope dyn Job,
        scope: &'scope Scope<'scope, '_>,
    ) {
        let has_room =
            |helping: isize| (helping + 1 < self.count() as isize).then_some(helping + 1);
        if self.helping.fetch_update(Relaxed, Relaxed, has_room).is_err() {
            return;
        }
        let help = move || {
            self.run(|scratch| job.work(scratch, &|| self.recruit(job, scope)));
            self.helping.fetch_sub(1, Relaxed);
        };
        if !spawn(scope, help) {
            self.helping.fetch_sub(1, Relaxed);
        }
    }
}

/// Starts a helper for this thread's call. If the system has no thread to give, the others do the work.
fn spawn<'scope>(scope: &'scope Scope<'scope, '_>, help: impl FnOnce() + Send + 'scope) -> bool {
    let call = Call::current();
    let help = move || Call::work_for(call, help);
    thread::Builder::new().name("zarrkit".into()).spawn_scoped(scope, help).is_ok()
}

/// Locks state that is whole between any two statements, and so also after a panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Workers for Threads {
    fn share(self: Arc<Self>, job: &dyn Job, scratch: &mut Scratch) {
        thread::scope(|scope| {
            job.work(scratch, &|| self.recruit(job, scope));
            // This thread now only waits, so another may take its place.
            self.helping.fetch_sub(1, Relaxed);
        });
        self.helping.fetch_add(1, Relaxed);
    }
}
