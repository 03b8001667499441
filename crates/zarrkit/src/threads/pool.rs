//! The threads that async calls run on.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::lock;
use crate::{Error, ErrorKind, Result};

/// A queue of calls. Its threads start when there are calls and end when there are none, so there
/// is nothing to shut down.
#[derive(Default)]
pub(crate) struct Pool(Mutex<State>);

#[derive(Default)]
struct State {
    queue: VecDeque<Box<dyn FnOnce() + Send>>,
    workers: usize,
}

impl Pool {
    /// Queues `job`, which does not panic, for one of at most `limit` threads.
    pub(super) fn submit(
        self: &Arc<Self>,
        limit: usize,
        job: Box<dyn FnOnce() + Send>,
    ) -> Result<()> {
        let mut state = lock(&self.0);
        if state.workers < limit {
            let pool = self.clone();
            let work = move || std::iter::from_fn(|| pool.next_job()).for_each(|job| job());
            match std::thread::Builder::new().name("zarrkit".into()).spawn(work) {
                Ok(_) => state.workers += 1,
                Err(_) if state.workers > 0 => {}
                Err(cause) => {
                    let message = format_args!("cannot start a thread: {cause}");
                    return Err(Error::new(ErrorKind::TooLarge, message));
                }
            }
        }
        state.queue.push_back(job);
        Ok(())
    }

    /// The next job. A worker that gets none must end.
    fn next_job(&self) -> Option<Box<dyn FnOnce() + Send>> {
        let mut state = lock(&self.0);
        let job = state.queue.pop_front();
        state.workers -= usize::from(job.is_none());
        job
    }
}

impl std::fmt::Debug for Pool {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Pool").finish_non_exhaustive()
    }
}
