//! The asynchronous store interface.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#abstract-store-interface>

use std::fmt::{self, Debug};
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;

use crate::store::{cannot_list, read_only};
use crate::{
    Address, Blob, Bytes, Capabilities, Entry, Error, ErrorKind, Fetch, Fetched, Listing, Result,
    Version,
};

/// How many keys the default [`AsyncStore::delete_prefix`] deletes at once.
const DELETES_AT_ONCE: usize = 32;

/// What the methods of an [`AsyncStore`] return. Make one with `Box::pin(async move { .. })`.
pub type StoreFuture<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

/// A map from [keys](crate::key) to bytes, for which each call is a request that takes a while.
///
/// Only [`get`](Self::get) is required. Each further method comes with a flag in
/// [`capabilities`](Self::capabilities), and callers use none whose flag is off:
///
/// | Implement | Set | To gain |
/// | --- | --- | --- |
/// | [`fetch`](Self::fetch) | `with_ranged_reads`, `with_versions` | Reading part of a shard |
/// | [`put`](Self::put), [`delete`](Self::delete) | `with_write` | Writing |
/// | [`put_if`](Self::put_if) | `with_conditional_puts`, `with_versions` | No lost update between processes |
/// | [`delete_if`](Self::delete_if) | `with_conditional_deletes` | Deleting a chunk that a partial write empties |
/// | [`list`](Self::list), and [`walk`](Self::walk) if it is faster | `with_list` | Listing |
///
/// A store retries its own passing faults, and callers limit how many requests are in flight. Any
/// future may be dropped before it ends, and should then stop its work. A store that wraps another
/// should forward every method.
///
/// # Blocking callers
///
/// [`BlockingStore`](crate::BlockingStore) makes a [`Store`](crate::Store) of any `AsyncStore`, by
/// polling its futures on the calling thread. That thread may have no runtime, or be the only
/// thread of one. So a store that is to serve everyone drives its own I/O. With tokio, that means:
///
/// - It owns a runtime with a worker thread, and each method spawns its request there.
/// - It awaits the task within `tokio::task::unconstrained`. Otherwise a caller that blocks inside
///   a task uses up that task's budget, and is never woken.
/// - It aborts the task when the future is dropped, and ends the runtime with
///   `shutdown_background`, which is allowed inside another runtime.
///
/// ```
/// use zarr_store::{AsyncStore, BlockingStore, Bytes, Store, StoreFuture};
///
/// #[derive(Debug)]
/// struct Echo;
///
/// impl AsyncStore for Echo {
///     fn get<'a>(&'a self, key: &'a str) -> StoreFuture<'a, Option<Bytes>> {
///         Box::pin(async move { Ok(Some(key.to_owned().into())) })
///     }
/// }
///
/// assert_eq!(BlockingStore::new(Echo).get("a/b")?.unwrap(), "a/b");
/// # Ok::<(), zarr_store::Error>(())
/// ```
pub trait AsyncStore: Debug + Send + Sync + 'static {
    /// Reads a whole value.
    ///
    /// `None` means that the key is certainly absent, and readers turn it into the fill value. So
    /// any doubt is an error, and an empty value is `Some`.
    fn get<'a>(&'a self, key: &'a str) -> StoreFuture<'a, Option<Bytes>>;

    /// Reads part of a value, with its size and version, all from one state of it.
    ///
    /// A range that reaches past the value, even an empty value, is no error: the answer has the
    /// bytes that exist. It may have more than were asked for. If the request names a version and
    /// the value has another, the error is [`ErrorKind::Changed`].
    ///
    /// The default reads all of the value, and knows no version.
    fn fetch<'a>(&'a self, key: &'a str, request: Fetch) -> StoreFuture<'a, Option<Fetched>> {
        Box::pin(async move {
            request.check_unconditional(key)?;
            Ok(self.get(key).await?.map(Fetched::whole))
        })
    }

    /// Stores a value. Readers see the old value or the new one, never a mixture, even if the write
    /// fails or its future is dropped.
    fn put<'a>(&'a self, key: &'a str, value: Bytes) -> StoreFuture<'a, ()> {
        let _ = value;
        refuse(read_only(key))
    }

    /// As [`put`](Self::put), with a value that need not be in memory. The default reads all of it.
    ///
    /// Reads of `value` may block, and may come from any thread, several at once. If one fails, its
    /// error is returned as it is.
    fn put_from<'a>(&'a self, key: &'a str, value: Arc<dyn Blob>) -> StoreFuture<'a, ()> {
        Box::pin(async move { self.put(key, value.read_all()?.into_owned().into()).await })
    }

    /// Removes a key. It is no error if the key is absent.
    fn delete<'a>(&'a self, key: &'a str) -> StoreFuture<'a, ()> {
        refuse(read_only(key))
    }

    /// Stores a value if the key has the version `expected` or, for `None`, is absent. The test and
    /// the write are one step. If the test fails, or the write loses a race, the error is
    /// [`ErrorKind::Changed`].
    fn put_if<'a>(
        &'a self,
        key: &'a str,
        value: Bytes,
        expected: Option<Version>,
    ) -> StoreFuture<'a, ()> {
        let _ = (value, expected);
        refuse(Error::new(ErrorKind::Unsupported, key, "the store has no conditional puts"))
    }

    /// Removes a key if it has the version `expected`, and otherwise fails as
    /// [`put_if`](Self::put_if) does.
    fn delete_if<'a>(&'a self, key: &'a str, expected: Version) -> StoreFuture<'a, ()> {
        let _ = expected;
        refuse(Error::new(ErrorKind::Unsupported, key, "the store has no conditional deletes"))
    }

    /// Lists all of the keys and prefixes directly under `prefix`, as
    /// [`Store::list`](crate::Store::list) does.
    fn list<'a>(&'a self, prefix: &'a str) -> StoreFuture<'a, Listing> {
        refuse(cannot_list(prefix))
    }

    /// The first page of the keys under `prefix`, at any depth, in no particular order. The default
    /// lists one folder after another, and gives one page.
    fn walk<'a>(&'a self, prefix: &'a str) -> StoreFuture<'a, Page> {
        Box::pin(async move {
            let (mut entries, mut folders) = (Vec::new(), vec![prefix.to_owned()]);
            while let Some(folder) = folders.pop() {
                let listing = self.list(&folder).await?;
                entries.extend_from_slice(listing.entries());
                folders.extend_from_slice(listing.prefixes());
            }
            Ok(Page::new(entries))
        })
    }

    /// Removes every key under `prefix`. This is not atomic. The default deletes 32 keys at a time.
    fn delete_prefix<'a>(&'a self, prefix: &'a str) -> StoreFuture<'a, ()> {
        Box::pin(async move {
            if !self.capabilities().can_write() {
                return Err(read_only(prefix));
            }
            let mut next = Some(self.walk(prefix));
            while let Some(page) = next {
                let entries;
                (entries, next) = page.await?.into_parts();
                for batch in entries.chunks(DELETES_AT_ONCE) {
                    all(batch.iter().map(|entry| self.delete(entry.key())).collect()).await?;
                }
            }
            Ok(())
        })
    }

    /// Publishes writes that the store has held back. Most hold none.
    fn flush(&self) -> StoreFuture<'_, ()> {
        Box::pin(async { Ok(()) })
    }

    /// Where the store is, if it knows.
    fn address(&self) -> Option<Address> {
        None
    }

    /// The folder above and this store's name there, as [`Store::parent`](crate::Store::parent) gives.
    fn parent(&self) -> Option<(Arc<dyn AsyncStore>, String)> {
        None
    }

    /// What this store can do. It need not set `with_remote` or `with_isolation`:
    /// [`BlockingStore`](crate::BlockingStore) works those out.
    fn capabilities(&self) -> Capabilities {
        Capabilities::default()
    }
}

