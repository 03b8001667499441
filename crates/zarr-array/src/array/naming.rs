//! Finding out whether chunks are stored under the keys that the metadata gives.
//!
//! A chunk that is absent reads as the fill value, so chunks under another naming would be lost in
//! silence. A version 2 array that states no separator is read with the one that its keys have. Any
//! other array with such keys is refused.
//!
//! A handle looks once: when a read first meets an absent chunk, or before its first write.
//!
//! | Store | How it looks |
//! | --- | --- |
//! | Can list | The first page of the array's keys |
//! | Cannot | A few cells under each naming. Until some chunk is found, also each absent chunk's nested key, if no separator is stated |

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, OnceLock};

use zarr_codecs::Target;
use zarr_json::{Diagnostic, quote};
use zarr_meta::{ArrayMetadata, ChunkKeyEncoding, Format, NodeKind, Separator};

use super::Array;
use super::stored::MOST_CELLS_TO_TRY;
use crate::storage::{TableLock, Wait};
use crate::{Error, Result, rules};

const NESTED: ChunkKeyEncoding = ChunkKeyEncoding::V2(Separator::Slash);

/// How many keys a sample lists: one page of a bucket, or about as long as opening an array takes.
const REMOTE_KEYS: usize = 1000;
const LOCAL_KEYS: usize = 128;
/// How many of the absent chunks a sample tries under each naming.
const SAMPLED_GAPS: usize = 2;
/// How many cells are tried under each naming once all of an array has read as absent.
const CELLS_IF_EMPTY: usize = 256;
/// A larger value under a chunk's name is taken for a chunk unread.
const MOST_BYTES_TO_CHECK: u64 = 1 << 20;
/// How many cells are tried side by side.
const BATCH: usize = 64;

/// What a handle and its clones have learnt about their keys.
#[derive(Debug, Default)]
pub(super) struct Naming {
    /// Whether reads and writes look. They do not if the metadata is the caller's own.
    is_watched: bool,
    is_settled: AtomicBool,
    is_sampled: AtomicBool,
    is_swept: AtomicBool,
    /// The array with `/` as its separator, once its keys have proved to be nested.
    nested: OnceLock<(ArrayMetadata, Diagnostic)>,
    has_chunk: AtomicBool,
    gap_count: AtomicU64,
    /// The lock is only ever tried, so a forked child cannot hang on it.
    gaps: Mutex<Vec<Vec<u64>>>,
}

impl Naming {
    pub(super) fn new(is_watched: bool) -> Self {
        Self { is_watched, ..Self::default() }
    }

    pub(super) fn nested(&self) -> Option<&(ArrayMetadata, Diagnostic)> {
        self.nested.get()
    }

    /// While the naming is in doubt, how many absent chunks reads have met.
    pub(super) fn gaps_so_far(&self) -> Option<u64> {
        (self.is_watched && !self.is_settled.load(Acquire)).then(|| self.gap_count.load(Relaxed))
    }

    /// Notes what a read has found at `cell`.
    pub(super) fn note(&self, cell: &[u64], is_stored: bool) {
        if self.gaps_so_far().is_none() {
            return;
        }
        if is_stored {
            // Threads that only load it share its cache line.
            if !self.has_chunk.load(Relaxed) {
                self.has_chunk.store(true, Relaxed);
            }
        } else if self.gap_count.fetch_add(1, Relaxed) < SAMPLED_GAPS as u64
            && let Ok(mut gaps) = self.gaps.try_lock()
        {
            gaps.push(cell.to_vec());
        }
    }

    fn settle(&self) {
        self.is_settled.store(true, Release);
    }
}

/// The chunks that a search has come upon.
#[derive(Default)]
struct Found {
    /// Whether one has the key that the metadata gives.
    has_own: bool,
    others: Vec<(ChunkKeyEncoding, Vec<u64>)>,
    /// Whether there are no more.
    is_all: bool,
}

impl Found {
    fn is_empty(&self) -> bool {
        !self.has_own && self.others.is_empty()
    }
}

