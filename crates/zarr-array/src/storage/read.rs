//! Reading values, and making sure of those that are absent.

use std::sync::Arc;

use zarr_store::{
    ByteRange, Bytes, Error, ErrorKind, Fetch, Fetched, Listing, Result, StoreFuture,
};

use super::{Driver, Keys, OpenStore, StoredValue};

type WasStored = dyn Fn(&str) -> Option<bool> + Send + Sync;

pub(super) struct KnownKeys {
    was_stored: Box<WasStored>,
    witness: String,
}

impl OpenStore {
    /// The store, where a key that is absent though it `was_stored` is an error and not `None`.
    ///
    /// If that is not known, the key counts as absent only if it is so both before and after the
    /// `witness` is seen. That is a key which is there for as long as the others are.
    #[must_use]
    pub fn with_known_keys(
        self,
        was_stored: impl Fn(&str) -> Option<bool> + Send + Sync + 'static,
        witness: String,
    ) -> Self {
        let known = KnownKeys { was_stored: Box::new(was_stored), witness };
        self.with_rules(|rules| rules.known_keys = Some(Arc::new(known)))
    }

    /// The store, where the chunks under `prefix` are gzip streams, even if a server has labelled
    /// them as encoded. With `None`, no values are.
    pub(crate) fn with_gzip_chunks(self, prefix: Option<&str>) -> Self {
        match self.is_remote() {
            true => self.with_rules(|rules| rules.gzip_chunks = prefix.map(String::from)),
            false => self,
        }
    }

    fn is_gzip_chunk(&self, key: &str) -> bool {
        let prefix = self.rules.as_ref().and_then(|rules| rules.gzip_chunks.as_deref());
        let is_chunk = |name: &str| name.chars().all(|c| c.is_ascii_digit() || "c./".contains(c));
        prefix.and_then(|prefix| key.strip_prefix(prefix)).is_some_and(is_chunk)
    }

    /// Reads a whole value.
    pub async fn get(&self, key: &str) -> Result<Option<Bytes>> {
        self.read(key, &|| self.begin_get(key, 0)).await
    }

    fn begin_get(&self, key: &str, bytes: u64) -> StoreFuture<'static, Option<Bytes>> {
        if !self.is_gzip_chunk(key) {
            return self.request(key, bytes, |it, key| it.get(key), |it, key| it.get(key));
        }
        let (whole, key) =
            (self.begin_fetch(key, Fetch::new(ByteRange::All), bytes), key.to_owned());
        Box::pin(async move { whole.await?.map(|it| it.slice(&key, &ByteRange::All)).transpose() })
    }

    /// Reads part of a value in one request, whose answer should have about so many `bytes`.
    pub async fn fetch(&self, key: &str, request: Fetch, bytes: u64) -> Result<Option<Fetched>> {
        self.read(key, &|| self.begin_fetch(key, request.clone(), bytes)).await
    }

    pub(super) fn begin_fetch(
        &self,
        key: &str,
        request: Fetch,
        bytes: u64,
    ) -> StoreFuture<'static, Option<Fetched>> {
        let same = request.clone();
        let found = self.request(
            key,
            bytes,
            |it, key| it.fetch(key, request),
            |it, key| it.fetch(key, same),
        );
        match self.is_gzip_chunk(key) {
            true => Box::pin(async { Ok(found.await?.map(Fetched::into_gzip_stream)) }),
            false => found,
        }
    }

    /// The length of a value in bytes.
    pub async fn size(&self, key: &str) -> Result<Option<u64>> {
        self.read(key, &|| self.begin_size(key)).await
    }

    fn begin_size(&self, key: &str) -> StoreFuture<'static, Option<u64>> {
        if !matches!(self.backend.driver, Driver::Async { .. }) && !self.is_gzip_chunk(key) {
            return self.request(key, 0, |it, key| it.size(key), |_, _| unreachable!("it blocks"));
        }
        let head = self.begin_fetch(key, Fetch::new(ByteRange::Span(0..0)), 0);
        Box::pin(async { Ok(head.await?.map(|head| head.size())) })
    }

    /// Opens the present version of a value for ranged reads.
    pub async fn open(&self, key: &str) -> Result<Option<StoredValue>> {
        match &self.backend.driver {
            Driver::Async { .. } => return Box::pin(StoredValue::open_version(self, key)).await,
            // This is the path of every chunk of a plain read, and so is kept short.
            Driver::Local(store) if self.rules.is_none() => {
                self.check_wanted()?;
                return Ok(store.open(key)?.map(|blob| StoredValue::of_blob(self, key, blob)));
            }
            _ if self.is_gzip_chunk(key) => {
                return Box::pin(StoredValue::open_version(self, key)).await;
            }
            _ => {}
        }
        let open =
            || self.request(key, 0, |store, key| store.open(key), |_, _| unreachable!("it blocks"));
        Ok(self.read(key, &open).await?.map(|blob| StoredValue::of_blob(self, key, blob)))
    }

    /// Opens a value whose bytes are all wanted, and so fetches them if the store is remote. There
    /// should be about so many `bytes`.
    pub async fn open_whole(&self, key: &str, bytes: u64) -> Result<Option<StoredValue>> {
        if !self.is_remote() {
            return self.open(key).await;
        }
        let get = || self.begin_get(key, bytes);
        Ok(self.read(key, &get).await?.map(|bytes| StoredValue::in_memory(key, bytes)))
    }

    /// Lists the keys and prefixes directly under `prefix`.
    pub async fn list(&self, prefix: &str) -> Result<Listing> {
        self.request(prefix, 0, |it, prefix| it.list(prefix), |it, prefix| it.list(prefix)).await
    }

    /// Every key under `prefix`, at any depth, in no particular order.
    pub fn walk(&self, prefix: &str) -> Keys<'_> {
        Keys::new(self, prefix)
    }

    async fn read<T>(
        &self,
        key: &str,
        read: &(dyn Fn() -> StoreFuture<'static, Option<T>> + Sync),
    ) -> Result<Option<T>> {
        let known = self.rules.as_ref().and_then(|rules| rules.known_keys.as_deref());
        let known = match (read().await?, known) {
            (None, Some(known)) => known,
            (found, _) => return Ok(found),
        };
        match (known.was_stored)(key) {
            Some(false) => Ok(None),
            None if self.begin_size(&known.witness).await?.is_some() => read().await,
            _ => Err(Error::new(ErrorKind::Changed, key, "it has gone meanwhile")),
        }
    }
}
