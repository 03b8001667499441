//! Keeping what was read from a slow store.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::{
    Address, AsyncStore, Blob, ByteRange, Bytes, Capabilities, ErrorKind, Fetch, Fetched, Listing,
    Page, StoreFuture, Version,
};

/// What a piece costs besides its bytes, key and version, so that absent keys are bounded too.
const OVERHEAD: u64 = 256;

/// A store that keeps the values, parts of values and absences that were last read from another.
///
/// Writes go straight through, and are seen at once. What others write is seen only when the old
/// answer has been pushed out or is [too old](Self::with_max_age), but parts of two versions are
/// never mixed, and updates always start from the store's own value. Listings are not kept.
///
/// ```
/// use zarr_store::{AsyncStore, BlockingStore, CacheStore};
///
/// fn cached(store: impl AsyncStore) -> BlockingStore {
///     BlockingStore::new(CacheStore::new(store, 256 << 20))
/// }
/// ```
pub struct CacheStore<S> {
    store: S,
    capacity: u64,
    max_age: Option<Duration>,
    contents: Mutex<Contents>,
}

impl<S: AsyncStore> CacheStore<S> {
    /// Keeps up to `capacity` bytes, counting keys and bookkeeping.
    pub fn new(store: S, capacity: u64) -> Self {
        Self { store, capacity, max_age: None, contents: Mutex::default() }
    }

    /// Sets how long an answer is good for. The default is for ever.
    #[must_use]
    pub fn with_max_age(self, max_age: Duration) -> Self {
        Self { max_age: Some(max_age), ..self }
    }

    /// Forgets everything.
    pub fn clear(&self) {
        self.contents().invalidate("", true);
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Forgets `key`, or every key that starts so, when `write` ends or is dropped.
    fn writing<'a>(
        &'a self,
        key: &'a str,
        is_prefix: bool,
        write: StoreFuture<'a, ()>,
    ) -> StoreFuture<'a, ()> {
        struct Finally<F: FnMut()>(F);
        impl<F: FnMut()> Drop for Finally<F> {
            fn drop(&mut self) {
                self.0();
            }
        }
        Box::pin(async move {
            let _finally = Finally(|| self.contents().invalidate(key, is_prefix));
            write.await
        })
    }
}

impl<S: fmt::Debug> fmt::Debug for CacheStore<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CacheStore").field(&self.store).field(&self.capacity).finish()
    }
}

#[deny(clippy::missing_trait_methods)]
impl<S: AsyncStore> AsyncStore for CacheStore<S> {
    fn get<'a>(&'a self, key: &'a str) -> StoreFuture<'a, Option<Bytes>> {
        Box::pin(async move {
            let found = self.fetch(key, Fetch::new(ByteRange::All)).await?;
            found.map(|found| found.slice(key, &ByteRange::All)).transpose()
        })
    }

    fn fetch<'a>(&'a self, key: &'a str, request: Fetch) -> StoreFuture<'a, Option<Fetched>> {
        Box::pin(async move {
            let invalidations = {
                let mut contents = self.contents();
                if let Some(answer) = contents.find(key, &request) {
                    return Ok(answer);
                }
                contents.invalidations
            };
            let outcome = self.store.fetch(key, request).await;
            let mut contents = self.contents();
            match &outcome {
                // A write that ended meanwhile may have outdated the answer.
                Ok(answer) if contents.invalidations == invalidations => {
                    // WebAssembly has no clock, so it is read only where an age is set.
                    let expiry = self.max_age.and_then(|age| Instant::now().checked_add(age));
                    contents.insert(key, answer, expiry, self.capacity);
                }
                Err(error) if error.kind() != ErrorKind::Changed => {}
                _ => contents.forget(key, false),
            }
            outcome
        })
    }

    fn put<'a>(&'a self, key: &'a str, value: Bytes) -> StoreFuture<'a, ()> {
        self.writing(key, false, self.store.put(key, value))
    }

    fn put_from<'a>(&'a self, key: &'a str, value: Arc<dyn Blob>) -> StoreFuture<'a, ()> {
        self.writing(key, false, self.store.put_from(key, value))
    }

    fn delete<'a>(&'a self, key: &'a str) -> StoreFuture<'a, ()> {
        self.writing(key, false, self.store.delete(key))
    }

