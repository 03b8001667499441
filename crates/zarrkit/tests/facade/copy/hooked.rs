//! A store in memory that a test can meddle with between one read and the next.

use super::*;

type Hook = Box<dyn FnMut(&str, &MemoryStore) + Send>;

/// It has no stamps, and as a web server it cannot list either.
#[derive(Clone)]
pub(super) struct Hooked {
    pub(super) inner: MemoryStore,
    can_list: bool,
    hook: Arc<Mutex<Hook>>,
}

impl Hooked {
    pub(super) fn new(can_list: bool) -> Self {
        Self {
            inner: MemoryStore::new(),
            can_list,
            hook: Arc::new(Mutex::new(Box::new(|_, _| {}))),
        }
    }

    pub(super) fn root(&self) -> Location {
        Location::new(self.clone()).with_config(Config::default().with_threads(1))
    }

    /// The same keys, for writing.
    pub(super) fn behind(&self) -> Location {
        Location::new(self.inner.clone())
    }

    pub(super) fn before_each_read(&self, hook: impl FnMut(&str, &MemoryStore) + Send + 'static) {
        *self.hook.lock().unwrap() = Box::new(hook);
    }

    /// Does `change` just before the first read of a key that ends so.
    pub(super) fn before(
        &self,
        end: &'static str,
        change: impl FnOnce(&MemoryStore) + Send + 'static,
    ) {
        let mut change = Some(change);
        self.before_each_read(move |key, store| {
            change.take_if(|_| key.ends_with(end)).into_iter().for_each(|change| change(store));
        });
    }
}

impl std::fmt::Debug for Hooked {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.inner.fmt(f)
    }
}

impl Store for Hooked {
    fn get(&self, key: &str) -> store::Result<Option<Bytes>> {
        self.hook.lock().unwrap()(key, &self.inner);
        self.inner.get(key)
    }

    fn list(&self, prefix: &str) -> store::Result<Listing> {
        assert!(self.can_list, "{prefix} is listed");
        self.inner.list(prefix)
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::default().with_list(self.can_list)
    }
}