impl Array {
    /// Looks at a sample of the stored keys, as a read does when it meets an absent chunk. If they
    /// are nested and the metadata states no separator, [`metadata`](Self::metadata) and
    /// [`chunk_key`](Self::chunk_key) follow them from then on. Chunks under any other naming than
    /// the metadata gives are an error.
    ///
    /// A tool that works on keys calls this first, or [`check_all_keys`](Self::check_all_keys).
    pub async fn sample_keys(&self) -> Result<()> {
        let naming = &*self.naming;
        // An Icechunk snapshot has no other keys, and to list them would load every manifest.
        #[cfg(feature = "icechunk")]
        if self.own() == ChunkKeyEncoding::usual(Format::V3) && self.store().as_snapshot().is_some()
        {
            naming.settle();
            return Ok(());
        }
        // Reads that wait for one answer make one request.
        let _turn = match self.store().is_remote() {
            true => {
                let turn = TableLock::take(format!("naming {naming:p}"), false, Wait::Yes);
                self.store().while_wanted(turn).await?
            }
            false => None,
        };
        if naming.is_sampled.load(Acquire) || naming.is_settled.load(Acquire) {
            return Ok(());
        }
        let most = if self.store().is_remote() { REMOTE_KEYS } else { LOCAL_KEYS };
        let mut found = self.list_keys(most).await?;
        found.has_own |= naming.has_chunk.load(Relaxed);
        if !found.is_all {
            let mut cells = naming.gaps.try_lock().map(|it| it.clone()).unwrap_or_default();
            for cell in self.spread_cells() {
                if !found.has_own {
                    self.try_keys([cell.clone()].into_iter(), &[self.own()], &mut found).await?;
                }
                cells.extend((!found.has_own && !cells.contains(&cell)).then_some(cell));
            }
            let others: Vec<_> = self.own().others().collect();
            self.try_keys(cells.into_iter(), &others, &mut found).await?;
        }
        self.conclude(found).await?;
        naming.is_sampled.store(true, Release);
        Ok(())
    }

    /// As [`sample_keys`](Self::sample_keys), but it lists every key. In a store that cannot list,
    /// it tries cells until it finds a chunk.
    pub async fn check_all_keys(&self) -> Result<()> {
        self.check_keys(MOST_CELLS_TO_TRY).await
    }

    /// Of a grid with more than `most_cells`, a store that cannot list is asked for only a few.
    async fn check_keys(&self, most_cells: u64) -> Result<()> {
        let mut found = self.list_keys(usize::MAX).await?;
        if !found.is_all {
            self.sample_keys().await?;
            if self.naming.is_settled.load(Acquire) {
                return Ok(());
            }
            let is_vast = self.metadata.grid().chunk_count().is_none_or(|count| count > most_cells);
            let cells = || self.cells().take(if is_vast { CELLS_IF_EMPTY } else { usize::MAX });
            let (mut likely, unlikely): (Vec<_>, Vec<_>) =
                self.own().others().partition(|other| *other == NESTED && self.may_be_nested());
            likely.push(self.own());
            self.try_keys(cells(), &likely, &mut found).await?;
            if found.is_empty() {
                self.try_keys(cells(), &unlikely, &mut found).await?;
            }
            found.is_all = !is_vast;
        }
        self.conclude(found).await
    }

