//! The threads that share a call on a remote store.
//!
//! Each request in flight has a thread that sleeps until it is answered, so the same plain loops
//! serve local and remote stores. Only as many threads as the caller allows are awake: each needs a
//! *turn*, and gives it up while it [waits](waiting). Every loop keeps one spare thread ready to take
//! a turn that falls free, and so widens until the turns, the requests or the bytes run out.
//!
//! A thread must therefore not wait for another of its crew except through [`waiting`], nor call the
//! store while it holds a lock that the others take, as it does inside a loop's iterator. Within
//! [`keeping_turn`], it may.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread::Scope;

use zarr_codecs::{Job, Scratch, Workers};

use super::{Gate, Threads};

thread_local! {
    /// The turn that this thread has, which a store's methods have no other way to give up.
    static SEAT: RefCell<Option<Seat>> = const { RefCell::new(None) };
}

#[derive(Debug)]
pub(super) struct Crew {
    threads: Arc<Threads>,
    requests: usize,
    byte_limit: u64,
    turns: Gate,
    /// A gate for each depth of [`holding`]. Holders wait only at deeper ones, so never in a circle.
    bytes: [Gate; 4],
}

#[derive(Clone)]
struct Seat {
    crew: Arc<Crew>,
    /// How many [`holding`]s the thread is in, with those of the thread that it helps.
    depth: usize,
    is_computing: bool,
}

/// Calls a function when dropped, so also when a panic unwinds.
struct Finally<F: FnMut()>(F);

impl<F: FnMut()> Drop for Finally<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

impl Seat {
    fn any() -> Option<Self> {
        SEAT.with_borrow(Clone::clone)
    }

    /// This thread's seat, unless it is to keep its turn.
    fn current() -> Option<Self> {
        Self::any().filter(|seat| !seat.is_computing)
    }

    fn with<R>(seat: Option<Self>, work: impl FnOnce() -> R) -> R {
        let mut before = SEAT.replace(seat);
        let _restore = Finally(|| SEAT.set(before.take()));
        work()
    }

    /// Waits for a turn, and does `work` in it.
    fn take_turn<R>(&self, work: impl FnOnce() -> R) -> R {
        let _turn = self.crew.turns.enter(1, self.crew.turn_count());
        Self::with(Some(self.clone()), work)
    }

    fn without_turn<R>(&self, wait: impl FnOnce() -> R) -> R {
        let Self { crew, .. } = self;
        crew.turns.leave(1);
        let _return = Finally(|| crew.turns.enter(1, crew.turn_count()).keep());
        Self::with(None, wait)
    }
}

impl Crew {
    /// Lends `work` a scratch whose loops a crew shares: this thread's, or else a new one.
    pub(super) fn run<R>(
        threads: &Arc<Threads>,
        requests: usize,
        byte_limit: u64,
        work: impl FnOnce(&mut Scratch) -> R,
    ) -> R {
        if let Some(seat) = Seat::current() {
            return work(&mut seat.crew.empty_scratch());
        }
        let (threads, (turns, bytes)) = (threads.clone(), Default::default());
        let crew = Arc::new(Self { threads, requests, byte_limit, turns, bytes });
        let seat = Seat { crew: crew.clone(), depth: 0, is_computing: false };
        seat.take_turn(|| crew.threads.lend_scratch(crew.clone(), work))
    }

    fn turn_count(&self) -> u64 {
        self.threads.count() as u64
    }

    /// A scratch for a thread that mostly waits, which is not kept for later calls.
    fn empty_scratch(self: &Arc<Self>) -> Scratch {
        let mut scratch = Scratch::default();
        scratch.set_workers(Some(self.clone()));
        scratch
    }
}

impl Workers for Crew {
    fn share(self: Arc<Self>, job: &dyn Job, scratch: &mut Scratch) {
        let Some(seat) = Seat::any().filter(|seat| Arc::ptr_eq(&seat.crew, &self)) else {
            return job.work(scratch, &|| {});
        };
        let team =
            Team { job, seat, has_spare: AtomicBool::new(false), hired: AtomicUsize::new(0) };
        // Dropped after the scope has ended, and the helpers with it.
        let mut _resume = None;
        std::thread::scope(|scope| {
            let _rest = Finally(|| {
                if team.hired.load(Relaxed) > 0 {
                    self.turns.leave(1);
                    self.threads.in_crews.fetch_sub(1, Relaxed);
                    _resume = Some(Finally(|| {
                        self.threads.in_crews.fetch_add(1, Relaxed);
                        self.turns.enter(1, self.turn_count()).keep();
                    }));
                }
            });
            job.work(scratch, &|| team.recruit(scope));
        });
    }
}

