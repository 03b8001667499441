//! A loop whose items are futures, which several threads poll.

use std::collections::{HashMap, VecDeque};
use std::convert::Infallible;
use std::iter::{Enumerate, Peekable};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};

use super::helpers::Helpers;
use super::{BoxFuture, Threads, lock};

/// Work on fewer bytes than this ends before another thread could join in.
const WORTH_SHARING: u64 = 512 << 10;

/// A loop over chunks or nodes, from [`OpenStore::parallel`](crate::storage::OpenStore::parallel).
///
/// An item that waits for a request holds no thread. Whichever thread is free takes it up when the
/// answer comes, and does its decoding there and then.
#[derive(Clone, Debug)]
#[must_use]
pub struct Parallel {
    threads: Arc<Threads>,
    is_shared: bool,
    width: usize,
    /// Whether it is part of an async call, and so stops now and then for others that can go on.
    takes_turns: bool,
}

impl Parallel {
    pub(crate) fn new(threads: Arc<Threads>, cost: u64, width: usize, takes_turns: bool) -> Self {
        Self { threads, is_shared: cost >= WORTH_SHARING, width, takes_turns }
    }

    /// Has no more than `count` items under way at once, or one if that is 0.
    pub fn at_most(self, count: u64) -> Self {
        Self { width: count.clamp(1, self.width as u64) as usize, ..self }
    }

    /// Does `work` for each item. After a failure it begins no more, lets those under way end, and
    /// gives the error of the earliest item that failed.
    pub fn for_each<'a, T: Send + 'a, E: Send + 'a, F>(
        self,
        items: impl IntoIterator<Item = T, IntoIter: Send + 'a>,
        work: impl Fn(T) -> F + Send + Sync + 'a,
    ) -> BoxFuture<'a, Result<(), E>>
    where
        F: Future<Output = Result<(), E>> + Send + 'a,
    {
        let items = items.into_iter().enumerate().peekable();
        let items = Mutex::new(Items { rest: items, under_way: HashMap::new(), failure: None });
        let each = Loop { settings: self, items, wakeups: Arc::default(), work };
        Box::pin(std::future::poll_fn(move |context| each.poll(context)))
    }

    /// The outcome of `work` for each item, in order.
    pub fn map<'a, T: Send + 'a, F>(
        self,
        items: impl IntoIterator<Item = T, IntoIter: Send + 'a>,
        work: impl Fn(T) -> F + Send + Sync + 'a,
    ) -> BoxFuture<'a, Vec<F::Output>>
    where
        F: Future<Output: Send> + Send + 'a,
    {
        let outcomes = Arc::new(Mutex::new(Vec::new()));
        let shared = outcomes.clone();
        let all = self.for_each(items.into_iter().enumerate(), move |(position, item)| {
            let (work, outcomes) = (work(item), shared.clone());
            async move {
                let outcome = work.await;
                lock(&outcomes).push((position, outcome));
                Ok::<_, Infallible>(())
            }
        });
        Box::pin(async move {
            let Ok(()) = all.await;
            let mut outcomes = std::mem::take(&mut *lock(&outcomes));
            outcomes.sort_unstable_by_key(|(position, _)| *position);
            outcomes.into_iter().map(|(_, outcome)| outcome).collect()
        })
    }
}

struct Loop<I: Iterator, W, F, E> {
    settings: Parallel,
    items: Mutex<Items<I, F, E>>,
    wakeups: Arc<Mutex<Wakeups>>,
    work: W,
}

struct Items<I: Iterator, F, E> {
    rest: Peekable<Enumerate<I>>,
    /// By position.
    under_way: HashMap<usize, UnderWay<F>>,
    failure: Option<(usize, E)>,
}

enum UnderWay<F> {
    Waiting(Pin<Box<F>>),
    BeingPolled { is_woken_again: bool },
}

/// What the items' wakers share with their loop.
#[derive(Default)]
struct Wakeups {
    positions: VecDeque<usize>,
    /// Set while the loop is not being polled.
    waker: Option<Waker>,
    /// Set while it is, and is worth sharing.
    helpers: Option<Arc<Helpers>>,
}

struct ItemWaker(usize, Arc<Mutex<Wakeups>>);

