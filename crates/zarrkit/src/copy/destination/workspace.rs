//! A copy under way in any store, with no need to rename.
//!
//! Each phase is recorded in the journal before it starts, and can be done again. An array's
//! metadata is written after its chunks and deleted before them, so none ever opens with some missing.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use zarr_meta::{GroupMetadata, NodePath};

use super::{Footing, keys};
use crate::copy::job::Job;
use crate::hierarchy::Site;
use crate::{Error, ErrorKind, Node, Result};

const JOURNAL: &str = ".zarrkit-copy.json";
/// The folder for intermediate arrays and a staged copy.
const WORK: &str = ".zarrkit-copy";
pub(super) const OWN_NAMES: [&str; 2] = [JOURNAL, WORK];

pub(in crate::copy) fn is_reserved(name: &str) -> bool {
    OWN_NAMES.contains(&name)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Journal {
    job: String,
    started: SystemTime,
    /// Whether the copy is built in the work folder, because an old store is in its place.
    is_staged: bool,
    phase: Phase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Phase {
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

#[derive(Debug)]
pub(in crate::copy) struct Workspace {
    site: Site,
    journal: Journal,
    is_resumed: bool,
}

impl Workspace {
    /// The unfinished copy at `site`, if there is one.
    pub(super) fn read(site: Site) -> Result<Option<Self>> {
        let Some(bytes) = site.store.get(&site.path.key(JOURNAL))? else { return Ok(None) };
        // A power cut may leave a journal empty. It is then no job's, and can only be discarded.
        let journal = serde_json::from_slice(&bytes).unwrap_or(Journal {
            job: String::new(),
            started: SystemTime::UNIX_EPOCH,
            is_staged: false,
            phase: Phase::Discarding,
        });
        Ok(Some(Self { site, journal, is_resumed: true }))
    }

    /// Starts `job` at `site`. Unless it `is_staged`, anything that is there will be deleted.
    pub(super) fn begin(site: Site, job: &Job, is_staged: bool) -> Result<Self> {
        job.format.check_path(&site.path).map_err(Error::usage)?;
        for group in site.missing_ancestors(job.format)? {
            group.save(GroupMetadata::new(job.format).document())?;
        }
        let is_empty = site.store.list(&site.path.key(""))?.is_empty();
        let phase = if is_empty { Phase::Copying } else { Phase::Discarding };
        let journal = Journal { job: job.id.clone(), started: job.started, is_staged, phase };
        let mut workspace = Self { site, journal, is_resumed: false };
        workspace.enter(phase)?;
        Ok(workspace)
    }

    /// Gives up the unfinished copy at `site`, where a whole store stands.
    pub(super) fn abandon(site: &Site) -> Result<()> {
        Ok(site.store.delete(&site.path.key(JOURNAL))?)
    }

    /// This workspace, rid of what other jobs and killed writes have left in it.
    pub(super) fn cleared(mut self) -> Result<Self> {
        if self.journal.phase == Phase::Discarding {
            keys::erase(&self.work(), &[])?;
            if !self.journal.is_staged {
                keys::erase(&self.site, &OWN_NAMES)?;
            }
            self.enter(Phase::Copying)?;
        }
        keys::sweep(&self.site)?;
        Ok(self)
    }

    pub(super) fn is_for(&self, job: &Job) -> bool {
        self.journal.job == job.id
    }

    /// Refuses to finish a copy with chunks that are newer than those that it began with.
    pub(super) fn check_source(&self, source: &Node) -> Result<()> {
        let footing = Footing::of(source)?.filter(|_| self.is_copying());
        match footing.and_then(|footing| footing.changed_since(self.journal.started)) {
            None => Ok(()),
            Some(path) => Err(Error::new(
                ErrorKind::AlreadyExists,
                format_args!(
                    "{path:?} has changed since the copy began, so this is a different job: \
                     use --overwrite without --resume"
                ),
            )),
        }
    }

    /// Whether the source is still needed.
    pub(in crate::copy) fn is_copying(&self) -> bool {
        self.journal.phase <= Phase::Copying
    }

    /// Whether some of the work may be done already.
    pub(in crate::copy) fn is_resumed(&self) -> bool {
        self.is_resumed
    }

    /// Where the root of the copy is built.
    pub(in crate::copy) fn output(&self) -> Site {
        if self.journal.is_staged { below(&self.work(), "new") } else { self.site.clone() }
    }

    /// Where the intermediate arrays go of the array with this number.
    pub(in crate::copy) fn intermediates(&self, array: usize) -> Site {
        below(&self.work(), &array.to_string())
    }

    fn work(&self) -> Site {
        below(&self.site, WORK)
    }

    fn enter(&mut self, phase: Phase) -> Result<()> {
        self.journal.phase = phase;
        let bytes = serde_json::to_vec(&self.journal).map_err(Error::usage)?;
        Ok(self.site.store.put(&self.site.path.key(JOURNAL), &[&bytes])?)
    }

    /// Takes a copy whose arrays are all written to where only the journal is left to delete.
    pub(super) fn complete(&mut self, job: &Job) -> Result<()> {
        if !Self::read(self.site.clone())?.is_some_and(|now| now.is_for(job)) {
            return Err(Error::new(
                ErrorKind::AlreadyExists,
                "another copy has taken over the destination",
            ));
        }
        let output = self.output();
        if self.is_copying() {
            for (key, bytes) in &job.group_keys {
                output.store.put(&output.path.key(key), &[bytes])?;
            }
            if self.journal.is_staged {
                self.enter(Phase::Clearing)?;
            }
        }
        if self.journal.phase == Phase::Clearing {
            self.site.forget_in_catalogs()?;
            keys::erase(&self.site, &OWN_NAMES)?;
            self.enter(Phase::Moving)?;
        }
        if self.journal.phase == Phase::Moving {
            keys::duplicate(&output, &self.site, job)?;
            self.enter(Phase::Tidying)?;
        }
        self.site.record_in_catalogs(&Vec::from_iter(job.nodes.clone()))?;
        keys::erase(&self.work(), &[])
    }

    /// Follows the workspace's folder, which has been renamed.
    pub(super) fn moved_to(&mut self, site: Site) {
        self.site = site;
    }

    pub(super) fn close(self) -> Result<()> {
        Self::abandon(&self.site)?;
        Ok(self.site.store.flush()?)
    }
}

fn below(site: &Site, name: &str) -> Site {
    site.at(site.path.join(&NodePath::from_key(name).expect("it is one plain name")))
}
