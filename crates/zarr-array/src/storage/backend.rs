//! A store of either kind, and what all the nodes that were opened from one location share.

use std::sync::{Arc, Mutex, OnceLock};

use zarr_json::Json;
use zarr_store::{Address, Archive, AsyncStore, Capabilities, Store};

use super::indexes::Indexes;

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
    pub(super) driver: Driver,
    pub(super) indexes: Indexes,
    /// The large document that was parsed last. One edit consults consolidated metadata many times.
    pub(crate) parsed: Mutex<Option<Json>>,
    parent: OnceLock<Option<(Arc<Backend>, String)>>,
}

impl Backend {
    fn new(driver: Driver) -> Arc<Self> {
        let (indexes, parsed, parent) = Default::default();
        Arc::new(Self { driver, indexes, parsed, parent })
    }

    pub(crate) fn of(store: Arc<dyn Store>) -> Arc<Self> {
        let is_remote = store.capabilities().is_remote();
        Self::new(if is_remote { Driver::Blocking(store) } else { Driver::Local(store) })
    }

    pub(crate) fn of_async(store: Arc<dyn AsyncStore>, needs_runtime: bool) -> Arc<Self> {
        Self::new(Driver::Async { store, needs_runtime })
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
