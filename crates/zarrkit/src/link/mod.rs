//! What all the nodes that were opened from one [`Location`](crate::Location) share.

mod indexes;
mod metered;

use std::sync::Arc;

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
}

impl Link {
    pub(crate) fn new(store: Arc<dyn Store>) -> Self {
        Self { store, requests: Gate::default(), indexes: Indexes::default(), relay: None }
    }

    pub(crate) fn of_async(store: impl AsyncStore) -> Self {
        let store = BlockingStore::new(store).with_executor(Relay::run);
        Self { relay: Some(Arc::default()), ..Self::new(Arc::new(store)) }
    }

    pub(crate) fn is_remote(&self) -> bool {
        self.store.capabilities().is_remote()
    }

    /// The store, under the limits of `config` if it is remote.
    pub(crate) fn store(self: &Arc<Self>, config: &Config) -> Arc<dyn Store> {
        match self.is_remote() {
            true => Arc::new(Metered::new(self.clone(), config.requests_in_flight())),
            false => self.store.clone(),
        }
    }
}
