//! Elements in memory.
//!
//! Every element has a slot of one width. A fixed-size element is its slot. A variable-length one
//! lies in a page, and its slot says where. So one set of strided copies serves both, and chunks of
//! strings can arrive in any order with no pass to join them up.

use std::ops::Range;

use zarr_dtype::DataType;

use crate::byte_array::{self, PREFIX};
use crate::copy::LoopNest;
use crate::{AlignedBuffer, Error, copy_of, element_count, reserved_vec, zeroed_vec};

/// Variable-length elements end to end, each after its length, as the vlen codecs store them.
pub(crate) type Page = Vec<u8>;

/// The size of the pages of a long list that is made element by element.
const LONG_PAGE_BYTES: usize = 16 << 20;

/// Where a variable-length element's length stands. Pages count from 1: all zeros is the empty element.
#[derive(Clone, Copy)]
pub(crate) struct Slot(u64);

impl Slot {
    pub(crate) const WIDTH: usize = 8;
    const OFFSET_BITS: u32 = 36;
    const MAX_PAGE_BYTES: u64 = 1 << Self::OFFSET_BITS;
    const MAX_PAGES: usize = (1 << (64 - Self::OFFSET_BITS)) - 1;

    #[inline]
    pub(crate) fn new(page: usize, offset: usize) -> Self {
        Self((page as u64 + 1) << Self::OFFSET_BITS | offset as u64)
    }

    /// Checks that slots can point anywhere in `pages` pages of up to `bytes` bytes.
    #[inline]
    pub(crate) fn check_reach(pages: usize, bytes: usize) -> Result<(), Error> {
        if pages > Self::MAX_PAGES || bytes as u64 > Self::MAX_PAGE_BYTES {
            return Err(Error::too_large("there is too much variable-length data for one call"));
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn read(slots: &[u8], index: usize) -> Self {
        Self(u64::from_ne_bytes(slots.as_chunks().0[index]))
    }

    #[inline]
    pub(crate) fn to_bytes(self) -> [u8; Self::WIDTH] {
        self.0.to_ne_bytes()
    }

    /// The same element, after `pages` other pages have been put before its own.
    #[inline]
    pub(crate) fn moved_by(self, pages: usize) -> Self {
        if self.0 == 0 { self } else { Self(self.0 + ((pages as u64) << Self::OFFSET_BITS)) }
    }

    #[inline]
    fn page(self) -> Option<usize> {
        ((self.0 >> Self::OFFSET_BITS) as usize).checked_sub(1)
    }

    #[inline]
    fn offset(self) -> usize {
        (self.0 % Self::MAX_PAGE_BYTES) as usize
    }

    #[inline]
    fn payload(self, page: &[u8]) -> &[u8] {
        let record = page[self.offset()..].split_first_chunk::<PREFIX>();
        let (length, rest) = record.expect("a slot points at a length");
        &rest[..u32::from_le_bytes(*length) as usize]
    }
}

/// Checks that slots of this width, and with payloads or without, are those of `data_type`.
pub(crate) fn check_type(
    width: usize,
    is_variable: bool,
    data_type: &DataType,
) -> Result<(), Error> {
    if width != slot_width(data_type) || is_variable != data_type.size().is_none() {
        return Err(Error::mismatch(format_args!("the buffer is not one of {data_type}")));
    }
    Ok(())
}

#[inline]
pub(crate) fn slot_width(data_type: &DataType) -> usize {
    data_type.size().unwrap_or(Slot::WIDTH)
}

/// A list of elements of one data type, in native byte order and without padding.
#[derive(Clone, Debug)]
pub struct Elements {
    pub(crate) slots: AlignedBuffer,
    pub(crate) width: usize,
    /// `None` for a fixed-size type.
    pub(crate) pages: Option<Vec<Page>>,
}

impl Elements {
    /// An empty list.
    pub fn new(data_type: &DataType) -> Self {
        Self::reusing(AlignedBuffer::default(), data_type)
    }

    /// A list of `count` elements that are all zero bits, or empty if their length varies.
    pub fn zeroed(data_type: &DataType, count: u64) -> Result<Self, Error> {
        let mut elements = Self::new(data_type);
        elements.slots.reset(count.saturating_mul(elements.width as u64))?;
        Ok(elements)
    }

    /// An empty list that keeps its elements in the memory of `slots`.
    #[inline]
    pub fn reusing(mut slots: AlignedBuffer, data_type: &DataType) -> Self {
        slots.clear();
        Self {
            slots,
            width: slot_width(data_type),
            pages: data_type.size().is_none().then(Vec::new),
        }
    }

    /// Its memory, to be [used again](Self::reusing).
    #[inline]
    pub fn into_buffer(self) -> AlignedBuffer {
        self.slots
    }

    /// Makes this a list of `count` elements with unspecified values.
    pub fn reset(&mut self, count: u64) -> Result<(), Error> {
        /// Clearing this much would touch memory that a damaged chunk never needs. New memory is zero.
        const LARGE: u64 = 32 << 20;
        let size = count.saturating_mul(self.width as u64);
        let Some(pages) = &mut self.pages else { return self.slots.reset(size).map(drop) };
        pages.clear();
        if size < LARGE {
            self.slots.reset(size)?.fill(0);
        } else {
            self.slots = AlignedBuffer::default();
            self.slots.reset(size)?;
        }
        Ok(())
    }

    /// Makes this a list of the `count` variable-length elements of `packed`, with the checks of
    /// [`ElementsRef::from_packed`].
    pub fn set_packed(&mut self, packed: &[u8], count: usize, is_text: bool) -> Result<(), Error> {
        let Some(pages) = &mut self.pages else {
            return Err(Error::mismatch("elements of a fixed size have no lengths before them"));
        };
        let page = ElementsRef::from_packed(packed, count, is_text, &mut self.slots)
            .and_then(|_| copy_of(packed));
        *pages = vec![page.inspect_err(|_| self.slots.clear())?];
        Ok(())
    }

    /// Checks that this is a whole chunk of this shape, in slots like those of another buffer.
    pub(crate) fn check_chunk(
        &self,
        shape: &[u64],
        width: usize,
        is_variable: bool,
    ) -> Result<(), Error> {
        let size = element_count(shape).saturating_mul(width as u64);
        if (self.width, self.pages.is_some(), self.slots.len() as u64) != (width, is_variable, size)
        {
            let problem = format_args!("the chunk is not {shape:?} elements of the buffer's type");
            return Err(Error::mismatch(problem));
        }
        Ok(())
    }

    /// Keeps the payloads of just the elements that `nest` reads. The others can no longer be read.
    pub(crate) fn compact(&mut self, nest: &LoopNest) -> Result<(), Error> {
        let mut moves = Vec::new();
        let page = self.view().gather(nest, |from, _, offset| moves.push((from, offset)))?;
        let slots = self.slots.as_chunks_mut().0;
        moves.into_iter().for_each(|(from, offset)| slots[from] = Slot::new(0, offset).to_bytes());
        self.pages = Some(vec![page]);
        Ok(())
    }

    /// The elements, to read.
    #[inline]
    pub fn view(&self) -> ElementsRef<'_> {
        let payloads = self.pages.as_deref().map_or(Payloads::InSlots, Payloads::Paged);
        ElementsRef { slots: &self.slots, width: self.width, payloads }
    }

    /// Fixed-size elements end to end, to change; nothing if their length varies.
    #[inline]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        if self.pages.is_some() { &mut [] } else { &mut self.slots }
    }

