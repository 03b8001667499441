//! Finding which of an array's chunks are stored.

use std::collections::VecDeque;
use std::fmt;

use zarr_meta::ArrayMetadata;

use super::{Array, combinations};
use crate::hierarchy::Site;
use crate::schedule::BlockOn;
use crate::storage::{Keys, OpenStore};
use crate::{Error, ErrorKind, Result};

/// In a store that cannot list, each chunk must be tried.
pub(super) const MOST_CELLS_TO_TRY: u64 = 1 << 24;
/// How many chunks are asked after together.
const BATCH_LENGTH: usize = 1024;
/// Asking for a value's size costs about as much as decoding this many bytes.
const SIZE_COST: u64 = 8 << 10;

/// A chunk that exists, or a shard if the array is sharded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredChunk {
    cell: Vec<u64>,
    size: u64,
}

impl StoredChunk {
    /// Its index in the chunk grid.
    pub fn cell(&self) -> &[u64] {
        &self.cell
    }

    /// The bytes that it takes in the store.
    pub fn size(&self) -> u64 {
        self.size
    }
}

/// The chunks of [`Array::stored_chunks`]. As an iterator it blocks, and ends after an error.
#[must_use]
pub struct StoredChunks<'a> {
    store: &'a OpenStore,
    metadata: &'a ArrayMetadata,
    prefix: String,
    cell_counts: Vec<u64>,
    search: Search<'a>,
    found: VecDeque<StoredChunk>,
    /// It is checked at the end, since the metadata goes first when an array is replaced.
    array: Option<&'a Array>,
    is_naming_checked: bool,
}

enum Search<'a> {
    NotBegun,
    Listing(Keys<'a>),
    Trying(Box<dyn Iterator<Item = Vec<u64>> + Send>),
    Ended,
}

impl Array {
    /// The chunks that are stored, or the shards if the array is sharded, in no particular order.
    /// Keys that lie outside the shape are left out.
    ///
    /// The store is listed as the iterator goes on, so the time depends on the chunks that exist and
    /// not on the grid. A store that cannot list is asked for each cell, and then a grid of more than
    /// 2<sup>24</sup> cells is an error.
    pub fn stored_chunks(&self) -> StoredChunks<'_> {
        StoredChunks { array: Some(self), ..StoredChunks::new(&self.node.site, self.metadata()) }
    }
}

impl<'a> StoredChunks<'a> {
    /// The chunks at `site` of an array that need not be readable, nor have its `metadata` stored.
    pub fn new(site: &'a Site, metadata: &'a ArrayMetadata) -> Self {
        Self {
            store: site.store(),
            metadata,
            prefix: metadata.format().chunk_prefix(site.path()),
            cell_counts: metadata.grid().cell_counts().to_vec(),
            search: Search::NotBegun,
            found: VecDeque::new(),
            array: None,
            is_naming_checked: false,
        }
    }

    /// Looks in a grid of so many cells along each axis, in place of the array's own.
    pub fn within(self, cell_counts: &[u64]) -> Self {
        Self { cell_counts: cell_counts.to_vec(), ..self }
    }

    /// The next chunk, without blocking.
    pub async fn next_chunk(&mut self) -> Result<Option<StoredChunk>> {
        while self.found.is_empty() && !matches!(self.search, Search::Ended) {
            self.find_batch().await.inspect_err(|_| self.search = Search::Ended)?;
        }
        if self.found.is_empty()
            && let Some(array) = self.array.take()
        {
            array.check_current(&[]).await?;
        }
        Ok(self.found.pop_front())
    }

    /// The cell of the next chunk. In a store that lists, that spares asking for its size.
    pub async fn next_cell(&mut self) -> Result<Option<Vec<u64>>> {
        if self.found.is_empty()
            && self.store.capabilities().can_list()
            && let Some((cell, _)) = self.next_candidate().await?
        {
            return Ok(Some(cell));
        }
        Ok(self.next_chunk().await?.map(|chunk| chunk.cell))
    }

