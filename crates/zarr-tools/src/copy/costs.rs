//! How many passes an array's copy takes, and what each needs in memory.

use zarr_array::Result;

use super::array::ArrayCopy;
use super::boxes::volume;
use super::memory::{Budget, Cost, Footprint};
use super::method::{Method, splits_chunks};
use super::rechunk::{PassPlan, Rechunker};

impl ArrayCopy {
    /// The passes over the array, each known to fit in memory even if what a task makes is `held`
    /// this many times.
    pub(super) fn plans(
        &self,
        element_size: u64,
        budget: Budget,
        held: u64,
    ) -> Result<Vec<PassPlan>> {
        let Self { source, stored, target, mapping, method, fills_gaps, .. } = self;
        if mapping.shape().contains(&0) {
            return Ok(Vec::new());
        }
        let size = if *method == Method::Values { held * element_size } else { element_size };
        let (from, mut to) = (Footprint::of(source, size)?, Footprint::of(target, size)?);
        let mut block = vec![1; source.shape().len()];
        let of_stored_size = |size| to.passing(size, *method, *fills_gaps);
        let mut cost = match method {
            Method::Values => {
                // An append may add to cells that are stored, and has to read those.
                if mapping.origin().iter().any(|&start| start > 0) {
                    to.writing = to.writing.saturating_add(to.cell_bytes);
                }
                return Rechunker::new(self, size, budget).plan(&from, &to);
            }
            Method::Repack => {
                // A task takes all of a source shard, so that its index is read once.
                block =
                    from.cell.iter().zip(&to.cell).map(|(old, new)| (old / new).max(1)).collect();
                from.repacking(&to, *fills_gaps)
            }
            // Chunks this large are few, and it pays to ask how well they compress.
            _ if of_stored_size(to.cell_bytes).least() > budget.usable() / 4 => {
                of_stored_size(stored.largest(source)?)
            }
            _ => of_stored_size(to.cell_bytes),
        };
        if splits_chunks(source, mapping) {
            let chunk = volume(&from.unit).saturating_mul(element_size);
            cost = Cost {
                per_task: cost.per_task.saturating_add(chunk),
                per_thread: cost.per_thread.max(from.reading).max(to.writing),
            };
        }
        if held > 1 {
            cost.per_task = cost.per_task.saturating_mul(volume(&block).saturating_add(held - 1));
        }
        budget.check(cost)?;
        Ok(vec![PassPlan { cell: to.cell, block, cost }])
    }
}
