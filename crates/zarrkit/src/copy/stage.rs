//! The steps of a copy, as numbered tasks that can run anywhere and more than once.

use std::collections::BTreeSet;
use std::ops::Range;

use zarr_codecs::Scratch;
use zarr_meta::{ArrayMetadataBuilder, NodePath};

use super::boxes::{self, Extent, overlap, points, tile_extent, tiles_under, volume, whole};
use super::destination::Workspace;
use super::encoding::Encoding;
use super::job::{ArrayJob, Job};
use super::layout::Layout;
use super::memory::{Concurrency, Span};
use super::route::Hop;
use super::stored::Stored;
use super::transfer::{Method, Transfer};
use crate::hierarchy::Site;
use crate::progress::{Meter, Observer};
use crate::{Array, Error, ErrorKind, Node, ProgressUnit, Result};

/// One step in the copy of one array.
///
/// A stage may start once every task of the array's earlier stages has succeeded. Its own tasks
/// write whole chunks or shards, and no two write the same. So they can run in any order, in any
/// process that has [joined](crate::Copier::join) the copy, and again after a failure.
#[derive(Debug)]
pub struct CopyStage {
    path: NodePath,
    /// The copied array. Its metadata is written last, and so says that it is done.
    array: Array,
    is_resumed: bool,
    work: Work,
}

#[derive(Debug)]
enum Work {
    Pass(Box<Pass>),
    /// Writes the metadata, and then deletes any intermediate arrays.
    Seal(Option<Site>),
}

/// Writes every cell of the copied array or of an intermediate one.
#[derive(Debug)]
struct Pass {
    transfer: Transfer,
    hop: Hop,
    blocks: Blocks,
    concurrency: Concurrency,
    /// The bytes of elements in an average task.
    task_bytes: u64,
}

/// The blocks of cells that are tasks.
#[derive(Debug)]
enum Blocks {
    /// This many along each axis.
    All(Vec<u64>),
    Only(Vec<Vec<u64>>),
}

impl CopyStage {
    pub(super) fn all(job: &Job, workspace: &Workspace) -> Result<Vec<Self>> {
        let mut stages = Vec::new();
        for (number, own) in job.arrays.iter().enumerate().filter(|_| workspace.is_copying()) {
            let (output, document) = (workspace.output(), own.copy.target.node().document());
            let site = output.at(output.path.join(&own.path));
            let array = Node::unsaved(site, document.clone()).into_array()?;
            let stage = |work| Self {
                path: own.path.clone(),
                array: array.clone(),
                is_resumed: workspace.is_resumed(),
                work,
            };
            let (mut from, intermediates) =
                (own.copy.source.clone(), workspace.intermediates(number));
            for (step, hop) in own.hops.iter().enumerate() {
                let is_last = step + 1 == own.hops.len();
                let to = match is_last {
                    true => array.clone(),
                    false => intermediate(&array, &own.copy.source, &intermediates, &hop.cell)?,
                };
                let transfer = Transfer {
                    from: std::mem::replace(&mut from, to.clone()),
                    to,
                    method: own.copy.method,
                    fills_gaps: own.copy.fills_gaps(),
                    expires_with: (step > 0).then(|| array.node().key()),
                };
                stages.push(stage(Work::Pass(Box::new(Pass::new(transfer, hop, own, job)?))));
            }
            stages.push(stage(Work::Seal((own.hops.len() > 1).then_some(intermediates))));
        }
        Ok(stages)
    }

    /// The path of its array, below the root of the copy. Different arrays' stages are independent.
    pub fn array(&self) -> &NodePath {
        &self.path
    }

    /// How many tasks it has.
    pub fn task_count(&self) -> u64 {
        match &self.work {
            Work::Pass(pass) => pass.blocks.count(),
            Work::Seal(_) => 1,
        }
    }

    /// Runs the task with this number, within the copy's limit on memory.
    pub fn run_task(&self, task: u64) -> Result<()> {
        let count = self.task_count();
        if task >= count {
            return Err(Error::usage(format_args!("there is no task {task}, of {count}")));
        }
        match &self.work {
            Work::Seal(intermediates) => self.seal(intermediates.as_ref()),
            Work::Pass(_) if self.is_sealed()? => Ok(()),
            Work::Pass(pass) => pass.concurrency.run(|scratch| pass.run_task(task, true, scratch)),
        }
    }

    /// Runs these tasks, as many at once as the copy's limit on memory allows.
    pub fn run_tasks(&self, tasks: Range<u64>) -> Result<()> {
        match &self.work {
            Work::Pass(pass) if tasks.end <= self.task_count() => match self.is_sealed()? {
                true => Ok(()),
                false => pass.run(tasks, true, &Observer::default().start(0, ProgressUnit::Bytes)?),
            },
            _ => tasks.into_iter().try_for_each(|task| self.run_task(task)),
        }
    }

    /// The work, as progress counts it.
    pub(super) fn bytes(&self) -> u64 {
        match &self.work {
            Work::Pass(pass) => pass.task_bytes.saturating_mul(pass.blocks.count()),
            Work::Seal(_) => 0,
        }
    }

    pub(super) fn run(&self, meter: &Meter) -> Result<()> {
        match &self.work {
            Work::Seal(intermediates) => self.seal(intermediates.as_ref()),
            Work::Pass(_) if self.is_resumed && self.is_sealed()? => meter.advance(self.bytes()),
            Work::Pass(pass) => pass.run(0..self.task_count(), self.is_resumed, meter),
        }
    }