    /// All the chunks that are left, without blocking.
    pub async fn all_chunks(mut self) -> Result<Vec<StoredChunk>> {
        let mut chunks = Vec::new();
        while let Some(chunk) = self.next_chunk().await? {
            chunks.push(chunk);
        }
        Ok(chunks)
    }

    /// Their cells alone.
    pub async fn all_cells(mut self) -> Result<Vec<Vec<u64>>> {
        let mut cells = Vec::new();
        while let Some(cell) = self.next_cell().await? {
            cells.push(cell);
        }
        Ok(cells)
    }

    async fn find_batch(&mut self) -> Result<()> {
        let mut batch = Vec::new();
        while batch.len() < BATCH_LENGTH
            && let Some(candidate) = self.next_candidate().await?
        {
            batch.push(candidate);
        }
        let (store, metadata, prefix) = (self.store, self.metadata, &self.prefix);
        let unmeasured: Vec<_> = batch.iter_mut().filter(|(_, size)| size.is_none()).collect();
        let parallel = store.parallel(SIZE_COST * unmeasured.len() as u64);
        let measure = parallel.for_each(unmeasured, |(cell, size)| async move {
            let mut key = prefix.clone();
            metadata.write_chunk_key(cell, &mut key);
            *size = store.size(&key).await?;
            Ok::<_, Error>(())
        });
        measure.await?;
        let stored = |(cell, size): (_, Option<u64>)| Some(StoredChunk { cell, size: size? });
        self.found.extend(batch.into_iter().filter_map(stored));
        Ok(())
    }

    /// The next cell that may be stored, with its size if the listing has that.
    async fn next_candidate(&mut self) -> Result<Option<(Vec<u64>, Option<u64>)>> {
        loop {
            match &mut self.search {
                Search::NotBegun => {
                    self.search = self.begin()?;
                    if let Search::Trying(_) = self.search {
                        self.check_naming().await?;
                    }
                }
                Search::Listing(keys) => {
                    let Some(entry) = keys.next_entry().await.transpose()? else { break };
                    let name = entry.key().strip_prefix(&self.prefix);
                    if name.is_some_and(|name| self.metadata.parse_misnamed_key(name).is_some()) {
                        self.check_naming().await?;
                    }
                    if let Some(cell) = name.and_then(|name| self.metadata.parse_chunk_key(name))
                        && cell.iter().zip(&self.cell_counts).all(|(at, count)| at < count)
                    {
                        return Ok(Some((cell, entry.size())));
                    }
                }
                Search::Trying(cells) => match cells.next() {
                    Some(cell) => return Ok(Some((cell, None))),
                    None => break,
                },
                Search::Ended => break,
            }
        }
        self.search = Search::Ended;
        Ok(None)
    }

    /// Goes by nested keys from here on, or fails, if chunks are not named as the metadata says.
    async fn check_naming(&mut self) -> Result<()> {
        if let Some(array) = self.array.filter(|_| !self.is_naming_checked) {
            Box::pin(array.check_all_keys()).await?;
            (self.metadata, self.is_naming_checked) = (array.metadata(), true);
        }
        Ok(())
    }

    fn begin(&self) -> Result<Search<'a>> {
        if self.store.capabilities().can_list() {
            return Ok(Search::Listing(self.store.walk(&self.prefix)));
        }
        let count = self.cell_counts.iter().copied().fold(1, u64::saturating_mul);
        if count > MOST_CELLS_TO_TRY {
            let message = format_args!(
                "the store cannot list, and finding the stored chunks would take {count} tries, \
                 past the limit of {MOST_CELLS_TO_TRY}"
            );
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        Ok(Search::Trying(Box::new(combinations(self.cell_counts.clone()))))
    }
}

impl Iterator for StoredChunks<'_> {
    type Item = Result<StoredChunk>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_chunk().block_on().inspect_err(|_| self.array = None).transpose()
    }
}

impl fmt::Debug for StoredChunks<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StoredChunks").field("prefix", &self.prefix).finish_non_exhaustive()
    }
}
