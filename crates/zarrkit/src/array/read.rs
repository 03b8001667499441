//! Fetching chunks, and only the parts of them that a read needs.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use zarr_codecs::{Coalescing, Pipeline, Request, Scratch, Target};
use zarr_store::{Blob, MemoryBlob};

use super::Array;
use crate::threads::check_wanted;
use crate::{Error, Result};

/// Skipping a few pages is cheaper than another system call; a request should stay in the cache.
const COALESCING: Coalescing = Coalescing::new(16 << 10, 256 << 10);
/// A remote read that goes on for longer than this after its check of the metadata checks again.
const CHECK_HOLDS: Duration = Duration::from_millis(500);

impl Array {
    pub(crate) fn read_target(&self, target: Target<'_>) -> Result<()> {
        let reach = target.window().reach();
        let is_checked = self.check.is_some() && self.config().checked_reads;
        if !(is_checked && self.config().is_remote) {
            let read = || self.config().run(|scratch| self.read_with(target, scratch));
            return self.if_current(&reach, read);
        }
        // The check goes out with the last requests, so that it takes no round trip of its own.
        let (link, checked) = (self.node.site.link(), OnceLock::new());
        let check = || {
            let begun = Instant::now();
            self.check_current(&reach).map(|()| _ = checked.set(begun))
        };
        let absences = link.absences();
        let outcome = self.config().run(|scratch| self.read_then(target, Some(&check), scratch));
        // A chunk that was absent may have been deleted with its array, just after the check.
        let is_certain = link.absences() == absences
            && checked.get().is_some_and(|begun| begun.elapsed() < CHECK_HOLDS);
        if is_certain && outcome.is_ok() { outcome } else { self.if_current(&reach, || outcome) }
    }

    /// Reads with no look at the stored metadata.
    pub(crate) fn read_with(&self, target: Target<'_>, scratch: &mut Scratch) -> Result<()> {
        self.read_then(target, None, scratch)
    }

    /// Does `last` once the read of each chunk has begun.
    fn read_then(
        &self,
        target: Target<'_>,
        last: Option<&(dyn Fn() -> Result<()> + Sync)>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let wanted = target.window().element_count().saturating_mul(self.element_size());
        let chunks = target.split_among(self.grid(), self.config().threads());
        let cost = match self.pipelines.first().is_seekable() {
            _ if last.is_some() => u64::MAX,
            true => {
                wanted.saturating_add(self.config().key_cost().saturating_mul(chunks.len() as u64))
            }
            false => self.cost_of(chunks.len() as u64),
        };
        let steps = chunks.map(Some).chain(last.map(|_| None));
        self.for_each_chunk(steps, cost, scratch, |step, scratch| match step {
            Some((cell, target)) => self.read_cell(&cell, target, scratch),
            None => last.map_or(Ok(()), |last| last()),
        })
    }

    /// A loop with as many threads as this array's store needs, wherever `scratch` came from.
    pub(super) fn for_each_chunk<T: Send>(
        &self,
        chunks: impl Iterator<Item = T> + Send,
        cost: u64,
        scratch: &mut Scratch,
        work: impl Fn(T, &mut Scratch) -> Result<()> + Sync,
    ) -> Result<()> {
        let work = |chunk, scratch: &mut Scratch| {
            check_wanted()?;
            work(chunk, scratch)
        };
        match self.config().is_remote {
            true => self.config().run(|scratch| scratch.for_each(chunks, cost, work)),
            false => scratch.for_each(chunks, cost, work),
        }
    }

    /// Fills `target`, whose window is onto the chunk at `cell`.
    pub(super) fn read_cell(
        &self,
        cell: &[u64],
        target: Target<'_>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let key = self.chunk_key(cell);
        self.read_chunk(cell, &key, target, scratch).map_err(|error| error.in_key(&key))
    }

    fn read_chunk(
        &self,
        cell: &[u64],
        key: &str,
        target: Target<'_>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        if self.config().is_remote {
            return self.fetch_chunk(cell, key, target, scratch);
        }
        let Some(blob) = self.store().open(key)? else {
            return Ok(target.fill(self.fill_value())?);
        };
        decode(&*blob, &*self.pipeline(cell)?, target, scratch)
    }

    /// Opens a chunk whose bytes are all wanted, and so from a remote store fetches them.
    pub(crate) fn open_chunk(&self, key: &str) -> Result<Option<Box<dyn Blob>>> {
        Ok(match self.config().is_remote {
            true => self.store().get(key)?.map(|bytes| Box::new(MemoryBlob::new(key, bytes)) as _),
            false => self.store().open(key)?,
        })
    }
}

/// Fills `target` from a chunk whose bytes are cheap to get at.
pub(super) fn decode(
    blob: &dyn Blob,
    pipeline: &Pipeline,
    target: Target<'_>,
    scratch: &mut Scratch,
) -> Result<()> {
    if pipeline.is_seekable() {
        return answer(blob, pipeline.plan(blob.size(), target, COALESCING)?, scratch);
    }
    pipeline.check_stored_size(blob.size())?;
    with_all(blob, scratch, |stored, scratch| Ok(pipeline.decode(stored, target, scratch)?))
}

/// Lends `then` all of a value's bytes.
pub(crate) fn with_all<R>(
    blob: &dyn Blob,
    scratch: &mut Scratch,
    then: impl FnOnce(&[u8], &mut Scratch) -> Result<R>,
) -> Result<R> {
    match blob.as_bytes() {
        Some(bytes) => then(bytes, scratch),
        None => scratch.with_bytes(blob.size(), |bytes, scratch| {
            blob.read_at(0, bytes)?;
            then(bytes, scratch)
        }),
    }
}

/// Answers requests, and those that they lead to, all from one version of a chunk.
fn answer(blob: &dyn Blob, requests: Vec<Request<'_>>, scratch: &mut Scratch) -> Result<()> {
    let cost = requests.iter().map(Request::decoded_size).fold(0, u64::saturating_add);
    scratch.for_each(requests, cost, |request, scratch| {
        check_wanted()?;
        let range = request.range();
        let following =
            match blob.as_bytes().and_then(|all| all.get(range.start as usize..range.end as usize))
            {
                Some(bytes) => request.answer(bytes, scratch)?,
                None => request.answer_with(scratch, |buffer| {
                    blob.read_at(range.start, buffer).map_err(Error::from)
                })?,
            };
        answer(blob, following, scratch)
    })
}
