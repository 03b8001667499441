//! Locks by name, among the threads and tasks of this process.
//!
//! They are about stores and not about settings, so they are not in a `Config`.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::task::{Poll, Waker};

use zarr_store::PerProcess;

use crate::schedule::lock;

/// Whether taking a lock waits for its holder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wait {
    Yes,
    No,
}

type Table = Mutex<BTreeMap<String, Holders>>;

#[derive(Debug, Default)]
struct Holders {
    sharers: usize,
    /// Set while one has the lock, or waits only for the sharers to leave.
    is_exclusive: bool,
    waiting: Vec<Waker>,
}

/// A forked child has none of the threads that hold its parent's locks.
fn table() -> &'static Table {
    static TABLE: PerProcess<Table> = PerProcess::new();
    TABLE.get_or_init(Table::default)
}

/// Waits until `enter` succeeds on the holders of `name`, and tells whether it did.
async fn enter(name: &str, wait: Wait, enter: impl Fn(&mut Holders) -> bool) -> bool {
    let attempt = std::future::poll_fn(|context| {
        let mut all = lock(table());
        let holders = all.entry(name.to_owned()).or_default();
        let has_entered = enter(holders);
        if has_entered || wait == Wait::No {
            return Poll::Ready(has_entered);
        }
        holders.waiting.push(context.waker().clone());
        Poll::Pending
    });
    attempt.await
}

#[derive(Debug)]
pub(crate) struct TableLock {
    table: &'static Table,
    name: String,
    is_shared: bool,
}

impl TableLock {
    pub(crate) async fn take(name: String, is_shared: bool, wait: Wait) -> Option<Self> {
        let join = |holders: &mut Holders| {
            let is_free = !holders.is_exclusive;
            holders.sharers += usize::from(is_free && is_shared);
            holders.is_exclusive |= !is_shared;
            is_free
        };
        enter(&name, wait, join).await.then_some(())?;
        let own = Self { table: table(), name, is_shared };
        let is_held = is_shared || enter(&own.name, wait, |holders| holders.sharers == 0).await;
        is_held.then_some(own)
    }

    pub(crate) fn is_held(name: &str) -> bool {
        lock(table()).contains_key(name)
    }
}

impl Drop for TableLock {
    fn drop(&mut self) {
        if !std::ptr::eq(self.table, table()) {
            return;
        }
        let mut all = lock(self.table);
        let holders = all.get_mut(&self.name).expect("it is held");
        match self.is_shared {
            true => holders.sharers -= 1,
            false => holders.is_exclusive = false,
        }
        let waiting = std::mem::take(&mut holders.waiting);
        if holders.sharers == 0 && !holders.is_exclusive {
            all.remove(&self.name);
        }
        drop(all);
        waiting.into_iter().for_each(Waker::wake);
    }
}
