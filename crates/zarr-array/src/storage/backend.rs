//! A store of either kind, and what all the nodes that were opened from one location share.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use zarr_json::Json;
use zarr_store::{Address, Archive, AsyncStore, Capabilities, Store, VirtualStore};

use super::indexes::Indexes;
use crate::Config;

#[derive(Clone, Debug)]
pub(super) enum Driver {
    /// Is called on the spot.
    Local(Arc<dyn Store>),
    /// Is remote, and each request takes a thread.
    Blocking(Arc<dyn Store>),
    /// Each request is a future, which may need the runtime of an async caller.
    Async { store: Arc<dyn AsyncStore>, needs_runtime: bool },
}

#[derive(Debug)]
pub(crate) struct Backend {
    /// No other in this process has the same.
    pub(crate) id: u64,
    pub(super) driver: Driver,
    pub(super) indexes: Indexes,
    /// The large document that was parsed last. One edit consults consolidated metadata many times.
    pub(crate) parsed: Mutex<Option<Json>>,
    parent: OnceLock<Option<(Arc<Backend>, String)>>,
    /// The store itself, if it is one of references.
    pub(crate) references: Option<VirtualStore>,
    /// The URL that it was opened from. It may hold secrets.
    url: Option<Secret>,
    is_known_plain: AtomicBool,
}

struct Secret(#[cfg_attr(not(feature = "_remote"), allow(dead_code))] String);

impl std::fmt::Debug for Secret {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("..")
    }
}

impl Backend {
    fn new(driver: Driver) -> Self {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        let id = OPENED.fetch_add(1, Relaxed);
        let (indexes, parsed, parent, references, url, is_known_plain) = Default::default();
        Self { id, driver, indexes, parsed, parent, references, url, is_known_plain }
    }

    /// The `store` at `url`, which is taken for plain Zarr until it turns out to have no node.
    #[cfg(feature = "_remote")]
    pub(crate) fn of_url(store: zarr_store::RemoteStore, url: &str) -> Arc<Self> {
        let url = super::detect::IS_POSSIBLE.then(|| Secret(url.into()));
        let driver = Driver::Async { store: Arc::new(store), needs_runtime: false };
        Arc::new(Self { url, ..Self::new(driver) })
    }

    pub(crate) fn of_references(store: VirtualStore) -> Arc<Self> {
        let driver = match store.files().is_remote() {
            true => Driver::Async { store: Arc::new(store.clone()), needs_runtime: false },
            false => Driver::Local(Arc::new(store.clone())),
        };
        Arc::new(Self { references: Some(store), ..Self::new(driver) })
    }

    /// Whether it is at a URL that may yet turn out to hold references.
    pub(crate) fn is_undetected(&self) -> bool {
        self.url.is_some() && !self.is_known_plain.load(Relaxed)
    }

    pub(crate) fn note_plain(&self) {
        self.is_known_plain.store(true, Relaxed);
    }

    /// The store of references that its URL turns out to hold.
    #[cfg_attr(not(feature = "_remote"), allow(unused_variables))]
    pub(crate) async fn detect(&self, config: &Config) -> zarr_store::Result<Option<VirtualStore>> {
        #[cfg(feature = "_remote")]
        if let Some(Secret(url)) = self.url.as_ref().filter(|_| self.is_undetected()) {
            let found = super::detect::at_url(url, config).await?;
            self.is_known_plain.fetch_or(found.is_none(), Relaxed);
            return Ok(found);
        }
        Ok(None)
    }

    pub(crate) fn of(store: Arc<dyn Store>) -> Arc<Self> {
        let is_remote = store.capabilities().is_remote();
        Arc::new(Self::new(if is_remote { Driver::Blocking(store) } else { Driver::Local(store) }))
    }

    pub(crate) fn of_async(store: Arc<dyn AsyncStore>, needs_runtime: bool) -> Arc<Self> {
        Arc::new(Self::new(Driver::Async { store, needs_runtime }))
    }

    pub(crate) fn is_remote(&self) -> bool {
        !matches!(self.driver, Driver::Local(_))
    }

    pub(super) fn capabilities(&self) -> Capabilities {
        match &self.driver {
            Driver::Local(store) | Driver::Blocking(store) => store.capabilities(),
            Driver::Async { store, .. } => store.capabilities().of_async_store(),
        }
    }

    pub(super) fn address(&self) -> Option<Address> {
        match &self.driver {
            Driver::Local(store) | Driver::Blocking(store) => store.address(),
            Driver::Async { store, .. } => store.address(),
        }
    }

    pub(super) fn archive(&self) -> Option<Archive> {
        match &self.driver {
            Driver::Local(store) | Driver::Blocking(store) => store.archive(),
            Driver::Async { .. } => None,
        }
    }

    /// See [`Store::parent`].
    pub(super) fn parent(&self) -> Option<&(Arc<Self>, String)> {
        let open = || match &self.driver {
            Driver::Local(store) | Driver::Blocking(store) => {
                store.parent().map(|(store, name)| (Self::of(store), name))
            }
            Driver::Async { store, needs_runtime } => {
                store.parent().map(|(store, name)| (Self::of_async(store, *needs_runtime), name))
            }
        };
        self.parent.get_or_init(open).as_ref()
    }
}
