//! One version of a value, read in ranges.

use std::ops::Range;
use std::sync::Arc;

use zarr_codecs::Scratch;
use zarr_store::{Blob, ByteRange, Bytes, Error, ErrorKind, Fetch, Fetched, Result, Version};

use super::OpenStore;
use crate::schedule::BlockOn;

/// One version of a value, from [`OpenStore::open`]. As a [`Blob`] it blocks.
///
/// Reads never mix versions: if the key is replaced meanwhile, they go on giving the old bytes, or
/// fail with [`ErrorKind::Changed`].
#[derive(Clone, Debug)]
pub struct StoredValue {
    key: Arc<str>,
    form: Form,
}

#[derive(Clone, Debug)]
enum Form {
    Local(Arc<dyn Blob>),
    /// Each read is a request that blocks.
    Blocking(OpenStore, Arc<dyn Blob>),
    /// Each read of what has not come already is a request that names the version.
    Version(OpenStore, Fetched),
    Whole(Bytes),
}

impl StoredValue {
    pub(super) fn of_blob(store: &OpenStore, key: &str, blob: Box<dyn Blob>) -> Self {
        let form = match store.is_remote() && blob.as_bytes().is_none() {
            true => Form::Blocking(store.clone(), blob.into()),
            false => Form::Local(blob.into()),
        };
        Self { key: key.into(), form }
    }

    pub(crate) fn in_memory(key: &str, bytes: Bytes) -> Self {
        Self { key: key.into(), form: Form::Whole(bytes) }
    }

    /// The version that `part` is of.
    pub(crate) fn of_version(store: &OpenStore, key: &str, part: Fetched) -> Self {
        match part.is_whole() {
            true => Self::in_memory(key, part.bytes().clone()),
            false => Self { key: key.into(), form: Form::Version(store.clone(), part) },
        }
    }

    pub(super) async fn open_version(store: &OpenStore, key: &str) -> Result<Option<Self>> {
        if store.capabilities().has_ranged_reads() {
            let head = store.fetch(key, Fetch::new(ByteRange::Span(0..0)), 0).await?;
            let Some(head) = head else { return Ok(None) };
            if head.is_whole() || head.version().is_some() {
                return Ok(Some(Self::of_version(store, key, head)));
            }
        }
        // Without a version, only a single request is sure to see a single state.
        Ok(store.get(key).await?.map(|bytes| Self::in_memory(key, bytes)))
    }

    /// Whether reading it takes requests.
    pub fn is_remote(&self) -> bool {
        matches!(self.form, Form::Blocking(..) | Form::Version(..))
    }

    /// The bytes at `range`, without blocking on a request.
    pub async fn read(&self, range: Range<u64>) -> Result<Bytes> {
        let (key, length) = (self.key.clone(), range.end.saturating_sub(range.start));
        match &self.form {
            Form::Local(blob) => read_blob(&key, &**blob, range),
            Form::Blocking(store, blob) => {
                let blob = blob.clone();
                store.send_blocking(length, move || read_blob(&key, &*blob, range)).await
            }
            Form::Version(store, part) => {
                part.more(&key, range, |request| store.begin_fetch(&key, request, length)).await
            }
            Form::Whole(bytes) => {
                let whole = Fetched::whole(bytes.clone());
                whole.more(&key, range, |_| std::future::ready(Ok(None))).await
            }
        }
    }

    /// The same value, with all of its bytes fetched if it is remote.
    pub async fn fetched(self) -> Result<Self> {
        match self.is_remote() {
            true => Ok(Self::in_memory(&self.key, self.read(0..self.size()).await?)),
            false => Ok(self),
        }
    }

    /// Lends `then` all of its bytes, which are read into `scratch` unless they are in memory.
    pub fn with_bytes<R>(
        &self,
        scratch: &mut Scratch,
        then: impl FnOnce(&[u8], &mut Scratch) -> crate::Result<R>,
    ) -> crate::Result<R> {
        match self.as_bytes() {
            Some(bytes) => then(bytes, scratch),
            None => scratch.with_bytes(self.size(), |bytes, scratch| {
                self.read_at(0, bytes)?;
                then(bytes, scratch)
            }),
        }
    }

    pub(super) fn in_shared_memory(&self) -> Option<&Bytes> {
        if let Form::Whole(bytes) = &self.form { Some(bytes) } else { None }
    }
}

/// Counts how often a value is opened again. On NFS, an open file can no longer be read once another
/// machine has replaced it.
#[derive(Default)]
pub(crate) struct Reopenings(u32);

impl Reopenings {
    /// Whether a read that has failed with `error` is to start again.
    pub(crate) fn allow(&mut self, error: &Error) -> bool {
        const MOST: u32 = 100;
        self.0 += 1;
        let cause = error.io_error().map(std::io::Error::kind);
        cause == Some(std::io::ErrorKind::StaleNetworkFileHandle) && self.0 <= MOST
    }
}

fn read_blob(key: &str, blob: &dyn Blob, range: Range<u64>) -> Result<Bytes> {
    let length = usize::try_from(range.end.saturating_sub(range.start)).unwrap_or(usize::MAX);
    let too_large = |cause| Error::new(ErrorKind::TooLarge, key, format!("{cause}"));
    let mut bytes = zarr_codecs::zeroed_vec(length).map_err(too_large)?;
    blob.read_at(range.start, &mut bytes).map(|()| bytes.into())
}

impl Blob for StoredValue {
    fn size(&self) -> u64 {
        match &self.form {
            Form::Local(blob) | Form::Blocking(_, blob) => blob.size(),
            Form::Version(_, part) => part.size(),
            Form::Whole(bytes) => bytes.len() as u64,
        }
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        if let Form::Local(blob) = &self.form {
            return blob.read_at(offset, into);
        }
        let range = offset..offset.saturating_add(into.len() as u64);
        self.read(range).block_on().map(|bytes| into.copy_from_slice(&bytes))
    }

    fn version(&self) -> Option<Version> {
        if let Form::Local(blob) = &self.form { blob.version() } else { None }
    }

    fn as_bytes(&self) -> Option<&[u8]> {
        match &self.form {
            Form::Local(blob) => blob.as_bytes(),
            _ => self.in_shared_memory().map(|bytes| &bytes[..]),
        }
    }
}
