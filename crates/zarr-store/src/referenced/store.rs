//! A manifest and its files, as a store.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use pollster::block_on;

use super::files::{ReferencedFiles, fixed_version};
use super::manifest::Manifest;
use super::prefixes::Prefixes;
use super::reference::{Content, Reference};
use crate::{
    Address, AsyncStore, Blob, BlockingStore, ByteRange, Bytes, Capabilities, Change, Error,
    ErrorKind, Fetch, Fetched, Listing, MemoryBlob, Page, Result, Store, StoreFuture, Walk, key,
};

/// A read-only store whose keys are those of a [`Manifest`]. Clones share everything.
///
/// It is both a [`Store`] and an [`AsyncStore`]. The first is the faster, unless its files
/// [are remote](ReferencedFiles::is_remote).
#[derive(Clone, Debug)]
pub struct VirtualStore {
    manifest: Arc<dyn Manifest>,
    files: Arc<ReferencedFiles>,
    unfollowed: Arc<OnceLock<Prefixes>>,
}

impl VirtualStore {
    /// The keys of `manifest`, whose references are read through `files`.
    pub fn new(manifest: Arc<dyn Manifest>, files: Arc<ReferencedFiles>) -> Self {
        Self { manifest, files, unfollowed: Arc::default() }
    }

    /// Its manifest.
    pub fn manifest(&self) -> &Arc<dyn Manifest> {
        &self.manifest
    }

    /// Its manifest, if that is an `M`.
    pub fn manifest_as<M: Manifest>(&self) -> Option<&M> {
        (&*self.manifest as &dyn Any).downcast_ref()
    }

    /// Its files.
    pub fn files(&self) -> &Arc<ReferencedFiles> {
        &self.files
    }

    /// The error for any attempt to change it.
    pub fn refusal(&self) -> Error {
        let (what, how) = (self.manifest.description(), self.manifest.how_to_write());
        let message = format!(
            "{:?} is {what}, which can only be read: {how}, or make plain Zarr of it with \
             `zarrkit copy`",
            self.files
        );
        Error::new(ErrorKind::Unsupported, "", message)
    }

    /// Where each of the files is that its references are followed to.
    pub async fn referenced_addresses(&self) -> Result<Vec<Address>> {
        let references = self.manifest.references(true).await?;
        Ok(references.iter().filter_map(|it| self.files.address_of(it)).collect())
    }

    async fn find(&self, key: &str) -> Result<Option<Content>> {
        key::check(key)?;
        self.manifest.find(key).await
    }

    async fn fetch_part(&self, key: &str, request: Fetch) -> Result<Option<Fetched>> {
        match self.find(key).await? {
            None => Ok(None),
            Some(Content::Inline(bytes)) => {
                Ok(Some(Fetched::whole(bytes).with_version(Some(fixed_version()))))
            }
            Some(Content::Reference(reference)) => {
                match self.files.fetch(key, &reference, request).await {
                    Ok(found) => Ok(Some(found)),
                    Err(error) => Err(self.explain(key, &reference, error).await),
                }
            }
        }
    }

    async fn get_whole(&self, key: &str) -> Result<Option<Bytes>> {
        let whole = self.fetch_part(key, Fetch::new(ByteRange::All)).await?;
        whole.map(|whole| whole.slice(key, &ByteRange::All)).transpose()
    }

    /// Adds what to follow to the error for a `reference` that is not followed.
    async fn explain(&self, key: &str, reference: &Reference, error: Error) -> Error {
        let Some(url) = self.files.unfollowed(reference) else {
            return Error::new(error.kind(), key, error.message());
        };
        if self.unfollowed.get().is_none() {
            let references = self.manifest.references(false).await.unwrap_or_default();
            self.unfollowed.get_or_init(|| {
                references.iter().filter_map(|it| self.files.unfollowed(it)).collect()
            });
        }
        let mut prefixes = self.unfollowed.get().cloned().unwrap_or_default();
        prefixes.add(url);
        let (fault, options) = (error.message(), prefixes.to_options());
        let message = format!(
            "{fault}. If you trust the store, allow what it refers to with {options} (in a \
             program, `follow`), or add =PLACE to a prefix to read it from elsewhere"
        );
        Error::new(error.kind(), key, message)
    }

