//! Reading a chunk from a store where each request is a round trip.
//!
//! All of a chunk is one request. Part of a shard is one for the index, unless that is cached, and
//! then a few for ranges, which name the index's version.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use zarr_codecs::{Coalescing, IndexLocation, Pipeline, Request, Scratch, Target};
use zarr_store::{ByteRange, Bytes, Fetch, Fetched, MemoryBlob};

use super::Array;
use super::read::decode;
use crate::link::Found;
use crate::threads::{computing, holding, waiting};
use crate::{Error, Result};

/// Receiving this many unwanted bytes costs about as much as another request.
const GAP_BYTES: u64 = 256 << 10;
/// A longer range comes sooner in pieces, and its first can be decoded meanwhile.
const RANGE_BYTES: u64 = 8 << 20;
/// Of an uncompressed chunk up to this size, all is fetched for any part.
const SMALL_CHUNK_BYTES: u64 = 4 << 20;
/// A shard that is replaced during this many reads in a row is then fetched whole.
const ATTEMPTS: usize = 3;

type ReadRange<'a> = dyn Fn(Range<u64>) -> Result<Bytes> + Sync + 'a;

impl Array {
    pub(super) fn fetch_chunk(
        &self,
        cell: &[u64],
        key: &str,
        mut target: Target<'_>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let pipeline = self.pipeline(cell)?;
        let chunk = RemoteChunk { array: self, pipeline: &pipeline, key };
        if let Some(first) = chunk.first_range(&target) {
            for attempt in 0..ATTEMPTS {
                match chunk.read_in_ranges(&first, attempt == 0, &mut target, scratch) {
                    Ok(true) => return Ok(()),
                    Ok(false) => break,
                    Err(error) if is_replaced(&error) => {}
                    Err(error) => return Err(error),
                }
            }
        }
        chunk.read_whole(target, scratch)
    }

    /// Whether all of a chunk of this many decoded bytes is best had from a single request.
    pub(super) fn fits_one_request(&self, bytes: u64) -> bool {
        bytes <= self.config().bytes_in_flight() / 2
    }
}

fn is_replaced(error: &Error) -> bool {
    error.store_error().is_some_and(|error| error.kind() == zarr_store::ErrorKind::Changed)
}

struct RemoteChunk<'a> {
    array: &'a Array,
    pipeline: &'a Pipeline,
    key: &'a str,
}

