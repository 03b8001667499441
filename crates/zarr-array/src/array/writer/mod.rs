//! Writing an array layer by layer, so that each chunk is encoded and stored once.
//!
//! Layers gather in a [`Row`] until they reach the end of their chunks. If those are inner chunks, they
//! are then encoded into [`OpenShards`], which are stored when they are full. Any others take the path
//! of [`Array::write`].

mod row;
mod shards;
mod spool;

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use zarr_codecs::{ElementsRef, Indices, Window};

use self::row::Row;
use self::shards::OpenShards;
use self::spool::Spool;
use super::Array;
use super::access::Writable;
use crate::lock::LockKind;
use crate::schedule::BlockOn;
use crate::selection::Resolved;
use crate::storage::OpenStore;
use crate::{Error, Result, Selection};

/// Rows that are given in one call are encoded together up to this size, to keep the threads busy.
const BATCH_BYTES: u64 = 16 << 20;

/// Takes an array's layers in order along an axis, and encodes and stores each chunk once.
/// [`Array::writer`] and [`Array::appender`] make one.
///
/// It holds one row of chunks decoded: in a sharded array, of the inner chunks. Those then wait for the
/// rest of their shard, [in memory or in a temporary file](Self::with_memory). Other writers are kept
/// apart from it as they are from [`Array::write`] and [`Array::append`].
///
/// Call [`finish`](Self::finish) at the end. A writer that is dropped stores what it holds too, but can
/// only tell standard error if that fails.
///
/// ```
/// use zarr_array::{Array, DataType, Location, MemoryStore};
///
/// let builder = Array::builder(&[0, 3], DataType::UINT8).chunks(&[2, 3]).shards(&[128, 3]);
/// let mut writer = builder.create(Location::new(MemoryStore::new()))?.appender(0)?;
/// for layer in 0..200_u8 {
///     writer.write([layer; 3])?;
/// }
/// assert_eq!(writer.finish()?.shape(), [200, 3]);
/// # Ok::<(), zarr_array::Error>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct ArrayWriter {
    /// The array as it is stored. For an append, it has the sole right to change the shape.
    array: Array,
    axis: usize,
    /// Where the region ends along the axis. An append has no end.
    end: Option<u64>,
    row: Row,
    /// Where `row` is to be encoded, if it has any layers.
    row_end: u64,
    /// Which bytes of each record the layers in `row` have, unless they have all.
    byte_mask: Option<Vec<bool>>,
    shards: Option<OpenShards>,
    memory: u64,
    state: State,
    process: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Open,
    /// A call is under way, or was cut short by a panic or by being cancelled.
    Busy,
    /// It has finished, or has reported a failure.
    Closed,
}

fn this_process() -> u32 {
    // Only Unix forks, and in a browser there is no process to ask after.
    if cfg!(unix) { std::process::id() } else { 0 }
}

impl Array {
    /// A writer that fills `region` from its start along `axis`. The region is a box: slices without
    /// steps, and single indices. `axis` counts the array's axes, not the region's.
    pub fn writer(&self, axis: usize, region: impl Into<Selection>) -> Result<ArrayWriter> {
        self.open_writer(axis, region.into()).block_on()
    }

    pub(crate) async fn open_writer(&self, axis: usize, region: Selection) -> Result<ArrayWriter> {
        self.check_axis(axis)?;
        let range = |indices| match indices {
            Indices::Run { first, step, count } if step == 1 || count <= 1 => {
                Some(first..first + count)
            }
            _ => None,
        };
        let axes = region.axes_in(self.shape())?;
        let region: Vec<_> = axes
            .and_then(|(axes, _)| axes.into_iter().map(range).collect())
            .ok_or_else(|| Error::usage("a writer's region can have no steps, lists or points"))?;
        self.current_shape(&region.iter().map(|range| range.end).collect::<Vec<_>>()).await?;
        self.settle_keys().await?;
        Ok(ArrayWriter::new(self.clone(), axis, &region, Some(region[axis].end)))
    }

    /// A writer that adds layers to the end of `axis`, as [`append`](Self::append) does. Readers see
    /// the array grow at each [`flush`](ArrayWriter::flush), and at the end.
    ///
    /// It has the sole right to change the shape until it is finished or dropped. So another append,
    /// a resize or a removal of the array waits until then, and on the same thread would wait forever.
    pub fn appender(&self, axis: usize) -> Result<ArrayWriter> {
        self.open_appender(axis).block_on()
    }

    pub(crate) async fn open_appender(&self, axis: usize) -> Result<ArrayWriter> {
        self.check_axis(axis)?;
        let lock = Arc::new(self.node.site.lock(LockKind::Reshaping).await?);
        let current = async {
            self.node.site.check_takes_updates().await?;
            self.current_under(&lock).await
        };
        let current = match current.await {
            Ok(current) => current,
            Err(error) => return lock.release_after(async { Err(error) }).await,
        };
        let mut region: Vec<_> = current.shape().iter().map(|&length| 0..length).collect();
        region[axis].start = region[axis].end;
        Ok(ArrayWriter::new(current, axis, &region, None))
    }

