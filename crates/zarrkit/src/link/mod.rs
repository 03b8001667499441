//! What all the nodes that were opened from one [`Location`](crate::Location) share.

mod indexes;
mod metered;

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock};

use zarr_json::Json;
use zarr_store::{AsyncStore, BlockingStore, Store};

pub(crate) use self::indexes::{Found, Indexes};
use self::metered::Metered;
use crate::Config;
use crate::threads::{Gate, Relay};

/// An open store, with its requests in flight and the shard indexes that have come from it.
#[derive(Debug)]
pub(crate) struct Link {
    store: Arc<dyn Store>,
    requests: Gate,
    pub(crate) indexes: Indexes,
    /// Set if the store's requests are to be polled by the tasks of async callers.
    pub(crate) relay: Option<Arc<Relay>>,
    /// The large document that was parsed last. One edit consults consolidated metadata many times.
    pub(crate) parsed: Mutex<Option<Json>>,
    /// Whether the store is a folder whose folders have times of their own.
    pub(crate) has_folder_times: OnceLock<bool>,
    /// How many reads of a remote store have found their key absent.
    absences: AtomicU64,
    parent: OnceLock<Option<(Arc<Link>, String)>>,
}

impl Link {
    pub(crate) fn new(store: Arc<dyn Store>) -> Self {
        let (requests, indexes, relay, parsed) = Default::default();
        let (has_folder_times, absences, parent) = Default::default();
        Self { store, requests, indexes, relay, parsed, has_folder_times, absences, parent }
    }

    pub(crate) fn of_async(store: impl AsyncStore) -> Self {
        let store = BlockingStore::new(store).with_executor(Relay::run);
        Self { relay: Some(Arc::default()), ..Self::new(Arc::new(store)) }
    }

    pub(crate) fn is_remote(&self) -> bool {
        self.store.capabilities().is_remote()
    }

    pub(crate) fn absences(&self) -> u64 {
        self.absences.load(SeqCst)
    }

    /// See [`Store::parent`].
    pub(crate) fn parent(&self) -> Option<&(Arc<Self>, String)> {
        let open = || self.store.parent().map(|(store, name)| (Arc::new(Self::new(store)), name));
        self.parent.get_or_init(open).as_ref()
    }

    /// The store, under no limit.
    pub(crate) fn unmetered(&self) -> Arc<dyn Store> {
        self.store.clone()
    }

    /// The store, under the limits of `config` if it is remote.
    pub(crate) fn store(self: &Arc<Self>, config: &Config) -> Arc<dyn Store> {
        match self.is_remote() {
            true => Arc::new(Metered::new(self.clone(), config.requests_in_flight())),
            false => self.store.clone(),
        }
    }
}
