//! The decoded chunks that were read last.

use std::fs::Metadata;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use lru::LruCache;
use zarr_codecs::Elements;
use zarr_store::PerProcess;

use crate::schedule::lock;

/// About what an entry takes besides its elements.
const ENTRY_BYTES: u64 = 256;

/// Which elements an entry has.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct ChunkId {
    pub(crate) store: u64,
    /// A hash of the metadata that the chunk was decoded by.
    pub(crate) metadata: u128,
    pub(crate) key: String,
    pub(crate) extent: Vec<Range<u64>>,
}

/// What is another once a chunk has been written. It is taken before the chunk is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    changes: u64,
    file: Option<(u64, u64, Option<SystemTime>)>,
    /// Whether the file is so new that another write could leave it with the same time.
    is_recent: bool,
}

impl Stamp {
    /// From a count of this process's `changes` to the chunk, and its `file` if it has one.
    pub(crate) fn new(changes: u64, file: Option<Metadata>) -> Self {
        #[cfg(unix)]
        let number = std::os::unix::fs::MetadataExt::ino;
        #[cfg(not(unix))]
        let number = |_: &Metadata| 0;
        let file = file.map(|file| (number(&file), file.len(), file.modified().ok()));
        Self { changes, file, is_recent: file.and_then(|(.., time)| time).is_some_and(is_recent) }
    }
}

/// Whether the clock of the file system that gave this `time` may not have ticked since.
fn is_recent(time: SystemTime) -> bool {
    let has_fraction = time.duration_since(UNIX_EPOCH).is_ok_and(|it| it.subsec_nanos() != 0);
    let tick = Duration::from_millis(if has_fraction { 20 } else { 2000 });
    time.elapsed().unwrap_or_else(|ahead| ahead.duration()) < tick
}

#[derive(Debug)]
pub(crate) struct ChunkCache {
    capacity: u64,
    contents: PerProcess<Mutex<Contents>>,
}

struct Contents {
    entries: LruCache<ChunkId, Entry>,
    bytes: u64,
}

struct Entry {
    stamp: Stamp,
    elements: Arc<Elements>,
    bytes: u64,
}

impl ChunkCache {
    pub(crate) fn new(capacity: u64) -> Self {
        Self { capacity, contents: PerProcess::new() }
    }

    pub(crate) fn capacity(&self) -> u64 {
        self.capacity
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        let empty = || Mutex::new(Contents { entries: LruCache::unbounded(), bytes: 0 });
        lock(self.contents.get_or_init(empty))
    }

    pub(crate) fn get(&self, id: &ChunkId, stamp: Stamp) -> Option<Arc<Elements>> {
        let mut contents = self.contents();
        let entry = contents.entries.get(id)?;
        (entry.stamp == stamp).then(|| entry.elements.clone())
    }

    pub(crate) fn insert(&self, id: ChunkId, stamp: Stamp, elements: Arc<Elements>) {
        if stamp.is_recent {
            return;
        }
        // An element whose length varies also has a slot and a length.
        let view = elements.view();
        let overhead = if view.bytes().is_empty() { 12 * view.len() as u64 } else { 0 };
        let bytes = view.byte_count() + overhead + ENTRY_BYTES;
        let mut contents = self.contents();
        let replaced = contents.entries.put(id, Entry { stamp, elements, bytes });
        contents.bytes = contents.bytes + bytes - replaced.map_or(0, |old| old.bytes);
        while contents.bytes > self.capacity
            && let Some((_, oldest)) = contents.entries.pop_lru()
        {
            contents.bytes -= oldest.bytes;
        }
    }
}
