//! What the work on an array costs in memory, and how much of it can go on at once.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use zarr_codecs::Scratch;

use super::boxes::{cell_shape, chunk_shape, unit_shape, volume};
use super::encoding::Encoding;
use crate::{Array, Config, Error, ErrorKind, Result};

/// The program itself, its stacks and the compressors' tables get a quarter, up to this.
const RESERVE: u64 = 32 << 20;
/// The bookkeeping for each inner chunk of a shard that is being read or written.
pub(super) const INNER_CHUNK_COST: u64 = 512;
/// An entry of a shard's index, as stored and as decoded.
const INDEX_ENTRY_COST: u64 = 64;

/// The memory that one array's chunks take on their way through the codecs.
#[derive(Clone, Debug)]
pub(super) struct Footprint {
    /// The shape of a cell, which is written as a whole.
    pub(super) cell: Vec<u64>,
    /// The shape of the smallest box that is decoded as a whole.
    pub(super) unit: Vec<u64>,
    pub(super) is_sharded: bool,
    /// For each thread that decodes.
    pub(super) reading: u64,
    /// For each thread that encodes.
    pub(super) writing: u64,
    /// The index of one shard.
    pub(super) index: u64,
    /// One cell, if it does not compress at all.
    pub(super) cell_bytes: u64,
}

impl Footprint {
    pub(super) fn of(array: &Array, element_size: u64) -> Result<Self> {
        let bytes = |shape: &[u64]| volume(shape).saturating_mul(element_size);
        // Each codec has a buffer for its output.
        let buffers = match Encoding::of(array)? {
            Encoding::V2(encoding) => encoding.chain.len() + 1,
            Encoding::V3(codecs) => codecs.len(),
        };
        let buffers = buffers.max(2) as u64;
        let (cell, chunk, unit) = (cell_shape(array), chunk_shape(array), unit_shape(array));
        let is_sharded = array.inner_chunk_shape().is_some();
        let entries = if is_sharded { volume(&cell) / volume(&chunk) } else { 0 };
        let index = entries.saturating_mul(INDEX_ENTRY_COST);
        // A shard has no bytes for the chunks that lie outside the array.
        let inside = |axis: usize| {
            cell[axis].min(array.shape()[axis].div_ceil(chunk[axis]).saturating_mul(chunk[axis]))
        };
        Ok(Self {
            reading: bytes(&unit).saturating_mul(buffers).saturating_add(index),
            writing: bytes(&chunk).saturating_mul(buffers),
            cell_bytes: bytes(&(0..cell.len()).map(inside).collect::<Vec<_>>()),
            cell,
            unit,
            is_sharded,
            index,
        })
    }

    /// That of an intermediate array, with chunks of this shape.
    pub(super) fn intermediate(shape: Vec<u64>, element_size: u64) -> Self {
        let cell_bytes = volume(&shape).saturating_mul(element_size);
        let (reading, writing) = (cell_bytes.saturating_mul(2), cell_bytes.saturating_mul(2));
        Self {
            cell: shape.clone(),
            unit: shape,
            is_sharded: false,
            reading,
            writing,
            index: 0,
            cell_bytes,
        }
    }

    /// A shard being written is held twice: as its encoded chunks, and joined up.
    pub(super) fn joining(&self) -> u64 {
        let bytes = self.cell_bytes.saturating_add(self.index).saturating_mul(2);
        if self.is_sharded { bytes } else { 0 }
    }
}

/// The memory that a stage needs.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cost {
    pub(super) per_task: u64,
    pub(super) per_thread: u64,
}

impl Cost {
    /// For one task on one thread.
    pub(super) fn least(self) -> u64 {
        self.per_task.saturating_add(self.per_thread)
    }
}

/// The caller's limit.
#[derive(Clone, Copy, Debug)]
pub(super) struct Budget(pub(super) u64);

