//! A job in its workspace: the steps that write its files and arrays there.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use zarr_array::hierarchy::Site;
use zarr_array::schedule::BlockOn;
use zarr_array::{Array, Error, ErrorKind, Node, Result, StoredChunks};
use zarr_json::{escape, quote};
use zarr_store::Blob;

use super::destination::Workspace;
use super::job::Job;
use super::memory::{Cost, Span};
use super::pass::ArrayPass;
use crate::progress::ProgressTracker;
use crate::snapshot::{self, Recheck, is_document};

/// How many arrays keep their passes, for callers that take turns among several.
const RECENT_ARRAYS: usize = 8;

#[derive(Debug)]
pub(super) struct Work {
    pub(super) job: Arc<Job>,
    /// Where the root of the copy is built.
    output: Site,
    /// Where the intermediate arrays go, by the number of each array that has any.
    intermediates: BTreeMap<usize, Site>,
    /// The keys of the files. Those named as documents come second, since they may make a node
    /// open that lies in an array or a hidden folder.
    files: [Vec<String>; 2],
    recent: Mutex<VecDeque<(usize, Arc<[ArrayPass]>)>>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    /// Copies one of the two sets of files.
    Files(usize),
    /// For the array with the first number, does the pass with the second.
    Pass(usize, usize),
    /// Writes an array's metadata, which says that it is done, and deletes its intermediate arrays.
    WriteMetadata(usize),
}

impl Work {
    pub(super) fn new(job: Arc<Job>, workspace: &Workspace) -> Self {
        let indirect = job.arrays.iter().enumerate().filter(|(_, array)| array.plans.len() > 1);
        let intermediates = indirect.map(|(number, _)| (number, workspace.intermediates(number)));
        let is_plain = |key: &String| !key.rsplit('/').next().is_some_and(is_document);
        let files: (Vec<_>, Vec<_>) = job.source.files.iter().cloned().partition(is_plain);
        let (output, intermediates) = (workspace.output(), intermediates.collect());
        Self { job, output, intermediates, files: files.into(), recent: Mutex::default() }
    }

    /// Files come first, since the root may be an array, which opens once it has metadata.
    pub(super) fn steps(&self) -> impl Iterator<Item = Step> {
        let files = (0..self.files.len()).filter(|&set| !self.files[set].is_empty());
        let arrays = self.job.arrays.iter().enumerate().flat_map(|(array, outline)| {
            (0..outline.plans.len())
                .map(move |pass| Step::Pass(array, pass))
                .chain([Step::WriteMetadata(array)])
        });
        files.map(Step::Files).chain(arrays)
    }

    pub(super) fn task_count(&self, step: Step) -> u64 {
        match step {
            Step::Files(set) => self.files[set].len() as u64,
            Step::Pass(array, pass) => self.job.arrays[array].tasks[pass],
            Step::WriteMetadata(_) => 1,
        }
    }

    /// If it `is_resumed`, some of the tasks may be done already.
    pub(super) fn run(
        &self,
        step: Step,
        tasks: Range<u64>,
        is_resumed: bool,
        tracker: &ProgressTracker,
    ) -> Result<()> {
        match step {
            Step::Files(set) => {
                let keys = &self.files[set][tasks.start as usize..tasks.end as usize];
                self.copy_files(keys, is_resumed, tracker)
            }
            Step::Pass(array, pass) if is_resumed && self.has_metadata(array)? => {
                tracker.advance(if pass == 0 { self.job.arrays[array].bytes } else { 0 })
            }
            Step::Pass(array, pass) => {
                let done =
                    self.passes(array).and_then(|it| it[pass].run(tasks, is_resumed, tracker));
                let source = &self.job.source;
                done.map_err(|error| source.explain(&source.arrays[array], error))
            }
            Step::WriteMetadata(array) => self.write_metadata(array),
        }
    }

    fn recent(&self) -> MutexGuard<'_, VecDeque<(usize, Arc<[ArrayPass]>)>> {
        self.recent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn passes(&self, number: usize) -> Result<Arc<[ArrayPass]>> {
        if let Some((_, passes)) = self.recent().iter().find(|(own, _)| *own == number) {
            return Ok(passes.clone());
        }
        let (job, outline) = (&self.job, &self.job.arrays[number]);
        let (copy, array) = (job.array_copy(number)?, self.array(number)?);
        let within = self.intermediates.get(&number).unwrap_or(&self.output);
        let mut passes = ArrayPass::all(
            &copy,
            &outline.plans,
            outline.element_size,
            job.budget,
            &array,
            within,
        )?;
        passes.iter_mut().skip(1).for_each(|pass| pass.expire_with(array.node().key()));
        let (passes, mut recent) = (Arc::<[ArrayPass]>::from(passes), self.recent());
        recent.truncate(RECENT_ARRAYS - 1);
        recent.push_front((number, passes.clone()));
        Ok(passes)
    }

