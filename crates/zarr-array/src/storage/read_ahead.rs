//! Going through a large remote value from its start to its end.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, Mutex};

use zarr_store::{Blob, Bytes, Result};

use super::StoredValue;
use crate::schedule::{BlockOn, lock, runtime};

/// How much one request fetches.
const BLOCK_BYTES: u64 = 4 << 20;

/// Whichever thread wants a block first waits for its request.
type Block = LazyLock<Result<Bytes>, Box<dyn FnOnce() -> Result<Bytes> + Send>>;

struct ReadAhead {
    value: StoredValue,
    /// How many blocks are kept, and on their way.
    count: u64,
    blocks: Mutex<BTreeMap<u64, Arc<Block>>>,
}

impl StoredValue {
    /// The value for a reader that blocks and goes forward, with up to so many `bytes` fetched
    /// before they are wanted.
    pub fn reading_ahead(self, bytes: u64) -> Box<dyn Blob> {
        match bytes / BLOCK_BYTES {
            count @ 4.. if self.is_remote() => {
                Box::new(ReadAhead { value: self, count, blocks: Mutex::default() })
            }
            _ => Box::new(self),
        }
    }
}

impl ReadAhead {
    fn block(&self, number: u64) -> Arc<Block> {
        // Threads that share the reading are a little apart.
        let first = number.saturating_sub(self.count / 4);
        let end = (first + self.count).min(self.size().div_ceil(BLOCK_BYTES));
        let mut blocks = lock(&self.blocks);

        for ahead in number..end {
            blocks.entry(ahead).or_insert_with(|| {
                let (value, start) = (self.value.clone(), ahead * BLOCK_BYTES);
                let range = start..value.size().min(start + BLOCK_BYTES);
                let request = runtime::spawn(async move { value.read(range).await });
                Arc::new(LazyLock::new(Box::new(|| request.block_on())))
            });
        }
        // A block goes only to make room, since a thread that lags may yet want it.
        while blocks.len() as u64 > self.count + self.count / 4 {
            let is_behind = blocks.first_key_value().is_some_and(|(&kept, _)| kept < first);
            _ = if is_behind { blocks.pop_first() } else { blocks.pop_last() };
        }
        blocks[&number].clone()
    }
}

impl Blob for ReadAhead {
    fn size(&self) -> u64 {
        self.value.size()
    }

    fn read_at(&self, mut offset: u64, mut into: &mut [u8]) -> Result<()> {
        if offset.saturating_add(into.len() as u64) > self.size() {
            return self.value.read_at(offset, into);
        }
        while !into.is_empty() {
            let block = (**self.block(offset / BLOCK_BYTES)).clone()?;
            let rest = &block[(offset % BLOCK_BYTES) as usize..];
            let part = into.split_off_mut(..rest.len().min(into.len())).unwrap_or_default();
            part.copy_from_slice(&rest[..part.len()]);
            offset += part.len() as u64;
        }
        Ok(())
    }
}