/// Where a task on a remote store gets its requests in flight from.
#[derive(Clone, Copy, Debug)]
pub(super) enum Span {
    /// It makes one at a time, so many tasks must run at once.
    Requests,
    /// It reads or writes many chunks side by side.
    Chunks,
}

/// How much of a stage goes on at once. Threads with no task of their own help with the others'.
#[derive(Clone, Debug)]
pub(super) struct Concurrency {
    tasks: u64,
    config: Config,
}

impl Concurrency {
    /// The threads are this call's own, so their buffers are freed when it ends.
    pub(super) fn run<R>(&self, work: impl FnOnce(&mut Scratch) -> R) -> R {
        self.config.clone().with_threads(self.config.threads()).run(work)
    }

    /// Does `count` tasks, which handle `bytes` in all. It stops at a failure.
    pub(super) fn for_each(
        &self,
        count: u64,
        bytes: u64,
        work: impl Fn(u64, &mut Scratch) -> Result<()> + Sync,
    ) -> Result<()> {
        let next = AtomicU64::new(0);
        let take_tasks = |_, scratch: &mut Scratch| {
            let tasks = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            let done =
                tasks.take_while(|&task| task < count).try_for_each(|task| work(task, scratch));
            done.inspect_err(|_| next.store(count, Relaxed))
        };
        self.run(|scratch| scratch.for_each(0..count.min(self.tasks), bytes, take_tasks))
    }
}

impl Budget {
    /// The part that is for elements and chunks.
    pub(super) fn usable(self) -> u64 {
        self.0 - (self.0 / 4).min(RESERVE)
    }

    pub(super) fn check(self, cost: Cost) -> Result<()> {
        if cost.least() <= self.usable() {
            return Ok(());
        }
        let needed = cost.least().saturating_add((cost.least().div_ceil(3)).min(RESERVE));
        let (needed, limit) = (needed.div_ceil(1 << 20), self.0 as f64 / f64::from(1 << 20));
        // A number typed without its unit would show as 0 MiB.
        let limit = match self.0 {
            bytes @ ..1024 => format!("{bytes} bytes"),
            _ => format!("{} MiB", (limit * 1e3).round() / 1e3),
        };
        Err(Error::new(
            ErrorKind::TooLarge,
            format_args!(
                "a single chunk or shard needs {needed} MiB of memory to copy, \
                 but --max-memory is {limit}"
            ),
        ))
    }

    /// `config`, with a cache of shard indexes that fits in the reserve.
    pub(super) fn restrain(self, config: &Config) -> Config {
        let most = (self.0 - self.usable()) / 4;
        config.clone().with_index_cache_bytes(config.index_cache_bytes().min(most))
    }

    /// As many threads as fit, and then as many tasks. `config` says whether a store is remote.
    pub(super) fn share(self, cost: Cost, config: &Config, span: Span) -> Concurrency {
        let fit = |room: u64, each: u64, most: usize| (room / each.max(1)).clamp(1, most as u64);
        let usable = self.usable();
        let threads = fit(usable.saturating_sub(cost.per_task), cost.per_thread, config.threads());
        let room = usable.saturating_sub(threads.saturating_mul(cost.per_thread));
        let (tasks, in_flight) = match (config.is_remote, span) {
            (false, _) => (fit(room, cost.per_task, threads as usize), 0),
            // What is on its way is held twice: by the task, and by the request.
            (true, Span::Requests) => {
                let each = cost.least().saturating_add(cost.per_task);
                (fit(usable, each, config.requests_in_flight()), usable)
            }
            (true, Span::Chunks) => {
                let tasks = fit(room / 2, cost.per_task, config.requests_in_flight());
                (tasks, room.saturating_sub(tasks.saturating_mul(cost.per_task)) / 2)
            }
        };
        let in_flight = in_flight.min(config.bytes_in_flight());
        let config = config.clone().with_threads(threads as usize).with_bytes_in_flight(in_flight);
        Concurrency { tasks, config }
    }
}
