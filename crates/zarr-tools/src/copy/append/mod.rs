//! Adding the source to the end of a dataset, along one dimension.
//!
//! Each array of the source makes a [`Pair`] with the one at its path in the [`Dataset`]. Whatever
//! can refuse the append is looked at before anything is written.

mod dataset;
mod groups;
mod pair;
mod transfer;

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use zarr_array::hierarchy::Privacy;
use zarr_array::lock::NodeLock;
use zarr_array::schedule::BlockOn;
use zarr_array::{Error, ErrorKind, Result};
use zarr_json::quote;

use self::dataset::Dataset;
use self::pair::Pair;
use super::Copier;
use super::boxes::{points, volume, whole};
use super::compare::Values;
use super::destination::{Existing, Grown, Growth};
use super::job::Job;
use super::memory::{Budget, Cost};
use super::pass::ArrayPass;
use crate::progress::ProgressTracker;
use crate::snapshot::{self, Recheck};

#[derive(Debug)]
pub(super) struct Append {
    /// `None` if the dataset has the source already.
    work: Option<Work>,
    // After the work, whose locks are taken later.
    pub(super) existing: Existing,
}

#[derive(Debug)]
struct Work {
    /// The arrays along the dimension, each with the passes that write it.
    growing: Vec<(Pair, Vec<ArrayPass>)>,
    /// The other arrays, which have to be the same on both sides.
    fixed: Vec<Pair>,
    growth: Growth,
    locks: Vec<NodeLock>,
}

impl Append {
    pub(super) fn new(
        job: &Job,
        existing: Existing,
        dimension: &str,
        copier: &Copier,
    ) -> Result<Self> {
        let earlier = existing.settled.as_ref().filter(|growth| growth.is_for(job, dimension));
        let may_be_done = earlier.map_or(copier.resume, |growth| growth.is_written);
        // Without stamps, only its values tell a source from another that has the same metadata.
        if may_be_done && earlier.is_some() && job.source.is_stamped {
            return Ok(Self { work: None, existing });
        }
        let dataset = Dataset::read(&existing)?;
        let (pairs, fixed): (Vec<_>, _) =
            dataset.pair_with(job, dimension, copier.round)?.into_iter().partition(Pair::grows);
        groups::check_alike(&dataset, &job.source, &pairs, dimension)?;
        if may_be_done && are_appended(&pairs, job.budget)? {
            return Ok(Self { work: None, existing });
        }
        let growth = Growth::new(job, dimension, pairs.iter().filter_map(Pair::grown).collect());
        let locks = growth.lock(&existing.place)?;
        let mut growing = Vec::new();
        for pair in pairs {
            pair.check_unchanged()?;
            let passes = passes(&pair, job, &existing).map_err(|error| pair.blame(error))?;
            growing.push((pair, passes));
        }
        Ok(Self { work: Some(Work { growing, fixed, growth, locks }), existing })
    }

    /// All of the work, as progress counts it.
    pub(super) fn bytes(&self) -> u64 {
        let each = self.work.iter().flat_map(|work| &work.growing).flat_map(|(pair, passes)| {
            let checked = pair.copy.recoding.as_ref().map(|_| pair.bytes());
            passes.iter().map(ArrayPass::bytes).chain(checked)
        });
        each.fold(0, u64::saturating_add)
    }

    pub(super) fn run(&self, job: &Job, tracker: &ProgressTracker) -> Result<()> {
        let Some(work) = &self.work else { return Ok(()) };
        let explain = |pair: &Pair, error| {
            pair.blame(job.source.explain(&job.source.arrays[pair.number], error))
        };
        for pair in &work.fixed {
            check_equal(pair, job.budget).map_err(|error| explain(pair, error))?;
        }
        for (pair, _) in &work.growing {
            let checked = check_fit(pair, job.budget, tracker).and_then(|()| check_new(pair, job));
            checked.map_err(|error| explain(pair, error))?;
        }
        work.growth.clone().run(&self.existing.place, || {
            let mut samples = Vec::new();
            for (pair, passes) in &work.growing {
                let sample = write(pair, passes, tracker).and_then(|()| pair.sample());
                samples.push(sample.map_err(|error| explain(pair, error))?);
            }
            let is_touched = job.source.check()? == Recheck::Touched;
            for (pair, _) in &work.growing {
                if is_touched && !pair.is_held_by(&pair.copy, job.budget)? {
                    return Err(snapshot::changed(pair.copy.source.node()));
                }
                pair.check_unchanged()?;
            }
            work.locks.iter().try_for_each(|lock| lock.check().block_on())?;
            Ok(samples)
        })
    }
}

