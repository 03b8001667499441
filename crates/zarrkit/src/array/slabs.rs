//! Reading a selection in C order, in bounded memory.

use zarr_codecs::{Indices, Window};

use super::Array;
use crate::selection::Resolved;
use crate::{Data, Readable, Result, Selection};

/// Enough to keep the threads busy.
const USUAL_BYTES: u64 = 16 << 20;
/// A slab grows to hold a whole row of chunks, so that each is decoded once, but not past this.
const MOST_BYTES: u64 = 256 << 20;

/// The iterator of [`Array::read_slabs`].
#[derive(Debug)]
pub struct Slabs<'a> {
    array: &'a Array,
    state: State,
}

#[derive(Debug)]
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
        let selection = selection.into();
        let state = match selection.axes_in(self.shape())? {
            Some((axes, shape)) if shape.contains(&0) && !axes.is_empty() => State::Done,
            Some((axes, _)) if !axes.is_empty() => {
                let fits = |&axis: &usize| self.layer_bytes(&axes, axis) <= MOST_BYTES;
                let cut = (0..axes.len()).find(fits).unwrap_or(axes.len() - 1);
                State::Cutting { next: vec![0; cut + 1], axes, cut }
            }
            _ => State::Last(selection.resolve(self.shape())?),
        };
        Ok(Slabs { array: self, state })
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
        let end = limit.min(start.saturating_add(layers(USUAL_BYTES)));
        let Indices::Run { first: index, step, .. } = axes[cut].part(end - 1..end) else {
            return limit;
        };
        // Go on to the edge of the chunk, or of the part of it that is decoded by itself.
        let (_, chunk) = self.grid()(cut, index);
        let unit = match self.metadata.grid().regular_shape() {
            Some(_) => self.pipelines.first().unit_shape()[cut],
            None => chunk.end - chunk.start,
        };
        let behind = (index - chunk.start) % unit;
        let ahead = if step > 0 { (unit - behind).min(chunk.end - index) - 1 } else { behind };
        limit.min(end.saturating_add(ahead / step.unsigned_abs()))
    }
}

impl Slabs<'_> {
    fn next_window(&mut self) -> Option<Result<Window>> {
        let (axes, cut, mut next) = match std::mem::replace(&mut self.state, State::Done) {
            State::Done => return None,
            State::Last(selection) => return Some(Ok(selection.window)),
            State::Cutting { axes, cut, next } => (axes, cut, next),
        };
        let end = self.array.slab_end(&axes, cut, next[cut]);
        let parts = axes.iter().enumerate().map(|(axis, indices)| match next.get(axis) {
            Some(&start) => indices.part(start..if axis == cut { end } else { start + 1 }),
            None => indices.clone(),
        });
        let window = Window::new(self.array.shape(), parts);
        next[cut] = end - 1;
        if let Some(axis) = (0..=cut).rfind(|&axis| next[axis] + 1 < axes[axis].count()) {
            next[axis] += 1;
            next[axis + 1..].fill(0);
            self.state = State::Cutting { axes, cut, next };
        }
        Some(window.map_err(Into::into))
    }
}

impl Iterator for Slabs<'_> {
    type Item = Result<Data>;

    fn next(&mut self) -> Option<Self::Item> {
        let slab = self.next_window()?.and_then(|window| {
            Data::read(self.array, Resolved { shape: vec![window.element_count()], window })
        });
        if slab.is_err() {
            self.state = State::Done;
        }
        Some(slab)
    }
}
