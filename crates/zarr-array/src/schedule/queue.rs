//! A queue for calls that block, which a few threads work through.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use async_task::{Runnable, Task};
use zarr_store::{PerProcess, Result};

use super::{lock, runtime};

#[derive(Debug, Default)]
pub(crate) struct BlockingQueue(PerProcess<Mutex<State>>);

#[derive(Debug, Default)]
struct State {
    waiting: VecDeque<Runnable>,
    threads: usize,
}

impl BlockingQueue {
    /// Has one of at most `limit` threads do `work`, unless the task is dropped before its turn.
    pub(crate) fn push<T: Send + 'static>(
        self: &Arc<Self>,
        limit: usize,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<Task<T>> {
        let runtime = runtime::handle()?;
        // It ends in its first poll, and so is never scheduled again.
        let builder = async_task::Builder::new().propagate_panic(true);
        let (runnable, task) = builder.spawn(|()| async { work() }, drop);
        let mut state = lock(self.state());
        state.waiting.push_back(runnable);
        if state.threads < limit {
            state.threads += 1;
            let queue = self.clone();
            runtime.spawn_blocking(move || {
                std::iter::from_fn(|| queue.next()).for_each(|it| _ = it.run())
            });
        }
        Ok(task)
    }

    fn state(&self) -> &Mutex<State> {
        self.0.get_or_init(Mutex::default)
    }

    /// A thread that gets nothing must leave.
    fn next(&self) -> Option<Runnable> {
        let mut state = lock(self.state());
        let next = state.waiting.pop_front();
        state.threads -= usize::from(next.is_none());
        next
    }
}
