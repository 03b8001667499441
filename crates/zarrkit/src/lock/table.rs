//! Locks by name, among the threads of this process.
//!
//! They are about stores and not about settings, so unlike all else they are not in a `Config`.

use std::collections::BTreeMap;
use std::process;
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use super::Wait;
use crate::Result;
use crate::threads::{check_wanted, lock, waiting};

/// How often a waiting thread looks whether its call has been cancelled.
const PATIENCE: Duration = Duration::from_millis(50);

#[derive(Debug)]
struct Table {
    process: u32,
    holders: Mutex<BTreeMap<String, Holders>>,
    released: Condvar,
    /// A forked child has none of the threads that hold its parent's locks.
    of_child: OnceLock<Box<Table>>,
}

#[derive(Debug, Default)]
struct Holders {
    sharers: usize,
    /// Set while one thread has the lock, or waits only for the sharers to leave.
    is_exclusive: bool,
}

impl Table {
    fn of_this_process() -> &'static Self {
        static FIRST: OnceLock<Box<Table>> = OnceLock::new();
        let process = process::id();
        let new = || {
            let (holders, released, of_child) = Default::default();
            Box::new(Self { process, holders, released, of_child })
        };
        let mut table = FIRST.get_or_init(new);
        while table.process != process {
            table = table.of_child.get_or_init(new);
        }
        table
    }

    /// Waits until `enter` succeeds on the holders of `name`, and tells whether it did.
    fn enter(&self, name: &str, wait: Wait, enter: impl Fn(&mut Holders) -> bool) -> Result<bool> {
        let attempt = |all: &mut BTreeMap<_, _>| enter(all.entry(name.to_owned()).or_default());
        let has_entered = attempt(&mut lock(&self.holders));
        if has_entered || wait == Wait::No {
            return Ok(has_entered);
        }
        waiting(|_| {
            let mut holders = lock(&self.holders);
            while !attempt(&mut holders) {
                check_wanted()?;
                let woken = self.released.wait_timeout(holders, PATIENCE);
                holders = woken.unwrap_or_else(PoisonError::into_inner).0;
            }
            Ok(true)
        })
    }
}

#[derive(Debug)]
pub(crate) struct TableLock {
    table: &'static Table,
    name: String,
    is_shared: bool,
}

impl TableLock {
    pub(super) fn take(name: String, is_shared: bool, wait: Wait) -> Result<Option<Self>> {
        let table = Table::of_this_process();
        let join = |holders: &mut Holders| {
            let is_free = !holders.is_exclusive;
            holders.sharers += usize::from(is_free && is_shared);
            holders.is_exclusive |= !is_shared;
            is_free
        };
        if !table.enter(&name, wait, join)? {
            return Ok(None);
        }
        let own = Self { table, name, is_shared };
        let is_held = is_shared || table.enter(&own.name, wait, |holders| holders.sharers == 0)?;
        Ok(is_held.then_some(own))
    }

    pub(super) fn is_held(name: &str) -> bool {
        lock(&Table::of_this_process().holders).contains_key(name)
    }
}

impl Drop for TableLock {
    fn drop(&mut self) {
        if self.table.process != process::id() {
            return;
        }
        let mut all = lock(&self.table.holders);
        let holders = all.get_mut(&self.name).expect("it is held");
        match self.is_shared {
            true => holders.sharers -= 1,
            false => holders.is_exclusive = false,
        }
        if holders.sharers == 0 && !holders.is_exclusive {
            all.remove(&self.name);
        }
        self.table.released.notify_all();
    }
}
