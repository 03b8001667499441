//! Sharing a loop with the caller's threads. This crate starts none of its own.

use std::iter::{Enumerate, Peekable};
use std::sync::{Arc, Mutex, PoisonError};

use super::Scratch;

/// Work on fewer bytes than this ends before another thread could join in.
const WORTH_SHARING: u64 = 512 << 10;

/// Threads that can help with a [`Job`], such as the inner chunks of one shard.
///
/// Implement it over your own pool, and pass it to [`Scratch::set_workers`].
///
/// ```
/// use std::sync::Arc;
/// use std::sync::atomic::{AtomicU64, Ordering};
/// use zarr_codecs::{Job, Scratch, Workers};
///
/// /// Starts one more thread for each job.
/// struct Pair;
///
/// impl Workers for Pair {
///     fn share(self: Arc<Self>, job: &dyn Job, scratch: &mut Scratch) {
///         std::thread::scope(|threads| {
///             threads.spawn(|| job.work(&mut Scratch::default(), &|| {}));
///             job.work(scratch, &|| {});
///         });
///     }
/// }
///
/// let (mut scratch, sum) = (Scratch::default(), AtomicU64::new(0));
/// scratch.set_workers(Some(Arc::new(Pair)));
/// scratch.for_each(1..=100, 100 << 20, |number, _| {
///     sum.fetch_add(number, Ordering::Relaxed);
///     Ok::<_, zarr_codecs::CodecError>(())
/// })?;
/// assert_eq!(sum.into_inner(), 5050);
/// # Ok::<(), zarr_codecs::CodecError>(())
/// ```
pub trait Workers: Send + Sync {
    /// Calls [`Job::work`] on this thread, and on any others that it can spare when the job asks
    /// for them. Returns when all of those calls have.
    fn share(self: Arc<Self>, job: &dyn Job, scratch: &mut Scratch);
}

/// A loop whose iterations can run on several threads at once.
pub trait Job: Sync {
    /// Runs iterations until none is left, calling `recruit` whenever there is work for another
    /// thread. Any number of threads may call it, each with its own `scratch`.
    fn work(&self, scratch: &mut Scratch, recruit: &dyn Fn());
}

impl Scratch {
    /// Does `work` for each item, in parallel if there are [`Workers`] and the `bytes` that it will
    /// handle in all make that worthwhile.
    ///
    /// It stops at a failure, and returns the error of the earliest item that failed.
    pub fn for_each<T: Send, E: Send>(
        &mut self,
        items: impl IntoIterator<Item = T, IntoIter: Send>,
        bytes: u64,
        work: impl Fn(T, &mut Scratch) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        let mut items = items.into_iter();
        let is_shared = bytes >= WORTH_SHARING && items.size_hint().1 != Some(1);
        let Some(workers) = self.workers.as_ref().filter(|_| is_shared).cloned() else {
            return items.try_for_each(|item| work(item, self));
        };
        let queue = Mutex::new(Queue { items: items.enumerate().peekable(), failure: None });
        let job = Loop { queue, work };
        workers.share(&job, self);
        let queue = job.queue.into_inner().unwrap_or_else(PoisonError::into_inner);
        queue.failure.map_or(Ok(()), |(_, error)| Err(error))
    }
}

struct Loop<I: Iterator, E, F> {
    queue: Mutex<Queue<I, E>>,
    work: F,
}

struct Queue<I: Iterator, E> {
    items: Peekable<Enumerate<I>>,
    failure: Option<(usize, E)>,
}

impl<I: Iterator, E> Queue<I, E> {
    /// The next item with its position, and whether another follows it.
    fn take(&mut self) -> Option<(usize, I::Item, bool)> {
        let (position, item) = self.items.next().filter(|_| self.failure.is_none())?;
        Some((position, item, self.items.peek().is_some()))
    }

    fn fail(&mut self, position: usize, error: E) {
        if self.failure.as_ref().is_none_or(|(earliest, _)| position < *earliest) {
            self.failure = Some((position, error));
        }
    }
}

impl<I, E, F> Job for Loop<I, E, F>
where
    I: Iterator<Item: Send> + Send,
    E: Send,
    F: Fn(I::Item, &mut Scratch) -> Result<(), E> + Sync,
{
    fn work(&self, scratch: &mut Scratch, recruit: &dyn Fn()) {
        let queue = || self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            let Some((position, item, more)) = queue().take() else { return };
            if more {
                recruit();
            }
            if let Err(error) = (self.work)(item, scratch) {
                queue().fail(position, error);
            }
        }
    }
}
