//! Reading chunks while others may reshape or replace the array.
//!
//! One look at the metadata after a read is not enough then. A replacement that keeps the layout, or
//! two that end in it, look like an edit once they are over. But meanwhile chunks were absent that both
//! arrays have, or held what no array of this layout did.

use std::sync::{Arc, Mutex};

use super::Array;
use crate::Result;
use crate::hierarchy::FileIdentity;
use crate::schedule::{BlockOn, lock};
use crate::storage::{StoredValue, changes_to};

/// Writes to other documents may count as revisions too, and must not hold a read up for ever.
const ATTEMPTS: usize = 16;

/// How a read makes sure of each chunk.
#[derive(Clone, Debug)]
pub(super) enum Watch {
    Nothing,
    /// A chunk counts as absent only if it still is after a look at the metadata.
    AbsentChunks,
    /// Besides, each chunk is opened under a revision of the metadata that has passed its check.
    AllChunks {
        reach: Arc<[u64]>,
        checked: Arc<Mutex<Option<Revision>>>,
    },
}

/// What tells one storing of a local array's document from the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Revision {
    File(FileIdentity),
    InProcess(u64),
}

impl Array {
    pub(super) fn watching_absent_chunks(&self) -> Self {
        self.watching(Watch::AbsentChunks)
    }

    /// In a remote store, that would take a request for each chunk, and only absent ones get it.
    pub(super) fn watching_all_chunks(&self, reach: &[u64]) -> Self {
        self.watching(Watch::AllChunks { reach: reach.into(), checked: Arc::default() })
    }

    fn watching(&self, watch: Watch) -> Self {
        let may_change = self.is_checked_as_stored() && self.store().capabilities().can_write();
        Self { watch: if may_change { watch } else { Watch::Nothing }, ..self.clone() }
    }

    /// Whether to look once more for a chunk that was absent.
    pub(super) async fn doubts_absence(&self) -> Result<bool> {
        if matches!(self.watch, Watch::Nothing) || self.last_checked().is_only_consolidated() {
            return Ok(false);
        }
        if self.store().size(&self.node.key()).await?.is_none() {
            self.check_current(&[]).await?;
        }
        Ok(true)
    }

    /// Opens a chunk of a local store.
    pub(super) fn open_chunk(&self, key: &str) -> Result<Option<StoredValue>> {
        let open = || match self.store().open(key).block_on()? {
            None if self.doubts_absence().block_on()? => Ok(self.store().open(key).block_on()?),
            value => Ok(value),
        };
        let Watch::AllChunks { reach, checked } = &self.watch else { return open() };
        let mut known = *lock(checked);
        for _ in 1..ATTEMPTS {
            if known.is_none() {
                known = Some(self.revision());
                self.check_current(reach).block_on()?;
                *lock(checked) = known;
            }
            let value = open();
            if known.take() == Some(self.revision()) {
                return value;
            }
        }
        open()
    }

    fn revision(&self) -> Revision {
        let in_process = || Revision::InProcess(changes_to(&self.node.key()));
        self.document_identity().map_or_else(in_process, Revision::File)
    }
}
