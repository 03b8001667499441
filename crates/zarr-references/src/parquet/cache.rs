//! The records that were used last.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_lock::OnceCell;
use zarr_store::{PerProcess, Result};

use super::record::Record;

/// Past this much, the half that was used least lately is dropped.
const CACHE_BYTES: u64 = 128 << 20;

/// The numbers of an array, and of one of its records.
pub(super) type RecordId = (usize, u64);

#[derive(Default)]
pub(super) struct Cache(PerProcess<Mutex<Slots>>);

#[derive(Default)]
struct Slots {
    by_id: HashMap<RecordId, Slot>,
    clock: u64,
    bytes: u64,
}

#[derive(Default)]
struct Slot {
    record: Arc<OnceCell<Arc<Record>>>,
    last_use: u64,
}

impl Cache {
    /// Those who want a record at the same time wait for one `load`.
    pub(super) async fn get(
        &self,
        id: RecordId,
        load: impl Future<Output = Result<Record>>,
    ) -> Result<Arc<Record>> {
        let cell = {
            let slots = &mut *self.slots();
            slots.clock += 1;
            let slot = slots.by_id.entry(id).or_default();
            slot.last_use = slots.clock;
            slot.record.clone()
        };
        let load = || async {
            let record = load.await?;
            self.slots().make_room(record.bytes());
            Ok(Arc::new(record))
        };
        cell.get_or_try_init(load).await.cloned()
    }

    fn slots(&self) -> MutexGuard<'_, Slots> {
        self.0.get_or_init(Mutex::default).lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Slots {
    fn make_room(&mut self, bytes: u64) {
        self.bytes += bytes;
        if self.bytes <= CACHE_BYTES {
            return;
        }
        let loaded = self
            .by_id
            .iter()
            .filter_map(|(id, slot)| Some((slot.last_use, *id, slot.record.get()?.bytes())));
        let mut loaded: Vec<_> = loaded.collect();
        loaded.sort_unstable();
        for (_, id, bytes) in loaded {
            if self.bytes > CACHE_BYTES / 2 {
                self.by_id.remove(&id);
                self.bytes -= bytes;
            }
        }
    }
}