    fn put_if<'a>(
        &'a self,
        key: &'a str,
        value: Bytes,
        expected: Option<Version>,
    ) -> StoreFuture<'a, ()> {
        self.writing(key, false, self.store.put_if(key, value, expected))
    }

    fn delete_if<'a>(&'a self, key: &'a str, expected: Version) -> StoreFuture<'a, ()> {
        self.writing(key, false, self.store.delete_if(key, expected))
    }

    fn list<'a>(&'a self, prefix: &'a str) -> StoreFuture<'a, Listing> {
        self.store.list(prefix)
    }

    fn walk<'a>(&'a self, prefix: &'a str) -> StoreFuture<'a, Page> {
        self.store.walk(prefix)
    }

    fn delete_prefix<'a>(&'a self, prefix: &'a str) -> StoreFuture<'a, ()> {
        self.writing(prefix, true, self.store.delete_prefix(prefix))
    }

    fn flush(&self) -> StoreFuture<'_, ()> {
        self.store.flush()
    }

    fn address(&self) -> Option<Address> {
        self.store.address()
    }

    fn parent(&self) -> Option<(Arc<dyn AsyncStore>, String)> {
        self.store.parent()
    }

    fn capabilities(&self) -> Capabilities {
        self.store.capabilities()
    }
}

/// A key, and the offset of a piece in its value.
type Position = (Arc<str>, u64);

/// All pieces of one key are of one version.
#[derive(Default)]
struct Contents {
    pieces: BTreeMap<Position, Piece>,
    by_last_use: BTreeMap<u64, Position>,
    uses: u64,
    used: u64,
    invalidations: u64,
}

struct Piece {
    answer: Option<Fetched>,
    cost: u64,
    expiry: Option<Instant>,
    last_use: u64,
}

impl Contents {
    fn find(&mut self, key: &str, request: &Fetch) -> Option<Option<Fetched>> {
        let key: Arc<str> = key.into();
        let (first, any) = self.first_of(&key).filter(|_| !request.is_fresh())?;
        let version = any.answer.as_ref().and_then(Fetched::version);
        if request.version().is_some_and(|wanted| Some(wanted) != version) {
            return None;
        }
        let wanted = request.range().within(any.answer.as_ref().map_or(0, Fetched::size));
        let start = if wanted.is_empty() { first.1 } else { wanted.start };
        let (position, piece) =
            self.pieces.range_mut((key.clone(), 0)..=(key, start)).next_back()?;
        let covers = |found: &Fetched| found.offset() + found.bytes().len() as u64 >= wanted.end;
        if piece.expiry.is_some_and(|expiry| Instant::now() >= expiry)
            || !(wanted.is_empty() || piece.answer.as_ref().is_some_and(covers))
        {
            return None;
        }
        self.uses += 1;
        self.by_last_use.remove(&std::mem::replace(&mut piece.last_use, self.uses));
        self.by_last_use.insert(self.uses, position.clone());
        Some(piece.answer.clone())
    }

    fn insert(
        &mut self,
        key: &str,
        answer: &Option<Fetched>,
        expiry: Option<Instant>,
        capacity: u64,
    ) {
        let position: Position = (key.into(), answer.as_ref().map_or(0, Fetched::offset));
        let version = answer.as_ref().and_then(Fetched::version);
        let is_part = answer.as_ref().is_some_and(|found| !found.is_whole());
        let is_alike =
            |(_, old): (_, &Piece)| old.answer.as_ref().and_then(Fetched::version) == version;
        if !(is_part && version.is_some() && self.first_of(&position.0).is_some_and(is_alike)) {
            self.forget(key, false);
        }
        let length = answer.as_ref().map_or(0, Fetched::footprint);
        let cost = OVERHEAD + (length + key.len() + version.map_or(0, |v| v.as_str().len())) as u64;
        if cost > capacity {
            return;
        }
        self.remove(&position);
        while self.used + cost > capacity
            && let Some((_, oldest)) = self.by_last_use.pop_first()
        {
            self.remove(&oldest);
        }
        self.uses += 1;
        self.used += cost;
        self.by_last_use.insert(self.uses, position.clone());
        let piece = Piece { answer: answer.clone(), cost, expiry, last_use: self.uses };
        self.pieces.insert(position, piece);
    }

    fn first_of(&self, key: &Arc<str>) -> Option<(&Position, &Piece)> {
        self.pieces.range((key.clone(), 0)..=(key.clone(), u64::MAX)).next()
    }

    fn invalidate(&mut self, key: &str, is_prefix: bool) {
        self.invalidations += 1;
        self.forget(key, is_prefix);
    }

    fn forget(&mut self, key: &str, is_prefix: bool) {
        let positions = self.pieces.range((key.into(), 0)..).map(|(position, _)| position.clone());
        let matches =
            |(found, _): &Position| **found == *key || (is_prefix && found.starts_with(key));
        let doomed: Vec<_> = positions.take_while(matches).collect();
        doomed.iter().for_each(|position| self.remove(position));
    }

    fn remove(&mut self, position: &Position) {
        if let Some(piece) = self.pieces.remove(position) {
            self.by_last_use.remove(&piece.last_use);
            self.used -= piece.cost;
        }
    }
}