/// The threads that share one loop.
struct Team<'a> {
    job: &'a dyn Job,
    seat: Seat,
    has_spare: AtomicBool,
    hired: AtomicUsize,
}

impl Team<'_> {
    fn recruit<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let Seat { crew, depth, is_computing } = &self.seat;
        let is_of_use = match is_computing {
            true => crew.turns.try_enter(1, crew.turn_count()).is_some(),
            false => !crew.bytes.get(*depth).is_some_and(Gate::has_queue),
        };
        if !is_of_use || self.has_spare.swap(true, Relaxed) {
            return;
        }
        let in_crews = &crew.threads.in_crews;
        let most = crew.requests.saturating_add(crew.threads.count());
        let has_room =
            in_crews.fetch_add(1, Relaxed).max(0) < most.try_into().unwrap_or(isize::MAX);
        let place = Finally(|| _ = in_crews.fetch_sub(1, Relaxed));
        let work = move |scratch: &mut Scratch| self.job.work(scratch, &|| self.recruit(scope));
        let help = move || {
            let _place = place;
            self.seat.take_turn(|| {
                self.has_spare.store(false, Relaxed);
                match is_computing {
                    true => crew.threads.lend_scratch(crew.clone(), work),
                    false => work(&mut crew.empty_scratch()),
                }
            });
        };
        if has_room && super::spawn(scope, help) {
            self.hired.fetch_add(1, Relaxed);
        } else {
            self.has_spare.store(false, Relaxed);
        }
    }
}

/// A thread that has given up its turn.
pub(crate) struct Waiting(Option<Seat>);

impl Waiting {
    /// Takes a turn for `work`, in the middle of a wait.
    pub(crate) fn interrupt<R>(&self, work: impl FnOnce() -> R) -> R {
        match &self.0 {
            Some(seat) => Seat { is_computing: true, ..seat.clone() }.take_turn(work),
            None => work(),
        }
    }
}

/// Lets another thread have this one's turn during `wait`.
pub(crate) fn waiting<R>(wait: impl FnOnce(&Waiting) -> R) -> R {
    match Seat::current() {
        Some(seat) => seat.without_turn(|| wait(&Waiting(Some(seat.clone())))),
        None => wait(&Waiting(None)),
    }
}

/// Keeps this thread's turn throughout `work`, which may then do anything, as a caller's code may.
pub(crate) fn keeping_turn<R>(work: impl FnOnce() -> R) -> R {
    Seat::with(Seat::any().map(|seat| Seat { is_computing: true, ..seat }), work)
}

/// As [`keeping_turn`], for decoding or encoding.
///
/// A crew's many threads lend `work` one of a few scratches instead of their own, so memory and
/// caches are used as if there were only as many threads as turns.
pub(crate) fn computing<R>(scratch: &mut Scratch, work: impl FnOnce(&mut Scratch) -> R) -> R {
    let Some(Seat { crew, .. }) = Seat::any() else { return work(scratch) };
    keeping_turn(|| crew.threads.lend_scratch(crew.clone(), work))
}

/// Counts `bytes` as in flight during `work`, and first waits for room for them.
///
/// There is always room for two, however large, so that one is fetched while the other is decoded.
pub(crate) fn holding<R>(bytes: u64, work: impl FnOnce() -> R) -> R {
    let Some(seat) = Seat::current() else { return work() };
    let Some(gate) = seat.crew.bytes.get(seat.depth) else { return work() };
    let limit = seat.crew.byte_limit.max(2);
    let bytes = bytes.min(limit / 2);
    let _pass = gate
        .try_enter(bytes, limit)
        .unwrap_or_else(|| seat.without_turn(|| gate.enter(bytes, limit)));
    Seat::with(Some(Seat { depth: seat.depth + 1, ..seat.clone() }), work)
}
