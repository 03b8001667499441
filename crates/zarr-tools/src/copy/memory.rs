//! What the work on an array costs in memory, and how much of it can go on at once.

use zarr_array::create::checksum::{codec_id, is_checksum};
use zarr_array::schedule::Parallel;
use zarr_array::storage::OpenStore;
use zarr_array::{Array, Config, Error, ErrorKind, Result};

use super::boxes::{cell_shape, chunk_shape, unit_shape, volume};
use super::encoding::Encoding;
use super::method::Method;

/// The program itself, its stacks and the compressors' tables get a quarter, up to this.
const RESERVE: u64 = 32 << 20;
/// The plan to read an inner chunk.
const PLAN_COST: u64 = 1024;
/// A thread plans for no more inner chunks at a time than this.
const PLANNED_CHUNKS: u64 = 4096;
/// An entry of a shard's index, as stored or as decoded.
const ENTRY_COST: u64 = 16;
/// The note of where an inner chunk's bytes are, while its shard is taken apart or joined up.
const SLOT_COST: u64 = 24;
/// What a compressor, a checksum and the allocator add to a small inner chunk.
const FRAMING_COST: u64 = 32;

/// The memory that one array's chunks take on their way through the codecs.
#[derive(Clone, Debug)]
pub(super) struct Footprint {
    /// The shape of a cell, which is written as a whole.
    pub(super) cell: Vec<u64>,
    /// The shape of the smallest box that is decoded as a whole.
    pub(super) unit: Vec<u64>,
    /// For each thread that decodes.
    pub(super) reading: u64,
    /// For each thread that encodes.
    pub(super) writing: u64,
    /// One cell as stored, if it does not compress at all.
    pub(super) cell_bytes: u64,
    /// For each thread that checks chunks, which keep their bytes.
    checking: u64,
    /// The inner chunks of one shard, or 0 if cells are no shards.
    entries: u64,
    /// How many requests one read may have under way, or 0 if the store is not remote.
    requests: u64,
}

impl Footprint {
    pub(super) fn of(array: &Array, element_size: u64) -> Result<Self> {
        let bytes = |shape: &[u64]| volume(shape).saturating_mul(element_size);
        let encoding = Encoding::of(array)?;
        // Each codec has a buffer for its output.
        let buffers = match &encoding {
            Encoding::V2(encoding) => encoding.chain.len() + 1,
            Encoding::V3(codecs) => codecs.len(),
        };
        let buffers = buffers.max(2) as u64;
        let (cell, chunk, unit) = (cell_shape(array), chunk_shape(array), unit_shape(array));
        // A shard has no bytes for the chunks that lie outside the array.
        let inside = |axis: usize| {
            cell[axis].min(array.shape()[axis].div_ceil(chunk[axis]).saturating_mul(chunk[axis]))
        };
        let inside: Vec<u64> = (0..cell.len()).map(inside).collect();
        let inner_chunks = |shape: &[u64]| match array.inner_chunk_shape() {
            Some(_) => volume(shape) / volume(&chunk),
            None => 0,
        };
        let (entries, config) = (inner_chunks(&cell), array.config());
        let overhead = total([(inner_chunks(&inside), FRAMING_COST), (entries, ENTRY_COST)]);
        let cell_bytes = bytes(&inside).saturating_add(overhead);
        // A shard that goes through further codecs is held whole, and a remote one may be.
        let is_wrapped = entries > 0 && !array.first_pipeline().is_seekable();
        let held = u64::from(is_wrapped) + u64::from(is_wrapped || array.store().is_remote());
        let to_check = buffers_to_check(&encoding);
        Ok(Self {
            reading: total([(buffers, bytes(&unit)), (entries, 2 * ENTRY_COST), (held, overhead)]),
            writing: total([(buffers, bytes(&chunk)), (is_wrapped.into(), cell_bytes)]),
            checking: total([
                (to_check, bytes(&unit)),
                (to_check.min(is_wrapped.into()), overhead),
            ]),
            cell_bytes,
            requests: if array.store().is_remote() {
                config.requests_in_flight() as u64
            } else {
                0
            },
            cell,
            unit,
            entries,
        })
    }

