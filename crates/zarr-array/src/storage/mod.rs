//! A store as arrays and tools use it: of any kind, under the limits of a [`Config`].

mod backend;
mod call;
mod changes;
pub(crate) mod detect;
#[cfg(feature = "icechunk")]
pub(crate) mod icechunk;
mod indexes;
mod keys;
mod read;
mod read_ahead;
mod recent;
mod table;
mod value;
mod write;

use std::fmt;
use std::sync::Arc;

use zarr_store::{
    Address, Archive, AsyncStore, Capabilities, Result, Store, StoreFuture, VirtualStore,
};

pub(crate) use self::backend::Backend;
use self::backend::Driver;
pub(crate) use self::call::Call;
pub use self::call::Cancellation;
pub(crate) use self::changes::changes_to;
pub(crate) use self::indexes::RemoteIndex;
pub use self::keys::Keys;
use self::read::KnownKeys;
pub(crate) use self::table::{TableLock, Wait};
pub(crate) use self::value::Reopenings;
pub use self::value::StoredValue;
use crate::config::Config;
use crate::schedule::{Parallel, Permit, runtime};

/// How many keys of a store of references are read at once for each request that may be in flight,
/// since neighbours share a request.
const REFERENCES_PER_REQUEST: usize = 16;

/// A [`Store`] or an [`AsyncStore`] that has been opened. Its methods mean what theirs do.
///
/// They give futures, which for a local store are ready at once. Those of a remote store wait for
/// their turn among the [requests in flight](Config::with_requests_in_flight), and hold no thread.
#[derive(Clone)]
pub struct OpenStore {
    backend: Arc<Backend>,
    config: Arc<Config>,
    call: Option<Arc<Call>>,
    rules: Option<Arc<Rules>>,
}

type WriteCheck = dyn Fn() -> StoreFuture<'static, ()> + Send + Sync;

/// How one handle's view of the store differs from the store.
#[derive(Clone, Default)]
struct Rules {
    is_urgent: bool,
    hides_listing: bool,
    write_check: Option<Arc<WriteCheck>>,
    known_keys: Option<Arc<KnownKeys>>,
    /// What the keys of an array's chunks start with, if each is a gzip stream.
    gzip_chunks: Option<String>,
}

impl OpenStore {
    pub(crate) fn new(backend: Arc<Backend>, config: Arc<Config>, call: Option<Arc<Call>>) -> Self {
        Self { backend, config, call, rules: None }
    }

    pub(crate) fn backend(&self) -> &Arc<Backend> {
        &self.backend
    }

    pub(crate) fn into_parts(self) -> (Arc<Backend>, Arc<Config>, Option<Arc<Call>>) {
        (self.backend, self.config, self.call)
    }

    /// The limits that it is under.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The same store, under other limits.
    #[must_use]
    pub fn with_config(self, config: Config) -> Self {
        Self { config: Arc::new(config), ..self }
    }

    pub(crate) fn for_call(self, call: Arc<Call>) -> Self {
        Self { call: Some(call), ..self }
    }

    /// Another store, for the same caller.
    pub(crate) fn beside(&self, backend: Arc<Backend>) -> Self {
        Self::new(backend, self.config.clone(), self.call.clone())
    }

    /// The store that this one is a folder of, and this one's name there.
    pub(crate) fn parent(&self) -> Option<(Self, String)> {
        self.backend.parent().cloned().map(|(backend, name)| (self.beside(backend), name))
    }

    fn with_rules(self, change: impl FnOnce(&mut Rules)) -> Self {
        let mut rules = self.rules.unwrap_or_default();
        change(Arc::make_mut(&mut rules));
        Self { rules: Some(rules), ..self }
    }

    /// The store, with requests that neither wait for their turn nor are cancelled with their call.
    pub(crate) fn urgent(self) -> Self {
        self.with_rules(|rules| rules.is_urgent = true)
    }

    fn is_urgent(&self) -> bool {
        self.rules.as_ref().is_some_and(|rules| rules.is_urgent)
    }

    fn cancellable_call(&self) -> Option<&Arc<Call>> {
        self.call.as_ref().filter(|_| !self.is_urgent())
    }

    pub(crate) fn is_cancellable(&self) -> bool {
        self.cancellable_call().is_some()
    }

    /// Whether an async caller waits for this, so that blocking would hold up other such calls.
    pub(crate) fn serves_async_call(&self) -> bool {
        self.is_remote() && self.call.as_deref().is_some_and(Call::is_awaited)
    }

    /// The store, taken for one that can neither list nor write, as a web server is.
    #[must_use]
    pub fn without_listing(self) -> Self {
        self.with_rules(|rules| rules.hides_listing = true)
    }

    /// What it can do.
    pub fn capabilities(&self) -> Capabilities {
        let own = self.backend.capabilities();
        let hides_listing = self.rules.as_ref().is_some_and(|rules| rules.hides_listing);
        if hides_listing { own.with_list(false).with_write(false) } else { own }
    }

