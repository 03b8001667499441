//! Listing the keys of a JSON file, of which `gen` may give billions.

use std::ops::Range;
use std::sync::Arc;

use zarr_store::{Entry, Listing, Page, Result, StoreFuture, key};

use super::set::{Set, Value};
use crate::common::{Level, too_large};

/// The most keys of `gen` that are listed, or otherwise gone through.
const MOST_LISTED: u64 = 1 << 24;
const PAGE_KEYS: usize = 1 << 12;

impl Set {
    pub(super) fn list(&self, folder: &str) -> Result<Listing> {
        let (mut level, mut positions) = (Level::new(folder), self.table.positions_under(folder));
        while let Some(position) = positions.next() {
            let Some(entry) = self.listed(position) else { continue };
            match level.add_folder_of(entry.key()) {
                Some(below) => positions.start = self.table.positions_under(below).end,
                None => level.add(entry),
            }
        }
        let mut generators = self.generators_under(folder);
        generators.retain(|&it| level.add_folder_of(self.generators[it].key_start()).is_none());
        self.check_listable(folder, &generators)?;
        for generator in generators {
            let numbers = 0..self.generators[generator].count();
            self.generated(folder, generator, numbers).for_each(|entry| level.add(entry));
        }
        Ok(level.finish())
    }

    /// The keys of the table at `positions`, and then those of the lazy generators.
    pub(super) fn walk(self: Arc<Self>, folder: String, positions: Range<usize>) -> Page {
        let end = positions.end.min(positions.start + PAGE_KEYS);
        let page = Page::new((positions.start..end).filter_map(|it| self.listed(it)).collect());
        if end < positions.end {
            return page
                .with_next(Box::pin(async move { Ok(self.walk(folder, end..positions.end)) }));
        }
        let generators = self.generators_under(&folder);
        page.with_next(self.walk_generated(folder, generators, 0))
    }

    /// Goes on from the combination `start` of the last of `generators`.
    fn walk_generated(
        self: Arc<Self>,
        folder: String,
        mut generators: Vec<usize>,
        start: u64,
    ) -> StoreFuture<'static, Page> {
        Box::pin(async move {
            let Some(&generator) = generators.last() else { return Ok(Page::new(Vec::new())) };
            // Whoever wants only a sample of the keys gets one.
            if start > 0 {
                self.check_listable(&folder, &generators)?;
            }
            let count = self.generators[generator].count();
            let end = count.min(start + PAGE_KEYS as u64);
            let page = Page::new(self.generated(&folder, generator, start..end).collect());
            generators.pop_if(|_| end == count);
            Ok(page.with_next(self.walk_generated(folder, generators, end % count)))
        })
    }

    /// The key at `position` in the table, unless it is malformed or a generator has replaced it.
    fn listed(&self, position: usize) -> Option<Entry> {
        let (key, &value) = self.table.at_position(position);
        let is_own = key::check(key).is_ok() && self.lazy_value(key).is_none();
        is_own.then(|| Entry::new(key, self.size(value)))
    }

    fn generated(
        &self,
        folder: &str,
        generator: usize,
        numbers: Range<u64>,
    ) -> impl Iterator<Item = Entry> {
        numbers.filter_map(move |number| {
            let key = self.generators[generator].key(number, &self.templates).ok()?;
            let value = self.lazy_value(&key).filter(|_| key.starts_with(folder))?;
            let is_own =
                matches!(value, Value::Generated { generator: own, .. } if own == generator);
            is_own.then(|| Entry::new(key, self.size(value)))
        })
    }

    /// The lazy generators that may have keys under `folder`.
    fn generators_under(&self, folder: &str) -> Vec<usize> {
        let may_have = |&generator: &usize| {
            let start = self.generators[generator].key_start();
            // What follows the start is a number.
            let is_number = |rest: &str| rest.starts_with(|c: char| c == '-' || c.is_ascii_digit());
            start.starts_with(folder) || folder.strip_prefix(start).is_some_and(is_number)
        };
        self.lazy.iter().copied().filter(may_have).collect()
    }

    pub(super) fn check_listable(&self, folder: &str, generators: &[usize]) -> Result<()> {
        let counts = generators.iter().map(|&generator| self.generators[generator].count());
        match counts.fold(0, u64::saturating_add) {
            ..=MOST_LISTED => Ok(()),
            count => {
                let message =
                    format!("gen gives {count} keys, past the limit of {MOST_LISTED} to list");
                Err(too_large(folder, message))
            }
        }
    }
}
