//! A copy that has been checked and has claimed its destination.

use std::sync::{Arc, OnceLock};

use zarr_array::{Error, ErrorKind, Location, Result};

use super::append::Append;
use super::destination::{Destination, Existing};
use super::job::Job;
use super::source::has_changed;
use super::update::Update;
use super::work::Work;
use super::{Copier, CopyStage};
use crate::ProgressUnit;
use crate::progress::{ProgressCallback, ProgressTracker};

const FILES_STAY: &str = "the source's other files are not appended";
const STARTS_AGAIN: &str =
    "the source cannot show whether its chunks have changed, so they are all copied again";

/// The work of a copy, from [`Copier::start`](crate::Copier::start).
///
/// [`run`](Self::run) does all of it. Or hand the tasks of its [`stages`](Self::stages) to other
/// processes, and then call [`finish`](Self::finish). Dropping it leaves a copy that can be resumed.
/// An append has no stages, nor has an update of a folder or a bucket: `finish` does all of their work.
///
/// If the source changes meanwhile, a task or the finish fails with
/// [`ErrorKind::Changed`](zarr_array::ErrorKind::Changed).
#[derive(Debug)]
#[must_use]
pub struct CopyPlan {
    job: Arc<Job>,
    task: Task,
    stages: OnceLock<Vec<CopyStage>>,
    observer: ProgressCallback,
}

#[derive(Debug)]
enum Task {
    Copy(Box<NewCopy>),
    Append(Box<Append>),
    Update(Box<Update>),
}

/// A copy that is written whole, where there is nothing or in place of an old store.
#[derive(Debug)]
struct NewCopy {
    destination: Destination,
    /// `None` if the source is no longer needed.
    work: Option<Arc<Work>>,
    is_resumed: bool,
}

impl CopyPlan {
    pub(super) fn new(copier: Copier, location: Location) -> Result<Self> {
        let job = Arc::new(Job::new(&copier)?);
        let task = match &copier.append {
            Some(dimension) => Task::append(&job, location, dimension, &copier)?,
            None if copier.update => Task::update(&job, location, &copier)?,
            None => Task::copy(&job, location, &copier)?,
        };
        Ok(Self { job, task, stages: OnceLock::new(), observer: copier.observer })
    }

    /// Sentences for the user on how the copy will differ from the source, beyond what was asked.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        let Job { source, warnings, .. } = &*self.job;
        let (own, others): (_, Vec<_>) = match &self.task {
            Task::Copy(copy) => {
                let starts_again = (copy.is_resumed && !source.is_stamped).then_some(STARTS_AGAIN);
                (warnings, starts_again.into_iter().chain(copy.destination.warnings()).collect())
            }
            Task::Append(append) => {
                let files_stay = (!source.files.is_empty()).then_some(FILES_STAY);
                (&source.warnings, append.existing.warnings().chain(files_stay).collect())
            }
            Task::Update(update) => (warnings, update.existing.warnings().collect()),
        };
        own.iter().map(String::as_str).chain(others)
    }

    /// The stages, in an order that they can run in. A copy that is already whole has none.
    pub fn stages(&self) -> &[CopyStage] {
        self.stages.get_or_init(|| match &self.task {
            Task::Copy(copy) => copy.work.as_ref().map(CopyStage::all).unwrap_or_default(),
            _ => Vec::new(),
        })
    }

    /// Runs every task in this process, and finishes the copy.
    pub fn run(self) -> Result<()> {
        let track = |total| self.observer.start(total, ProgressUnit::Bytes);
        match self.task {
            Task::Copy(copy) => {
                let total = if copy.work.is_some() { self.job.bytes() } else { 0 };
                copy.run(&self.job, &track(total)?)
            }
            Task::Append(append) => append.run(&self.job, &track(append.bytes())?),
            Task::Update(update) => update.run(&self.job, &track(self.job.bytes())?),
        }
    }

    /// Once every task has run: writes the groups, and puts the copy in its place.
    pub fn finish(self) -> Result<()> {
        let Task::Copy(copy) = self.task else { return self.run() };
        if let Some(work) = &copy.work {
            work.check_done()?;
            work.check_source()?;
        }
        copy.destination.finish(&self.job)
    }
}

impl Task {
    fn copy(job: &Arc<Job>, location: Location, copier: &Copier) -> Result<Self> {
        let destination = Destination::claim(location, job, copier)?;
        let (mut work, mut is_resumed) = (None, false);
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
        Ok(Self::Copy(Box::new(NewCopy { destination, work, is_resumed })))
    }

    fn append(job: &Job, location: Location, dimension: &str, copier: &Copier) -> Result<Self> {
        let existing = Existing::claim(location, job)?.ok_or_else(|| {
            let message = "the destination has no finished store to append to: \
                           copy the first part without --append";
            Error::new(ErrorKind::NotFound, message)
        })?;
        Ok(Self::Append(Box::new(Append::new(job, existing, dimension, copier)?)))
    }

    /// Where there is no store yet it is a copy, and a zip file is written whole if anything differs.
    fn update(job: &Arc<Job>, location: Location, copier: &Copier) -> Result<Self> {
        let mut overwrite = copier.overwrite;
        if let Some(existing) = Existing::claim(location.clone(), job)? {
            let update = Update::new(job, existing, copier.overwrite)?;
            if !update.existing.is_zip {
                return Ok(Self::Update(Box::new(update)));
            }
            overwrite = true;
        }
        match Self::copy(
            job,
            location.clone(),
            &Copier { resume: true, overwrite, ..copier.clone() },
        ) {
            Err(error)
                if error.kind() == ErrorKind::Changed
                    || overwrite && error.kind() == ErrorKind::AlreadyExists =>
            {
                Self::copy(
                    job,
                    location,
                    &Copier { resume: false, overwrite: true, ..copier.clone() },
                )
            }
            resumed => resumed,
        }
    }
}

impl NewCopy {
    fn run(self, job: &Job, tracker: &ProgressTracker) -> Result<()> {
        if let Some(work) = &self.work {
            for step in work.steps() {
                work.run(step, 0..work.task_count(step), self.is_resumed, tracker)?;
            }
            // A lone array has just been checked, before its metadata was written.
            if !job.source.root.is_array() {
                work.check_source()?;
            }
        }
        self.destination.finish(job)
    }
}
