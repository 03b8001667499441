//! One pass over an array, as numbered tasks.

use std::collections::BTreeSet;
use std::ops::Range;

use zarr_array::hierarchy::Site;
use zarr_array::schedule::BlockOn;
use zarr_array::{Array, Error, ErrorKind, Node, Result};
use zarr_meta::ArrayMetadataBuilder;

use super::array::ArrayCopy;
use super::boxes::{self, Extent, overlap, points, tile_extent, tiles_under, volume, whole};
use super::encoding::Encoding;
use super::layout::Layout;
use super::memory::{Budget, Span};
use super::rechunk::PassPlan;
use super::stored::StoredCells;
use super::transfer::{Method, Transfer};
use crate::progress::ProgressTracker;

/// Writes every cell of the copied array or of an intermediate one.
#[derive(Debug)]
pub(super) struct ArrayPass {
    transfer: Transfer,
    plan: PassPlan,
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
        for (step, plan) in plans.iter().enumerate() {
            let to = match step + 1 == plans.len() {
                true => array.clone(),
                false => intermediate(array, &copy.source, intermediates, &plan.cell)?,
            };
            let transfer = Transfer {
                from: std::mem::replace(&mut from, to.clone()),
                to,
                method: copy.method,
                fills_gaps: copy.fills_gaps(),
                expires_with: (step > 0).then(|| array.node().key()),
            };
            passes.push(Self::new(transfer, plan, copy, element_size, budget)?);
        }
        Ok(passes)
    }

    fn new(
        transfer: Transfer,
        plan: &PassPlan,
        copy: &ArrayCopy,
        element_size: u64,
        budget: Budget,
    ) -> Result<Self> {
        let (source, grid) = (&copy.source, transfer.to.metadata().grid());
        let counts = boxes::lengths(&tiles_under(&whole(grid.cell_counts()), &plan.block));
        let mean_elements = |(length, count): (&u64, &u64)| *length as f64 / *count as f64;
        let elements: f64 = source.shape().iter().zip(&counts).map(mean_elements).product();
        let blocks = match &copy.stored {
            StoredCells::Only(cells) if !transfer.fills_gaps => {
                let under = |cell: &Vec<u64>| {
                    points(tiles_under(
                        &boxes::cells_under(&source.cell_extent(cell), grid),
                        &plan.block,
                    ))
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
        let task_bytes = (elements * element_size as f64).round() as u64;
        Ok(Self { transfer, plan: plan.clone(), blocks, budget, task_bytes })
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
        let Transfer { from, to, method, .. } = &self.transfer;
        let span = if *method == Method::Values { Span::Chunks } else { Span::Requests };
        let concurrency = self.budget.share(self.plan.cost, [from.store(), to.store()], span);
        let (from, to) = (concurrency.limit(from), concurrency.limit(to));
        let count = tasks.end.saturating_sub(tasks.start);
        let cells = count.saturating_mul(volume(&self.plan.block));
        let parallel = concurrency.parallel(to.cost_of(cells).max(from.cost_of(count)));
        let transfer = &Transfer { from, to, ..self.transfer.clone() };
        let all = parallel.for_each(tasks, |task| async move {
            self.run_task(transfer, task, is_resumed).await?;
            tracker.advance(self.task_bytes)
        });
        all.block_on()
    }

    async fn run_task(&self, transfer: &Transfer, task: u64, is_resumed: bool) -> Result<()> {
        let block = self.blocks.get(task);
        let cells = || {
            let counts = transfer.to.metadata().grid().cell_counts();
            overlap(&tile_extent(&block, &self.plan.block), &whole(counts))
        };
        match transfer.method {
            _ if is_resumed && self.are_stored(cells()).await? => Ok(()),
            Method::Values => transfer.values(&cells()).await,
            Method::Repack => transfer.repack(cells()).await,
            _ => transfer.chunk(&block).await,
        }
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
        .types(config.types().clone())
        .limits(*config.limits())
        .fill_value(fill.clone())
        .separator(zarr_meta::Separator::Dot)
        .chunk_shape(chunks);
    let layout = Layout { chunks: chunks.to_vec(), shards: None, keeps_grid: false };
    let metadata = Encoding::intermediate(copy)?.apply(builder, format, copy, &layout)?.build()?;
    let name = chunks.iter().map(u64::to_string).collect::<Vec<_>>().join("x");
    Node::unsaved(within.at(within.path().child(&name)?), metadata.document().clone()).into_array()
}