    /// Whether the read of `targets`, which began after so many absent chunks, used the wrong keys.
    pub(super) async fn has_missed_chunks(
        &self,
        gaps: u64,
        targets: &mut [Target<'_>],
    ) -> Result<bool> {
        let naming = &*self.naming;
        if naming.gaps_so_far().is_some_and(|now| now > gaps) {
            Box::pin(self.explain_gaps(targets)).await?;
        }
        Ok(naming.nested().is_some())
    }

    async fn explain_gaps(&self, targets: &mut [Target<'_>]) -> Result<()> {
        let naming = &*self.naming;
        self.sample_keys().await?;
        let Some(gaps) = naming.gaps_so_far() else { return Ok(()) };
        let mut found = Found { has_own: naming.has_chunk.load(Relaxed), ..Found::default() };
        if found.is_empty() && self.may_be_nested() {
            let cells = self.split_all(targets, 1).map(|(cell, _)| cell.to_vec());
            self.try_keys(cells, &[NESTED], &mut found).await?;
        }
        let seems_empty = self.metadata.grid().chunk_count().is_some_and(|count| gaps >= count);
        if found.is_empty() && seems_empty && !naming.is_swept.load(Relaxed) {
            let others: Vec<_> = self.own().others().collect();
            self.try_keys(self.cells().take(CELLS_IF_EMPTY), &others, &mut found).await?;
            naming.is_swept.store(found.is_empty(), Relaxed);
        }
        self.conclude(found).await
    }

    /// Makes sure of the naming, once. That keeps a write from putting chunks under a second one.
    pub(super) async fn settle_keys(&self) -> Result<()> {
        if self.naming.gaps_so_far().is_none() || self.naming.has_chunk.load(Relaxed) {
            return Ok(());
        }
        Box::pin(self.sample_keys()).await?;
        if self.naming.gaps_so_far().is_some() && self.may_be_nested() {
            Box::pin(self.check_keys(CELLS_IF_EMPTY as u64)).await?;
        }
        Ok(())
    }

    /// Takes over what `earlier`, a handle to the same array, has learnt.
    pub(super) fn inherit_naming(&self, earlier: &Self) {
        if earlier.naming.gaps_so_far().is_none() {
            if earlier.naming.nested().is_some() {
                self.adopt_nested_keys();
            }
            self.naming.settle();
        }
    }

    fn own(&self) -> ChunkKeyEncoding {
        self.metadata().key_encoding()
    }

    fn may_be_nested(&self) -> bool {
        self.metadata().with_nested_keys().is_some()
    }

    fn adopt_nested_keys(&self) {
        let message = "there is no dimension_separator, and the chunks' keys have \"/\"";
        let deviation =
            Diagnostic::new(&rules::CHUNK_KEYS_NESTED, message).in_key(&self.node.key());
        if let Some(metadata) = self.metadata.with_nested_keys() {
            _ = self.naming.nested.set((metadata, deviation));
        }
    }

    /// The first, the middle and the last cell.
    fn spread_cells(&self) -> Vec<Vec<u64>> {
        let counts = self.metadata.grid().cell_counts();
        if counts.contains(&0) {
            return Vec::new();
        }
        let indices: [fn(&u64) -> u64; 3] = [|_| 0, |count| count / 2, |count| count - 1];
        let mut cells =
            Vec::from(indices.map(|index| counts.iter().map(index).collect::<Vec<_>>()));
        cells.dedup();
        cells
    }

    async fn list_keys(&self, most: usize) -> Result<Found> {
        let (metadata, mut found) = (self.metadata(), Found::default());
        if !self.store().capabilities().can_list() {
            return Ok(found);
        }
        let mut keys = self.store().walk(&self.chunk_prefix);
        for _ in 0..most {
            let entry = match keys.next_entry().await {
                None => return Ok(Found { is_all: true, ..found }),
                Some(Ok(entry)) => entry,
                // The right to read keys does not bring the right to list them. Trying keys will
                // show whether the store has failed.
                Some(Err(_)) => break,
            };
            let name = entry.key().strip_prefix(&self.chunk_prefix).unwrap_or_default();
            match metadata.parse_chunk_key(name) {
                Some(_) => found.has_own = true,
                None => found.others.extend(metadata.parse_misnamed_key(name)),
            }
        }
        Ok(found)
    }

    /// Tries `cells` under `encodings`, until some are stored.
    async fn try_keys(
        &self,
        mut cells: impl Iterator<Item = Vec<u64>> + Send,
        encodings: &[ChunkKeyEncoding],
        found: &mut Found,
    ) -> Result<()> {
        let own = self.own();
        loop {
            let mut tries: Vec<(String, ChunkKeyEncoding, Vec<u64>)> = Vec::new();
            for cell in cells.by_ref().take(BATCH) {
                // With fewer than two axes, some encodings give the same key.
                let mut keys = vec![self.key_under(own, &cell)];
                for &encoding in encodings {
                    let key = self.key_under(encoding, &cell);
                    if encoding == own || !keys.contains(&key) {
                        keys.push(key.clone());
                        tries.push((key, encoding, cell.clone()));
                    }
                }
            }
            let keys = tries.iter().map(|(key, ..)| key.clone()).collect();
            let stored = self.are_stored(keys).await?;
            for ((_, encoding, cell), _) in tries.into_iter().zip(&stored).filter(|(_, it)| **it) {
                match encoding == own {
                    true => found.has_own = true,
                    false => found.others.push((encoding, cell)),
                }
            }
            if stored.is_empty() || stored.contains(&true) {
                return Ok(());
            }
        }
    }

    fn key_under(&self, encoding: ChunkKeyEncoding, cell: &[u64]) -> String {
        let mut key = self.chunk_prefix.clone();
        encoding.write(cell, &mut key);
        key
    }

    async fn are_stored(&self, keys: Vec<String>) -> Result<Vec<bool>> {
        let is_stored = |key: String| async move {
            match self.store().size(&key).await.map_err(Error::from) {
                Err(error) if error.may_mean_absence() => Ok(false),
                size => size.map(|size| size.is_some()),
            }
        };
        // At no cost, a local store's are tried on this thread, which may be in a loop of its own.
        let cost = if self.store().is_remote() { u64::MAX } else { 0 };
        self.store().parallel(cost).map(keys, is_stored).await.into_iter().collect()
    }

    async fn conclude(&self, found: Found) -> Result<()> {
        if found.is_empty() && !found.is_all {
            return Ok(());
        }
        let Found { has_own, mut others, .. } = found;
        let has_nested = others.iter().any(|(encoding, _)| *encoding == NESTED);
        let own = if !has_own && has_nested && self.metadata.with_nested_keys().is_some() {
            others.retain(|(encoding, _)| *encoding != NESTED);
            NESTED
        } else {
            self.own()
        };
        if (has_own || own != self.own()) && !others.is_empty() && self.has_other_format().await? {
            // Those in the other format's style are the chunks of its array.
            let is_v2 = |encoding| matches!(encoding, ChunkKeyEncoding::V2(_));
            others.retain(|(encoding, _)| is_v2(*encoding) == is_v2(own));
        }
        // Where a chunk has both keys, the metadata's holds.
        for batch in others.chunks(BATCH) {
            let keys = batch.iter().map(|(_, cell)| self.key_under(own, cell)).collect();
            let stored = self.are_stored(keys).await?;
            for ((encoding, cell), _) in batch.iter().zip(stored).filter(|(_, it)| !it) {
                if has_own && !self.holds_chunk(*encoding, cell).await? {
                    continue;
                }
                let message = format!(
                    "the chunk {} is absent, but there is a key {}, which names it under another \
                     separator or chunk key encoding",
                    quote(&self.key_under(own, cell)),
                    quote(&self.key_under(*encoding, cell)),
                );
                let fault = Diagnostic::new(&rules::CHUNK_KEYS_CONFLICT, message);
                return Err(zarr_json::Error::from(fault.in_key(&self.node.key())).into());
            }
        }
        if own != self.metadata.key_encoding() {
            self.adopt_nested_keys();
        }
        self.naming.settle();
        Ok(())
    }

    /// Among an array's own chunks, a file may have such a name by chance.
    async fn holds_chunk(&self, encoding: ChunkKeyEncoding, cell: &[u64]) -> Result<bool> {
        let (key, pipeline) = (self.key_under(encoding, cell), self.pipeline(cell)?);
        let size = self.store().size(&key).await?;
        let Some(Ok(is_sure)) = size.map(|size| pipeline.check_size(size)) else {
            return Ok(false);
        };
        if is_sure || size > Some(MOST_BYTES_TO_CHECK) {
            return Ok(true);
        }
        let Some(bytes) = self.store().get(&key).await? else { return Ok(false) };
        Ok(self.config().with_scratch(|scratch| pipeline.check(&bytes, scratch)).is_ok())
    }

    async fn has_other_format(&self) -> Result<bool> {
        let other = if self.node.format() == Format::V2 { Format::V3 } else { Format::V2 };
        Ok(self.are_stored(vec![other.document_key(self.path(), NodeKind::Array)]).await? == [true])
    }
}