    /// Where the copy of the array with this number is built.
    fn site(&self, number: usize) -> Site {
        self.output.at(self.output.path().join(&self.job.source.arrays[number].path))
    }

    fn array(&self, number: usize) -> Result<Array> {
        let site = self.site(number);
        let document =
            self.job.arrays[number].document.unpack(site.path(), site.config().limits())?;
        Node::unsaved(site, document).into_array()
    }

    fn has_metadata(&self, number: usize) -> Result<bool> {
        let key = self.job.arrays[number].document.key(self.site(number).path());
        Ok(self.output.store().size(&key).block_on()?.is_some())
    }

    /// What has been written is all of one state of the source's array only if that is still in it.
    fn write_metadata(&self, number: usize) -> Result<()> {
        let (source, own) = (&self.job.source, &self.job.source.arrays[number]);
        if source.root.is_array() {
            self.check_source()?;
        } else {
            let array = source.open(own)?;
            let is_touched = own.snapshot.check(&array).block_on()? == Recheck::Touched;
            if (is_touched || source.was_touched())
                && !self.job.has_array_at(number, &self.output)?
            {
                return Err(snapshot::changed(array.node()));
            }
        }
        for (key, bytes) in self.job.arrays[number].document.documents(self.site(number).path()) {
            self.output.store().put(&key, bytes).block_on()?;
        }
        self.recent().retain(|(own, _)| *own != number);
        self.delete_intermediates(number)
    }

    /// Once all is written, fails with [`ErrorKind::Changed`] unless it is what the source has.
    pub(super) fn check_source(&self) -> Result<()> {
        let source = &self.job.source;
        let is_same = source.check()? == Recheck::Same || self.job.has_data_at(&self.output)?;
        is_same.then_some(()).ok_or_else(|| snapshot::changed(&source.root))
    }

    fn delete_intermediates(&self, number: usize) -> Result<()> {
        let site = self.intermediates.get(&number);
        site.map_or(Ok(()), |site| {
            Ok(site.store().delete_prefix(&site.path().key("")).block_on()?)
        })
    }

    fn copy_files(
        &self,
        keys: &[String],
        is_resumed: bool,
        tracker: &ProgressTracker,
    ) -> Result<()> {
        let (root, to) = (&self.job.source.root, &self.output);
        // Between folders a file goes in pieces, but other stores may hold all of it.
        let cost = Cost { per_task: self.job.source.largest_file.0, per_thread: 0 };
        let concurrency =
            self.job.budget.share(cost, [root.site().store(), to.store()], Span::Requests);
        let all = concurrency.parallel(u64::MAX).for_each(keys, |key| async move {
            if is_resumed && let Some(size) = to.store().size(&to.path().key(key)).await? {
                return tracker.advance(size);
            }
            let value = root.site().store().open(&root.path().key(key)).await?;
            let value = value.ok_or_else(|| snapshot::changed(root))?;
            let size = value.size();
            to.store().put_value(&to.path().key(key), value).await?;
            tracker.advance(size)
        });
        all.block_on().map_err(|error| match error.kind() {
            ErrorKind::NotFound => self.job.source.check().err().unwrap_or(error),
            _ => error,
        })
    }

    /// Fails unless every task has run.
    pub(super) fn check_done(&self) -> Result<()> {
        for (number, array) in self.job.source.arrays.iter().enumerate() {
            if !self.has_metadata(number)? {
                let array = escape(&array.path.to_string());
                return Err(Error::usage(format_args!("the array {array} has tasks left to run")));
            }
        }
        for key in &self.job.source.files {
            if self.output.store().size(&self.output.path().key(key)).block_on()?.is_none() {
                return Err(Error::usage(format_args!(
                    "the file {} is yet to be copied",
                    quote(key)
                )));
            }
        }
        Ok(())
    }

    /// Deletes what earlier runs have written. Documents go first, so nothing opens with parts missing.
    pub(super) fn discard(&self) -> Result<()> {
        let (store, root) = (self.output.store(), self.output.path());
        let groups = self.job.group_keys.iter().map(|(key, _)| key).rev();
        groups.chain(&self.files[1]).try_for_each(|key| store.delete(&root.key(key)).block_on())?;
        for (number, outline) in self.job.arrays.iter().enumerate() {
            let array = self.array(number)?;
            let documents = outline.document.documents(array.path());
            documents.iter().rev().try_for_each(|(key, _)| store.delete(key).block_on())?;
            let stored = StoredChunks::new(array.node().site(), array.metadata());
            for cell in stored.all_cells().block_on()? {
                store.delete(&array.chunk_key(&cell)).block_on()?;
            }
            self.delete_intermediates(number)?;
        }
        Ok(self.files[0].iter().try_for_each(|key| store.delete(&root.key(key)).block_on())?)
    }
}