    pub(super) fn is_sealed(&self) -> Result<bool> {
        Ok(self.array.store().size(&self.array.node().key())?.is_some())
    }

    fn seal(&self, intermediates: Option<&Site>) -> Result<()> {
        for (key, bytes) in self.array.metadata().documents(self.array.path()) {
            self.array.store().put(&key, &[&bytes])?;
        }
        intermediates.map_or(Ok(()), |site| Ok(site.store.delete_prefix(&site.path.key(""))?))
    }
}

impl Pass {
    fn new(transfer: Transfer, hop: &Hop, own: &ArrayJob, job: &Job) -> Result<Self> {
        let (source, grid) = (&own.copy.source, transfer.to.metadata().grid());
        let counts = boxes::lengths(&tiles_under(&whole(grid.cell_counts()), &hop.block));
        let mean_elements = |(length, count): (&u64, &u64)| *length as f64 / *count as f64;
        let elements: f64 = source.shape().iter().zip(&counts).map(mean_elements).product();
        let blocks = match &own.copy.stored {
            Stored::Only(cells) if !transfer.fills_gaps => {
                let under = |cell: &Vec<u64>| {
                    points(tiles_under(&boxes::cells_under(&source.extent(cell), grid), &hop.block))
                };
                Blocks::Only(
                    cells.iter().flat_map(under).collect::<BTreeSet<_>>().into_iter().collect(),
                )
            }
            _ if volume(&counts) == u64::MAX => {
                let message = "the array has too many chunks to try each, and no list of them";
                return Err(Error::new(ErrorKind::TooLarge, message).in_key(&source.node().key()));
            }
            _ => Blocks::All(counts),
        };
        let task_bytes = (elements * own.element_size as f64).round() as u64;
        let [from, to] = [&transfer.from, &transfer.to].map(Array::config);
        let span = if transfer.method == Method::Values { Span::Chunks } else { Span::Requests };
        let concurrency = job.budget.share(hop.cost, if from.is_remote { from } else { to }, span);
        Ok(Self { transfer, hop: hop.clone(), blocks, concurrency, task_bytes })
    }

    fn run(&self, tasks: Range<u64>, is_resumed: bool, meter: &Meter) -> Result<()> {
        let (Transfer { from, to, .. }, count) =
            (&self.transfer, tasks.end.saturating_sub(tasks.start));
        let cells = count.saturating_mul(volume(&self.hop.block));
        self.concurrency.for_each(
            count,
            to.cost_of(cells).max(from.cost_of(count)),
            |task, scratch| {
                self.run_task(tasks.start + task, is_resumed, scratch)?;
                meter.advance(self.task_bytes)
            },
        )
    }

    fn run_task(&self, task: u64, is_resumed: bool, scratch: &mut Scratch) -> Result<()> {
        let block = self.blocks.get(task);
        let cells = || {
            let counts = self.transfer.to.metadata().grid().cell_counts();
            overlap(&tile_extent(&block, &self.hop.block), &whole(counts))
        };
        match self.transfer.method {
            _ if is_resumed && self.are_stored(cells())? => Ok(()),
            Method::Values => self.transfer.values(&cells(), scratch),
            Method::Repack => self.transfer.repack(cells(), scratch),
            _ => self.transfer.chunk(&block, scratch),
        }
    }

    /// A value is stored whole or not at all, so a cell that is there is done.
    fn are_stored(&self, cells: Extent) -> Result<bool> {
        let to = &self.transfer.to;
        for cell in points(cells) {
            if to.store().size(&to.chunk_key(&cell))?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Blocks {
    fn count(&self) -> u64 {
        match self {
            Self::All(counts) => volume(counts),
            Self::Only(blocks) => blocks.len() as u64,
        }
    }

    fn get(&self, mut task: u64) -> Vec<u64> {
        match self {
            Self::Only(blocks) => blocks[task as usize].clone(),
            Self::All(counts) => {
                let mut block = counts.clone();
                for index in block.iter_mut().rev() {
                    (*index, task) = (task % *index, task / *index);
                }
                block
            }
        }
    }
}

/// An array that holds the elements of `copy` on their way, in chunks of this shape.
///
/// It is named for the shape, so a copy that resumes with another limit on memory cannot misread it.
/// Its metadata is never stored, so nothing can open it.
fn intermediate(copy: &Array, source: &Array, within: &Site, chunks: &[u64]) -> Result<Array> {
    let (format, config) = (copy.node().format(), copy.config());
    let is_same_type = source.data_type() == copy.data_type();
    let fill = if is_same_type { source.fill_value() } else { copy.fill_value() };
    let builder = ArrayMetadataBuilder::new(format, copy.shape(), copy.data_type().clone())
        .types(config.types.clone())
        .limits(config.limits)
        .fill_value(fill.clone())
        .separator(zarr_meta::Separator::Dot)
        .chunk_shape(chunks);
    let layout = Layout { chunks: chunks.to_vec(), shards: None, keeps_grid: false };
    let metadata = Encoding::intermediate(copy)?.apply(builder, format, copy, &layout)?.build()?;
    let name = chunks.iter().map(u64::to_string).collect::<Vec<_>>().join("x");
    Node::unsaved(within.at(within.path.child(&name)?), metadata.document().clone()).into_array()
}
