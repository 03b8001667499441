//! Reading a selection in C order, in bounded memory.

use zarr_codecs::{Indices, Window};

use super::Array;
use crate::schedule::BlockOn;
use crate::selection::Resolved;
use crate::{Data, Result, Selection};

/// Enough to keep the threads busy.
const USUAL_BYTES: u64 = 16 << 20;
/// Enough that the round trip at the start of each slab counts for little.
const USUAL_REMOTE_BYTES: u64 = 128 << 20;
/// A slab grows to hold a whole row of chunks, so that each is decoded once, but not past this.
const MOST_BYTES: u64 = 256 << 20;

/// The iterator of [`Array::read_slabs`].
#[derive(Debug)]
pub struct Slabs<'a> {
    array: &'a Array,
    cursor: SlabCursor,
}

/// The slabs that are still to be read.
#[derive(Clone, Debug)]
pub(crate) struct SlabCursor(State);

#[derive(Clone, Debug)]
enum State {
    /// One slab is all that is left.
    Last(Resolved),
    /// Each slab takes one index of the axes before `cut`, some of `cut`, and all of the rest.
    Cutting {
        axes: Vec<Indices>,
        cut: usize,
        next: Vec<u64>,
    },
    Done,
}

impl Array {
    /// Reads the selected elements in C order, as flat slabs of at most 256 MiB.
    ///
    /// Each chunk is decoded once if a row of chunks fits in a slab, and more often otherwise.
    pub fn read_slabs(&self, selection: impl Into<Selection>) -> Result<Slabs<'_>> {
        Ok(Slabs { array: self, cursor: SlabCursor::new(self, selection.into())? })
    }

    /// The bytes that are selected for each index along `axis`.
    fn layer_bytes(&self, axes: &[Indices], axis: usize) -> u64 {
        axes[axis + 1..]
            .iter()
            .map(Indices::count)
            .fold(self.element_size().max(1), u64::saturating_mul)
    }

    /// Where the slab that starts at position `start` of axis `cut` ends.
    fn slab_end(&self, axes: &[Indices], cut: usize, start: u64) -> u64 {
        let layers = |bytes: u64| (bytes / self.layer_bytes(axes, cut)).max(1);
        let limit = axes[cut].count().min(start.saturating_add(layers(MOST_BYTES)));
        let usual = if self.store().is_remote() { USUAL_REMOTE_BYTES } else { USUAL_BYTES };
        let end = limit.min(start.saturating_add(layers(usual)));
        if !matches!(axes[cut], Indices::Run { .. }) {
            return limit;
        }
        // Go on to the edge of the chunk, or of the part of it that is decoded by itself.
        let unit = match self.metadata.grid().regular_shape() {
            Some(_) => self.pipelines.first().unit_shape()[cut],
            None => u64::MAX,
        };
        // A whole shard is one request.
        match self.end_of_unit(cut, &axes[cut], end, u64::MAX) {
            edge if self.store().is_remote() && edge <= limit => edge,
            _ => limit.min(self.end_of_unit(cut, &axes[cut], end, unit)),
        }
    }

    /// Extends the first `end` positions of a run along `axis` until the run leaves its chunk, or
    /// the stretch of `unit` indices in it.
    pub(super) fn end_of_unit(&self, axis: usize, run: &Indices, end: u64, unit: u64) -> u64 {
        let Indices::Run { first: index, step, .. } = run.part(end - 1..end) else { return end };
        let (_, chunk) = self.grid()(axis, index);
        let behind = (index - chunk.start) % unit;
        let ahead = if step > 0 { (unit - behind).min(chunk.end - index) - 1 } else { behind };
        run.count().min(end.saturating_add(ahead / step.unsigned_abs()))
    }
}

impl SlabCursor {
    pub(crate) fn new(array: &Array, selection: Selection) -> Result<Self> {
        let state = match selection.axes_in(array.shape())? {
            Some((axes, shape)) if shape.contains(&0) && !axes.is_empty() => State::Done,
            Some((axes, _)) if !axes.is_empty() => {
                let fits = |&axis: &usize| array.layer_bytes(&axes, axis) <= MOST_BYTES;
                let cut = (0..axes.len()).find(fits).unwrap_or(axes.len() - 1);
                State::Cutting { next: vec![0; cut + 1], axes, cut }
            }
            _ => State::Last(selection.resolve(array.shape())?),
        };
        Ok(Self(state))
    }

    pub(crate) async fn read_next(&mut self, array: &Array) -> Option<Result<Data>> {
        let window = self.next_window(array)?;
        let slab = async {
            let window = window?;
            array.read_resolved(Resolved { shape: vec![window.element_count()], window }).await
        };
        Some(slab.await.inspect_err(|_| self.0 = State::Done))
    }

    fn next_window(&mut self, array: &Array) -> Option<Result<Window>> {
        let (axes, cut, mut next) = match std::mem::replace(&mut self.0, State::Done) {
            State::Done => return None,
            State::Last(selection) => return Some(Ok(selection.window)),
            State::Cutting { axes, cut, next } => (axes, cut, next),
        };
        let end = array.slab_end(&axes, cut, next[cut]);
        let parts = axes.iter().enumerate().map(|(axis, indices)| match next.get(axis) {
            Some(&start) => indices.part(start..if axis == cut { end } else { start + 1 }),
            None => indices.clone(),
        });
        let window = Window::new(array.shape(), parts);
        next[cut] = end - 1;
        if let Some(axis) = (0..=cut).rfind(|&axis| next[axis] + 1 < axes[axis].count()) {
            next[axis] += 1;
            next[axis + 1..].fill(0);
            self.0 = State::Cutting { axes, cut, next };
        }
        Some(window.map_err(Into::into))
    }
}

impl Iterator for Slabs<'_> {
    type Item = Result<Data>;

    fn next(&mut self) -> Option<Self::Item> {
        self.cursor.read_next(self.array).block_on()
    }
}
