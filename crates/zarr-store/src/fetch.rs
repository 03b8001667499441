//! Reading part of a value in one request, and knowing which version it came from.

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use crate::{Bytes, Error, ErrorKind, Result, Version};

/// Some bytes of a value whose size may not be known yet.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ByteRange {
    /// Every byte.
    All,
    /// The bytes at these offsets. An empty span asks for just the size and the version.
    Span(Range<u64>),
    /// This many bytes at the end.
    Suffix(u64),
}

impl ByteRange {
    /// The offsets that it means in a value of `size` bytes. Those that do not exist are left out.
    pub fn within(&self, size: u64) -> Range<u64> {
        match self {
            Self::All => 0..size,
            Self::Span(span) => span.start.min(span.end).min(size)..span.end.min(size),
            Self::Suffix(length) => size.saturating_sub(*length)..size,
        }
    }
}

/// What to [`fetch`](crate::AsyncStore::fetch).
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Fetch {
    range: ByteRange,
    version: Option<Version>,
    size_limit: u64,
    fresh: bool,
}

impl Fetch {
    /// Asks for these bytes of whichever version is there.
    pub fn new(range: ByteRange) -> Self {
        Self { range, version: None, size_limit: u64::MAX, fresh: false }
    }

    /// Asks for this version only. It needs [`has_versions`](crate::Capabilities::has_versions).
    pub fn with_version(self, version: Version) -> Self {
        Self { version: Some(version), ..self }
    }

    /// Says that a value of more bytes than this is of no use. The store may then fail with
    /// [`ErrorKind::TooLarge`] instead of receiving it.
    pub fn with_size_limit(self, size_limit: u64) -> Self {
        Self { size_limit, ..self }
    }

    /// Sets whether the answer must come from the store itself and not from a cache, as when a
    /// write is to be based on it. The default is no.
    pub fn with_fresh(self, fresh: bool) -> Self {
        Self { fresh, ..self }
    }

    /// Whether no cache may answer.
    pub fn is_fresh(&self) -> bool {
        self.fresh
    }

    /// The bytes that are wanted.
    pub fn range(&self) -> &ByteRange {
        &self.range
    }

    /// The only version that is wanted, if there is one.
    pub fn version(&self) -> Option<&Version> {
        self.version.as_ref()
    }

    /// The size of the largest value that is of use.
    pub fn size_limit(&self) -> u64 {
        self.size_limit
    }

    /// Refuses a version condition, for a store that has no versions.
    pub(crate) fn check_unconditional(&self, key: &str) -> Result<()> {
        match self.version {
            Some(_) => Err(Error::new(ErrorKind::Unsupported, key, "the store has no versions")),
            None => Ok(()),
        }
    }
}

/// The answer to a [`Fetch`]: at least the bytes that it asked for, and what they are part of.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Fetched {
    bytes: Bytes,
    offset: u64,
    size: u64,
    version: Option<Version>,
    modified: Option<Arc<str>>,
    stored_by: Option<Instant>,
    gzip_encoding: Option<Bytes>,
}

impl Fetched {
    /// All of a value. That answers any range, as from a server that ignores `Range`.
    pub fn whole(bytes: Bytes) -> Self {
        let size = bytes.len() as u64;
        Self::part(bytes, 0, size)
    }

    /// The `bytes` at `offset` in a value of `size` bytes.
    pub fn part(bytes: Bytes, offset: u64, size: u64) -> Self {
        let (version, modified, stored_by, gzip_encoding) = Default::default();
        Self { bytes, offset, size, version, modified, stored_by, gzip_encoding }
    }

    /// Sets the version that the bytes are from.
    pub fn with_version(self, version: Option<Version>) -> Self {
        Self { version, ..self }
    }

    /// Sets when the value was stored, in the store's own words.
    pub fn with_modified(self, modified: Option<&str>) -> Self {
        Self { modified: modified.map(Arc::from), ..self }
    }

    /// When the value was stored, if the store says. Unlike a version, this changes if the same
    /// bytes are stored again.
    pub fn modified(&self) -> Option<&str> {
        self.modified.as_deref()
    }

    /// Sets a moment by which this version had been stored.
    pub fn with_stored_by(self, stored_by: Option<Instant>) -> Self {
        Self { stored_by, ..self }
    }

    /// A moment by which this version had been stored, if the store tells its age. A reader of a chunk
    /// that is older than its look at the metadata need not look again.
    pub fn stored_by(&self) -> Option<Instant> {
        self.stored_by
    }

    /// Sets the bytes that a whole value was decoded from, because they were labelled as gzip.
    pub fn with_gzip_encoding(self, gzip_encoding: Option<Bytes>) -> Self {
        Self { gzip_encoding, ..self }
    }

    /// The answer, for a caller who knows that the value is a gzip stream.
    ///
    /// Such values are often stored with `Content-Encoding: gzip`, though nothing was added to them.
    /// A store cannot tell, and decodes them. This takes that back.
    pub fn into_gzip_stream(mut self) -> Self {
        match self.gzip_encoding.take() {
            Some(bytes) => Self { size: bytes.len() as u64, bytes, ..self },
            None => self,
        }
    }

    /// How many bytes it keeps in memory.
    pub(crate) fn footprint(&self) -> usize {
        self.bytes.len() + self.gzip_encoding.as_ref().map_or(0, Bytes::len)
    }

    /// Every byte that came.
    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// Where in the value the first of them lies.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The length of the whole value.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The version of the value, if the store knows one.
    pub fn version(&self) -> Option<&Version> {
        self.version.as_ref()
    }

    /// Whether all of the value came.
    pub fn is_whole(&self) -> bool {
        self.offset == 0 && self.bytes.len() as u64 == self.size
    }

    /// Just the bytes of `range`, without copying. If they did not all come, the error names `key`.
    pub fn slice(&self, key: &str, range: &ByteRange) -> Result<Bytes> {
        let wanted = range.within(self.size);
        let came = self.offset..self.offset.saturating_add(self.bytes.len() as u64);
        if wanted.is_empty() {
            return Ok(Bytes::new());
        }
        if wanted.start < came.start || wanted.end > came.end {
            let message = format!("bytes {wanted:?} were asked for, but bytes {came:?} came");
            return Err(Error::new(ErrorKind::Io, key, message));
        }
        let position = |offset: u64| (offset - came.start) as usize;
        Ok(self.bytes.slice(position(wanted.start)..position(wanted.end)))
    }

    /// The bytes at `span` of the same version as this, which `fetch` is asked for unless they came
    /// already. If the value has been replaced or deleted, the error is [`ErrorKind::Changed`].
    ///
    /// The answer's own version is checked too, since some servers ignore the condition.
    pub async fn more<F: Future<Output = Result<Option<Self>>>>(
        &self,
        key: &str,
        span: Range<u64>,
        fetch: impl FnOnce(Fetch) -> F,
    ) -> Result<Bytes> {
        let length = span.end.saturating_sub(span.start);
        crate::blob::check_range(key, self.size, span.start, length as usize)?;
        let range = ByteRange::Span(span);
        let (at_hand, version) = (self.slice(key, &range), self.version.clone());
        let (Err(_), Some(version)) = (&at_hand, version) else { return at_hand };
        match fetch(Fetch::new(range.clone()).with_version(version)).await? {
            Some(more) if (more.size, &more.version) == (self.size, &self.version) => {
                more.slice(key, &range)
            }
            _ => {
                Err(Error::new(ErrorKind::Changed, key, "it was replaced while it was being read"))
            }
        }
    }
}
