//! A bucket that lets its keys be read but not listed, which is then taken as a web server is.

use std::sync::Arc;

use zarr_store::{Address, Blob, Bytes, Capabilities, ErrorKind, Fetch, Fetched, Result, Store};

use crate::Node;
use crate::hierarchy::Site;

#[derive(Debug)]
struct Unlistable(Arc<dyn Store>);

impl Node {
    /// The node for a job that reads all of it, in a store that claims to list only if it may.
    pub(crate) fn with_listing_tried(mut self) -> Self {
        let Site { store, config, path, .. } = &self.site;
        let is_refused = config.is_remote
            && store.capabilities().can_list()
            && (store.walk(&path.key("")).next())
                .is_some_and(|it| it.is_err_and(|it| it.kind() == ErrorKind::PermissionDenied));
        if is_refused {
            let store = Arc::new(Unlistable(store.clone()));
            self.site = Site::new(store, config.clone(), path.clone());
        }
        self
    }
}

impl Store for Unlistable {
    fn get(&self, key: &str) -> Result<Option<Bytes>> {
        self.0.get(key)
    }

    fn open(&self, key: &str) -> Result<Option<Box<dyn Blob>>> {
        self.0.open(key)
    }

    fn fetch(&self, key: &str, request: Fetch) -> Result<Option<Fetched>> {
        self.0.fetch(key, request)
    }

    fn size(&self, key: &str) -> Result<Option<u64>> {
        self.0.size(key)
    }

    fn address(&self) -> Option<Address> {
        self.0.address()
    }

    fn capabilities(&self) -> Capabilities {
        self.0.capabilities().with_list(false).with_write(false)
    }
}
