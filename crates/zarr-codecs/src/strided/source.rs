//! The part of the caller's buffer that a write stores.

use std::ops::Range;

use zarr_dtype::DataType;

use super::kernel::{self, Swap};
use super::route::Route;
use super::{Cell, Window, c_strides};
use crate::memory::{Page, Slot, reserved_vec, slot_width};
use crate::{ChunkSpec, CodecError, Elements, ElementsRef, byte_array};

/// A [`Window`], and the new values of its elements.
#[derive(Clone, Debug)]
pub struct Source<'a> {
    window: Window,
    elements: ElementsRef<'a>,
    is_repeated: bool,
    pub(crate) keeps_fill: bool,
}

impl<'a> Source<'a> {
    /// A source with one of `elements` for each of the window's.
    pub fn new(window: Window, elements: ElementsRef<'a>) -> Result<Self, CodecError> {
        check_buffer(&window, elements)?;
        Ok(Self { window, elements, is_repeated: false, keeps_fill: false })
    }

    /// A source that gives all of the window's elements the one value in `element`.
    pub fn repeating(window: Window, element: ElementsRef<'a>) -> Result<Self, CodecError> {
        check_buffer(&Window::all(&[])?, element)?;
        Ok(Self { window, elements: element, is_repeated: true, keeps_fill: false })
    }

    /// Sets whether the chunks that it changes are stored even if they hold only the fill value,
    /// inside shards too. The default is no.
    #[must_use]
    pub fn with_empty_chunks(self, are_stored: bool) -> Self {
        Self { keeps_fill: are_stored, ..self }
    }

    /// The elements that change.
    pub fn window(&self) -> &Window {
        &self.window
    }

    /// Whether it replaces all of its chunk that lies inside the array, so that what is stored now
    /// need not be read.
    pub fn is_complete(&self) -> bool {
        self.window.is_complete()
    }

    /// The same change to `chunk`, which now keeps what it holds past the end of the array.
    pub fn keeping_overhang(&self, chunk: &ChunkSpec) -> Result<Self, CodecError> {
        self.window.check_fits(chunk.shape())?;
        Ok(Self { window: Window { bounds: chunk.shape().into(), ..self.window.clone() }, ..*self })
    }

    /// One source for each cell of a grid that changes, as [`Target::split`](super::Target::split).
    pub fn split<G: Fn(usize, u64) -> (u64, Range<u64>)>(
        &self,
        grid: G,
    ) -> impl ExactSizeIterator<Item = (Cell, Self)> + Send + use<'a, G> {
        let Self { elements, is_repeated, keeps_fill, .. } = *self;
        self.window
            .split(grid, 1)
            .map(move |(cell, window)| (cell, Self { window, elements, is_repeated, keeps_fill }))
    }

    pub(crate) fn whole(elements: ElementsRef<'a>, chunk: &ChunkSpec) -> Result<Self, CodecError> {
        Self::new(Window::all(chunk.shape())?, elements)
    }

    pub(crate) fn check_fits(&self, chunk: &ChunkSpec) -> Result<(), CodecError> {
        self.window.check_fits(chunk.shape())?;
        check_type(self.elements.width, self.elements.is_variable(), chunk.data_type())
    }

    pub(crate) fn transposed(&self, order: &[usize]) -> Self {
        Self { window: self.window.transposed(order), ..*self }
    }

    /// The way from the buffer to a C-order chunk of this shape.
    fn route(&self, shape: &[u64]) -> Route {
        let route = self.window.route(&c_strides(shape)).reversed();
        if self.is_repeated { route.repeating_first() } else { route }
    }

    /// The whole of a C-order chunk of this shape, if the buffer holds it as such.
    pub(crate) fn as_chunk(&self, shape: &[u64]) -> Option<ElementsRef<'a>> {
        let (from, _) = self.route(shape).simplified().as_one_copy()?;
        let ElementsRef { slots, width, .. } = self.elements;
        let slots = &slots[from.start * width..from.end * width];
        self.window.covers(shape).then_some(ElementsRef { slots, ..self.elements })
    }

    /// Puts the new values in their places in a C-order chunk of this shape.
    pub(crate) fn copy_to(&self, chunk: &mut Elements, shape: &[u64]) -> Result<(), CodecError> {
        let route = self.route(shape);
        match &mut chunk.pages {
            None => kernel::copy_into(
                route,
                self.elements.slots,
                &mut chunk.slots,
                chunk.width,
                Swap::None,
            ),
            Some(pages) => {
                let slots = chunk.slots.as_chunks_mut().0;
                let page = gather(&route.simplified(), self.elements, |_, to, offset| {
                    slots[to] = Slot::new(pages.len(), offset).to_bytes();
                })?;
                pages.push(page);
            }
        }
        Ok(())
    }
}

/// Copies the variable-length elements that `route` reads into one new page. Tells `place` where
/// each came from, where it goes, and its offset in the page.
fn gather(
    route: &Route,
    elements: ElementsRef<'_>,
    mut place: impl FnMut(usize, usize, usize),
) -> Result<Page, CodecError> {
    let mut bytes = 0_usize;
    route.for_each(|from, _| {
        bytes = bytes.saturating_add(byte_array::PREFIX + elements.at(from).len())
    });
    Slot::check_reach(1, bytes)?;
    let mut page: Page = reserved_vec(bytes)?;
    route.for_each(|from, to| {
        place(from, to, page.len());
        let element = elements.at(from);
        page.extend_from_slice(&(element.len() as u32).to_le_bytes());
        page.extend_from_slice(element);
    });
    Ok(page)
}

/// A page of just the elements that `route` reads, which their slots now point into as page 0.
pub(super) fn compact(route: &Route, chunk: &mut Elements) -> Result<Page, CodecError> {
    let mut moves = Vec::new();
    let page = gather(route, chunk.view(), |from, _, offset| moves.push((from, offset)))?;
    let slots = chunk.slots.as_chunks_mut().0;
    moves.into_iter().for_each(|(from, offset)| slots[from] = Slot::new(0, offset).to_bytes());
    Ok(page)
}

/// Checks that `elements` are just those at the window's positions.
pub(super) fn check_buffer(window: &Window, elements: ElementsRef<'_>) -> Result<(), CodecError> {
    let (selected, given) = (window.element_count(), elements.len());
    if selected != given as u64 {
        return Err(CodecError::mismatch(format_args!(
            "{selected} elements are selected, but the buffer holds {given}"
        )));
    }
    // The window of one part of a split keeps its positions in the whole's buffer.
    if given > 0 && window.last_position() as usize >= given {
        return Err(CodecError::mismatch("the window is part of one onto a larger buffer"));
    }
    Ok(())
}

pub(super) fn check_type(
    width: usize,
    is_variable: bool,
    data_type: &DataType,
) -> Result<(), CodecError> {
    if width != slot_width(data_type) || is_variable != data_type.size().is_none() {
        return Err(CodecError::mismatch(format_args!("the buffer is not one of {data_type}")));
    }
    Ok(())
}
