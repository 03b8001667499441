//! State that must not cross a `fork`.

use std::sync::OnceLock;
use std::{fmt, mem};

/// A value that each process makes for itself on first use, such as a runtime or a table of locks.
///
/// A forked child has none of its parent's threads, and shares its sockets. So it neither uses nor
/// drops the parent's value, and takes no lock that the parent may have held.
pub struct PerProcess<T>(OnceLock<Box<Owned<T>>>);

struct Owned<T> {
    process: u32,
    value: OnceLock<T>,
    child: PerProcess<T>,
}

fn this_process() -> u32 {
    // Only Unix forks, and in a browser there is no process to ask after.
    if cfg!(unix) { std::process::id() } else { 0 }
}

impl<T> PerProcess<T> {
    /// No value yet.
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    /// This process's value, which `make` gives if there is none.
    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        let process = this_process();
        let new = || Box::new(Owned { process, value: OnceLock::new(), child: Self::new() });
        match self.0.get_or_init(new) {
            own if own.process == process => own.value.get_or_init(make),
            parent => parent.child.get_or_init(make),
        }
    }
}

impl<T> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        if self.process != this_process() {
            mem::forget(self.value.take());
        }
    }
}

impl<T> fmt::Debug for PerProcess<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PerProcess").finish_non_exhaustive()
    }
}