    /// Appends those of `others` that are at these `positions`.
    #[inline]
    pub fn extend(
        &mut self,
        others: ElementsRef<'_>,
        positions: Range<usize>,
    ) -> Result<(), Error> {
        let is_alike = (self.width, self.pages.is_some()) == (others.width, others.is_variable());
        if !is_alike || positions.start > positions.end || positions.end > others.len() {
            let problem = format_args!("there are no elements {positions:?} of the list's type");
            return Err(Error::mismatch(problem));
        }
        if others.is_variable() {
            return positions.into_iter().try_for_each(|index| self.push(others.at(index)));
        }
        self.slots.extend(&others.slots[positions.start * self.width..positions.end * self.width])
    }

    /// Appends one element.
    #[inline]
    pub fn push(&mut self, element: &[u8]) -> Result<(), Error> {
        let Some(pages) = &mut self.pages else {
            if element.len() != self.width {
                let (found, width) = (element.len(), self.width);
                return Err(Error::mismatch(format_args!(
                    "an element of this type has {width} bytes, not {found}"
                )));
            }
            return self.slots.extend(element);
        };
        match pages.last() {
            None => pages.push(Page::new()),
            // Growing it further would take a fault for each 4 KiB, and a new one comes in huge pages.
            Some(page)
                if page.len() >= LONG_PAGE_BYTES / 2
                    && page.capacity() - page.len() < PREFIX + element.len() =>
            {
                let mut page = zeroed_vec(LONG_PAGE_BYTES)?;
                page.clear();
                pages.push(page);
            }
            Some(_) => {}
        }
        let last = pages.len() - 1;
        let slot = Slot::new(last, pages[last].len());
        Slot::check_reach(pages.len(), pages[last].len())?;
        byte_array::append(&mut pages[last], element)?;
        self.slots.extend(&slot.to_bytes())
    }
}

/// Borrowed [`Elements`].
#[derive(Clone, Copy, Debug)]
pub struct ElementsRef<'a> {
    pub(crate) slots: &'a [u8],
    pub(crate) width: usize,
    pub(crate) payloads: Payloads<'a>,
}