    fn check_axis(&self, axis: usize) -> Result<()> {
        let shape = self.shape();
        match axis < shape.len() {
            true => Ok(()),
            false => Err(Error::usage(format!("an array of shape {shape:?} has no axis {axis}"))),
        }
    }
}

impl ArrayWriter {
    fn new(array: Array, axis: usize, region: &[Range<u64>], end: Option<u64>) -> Self {
        Self {
            row: Row::new(region, axis, array.data_type()),
            array,
            axis,
            end,
            row_end: 0,
            byte_mask: None,
            shards: None,
            memory: 64 << 20,
            state: State::Open,
            process: this_process(),
        }
    }

    /// Sets how many bytes of encoded inner chunks wait in memory. The default is 64 MiB.
    ///
    /// The rest go to a temporary file that has no name, in the array's folder if it has one and
    /// otherwise in the system's. In WebAssembly, all stay in memory.
    pub fn with_memory(mut self, bytes: u64) -> Self {
        self.memory = bytes;
        self
    }

    /// The index along the axis that the next layer will have.
    pub fn position(&self) -> u64 {
        self.row.layers().end
    }

    /// Takes the next layers: any whole number of them, as one box in C order.
    ///
    /// If the elements do not fit, none is taken and the writer can go on. After any other error it is
    /// closed, and what it was given since the last [`flush`](Self::flush) may be stored only in part.
    /// An array that was being appended to is then as that flush left it.
    pub fn write(&mut self, elements: impl Writable) -> Result<()> {
        self.write_layers(elements).block_on()
    }

    /// Stores all that it has been given, and for an append then the new shape.
    ///
    /// A chunk or a shard that is not full will be stored again, so flush seldom, or at their ends.
    pub fn flush(&mut self) -> Result<()> {
        self.flush_layers().block_on()
    }

    /// Flushes, and gives the array as it now is. Any rest of the region stays as it was.
    pub fn finish(mut self) -> Result<Array> {
        self.close().block_on()
    }

    pub(crate) fn store(&self) -> &OpenStore {
        self.array.store()
    }

    /// Goes on through another handle to the same store.
    pub(crate) fn set_store(&mut self, store: OpenStore) {
        self.array.node.site.store = store;
    }

    pub(crate) async fn write_layers(&mut self, elements: impl Writable) -> Result<()> {
        self.check_open()?;
        let count = self.layers_in(elements.element_count() as u64)?;
        let mut extent = self.row.extent().to_vec();
        extent[self.axis] = self.position()..self.position() + count;
        let shape: Vec<_> = extent.iter().map(|range| range.end - range.start).collect();
        let selection = Resolved { window: Window::all(&shape)?, shape };
        let mask = elements.byte_mask(self.array.data_type())?;
        let bytes = elements.to_bytes(self.array.data_type(), &selection)?;
        self.state = State::Busy;
        let taken = self.take(bytes.view(), mask, count).await;
        self.end_call(taken).await
    }

    pub(crate) async fn flush_layers(&mut self) -> Result<()> {
        self.check_open()?;
        self.state = State::Busy;
        let stored = self.store_all().await;
        self.end_call(stored).await
    }

    pub(crate) async fn close(&mut self) -> Result<Array> {
        self.flush_layers().await?;
        self.release().await;
        Ok(self.array.clone())
    }

    fn check_open(&self) -> Result<()> {
        match self.state {
            State::Open => Ok(()),
            _ => Err(Error::usage("the writer is closed, since an earlier call failed")),
        }
    }

    /// The number of layers in so many elements, if there is room for them.
    fn layers_in(&self, elements: u64) -> Result<u64> {
        let layer = self.row.layer_length();
        let count = elements.checked_div(layer).unwrap_or(0);
        let room = self.end.unwrap_or(u64::MAX) - self.position();
        if count * layer != elements {
            return Err(Error::usage(format_args!(
                "{elements} elements are not a whole number of layers of {layer}"
            )));
        }
        if count > room {
            return Err(Error::usage(format_args!(
                "there is room for {room} more layers, but {count} were given"
            )));
        }
        Ok(count)
    }

