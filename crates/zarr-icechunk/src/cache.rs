//! Keeping what was loaded last, within a bound, and loading each value once for all who want it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use zarr_store::{ErrorKind, PerProcess, Result};

use crate::id::ObjectId;

/// What an entry costs besides its value, so that failures and tiny values are bounded too.
const OVERHEAD: u64 = 1 << 10;

pub(crate) struct Cache<T> {
    capacity: u64,
    footprint: fn(&T) -> u64,
    /// A forked child would wait for ever for a load that its parent had begun.
    state: PerProcess<Mutex<State<T>>>,
}

struct State<T> {
    entries: HashMap<ObjectId, Entry<T>>,
    bytes: u64,
    clock: u64,
}

struct Entry<T> {
    slot: Arc<Slot<T>>,
    /// Zero while it is loading.
    bytes: u64,
    last_used: u64,
}

struct Slot<T> {
    loading: futures_util::lock::Mutex<()>,
    outcome: OnceLock<Result<Arc<T>>>,
}

impl<T> Cache<T> {
    /// It keeps `capacity` bytes, or else the one value that is larger.
    pub(crate) fn new(capacity: u64, footprint: fn(&T) -> u64) -> Self {
        Self { capacity, footprint, state: PerProcess::new() }
    }

    pub(crate) async fn get<F: Future<Output = Result<T>>>(
        &self,
        id: ObjectId,
        load: impl FnOnce() -> F,
    ) -> Result<Arc<T>> {
        let slot = self.state().slot(id);
        if let Some(outcome) = slot.outcome.get() {
            return outcome.clone();
        }
        let _turn = slot.loading.lock().await;
        if let Some(outcome) = slot.outcome.get() {
            return outcome.clone();
        }
        let outcome = load().await.map(Arc::new);
        match &outcome {
            // Those who have waited fail too, and the next to come tries again.
            Err(error) if error.kind() != ErrorKind::Damaged => {
                self.state().entries.remove(&id);
            }
            _ => {
                let bytes = OVERHEAD + outcome.as_deref().map_or(0, self.footprint);
                self.state().admit(id, bytes, self.capacity);
            }
        }
        slot.outcome.get_or_init(|| outcome).clone()
    }

    fn state(&self) -> MutexGuard<'_, State<T>> {
        let empty = || Mutex::new(State { entries: HashMap::new(), bytes: 0, clock: 0 });
        self.state.get_or_init(empty).lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> State<T> {
    fn slot(&mut self, id: ObjectId) -> Arc<Slot<T>> {
        let entry = self.entries.entry(id).or_insert_with(|| {
            let slot = Slot { loading: Default::default(), outcome: OnceLock::new() };
            Entry { slot: slot.into(), bytes: 0, last_used: 0 }
        });
        self.clock += 1;
        entry.last_used = self.clock;
        entry.slot.clone()
    }

    fn admit(&mut self, id: ObjectId, bytes: u64, capacity: u64) {
        if self.bytes + bytes > capacity {
            let loaded = self.entries.iter().filter(|(_, entry)| entry.bytes > 0);
            let mut by_age: Vec<_> = loaded.map(|(&id, entry)| (entry.last_used, id)).collect();
            by_age.sort_unstable();
            // With room to spare, the next few need no sorting.
            for (_, oldest) in by_age {
                if self.bytes + bytes <= capacity - capacity / 8 {
                    break;
                }
                self.bytes -= self.entries.remove(&oldest).map_or(0, |entry| entry.bytes);
            }
        }
        if let Some(entry) = self.entries.get_mut(&id) {
            entry.bytes = bytes;
            self.bytes += bytes;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use pollster::block_on;
    use zarr_store::{Error, ErrorKind};

    use super::Cache;
    use crate::id::ObjectId;

    #[test]
    fn the_value_that_was_used_longest_ago_makes_way() {
        let (cache, loads) = (Cache::<u64>::new(25 << 20, |&bytes| bytes), RefCell::new(vec![]));
        for number in [1, 2, 1, 3, 1, 2] {
            let load = || async {
                loads.borrow_mut().push(number);
                Ok(10 << 20)
            };
            block_on(cache.get(ObjectId([number; 12]), load)).unwrap();
        }
        assert_eq!(loads.into_inner(), [1, 2, 3, 2]);
    }

    #[test]
    fn only_damage_is_remembered() {
        for (kind, is_remembered) in [(ErrorKind::Io, false), (ErrorKind::Damaged, true)] {
            let (cache, id) = (Cache::<u64>::new(1 << 20, |_| 0), ObjectId([0; 12]));
            block_on(cache.get(id, || async { Err(Error::new(kind, "", "no")) })).unwrap_err();
            assert_eq!(block_on(cache.get(id, || async { Ok(1) })).is_err(), is_remembered);
        }
    }
}
