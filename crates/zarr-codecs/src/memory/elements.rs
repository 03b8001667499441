//! Elements in memory.
//!
//! Every element has a slot of one width. A fixed-size element is its slot. A variable-length one
//! lies in a page, and its slot says where. So one set of strided copies serves both, and chunks of
//! strings can arrive in any order with no pass to join them up.

use zarr_dtype::DataType;

use super::Buffer;
use crate::CodecError;
use crate::byte_array::PREFIX;

/// Variable-length elements end to end, each after its length, as the vlen codecs store them.
pub(crate) type Page = Vec<u8>;

/// Where a variable-length element's length stands. Pages count from 1: all zeros is the empty element.
#[derive(Clone, Copy)]
pub(crate) struct Slot(u64);

impl Slot {
    pub(crate) const WIDTH: usize = 8;
    const OFFSET_BITS: u32 = 36;
    const MAX_PAGE_BYTES: u64 = 1 << Self::OFFSET_BITS;
    const MAX_PAGES: usize = (1 << (64 - Self::OFFSET_BITS)) - 1;

    pub(crate) fn new(page: usize, offset: usize) -> Self {
        Self((page as u64 + 1) << Self::OFFSET_BITS | offset as u64)
    }

    /// Checks that slots can point anywhere in `pages` pages of up to `bytes` bytes.
    pub(crate) fn check_reach(pages: usize, bytes: usize) -> Result<(), CodecError> {
        if pages > Self::MAX_PAGES || bytes as u64 > Self::MAX_PAGE_BYTES {
            return Err(CodecError::too_large(
                "there is too much variable-length data for one call",
            ));
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn read(slots: &[u8], index: usize) -> Self {
        Self(u64::from_ne_bytes(slots.as_chunks().0[index]))
    }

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

pub(crate) fn slot_width(data_type: &DataType) -> usize {
    data_type.size().unwrap_or(Slot::WIDTH)
}

/// A list of elements of one data type, in native byte order and without padding.
#[derive(Clone, Debug)]
pub struct Elements {
    pub(crate) slots: Buffer,
    pub(crate) width: usize,
    /// `None` for a fixed-size type.
    pub(crate) pages: Option<Vec<Page>>,
}

impl Elements {
    /// An empty list.
    pub fn new(data_type: &DataType) -> Self {
        Self::reusing(Buffer::default(), data_type)
    }

    /// A list of `count` elements that are all zero bits, or empty if their length varies.
    pub fn zeroed(data_type: &DataType, count: u64) -> Result<Self, CodecError> {
        let mut elements = Self::new(data_type);
        elements.slots.reset(count.saturating_mul(elements.width as u64))?;
        Ok(elements)
    }

    pub(crate) fn reusing(mut slots: Buffer, data_type: &DataType) -> Self {
        slots.clear();
        Self {
            slots,
            width: slot_width(data_type),
            pages: data_type.size().is_none().then(Vec::new),
        }
    }

    pub(crate) fn into_buffer(self) -> Buffer {
        self.slots
    }

    /// Makes this a list of `count` elements with unspecified values.
    pub(crate) fn reset(&mut self, count: u64) -> Result<(), CodecError> {
        /// Clearing this much would touch memory that a damaged chunk never needs. New memory is zero.
        const LARGE: u64 = 32 << 20;
        let size = count.saturating_mul(self.width as u64);
        let Some(pages) = &mut self.pages else { return self.slots.reset(size).map(drop) };
        pages.clear();
        if size < LARGE {
            self.slots.reset(size)?.fill(0);
        } else {
            self.slots = Buffer::default();
            self.slots.reset(size)?;
        }
        Ok(())
    }

    /// The elements, to read.
    pub fn view(&self) -> ElementsRef<'_> {
        let payloads = self.pages.as_deref().map_or(Payloads::InSlots, Payloads::Paged);
        ElementsRef { slots: &self.slots, width: self.width, payloads }
    }

    /// Fixed-size elements end to end, to change; nothing if their length varies.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        if self.pages.is_some() { &mut [] } else { &mut self.slots }
    }

    /// Appends one element.
    #[inline]
    pub fn push(&mut self, element: &[u8]) -> Result<(), CodecError> {
        let Some(pages) = &mut self.pages else {
            if element.len() != self.width {
                let (found, width) = (element.len(), self.width);
                return Err(CodecError::mismatch(format_args!(
                    "an element of this type has {width} bytes, not {found}"
                )));
            }
            return self.slots.extend(element);
        };
        if pages.is_empty() {
            pages.push(Page::new());
        }
        let last = pages.len() - 1;
        let slot = Slot::new(last, pages[last].len());
        Slot::check_reach(pages.len(), pages[last].len())?;
        crate::byte_array::append(&mut pages[last], element)?;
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
    pub fn from_bytes(bytes: &'a [u8], data_type: &DataType) -> Result<Self, CodecError> {
        match data_type.size() {
            Some(width) if bytes.len().is_multiple_of(width) => Ok(Self::fixed(bytes, width)),
            _ => Err(CodecError::mismatch(format_args!(
                "{} bytes are not a whole number of fixed-size elements of {data_type}",
                bytes.len()
            ))),
        }
    }

    pub(crate) fn fixed(slots: &'a [u8], width: usize) -> Self {
        Self { slots, width, payloads: Payloads::InSlots }
    }

    pub(crate) fn packed(slots: &'a [u8], page: &'a [u8]) -> Self {
        Self { slots, width: Slot::WIDTH, payloads: Payloads::Packed(page) }
    }

    pub(crate) fn is_variable(self) -> bool {
        !matches!(self.payloads, Payloads::InSlots)
    }

    /// The number of elements.
    pub fn len(self) -> usize {
        self.slots.len().checked_div(self.width).unwrap_or(0)
    }

    /// Whether there are no elements.
    pub fn is_empty(self) -> bool {
        self.slots.is_empty()
    }

    /// Fixed-size elements end to end; nothing if their length varies.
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
    pub fn get(self, index: usize) -> Option<&'a [u8]> {
        (index < self.len()).then(|| self.at(index))
    }

    /// Each element's bytes.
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

    /// Whether every element has the bits of `value`.
    pub(crate) fn are_all(self, value: &[u8]) -> bool {
        if self.is_variable() || self.is_empty() {
            return self.iter().all(|element| element == value);
        }
        // Each element equals the one before it, which one long comparison can tell.
        let (first, rest) = self.slots.split_at(self.width);
        first == value && rest == &self.slots[..rest.len()]
    }
}