impl Wake for ItemWaker {
    fn wake(self: Arc<Self>) {
        let mut wakeups = lock(&self.1);
        wakeups.positions.push_back(self.0);
        let (waker, helpers) = (wakeups.waker.take(), wakeups.helpers.clone());
        drop(wakeups);
        waker.into_iter().for_each(Waker::wake);
        helpers.iter().for_each(Helpers::recruit);
    }
}

impl<I, W, F, E> Loop<I, W, F, E>
where
    I: Iterator<Item: Send> + Send,
    W: Fn(I::Item) -> F + Sync,
    F: Future<Output = Result<(), E>> + Send,
    E: Send,
{
    fn poll(&self, context: &mut Context<'_>) -> Poll<Result<(), E>> {
        lock(&self.wakeups).waker = None;
        loop {
            if self.settings.is_shared {
                Helpers::scope(&self.settings.threads, &|all| self.poll_items(Some(all)), |all| {
                    lock(&self.wakeups).helpers = Some(all.clone());
                    self.poll_items(Some(all));
                });
            } else {
                self.poll_items(None);
            }
            let (mut items, mut wakeups) = (lock(&self.items), lock(&self.wakeups));
            wakeups.helpers = None;
            let can_begin = items.can_begin(self.settings.width);
            if items.under_way.is_empty() && !can_begin {
                return Poll::Ready(items.failure.take().map_or(Ok(()), |(_, error)| Err(error)));
            }
            if wakeups.positions.is_empty() && !can_begin {
                wakeups.waker = Some(context.waker().clone());
                return Poll::Pending;
            }
            drop((items, wakeups));
            if self.is_anothers_turn() {
                context.waker().wake_by_ref();
                return Poll::Pending;
            }
        }
    }

    fn is_anothers_turn(&self) -> bool {
        self.settings.takes_turns && self.settings.threads.has_woken_calls()
    }

    /// Polls one item after another, until none can go on or it is another call's turn.
    fn poll_items(&self, helpers: Option<&Arc<Helpers>>) {
        let mut is_first = true;
        while (std::mem::take(&mut is_first) || !self.is_anothers_turn())
            && let Some((position, mut future, has_more)) = self.next_item()
        {
            helpers.filter(|_| has_more).into_iter().for_each(Helpers::recruit);
            let waker = Waker::from(Arc::new(ItemWaker(position, self.wakeups.clone())));
            let Poll::Ready(outcome) = future.as_mut().poll(&mut Context::from_waker(&waker))
            else {
                let before =
                    lock(&self.items).under_way.insert(position, UnderWay::Waiting(future));
                if matches!(before, Some(UnderWay::BeingPolled { is_woken_again: true })) {
                    lock(&self.wakeups).positions.push_back(position);
                }
                continue;
            };
            drop(future);
            let mut items = lock(&self.items);
            items.under_way.remove(&position);
            if let Err(error) = outcome
                && items.failure.as_ref().is_none_or(|(earliest, _)| position < *earliest)
            {
                items.failure = Some((position, error));
            }
        }
    }

    /// An item to poll, with its position and whether there is another. New ones come first, so that
    /// their requests are on their way while the others are decoded.
    fn next_item(&self) -> Option<(usize, Pin<Box<F>>, bool)> {
        let mut items = lock(&self.items);
        let being_polled = || UnderWay::BeingPolled { is_woken_again: false };
        let (position, future) = if items.can_begin(self.settings.width) {
            let (position, item) = items.rest.next()?;
            items.under_way.insert(position, being_polled());
            (position, Box::pin((self.work)(item)))
        } else {
            loop {
                let position = lock(&self.wakeups).positions.pop_front()?;
                let Some(item) = items.under_way.get_mut(&position) else { continue };
                match std::mem::replace(item, being_polled()) {
                    UnderWay::Waiting(future) => break (position, future),
                    _ => *item = UnderWay::BeingPolled { is_woken_again: true },
                }
            }
        };
        let has_more =
            items.can_begin(self.settings.width) || !lock(&self.wakeups).positions.is_empty();
        Some((position, future, has_more))
    }
}

impl<I: Iterator, F, E> Items<I, F, E> {
    fn can_begin(&mut self, width: usize) -> bool {
        self.failure.is_none() && self.under_way.len() < width && self.rest.peek().is_some()
    }
}
