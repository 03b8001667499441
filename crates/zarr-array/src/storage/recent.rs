//! The values that were used last, within a number of bytes.

use std::collections::HashMap;

/// About what an entry takes besides its key and value.
const ENTRY_BYTES: u64 = 160;

/// Entries that are used move to `newer`. When that has half of the room, it replaces `older`.
pub(super) struct Recent<T> {
    /// Each value with the bytes of its entry.
    newer: HashMap<String, (T, u64)>,
    newer_bytes: u64,
    older: HashMap<String, (T, u64)>,
}

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self { newer: HashMap::new(), newer_bytes: 0, older: HashMap::new() }
    }
}

impl<T> Recent<T> {
    pub(super) fn get(&mut self, key: &str, room: u64) -> Option<&T> {
        if let Some((value, weight)) = self.older.remove(key) {
            self.add(key, value, weight, room);
        }
        self.newer.get(key).map(|(value, _)| value)
    }

    pub(super) fn insert(&mut self, key: &str, value: T, bytes: u64, room: u64) {
        self.remove(key);
        self.add(key, value, weight(key, bytes), room);
    }

    fn add(&mut self, key: &str, value: T, weight: u64, room: u64) {
        if weight > room / 2 {
            return;
        }
        if self.newer_bytes + weight > room / 2 {
            (self.older, self.newer_bytes) = (std::mem::take(&mut self.newer), 0);
        }
        self.newer_bytes += weight;
        self.newer.insert(key.to_owned(), (value, weight));
    }

    pub(super) fn remove(&mut self, key: &str) {
        self.older.remove(key);
        self.newer_bytes -= self.newer.remove(key).map_or(0, |(_, weight)| weight);
    }
}

/// Whether `room` is enough to keep a value of so many `bytes`.
pub(super) fn can_keep(key: &str, bytes: u64, room: u64) -> bool {
    weight(key, bytes) <= room / 2
}

fn weight(key: &str, bytes: u64) -> u64 {
    bytes.saturating_add(key.len() as u64 + ENTRY_BYTES)
}
