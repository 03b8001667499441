//! One request for the neighbouring ranges of a file that are wanted at about the same time.
//!
//! Whoever reads many chunks asks for them in a burst. So the ranges gather until the burst ends, and
//! nothing is fetched on the guess that it will be wanted.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::future::{Either, join_all, select};
use tokio::sync::oneshot;
use tokio::task::coop::unconstrained;

use crate::remote::runtime;
use crate::{Error, ErrorKind, Fetched, Result, StoreFuture};

/// Up to this many unwanted bytes are fetched to save a request.
const GAP_BYTES: u64 = 64 << 10;
/// A longer range comes sooner over several connections.
const REQUEST_BYTES: u64 = 8 << 20;
/// A burst has ended when nothing has come for this long.
const QUIET: Duration = Duration::from_millis(1);
/// How many times the wait for that starts again.
const MOST_WAITS: usize = 16;

type Request = dyn Fn(Range<u64>) -> StoreFuture<'static, Fetched> + Send + Sync;

/// The reads of one file.
pub(super) struct Merger {
    send: Box<Request>,
    waiting: Mutex<Vec<Read>>,
}

struct Read {
    range: Range<u64>,
    answer: oneshot::Sender<Result<Fetched>>,
}

impl Merger {
    pub(super) fn new(send: Box<Request>) -> Arc<Self> {
        Arc::new(Self { send, waiting: Mutex::default() })
    }

    /// The answer to a request for at least `range`.
    pub(super) async fn fetch(self: &Arc<Self>, range: Range<u64>) -> Result<Fetched> {
        if range.end - range.start > REQUEST_BYTES / 2 {
            return (self.send)(range).await;
        }
        let runtime = runtime::handle().map_err(|error| Error::io("", "start a thread", error))?;
        let (answer, answered) = oneshot::channel();
        let is_first = {
            let mut waiting = self.waiting();
            waiting.push(Read { range, answer });
            waiting.len() == 1
        };
        if is_first {
            runtime.spawn(self.clone().gather());
        }
        let cancelled = |_| Error::new(ErrorKind::Io, "", "the request was cancelled");
        unconstrained(answered).await.map_err(cancelled)?
    }

    fn waiting(&self) -> MutexGuard<'_, Vec<Read>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn gather(self: Arc<Self>) {
        for _ in 0..MOST_WAITS {
            let before = self.waiting().len();
            tokio::time::sleep(QUIET).await;
            if self.waiting().len() == before {
                break;
            }
        }
        let reads = std::mem::take(&mut *self.waiting());
        for (range, reads) in merged(reads) {
            tokio::spawn(answer((self.send)(range), reads));
        }
    }
}

fn merged(mut reads: Vec<Read>) -> Vec<(Range<u64>, Vec<Read>)> {
    reads.sort_by_key(|read| read.range.start);
    let mut requests: Vec<(Range<u64>, Vec<Read>)> = Vec::new();
    for read in reads {
        match requests.last_mut() {
            Some((range, members))
                if read.range.start.saturating_sub(range.end) <= GAP_BYTES
                    && read.range.end - range.start <= REQUEST_BYTES =>
            {
                range.end = range.end.max(read.range.end);
                members.push(read);
            }
            _ => requests.push((read.range.clone(), vec![read])),
        }
    }
    requests
}

/// The request is dropped once no one waits for it.
async fn answer(request: StoreFuture<'static, Fetched>, mut reads: Vec<Read>) {
    let abandoned = join_all(reads.iter_mut().map(|read| read.answer.closed()));
    let outcome = match select(Box::pin(abandoned), request).await {
        Either::Left(_) => return,
        Either::Right((outcome, _)) => outcome,
    };
    reads.into_iter().for_each(|read| _ = read.answer.send(outcome.clone()));
}
