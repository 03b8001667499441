//! Reading chunks from a store where each request is a round trip.
//!
//! All of a chunk is one request. Part of a shard is one for the index, unless that is cached, and
//! then a few for ranges, which name the index's version.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use zarr_codecs::{Coalescing, IndexLocation, Pipeline, Request, Target};
use zarr_store::{Blob, ByteRange, Fetch, Fetched};

use super::Array;
use super::read::decode;
use crate::schedule::BoxFuture;
use crate::storage::{RemoteIndex, StoredValue};
use crate::{Error, Result};

/// Receiving this many unwanted bytes costs about as much as another request.
const GAP_BYTES: u64 = 256 << 10;
/// A longer range comes sooner in pieces, and its first can be decoded meanwhile.
const RANGE_BYTES: u64 = 8 << 20;
/// Of an uncompressed chunk up to this size, all is fetched for any part.
const SMALL_CHUNK_BYTES: u64 = 4 << 20;
/// A shard that is replaced during this many reads in a row is then fetched whole.
const ATTEMPTS: usize = 3;

/// What a request for a chunk has found.
#[derive(Clone, Copy)]
pub(super) enum Found {
    Nothing,
    /// A chunk that had been stored by this moment, if the store tells.
    Chunk(Option<Instant>),
}

impl Found {
    fn of(answer: Option<&Fetched>) -> Self {
        answer.map_or(Self::Nothing, |answer| Self::Chunk(answer.stored_by()))
    }
}

impl Array {
    pub(super) async fn fetch_chunks(&self, targets: &mut [Target<'_>]) -> Result<()> {
        let fetch = |(cell, target)| async move { self.fetch_chunk(cell, target).await.map(drop) };
        self.store().parallel(u64::MAX).for_each(self.split_all(targets, 1), fetch).await
    }

    pub(super) async fn fetch_chunk(
        &self,
        cell: zarr_codecs::Cell,
        mut target: Target<'_>,
    ) -> Result<Found> {
        let key = &self.chunk_key(&cell);
        let read = async {
            let chunk = RemoteChunk { array: self, pipeline: &*self.pipeline(&cell)?, key };
            let (mut attempts, mut was_absent) = (self.attempts(), false);
            loop {
                let found = chunk.read(target.reborrow()).await?;
                let is_in_doubt = match found {
                    Found::Nothing => !was_absent && self.doubts_absence().await?,
                    Found::Chunk(stored_by) => attempts.doubt(stored_by).await?,
                };
                was_absent = matches!(found, Found::Nothing);
                if !is_in_doubt {
                    self.naming.note(&cell, !was_absent);
                    return Ok::<_, Error>(found);
                }
            }
        };
        read.await.map_err(|error| error.in_key(key))
    }

    /// Whether all of a chunk of this many decoded bytes is best had from a single request.
    pub(super) fn fits_one_request(&self, bytes: u64) -> bool {
        bytes <= self.config().bytes_in_flight() / 2
    }
}

struct RemoteChunk<'a> {
    array: &'a Array,
    pipeline: &'a Pipeline,
    key: &'a str,
}

