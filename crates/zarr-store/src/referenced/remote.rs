//! Referenced files on web servers and in buckets.

use std::ops::Range;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use super::file_url::FileUrl;
use super::merge::Merger;
use super::recent::Recent;
use super::reference::{Checksum, lost};
use crate::remote::{entity_tag, runtime};
use crate::{
    Address, AsyncStore, ByteRange, Error, ErrorKind, Fetch, Fetched, Listing, RemoteOptions,
    RemoteStore, Result, StoreFuture,
};

/// Each has its credentials and its region, which took requests to find.
const BUCKETS_KEPT: usize = 64;
/// A server that ignores `Range` sends the whole file for each request. Past this size, that would
/// take all memory.
const UNASKED_BYTES: u64 = 32 << 20;

/// Gives what a request holds while it is in flight.
pub(super) type Turns = dyn Fn() -> StoreFuture<'static, Box<dyn Send>> + Send + Sync;

/// The way to every remote file of one store.
pub(super) struct Remotes {
    pub(super) options: RemoteOptions,
    pub(super) turns: Arc<Turns>,
    buckets: Recent<String, RemoteStore>,
}

impl Default for Remotes {
    fn default() -> Self {
        Self {
            options: RemoteOptions::default(),
            turns: Arc::new(|| Box::pin(async { Ok(Box::new(()) as _) })),
            buckets: Recent::new(BUCKETS_KEPT),
        }
    }
}

impl Remotes {
    /// A store is made for each URL, so that one's login or query reaches no other.
    fn locate(&self, url: &FileUrl) -> Result<(RemoteStore, String)> {
        if url.is_web() {
            return Ok((RemoteStore::of_file(&url.with_secrets(), &self.options)?, "file".into()));
        }
        let bucket = FileUrl { names: Vec::new(), ..url.clone() }.with_secrets();
        let open = || RemoteStore::new(&bucket, &self.options);
        Ok((self.buckets.get_or_open(bucket.clone(), open)?, url.names.join("/")))
    }

    pub(super) fn open(&self, url: &FileUrl) -> Result<RemoteFile> {
        let (store, key) = self.locate(url)?;
        let object = Arc::new(Object { store, key, turns: self.turns.clone() });
        let same = object.clone();
        let merger = Merger::new(Box::new(move |range| Box::pin(same.clone().fetch_span(range))));
        Ok(RemoteFile { object, merger })
    }

    /// What is directly under `prefix` in the folder at `url`.
    pub(super) async fn list(&self, url: &FileUrl, prefix: &str) -> Result<Listing> {
        let store = RemoteStore::new(&url.with_secrets(), &self.options)?;
        let _turn = (self.turns)().await?;
        store.list(prefix).await
    }

    pub(super) fn address(&self, url: &FileUrl) -> Option<Address> {
        if url.is_web() {
            return Some(Address::Url(url.to_string()));
        }
        // It tells apart the buckets of one name at two endpoints.
        let (bucket, key) = self.locate(url).ok()?;
        let Address::Url(bucket) = bucket.address()? else { return None };
        Some(Address::Url(format!("{bucket}/{key}")))
    }
}

#[derive(Clone)]
pub(super) struct RemoteFile {
    object: Arc<Object>,
    merger: Arc<Merger>,
}

struct Object {
    store: RemoteStore,
    key: String,
    turns: Arc<Turns>,
}

impl Object {
    async fn fetch(&self, request: Fetch) -> Result<Option<Fetched>> {
        let _turn = (self.turns)().await?;
        self.store.fetch(&self.key, request).await
    }

    async fn fetch_span(self: Arc<Self>, span: Range<u64>) -> Result<Fetched> {
        let limit = UNASKED_BYTES.max(span.end - span.start);
        match self.fetch(Fetch::new(ByteRange::Span(span)).with_size_limit(limit)).await {
            Err(error) if error.kind() == ErrorKind::TooLarge && limit == UNASKED_BYTES => {
                let message = "its server sends all of it for any part: download it, and use \
                               --follow PREFIX=PLACE";
                Err(Error::new(ErrorKind::Unsupported, "", message))
            }
            found => found?.ok_or_else(lost),
        }
    }
}

impl RemoteFile {
    pub(super) async fn fetch(&self, request: Fetch) -> Result<Option<Fetched>> {
        self.object.fetch(request).await
    }

    /// At least the bytes of `span` that exist, from a request that may serve others too.
    pub(super) async fn fetch_span(&self, span: Range<u64>) -> Result<Fetched> {
        self.merger.fetch(span).await
    }
}

pub(super) fn check(found: &Fetched, checksum: &Checksum) -> Result<()> {
    let modified = found.modified().and_then(|date| httpdate::parse_http_date(date).ok());
    let seconds =
        modified.map(|time| time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs());
    checksum.check(found.version().and_then(entity_tag), seconds)
}

/// Does `work` where it holds up no request.
pub(super) async fn unblock<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match runtime::handle() {
        Ok(runtime) => runtime::join(runtime.spawn_blocking(work)).await,
        Err(_) => work(),
    }
}
