//! A copy that has been checked and has claimed its destination.

use std::sync::{Arc, OnceLock};

use zarr_array::Result;

use super::CopyStage;
use super::destination::Destination;
use super::job::Job;
use super::source::has_changed;
use super::work::Work;
use crate::ProgressUnit;
use crate::progress::ProgressCallback;

const STARTS_AGAIN: &str =
    "the source cannot show whether its chunks have changed, so they are all copied again";

/// The work of a copy, from [`Copier::start`](crate::Copier::start).
///
/// [`run`](Self::run) does all of it. Or hand the tasks of its [`stages`](Self::stages) to other
/// processes, and then call [`finish`](Self::finish). Dropping it leaves a copy that can be resumed.
///
/// If the source changes meanwhile, a task or the finish fails with
/// [`ErrorKind::Changed`](zarr_array::ErrorKind::Changed).
#[derive(Debug)]
#[must_use]
pub struct CopyPlan {
    job: Arc<Job>,
    destination: Destination,
    /// `None` if the source is no longer needed.
    work: Option<Arc<Work>>,
    is_resumed: bool,
    stages: OnceLock<Vec<CopyStage>>,
    observer: ProgressCallback,
}

impl CopyPlan {
    pub(super) fn new(
        job: Job,
        destination: Destination,
        observer: ProgressCallback,
    ) -> Result<Self> {
        let (job, mut work, mut is_resumed) = (Arc::new(job), None, false);
        if let Some(workspace) = destination.workspace().filter(|it| it.is_copying()) {
            let own = work.insert(Arc::new(Work::new(job.clone(), workspace)));
            is_resumed = workspace.is_resumed();
            if is_resumed && !job.source.is_stamped {
                own.discard()?;
            }
        } else if destination.workspace().is_some() && job.source.was_touched() {
            // A copy that is being put in place is in two places, and cannot be compared.
            return Err(has_changed("the source"));
        }
        Ok(Self { job, destination, work, is_resumed, stages: OnceLock::new(), observer })
    }

    /// Sentences for the user on how the copy will differ from the source, beyond what was asked.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        let starts_again = (self.is_resumed && !self.job.source.is_stamped).then_some(STARTS_AGAIN);
        let own = self.job.warnings.iter().map(String::as_str);
        own.chain(starts_again).chain(self.destination.warnings())
    }

    /// The stages, in an order that they can run in. A copy that is already whole has none.
    pub fn stages(&self) -> &[CopyStage] {
        self.stages.get_or_init(|| self.work.as_ref().map(CopyStage::all).unwrap_or_default())
    }

    /// Runs every task in this process, and finishes the copy.
    pub fn run(self) -> Result<()> {
        let total = self.work.as_deref().map_or(0, Work::bytes);
        let tracker = self.observer.start(total, ProgressUnit::Bytes)?;
        if let Some(work) = &self.work {
            for step in work.steps() {
                work.run(step, 0..work.task_count(step), self.is_resumed, &tracker)?;
            }
            // A lone array has just been checked, before its metadata was written.
            if !self.job.source.root.is_array() {
                work.check_source()?;
            }
        }
        self.destination.finish(&self.job)
    }

    /// Once every task has run: writes the groups, and puts the copy in its place.
    pub fn finish(self) -> Result<()> {
        if let Some(work) = &self.work {
            work.check_done()?;
            work.check_source()?;
        }
        self.destination.finish(&self.job)
    }
}
