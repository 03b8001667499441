//! Planning the passes from one chunk grid to another, within a limit on memory.
//!
//! A task reads a box of whole output cells and writes them. A source chunk is decoded once for each
//! box that it reaches into, so boxes grow until they hold whole source chunks too. From time slices
//! to time series that would take the whole array. The copy then goes through intermediate arrays,
//! whose chunks change shape by the same ratio in each pass.

use zarr_array::Result;
use zarr_codecs::Indices;

use super::array::ArrayCopy;
use super::boxes::volume;
use super::mapping::Mapping;
use super::memory::{Budget, Cost, Footprint};

const MAX_PASSES: u32 = 8;
/// Writing an intermediate array costs about as much as decoding it this many times.
const WRITE_COST: f64 = 1.5;
/// Past this, decoding counts double, since a source may be far slower to read than an intermediate.
const MANY_DECODES: f64 = 3.0;
/// A box stops growing once chunks are decoded this many times on average.
const FEW_DECODES: f64 = 1.1;
/// A larger box costs a sparse array more in fill values than it saves.
const FEW_SPARSE_DECODES: f64 = 4.0;
/// A task should be worth the cost of starting it.
const USUAL_TASK_BYTES: u64 = 4 << 20;
/// Where a cut has put the two grids out of line, no box ends with the source's chunks, and boxes
/// would grow without end. They stop here.
const SHIFTED_TASK_BYTES: u64 = 128 << 20;

/// The shapes and the cost of one pass over an array.
#[derive(Clone, Debug)]
pub(super) struct PassPlan {
    /// The shape of the cells that it writes.
    pub(super) cell: Vec<u64>,
    /// How many of them a task writes, along each axis.
    pub(super) block: Vec<u64>,
    pub(super) cost: Cost,
}

#[derive(Debug)]
pub(super) struct Rechunker<'a> {
    mapping: &'a Mapping,
    /// That of what is taken.
    shape: Vec<u64>,
    element_size: u64,
    budget: Budget,
    is_sparse: bool,
}

impl<'a> Rechunker<'a> {
    pub(super) fn new(copy: &'a ArrayCopy, element_size: u64, budget: Budget) -> Self {
        let (mapping, is_sparse) = (&copy.mapping, copy.stored.is_sparse() && !copy.fills_gaps);
        Self { mapping, shape: mapping.shape(), element_size, budget, is_sparse }
    }

    /// One pass, whatever it costs.
    pub(super) fn plan_directly(&self, from: &Footprint, to: &Footprint) -> Result<Vec<PassPlan>> {
        Ok(self.through(1, &self.as_taken(from), to)?.0)
    }

    /// The cheapest series of passes. It does not depend on the number of threads.
    pub(super) fn plan(&self, from: &Footprint, to: &Footprint) -> Result<Vec<PassPlan>> {
        let from = &self.as_taken(from);
        let mut best = self.through(1, from, to)?;
        for count in 2..=MAX_PASSES {
            if best.1 <= f64::from(count) + f64::from(count - 1) * WRITE_COST {
                break;
            }
            if let Ok(longer) = self.through(count, from, to)
                && longer.1 < best.1
            {
                best = longer;
            }
        }
        Ok(best.0)
    }

    /// The source, with chunks only as long as what is taken of each.
    fn as_taken(&self, from: &Footprint) -> Footprint {
        let mut from = from.clone();
        for (unit, taken) in from.unit.iter_mut().zip(self.mapping.taken()) {
            if let Indices::Run { step, .. } = taken {
                *unit = unit.div_ceil(step.unsigned_abs());
            }
        }
        from
    }

    /// Along each axis, how far into a chunk of `from` the first cell of `to` begins.
    fn shifts(&self, from: &Footprint, to: &Footprint, is_last: bool) -> Vec<u64> {
        let shift = |(axis, taken): (usize, &Indices)| {
            let Indices::Run { first, step: 1, .. } = *taken else { return 1 };
            let before = if is_last { self.mapping.origin()[axis] % to.cell[axis] } else { 0 };
            (i128::from(first) - i128::from(before)).rem_euclid(from.unit[axis].into()) as u64
        };
        self.mapping.taken().iter().enumerate().map(shift).collect()
    }

    /// A series of `count` passes, and its cost in decodes of the array.
    fn through(
        &self,
        count: u32,
        from: &Footprint,
        to: &Footprint,
    ) -> Result<(Vec<PassPlan>, f64)> {
        let between = (1..count).map(|step| {
            let length = |axis: usize| {
                let most = self.shape[axis].max(1);
                let (first, last) = (from.unit[axis].min(most), to.cell[axis].min(most));
                // Doubling the shorter length keeps the grids in line with each other.
                let (short, steps) =
                    if first < last { (first, step) } else { (last, count - step) };
                short << ((first.max(last) / short).ilog2() * steps / count)
            };
            Footprint::intermediate((0..self.shape.len()).map(length).collect(), self.element_size)
        });
        let stops: Vec<_> = [from.clone()].into_iter().chain(between).chain([to.clone()]).collect();
        let (mut plans, mut cost) = (Vec::new(), f64::from(count - 1) * WRITE_COST);
        for pair in stops.windows(2) {
            let shifts = vec![0; self.shape.len()];
            let mut change = GridChange { rechunker: self, from: &pair[0], to: &pair[1], shifts };
            let mut block = change.block()?;
            let (mean, most) = change.decodes(&block);
            // Chunks at the corners of boxes are decoded most often, but are a small share.
            let decodes = mean.max(most / 3.0);
            cost += if decodes > MANY_DECODES { 2.0 * decodes } else { decodes };
            if plans.is_empty() {
                change.shifts = self.shifts(change.from, change.to, count == 1);
                block = change.grown(block, SHIFTED_TASK_BYTES.min(self.budget.usable() / 4));
            }
            plans.push(PassPlan { cell: change.to.cell.clone(), cost: change.cost(&block), block });
        }
        Ok((plans, cost))
    }
}