fn passes(pair: &Pair, job: &Job, existing: &Existing) -> Result<Vec<ArrayPass>> {
    let (copy, size) = (&pair.copy, pair.copy.element_size());
    copy.check_appendable()?;
    let plans = copy.plans(size, job.budget, 1)?;
    let intermediates = existing.place.intermediates(pair.number);
    ArrayPass::all(copy, &plans, size, job.budget, &copy.target, &intermediates)
}

/// New chunks get the owner and modes that the array's files have.
fn write(pair: &Pair, passes: &[ArrayPass], tracker: &ProgressTracker) -> Result<()> {
    let Some((last, earlier)) = passes.split_last() else { return Ok(()) };
    earlier.iter().try_for_each(|pass| pass.run(0..pass.task_count(), false, tracker))?;
    let (site, first) = (pair.old.node().site(), vec![0; pair.old.shape().len()]);
    let models = [pair.old.node().key(), pair.old.chunk_key(&first)];
    let privacy = &Privacy::of_keys(site, models.into_iter());
    last.for_all_tasks(tracker, |transfer, cells| async move {
        transfer.write(cells.clone()).await?;
        points(cells).try_for_each(|cell| privacy.pass_to(site, &transfer.to.chunk_key(&cell)))
    })
}

/// Whether each array ends with the source's values already.
fn are_appended(pairs: &[Pair], budget: Budget) -> Result<bool> {
    for pair in pairs {
        let Some(Grown { axis, old, new, .. }) = pair.grown() else { continue };
        let Some(start) = old.checked_sub(new - old) else { return Ok(false) };
        let mut origin = vec![0; pair.old.shape().len()];
        origin[axis] = start;
        let mapping = pair.copy.mapping.clone().placed_at(origin);
        let at_end = pair.copy.onto(pair.old.clone(), mapping);
        if !pair.is_held_by(&at_end, budget)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn check_equal(pair: &Pair, budget: Budget) -> Result<()> {
    match pair.is_held_by(&pair.copy, budget) {
        Ok(true) => Ok(()),
        Err(error) if error.kind() != ErrorKind::Unrepresentable => Err(error),
        _ => Err(pair::misfit("it has other values in the source than in the destination")),
    }
}

/// Fails if the destination's type, packing or epoch cannot hold one of the source's values.
fn check_fit(pair: &Pair, budget: Budget, tracker: &ProgressTracker) -> Result<()> {
    if pair.copy.recoding.is_none() {
        return Ok(());
    }
    let size = pair.old.element_size();
    Values::taken_by(&pair.copy)
        .for_each_box(budget, |_, it| tracker.advance(it.len() as u64 * size))
}

/// Refuses to repeat a value of the dimension's coordinate, as a second run of the same append would.
/// A coordinate that repeats its own values is no index, and may go on doing so.
fn check_new(pair: &Pair, job: &Job) -> Result<()> {
    /// What a value takes in a set, with the room that is kept free.
    const ENTRY_BYTES: u64 = 32;
    if !job.source.arrays[pair.number].role.is_index {
        return Ok(());
    }
    let count = volume(&pair.copy.mapping.shape());
    job.budget.check(Cost { per_task: count.saturating_mul(ENTRY_BYTES), per_thread: 0 })?;
    let added = Mutex::new(HashSet::new());
    Values::taken_by(&pair.copy).with_gaps().for_each_box(job.budget, |_, elements| {
        let mut added = added.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        added.extend(elements.iter().map(|element| pair.identity(element)));
        Ok(())
    })?;
    let added = added.into_inner().unwrap_or_else(std::sync::PoisonError::into_inner);
    let is_repeated = AtomicBool::new(false);
    Values::within(&pair.old, whole(pair.old.shape()))?.for_each_box(job.budget, |_, old| {
        is_repeated.fetch_or(old.iter().any(|it| added.contains(&pair.identity(it))), Relaxed);
        Ok(())
    })?;
    if !is_repeated.into_inner() || (added.len() as u64) < count {
        return Ok(());
    }
    let message = format!(
        "the destination already has some of the source's values of {}: --select leaves them out, \
         and --resume accepts an append that has been done",
        quote(pair.path.name())
    );
    Err(Error::new(ErrorKind::AlreadyExists, message))
}
