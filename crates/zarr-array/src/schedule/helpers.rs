//! Lending borrowed work to the threads of the pool.
//!
//! `rayon`'s own scope does not fit. A thread that waits in one runs other tasks meanwhile, which may
//! want the lock that it holds on a chunk. And it waits for helpers that have not even woken, which
//! takes longer than a small read.

#![allow(unsafe_code)]

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use super::standby::stay_awake_until;
use super::{Threads, lock};

type Help<'a> = &'a (dyn Fn(&Arc<Helpers>) + Sync);

/// The threads that have joined in one piece of work.
pub(super) struct Helpers {
    threads: Arc<Threads>,
    state: Mutex<State>,
    all_left: Condvar,
}

struct State {
    /// `None` once the scope has ended.
    help: Option<Help<'static>>,
    active: usize,
    panic: Option<Box<dyn Any + Send>>,
}

impl Helpers {
    /// Does `work`, while each [recruited](Self::recruit) thread does `help`. It returns when all have.
    pub(super) fn scope(threads: &Arc<Threads>, help: Help<'_>, work: impl FnOnce(&Arc<Self>)) {
        // SAFETY: only the lifetime changes. A helper holds the reference only while it counts as
        // active. This function, which no panic cuts short, goes on only once none is, and removes
        // the reference under the same lock.
        let help = Some(unsafe { std::mem::transmute::<Help<'_>, Help<'static>>(help) });
        let state = Mutex::new(State { help, active: 0, panic: None });
        let helpers = Arc::new(Self { threads: threads.clone(), state, all_left: Condvar::new() });
        let outcome = catch_unwind(AssertUnwindSafe(|| work(&helpers)));

        let mut state = lock(&helpers.state);
        if state.active > 0 {
            drop(state);
            threads.count_helpers(-1);
            let all_left = || helpers.state.try_lock().is_ok_and(|state| state.active == 0);
            stay_awake_until(all_left, std::hint::spin_loop);
            let waited =
                helpers.all_left.wait_while(lock(&helpers.state), |state| state.active > 0);
            state = waited.unwrap_or_else(PoisonError::into_inner);
            threads.count_helpers(1);
        }
        state.help = None;
        if let Some(panic) = outcome.err().or(state.panic.take()) {
            drop(state);
            resume_unwind(panic);
        }
    }

    /// Asks for one more helper, which comes only if a thread is free.
    pub(super) fn recruit(self: &Arc<Self>) {
        let helpers = self.clone();
        self.threads.try_spawn(move || helpers.join());
    }

    fn join(self: &Arc<Self>) {
        let help = {
            let mut state = lock(&self.state);
            let Some(help) = state.help else { return };
            state.active += 1;
            help
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| help(self)));
        let mut state = lock(&self.state);
        state.active -= 1;
        state.panic = state.panic.take().or(outcome.err());
        if state.active == 0 {
            self.all_left.notify_one();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::num::NonZero;
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    #[test]
    fn no_helper_outlasts_the_scope_even_if_it_panics() {
        let threads = Threads::new(NonZero::new(8));
        for round in 0..500 {
            let (begun, ended) = (AtomicUsize::new(0), AtomicUsize::new(0));
            let help = |_: &Arc<Helpers>| {
                begun.fetch_add(1, SeqCst);
                std::thread::yield_now();
                ended.fetch_add(1, SeqCst);
            };
            let work = |helpers: &Arc<Helpers>| {
                (0..4).for_each(|_| helpers.recruit());
                (0..round % 5).for_each(|_| std::thread::yield_now());
                if round % 2 == 1 {
                    resume_unwind(Box::new(()));
                }
            };
            let outcome = catch_unwind(AssertUnwindSafe(|| Helpers::scope(&threads, &help, work)));
            let ended_in_time = ended.load(SeqCst);
            std::thread::yield_now();
            assert_eq!((outcome.is_err(), begun.load(SeqCst)), (round % 2 == 1, ended_in_time));
        }
    }
}
