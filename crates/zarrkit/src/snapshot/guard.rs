//! An array's store, which makes sure of each chunk that it finds absent.

use std::sync::Arc;

use zarr_store::{
    Address, Blob, Bytes, Capabilities, Error, ErrorKind, Fetch, Fetched, Listing, Result, Store,
    Walk,
};

use super::Stored;
use crate::hierarchy::Site;
use crate::{Array, Node};

#[derive(Debug)]
struct Guard {
    array: Array,
    chunk_prefix: String,
    stored: Stored,
    /// A key that is there for as long as the array is.
    witness: String,
}

pub(super) fn guarded(array: &Array, stored: Stored, witness: String) -> crate::Result<Array> {
    let node = array.node();
    let chunk_prefix = node.format().chunk_prefix(node.path());
    let guard = Guard { array: array.clone(), chunk_prefix, stored, witness };
    let site = Site::new(Arc::new(guard), node.site.config.clone(), node.path().clone());
    Node::unsaved(site, node.document().clone()).into_array()
}

impl Guard {
    fn read<T>(
        &self,
        key: &str,
        read: impl Fn(&dyn Store) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let (store, metadata) = (self.array.store(), self.array.metadata());
        if let Some(found) = read(store)? {
            return Ok(Some(found));
        }
        let cell = key.strip_prefix(&self.chunk_prefix).and_then(|it| metadata.parse_chunk_key(it));
        let is_gone = match (cell, &self.stored) {
            (None, _) => false,
            // With no listing to go by, the chunk must be absent again once the array is seen to be there.
            (Some(_), Stored::Any) if store.size(&self.witness)?.is_some() => return read(store),
            (Some(_), Stored::Any) => true,
            (Some(cell), stored) => stored.has(&cell, metadata.grid().cell_counts()),
        };
        match is_gone {
            true => Err(Error::new(ErrorKind::Changed, key, "it has gone meanwhile")),
            false => Ok(None),
        }
    }
}

impl Store for Guard {
    fn get(&self, key: &str) -> Result<Option<Bytes>> {
        self.read(key, |store| store.get(key))
    }

    fn open(&self, key: &str) -> Result<Option<Box<dyn Blob>>> {
        self.read(key, |store| store.open(key))
    }

    fn fetch(&self, key: &str, request: Fetch) -> Result<Option<Fetched>> {
        self.read(key, |store| store.fetch(key, request.clone()))
    }

    fn size(&self, key: &str) -> Result<Option<u64>> {
        self.read(key, |store| store.size(key))
    }

    fn list(&self, prefix: &str) -> Result<Listing> {
        self.array.store().list(prefix)
    }

    fn walk(&self, prefix: &str) -> Walk<'_> {
        self.array.store().walk(prefix)
    }

    fn address(&self) -> Option<Address> {
        self.array.store().address()
    }

    fn capabilities(&self) -> Capabilities {
        self.array.store().capabilities().with_write(false)
    }
}
