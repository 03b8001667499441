//! Staying awake for a moment, since waking a thread takes as long as a small read does.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::lock;

/// About the time between the calls of a loop in Python.
const AWAKE: Duration = Duration::from_micros(200);

type Help = Box<dyn FnOnce() + Send>;

/// Waits a moment for `is_done`, with a `pause` between its looks.
pub(super) fn stay_awake_until(is_done: impl Fn() -> bool, pause: fn()) {
    let begun = Instant::now();
    while !is_done() && begun.elapsed() < AWAKE {
        pause();
    }
}

/// The helpers that have ended their work, and are still awake.
#[derive(Default)]
pub(super) struct Standby {
    state: Mutex<State>,
    has_work: AtomicBool,
}

#[derive(Default)]
struct State {
    helpers: usize,
    /// No more than there are helpers.
    handed_over: Vec<Help>,
}

impl Standby {
    /// Gives `help` to one of them, or else back.
    pub(super) fn hand_over(&self, help: Help) -> Result<(), Help> {
        let mut state = lock(&self.state);
        if state.handed_over.len() == state.helpers {
            return Err(help);
        }
        state.handed_over.push(help);
        drop(state);
        self.has_work.store(true, Relaxed);
        Ok(())
    }

    /// Does `first`, and then whatever is handed over in time.
    pub(super) fn serve(&self, first: Help) {
        first();
        std::iter::from_fn(|| self.next()).for_each(|help| help());
    }

    fn next(&self) -> Option<Help> {
        lock(&self.state).helpers += 1;
        // No caller waits for a helper that has not begun, so it can give way to any other thread.
        stay_awake_until(|| self.has_work.load(Relaxed), std::thread::yield_now);
        let mut state = lock(&self.state);
        state.helpers -= 1;
        self.has_work.store(state.handed_over.len() > 1, Relaxed);
        state.handed_over.pop()
    }
}

impl std::fmt::Debug for Standby {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Standby").finish_non_exhaustive()
    }
}

#[test]
fn all_that_is_handed_over_is_done() {
    let (standby, (done, count)) = (Standby::default(), std::sync::mpsc::channel());
    std::thread::scope(|scope| {
        for _ in 0..2000 {
            let done = done.clone();
            if let Err(help) = standby.hand_over(Box::new(move || done.send(()).unwrap())) {
                scope.spawn(|| standby.serve(help));
            }
        }
    });
    assert_eq!(count.try_iter().count(), 2000);
}
