//! A store whose calls fail when told to.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, RwLock};

use zarrkit::store::{
    Address, Blob, Bytes, Capabilities, Change, Error, ErrorKind, Fetch, Fetched, Listing, Result,
    Store,
};

const STALL: std::time::Duration = std::time::Duration::from_millis(25);

type Rule = Box<dyn Fn(u64) -> bool + Send + Sync>;

#[derive(Clone)]
pub(super) struct Faulty {
    store: Arc<dyn Store>,
    calls: Arc<AtomicU64>,
    fails: Arc<RwLock<Rule>>,
    /// Whether every second write that fails takes effect all the same.
    loses_answers: bool,
    /// Whether some reads stall, before or after, for as long as it takes to replace an array.
    stalls: bool,
}

impl Faulty {
    pub(super) fn new(store: impl Store) -> Self {
        let fails = Arc::new(RwLock::new(Box::new(|_| false) as Rule));
        Self {
            store: Arc::new(store),
            calls: Arc::default(),
            fails,
            loses_answers: false,
            stalls: false,
        }
    }

    pub(super) fn losing_answers(self) -> Self {
        Self { loses_answers: true, ..self }
    }

    pub(super) fn stalling(self) -> Self {
        Self { stalls: true, ..self }
    }

    /// `rule` gets the number of each call, from now on.
    pub(super) fn fail_when(&self, rule: impl Fn(u64) -> bool + Send + Sync + 'static) {
        *self.fails.write().unwrap() = Box::new(rule);
        self.calls.store(0, SeqCst);
    }

    fn call<T>(&self, key: &str, call: impl FnOnce(&dyn Store) -> Result<T>) -> Result<T> {
        let number = self.calls.fetch_add(1, SeqCst);
        if !self.fails.read().unwrap()(number) {
            return call(&*self.store);
        }
        if self.loses_answers && number.is_multiple_of(2) {
            call(&*self.store)?;
        }
        Err(Error::new(ErrorKind::Io, key, "an injected fault"))
    }

    fn read<T>(
        &self,
        key: &str,
        read: impl FnOnce(&dyn Store) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let stall = |one_in| {
            let draw = fastrand::Rng::with_seed(self.calls.load(SeqCst)).u64(..one_in);
            if self.stalls && draw == 0 && key.contains("/c/") {
                std::thread::sleep(STALL);
            }
        };
        stall(20);
        self.call(key, read).inspect(|value| _ = value.is_none().then(|| stall(2)))
    }
}

impl std::fmt::Debug for Faulty {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.store.fmt(f)
    }
}

impl Store for Faulty {
    fn get(&self, key: &str) -> Result<Option<Bytes>> {
        self.read(key, |store| store.get(key))
    }

    fn open(&self, key: &str) -> Result<Option<Box<dyn Blob>>> {
        self.read(key, |store| store.open(key))
    }

    fn fetch(&self, key: &str, request: Fetch) -> Result<Option<Fetched>> {
        self.read(key, |store| store.fetch(key, request))
    }

    fn put(&self, key: &str, parts: &[&[u8]]) -> Result<()> {
        self.call(key, |store| store.put(key, parts))
    }

    fn delete(&self, key: &str) -> Result<()> {
        self.call(key, |store| store.delete(key))
    }

    fn update(&self, key: &str, change: &mut dyn FnMut(Option<&[u8]>) -> Change) -> Result<()> {
        self.call(key, |store| store.update(key, change))
    }

    fn list(&self, prefix: &str) -> Result<Listing> {
        self.call(prefix, |store| store.list(prefix))
    }

    fn address(&self) -> Option<Address> {
        self.store.address()
    }

    fn capabilities(&self) -> Capabilities {
        self.store.capabilities()
    }
}
