//! One pass over an array, as numbered tasks.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use zarr_array::hierarchy::Site;
use zarr_array::schedule::BlockOn;
use zarr_array::{Array, Error, ErrorKind, Node, Result};
use zarr_meta::ArrayMetadataBuilder;

use super::array::ArrayCopy;
use super::boxes::{self, Extent, points, tile_extent, tiles_under, volume, whole};
use super::encoding::Encoding;
use super::layout::Layout;
use super::mapping::Mapping;
use super::memory::{Budget, Footprint, Span};
use super::method::Method;
use super::rechunk::{PassPlan, Rechunker};
use super::stored::StoredCells;
use super::transfer::Transfer;
use crate::progress::ProgressTracker;

/// Writes every cell of the copied array or of an intermediate one.
#[derive(Debug)]
pub(super) struct ArrayPass {
    transfer: Transfer,
    plan: PassPlan,
    /// The cells that it writes. Blocks are counted from the first.
    cells: Extent,
    blocks: Blocks,
    budget: Budget,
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

impl ArrayPass {
    /// A pass for each of `plans`, which lead to `array` by way of arrays at `intermediates`.
    pub(super) fn all(
        copy: &ArrayCopy,
        plans: &[PassPlan],
        element_size: u64,
        budget: Budget,
        array: &Array,
        intermediates: &Site,
    ) -> Result<Vec<Self>> {
        let (mut from, mut passes) = (copy.source.clone(), Vec::new());
        let (taken, shape) = (&copy.mapping, copy.mapping.shape());
        for (step, plan) in plans.iter().enumerate() {
            let (to, origin) = match step + 1 == plans.len() {
                true => (array.clone(), taken.origin().to_vec()),
                false => {
                    (intermediate(copy, array, intermediates, &plan.cell)?, vec![0; shape.len()])
                }
            };
            let mapping = if step == 0 { taken.clone() } else { Mapping::whole(&shape) };
            let transfer = Transfer {
                from: std::mem::replace(&mut from, to.clone()),
                to,
                mapping: mapping.placed_at(origin),
                recoding: copy.recoding.clone().filter(|_| step == 0),
                method: copy.method,
                fills_gaps: copy.fills_gaps,
                expires_with: None,
            };
            passes.push(Self::new(transfer, plan, copy, element_size, budget)?);
        }
        Ok(passes)
    }

    /// One pass that takes the elements of `copy` straight to its target, however often it decodes
    /// them. A task has room for `held` times its box.
    pub(super) fn direct(copy: &ArrayCopy, held: u64, budget: Budget) -> Result<Option<Self>> {
        if copy.mapping.shape().contains(&0) {
            return Ok(None);
        }
        let size = held * copy.element_size();
        let (from, to) = (Footprint::of(&copy.source, size)?, Footprint::of(&copy.target, size)?);
        let plans = Rechunker::new(copy, size, budget).plan_directly(&from, &to)?;
        Ok(Self::all(copy, &plans, size, budget, &copy.target, copy.target.node().site())?.pop())
    }

    fn new(
        transfer: Transfer,
        plan: &PassPlan,
        copy: &ArrayCopy,
        element_size: u64,
        budget: Budget,
    ) -> Result<Self> {
        let (source, grid) = (&copy.source, transfer.to.metadata().grid());
        // From the source to what this pass writes, through any passes before it.
        let mapping = copy.mapping.clone().placed_at(transfer.mapping.origin().to_vec());
        let cells = boxes::cells_under(&mapping.region(), grid);
        let counts = boxes::lengths(&tiles_under(&whole(&boxes::lengths(&cells)), &plan.block));
        let mean_elements = |(length, count): (&u64, &u64)| *length as f64 / *count as f64;
        let elements: f64 = mapping.shape().iter().zip(&counts).map(mean_elements).product();
        let blocks = match &copy.stored {
            StoredCells::Only(stored) if !transfer.fills_gaps => {
                let boxes =
                    stored.iter().flat_map(|it| mapping.boxes_from(&source.cell_extent(it)));
                let under = |extent: Extent| {
                    let own = counted_from(&cells, boxes::cells_under(&extent, grid));
                    points(tiles_under(&own, &plan.block))
                };
                Blocks::Only(boxes.flat_map(under).collect::<BTreeSet<_>>().into_iter().collect())
            }
            _ if volume(&counts) == u64::MAX => {
                let message = "the array has too many chunks to try each, and no list of them";
                return Err(Error::new(ErrorKind::TooLarge, message).in_key(&source.node().key()));
            }
            _ => Blocks::All(counts),
        };
        let task_bytes = (elements * element_size as f64).round() as u64;
        Ok(Self { transfer, plan: plan.clone(), cells, blocks, budget, task_bytes })
    }

    /// Has its tasks do nothing once `key` is stored, since what they read is then deleted.
    pub(super) fn expire_with(&mut self, key: String) {
        self.transfer.expires_with = Some(key);
    }

