//! Length-prefixed byte arrays: Parquet's PLAIN encoding of `BYTE_ARRAY`.
//!
//! Each item is its length, as a little-endian `u32`, and then its bytes. A chunk of Zarr's vlen
//! codecs is a count followed by this.
//!
//! ```
//! use zarr_buffer::byte_array;
//!
//! let packed = byte_array::pack(["to", "", "bé"])?;
//! assert_eq!(packed, b"\x02\0\0\0to\0\0\0\0\x03\0\0\0b\xc3\xa9");
//! assert_eq!(byte_array::unpack_utf8(&packed, 3)?, ["to", "", "bé"]);
//! assert!(byte_array::unpack(&packed[..12], 3).is_err());
//! # Ok::<(), zarr_buffer::Error>(())
//! ```

use std::borrow::Cow;

use crate::{Error, reserved_vec, zeroed_vec};

/// The size of a length.
pub(crate) const PREFIX: usize = 4;

/// Packs strings or byte strings, with one allocation.
pub fn pack<I>(items: I) -> Result<Vec<u8>, Error>
where
    I: IntoIterator<Item: AsRef<[u8]>, IntoIter: Clone>,
{
    let items = items.into_iter();
    let mut packed = zeroed_vec(packed_size(items.clone())?)?;
    pack_into(items, &mut packed);
    Ok(packed)
}

/// The first `count` items, borrowed from `packed`. Anything after them is left alone.
pub fn unpack(packed: &[u8], count: usize) -> Result<Vec<&[u8]>, Error> {
    Reader::new(packed, count)?.collect(|reader| reader.next())
}

/// The first `count` items as text, borrowed from `packed`. Invalid UTF-8 is an error.
pub fn unpack_utf8(packed: &[u8], count: usize) -> Result<Vec<&str>, Error> {
    let mut reader = Reader::new(packed, count)?;
    let mut text = TextRun::default();
    reader.collect(|reader| text.next(reader)?.map_err(|_| reader.not_utf8()))
}

/// The first `count` items as text, without any bytes that are not valid UTF-8. Only an item that
/// has such bytes is copied.
pub fn unpack_utf8_dropping_invalid(
    packed: &[u8],
    count: usize,
) -> Result<Vec<Cow<'_, str>>, Error> {
    let mut text = TextRun::default();
    Reader::new(packed, count)?.collect(|reader| {
        Ok(match text.next(reader)? {
            Ok(valid) => Cow::Borrowed(valid),
            Err(bytes) => bytes.utf8_chunks().map(|chunk| chunk.valid()).collect(),
        })
    })
}

/// Checks that the first `count` items are UTF-8.
pub fn check_utf8(packed: &[u8], count: usize) -> Result<(), Error> {
    let mut reader = Reader::new(packed, count)?;
    (0..count).try_for_each(|_| reader.next().map(drop))?;
    reader.check_utf8()
}

#[inline]
fn prefix_of(length: usize) -> Result<[u8; PREFIX], Error> {
    let length = u32::try_from(length);
    length.map(u32::to_le_bytes).map_err(|_| Error::too_large("an element is 4 GiB or longer"))
}

/// The length of `items` once they are packed.
pub fn packed_size(items: impl Iterator<Item: AsRef<[u8]>>) -> Result<usize, Error> {
    let lengths = items.map(|item| item.as_ref().len());
    let (size, bits) = lengths.fold((0_u128, 0), |(size, bits), length| {
        (size + (PREFIX + length) as u128, bits | length)
    });
    prefix_of(bits)?;
    usize::try_from(size).map_err(|_| Error::out_of_memory(size))
}

/// Packs `items` at the start of `packed`.
///
/// # Panics
/// If `packed` is shorter than their [`packed_size`].
pub fn pack_into(items: impl Iterator<Item: AsRef<[u8]>>, mut packed: &mut [u8]) {
    for item in items {
        let item = item.as_ref();
        let record;
        (record, packed) = packed.split_at_mut(PREFIX + item.len());
        let (prefix, place) = record.split_at_mut(PREFIX);
        prefix.copy_from_slice(&(item.len() as u32).to_le_bytes());
        match item.len() {
            8..=24 => copy_words(item, place),
            _ => copy_any(item, place),
        }
    }
}

/// Most items are short, and three overlapping words cost less than a call to `memcpy`.
#[inline(always)]
fn copy_words(item: &[u8], place: &mut [u8]) {
    const WORD: usize = 8;
    let last = item.len() - WORD;
    for start in [0, last / 2, last] {
        place[start..start + WORD].copy_from_slice(&item[start..start + WORD]);
    }
}

