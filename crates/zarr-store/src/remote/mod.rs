//! A store on a web server or in a cloud bucket.

#[cfg(feature = "s3")]
mod aws;
mod backend;
mod buffers;
mod client;
mod failure;
mod impostors;
mod list;
mod memo;
mod options;
mod place;
mod probe;
mod read;
mod runtime;
mod stamp;
mod tls;
mod transport;
mod variables;
mod write;

use std::fmt;
use std::sync::Arc;

use object_store::path::Path;

use self::client::Client;
use self::failure::Failure;
use self::list::Cursor;
pub use self::options::RemoteOptions;
use self::place::{Place, Service};
use self::runtime::{PerProcess, Runtime};
use crate::store::read_only;
use crate::{
    Address, AsyncStore, ByteRange, Bytes, Capabilities, Error, ErrorKind, Fetch, Fetched, Listing,
    Page, Result, StoreFuture, Version,
};

/// A store at a URL. Clones share its connections.
///
/// | URL | Feature | Variables | Lists and writes |
/// | --- | --- | --- | --- |
/// | `https://host/path`, `http://..` | `http` | | no |
/// | `s3://bucket/path` | `s3` | `AWS_*`, and profiles | yes |
/// | `gs://bucket/path` | `gcs` | `GOOGLE_*` | yes |
/// | `az://container/path` | `azure` | `AZURE_*` | yes |
///
/// - **Absence.** Only status 404 means that a key is absent. Time-outs, cut responses and server
///   errors are retried, and are then errors.
/// - **Conditional writes** take effect once or not at all, even if a response is lost. If it
///   cannot be told which, the error says so. They fail on a service that ignores conditions,
///   which is tested before the first. There are no conditional deletes.
/// - **Threads.** The first request starts threads for I/O, which end with the last clone. So the
///   store works with any executor, and a forked child may go on using it.
/// - **Secrets.** A URL's login and query are sent with each request. Neither they nor any
///   credential appears in an error or in `Debug`.
///
/// ```
/// use zarr_store::{BlockingStore, RemoteOptions, RemoteStore, Store};
///
/// let public = RemoteOptions::default().with_anonymous(true);
/// let store = BlockingStore::new(RemoteStore::new("s3://surveys/depth.zarr", &public)?);
/// assert!(store.capabilities().is_remote());
/// # Ok::<(), zarr_store::Error>(())
/// ```
#[derive(Clone)]
pub struct RemoteStore {
    place: Arc<Place>,
    options: Arc<RemoteOptions>,
    session: Arc<PerProcess<Result<Session, Failure>>>,
}

struct Session {
    client: Arc<Client>,
    runtime: Runtime,
}

impl RemoteStore {
    /// The store at `url`. This makes no request, but reads the AWS profile for a URL of S3.
    pub fn new(url: &str, options: &RemoteOptions) -> Result<Self> {
        Self::at(Place::parse(url)?, options)
    }

    /// Opens the one value that `url` names.
    #[cfg(feature = "zip")]
    pub(crate) fn open_file(url: &str, options: &RemoteOptions) -> Result<Box<dyn crate::Blob>> {
        /// Enough to keep the header of each entry that is read more than once.
        const CACHE_BYTES: u64 = 4 << 20;
        let store = Self::at(Place { is_file: true, ..Place::parse(url)? }, options)?;
        let url = store.url();
        let name = url.rsplit('/').next().unwrap_or_default();
        let store = crate::BlockingStore::new(crate::CacheStore::new(store, CACHE_BYTES));
        let missing = || Error::new(ErrorKind::NotFound, "", format!("{url:?} does not exist"));
        crate::Store::open(&store, name)?.ok_or_else(missing)
    }

    fn at(place: Place, options: &RemoteOptions) -> Result<Self> {
        let options = options.resolved(&place)?;
        Ok(Self { place: place.into(), options: options.into(), session: PerProcess::new().into() })
    }

    /// Its URL, without any login or query, and so fit to be shown.
    pub fn url(&self) -> String {
        self.place.to_string()
    }

    fn start(&self) -> Result<Session, Failure> {
        let client = Client::new(self.place.clone(), (*self.options).clone())?.into();
        let no_threads =
            |error| Failure::Final(ErrorKind::Io, format!("no thread for I/O: {error}"));
        Ok(Session { client, runtime: Runtime::start().map_err(no_threads)? })
    }

    /// Does `work` on the store's own threads. A failure is one to do `action` to `key`.
    async fn run<T: Send + 'static, F: Future<Output = Result<T, Failure>> + Send + 'static>(
        &self,
        action: &str,
        key: &str,
        work: impl FnOnce(Arc<Client>) -> F,
    ) -> Result<T> {
        let outcome = match self.session.get_or_init(|| self.start()) {
            Ok(Session { client, runtime }) => {
                runtime::join(runtime.handle().spawn(work(client.clone()))).await
            }
            Err(failure) => Err(failure.clone()),
        };
        outcome.map_err(|failure| {
            Error::new(failure.kind(), key, format!("cannot {action}: {failure}"))
        })
    }