fn refuse<'a, T: Send + 'a>(error: Error) -> StoreFuture<'a, T> {
    Box::pin(std::future::ready(Err(error)))
}

/// Awaits futures side by side, up to the first failure.
async fn all(mut pending: Vec<StoreFuture<'_, ()>>) -> Result<()> {
    std::future::poll_fn(|context| {
        for index in (0..pending.len()).rev() {
            if pending[index].as_mut().poll(context)?.is_ready() {
                drop(pending.swap_remove(index));
            }
        }
        if pending.is_empty() { Poll::Ready(Ok(())) } else { Poll::Pending }
    })
    .await
}

/// Some of the keys that [`AsyncStore::walk`] finds, and the way to the rest.
#[must_use]
pub struct Page {
    entries: Vec<Entry>,
    next: Option<StoreFuture<'static, Page>>,
}

impl Page {
    /// A last page.
    pub fn new(entries: Vec<Entry>) -> Self {
        Self { entries, next: None }
    }

    /// Sets the request for the next page, which is polled only if that page is wanted.
    pub fn with_next(self, next: StoreFuture<'static, Page>) -> Self {
        Self { next: Some(next), ..self }
    }

    /// Its keys, and the request for the next page if there may be one.
    pub fn into_parts(self) -> (Vec<Entry>, Option<StoreFuture<'static, Page>>) {
        (self.entries, self.next)
    }
}