    fn abilities(&self) -> Capabilities {
        let local = Capabilities::default().with_list(true).with_ranged_reads(true);
        local.with_versions(true).with_remote(self.files.is_remote())
    }
}

impl Store for VirtualStore {
    fn get(&self, key: &str) -> Result<Option<Bytes>> {
        block_on(self.get_whole(key))
    }

    fn open(&self, key: &str) -> Result<Option<Box<dyn Blob>>> {
        match block_on(self.find(key))? {
            None => Ok(None),
            Some(Content::Inline(bytes)) => Ok(Some(Box::new(MemoryBlob::new(key, bytes)))),
            Some(Content::Reference(reference)) => match self.files.open(key, &reference) {
                Ok(None) => BlockingStore::new(self.clone()).open(key),
                opened => opened.map_err(|error| block_on(self.explain(key, &reference, error))),
            },
        }
    }

    fn fetch(&self, key: &str, request: Fetch) -> Result<Option<Fetched>> {
        block_on(self.fetch_part(key, request))
    }

    fn size(&self, key: &str) -> Result<Option<u64>> {
        let Some(content) = block_on(self.find(key))? else { return Ok(None) };
        match content.size() {
            None => Ok(Store::open(self, key)?.map(|blob| blob.size())),
            size => Ok(size),
        }
    }

    fn put(&self, _: &str, _: &[&[u8]]) -> Result<()> {
        Err(self.refusal())
    }

    fn delete(&self, _: &str) -> Result<()> {
        Err(self.refusal())
    }

    fn update(&self, _: &str, _: &mut dyn FnMut(Option<&[u8]>) -> Change) -> Result<()> {
        Err(self.refusal())
    }

    fn delete_prefix(&self, _: &str) -> Result<()> {
        Err(self.refusal())
    }

    fn list(&self, prefix: &str) -> Result<Listing> {
        block_on(AsyncStore::list(self, prefix))
    }

    fn walk(&self, prefix: &str) -> Walk<'_> {
        BlockingStore::new(self.clone()).into_walk(prefix)
    }

    fn address(&self) -> Option<Address> {
        self.files.address()
    }

    fn capabilities(&self) -> Capabilities {
        self.abilities()
    }
}

impl AsyncStore for VirtualStore {
    fn get<'a>(&'a self, key: &'a str) -> StoreFuture<'a, Option<Bytes>> {
        Box::pin(self.get_whole(key))
    }

    fn fetch<'a>(&'a self, key: &'a str, request: Fetch) -> StoreFuture<'a, Option<Fetched>> {
        Box::pin(self.fetch_part(key, request))
    }

    fn put<'a>(&'a self, _: &'a str, _: Bytes) -> StoreFuture<'a, ()> {
        Box::pin(async { Err(self.refusal()) })
    }

    fn delete<'a>(&'a self, _: &'a str) -> StoreFuture<'a, ()> {
        Box::pin(async { Err(self.refusal()) })
    }

    fn delete_prefix<'a>(&'a self, _: &'a str) -> StoreFuture<'a, ()> {
        Box::pin(async { Err(self.refusal()) })
    }

    fn list<'a>(&'a self, prefix: &'a str) -> StoreFuture<'a, Listing> {
        Box::pin(async { self.manifest.list(&key::folder(prefix)?).await })
    }

    fn walk<'a>(&'a self, prefix: &'a str) -> StoreFuture<'a, Page> {
        Box::pin(async { self.manifest.clone().walk(key::folder(prefix)?).await })
    }

    fn address(&self) -> Option<Address> {
        self.files.address()
    }

    fn capabilities(&self) -> Capabilities {
        self.abilities()
    }
}