/// Out of line, or the compiler makes one of those words share this call.
#[inline(never)]
fn copy_any(item: &[u8], place: &mut [u8]) {
    place.copy_from_slice(item);
}

#[inline]
pub(crate) fn append(packed: &mut Vec<u8>, item: &[u8]) -> Result<(), Error> {
    let prefix = prefix_of(item.len())?;
    packed.try_reserve(PREFIX + item.len()).map_err(|_| Error::out_of_memory(packed.len()))?;
    packed.extend_from_slice(&prefix);
    packed.extend_from_slice(item);
    Ok(())
}

/// Walks the items, checking each length.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    packed: &'a [u8],
    count: usize,
    offset: usize,
    items_read: usize,
    /// Every length so far, or-ed together.
    length_bits: u32,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(packed: &'a [u8], count: usize) -> Result<Self, Error> {
        if count > packed.len() / PREFIX {
            let bytes = packed.len();
            return Err(Error::damaged(format_args!("{bytes} bytes cannot hold {count} elements")));
        }
        Ok(Self { packed, count, offset: 0, items_read: 0, length_bits: 0 })
    }

    #[inline]
    fn next(&mut self) -> Result<&'a [u8], Error> {
        let record = self.packed[self.offset..].split_first_chunk::<PREFIX>();
        let item =
            record.and_then(|(length, rest)| rest.get(..u32::from_le_bytes(*length) as usize));
        let item = item.ok_or_else(|| cut_short(self.items_read))?;
        self.offset += PREFIX + item.len();
        self.items_read += 1;
        self.length_bits |= item.len() as u32;
        Ok(item)
    }

    /// Passes one item, and says where it began.
    #[inline]
    pub(crate) fn skip(&mut self) -> Result<usize, Error> {
        let start = self.offset;
        self.next().map(|_| start)
    }

    fn collect<T>(
        &mut self,
        mut next: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut items = reserved_vec(self.count)?;
        for _ in 0..self.count {
            items.push(next(self)?);
        }
        Ok(items)
    }

    /// Checks that nothing follows the items read.
    pub(crate) fn finish(self) -> Result<(), Error> {
        match self.packed.len() - self.offset {
            0 => Ok(()),
            extra => Err(Error::damaged(format_args!("{extra} bytes follow the last element"))),
        }
    }

    /// Checks that every item read is UTF-8.
    pub(crate) fn check_utf8(self) -> Result<(), Error> {
        // Lengths whose bytes are all ASCII cannot take part in a sequence, so one pass serves.
        let lengths_are_ascii = self.length_bits.to_le_bytes().is_ascii();
        if lengths_are_ascii && simdutf8::basic::from_utf8(&self.packed[..self.offset]).is_ok() {
            return Ok(());
        }
        let (mut reader, mut text) = (Self::new(self.packed, self.items_read)?, TextRun::default());
        (0..self.items_read).try_for_each(|_| match text.next(&mut reader)? {
            Ok(_) => Ok(()),
            Err(_) => Err(reader.not_utf8()),
        })
    }

    #[cold]
    fn not_utf8(&self) -> Error {
        Error::damaged(format_args!("element {} is not valid UTF-8", self.items_read - 1))
    }
}

#[cold]
fn cut_short(element: usize) -> Error {
    Error::damaged(format_args!("element {element} runs past the end of the data"))
}

/// A stretch of the packed bytes that is known to be UTF-8, lengths and all.
///
/// Checking many items in one pass is much faster than checking each. A piece of valid text is
/// itself valid if it starts and ends between characters.
#[derive(Default)]
struct TextRun<'a> {
    start: usize,
    text: &'a str,
}

impl<'a> TextRun<'a> {
    /// The reader's next item as text, or as bytes if it is not UTF-8.
    #[inline(always)]
    fn next(&mut self, reader: &mut Reader<'a>) -> Result<Result<&'a str, &'a [u8]>, Error> {
        let item = reader.next()?;
        let start = reader.offset - item.len();
        if reader.offset > self.start + self.text.len() {
            *self = Self::starting_at(reader.packed, start, item.len());
        }
        let text = self.text.get(start - self.start..reader.offset - self.start);
        Ok(text.or(item.is_empty().then_some("")).ok_or(item))
    }

    #[cold]
    fn starting_at(packed: &'a [u8], start: usize, at_least: usize) -> Self {
        const STAYS_IN_CACHE: usize = 16 << 10;
        let ahead = &packed[start..packed.len().min(start + at_least.max(STAYS_IN_CACHE))];
        let text = simdutf8::compat::from_utf8(ahead)
            .or_else(|error| simdutf8::compat::from_utf8(&ahead[..error.valid_up_to()]));
        Self { start, text: text.unwrap_or_default() }
    }
}
