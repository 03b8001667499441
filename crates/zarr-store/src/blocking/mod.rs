//! An asynchronous store, for blocking callers.

mod borrowed_blob;
mod keys_in_use;

use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, mpsc};

use self::keys_in_use::{KeyInUse, KeysInUse};
use crate::blob::{allocate, total_size};
use crate::{
    Address, Archive, AsyncStore, Blob, ByteRange, Bytes, Capabilities, Change, Error, ErrorKind,
    Fetch, Fetched, Listing, MemoryBlob, Result, Store, StoreFuture, Update, Walk,
};

/// A blob up to this size is read in one piece, which a bucket takes in one request anyway.
const MOST_READ_BYTES: u64 = 32 << 20;

type Executor = dyn Fn(Pin<Box<dyn Future<Output = ()> + Send>>) + Send + Sync;

/// A [`Store`] that waits for the requests of an [`AsyncStore`]. Clones share everything.
///
/// It needs no runtime, and may be called from inside one, provided that the store
/// [drives its own I/O](AsyncStore#blocking-callers). For a store that does not, see
/// [`with_executor`](Self::with_executor).
///
/// [`update`](Store::update) is a read and a conditional write, tried again while others get in
/// between. If the store has no conditional puts, only updates through this value are kept apart.
/// The same goes for an update that ends in [`Change::Delete`], if it has no conditional deletes.
#[derive(Clone)]
pub struct BlockingStore {
    store: Arc<dyn AsyncStore>,
    executor: Arc<Executor>,
    updating: Arc<KeysInUse>,
}

impl BlockingStore {
    /// Wraps `store`. Each request is polled on the thread that makes it.
    pub fn new(store: impl AsyncStore) -> Self {
        let executor = Arc::new(pollster::block_on);
        Self { store: Arc::new(store), executor, updating: Arc::default() }
    }

    /// Hands each request to `run` instead, which is to see that it is polled, as with
    /// `move |request| drop(tokio_handle.spawn(request))`. A request that is dropped is an error.
    #[must_use]
    pub fn with_executor(
        self,
        run: impl Fn(Pin<Box<dyn Future<Output = ()> + Send>>) + Send + Sync + 'static,
    ) -> Self {
        Self { executor: Arc::new(run), ..self }
    }

    /// Makes a request about `key`, and waits for its answer.
    pub(crate) fn ask<T: Send + 'static>(
        &self,
        key: &str,
        request: impl for<'a> FnOnce(&'a dyn AsyncStore, &'a str) -> StoreFuture<'a, T> + Send + 'static,
    ) -> Result<T> {
        let (store, own_key) = (self.store.clone(), key.to_owned());
        let (sender, answer) = mpsc::sync_channel(1);
        (self.executor)(Box::pin(async move {
            let _ = sender.send(request(&*store, &own_key).await);
        }));
        answer.recv().map_err(|_| Error::new(ErrorKind::Io, key, "the request was cancelled"))?
    }

    /// The same store, as another process would have it: its updates wait for none of these.
    #[cfg(feature = "testing")]
    pub(crate) fn apart(&self) -> Self {
        Self { updating: Arc::default(), ..self.clone() }
    }

    /// An update that is not conditional would undo a put or a deletion that came in its middle.
    fn turn_to_replace<'a>(&'a self, key: &'a str) -> Option<KeyInUse<'a>> {
        (!self.store.capabilities().has_conditional_deletes()).then(|| self.updating.take(key))
    }

    pub(crate) fn into_walk(self, prefix: &str) -> Walk<'static> {
        let (store, prefix) = (self.store.clone(), prefix.to_owned());
        let start = prefix.clone();
        let mut next: Option<StoreFuture<'static, _>> =
            Some(Box::pin(async move { store.walk(&start).await }));
        let mut entries = Vec::new().into_iter();
        Box::new(std::iter::from_fn(move || {
            while entries.as_slice().is_empty() {
                let request = next.take()?;
                let found;
                (found, next) = match self.ask(&prefix, |_, _| request) {
                    Ok(page) => page.into_parts(),
                    Err(error) => return Some(Err(error)),
                };
                entries = found.into_iter();
            }
            entries.next().map(Ok)
        }))
    }

    /// The size and version of a value.
    fn head(&self, key: &str) -> Result<Option<Fetched>> {
        self.fetch(key, Fetch::new(ByteRange::Span(0..0)))
    }
}

