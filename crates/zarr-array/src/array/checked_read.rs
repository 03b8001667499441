//! A read with its checks of the metadata: first the quick way, and once more under a watch if need be.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use zarr_codecs::Target;

use super::Array;
use super::remote::Found;
use crate::Result;
use crate::schedule::lock;

/// A read of up to this size finds out only at its end that the metadata has been edited since the last.
const CHEAP_TO_REPEAT_BYTES: u64 = 1 << 20;
/// A read that goes on for longer than this after its check of the metadata checks again.
const CHECK_HOLDS: Duration = Duration::from_millis(500);

impl Array {
    pub(super) async fn read_from_store(&self, targets: &mut [Target<'_>]) -> Result<()> {
        if !self.checks_reads() {
            return self.read_chunks(targets).await;
        }
        if self.read_unless_rewritten(targets).await? {
            return Ok(());
        }
        let reach = self.reach_of_all(targets);
        let read = |array: Self| async move { array.read_chunks(targets).await };
        Box::pin(self.while_watching(&reach, read)).await
    }

    /// The quick way, which holds only if the document is known to have stayed as it was meanwhile.
    async fn read_unless_rewritten(&self, targets: &mut [Target<'_>]) -> Result<bool> {
        if !self.store().is_remote() {
            return self.read_local_unless_rewritten(targets).await;
        }
        if let Some(gaps) = self.naming.gaps_so_far() {
            let is_unchanged = self.fetch_if_current(targets).await?;
            if !self.has_missed_chunks(gaps, targets).await? {
                return Ok(is_unchanged);
            }
        }
        self.fetch_if_current(targets).await
    }

    async fn read_local_unless_rewritten(&self, targets: &mut [Target<'_>]) -> Result<bool> {
        let mut passed = self.passed_version();
        if passed.is_none() || self.bytes_wanted(targets) > CHEAP_TO_REPEAT_BYTES {
            self.note_if_passing(self.document_version().await).await;
            passed = self.passed_version();
        }
        if passed.is_some() {
            let outcome = self.read_chunks(targets).await;
            if self.document_version().await == passed {
                return outcome.map(|()| true);
            }
            self.note_if_passing(None).await;
            return Ok(false);
        }
        let before @ Some(_) = self.document_identity() else { return Ok(false) };
        let outcome = self.read_chunks(targets).await;
        let checked = self.check_after_read(before, None, &self.reach_of_all(targets)).await;
        let is_same_file = matches!(checked, Ok(true));
        self.explain(outcome, checked.map(drop)).map(|()| is_same_file)
    }

    /// The checks go out with the first and the last requests, and so take no round trip of their own.
    /// They vouch for the chunks that are older than the read. If any is not, another check follows.
    ///
    /// It tells whether the document stayed as it was meanwhile, as far as that matters.
    async fn fetch_if_current(&self, targets: &mut [Target<'_>]) -> Result<bool> {
        let (known, begun) = (&self.last_checked(), Instant::now());
        let can_write = self.store().capabilities().can_write();
        let (reach, chunks) = (&self.reach_of_all(targets), self.split_all(targets, 1));
        let has_last_check = chunks.len() > self.config().requests_in_flight();
        let (is_edited, has_new) = (&AtomicBool::new(false), &AtomicBool::new(false));
        let chunks = chunks.take_while(|_| !is_edited.load(Relaxed));
        let steps =
            [None].into_iter().chain(chunks.map(Some)).chain(has_last_check.then_some(None));
        let checks = &Mutex::new(Vec::new());
        let outcome = self.store().parallel(u64::MAX).for_each(steps, |step| async move {
            let Some((cell, target)) = step else {
                let (sent, seen) = (Instant::now(), self.check_current(reach).await?);
                let mut checks = lock(checks);
                // The chunks that were asked for meanwhile may have come before the edit.
                let differs = seen
                    .as_ref()
                    .is_some_and(|it| !it.is_older_than(begun) && known.differs_from(it));
                is_edited.fetch_or(can_write && checks.is_empty() && differs, Relaxed);
                checks.push((sent, seen));
                return Ok(());
            };
            let is_new = match self.fetch_chunk(cell, target).await? {
                Found::Nothing => true,
                Found::Chunk(stored_by) => stored_by.map_or(can_write, |moment| moment >= begun),
            };
            has_new.fetch_or(is_new, Relaxed);
            Ok(())
        });
        let outcome = outcome.await;
        if is_edited.load(Relaxed) {
            return Ok(false);
        }
        let mut checks = std::mem::take(&mut *lock(checks));
        checks.sort_by_key(|(sent, _)| *sent);
        let first = checks.first().and_then(|(_, seen)| seen.as_ref());
        let has_new = has_new.load(Relaxed);
        let last = match checks.last() {
            Some((sent, last)) if outcome.is_ok() && !has_new && sent.elapsed() < CHECK_HOLDS => {
                self.check_not_stored_again(first, last.as_ref()).map(|()| last.clone())
            }
            _ => self.check_current_since(reach, first).await,
        };
        let is_rewritten = match (first, &last) {
            (Some(first), Ok(Some(last))) => can_write && has_new && first.differs_from(last),
            _ => false,
        };
        self.explain(outcome, last.map(drop)).map(|()| !is_rewritten)
    }
}
