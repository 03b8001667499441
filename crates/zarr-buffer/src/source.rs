//! The part of the caller's buffer that a write stores.

use std::ops::Range;

use crate::copy::{LoopNest, Swap, copy_into};
use crate::elements::{Slot, check_type};
use crate::{Cell, ChunkSpec, Elements, ElementsRef, Error, Window, element_count};

/// A [`Window`], and the new values of its elements.
#[derive(Clone, Debug)]
pub struct Source<'a> {
    window: Window,
    elements: ElementsRef<'a>,
    is_repeated: bool,
    keeps_fill: bool,
    byte_mask: Option<&'a [bool]>,
    swap: Swap,
}

impl<'a> Source<'a> {
    /// A source with one of `elements` for each of the window's.
    pub fn new(window: Window, elements: ElementsRef<'a>) -> Result<Self, Error> {
        window.check_buffer(elements.len())?;
        Ok(Self::of(window, elements, false))
    }

    /// A source that gives all of the window's elements the one value in `element`.
    pub fn repeating(window: Window, element: ElementsRef<'a>) -> Result<Self, Error> {
        Window::all(&[])?.check_buffer(element.len())?;
        Ok(Self::of(window, element, true))
    }

    fn of(window: Window, elements: ElementsRef<'a>, is_repeated: bool) -> Self {
        Self { window, elements, is_repeated, keeps_fill: false, byte_mask: None, swap: Swap::None }
    }

    /// Says that the buffer has its numbers in the other byte order, which `swap` undoes.
    pub fn with_swap(self, swap: Swap) -> Result<Self, Error> {
        swap.check_fits(self.elements.width, self.elements.is_variable())?;
        Ok(Self { swap, ..self })
    }

    /// Sets whether the chunks that it changes are stored even if they hold only the fill value,
    /// inside shards too. The default is no.
    #[must_use]
    pub fn with_empty_chunks(self, are_stored: bool) -> Self {
        Self { keeps_fill: are_stored, ..self }
    }

    /// What [`with_empty_chunks`](Self::with_empty_chunks) has set.
    #[inline]
    pub fn stores_empty_chunks(&self) -> bool {
        self.keeps_fill
    }

    /// Changes only those bytes of each element that `mask` marks, such as some fields of a record.
    /// With `None`, which is the default, it changes all.
    pub fn with_byte_mask(self, mask: Option<&'a [bool]>) -> Result<Self, Error> {
        if mask.is_some_and(|it| self.elements.is_variable() || it.len() != self.elements.width) {
            return Err(Error::mismatch("a mask needs an entry for each byte of an element"));
        }
        Ok(Self { byte_mask: mask.filter(|it| it.contains(&false)), ..self })
    }

    /// The elements that change.
    #[inline]
    pub fn window(&self) -> &Window {
        &self.window
    }

    /// Whether it replaces all of its chunk that lies inside the array, so that what is stored now
    /// need not be read.
    pub fn is_complete(&self) -> bool {
        self.byte_mask.is_none() && self.window.is_complete()
    }

    /// Whether it replaces all of a chunk of this shape.
    pub fn covers(&self, shape: &[u64]) -> bool {
        self.byte_mask.is_none() && self.window.covers(shape)
    }

    /// The same change to `chunk`, which now keeps what it holds past the end of the array.
    pub fn keeping_overhang(&self, chunk: &ChunkSpec) -> Result<Self, Error> {
        Ok(Self { window: self.window.within(chunk.shape())?, ..*self })
    }

