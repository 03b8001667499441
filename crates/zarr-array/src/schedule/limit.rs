//! A limit on how many requests or bytes are under way at once.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::coop::unconstrained;
use zarr_store::PerProcess;

/// A semaphore counts no higher than this on every system.
const MOST_PERMITS: u64 = 1 << 28;

#[derive(Debug)]
pub(crate) struct Limit {
    total: u64,
    semaphore: PerProcess<Arc<Semaphore>>,
}

/// A part of one of a [`Config`](crate::Config)'s limits, until it is dropped.
#[derive(Debug, Default)]
#[must_use]
pub struct Permit {
    _held: Option<OwnedSemaphorePermit>,
}

impl Limit {
    pub(crate) fn new(total: u64) -> Arc<Self> {
        Arc::new(Self { total, semaphore: PerProcess::new() })
    }

    pub(crate) fn total(&self) -> u64 {
        self.total
    }

    /// Waits its turn for room for `amount`. No amount counts as more than half, so that one chunk
    /// can be fetched while another is decoded.
    pub(crate) async fn acquire(&self, amount: u64) -> Permit {
        let unit = self.total.div_ceil(MOST_PERMITS).max(1);
        let permits = (self.total / unit).max(1);
        let semaphore = self.semaphore.get_or_init(|| Arc::new(Semaphore::new(permits as usize)));
        let wanted = amount.div_ceil(unit).min(permits / 2).max(amount.min(1));
        // A caller that blocks inside a Tokio task never yields, and so would run out of budget.
        let acquire = unconstrained(semaphore.clone().acquire_many_owned(wanted as u32));
        Permit { _held: acquire.await.ok() }
    }
}
