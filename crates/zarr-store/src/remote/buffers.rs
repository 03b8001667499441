//! Memory for response bodies, used again once a body is dropped.
//!
//! An allocator gives freed buffers of a chunk's size back to the system, and faulting their pages in
//! again costs more than receiving the bytes.

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, Weak};

use crate::Bytes;

const STEP: usize = 32 << 10;
const WORTH_KEEPING: RangeInclusive<usize> = 2 * STEP..=8 << 20;
const KEPT_BYTES: usize = 32 << 20;

/// The lock is only ever tried, so a forked child cannot hang on it.
#[derive(Clone, Default)]
pub(super) struct BufferPool(Arc<Mutex<Vec<Vec<u8>>>>);

impl BufferPool {
    /// An empty buffer. If `length` is worth it, it has room for that, and at most a quarter more.
    pub(super) fn take(&self, length: u64) -> Vec<u8> {
        let Some(length) = length.try_into().ok().filter(|length| WORTH_KEEPING.contains(length))
        else {
            return Vec::new();
        };
        let least = length.next_multiple_of(STEP);
        let fits = |buffer: &Vec<u8>| (length..=least + least / 4).contains(&buffer.capacity());
        let kept = self.0.try_lock().ok().and_then(|mut kept| {
            let position = kept.iter().rposition(fits)?;
            Some(kept.remove(position))
        });
        kept.unwrap_or_else(|| Vec::with_capacity(least))
    }

    /// The body in `buffer`, which comes back here when the last part of it is dropped.
    pub(super) fn freeze(&self, mut buffer: Vec<u8>) -> Bytes {
        if !WORTH_KEEPING.contains(&buffer.capacity()) {
            buffer.shrink_to_fit();
            return buffer.into();
        }
        Bytes::from_owner(PooledBuffer { buffer, pool: Arc::downgrade(&self.0) })
    }
}

struct PooledBuffer {
    buffer: Vec<u8>,
    pool: Weak<Mutex<Vec<Vec<u8>>>>,
}

impl AsRef<[u8]> for PooledBuffer {
    fn as_ref(&self) -> &[u8] {
        &self.buffer
    }
}

impl Drop for PooledBuffer {
    fn drop(&mut self) {
        let Some(pool) = self.pool.upgrade() else { return };
        let Ok(mut kept) = pool.try_lock() else { return };
        self.buffer.clear();
        kept.push(std::mem::take(&mut self.buffer));
        while kept.iter().map(Vec::capacity).sum::<usize>() > KEPT_BYTES {
            kept.remove(0);
        }
    }
}

#[test]
fn a_buffer_comes_back_empty_once_its_last_part_is_dropped() {
    let buffers = BufferPool::default();
    let mut buffer = buffers.take(100_000);
    buffer.resize(100_000, 7);
    let (address, part) = (buffer.as_ptr(), buffers.freeze(buffer).slice(5..8));
    let meanwhile = buffers.take(100_000);
    assert_ne!(meanwhile.as_ptr(), address);
    assert_eq!(part, [7; 3][..]);

    drop(part);
    let again = buffers.take(110_000);
    assert_eq!((again.as_ptr(), again.len()), (address, 0));
}