    /// That of an intermediate array, with chunks of this shape.
    pub(super) fn intermediate(shape: Vec<u64>, element_size: u64) -> Self {
        let cell_bytes = volume(&shape).saturating_mul(element_size);
        let (reading, writing) = (cell_bytes.saturating_mul(2), cell_bytes.saturating_mul(2));
        let (cell, unit) = (shape.clone(), shape);
        Self { cell, unit, reading, writing, cell_bytes, checking: 0, entries: 0, requests: 0 }
    }

    /// The plans to read a box of this many elements.
    pub(super) fn planning(&self, elements: u64) -> Cost {
        let chunks = if self.entries > 0 { elements / volume(&self.unit) } else { 0 };
        let plans = |most: u64| chunks.min(most).saturating_mul(PLAN_COST);
        match self.requests {
            0 => Cost { per_task: 0, per_thread: plans(PLANNED_CHUNKS) },
            many => Cost { per_task: plans(PLANNED_CHUNKS.saturating_mul(many)), per_thread: 0 },
        }
    }

    /// A shard being written is held twice: as its encoded chunks, and joined up.
    pub(super) fn joining(&self) -> u64 {
        self.joining_up(self.cell_bytes)
    }

    fn joining_up(&self, size: u64) -> u64 {
        match self.entries {
            0 => 0,
            entries => total([(2, size), (entries, SLOT_COST + ENTRY_COST)]),
        }
    }

    /// The cost of taking a cell of `size` stored bytes to an array with the same cells and codecs.
    pub(super) fn passing(&self, size: u64, method: Method, fills_gaps: bool) -> Cost {
        match method {
            Method::Bytes if !fills_gaps => Cost { per_task: size, per_thread: self.checking },
            Method::Bytes => Cost { per_task: size, per_thread: self.checking.max(self.writing) },
            _ => Cost {
                per_task: size.saturating_add(self.joining_up(size)),
                per_thread: self.writing,
            },
        }
    }

    /// The cost of moving encoded chunks into one cell of `to`.
    pub(super) fn repacking(&self, to: &Self, fills_gaps: bool) -> Cost {
        let cell = to.joining().max(to.cell_bytes);
        Cost {
            per_task: total([(1, cell), (self.entries, SLOT_COST + ENTRY_COST)]),
            per_thread: self.checking.max(if fills_gaps { to.writing } else { 0 }),
        }
    }
}

/// The sum of so many things of so many bytes each.
fn total<const N: usize>(terms: [(u64, u64); N]) -> u64 {
    terms.iter().fold(0, |sum, (count, bytes)| sum.saturating_add(count.saturating_mul(*bytes)))
}

/// A check decodes from the last codec on, until it comes to one whose framing tells enough.
fn buffers_to_check(encoding: &Encoding) -> u64 {
    let codecs = encoding.codecs().iter().rev().filter(|codec| !is_checksum(codec));
    codecs.take_while(|it| !["blosc", "bytes", "pickle", "zstd"].contains(&codec_id(it))).count()
        as u64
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
/// Their buffers are freed when it is dropped.
#[derive(Debug)]
pub(super) struct Concurrency {
    tasks: u64,
    store: OpenStore,
}

impl Concurrency {
    /// A loop of tasks, which handle `bytes` in all.
    pub(super) fn parallel(&self, bytes: u64) -> Parallel {
        self.store.parallel(bytes).at_most(self.tasks)
    }

    /// `array`, for those tasks to read or write.
    pub(super) fn limit(&self, array: &Array) -> Array {
        array.with_config(array.config().clone().sharing(self.store.config()))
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

    /// As many threads as fit, and then as many tasks. They use both `stores`.
    pub(super) fn share(self, cost: Cost, stores: [&OpenStore; 2], span: Span) -> Concurrency {
        let store = stores[usize::from(!stores[0].is_remote())];
        let config = store.config();
        let fit = |room: u64, each: u64, most: usize| (room / each.max(1)).clamp(1, most as u64);
        let usable = self.usable();
        let threads = fit(usable.saturating_sub(cost.per_task), cost.per_thread, config.threads());
        let room = usable.saturating_sub(threads.saturating_mul(cost.per_thread));
        let (tasks, in_flight) = match (store.is_remote(), span) {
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
        Concurrency {
            tasks,
            store: store.clone().with_config(config.part(threads as usize, in_flight)),
        }
    }
}
