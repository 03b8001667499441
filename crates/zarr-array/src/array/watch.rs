//! Reading chunks while others may reshape or replace the array.
//!
//! One look at the metadata after a read is not enough then. A replacement that keeps the layout, or
//! two that end in it, look like an edit once they are over. But meanwhile chunks were absent that both
//! arrays have, or held what no array of this layout did.
//!
//! So a chunk counts only if the metadata had passed a check before it was opened, and is the same after.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use tokio::task::coop::unconstrained;

use super::Array;
use super::current::CheckedDocument;
use crate::Result;
use crate::hierarchy::FileIdentity;
use crate::schedule::{BlockOn, lock};
use crate::storage::changes_to;

/// Edits that keep coming must not hold a read up for ever.
const ATTEMPTS: usize = 16;

/// What the chunks of one read are made sure of by.
#[derive(Debug, Default)]
pub(super) struct Watch {
    reach: Vec<u64>,
    local: Mutex<Option<Revision>>,
    remote: Mutex<Option<RemoteCheck>>,
    /// Chunks that come together share a request for the metadata.
    turn: tokio::sync::Mutex<()>,
}

/// What tells one storing of a local array's document from the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Revision {
    File(FileIdentity),
    /// Writes to other documents may count too.
    InProcess(u64),
}

#[derive(Clone, Debug)]
struct RemoteCheck {
    begun: Instant,
    seen: Option<CheckedDocument>,
}

/// The attempts to fetch one chunk.
pub(super) struct Attempts<'a> {
    array: &'a Array,
    before: Option<RemoteCheck>,
    count: usize,
}

impl Array {
    /// Does `read` through a handle that makes sure of each chunk, and checks the metadata at its end.
    pub(super) async fn while_watching<
        T,
        E: From<crate::Error>,
        F: Future<Output = Result<T, E>>,
    >(
        &self,
        reach: &[u64],
        read: impl FnOnce(Self) -> F,
    ) -> Result<T, E> {
        let identity = self.document_identity();
        let first =
            if self.store().is_remote() { Some(self.check_remote(reach).await?) } else { None };
        let seen = first.as_ref().and_then(|first| first.seen.clone());
        let may_change = self.is_checked_as_stored() && self.store().capabilities().can_write();
        let watch = Watch { reach: reach.into(), remote: first.into(), ..Watch::default() };
        let outcome =
            read(Self { watch: may_change.then(|| Arc::new(watch)), ..self.clone() }).await;
        self.explain(outcome, self.check_after_read(identity, seen.as_ref(), reach).await.map(drop))
    }

    /// Whether to look once more for a chunk that was absent.
    pub(super) async fn doubts_absence(&self) -> Result<bool> {
        if self.watch.is_none() || self.last_checked().is_only_consolidated() {
            return Ok(false);
        }
        if self.store().size(&self.node.key()).await?.is_none() {
            self.check_current(&[]).await?;
        }
        Ok(true)
    }

    /// What `open` gives for a chunk of a local store.
    pub(super) fn open_chunk<T>(
        &self,
        open: impl Fn() -> zarr_store::Result<Option<T>>,
    ) -> Result<Option<T>> {
        let open = || match open()? {
            None if self.doubts_absence().block_on()? => Ok(open()?),
            value => Ok(value),
        };
        let Some(watch) = &self.watch else { return open() };
        let mut known = *lock(&watch.local);
        for _ in 1..ATTEMPTS {
            if known.is_none() {
                known = Some(self.revision());
                self.check_current(&watch.reach).block_on()?;
                *lock(&watch.local) = known;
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

    /// Begins to fetch a chunk of a remote store.
    pub(super) fn attempts(&self) -> Attempts<'_> {
        let before = self.watch.as_ref().and_then(|watch| lock(&watch.remote).clone());
        Attempts { array: self, before, count: 0 }
    }

    async fn check_remote(&self, reach: &[u64]) -> Result<RemoteCheck> {
        Ok(RemoteCheck { begun: Instant::now(), seen: self.check_current(reach).await? })
    }
}

impl Attempts<'_> {
    /// Whether the chunk that has just come, and was `stored_by` that moment, is to be fetched again.
    pub(super) async fn doubt(&mut self, stored_by: Option<Instant>) -> Result<bool> {
        let Some((watch, before)) = self.array.watch.as_ref().zip(self.before.take()) else {
            return Ok(false);
        };
        if stored_by.is_some_and(|stored_by| stored_by < before.begun) {
            return Ok(false);
        }
        let after = self.check_from_now(watch).await?;
        self.before = Some(after.clone());
        self.count += 1;
        match before.seen.zip(after.seen).filter(|(before, after)| before.differs_from(after)) {
            None => Ok(false),
            Some(_) if self.count < ATTEMPTS => Ok(true),
            // Appends and edits of attributes may come faster than a distant reader can look twice.
            Some((before, after)) if after.may_be_edit_of(&before) => Ok(false),
            Some(_) => Err(self.array.changed("has been changed again and again")),
        }
    }

    async fn check_from_now(&self, watch: &Watch) -> Result<RemoteCheck> {
        let now = Instant::now();
        let _turn = unconstrained(watch.turn.lock()).await;
        if let Some(shared) = lock(&watch.remote).clone().filter(|check| check.begun > now) {
            return Ok(shared);
        }
        let check = self.array.check_remote(&watch.reach).await?;
        *lock(&watch.remote) = Some(check.clone());
        Ok(check)
    }
}
