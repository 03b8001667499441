//! The part of the caller's buffer that a read fills.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use zarr_dtype::DataType;
use zarr_fill::FillValue;

use crate::copy::{LoopNest, Swap, copy};
use crate::elements::{Page, Slot, check_type};
use crate::{Cell, ChunkSpec, Elements, ElementsRef, Error, Window, byte_array};

/// A [`Window`], and the sole right to write its elements' places in a buffer.
///
/// Like a `&mut [T]`, it cannot be copied but can be split, and its parts can go to different
/// threads. That is how chunks are decoded in parallel straight into one buffer.
#[derive(Debug)]
pub struct Target<'a> {
    window: Window,
    memory: Memory<'a>,
}

/// What the parts of a target share.
#[derive(Clone, Debug)]
struct Memory<'a> {
    slots: *mut [u8],
    width: usize,
    is_zeroed: bool,
    swap: Swap,
    pages: Option<Arc<dyn Pages + 'a>>,
    borrow: PhantomData<&'a mut [u8]>,
}

/// The pages of a buffer. Behind a trait, so that a target can be lent for less than its lifetime.
trait Pages: std::fmt::Debug + Send + Sync {
    /// Appends pages, and says how many there were.
    fn append(&self, more: &mut dyn Iterator<Item = Page>) -> Result<usize, Error>;
}

impl Pages for Mutex<&mut Vec<Page>> {
    fn append(&self, more: &mut dyn Iterator<Item = Page>) -> Result<usize, Error> {
        let mut pages = self.lock().unwrap_or_else(PoisonError::into_inner);
        let before = pages.len();
        pages.extend(more);
        Slot::check_reach(pages.len(), 0)?;
        Ok(before)
    }
}

// SAFETY: slots are written only through a target, at the positions of its window. A window gives
// each element a position of its own, and splitting one consumes its target and shares no position.
unsafe impl Send for Memory<'_> {}

impl<'a> Target<'a> {
    /// A target that fills all of `elements`, which has one element for each of the window's.
    pub fn new(window: Window, elements: &'a mut Elements) -> Result<Self, Error> {
        Self::over(window, &mut elements.slots, elements.width, elements.pages.as_mut())
    }

    /// A target that fills all of `bytes` with elements of a fixed-size type.
    pub fn from_bytes(
        window: Window,
        bytes: &'a mut [u8],
        data_type: &DataType,
    ) -> Result<Self, Error> {
        let width = ElementsRef::from_bytes(bytes, data_type)?.width;
        Self::over(window, bytes, width, None)
    }

    fn over(
        window: Window,
        slots: &'a mut [u8],
        width: usize,
        pages: Option<&'a mut Vec<Page>>,
    ) -> Result<Self, Error> {
        window.check_buffer(ElementsRef::fixed(slots, width).len())?;
        let pages = pages.map(|pages| Arc::new(Mutex::new(pages)) as _);
        Ok(Self {
            window,
            memory: Memory {
                slots,
                width,
                is_zeroed: false,
                swap: Swap::None,
                pages,
                borrow: PhantomData,
            },
        })
    }

    /// Says that the buffer holds only zeros, so that a fill value of zero need not be written.
    #[must_use]
    pub fn already_zeroed(mut self) -> Self {
        self.memory.is_zeroed = true;
        self
    }

    /// Says that the buffer is to have its numbers in the other byte order, which `swap` gives them.
    pub fn with_swap(mut self, swap: Swap) -> Result<Self, Error> {
        swap.check_fits(self.memory.width, self.memory.pages.is_some())?;
        self.memory.swap = swap;
        Ok(self)
    }

    /// The elements that are wanted.
    #[inline]
    pub fn window(&self) -> &Window {
        &self.window
    }

    /// Whether every element of the chunk that lies inside the array is wanted.
    pub fn is_complete(&self) -> bool {
        self.window.is_complete()
    }