impl RemoteChunk<'_> {
    async fn read(&self, mut target: Target<'_>) -> Result<Found> {
        if let Some(first) = self.first_range(&target) {
            for attempt in 0..ATTEMPTS {
                match self.read_in_ranges(&first, attempt == 0, &mut target).await {
                    Ok(Some(found)) => return Ok(found),
                    Ok(None) => break,
                    Err(error) if error.is_from_store(zarr_store::ErrorKind::Changed) => {}
                    Err(error) => return Err(error),
                }
            }
        }
        let (store, size) = (self.array.store(), self.decoded_size());
        let limit = self.pipeline.encoded_size().max().max(store.config().limits().chunk_bytes());
        let _room = store.reserve(size).await;
        let request = Fetch::new(ByteRange::All).with_size_limit(limit);
        self.decode_whole(store.fetch(self.key, request, size).await?, target)
    }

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

    fn decode_whole(&self, whole: Option<Fetched>, target: Target<'_>) -> Result<Found> {
        let found = Found::of(whole.as_ref());
        let bytes = whole.map(|whole| whole.slice(self.key, &ByteRange::All)).transpose()?;
        self.decode(bytes.map(|bytes| StoredValue::in_memory(self.key, bytes)), target)?;
        Ok(found)
    }

    fn decode(&self, value: Option<StoredValue>, target: Target<'_>) -> Result<()> {
        let Some(value) = value else { return Ok(target.fill(self.array.fill_value())?) };
        let store = self.array.store();
        store.config().with_scratch(|scratch| decode(store, &value, self.pipeline, target, scratch))
    }

    /// Fills `target` from one version of the chunk, unless the store cannot tell versions apart.
    async fn read_in_ranges(
        &self,
        first: &ByteRange,
        mut may_use_cache: bool,
        target: &mut Target<'_>,
    ) -> Result<Option<Found>> {
        let store = self.array.store();
        if !store.capabilities().has_versions() {
            // It keeps to one version by its own means, as a zip file does.
            let value = store.open(self.key).await?;
            let found = if value.is_some() { Found::Chunk(None) } else { Found::Nothing };
            match value {
                Some(value) if value.is_remote() => {
                    self.read_ranges(value, target.reborrow(), &|_| {}).await?;
                }
                at_hand => self.decode(at_hand, target.reborrow())?,
            }
            return Ok(Some(found));
        }
        loop {
            let (index, is_confirmed) =
                match store.remote_index(self.key, first, may_use_cache).await? {
                    RemoteIndex::Cached(index) => (index, AtomicBool::new(false)),
                    RemoteIndex::Fetched(Some(index)) if !index.is_whole() => match index.version()
                    {
                        Some(_) => (index, AtomicBool::new(true)),
                        None => return Ok(None),
                    },
                    RemoteIndex::Fetched(whole) => {
                        return self.decode_whole(whole, target.reborrow()).map(Some);
                    }
                };
            let note = |range: &ByteRange| {
                is_confirmed.fetch_or(index.slice(self.key, range).is_err(), Relaxed);
            };
            let value = StoredValue::of_version(store, self.key, index.clone());
            let outcome = self.read_ranges(value, target.reborrow(), &note).await;
            // If a cached index alone settled the matter, as by saying that every wanted inner chunk
            // is absent, then nothing shows that it is still the shard's.
            let has_failed = outcome.as_ref().is_err_and(|error| error.store_error().is_some());
            if is_confirmed.load(Relaxed) || has_failed {
                return outcome.map(|()| Some(Found::of(Some(&index))));
            }
            may_use_cache = false;
        }
    }

    /// `note` is told of each range that is read.
    async fn read_ranges(
        &self,
        value: StoredValue,
        target: Target<'_>,
        note: &(dyn Fn(&ByteRange) + Sync),
    ) -> Result<()> {
        let longest = RANGE_BYTES.min(self.array.config().bytes_in_flight() / 2);
        let plan = self.pipeline.plan(value.size(), target, Coalescing::new(GAP_BYTES, longest))?;
        self.answer(plan, &value, note).await
    }

    /// Answers requests side by side, and those that they lead to.
    fn answer<'a>(
        &'a self,
        requests: Vec<Request<'a>>,
        value: &'a StoredValue,
        note: &'a (dyn Fn(&ByteRange) + Sync),
    ) -> BoxFuture<'a, Result<()>> {
        let store = self.array.store();
        store.parallel(u64::MAX).for_each(requests, move |request| async move {
            let range = request.range();
            note(&ByteRange::Span(range.clone()));
            let following = {
                let _room = store.reserve(range.end - range.start).await;
                let bytes = value.read(range).await?;
                store.config().with_scratch(|scratch| request.answer(&bytes, scratch))?
            };
            if following.is_empty() { Ok(()) } else { self.answer(following, value, note).await }
        })
    }
}
