//! Fetching chunks, and only the parts of them that a read needs.

use zarr_codecs::{Coalescing, Request, Scratch, Target};
use zarr_store::Blob;

use super::Array;
use crate::{Error, Result};

/// Skipping a few pages is cheaper than another system call; a request should stay in the cache.
const COALESCING: Coalescing = Coalescing::new(16 << 10, 256 << 10);

impl Array {
    pub(crate) fn read_target(&self, target: Target<'_>) -> Result<()> {
        self.config().run(|scratch| self.read_with(target, scratch))
    }

    pub(crate) fn read_with(&self, target: Target<'_>, scratch: &mut Scratch) -> Result<()> {
        let wanted = target.window().element_count().saturating_mul(self.element_size());
        let chunks = target.split(self.grid());
        let cost = match self.pipelines.first().is_seekable() {
            true => wanted.saturating_add(super::CHUNK_COST.saturating_mul(chunks.len() as u64)),
            false => self.cost_of(chunks.len() as u64),
        };
        scratch.for_each(chunks, cost, |(cell, target), scratch| {
            let key = self.chunk_key(&cell);
            self.read_chunk(&cell, &key, target, scratch).map_err(|error| error.in_key(&key))
        })
    }

    fn read_chunk(
        &self,
        cell: &[u64],
        key: &str,
        target: Target<'_>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let Some(blob) = self.store().open(key)? else {
            return Ok(target.fill(self.fill_value())?);
        };
        answer(&*blob, self.pipeline(cell)?.plan(blob.size(), target, COALESCING)?, scratch)
    }

    /// Lends `then` all of a stored chunk's bytes. Gives `None` if it is not stored.
    pub(crate) fn with_stored_chunk<R>(
        &self,
        key: &str,
        scratch: &mut Scratch,
        then: impl FnOnce(&[u8], &mut Scratch) -> Result<R>,
    ) -> Result<Option<R>> {
        let Some(blob) = self.store().open(key)? else { return Ok(None) };
        let result = match blob.as_bytes() {
            Some(bytes) => then(bytes, scratch),
            None => scratch.with_bytes(blob.size(), |bytes, scratch| {
                blob.read_at(0, bytes)?;
                then(bytes, scratch)
            }),
        };
        result.map(Some).map_err(|error| error.in_key(key))
    }
}

/// Answers requests, and those that they lead to, all from one version of a chunk.
fn answer(blob: &dyn Blob, requests: Vec<Request<'_>>, scratch: &mut Scratch) -> Result<()> {
    let cost = requests.iter().map(Request::decoded_size).fold(0, u64::saturating_add);
    scratch.for_each(requests, cost, |request, scratch| {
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