impl Debug for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Page").field("entries", &self.entries).finish_non_exhaustive()
    }
}

macro_rules! forward_through {
    ($pointer:ident) => {
        #[deny(clippy::missing_trait_methods)]
        impl<S: AsyncStore + ?Sized> AsyncStore for $pointer<S> {
            fn get<'a>(&'a self, key: &'a str) -> StoreFuture<'a, Option<Bytes>> {
                (**self).get(key)
            }
            fn fetch<'a>(
                &'a self,
                key: &'a str,
                request: Fetch,
            ) -> StoreFuture<'a, Option<Fetched>> {
                (**self).fetch(key, request)
            }
            fn put<'a>(&'a self, key: &'a str, value: Bytes) -> StoreFuture<'a, ()> {
                (**self).put(key, value)
            }
            fn put_from<'a>(&'a self, key: &'a str, value: Arc<dyn Blob>) -> StoreFuture<'a, ()> {
                (**self).put_from(key, value)
            }
            fn delete<'a>(&'a self, key: &'a str) -> StoreFuture<'a, ()> {
                (**self).delete(key)
            }
            fn put_if<'a>(
                &'a self,
                key: &'a str,
                value: Bytes,
                expected: Option<Version>,
            ) -> StoreFuture<'a, ()> {
                (**self).put_if(key, value, expected)
            }
            fn delete_if<'a>(&'a self, key: &'a str, expected: Version) -> StoreFuture<'a, ()> {
                (**self).delete_if(key, expected)
            }
            fn list<'a>(&'a self, prefix: &'a str) -> StoreFuture<'a, Listing> {
                (**self).list(prefix)
            }
            fn walk<'a>(&'a self, prefix: &'a str) -> StoreFuture<'a, Page> {
                (**self).walk(prefix)
            }
            fn delete_prefix<'a>(&'a self, prefix: &'a str) -> StoreFuture<'a, ()> {
                (**self).delete_prefix(prefix)
            }
            fn flush(&self) -> StoreFuture<'_, ()> {
                (**self).flush()
            }
            fn address(&self) -> Option<Address> {
                (**self).address()
            }
            fn parent(&self) -> Option<(Arc<dyn AsyncStore>, String)> {
                (**self).parent()
            }
            fn capabilities(&self) -> Capabilities {
                (**self).capabilities()
            }
        }
    };
}

forward_through!(Arc);
forward_through!(Box);
