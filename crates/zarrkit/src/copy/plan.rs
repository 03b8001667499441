//! A copy that has been checked and has claimed its destination.

use super::CopyStage;
use super::destination::Destination;
use super::job::Job;
use crate::progress::Observer;
use crate::{Error, ProgressUnit, Result};

/// The work of a copy, from [`Copier::start`](crate::Copier::start).
///
/// [`run`](Self::run) does all of it. Or hand the tasks of its [`stages`](Self::stages) to other
/// processes, and then call [`finish`](Self::finish). Dropping it leaves a copy that can be resumed.
#[derive(Debug)]
#[must_use]
pub struct CopyPlan {
    job: Job,
    destination: Destination,
    stages: Vec<CopyStage>,
    observer: Observer,
}

impl CopyPlan {
    pub(super) fn new(job: Job, destination: Destination, observer: Observer) -> Result<Self> {
        let stages = destination.workspace().map(|workspace| CopyStage::all(&job, workspace));
        Ok(Self { stages: stages.transpose()?.unwrap_or_default(), job, destination, observer })
    }

    /// Sentences for the user on how the copy will differ from the source, beyond what was asked.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.job.warnings.iter().map(String::as_str).chain(self.destination.warning())
    }

    /// The stages, in an order that they can run in. A copy that is already whole has none.
    pub fn stages(&self) -> &[CopyStage] {
        &self.stages
    }

    /// Runs every task in this process, and finishes the copy.
    pub fn run(self) -> Result<()> {
        let total = self.stages.iter().map(CopyStage::bytes).fold(0, u64::saturating_add);
        let meter = self.observer.start(total, ProgressUnit::Bytes)?;
        self.stages.iter().try_for_each(|stage| stage.run(&meter))?;
        self.destination.finish(&self.job)
    }

    /// Once every task has run: writes the groups, and puts the copy in its place.
    pub fn finish(self) -> Result<()> {
        for stage in &self.stages {
            if !stage.is_sealed()? {
                let array = zarr_json::escape(&stage.array().to_string());
                return Err(Error::usage(format_args!("the array {array} has tasks left to run")));
            }
        }
        self.destination.finish(&self.job)
    }
}