    fn path_to_write(&self, key: &str) -> Result<Path> {
        if self.capabilities().can_write() { self.place.path(key) } else { Err(read_only(key)) }
    }

    fn folder_to_list(&self, prefix: &str) -> Result<String> {
        match self.capabilities().can_list() {
            true => self.place.folder(prefix),
            false => {
                let message = "a web server cannot list its keys; a group's children are then \
                               known only from consolidated metadata";
                Err(Error::new(ErrorKind::Unsupported, prefix, message))
            }
        }
    }

    fn walk_from(self, prefix: String, cursor: Cursor) -> StoreFuture<'static, Page> {
        Box::pin(async move {
            let folder = self.folder_to_list(&prefix)?;
            let work =
                |client: Arc<Client>| async move { client.page(&folder, None, cursor).await };
            let found = self.run("list", &prefix, work).await?;
            let page = Page::new(found.entries);
            Ok(match found.next {
                None => page,
                Some(cursor) => page.with_next(self.walk_from(prefix, cursor)),
            })
        })
    }
}

impl fmt::Debug for RemoteStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RemoteStore").field(&self.url()).finish()
    }
}

impl AsyncStore for RemoteStore {
    fn get<'a>(&'a self, key: &'a str) -> StoreFuture<'a, Option<Bytes>> {
        Box::pin(async move {
            Ok(self.fetch(key, Fetch::new(ByteRange::All)).await?.map(|all| all.bytes().clone()))
        })
    }

    fn fetch<'a>(&'a self, key: &'a str, request: Fetch) -> StoreFuture<'a, Option<Fetched>> {
        Box::pin(async move {
            let path = self.place.path(key)?;
            self.run("read", key, |client| async move { client.fetch(&path, &request).await }).await
        })
    }

    fn put<'a>(&'a self, key: &'a str, value: Bytes) -> StoreFuture<'a, ()> {
        Box::pin(async move {
            let path = self.path_to_write(key)?;
            self.run("write", key, |client| async move { client.put(&path, &value).await }).await
        })
    }

    fn delete<'a>(&'a self, key: &'a str) -> StoreFuture<'a, ()> {
        Box::pin(async move {
            let path = self.path_to_write(key)?;
            self.run("delete", key, |client| async move { client.delete(&path).await }).await
        })
    }

    fn put_if<'a>(
        &'a self,
        key: &'a str,
        value: Bytes,
        expected: Option<Version>,
    ) -> StoreFuture<'a, ()> {
        Box::pin(async move {
            let path = self.path_to_write(key)?;
            if !self.capabilities().has_conditional_puts() {
                return Err(Error::new(
                    ErrorKind::Unsupported,
                    key,
                    "conditional puts are disabled",
                ));
            }
            let work = |client: Arc<Client>| async move {
                client.put_if(&path, &value, expected.as_ref()).await
            };
            self.run("write", key, work).await
        })
    }

    fn list<'a>(&'a self, prefix: &'a str) -> StoreFuture<'a, Listing> {
        Box::pin(async move {
            let folder = self.folder_to_list(prefix)?;
            self.run("list", prefix, |client| async move { client.list(&folder).await }).await
        })
    }

    fn walk<'a>(&'a self, prefix: &'a str) -> StoreFuture<'a, Page> {
        self.clone().walk_from(prefix.into(), Cursor::default())
    }

    fn address(&self) -> Option<Address> {
        Some(Address::Url(self.place.address(self.options.variables.endpoint())))
    }

    fn parent(&self) -> Option<(Arc<dyn AsyncStore>, String)> {
        let name = self.place.root.strip_suffix('/')?.rsplit('/').next()?;
        let root = self.place.root[..self.place.root.len() - name.len() - 1].to_owned();
        let place = Place { root, ..Place::clone(&self.place) }.into();
        let parent = Self { place, session: PerProcess::new().into(), ..self.clone() };
        Some((Arc::new(parent), name.to_owned()))
    }

    fn capabilities(&self) -> Capabilities {
        let is_bucket = self.place.service != Service::Web;
        let has_conditions = self.options.variables.get("AWS_CONDITIONAL_PUT") != Some("disabled");
        let is_compatible =
            self.place.service == Service::S3 && self.options.variables.endpoint().is_some();
        Capabilities::default()
            .with_ranged_reads(true)
            .with_versions(true)
            .with_list(is_bucket)
            .with_write(is_bucket)
            .with_conditional_puts(is_bucket && has_conditions)
            .with_undoable_deletes(is_compatible && has_conditions)
    }
}
