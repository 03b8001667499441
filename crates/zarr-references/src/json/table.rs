//! Millions of keys and their values, in few allocations.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::OnceLock;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

/// A map from keys to values that can also be gone through in order.
pub(super) struct Table<V> {
    /// Every key, end to end.
    keys: String,
    /// Where each key ends, and its value.
    rows: Vec<(usize, V)>,
    /// Each row's hash and number. With the hash at hand, growing reads no key.
    index: HashTable<(u32, u32)>,
    hasher: RandomState,
    /// The numbers of the rows, by key. To read a chunk takes no listing, and so no sorting.
    order: OnceLock<Vec<u32>>,
}

impl<V> Default for Table<V> {
    fn default() -> Self {
        let (keys, rows, index, hasher, order) = Default::default();
        Self { keys, rows, index, hasher, order }
    }
}

impl<V> Table<V> {
    /// The most rows.
    pub(super) const CAPACITY: usize = u32::MAX as usize;

    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    /// A later value replaces an earlier one. There must be room.
    pub(super) fn insert(&mut self, key: &str, value: V) {
        let hash = self.hasher.hash_one(key) as u32;
        let Self { keys, rows, index, .. } = self;
        let is_same = |&(own, row): &(u32, u32)| own == hash && keys[span(rows, row)] == *key;
        match index.entry(widened(hash), is_same, |&(hash, _)| widened(hash)) {
            Entry::Occupied(found) => rows[found.get().1 as usize].1 = value,
            Entry::Vacant(place) => {
                place.insert((hash, rows.len() as u32));
                keys.push_str(key);
                rows.push((keys.len(), value));
            }
        }
    }

    pub(super) fn get(&self, key: &str) -> Option<&V> {
        let hash = self.hasher.hash_one(key) as u32;
        let is_same = |&(own, row): &(u32, u32)| own == hash && self.row(row).0 == key;
        self.index.find(widened(hash), is_same).map(|&(_, row)| self.row(row).1)
    }

    /// In the order of insertion.
    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, &V)> {
        (0..self.rows.len() as u32).map(|row| self.row(row))
    }

    /// The positions, in order of key, of the keys that start with `prefix`.
    pub(super) fn positions_under(&self, prefix: &str) -> Range<usize> {
        let order = self.order();
        let start = order.partition_point(|&row| self.row(row).0 < prefix);
        start..start + order[start..].partition_point(|&row| self.row(row).0.starts_with(prefix))
    }

    pub(super) fn at_position(&self, position: usize) -> (&str, &V) {
        self.row(self.order()[position])
    }

    fn order(&self) -> &[u32] {
        self.order.get_or_init(|| {
            let mut order: Vec<_> = (0..self.rows.len() as u32).collect();
            order.sort_by_key(|&row| self.row(row).0);
            order
        })
    }

    fn row(&self, row: u32) -> (&str, &V) {
        (&self.keys[span(&self.rows, row)], &self.rows[row as usize].1)
    }
}

fn span<V>(rows: &[(usize, V)], row: u32) -> Range<usize> {
    row.checked_sub(1).map_or(0, |before| rows[before as usize].0)..rows[row as usize].0
}

/// The table uses both ends of a hash.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