    /// Lends the target to an attempt that may fail, after which it can be filled again.
    pub fn reborrow(&mut self) -> Target<'_> {
        let memory = self.memory.clone();
        self.memory.is_zeroed = false;
        Target { window: self.window.clone(), memory }
    }

    /// One target for each cell of a grid that holds a wanted element, in C order.
    ///
    /// `grid` takes an axis and an index, and gives the cell that holds the index and the indices
    /// that the cell spans.
    pub fn split<G: Fn(usize, u64) -> (u64, Range<u64>)>(
        self,
        grid: G,
    ) -> impl ExactSizeIterator<Item = (Cell, Self)> + Send + use<'a, G> {
        self.split_among(grid, 1)
    }

    /// As [`split`](Self::split), in an order that keeps this many threads far apart in the buffer.
    ///
    /// Threads that first touch a page together each clear one, and all but one then throw theirs away.
    pub fn split_among<G: Fn(usize, u64) -> (u64, Range<u64>)>(
        self,
        grid: G,
        threads: usize,
    ) -> impl ExactSizeIterator<Item = (Cell, Self)> + Send + use<'a, G> {
        let Self { window, memory } = self;
        window
            .split(grid, threads)
            .map(move |(cell, window)| (cell, Self { window, memory: memory.clone() }))
    }

    /// Gives every element this value, as for a chunk that is not stored.
    pub fn fill(self, value: &FillValue) -> Result<(), Error> {
        self.check_type(value.data_type())?;
        let bytes = value.bytes();
        let nest = self.window.broadcast_loops();
        let slot = match self.memory.pages {
            None => bytes,
            Some(_) if bytes.is_empty() => &[0; Slot::WIDTH],
            Some(_) => &Slot::new(self.add_pages([byte_array::pack([bytes])?])?, 0).to_bytes(),
        };
        if self.memory.is_zeroed && slot.iter().all(|&byte| byte == 0) {
            return Ok(());
        }
        self.write(nest, slot, Swap::None)
    }

    /// Checks that its window lies inside `chunk`, and that its elements have the size of the chunk's.
    pub fn check_fits(&self, chunk: &ChunkSpec) -> Result<(), Error> {
        self.window.check_fits(chunk.shape())?;
        self.check_type(chunk.data_type())
    }

    fn check_type(&self, data_type: &DataType) -> Result<(), Error> {
        check_type(self.memory.width, self.memory.pages.is_some(), data_type)
    }

    /// A target that wants all of `chunk`, in `elements`.
    pub fn whole(elements: &'a mut Elements, chunk: &ChunkSpec) -> Result<Self, Error> {
        Self::new(Window::all(chunk.shape())?, elements)
    }

    /// The same target in the transposed chunk, whose axis `n` is this one's axis `order[n]`.
    pub fn transposed(self, order: &[usize]) -> Result<Self, Error> {
        Ok(Self { window: self.window.transposed(order)?, memory: self.memory })
    }

    /// The buffer's memory for the elements `span` of a C-order chunk of this shape, if just those
    /// are wanted, and lie in the buffer as they do in the chunk.
    pub fn memory_for(&mut self, shape: &[u64], span: Range<usize>) -> Option<&mut [u8]> {
        let (from, to) = self.window.loops(shape).ok()?.simplified().as_one_copy()?;
        let Memory { slots, width, .. } = self.memory;
        let (start, end) = (to.start.checked_mul(width)?, to.end.checked_mul(width)?);
        let is_as_stored = self.memory.pages.is_none() && self.memory.swap == Swap::None;
        let is_plain = from == span && is_as_stored && end <= slots.len();
        self.memory.is_zeroed &= !is_plain;
        // SAFETY: the range lies in the buffer, and all of it is this target's positions.
        is_plain.then(|| unsafe {
            std::slice::from_raw_parts_mut(slots.cast::<u8>().add(start), end - start)
        })
    }

    /// Takes fixed-size elements from `bytes`: a C-order chunk of this shape, from element `skipped` on.
    pub fn copy_from(
        self,
        bytes: &[u8],
        shape: &[u64],
        skipped: usize,
        swap: Swap,
    ) -> Result<(), Error> {
        if self.memory.pages.is_some() {
            return Err(Error::mismatch("the buffer's elements have no fixed size"));
        }
        let mut nest = self.window.loops(shape)?;
        nest.from = nest.from.saturating_sub_unsigned(skipped);
        self.write(nest, bytes, swap)
    }

    /// Takes the wanted elements of `chunk`, which has this shape and is in C order, and empties it.
    pub fn take_from(self, chunk: &mut Elements, shape: &[u64]) -> Result<(), Error> {
        let nest = self.window.loops(shape)?;
        chunk.check_chunk(shape, self.memory.width, self.memory.pages.is_some())?;
        let taken =
            self.take_pages(chunk, &nest).and_then(|()| self.write(nest, &chunk.slots, Swap::None));
        chunk.slots.clear();
        taken
    }

    /// Moves the pages of `chunk` to the buffer, and makes its slots point there.
    fn take_pages(&self, chunk: &mut Elements, nest: &LoopNest) -> Result<(), Error> {
        if chunk.pages.is_none() {
            return Ok(());
        }
        // A few elements of a page must not keep all of it alive.
        if self.window.element_count() < chunk.view().len() as u64 / 2 {
            chunk.compact(nest)?;
        }
        let before = self.add_pages(chunk.pages.iter_mut().flat_map(|pages| pages.drain(..)))?;
        for slot in chunk.slots.as_chunks_mut().0 {
            *slot = Slot::read(slot, 0).moved_by(before).to_bytes();
        }
        Ok(())
    }

    /// Appends to the buffer's pages, and says how many it had.
    fn add_pages(&self, more: impl IntoIterator<Item = Page>) -> Result<usize, Error> {
        let pages =
            self.memory.pages.as_ref().expect("the type was checked to be of variable length");
        pages.append(&mut more.into_iter())
    }

    /// `nest` must lead to this target's window.
    fn write(self, nest: LoopNest, source: &[u8], swap: Swap) -> Result<(), Error> {
        let swap = match (swap, self.memory.swap) {
            (swap, Swap::None) | (Swap::None, swap) => swap,
            (stored, wanted) if stored == wanted => Swap::None,
            _ => {
                return Err(Error::mismatch(
                    "the elements are stored in other units than are to be swapped",
                ));
            }
        };
        // SAFETY: the buffer is borrowed for `'a`, and the window's positions are this target's alone.
        unsafe { copy(nest, source, self.memory.slots, self.memory.width, swap) }
    }
}