    /// Whether the two were opened from one [`Location`](crate::Location), or its clones.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.backend, &other.backend)
    }

    /// Whether each call is a round trip.
    pub fn is_remote(&self) -> bool {
        self.backend.is_remote()
    }

    /// Where it is, if it knows.
    pub fn address(&self) -> Option<Address> {
        self.backend.address()
    }

    /// If it is a zip file, the ways in which its entries differ from its keys.
    pub fn archive(&self) -> Option<Archive> {
        self.backend.archive()
    }

    /// The store, if it is an Icechunk repository or a set of kerchunk references.
    pub fn as_virtual(&self) -> Option<&VirtualStore> {
        self.backend.references.as_ref()
    }

    /// The version that it shows, if it is an Icechunk repository.
    #[cfg(feature = "icechunk")]
    pub fn as_snapshot(&self) -> Option<&zarr_icechunk::Snapshot> {
        self.as_virtual()?.manifest_as()
    }

    /// Fails if it is a store of references, with a message that says what to use.
    pub fn refuse_virtual(&self) -> Result<()> {
        self.as_virtual().map_or(Ok(()), |store| Err(store.refusal()))
    }

    /// How many keys it pays to ask for at once, if it is remote.
    pub fn keys_in_flight(&self) -> usize {
        let per_request = if self.as_virtual().is_some() { REFERENCES_PER_REQUEST } else { 1 };
        self.config.requests_in_flight().saturating_mul(per_request)
    }

    /// What it costs to open a key, as the number of bytes that could be decoded in the time.
    pub fn key_cost(&self) -> u64 {
        if self.is_remote() { 1 << 20 } else { 32 << 10 }
    }

    /// A loop whose items use this store, and together `cost` as much as decoding so many bytes.
    pub fn parallel(&self, cost: u64) -> Parallel {
        let requests = if self.is_remote() { self.keys_in_flight() } else { 0 };
        let width = requests.saturating_add(self.config.threads());
        Parallel::new(self.config.threads.clone(), cost, width, self.serves_async_call())
    }

    /// If the store is remote, waits for room for `bytes` among the
    /// [bytes in flight](Config::with_bytes_in_flight). Whoever has room must not wait for more.
    pub async fn reserve(&self, bytes: u64) -> Permit {
        if self.is_remote() { self.config.bytes.acquire(bytes).await } else { Permit::default() }
    }

    /// Fails if this serves a call that has been cancelled, as by dropping its future.
    pub(crate) fn check_wanted(&self) -> Result<()> {
        self.cancellable_call().map_or(Ok(()), |call| call.check_wanted())
    }

    /// As [`check_wanted`](Self::check_wanted), before a change of several documents. The call then
    /// goes on to its end, even if its future is dropped.
    pub(crate) fn commit_call(&self) -> Result<()> {
        self.call.as_deref().map_or(Ok(()), Call::commit)
    }

    /// Awaits `work`, unless or until the call is cancelled.
    pub(crate) async fn while_wanted<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        Call::while_wanted(self.cancellable_call().map(Arc::as_ref), async { Ok(work.await) }).await
    }

    /// Begins a request about `key` that moves about so many `bytes`, in the form that the store takes.
    fn request<T: Send + 'static>(
        &self,
        key: &str,
        bytes: u64,
        blocking: impl FnOnce(&dyn Store, &str) -> Result<T> + Send + 'static,
        future: impl for<'a> FnOnce(&'a dyn AsyncStore, &'a str) -> StoreFuture<'a, T> + Send + 'static,
    ) -> StoreFuture<'static, T> {
        match &self.backend.driver {
            Driver::Local(store) => {
                ready(self.check_wanted().and_then(|()| blocking(&**store, key)))
            }
            Driver::Blocking(store) => {
                let (store, key) = (store.clone(), key.to_owned());
                self.send_blocking(bytes, move || blocking(&*store, &key))
            }
            Driver::Async { store, .. } => {
                let (store, key) = (store.clone(), key.to_owned());
                self.send(bytes, Box::pin(async move { future(&*store, &key).await }))
            }
        }
    }

    fn send<T: Send + 'static>(
        &self,
        bytes: u64,
        request: StoreFuture<'static, T>,
    ) -> StoreFuture<'static, T> {
        let is_needed = matches!(self.backend.driver, Driver::Async { needs_runtime: true, .. });
        let (caller, turn) = (self.call.clone().filter(|_| is_needed), self.turn(bytes));
        let request = async move {
            let _permits = turn.await;
            match caller {
                Some(caller) => caller.in_context(request).await,
                None => request.await,
            }
        };
        let call = self.cancellable_call().cloned();
        Box::pin(runtime::spawn(async move { Call::while_wanted(call.as_deref(), request).await }))
    }

    /// Once begun it cannot be stopped, so even a cancelled call waits for it, and keeps its locks.
    fn send_blocking<T: Send + 'static>(
        &self,
        bytes: u64,
        request: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> StoreFuture<'static, T> {
        let (call, turn) = (self.cancellable_call().cloned(), self.turn(bytes));
        Box::pin(runtime::spawn(async move {
            let permits = Call::while_wanted(call.as_deref(), async { Ok(turn.await) }).await?;
            runtime::unblock(permits, request).await?
        }))
    }

    /// Waits for room for a request that moves so many `bytes`.
    fn turn(&self, bytes: u64) -> impl Future<Output = [Permit; 2]> + use<> {
        let config = (!self.is_urgent()).then(|| self.config.clone());
        // A store of references waits for a turn only once it has a request to send.
        let requests = u64::from(self.as_virtual().is_none());
        async move {
            let Some(config) = config else { return Default::default() };
            let room = match &config.shared_bytes {
                Some(shared) => shared.acquire(bytes).await,
                None => Permit::default(),
            };
            [room, config.requests.acquire(requests).await]
        }
    }
}

fn ready<T: Send + 'static>(outcome: Result<T>) -> StoreFuture<'static, T> {
    Box::pin(std::future::ready(outcome))
}

impl fmt::Debug for OpenStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.backend.driver.fmt(f)
    }
}
