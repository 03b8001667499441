//! A `Config`'s share of the pool, and the memory that its threads work in.

use std::collections::VecDeque;
use std::num::NonZero;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use async_task::{Runnable, Task};
use zarr_buffer::AlignedBuffer;
use zarr_codecs::{Job, Scratch, Workers};
use zarr_store::PerProcess;

use super::helpers::Helpers;
use super::lock;
use super::pool::Pool;

/// Larger buffers are freed after each use; smaller ones wait for the next.
const KEPT_BUFFER_BYTES: usize = 128 << 20;

/// Each caller works on its own call. All calls together have one helper fewer than the count.
#[derive(Debug, Default)]
pub(crate) struct Threads {
    /// `None` for one on each core, which takes a few system calls to find out.
    chosen: Option<NonZero<usize>>,
    /// `None` for the shared one.
    pool: Option<Arc<Pool>>,
    /// Whose count these come out of as well.
    parent: Option<Arc<Threads>>,
    state: PerProcess<State>,
}

#[derive(Debug, Default)]
struct State {
    helping: AtomicIsize,
    idle_scratch: Mutex<Vec<Scratch>>,
    idle_buffers: Mutex<Vec<AlignedBuffer>>,
    calls: Mutex<AsyncCalls>,
}

/// The async calls that can go on. One thread polls them in their callers' place.
#[derive(Debug, Default)]
struct AsyncCalls {
    woken: VecDeque<Runnable>,
    is_polled: bool,
}

impl Threads {
    pub(crate) fn new(chosen: Option<NonZero<usize>>) -> Arc<Self> {
        let size = chosen.map(NonZero::get).filter(|&count| count > Pool::shared().size);
        Arc::new(Self { chosen, pool: size.map(Pool::new), ..Self::default() })
    }

    /// At most `count` of these threads, with scratch memory of their own.
    pub(crate) fn part(self: &Arc<Self>, count: usize) -> Arc<Self> {
        let (chosen, pool) = (NonZero::new(count.clamp(1, self.count())), self.pool.clone());
        Arc::new(Self { chosen, pool, parent: Some(self.clone()), state: PerProcess::new() })
    }

    pub(crate) fn count(&self) -> usize {
        self.chosen.map_or_else(|| Pool::shared().size, NonZero::get)
    }

    fn pool(&self) -> &Pool {
        self.pool.as_ref().unwrap_or_else(|| Pool::shared())
    }

    fn state(&self) -> &State {
        self.state.get_or_init(State::default)
    }

    /// Lends `work` a scratch whose loops these threads will share.
    pub(crate) fn with_scratch<R>(self: &Arc<Self>, work: impl FnOnce(&mut Scratch) -> R) -> R {
        let idle = &self.state().idle_scratch;
        let mut scratch = lock(idle).pop().unwrap_or_default();
        scratch.set_workers(Some(self.clone()));
        let result = work(&mut scratch);
        scratch.set_workers(None);
        scratch.release_above(KEPT_BUFFER_BYTES);
        lock(idle).push(scratch);
        result
    }

    /// Memory for a box of elements, which may be held while a request is awaited.
    pub(crate) fn take_buffer(&self) -> AlignedBuffer {
        lock(&self.state().idle_buffers).pop().unwrap_or_default()
    }

    pub(crate) fn keep_buffer(&self, buffer: AlignedBuffer) {
        let mut idle = lock(&self.state().idle_buffers);
        // A comparison holds two boxes on each thread.
        if buffer.capacity() <= KEPT_BUFFER_BYTES && idle.len() < 2 * self.count() {
            idle.push(buffer);
        }
    }

    /// Has a thread of the pool do `help`, if one is free and the count allows it.
    pub(super) fn try_spawn(self: &Arc<Self>, help: impl FnOnce() + Send + 'static) {
        if !self.try_count_helper() {
            return;
        }
        let started = self.pool().started();
        let Some(pool) = started.filter(|pool| try_add(&pool.helping, self.pool().size)) else {
            return self.count_helpers(-1);
        };
        let threads = self.clone();
        pool.spawn_helper(move || {
            help();
            threads.pool().started().inspect(|pool| _ = pool.helping.fetch_sub(1, Relaxed));
            threads.count_helpers(-1);
        });
    }

    fn try_count_helper(&self) -> bool {
        let helping = &self.state().helping;
        if !try_add(helping, self.count() - 1) {
            return false;
        }
        let has_room = self.parent.as_ref().is_none_or(|parent| parent.try_count_helper());
        helping.fetch_sub((!has_room).into(), Relaxed);
        has_room
    }

    /// A thread that only waits for its helpers counts as one fewer, so that another takes its place.
    pub(super) fn count_helpers(&self, change: isize) {
        self.state().helping.fetch_add(change, Relaxed);
        self.parent.iter().for_each(|parent| parent.count_helpers(change));
    }

    /// Polls `call` on the pool until it ends, whether or not its outcome is awaited. `None` if there
    /// is no pool.
    pub(crate) fn spawn<T: Send + 'static, F: Future<Output = T> + Send + 'static>(
        self: &Arc<Self>,
        call: F,
    ) -> Option<impl Future<Output = T> + use<T, F>> {
        self.pool().started()?;
        let threads = self.clone();
        let builder = async_task::Builder::new().propagate_panic(true);
        let (runnable, task) = builder.spawn(|()| call, move |woken| threads.schedule(woken));
        runnable.schedule();
        let mut task = DetachOnDrop(Some(task));
        Some(async move { task.get().await })
    }

    fn schedule(self: &Arc<Self>, woken: Runnable) {
        let was_polled = {
            let mut calls = lock(&self.state().calls);
            calls.woken.push_back(woken);
            std::mem::replace(&mut calls.is_polled, true)
        };
        let threads = self.clone();
        let poll_all = move || {
            while let Some(call) = threads.next_call(!was_polled) {
                call.run();
            }
        };
        match self.pool().started() {
            Some(pool) if !was_polled => pool.threads.spawn(poll_all),
            _ => self.try_spawn(poll_all),
        }
    }

    pub(super) fn has_woken_calls(&self) -> bool {
        !lock(&self.state().calls).woken.is_empty()
    }

    fn next_call(&self, is_first_poller: bool) -> Option<Runnable> {
        let mut calls = lock(&self.state().calls);
        let next = calls.woken.pop_front();
        calls.is_polled &= next.is_some() || !is_first_poller;
        next
    }
}

struct DetachOnDrop<T>(Option<Task<T>>);

impl<T> DetachOnDrop<T> {
    fn get(&mut self) -> &mut Task<T> {
        self.0.as_mut().expect("it is taken only when dropped")
    }
}

impl<T> Drop for DetachOnDrop<T> {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Task::detach);
    }
}

fn try_add(count: &AtomicIsize, most: usize) -> bool {
    let most = isize::try_from(most).unwrap_or(isize::MAX);
    count.fetch_update(Relaxed, Relaxed, |count| (count < most).then_some(count + 1)).is_ok()
}

impl Workers for Threads {
    fn share(self: Arc<Self>, job: &dyn Job, scratch: &mut Scratch) {
        let help = |helpers: &Arc<Helpers>| {
            self.with_scratch(|scratch| job.work(scratch, &|| helpers.recruit()));
        };
        Helpers::scope(&self, &help, |helpers| job.work(scratch, &|| helpers.recruit()));
    }
}
