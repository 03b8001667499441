//! A lock that is a key of the store, for stores that have nothing but atomic updates.
//!
//! Its holder rewrites it every few seconds, and deletes it at the end. Whoever sees it unchanged for
//! much longer takes the holder for dead. Each measures time by itself, so clocks need not agree.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::oneshot;
use zarr_store::{Change, StoreFuture};

use crate::schedule::{BlockOn, lock, runtime};
use crate::site::Site;
use crate::storage::{OpenStore, TableLock, Wait};
use crate::{Error, ErrorKind, Result};

type Condition<'a> = &'a (dyn Fn(Option<&[u8]>) -> bool + Sync);

/// The task that renews a lease, and ends when the sender is dropped.
type Renewer = (oneshot::Sender<()>, StoreFuture<'static, ()>);

const RENEWAL: Duration = Duration::from_secs(2);
const EXPIRY: Duration = Duration::from_secs(20);
/// What a holder who may not delete leaves behind.
const RELEASED: &[u8] = b"released\n";
/// The first and the longest pause between looks at another's lease.
const PAUSES: (Duration, Duration) = (Duration::from_millis(2), Duration::from_millis(500));

pub(super) fn is_name(name: &str) -> bool {
    name.starts_with(".zarrkit-") && name.ends_with(".lease")
}

pub(super) struct Lease {
    stored: Arc<LeaseKey>,
    /// `None` once it is released.
    renewer: Mutex<Option<Renewer>>,
    /// Shows other threads that the holder lives.
    _alive: Option<TableLock>,
}

/// The stored value is the holder's name, a space, and a count of its renewals.
#[derive(Debug)]
struct LeaseKey {
    store: OpenStore,
    key: String,
    holder: String,
    is_acquired: AtomicBool,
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
    pub(super) async fn take(site: &Site, purpose: &str, wait: Wait) -> Result<Option<Self>> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let holder = format!("{}{}", this_process(), COUNT.fetch_add(1, Relaxed));
        let _alive = TableLock::take(holder.clone(), false, Wait::Yes).await;
        let stored = Arc::new(LeaseKey {
            // A renewal must not queue behind the holder's own requests, nor a release be cancelled.
            store: site.store.clone().urgent(),
            key: site.path.key(&format!(".zarrkit-{purpose}.lease")),
            holder,
            is_acquired: AtomicBool::new(false),
            renewals: AtomicU64::new(0),
            renewed: Mutex::new(Instant::now()),
        });
        // Made first, so that a write which fails, yet has taken effect, is taken back.
        let (stop, stopped) = oneshot::channel();
        let renewer = Mutex::new(Some((
            stop,
            Box::pin(runtime::spawn(stored.clone().renew_until(stopped))) as _,
        )));
        let lease = Self { stored, renewer, _alive };
        let acquired = lease.stored.acquire(&site.store, wait).await;
        if !matches!(acquired, Ok(true)) {
            lease.release().await;
        }
        Ok(acquired?.then_some(lease))
    }

    pub(super) async fn check(&self) -> Result<()> {
        let is_recent = lock(&self.stored.renewed).elapsed() < EXPIRY / 2;
        if is_recent { Ok(()) } else { self.stored.renew().await }
    }

    pub(super) async fn release(&self) {
        let Some(renewer) = lock(&self.renewer).take() else { return };
        self.stored.clone().release(renewer).await;
    }
}

impl LeaseKey {
    async fn release(self: Arc<Self>, (stop, renewer): Renewer) {
        drop(stop);
        _ = renewer.await;
        // If both fail, the lease expires.
        for change in [Change::Delete, Change::Put(RELEASED.into())] {
            let release = |value: Option<&[u8]>| {
                Ok::<_, Error>(if self.is_own(value) { change.clone() } else { Change::Keep })
            };
            if self.store.update(&self.key, release).await.is_ok() {
                return;
            }
        }
    }

    async fn renew_until(
        self: Arc<Self>,
        mut stopped: oneshot::Receiver<()>,
    ) -> zarr_store::Result<()> {
        while tokio::time::timeout(RENEWAL, &mut stopped).await.is_err() {
            // The holder learns of a failure when it checks.
            let stored = self.clone();
            match self.store.is_remote() {
                _ if !self.is_acquired.load(Relaxed) => {}
                true => _ = stored.renew().await,
                false => _ = runtime::unblock((), move || stored.renew().block_on()).await?,
            }
        }
        Ok(())
    }

    async fn acquire(&self, caller: &OpenStore, wait: Wait) -> Result<bool> {
        let (mut seen, mut pause) = (None::<(Vec<u8>, Instant)>, PAUSES.0);
        loop {
            let is_free = |value: Option<&[u8]>| {
                let Some(value) = value.filter(|value| *value != RELEASED) else { return true };
                match holder_of(value) {
                    own if own.starts_with(&this_process()) => !TableLock::is_held(own),
                    _ => seen.as_ref().is_some_and(|it| it.0 == value && it.1.elapsed() > EXPIRY),
                }
            };
            let Some(value) = self.write_if(&is_free).await? else { return Ok(true) };
            let is_renewed = seen.as_ref().is_some_and(|(old, _)| *old != value);
            if wait == Wait::No && (is_renewed || TableLock::is_held(holder_of(&value))) {
                return Ok(false);
            }
            if seen.is_none() || is_renewed {
                seen = Some((value, Instant::now()));
            }
            caller.check_wanted()?;
            runtime::sleep(pause).await?;
            pause = (pause * 3 / 2).min(PAUSES.1);
        }
    }

    async fn renew(&self) -> Result<()> {
        match self.write_if(&|value| self.is_own(value)).await? {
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
    async fn write_if(&self, test: Condition<'_>) -> Result<Option<Vec<u8>>> {
        let (begun, mut refused) = (Instant::now(), None);
        let value = format!("{} {}\n", self.holder, self.renewals.fetch_add(1, Relaxed));
        let update = self.store.update(&self.key, |old| {
            refused = (!test(old)).then(|| old.unwrap_or_default().to_vec());
            Ok::<_, Error>(if refused.is_none() {
                Change::Put(value.clone().into())
            } else {
                Change::Keep
            })
        });
        update.await?;
        if refused.is_none() {
            *lock(&self.renewed) = begun;
            self.is_acquired.store(true, Relaxed);
        }
        Ok(refused)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let Some(renewer) = self.renewer.get_mut().ok().and_then(Option::take) else { return };
        let stored = self.stored.clone();
        match runtime::handle() {
            // A forked child has no such task, and must leave its parent's lease alone.
            _ if !stored.holder.starts_with(&this_process()) => std::mem::forget(renewer),
            Ok(runtime) if stored.store.serves_async_call() => {
                _ = runtime.spawn(stored.release(renewer))
            }
            _ => stored.release(renewer).block_on(),
        }
    }
}

impl std::fmt::Debug for Lease {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.stored.fmt(f)
    }
}