/// Where the bytes of borrowed elements are.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Payloads<'a> {
    InSlots,
    Paged(&'a [Page]),
    /// In one page, in the order of their slots and with nothing between them.
    Packed(&'a [u8]),
}

impl<'a> ElementsRef<'a> {
    /// Elements of a fixed-size type, end to end in `bytes`.
    pub fn from_bytes(bytes: &'a [u8], data_type: &DataType) -> Result<Self, Error> {
        match data_type.size() {
            Some(width) if bytes.len().is_multiple_of(width) => Ok(Self::fixed(bytes, width)),
            _ => Err(Error::mismatch(format_args!(
                "{} bytes are not a whole number of fixed-size elements of {data_type}",
                bytes.len()
            ))),
        }
    }

    pub(crate) fn fixed(slots: &'a [u8], width: usize) -> Self {
        Self { slots, width, payloads: Payloads::InSlots }
    }

    /// The `count` elements of `packed`, where they lie. It must be a [`byte_array`] of just those,
    /// and if `is_text`, each must be UTF-8. `slots` gets their positions.
    pub fn from_packed(
        packed: &'a [u8],
        count: usize,
        is_text: bool,
        slots: &'a mut AlignedBuffer,
    ) -> Result<Self, Error> {
        let mut reader = byte_array::Reader::new(packed, count)?;
        Slot::check_reach(1, packed.len())?;
        for slot in slots.reset(count as u64 * Slot::WIDTH as u64)?.as_chunks_mut().0 {
            *slot = Slot::new(0, reader.skip()?).to_bytes();
        }
        reader.finish()?;
        if is_text {
            reader.check_utf8()?;
        }
        Ok(Self { slots, width: Slot::WIDTH, payloads: Payloads::Packed(packed) })
    }

    #[inline]
    pub(crate) fn is_variable(self) -> bool {
        !matches!(self.payloads, Payloads::InSlots)
    }

    /// The number of elements.
    #[inline]
    pub fn len(self) -> usize {
        self.slots.len().checked_div(self.width).unwrap_or(0)
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.slots.is_empty()
    }

    /// Fixed-size elements end to end; nothing if their length varies.
    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        if self.is_variable() { &[] } else { self.slots }
    }

    /// The bytes of all of the elements together.
    pub fn byte_count(self) -> u64 {
        let count = match (self.payloads, self.len().checked_sub(1)) {
            (Payloads::InSlots, _) => self.slots.len(),
            (Payloads::Packed(_), Some(last)) => {
                let offset = |index| Slot::read(self.slots, index).offset();
                offset(last) - offset(0) - last * PREFIX + self.at(last).len()
            }
            _ => return self.iter().map(|element| element.len() as u64).sum(),
        };
        count as u64
    }

    /// One element's bytes.
    #[inline]
    pub fn get(self, index: usize) -> Option<&'a [u8]> {
        (index < self.len()).then(|| self.at(index))
    }

    /// Each element's bytes.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = &'a [u8]> + Clone {
        (0..self.len()).map(
            #[inline(always)]
            move |index| self.at(index),
        )
    }

    #[inline(always)]
    pub(crate) fn at(self, index: usize) -> &'a [u8] {
        match self.payloads {
            Payloads::InSlots => &self.slots[index * self.width..][..self.width],
            Payloads::Paged(pages) => {
                let slot = Slot::read(self.slots, index);
                slot.page().map_or(&[], |page| slot.payload(&pages[page]))
            }
            Payloads::Packed(page) => Slot::read(self.slots, index).payload(page),
        }
    }

    /// Copies the variable-length elements that `nest` reads into one new page. Tells `place` where
    /// each came from, where it goes, and its offset in the page.
    pub(crate) fn gather(
        self,
        nest: &LoopNest,
        mut place: impl FnMut(usize, usize, usize),
    ) -> Result<Page, Error> {
        let mut bytes = 0_usize;
        nest.for_each(|from, _| bytes = bytes.saturating_add(PREFIX + self.at(from).len()));
        Slot::check_reach(1, bytes)?;
        let mut page: Page = reserved_vec(bytes)?;
        nest.for_each(|from, to| {
            place(from, to, page.len());
            let element = self.at(from);
            page.extend_from_slice(&(element.len() as u32).to_le_bytes());
            page.extend_from_slice(element);
        });
        Ok(page)
    }

    /// Whether every element has the bits of `value`.
    pub fn are_all(self, value: &[u8]) -> bool {
        if self.is_variable() || self.is_empty() {
            return self.iter().all(|element| element == value);
        }
        // Each element equals the one before it, which one long comparison can tell.
        let (first, rest) = self.slots.split_at(self.width);
        first == value && rest == &self.slots[..rest.len()]
    }
}

#[test]
fn a_long_list_keeps_its_elements_from_page_to_page() {
    let element = |n: usize| vec![n as u8; n * 20_011];
    let mut elements = Elements::new(&DataType::BYTES);
    (0..70).for_each(|n| elements.push(&element(n)).unwrap());
    assert!(elements.pages.as_ref().is_some_and(|pages| pages.len() > 1));
    assert!(elements.view().iter().eq((0..70).map(element)));
}