impl fmt::Debug for BlockingStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BlockingStore").field(&self.store).finish()
    }
}

#[deny(clippy::missing_trait_methods)]
impl Store for BlockingStore {
    fn get(&self, key: &str) -> Result<Option<Bytes>> {
        self.ask(key, |store, key| store.get(key))
    }

    fn fetch(&self, key: &str, request: Fetch) -> Result<Option<Fetched>> {
        if !self.store.capabilities().has_versions() {
            request.check_unconditional(key)?;
        }
        self.ask(key, |store, key| store.fetch(key, request))
    }

    fn open(&self, key: &str) -> Result<Option<Box<dyn Blob>>> {
        let in_memory = |bytes: Bytes| Box::new(MemoryBlob::new(key, bytes)) as _;
        if self.capabilities().has_ranged_reads() {
            let Some(head) = self.head(key)? else { return Ok(None) };
            if head.is_whole() {
                return Ok(Some(in_memory(head.bytes().clone())));
            }
            if head.version().is_some() {
                return Ok(Some(Box::new(Pinned { store: self.clone(), key: key.into(), head })));
            }
        }
        // Without a version, only a single request is sure to see a single state.
        Ok(self.get(key)?.map(in_memory))
    }

    fn size(&self, key: &str) -> Result<Option<u64>> {
        Ok(self.head(key)?.map(|head| head.size()))
    }

    fn put(&self, key: &str, parts: &[&[u8]]) -> Result<()> {
        let mut value = allocate(key, total_size(parts))?;
        parts.iter().for_each(|part| value.extend_from_slice(part));
        let _turn = self.turn_to_replace(key);
        self.ask(key, |store, key| store.put(key, value.into()))
    }

    fn put_from(&self, key: &str, value: &dyn Blob) -> Result<()> {
        let _turn = self.turn_to_replace(key);
        if value.size() <= MOST_READ_BYTES {
            let value = value.read_all()?.into_owned();
            return self.ask(key, |store, key| store.put(key, value.into()));
        }
        borrowed_blob::share(key, value, |it| self.ask(key, |store, key| store.put_from(key, it)))
    }

    fn delete(&self, key: &str) -> Result<()> {
        let _turn = self.turn_to_replace(key);
        self.ask(key, |store, key| store.delete(key))
    }

    fn update(&self, key: &str, change: &mut dyn FnMut(Option<&[u8]>) -> Change) -> Result<()> {
        let _turn = self.updating.take(key);
        let mut update = Update::new(key, self.store.capabilities());
        loop {
            let write =
                self.fetch(key, update.read()).and_then(|old| update.write(old, &mut *change));
            let outcome = write.and_then(|write| {
                write.map_or(Ok(()), |write| self.ask(key, |store, key| write.send(store, key)))
            });
            let Some(pause) = update.pause_after(outcome)? else { return Ok(()) };
            std::thread::sleep(pause);
        }
    }

    fn list(&self, prefix: &str) -> Result<Listing> {
        self.ask(prefix, |store, prefix| store.list(prefix))
    }

    fn walk(&self, prefix: &str) -> Walk<'_> {
        self.clone().into_walk(prefix)
    }

    fn delete_prefix(&self, prefix: &str) -> Result<()> {
        self.ask(prefix, |store, prefix| store.delete_prefix(prefix))
    }

    fn flush(&self) -> Result<()> {
        self.ask("", |store, _| store.flush())
    }

    fn address(&self) -> Option<Address> {
        self.store.address()
    }

    fn parent(&self) -> Option<(Arc<dyn Store>, String)> {
        let (store, name) = self.store.parent()?;
        Some((
            Arc::new(Self { store, executor: self.executor.clone(), updating: Arc::default() }),
            name,
        ))
    }

    fn archive(&self) -> Option<Archive> {
        None
    }

    fn capabilities(&self) -> Capabilities {
        self.store.capabilities().of_async_store()
    }
}

/// One version of a value, of which each read is a request.
struct Pinned {
    store: BlockingStore,
    key: String,
    head: Fetched,
}

impl Blob for Pinned {
    fn size(&self) -> u64 {
        self.head.size()
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        let Self { store, key, head } = self;
        crate::blob::check_range(key, head.size(), offset, into.len())?;
        let span = offset..offset + into.len() as u64;
        let more = head.more(key, span, |request| std::future::ready(store.fetch(key, request)));
        into.copy_from_slice(&pollster::block_on(more)?);
        Ok(())
    }
}
