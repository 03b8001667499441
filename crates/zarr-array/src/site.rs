//! A path in an open store.

use std::path::PathBuf;
use std::sync::Arc;

use zarr_meta::NodePath;
use zarr_store::{Address, ByteRange, Fetch, Fetched, Store};

use crate::Config;
use crate::schedule::BoxFuture;
use crate::storage::{Backend, OpenStore};

/// A path in an open store, where there may or may not be a node.
///
/// It is what a [`Location`](crate::Location) opens to, for tools that work on documents and keys.
#[derive(Clone, Debug)]
pub struct Site {
    pub(crate) store: OpenStore,
    pub(crate) path: NodePath,
    /// Whether documents are read past any cache.
    is_fresh: bool,
}

impl Site {
    /// The root of `store`.
    pub fn root_of(store: impl Store, config: Config) -> Self {
        Self::new(
            OpenStore::new(Backend::of(Arc::new(store)), config.into(), None),
            NodePath::root(),
        )
    }

    /// The `path` in `store`.
    pub fn new(store: OpenStore, path: NodePath) -> Self {
        Self { store, path, is_fresh: false }
    }

    /// The store that it is in.
    pub fn store(&self) -> &OpenStore {
        &self.store
    }

    /// Its path there.
    pub fn path(&self) -> &NodePath {
        &self.path
    }

    /// Its limits, threads and extensions.
    pub fn config(&self) -> &Config {
        self.store.config()
    }

    /// Its folder, if its store is one.
    pub fn directory(&self) -> Option<PathBuf> {
        match self.store.address()? {
            Address::Folder(root) if self.path.is_root() => Some(root),
            Address::Folder(root) => Some(root.join(self.path.as_str())),
            _ => None,
        }
    }

    /// The same place, under other settings.
    #[must_use]
    pub fn with_config(self, config: Config) -> Self {
        Self { store: self.store.with_config(config), ..self }
    }

    /// Another `path`, from the root of the same store.
    #[must_use]
    pub fn at(&self, path: NodePath) -> Self {
        Self { store: self.store.clone(), path, is_fresh: self.is_fresh }
    }

    /// The root of the store that this one is a folder of, and this one's name there.
    pub fn parent_store(&self) -> Option<(Self, String)> {
        self.store.parent().map(|(store, name)| (Self::new(store, NodePath::root()), name))
    }

    /// The same path in the store of references that this store turns out to be, if it is at a URL
    /// and has not shown itself to be plain Zarr. That takes a round trip.
    pub async fn detect(&self) -> crate::Result<Option<Self>> {
        let found = self.store.while_wanted(self.store.backend().detect(self.config())).await??;
        let store = found.map(|store| self.store.beside(Backend::of_references(store)));
        Ok(store.map(|store| Self::new(store, self.path.clone())))
    }

    /// Fails if its store is a folder of a bucket, and a folder above holds an Icechunk repository.
    /// That takes a round trip. A path that leads into a repository opens as that, and so needs none.
    pub async fn check_outside_repositories(&self) -> zarr_store::Result<()> {
        #[cfg(feature = "icechunk")]
        crate::storage::icechunk::check_none_above(&self.store).await?;
        Ok(())
    }

    /// This site as a change must see it, which an outdated answer from a cache would mislead.
    #[must_use]
    pub fn fresh(&self) -> Self {
        Self { is_fresh: true, ..self.clone() }
    }

    /// The paths from the store's root to this one, both included.
    pub(crate) fn paths_from_root(&self) -> Vec<NodePath> {
        let mut paths = self.path.ancestors();
        paths.push(self.path.clone());
        paths
    }

    /// Fetches `range` of the document under `key`.
    pub(crate) async fn fetch(
        &self,
        key: &str,
        range: ByteRange,
    ) -> zarr_store::Result<Option<Fetched>> {
        let limit = self.config().limits.metadata_bytes();
        self.store
            .fetch(key, Fetch::new(range).with_size_limit(limit).with_fresh(self.is_fresh), 0)
            .await
    }

    /// The outcome of `look` for each item, in order. Each opens a key or a few, so they run side by
    /// side if there are many or the store is remote.
    pub fn look_up<'a, T: Send + 'a, F: Future<Output: Send> + Send + 'a>(
        &self,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator + Send + 'a>,
        look: impl Fn(T) -> F + Send + Sync + 'a,
    ) -> BoxFuture<'a, Vec<F::Output>> {
        let items = items.into_iter();
        self.store.parallel(self.store.key_cost() * items.len() as u64).map(items, look)
    }
}
