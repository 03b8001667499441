//! Reading the chunks of a local store, and only the parts of them that a read needs.

use zarr_codecs::{Cell, Coalescing, IndexLocation, Pipeline, Request, Scratch, Target};
use zarr_store::Blob;

use super::Array;
use crate::schedule::BlockOn;
use crate::storage::{OpenStore, Reopenings, StoredValue};
use crate::{Error, Result};

/// Skipping a few pages is cheaper than another system call; a request should stay in the cache.
const COALESCING: Coalescing = Coalescing::new(16 << 10, 256 << 10);
/// A shard's index is kept if a read wants no more than this many bytes for each of the index's.
const BYTES_PER_KEPT_INDEX_BYTE: u64 = 16;

impl Array {
    pub(crate) async fn read_target(&self, target: Target<'_>) -> Result<()> {
        match self.config().chunk_cache {
            Some(_) => Box::pin(self.read_targets(&mut [target])).await,
            None => self.read_from_store(&mut [target]).await,
        }
    }

    /// Reads with no look at the stored metadata.
    pub(super) async fn read_chunks(&self, targets: &mut [Target<'_>]) -> Result<()> {
        if !self.store().is_remote() {
            return self.config().with_scratch(|scratch| self.read_local(targets, scratch));
        }
        if let Some(gaps) = self.naming.gaps_so_far() {
            self.fetch_chunks(targets).await?;
            if !self.has_missed_chunks(gaps, targets).await? {
                return Ok(());
            }
        }
        self.fetch_chunks(targets).await
    }

    pub(super) fn read_local(
        &self,
        targets: &mut [Target<'_>],
        scratch: &mut Scratch,
    ) -> Result<()> {
        if let Some(gaps) = self.naming.gaps_so_far() {
            self.decode_chunks(targets, scratch)?;
            if !self.has_missed_chunks(gaps, targets).block_on()? {
                return Ok(());
            }
        }
        self.decode_chunks(targets, scratch)
    }

    fn decode_chunks(&self, targets: &mut [Target<'_>], scratch: &mut Scratch) -> Result<()> {
        let wanted = self.bytes_wanted(targets);
        let chunks = self.split_all(targets, self.config().threads());
        let count = chunks.len() as u64;
        let cost = match self.pipelines.first().is_seekable() {
            true => wanted.saturating_add(self.store().key_cost().saturating_mul(count)),
            false => self.cost_of(count),
        };
        scratch.for_each(chunks, cost, |(cell, target), scratch| {
            let key = self.chunk_key(&cell);
            self.read_chunk(&cell, &key, target, scratch).map_err(|error| error.in_key(&key))
        })
    }

    fn read_chunk(
        &self,
        cell: &Cell,
        key: &str,
        mut target: Target<'_>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let mut reopenings = Reopenings::default();
        loop {
            let value = self.open_chunk(|| self.store().open(key).block_on())?;
            self.naming.note(cell, value.is_some());
            let Some(value) = value else { return Ok(target.fill(self.fill_value())?) };
            match self.decode_local(key, &value, &*self.pipeline(cell)?, target.reborrow(), scratch)
            {
                Err(error) if error.store_error().is_some_and(|it| reopenings.allow(it)) => {}
                outcome => return outcome,
            }
        }
    }

    fn decode_local(
        &self,
        key: &str,
        value: &StoredValue,
        pipeline: &Pipeline,
        target: Target<'_>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let store = self.store();
        let wanted = target.window().element_count().saturating_mul(self.element_size());
        if let Some(IndexLocation::Start(length) | IndexLocation::End(length)) =
            pipeline.index_location()
            && wanted / BYTES_PER_KEPT_INDEX_BYTE <= length
            && !target.is_complete()
            && let Some(index) = store.local_index(key, value, pipeline, scratch)?
        {
            return answer(store, value, index.plan(target, COALESCING)?, scratch);
        }
        decode(store, value, pipeline, target, scratch)
    }
}

/// Fills `target` from a chunk whose bytes are cheap to get at.
pub(super) fn decode(
    store: &OpenStore,
    value: &StoredValue,
    pipeline: &Pipeline,
    target: Target<'_>,
    scratch: &mut Scratch,
) -> Result<()> {
    if pipeline.is_seekable() {
        return answer(store, value, pipeline.plan(value.size(), target, COALESCING)?, scratch);
    }
    pipeline.check_stored_size(value.size())?;
    value.with_bytes(scratch, |stored, scratch| Ok(pipeline.decode(stored, target, scratch)?))
}

/// Answers requests, and those that they lead to, all from one version of a chunk.
fn answer(
    store: &OpenStore,
    value: &StoredValue,
    requests: Vec<Request<'_>>,
    scratch: &mut Scratch,
) -> Result<()> {
    let cost = requests.iter().map(Request::cost).fold(0, u64::saturating_add);
    scratch.for_each(requests, cost, |request, scratch| {
        store.check_wanted()?;
        let range = request.range();
        let following = match value
            .as_bytes()
            .and_then(|all| all.get(range.start as usize..range.end as usize))
        {
            Some(bytes) => request.answer(bytes, scratch)?,
            None => request.answer_with(scratch, |buffer| {
                value.read_at(range.start, buffer).map_err(Error::from)
            })?,
        };
        answer(store, value, following, scratch)
    })
}
