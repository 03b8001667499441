//! A limit on how much of something is in use at once.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// A semaphore whose users each bring the limit, since it is their setting.
#[derive(Debug, Default)]
pub(crate) struct Gate {
    state: Mutex<State>,
    freed: Condvar,
}

#[derive(Debug, Default)]
struct State {
    used: u64,
    waiting: usize,
}

/// An amount that has passed a [`Gate`], until this is dropped.
#[derive(Debug)]
pub(crate) struct Pass<'a> {
    gate: &'a Gate,
    amount: u64,
}

impl Gate {
    /// Waits for room for `amount`, which is at most `limit`.
    pub(crate) fn enter(&self, amount: u64, limit: u64) -> Pass<'_> {
        let mut state = self.state();
        state.waiting += 1;
        let waited = self.freed.wait_while(state, |state| state.used > limit - amount);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        state.waiting -= 1;
        state.used += amount;
        if state.waiting > 0 && state.used < limit {
            self.freed.notify_one();
        }
        Pass { gate: self, amount }
    }

    /// Enters if there is room now, and nobody else is waiting for it.
    pub(crate) fn try_enter(&self, amount: u64, limit: u64) -> Option<Pass<'_>> {
        let mut state = self.state();
        (state.waiting == 0 && state.used <= limit - amount).then(|| {
            state.used += amount;
            Pass { gate: self, amount }
        })
    }

    /// Gives back an amount whose [`Pass`] was [kept](Pass::keep).
    pub(crate) fn leave(&self, amount: u64) {
        self.state().used -= amount;
        self.freed.notify_one();
    }

    pub(crate) fn has_queue(&self) -> bool {
        self.state().waiting > 0
    }

    fn state(&self) -> MutexGuard<'_, State> {
        super::lock(&self.state)
    }
}

impl Pass<'_> {
    /// Stays inside until [`Gate::leave`].
    pub(crate) fn keep(self) {
        std::mem::forget(self);
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        self.gate.leave(self.amount);
    }
}
