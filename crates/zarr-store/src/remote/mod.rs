//! A store on a web server or in a cloud bucket.

#[cfg(feature = "s3")]
mod aws;
mod backend;
mod buffers;
mod client;
mod connections;
mod encoding;
mod failure;
mod list;
mod list_response;
mod multipart;
mod options;
mod origin;
mod payload;
mod probe;
mod read;
mod resolver;
mod response;
pub(crate) mod runtime;
mod single_flight;
mod store_url;
mod tls;
mod transport;
mod variables;
mod version;
mod write;

use std::fmt;
use std::sync::Arc;

use object_store::path::Path;
use tokio::runtime::Handle;

use self::client::Client;
use self::failure::Failure;
use self::list::Cursor;
pub use self::options::RemoteOptions;
use self::payload::Payload;
use self::store_url::{Service, StoreUrl};
pub(crate) use self::version::entity_tag;
use crate::PerProcess;
use crate::store::read_only;
use crate::{
    Address, AsyncStore, Blob, ByteRange, Bytes, Capabilities, Error, ErrorKind, Fetch, Fetched,
    Listing, Page, Result, StoreFuture, Version,
};

/// A store at a URL.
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
/// - **`Content-Encoding: gzip`** is undone, and such a value is always read whole. See
///   [`Fetched::into_gzip_stream`] for values that are gzip streams themselves.
/// - **Conditional writes** take effect once or not at all, even if a response is lost. If it
///   cannot be told which, the error says so. They fail on a service that ignores conditions,
///   which is tested before the first. There are no conditional deletes.
/// - **Large values** go up [in parts](RemoteOptions::with_part_size), unless the write is
///   conditional. An upload that fails or is dropped is aborted.
/// - **Threads and connections** are shared by all stores of a process, and start at its first
///   request. So a store works with any executor, and a forked child may go on using it.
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
    url: Arc<StoreUrl>,
    options: Arc<RemoteOptions>,
    session: Arc<PerProcess<Result<Session, Failure>>>,
}

struct Session {
    client: Arc<Client>,
    runtime: Handle,
}

impl RemoteStore {
    /// The store at `url`. This makes no request, but reads the AWS profile for a URL of S3.
    pub fn new(url: &str, options: &RemoteOptions) -> Result<Self> {
        Self::at(StoreUrl::parse(url)?, options)
    }

    /// A store in which every key stands for the one value that `url` names.
    pub(crate) fn of_file(url: &str, options: &RemoteOptions) -> Result<Self> {
        Self::at(StoreUrl { is_file: true, ..StoreUrl::parse(url)? }, options)
    }

    /// Opens the one value that `url` names.
    #[cfg(feature = "zip")]
    pub(crate) fn open_file(url: &str, options: &RemoteOptions) -> Result<Box<dyn Blob>> {
        /// Enough to keep the header of each entry that is read more than once.
        const CACHE_BYTES: u64 = 4 << 20;
        let store = Self::of_file(url, options)?;
        let url = store.url();
        let name = url.rsplit('/').next().unwrap_or_default();
        let store = crate::BlockingStore::new(crate::CacheStore::new(store, CACHE_BYTES));
        let missing = || Error::new(ErrorKind::NotFound, "", format!("{url:?} does not exist"));
        crate::Store::open(&store, name)?.ok_or_else(missing)
    }

    fn at(url: StoreUrl, options: &RemoteOptions) -> Result<Self> {
        let options = options.resolved(&url)?;
        Ok(Self { url: url.into(), options: options.into(), session: PerProcess::new().into() })
    }

    /// Its URL, without any login or query, and so fit to be shown.
    pub fn url(&self) -> String {
        self.url.to_string()
    }

    fn start(&self) -> Result<Session, Failure> {
        let client = Client::new(self.url.clone(), (*self.options).clone())?.into();
        let no_threads =
            |error| Failure::Final(ErrorKind::Io, format!("no thread for I/O: {error}"));
        Ok(Session { client, runtime: runtime::handle().map_err(no_threads)? })
    }

    /// Does `work` on the I/O threads. A failure is one to do `action` to `key`.
    async fn run<T: Send + 'static, F: Future<Output = Result<T, Failure>> + Send + 'static>(
        &self,
        action: &str,
        key: &str,
        work: impl FnOnce(Arc<Client>) -> F,
    ) -> Result<T> {
        let outcome = match self.session.get_or_init(|| self.start()) {
            Ok(Session { client, runtime }) => {
                runtime::join(runtime.spawn(work(client.clone()))).await
            }
            Err(failure) => Err(failure.clone()),
        };
        outcome.map_err(|failure| match failure {
            Failure::Blob(error) => error,
            _ => Error::new(failure.kind(), key, format!("cannot {action}: {failure}")),
        })
    }

    async fn store(&self, key: &str, value: Payload) -> Result<()> {
        let path = self.path_to_write(key)?;
        self.run("write", key, |client| async move { client.put(&path, &value).await }).await
    }

    fn path_to_write(&self, key: &str) -> Result<Path> {
        if self.capabilities().can_write() { self.url.path(key) } else { Err(read_only(key)) }
    }

    fn folder_to_list(&self, prefix: &str) -> Result<String> {
        match self.capabilities().can_list() {
            true => self.url.folder(prefix),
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
            let path = self.url.path(key)?;
            self.run("read", key, |client| async move { client.fetch(&path, &request).await }).await
        })
    }

    fn put<'a>(&'a self, key: &'a str, value: Bytes) -> StoreFuture<'a, ()> {
        Box::pin(self.store(key, Payload::Bytes(value)))
    }

    fn put_from<'a>(&'a self, key: &'a str, value: Arc<dyn Blob>) -> StoreFuture<'a, ()> {
        Box::pin(self.store(key, Payload::of_blob(value)))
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
        Some(Address::Url(self.url.address(self.options.variables.endpoint())))
    }

    fn parent(&self) -> Option<(Arc<dyn AsyncStore>, String)> {
        let name = self.url.root.strip_suffix('/')?.rsplit('/').next()?;
        let root = self.url.root[..self.url.root.len() - name.len() - 1].to_owned();
        let url = StoreUrl { root, ..StoreUrl::clone(&self.url) }.into();
        let parent = Self { url, session: PerProcess::new().into(), ..self.clone() };
        Some((Arc::new(parent), name.to_owned()))
    }

    fn capabilities(&self) -> Capabilities {
        let is_bucket = self.url.service != Service::Web;
        let has_conditions = self.options.variables.get("AWS_CONDITIONAL_PUT") != Some("disabled");
        let is_compatible =
            self.url.service == Service::S3 && self.options.variables.endpoint().is_some();
        Capabilities::default()
            .with_ranged_reads(true)
            .with_versions(true)
            .with_list(is_bucket)
            .with_write(is_bucket)
            .with_conditional_puts(is_bucket && has_conditions)
            .with_undoable_deletes(is_compatible && has_conditions)
    }
}