struct GridChange<'a> {
    rechunker: &'a Rechunker<'a>,
    from: &'a Footprint,
    to: &'a Footprint,
    shifts: Vec<u64>,
}

impl GridChange<'_> {
    /// A box that is large enough to be worth a task, and to save most decodes.
    fn block(&self) -> Result<Vec<u64>> {
        let one_cell = vec![1; self.rechunker.shape.len()];
        self.rechunker.budget.check(self.cost(&one_cell))?;
        let mut block = self.grown(one_cell, u64::MAX);
        let usual = USUAL_TASK_BYTES.min(self.rechunker.budget.usable() / 16);
        for axis in (0..block.len()).rev().filter(|_| !self.rechunker.is_sparse) {
            while let Some(double) = self.with_count(&block, axis, block[axis].saturating_mul(2))
                && self.box_bytes(&double) <= usual
                && self.fits(&double)
            {
                block = double;
            }
        }
        Ok(block)
    }

    /// Grows a box up to `most_bytes`, each time in the way that saves most decodes for its size.
    fn grown(&self, mut block: Vec<u64>, most_bytes: u64) -> Vec<u64> {
        let enough = if self.rechunker.is_sparse { FEW_SPARSE_DECODES } else { FEW_DECODES };
        while self.decodes(&block).0 > enough {
            let saving = |larger: &Vec<u64>| {
                let growth = self.elements(larger) as f64 / self.elements(&block) as f64;
                (self.decodes(&block).0 / self.decodes(larger).0).ln() / growth.ln()
            };
            let options = (0..block.len()).flat_map(|axis| self.larger(&block, axis));
            let fitting = options.filter(|it| self.fits(it) && self.box_bytes(it) <= most_bytes);
            let useful = fitting.filter(|larger| saving(larger) > 0.0);
            let Some(best) = useful.max_by(|a, b| saving(a).total_cmp(&saving(b))) else { break };
            block = best;
        }
        block
    }

    /// `block` twice as long, as long as a source chunk, and as long as it takes to end with one.
    fn larger(&self, block: &[u64], axis: usize) -> Vec<Vec<u64>> {
        let (unit, cell) = (self.from.unit[axis], self.to.cell[axis]);
        let counts = [block[axis].saturating_mul(2), unit.div_ceil(cell), unit / gcd(unit, cell)];
        counts.into_iter().filter_map(|count| self.with_count(block, axis, count)).collect()
    }

    fn with_count(&self, block: &[u64], axis: usize, count: u64) -> Option<Vec<u64>> {
        let mut larger = block.to_vec();
        larger[axis] = count.min(self.rechunker.shape[axis].div_ceil(self.to.cell[axis]));
        (larger[axis] > block[axis]).then_some(larger)
    }

    fn side(&self, block: &[u64], axis: usize) -> u64 {
        block[axis].saturating_mul(self.to.cell[axis]).min(self.rechunker.shape[axis]).max(1)
    }

    fn elements(&self, block: &[u64]) -> u64 {
        volume(&(0..block.len()).map(|axis| self.side(block, axis)).collect::<Vec<_>>())
    }

    fn box_bytes(&self, block: &[u64]) -> u64 {
        let elements = self.elements(block);
        let bytes = elements.saturating_mul(self.rechunker.element_size);
        bytes.saturating_add(self.from.planning(elements).per_task)
    }

    fn cost(&self, block: &[u64]) -> Cost {
        let planning = self.from.planning(self.elements(block)).per_thread;
        let codecs = self.from.reading.saturating_add(planning).max(self.to.writing);
        // With several shards in a box, each thread may be joining up one of them.
        let (own, shared) = match volume(block) {
            1 => (self.to.joining(), 0),
            _ => (0, self.to.joining()),
        };
        let per_task = self.box_bytes(block).saturating_add(own);
        Cost { per_task, per_thread: codecs.saturating_add(shared) }
    }

    /// A box leaves a quarter of the memory for threads to share.
    fn fits(&self, block: &[u64]) -> bool {
        let (cost, usable) = (self.cost(block), self.rechunker.budget.usable());
        cost.least() <= usable && cost.per_task <= usable - usable / 4
    }

    /// How many boxes a source chunk reaches into: on average, and at most.
    fn decodes(&self, block: &[u64]) -> (f64, f64) {
        let along = |axis: usize| {
            let (length, unit) = (self.rechunker.shape[axis].max(1), self.from.unit[axis]);
            let side = self.side(block, axis);
            if unit >= length || side >= length {
                let boxes = length.div_ceil(side) as f64;
                return (boxes, boxes);
            }
            let common = gcd(unit, side);
            let shared_ends = if self.shifts[axis].is_multiple_of(common) { common } else { 0 };
            let crossings = (unit - shared_ends) as f64 / side as f64;
            (1.0 + crossings, 1.0 + crossings.ceil())
        };
        (0..block.len()).map(along).fold((1.0, 1.0), |all, one| (all.0 * one.0, all.1 * one.1))
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
