//! A lock that is a key of the store, for stores that have nothing but atomic updates.
//!
//! Its holder rewrites it every few seconds, and deletes it at the end. Whoever sees it unchanged for
//! much longer takes the holder for dead. Each measures time by itself, so clocks need not agree.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use zarr_store::{Change, Store};

use super::{TableLock, Wait};
use crate::hierarchy::Site;
use crate::threads::{Call, check_wanted, lock, waiting};
use crate::{Error, ErrorKind, Result};

const RENEWAL: Duration = Duration::from_secs(2);
const EXPIRY: Duration = Duration::from_secs(20);
/// What a holder who may not delete leaves behind.
const RELEASED: &[u8] = b"released\n";
/// The first and the longest pause between looks at another's lease.
const PAUSES: (Duration, Duration) = (Duration::from_millis(2), Duration::from_millis(500));

pub(super) fn is_name(name: &str) -> bool {
    name.starts_with(".zarrkit-") && name.ends_with(".lease")
}

#[derive(Debug)]
pub(super) struct Lease {
    stored: Arc<LeaseKey>,
    /// Dropping the sender ends the thread.
    renewer: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
    /// Shows other threads that the holder lives.
    _alive: Option<TableLock>,
}

/// The stored value is the holder's name, a space, and a count of its renewals.
#[derive(Debug)]
struct LeaseKey {
    store: Arc<dyn Store>,
    key: String,
    holder: String,
    renewals: AtomicU64,
    /// When the last write that succeeded was begun.
    renewed: Mutex<Instant>,
}

/// What the names of all holders in this process start with.
fn this_process() -> String {
    static PROGRAM: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(()));
    format!("{:016x}-{}-", *PROGRAM, std::process::id())
}

fn holder_of(value: &[u8]) -> &str {
    str::from_utf8(value).unwrap_or_default().split(' ').next().unwrap_or_default()
}

impl Lease {
    pub(super) fn take(site: &Site, purpose: &str, wait: Wait) -> Result<Option<Self>> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let holder = format!("{}{}", this_process(), COUNT.fetch_add(1, Relaxed));
        let _alive = TableLock::take(holder.clone(), false, Wait::Yes)?;
        let stored = Arc::new(LeaseKey {
            // A renewal must not queue behind the holder's own requests.
            store: site.link().unmetered(),
            key: site.path.key(&format!(".zarrkit-{purpose}.lease")),
            holder,
            renewals: AtomicU64::new(0),
            renewed: Mutex::new(Instant::now()),
        });
        // Made first, so that a write which fails, yet has taken effect, is taken back.
        let mut lease = Self { stored: stored.clone(), renewer: None, _alive };
        if !waiting(|_| stored.acquire(wait))? {
            return Ok(None);
        }
        let ((stop, stopped), call) = (mpsc::channel(), Call::current());
        let renew = move || {
            while stopped.recv_timeout(RENEWAL) == Err(RecvTimeoutError::Timeout) {
                // The holder learns of a failure when it checks.
                _ = stored.renew();
            }
        };
        let renewer = thread::Builder::new().name("zarrkit".into());
        lease.renewer = Some((stop, renewer.spawn(|| Call::work_for(call, renew))?));
        Ok(Some(lease))
    }

    pub(super) fn check(&self) -> Result<()> {
        let is_recent = lock(&self.stored.renewed).elapsed() < EXPIRY / 2;
        if is_recent { Ok(()) } else { waiting(|_| self.stored.renew()) }
    }
}

impl LeaseKey {
    fn acquire(&self, wait: Wait) -> Result<bool> {
        let (mut seen, mut pause) = (None::<(Vec<u8>, Instant)>, PAUSES.0);
        loop {
            let is_free = |value: Option<&[u8]>| {
                let Some(value) = value.filter(|value| *value != RELEASED) else { return true };
                match holder_of(value) {
                    own if own.starts_with(&this_process()) => !TableLock::is_held(own),
                    _ => seen.as_ref().is_some_and(|it| it.0 == value && it.1.elapsed() > EXPIRY),
                }
            };
            let Some(value) = self.write_if(is_free)? else { return Ok(true) };
            let is_renewed = seen.as_ref().is_some_and(|(old, _)| *old != value);
            if wait == Wait::No && (is_renewed || TableLock::is_held(holder_of(&value))) {
                return Ok(false);
            }
            if seen.is_none() || is_renewed {
                seen = Some((value, Instant::now()));
            }
            check_wanted()?;
            thread::sleep(pause);
            pause = (pause * 3 / 2).min(PAUSES.1);
        }
    }

    fn renew(&self) -> Result<()> {
        match self.write_if(|value| self.is_own(value))? {
            None => Ok(()),
            Some(_) => {
                let message = "another writer has taken over, after this one was silent too long";
                Err(Error::new(ErrorKind::Changed, message).in_key(&self.key))
            }
        }
    }

    fn is_own(&self, value: Option<&[u8]>) -> bool {
        value.is_some_and(|value| holder_of(value) == self.holder)
    }

    /// Stores a new value if the old one passes `test`, and otherwise gives the old one.
    fn write_if(&self, test: impl Fn(Option<&[u8]>) -> bool) -> Result<Option<Vec<u8>>> {
        let (begun, mut refused) = (Instant::now(), None);
        let value = format!("{} {}\n", self.holder, self.renewals.fetch_add(1, Relaxed));
        self.store.update(&self.key, &mut |old| {
            refused = (!test(old)).then(|| old.unwrap_or_default().to_vec());
            if refused.is_none() { Change::Put(value.clone().into()) } else { Change::Keep }
        })?;
        if refused.is_none() {
            *lock(&self.renewed) = begun;
        }
        Ok(refused)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let Self { stored, renewer, .. } = self;
        if !stored.holder.starts_with(&this_process()) {
            // A forked child has no such thread, and must leave its parent's lease alone.
            return std::mem::forget(renewer.take());
        }
        waiting(|_| {
            if let Some((stop, renewer)) = renewer.take() {
                drop(stop);
                _ = renewer.join();
            }
            let release = |change: Change| {
                stored.store.update(&stored.key, &mut |value| match stored.is_own(value) {
                    true => change.clone(),
                    false => Change::Keep,
                })
            };
            // If both fail, the lease expires.
            _ = release(Change::Delete).or_else(|_| release(Change::Put(RELEASED.into())));
        });
    }
}
