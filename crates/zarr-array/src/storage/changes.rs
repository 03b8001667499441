//! Counting this process's writes, so that what was read before one is not served after it.
//!
//! One value may be reached through several stores, each with another start to its key. So keys are
//! told apart by their last name alone, and a count may also grow for a write to another value.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use xxhash_rust::xxh3::xxh3_64;

static COUNTS: [AtomicU64; 1024] = [const { AtomicU64::new(0) }; 1024];

fn count_of(key: &str) -> &'static AtomicU64 {
    let name = key.rsplit_once('/').map_or(key, |(_, name)| name);
    &COUNTS[xxh3_64(name.as_bytes()) as usize % COUNTS.len()]
}

/// A number that has grown by the time that any write to `key` returns.
pub(crate) fn changes_to(key: &str) -> u64 {
    count_of(key).load(SeqCst)
}

pub(super) fn note_change(key: &str) {
    count_of(key).fetch_add(1, SeqCst);
}

pub(super) fn note_change_to_all() {
    COUNTS.iter().for_each(|count| _ = count.fetch_add(1, SeqCst));
}
