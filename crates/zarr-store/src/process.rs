//! State that must not cross a `fork`.

use std::sync::OnceLock;
use std::{fmt, mem};

/// A value that each process makes for itself on first use, such as a runtime or a table of locks.
///
/// A forked child has none of its parent's threads, and shares its sockets. So it neither uses nor
/// drops the parent's value, and takes no lock that the parent may have held.
pub struct PerProcess<T>(OnceLock<Box<Owned<T>>>);

struct Owned<T> {
    forks: u32,
    value: OnceLock<T>,
    child: PerProcess<T>,
}

/// How many forks led to this process. Asking for its id would be a system call for each chunk.
#[cfg(unix)]
#[allow(unsafe_code)]
fn forks() -> u32 {
    use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

    static FORKS: AtomicU32 = AtomicU32::new(0);
    static IS_COUNTING: AtomicBool = AtomicBool::new(false);
    extern "C" fn count() {
        FORKS.fetch_add(1, Relaxed);
    }
    if !IS_COUNTING.load(Relaxed) {
        // SAFETY: the handler only adds to an atomic, which a forked child may do. If two threads
        // both register it, each fork counts twice, which does no harm.
        IS_COUNTING.store(unsafe { libc::pthread_atfork(None, None, Some(count)) } == 0, Relaxed);
    }
    FORKS.load(Relaxed)
}

#[cfg(not(unix))]
fn forks() -> u32 {
    0
}

impl<T> PerProcess<T> {
    /// No value yet.
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    /// This process's value, which `make` gives if there is none.
    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        let forks = forks();
        let new = || Box::new(Owned { forks, value: OnceLock::new(), child: Self::new() });
        match self.0.get_or_init(new) {
            own if own.forks == forks => own.value.get_or_init(make),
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
        if self.forks != forks() {
            mem::forget(self.value.take());
        }
    }
}

impl<T> fmt::Debug for PerProcess<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PerProcess").finish_non_exhaustive()
    }
}