    /// One source for each cell of a grid that changes, as [`Target::split`](crate::Target::split).
    pub fn split<G: Fn(usize, u64) -> (u64, Range<u64>)>(
        &self,
        grid: G,
    ) -> impl ExactSizeIterator<Item = (Cell, Self)> + Send + use<'a, G> {
        self.split_among(grid, 1)
    }

    /// As [`split`](Self::split), in an order that keeps this many threads far apart in the grid.
    pub fn split_among<G: Fn(usize, u64) -> (u64, Range<u64>)>(
        &self,
        grid: G,
        threads: usize,
    ) -> impl ExactSizeIterator<Item = (Cell, Self)> + Send + use<'a, G> {
        let Self { elements, is_repeated, keeps_fill, byte_mask, swap, .. } = *self;
        self.window.split(grid, threads).map(move |(cell, window)| {
            (cell, Self { window, elements, is_repeated, keeps_fill, byte_mask, swap })
        })
    }

    /// A source that replaces all of `chunk` with `elements`.
    pub fn whole(elements: ElementsRef<'a>, chunk: &ChunkSpec) -> Result<Self, Error> {
        Self::new(Window::all(chunk.shape())?, elements)
    }

    /// Checks that its window lies inside `chunk`, and that its elements have the size of the chunk's.
    pub fn check_fits(&self, chunk: &ChunkSpec) -> Result<(), Error> {
        self.window.check_fits(chunk.shape())?;
        check_type(self.elements.width, self.elements.is_variable(), chunk.data_type())
    }

    /// The same change to the transposed chunk, whose axis `n` is this one's axis `order[n]`.
    pub fn transposed(&self, order: &[usize]) -> Result<Self, Error> {
        Ok(Self { window: self.window.transposed(order)?, ..*self })
    }

    /// The copy from the buffer to a C-order chunk of this shape.
    fn loops(&self, shape: &[u64]) -> Result<LoopNest, Error> {
        let nest = self.window.loops(shape)?.reversed();
        Ok(if self.is_repeated { nest.repeating_first() } else { nest })
    }

    /// The whole of a C-order chunk of this shape, if the buffer holds it as such.
    pub fn as_chunk(&self, shape: &[u64]) -> Option<ElementsRef<'a>> {
        let (from, _) = self.loops(shape).ok()?.simplified().as_one_copy()?;
        let ElementsRef { slots, width, .. } = self.elements;
        let slots = &slots[from.start * width..from.end * width];
        (self.covers(shape) && self.swap == Swap::None)
            .then_some(ElementsRef { slots, ..self.elements })
    }

    /// The whole of a C-order chunk of this shape, if the buffer holds it in rows of fixed-size
    /// elements that have `least_bytes` or more.
    pub fn as_rows(&self, shape: &[u64], least_bytes: usize) -> Option<Vec<&'a [u8]>> {
        let ElementsRef { slots, width, .. } = self.elements;
        let mut nest = self.loops(shape).ok()?.simplified();
        let length = nest.loops.pop().filter(|it| it.strides() == Some((1, 1)))?.count;
        let is_plain = self.swap == Swap::None && !self.elements.is_variable();
        if !(is_plain && length * width >= least_bytes.max(1) && self.covers(shape)) {
            return None;
        }
        // Only the last axes run on in the chunk, and a row has all of each.
        let mut rows = vec![&slots[..0]; element_count(shape) as usize / length];
        nest.for_each(|from, to| rows[to / length] = &slots[from * width..][..length * width]);
        Some(rows)
    }

    /// Puts the new values in their places in `chunk`, which has this shape and is in C order.
    pub fn copy_to(&self, chunk: &mut Elements, shape: &[u64]) -> Result<(), Error> {
        let (nest, elements) = (self.loops(shape)?, self.elements);
        chunk.check_chunk(shape, elements.width, elements.is_variable())?;
        if let Some(mask) = self.byte_mask {
            let mut replaced = chunk.slots.to_vec();
            copy_into(nest, elements.slots, &mut replaced, chunk.width, self.swap)?;
            let bytes = chunk.slots.iter_mut().zip(replaced).zip(mask.iter().cycle());
            bytes.filter(|(_, changes)| **changes).for_each(|((byte, new), _)| *byte = new);
            return Ok(());
        }
        let Some(pages) = &mut chunk.pages else {
            return copy_into(nest, elements.slots, &mut chunk.slots, chunk.width, self.swap);
        };
        let slots = chunk.slots.as_chunks_mut().0;
        let page = elements.gather(&nest.simplified(), |_, to, offset| {
            slots[to] = Slot::new(pages.len(), offset).to_bytes();
        })?;
        pages.push(page);
        Ok(())
    }
}