impl RemoteChunk<'_> {
    fn decoded_size(&self) -> u64 {
        self.pipeline.chunk().element_count().saturating_mul(self.array.element_size())
    }

    /// What to ask for first, if the chunk is not to be fetched whole.
    fn first_range(&self, target: &Target<'_>) -> Option<ByteRange> {
        let size = self.decoded_size();
        let is_divisible =
            self.pipeline.is_seekable() && self.array.store().capabilities().has_ranged_reads();
        let fits = self.array.fits_one_request(size);
        if !is_divisible || (fits && target.is_complete()) {
            return None;
        }
        match self.pipeline.index_location() {
            Some(IndexLocation::Start(length)) => Some(ByteRange::Span(0..length)),
            Some(IndexLocation::End(length)) => Some(ByteRange::Suffix(length)),
            _ => (!fits || size > SMALL_CHUNK_BYTES).then_some(ByteRange::Span(0..0)),
        }
    }

    fn read_whole(&self, target: Target<'_>, scratch: &mut Scratch) -> Result<()> {
        let limit =
            self.pipeline.encoded_size().max().max(self.array.config().limits.chunk_bytes());
        holding(self.decoded_size(), || {
            let request = Fetch::new(ByteRange::All).with_size_limit(limit);
            match self.array.store().fetch(self.key, request)? {
                Some(whole) => self.decode_whole(&whole, target, scratch),
                None => Ok(target.fill(self.array.fill_value())?),
            }
        })
    }

    fn decode_whole(
        &self,
        whole: &Fetched,
        target: Target<'_>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let blob = MemoryBlob::new(self.key, whole.slice(self.key, &ByteRange::All)?);
        computing(scratch, |scratch| decode(&blob, self.pipeline, target, scratch))
    }

    /// Fills `target` from one version of the chunk, unless the store cannot tell versions apart.
    fn read_in_ranges(
        &self,
        first: &ByteRange,
        may_use_cache: bool,
        target: &mut Target<'_>,
        scratch: &mut Scratch,
    ) -> Result<bool> {
        if !self.array.store().capabilities().has_versions() {
            return self.read_from_blob(target.reborrow(), scratch).map(|()| true);
        }
        let indexes = &self.array.node.site.link().indexes;
        let room = self.array.config().index_cache_bytes();
        let mut claim = None;
        match may_use_cache.then(|| indexes.find(self.key, room)) {
            Some(Found::Index(index)) => {
                let is_confirmed = AtomicBool::new(false);
                let outcome = self.read_version(&index, &is_confirmed, target.reborrow(), scratch);
                // If the index alone settled the matter, as by saying that every wanted inner chunk
                // is absent, then nothing shows that it is still the shard's.
                let has_failed = outcome.as_ref().is_err_and(|error| error.store_error().is_some());
                if is_confirmed.into_inner() || has_failed {
                    return outcome.map(|()| true);
                }
            }
            Some(Found::Nothing(own)) => claim = own,
            None => {}
        }
        // Those who wait for the index get it before this thread has to wait for a turn.
        let index = waiting(|_| {
            let _claim = claim;
            let index = self.array.store().fetch(self.key, Fetch::new(first.clone()));
            match &index {
                Ok(Some(index)) if !index.is_whole() => indexes.remember(self.key, index, room),
                _ => indexes.forget(self.key),
            }
            index
        })?;
        let target = target.reborrow();
        match index {
            None => target.fill(self.array.fill_value())?,
            Some(whole) if whole.is_whole() => self.decode_whole(&whole, target, scratch)?,
            Some(index) if index.version().is_none() => return Ok(false),
            Some(index) => self.read_version(&index, &AtomicBool::new(true), target, scratch)?,
        }
        Ok(true)
    }

    /// Reads the version that `index` is part of, and notes when the store shows that it has it.
    fn read_version(
        &self,
        index: &Fetched,
        is_confirmed: &AtomicBool,
        target: Target<'_>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let read = |range| {
            Ok(index.more(self.key, range, |request| {
                is_confirmed.store(true, Relaxed);
                self.array.store().fetch(self.key, request)
            })?)
        };
        self.read_ranges(index.size(), &read, target, scratch)
    }

    /// Reads through a store that keeps to one version by its own means, as a zip file does.
    fn read_from_blob(&self, target: Target<'_>, scratch: &mut Scratch) -> Result<()> {
        let Some(blob) = self.array.store().open(self.key)? else {
            return Ok(target.fill(self.array.fill_value())?);
        };
        if blob.as_bytes().is_some() {
            return computing(scratch, |scratch| decode(&*blob, self.pipeline, target, scratch));
        }
        let read = |range: Range<u64>| {
            let mut bytes = zarr_codecs::zeroed_vec((range.end - range.start) as usize)?;
            blob.read_at(range.start, &mut bytes)?;
            Ok(bytes.into())
        };
        self.read_ranges(blob.size(), &read, target, scratch)
    }

    fn read_ranges(
        &self,
        size: u64,
        read: &ReadRange<'_>,
        target: Target<'_>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let longest = RANGE_BYTES.min(self.array.config().bytes_in_flight() / 2);
        answer(
            self.pipeline.plan(size, target, Coalescing::new(GAP_BYTES, longest))?,
            read,
            scratch,
        )
    }
}

/// Answers requests side by side, and those that they lead to.
fn answer(requests: Vec<Request<'_>>, read: &ReadRange<'_>, scratch: &mut Scratch) -> Result<()> {
    scratch.for_each(requests, u64::MAX, |request, scratch| {
        let range = request.range();
        let following = holding(range.end - range.start, || {
            let bytes = read(range)?;
            computing(scratch, |scratch| request.answer(&bytes, scratch)).map_err(Error::from)
        })?;
        answer(following, read, scratch)
    })
}