    /// The array, grown if need be to have this `length` along the axis.
    fn reaching(&self, length: u64) -> Result<Cow<'_, Array>> {
        let mut shape = self.array.shape().to_vec();
        if length <= shape[self.axis] {
            return Ok(Cow::Borrowed(&self.array));
        }
        shape[self.axis] = length;
        self.array.with_shape(&shape).map(Cow::Owned)
    }

    async fn take(
        &mut self,
        elements: ElementsRef<'_>,
        byte_mask: Option<Vec<bool>>,
        count: u64,
    ) -> Result<()> {
        if byte_mask != self.byte_mask {
            self.store_layers().await?;
            self.byte_mask = byte_mask;
        }
        let given = self.position()..self.position() + count;
        while self.position() < given.end {
            if self.row.layers().is_empty() {
                self.row_end = self.next_row_end(given.end)?;
            }
            let wanted = self.position() - given.start..given.end.min(self.row_end) - given.start;
            self.row.push(elements, count, wanted)?;
            if self.position() == self.row_end {
                self.encode_row().await?;
            }
        }
        Ok(())
    }

    /// The end of the next chunk along the axis, or of a later one if the layers up to `given` fill it.
    fn next_row_end(&self, given: u64) -> Result<u64> {
        let (array, start) = (self.reaching(given)?, self.position());
        let cell_at = |index| array.grid()(self.axis, index).1;
        let inner = array.inner_chunk_shape().map_or(u64::MAX, |shape| shape[self.axis]);
        let chunk_at = |index| {
            let cell = cell_at(index);
            let first = index - (index - cell.start) % inner;
            first..first.saturating_add(inner).min(cell.end)
        };
        let layer_bytes = self.row.layer_length().saturating_mul(array.element_size());
        let most = given.min(start.saturating_add((BATCH_BYTES / layer_bytes.max(1)).max(1)));
        let last = chunk_at(most - 1);
        let mut end = chunk_at(start).end.max(if last.end == most { most } else { last.start });
        if array.first_pipeline().shards().is_some() {
            end = end.min(cell_at(start).end);
        }
        Ok(end.min(self.end.unwrap_or(u64::MAX)))
    }

    async fn encode_row(&mut self) -> Result<()> {
        let (array, end) = (self.reaching(self.position())?.into_owned(), self.position());
        let source = self.row.source(array.shape())?.with_byte_mask(self.byte_mask.as_deref())?;
        // Records that lack fields get them from the stored chunk, so they cannot be encoded ahead.
        if array.first_pipeline().shards().is_none() || self.byte_mask.is_some() {
            self.check_not_resized().await?;
            array.write_source(source).await?;
            return self.row.advance();
        }
        let new = || {
            let spool = Spool::new(self.memory, array.node.site.directory());
            OpenShards::new(self.row.extent().to_vec(), spool)
        };
        self.shards.get_or_insert_with(new).add(&array, &source)?;
        self.row.advance()?;
        if array.grid()(self.axis, end - 1).1.end == end || self.end == Some(end) {
            self.store_shards().await?;
        }
        Ok(())
    }

    async fn store_shards(&mut self) -> Result<()> {
        let Some(shards) = self.shards.take() else { return Ok(()) };
        self.check_not_resized().await?;
        shards.store_in(&*self.reaching(self.position())?).await
    }

    /// An append lasts long, and other programs take no lock.
    async fn check_not_resized(&self) -> Result<()> {
        if self.end.is_none()
            && let Some(shape) = self.array.current_shape(&[]).await?
            && shape != self.array.shape()
        {
            return Err(self.array.changed(format_args!("has been resized to {shape:?}")));
        }
        Ok(())
    }

    async fn store_layers(&mut self) -> Result<()> {
        if !self.row.layers().is_empty() {
            self.encode_row().await?;
        }
        self.store_shards().await
    }

    async fn store_all(&mut self) -> Result<()> {
        self.store_layers().await?;
        let Cow::Owned(grown) = self.reaching(self.position())? else { return Ok(()) };
        self.check_not_resized().await?;
        let edited = self.array.store_shape(grown.shape()).await?;
        let adopted = self.array.adopt(edited);
        self.array.reshaping = grown.reshaping;
        adopted
    }

    async fn end_call(&mut self, outcome: Result<()>) -> Result<()> {
        if outcome.is_ok() {
            self.state = State::Open;
            return outcome;
        }
        // If this fails too, the next resize erases them.
        if let Ok(Cow::Owned(grown)) = self.reaching(self.position())
            && self.array.is_stored_unchanged().await
        {
            _ = grown.erase_outside(self.array.shape()).await;
        }
        self.release().await;
        outcome
    }

    async fn release(&mut self) {
        (self.shards, self.state) = (None, State::Closed);
        if let Some(lock) = self.array.reshaping.take() {
            lock.release().await;
        }
    }
}

impl Drop for ArrayWriter {
    fn drop(&mut self) {
        // A forked child has a copy of its parent's layers, which are not its own to store.
        if self.state == State::Closed || self.process != this_process() {
            return;
        }
        let cause = match self.state {
            State::Open => self.close().block_on().err().map(|error| error.to_string()),
            _ => Some("a call was cut short".into()),
        };
        if let Some(cause) = cause {
            let path = self.array.path();
            _ = writeln!(io::stderr(), "error: the unflushed layers of {path} are lost: {cause}");
        }
    }
}
