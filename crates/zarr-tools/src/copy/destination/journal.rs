//! The file that marks an unfinished copy, and says how far it has got.

use std::hash::{BuildHasher, RandomState};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use zarr_array::hierarchy::{OwnedKeys, Site};
use zarr_array::schedule::BlockOn;
use zarr_array::{Error, ErrorKind, Result};

use super::disk;
use crate::copy::job::Job;
use crate::copy::source::SourceState;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Journal {
    pub(super) job: String,
    /// It stays the same when the copy is resumed, and changes when it is started again.
    #[serde(default)]
    attempt: u64,
    #[serde(default)]
    pub(super) source: SourceState,
    /// Whether the copy is built in the work folder, because an old store is in its place.
    pub(super) is_staged: bool,
    pub(super) phase: Phase,
    /// Whether all that has been written is safe from a power cut.
    #[serde(default)]
    pub(super) is_synced: bool,
    /// The [`disk::boot_id`] under which the first unsynced write was made.
    pub(super) boot_id: Option<String>,
    /// The mode of the copy's folder, if that is shut to others until the copy is whole.
    pub(super) root_mode: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Phase {
    /// Deleting what another job has left.
    Discarding,
    Copying,
    /// The staged copy is whole, and the old store is being deleted.
    Clearing,
    /// The staged copy is being copied to where the old store was.
    Moving,
    /// The copy is in its place, and the staged one is being deleted.
    Tidying,
}

impl Journal {
    pub(super) fn new(job: &Job, is_staged: bool, phase: Phase) -> Self {
        let attempt = RandomState::new().hash_one(SystemTime::now());
        Self {
            job: job.id.clone(),
            attempt,
            source: job.source.state.clone(),
            is_staged,
            phase,
            ..Self::void()
        }
    }

    /// One that is no job's, so that what it marks can only be discarded.
    fn void() -> Self {
        Self {
            job: String::new(),
            attempt: 0,
            source: SourceState::default(),
            is_staged: false,
            phase: Phase::Discarding,
            is_synced: true,
            boot_id: None,
            root_mode: None,
        }
    }

    /// The journal at `site`. A power cut may leave it empty, and a killed deletion has none.
    pub(super) async fn read(site: &Site) -> Result<Option<Self>> {
        Ok(match site.store().get(&site.path().key(OwnedKeys::JOURNAL)).await? {
            Some(bytes) => Some(serde_json::from_slice(&bytes).unwrap_or_else(|_| Self::void())),
            None => {
                site.store().size(&site.path().key(OwnedKeys::RECORD)).await?.map(|_| Self::void())
            }
        })
    }

    pub(super) fn save(&self, site: &Site) -> Result<()> {
        let bytes = serde_json::to_vec(self).map_err(Error::usage)?;
        Ok(site.store().put(&site.path().key(OwnedKeys::JOURNAL), &bytes).block_on()?)
    }

    /// Refuses to go on if the journal at `site` is no longer of this attempt and phase.
    pub(super) async fn check_current(&self, site: &Site) -> Result<()> {
        let state = |journal: &Self| (journal.job.clone(), journal.attempt, journal.phase);
        if Self::read(site).await?.is_some_and(|now| state(&now) == state(self)) {
            return Ok(());
        }
        let message = "this copy has ended, or another has taken over the destination";
        Err(Error::new(ErrorKind::AlreadyExists, message))
    }

    /// Whether a power cut may have taken some of what has been written.
    pub(super) fn may_have_lost_writes(&self) -> bool {
        !self.is_synced && (self.boot_id.is_none() || self.boot_id != disk::boot_id())
    }
}
