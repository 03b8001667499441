//! The steps of a copy, as numbered tasks that can run anywhere and more than once.

use std::ops::Range;
use std::sync::Arc;

use zarr_array::{Error, Result};
use zarr_meta::NodePath;

use super::work::{Step, Work};
use crate::progress::ProgressTracker;

static ROOT: NodePath = NodePath::root();

/// One step in the copy of one array, or of the files that are no chunk or document.
///
/// A stage may start once every task of the array's earlier stages has succeeded. Its own tasks
/// write whole chunks, shards or files, and no two write the same. So they can run in any order, in
/// any process that has [joined](crate::Copier::join) the copy, and again after a failure.
#[derive(Debug)]
pub struct CopyStage {
    work: Arc<Work>,
    step: Step,
}

impl CopyStage {
    pub(super) fn all(work: &Arc<Work>) -> Vec<Self> {
        work.steps().map(|step| Self { work: work.clone(), step }).collect()
    }

    /// The path of its array, below the root of the copy. Different arrays' stages are independent.
    /// Those of files have the path of the root.
    pub fn array(&self) -> &NodePath {
        match self.step {
            Step::Files(_) => &ROOT,
            Step::Pass(array, _) | Step::WriteMetadata(array) => {
                &self.work.job.source.arrays[array].path
            }
        }
    }

    /// How many tasks it has.
    pub fn task_count(&self) -> u64 {
        self.work.task_count(self.step)
    }

    /// Runs the task with this number, within the copy's limit on memory.
    pub fn run_task(&self, task: u64) -> Result<()> {
        self.check_task(task)?;
        self.run_tasks(task..task + 1)
    }

    /// Runs these tasks, as many at once as the copy's limit on memory allows.
    pub fn run_tasks(&self, tasks: Range<u64>) -> Result<()> {
        if tasks.is_empty() {
            return Ok(());
        }
        self.check_task(tasks.end - 1)?;
        self.work.run(self.step, tasks, true, &ProgressTracker::silent())
    }

    fn check_task(&self, task: u64) -> Result<()> {
        match self.task_count() {
            count if task < count => Ok(()),
            count => Err(Error::usage(format_args!("there is no task {task}, of {count}"))),
        }
    }
}