    /// Whether it passes over cells that the source has nothing for.
    pub(super) fn is_sparse(&self) -> bool {
        matches!(self.blocks, Blocks::Only(_))
    }

    /// Whether one of its tasks has this `cell`, which is inside the array.
    pub(super) fn writes(&self, cell: &[u64]) -> bool {
        let Blocks::Only(blocks) = &self.blocks else { return true };
        let own = counted_from(&self.cells, cell.iter().map(|&it| it..it + 1).collect());
        points(tiles_under(&own, &self.plan.block)).all(|it| blocks.binary_search(&it).is_ok())
    }

    pub(super) fn task_count(&self) -> u64 {
        self.blocks.count()
    }

    /// The work, as progress counts it.
    pub(super) fn bytes(&self) -> u64 {
        self.task_bytes.saturating_mul(self.task_count())
    }

    pub(super) fn run(
        &self,
        tasks: Range<u64>,
        is_resumed: bool,
        tracker: &ProgressTracker,
    ) -> Result<()> {
        self.for_tasks(tasks, tracker, |transfer, cells| async move {
            match is_resumed && self.are_stored(cells.clone()).await? {
                true => Ok(()),
                false => transfer.write(cells).await,
            }
        })
    }

    /// Does `work` with the cells of each task, in place of writing them.
    pub(super) fn for_all_tasks<F: Future<Output = Result<()>> + Send>(
        &self,
        tracker: &ProgressTracker,
        work: impl Fn(Arc<Transfer>, Extent) -> F + Sync,
    ) -> Result<()> {
        self.for_tasks(0..self.task_count(), tracker, work)
    }

    fn for_tasks<F: Future<Output = Result<()>> + Send>(
        &self,
        tasks: Range<u64>,
        tracker: &ProgressTracker,
        work: impl Fn(Arc<Transfer>, Extent) -> F + Sync,
    ) -> Result<()> {
        let Transfer { from, to, method, .. } = &self.transfer;
        let span = if *method == Method::Values { Span::Chunks } else { Span::Requests };
        let concurrency = self.budget.share(self.plan.cost, [from.store(), to.store()], span);
        let (from, to) = (concurrency.limit(from), concurrency.limit(to));
        let count = tasks.end.saturating_sub(tasks.start);
        let cells = count.saturating_mul(volume(&self.plan.block));
        let parallel = concurrency.parallel(to.cost_of(cells).max(from.cost_of(count)));
        let (transfer, work) = (&Arc::new(Transfer { from, to, ..self.transfer.clone() }), &work);
        let all = parallel.for_each(tasks, |task| async move {
            work(transfer.clone(), self.cells_of(task)).await?;
            tracker.advance(self.task_bytes)
        });
        all.block_on()
    }

    fn cells_of(&self, task: u64) -> Extent {
        let block = tile_extent(&self.blocks.get(task), &self.plan.block);
        let placed = |(own, all): (Range<u64>, &Range<u64>)| {
            all.start + own.start..all.start.saturating_add(own.end).min(all.end)
        };
        block.into_iter().zip(&self.cells).map(placed).collect()
    }

    /// A value is stored whole or not at all, so a cell that is there is done.
    async fn are_stored(&self, cells: Extent) -> Result<bool> {
        let to = &self.transfer.to;
        for cell in points(cells) {
            if to.store().size(&to.chunk_key(&cell)).await?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// `cells`, counted from the first of `all`.
fn counted_from(all: &[Range<u64>], cells: Extent) -> Extent {
    cells.iter().zip(all).map(|(own, all)| own.start - all.start..own.end - all.start).collect()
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

/// An array that holds the elements of `copy` on their way to `array`, in chunks of this shape.
///
/// It is named for the shape, so a copy that resumes with another limit on memory cannot misread it.
/// Its metadata is never stored, so nothing can open it.
fn intermediate(copy: &ArrayCopy, array: &Array, within: &Site, chunks: &[u64]) -> Result<Array> {
    let (format, config) = (array.node().format(), array.config());
    let fill = if copy.recoding.is_none() { copy.source.fill_value() } else { array.fill_value() };
    let builder =
        ArrayMetadataBuilder::new(format, &copy.mapping.shape(), array.data_type().clone())
            .types(config.types().clone())
            .limits(*config.limits())
            .fill_value(fill.clone())
            .separator(zarr_meta::Separator::Dot)
            .chunk_shape(chunks);
    let layout = Layout { chunks: chunks.to_vec(), shards: None, keeps_grid: false };
    let metadata =
        Encoding::intermediate(array)?.apply(builder, format, array, &layout)?.build()?;
    let name = chunks.iter().map(u64::to_string).collect::<Vec<_>>().join("x");
    Node::unsaved(within.at(within.path().child(&name)?), metadata.document().clone()).into_array()
}
