//! Reading FlatBuffers, with each access checked as it is made.
//!
//! The `flatbuffers` crate is unsafe to use on a buffer that it has not verified whole, and to
//! verify a large manifest takes several times as long as to decompress it.
//!
//! <https://flatbuffers.dev/internals/>

use std::cell::Cell;
use std::ops::Range;

use super::fault::{Fault, Parsed};

const OFFSET_BYTES: usize = 4;

/// A table's field: its place in the schema, counted from 0, and its name there.
#[derive(Clone, Copy, Debug)]
pub(super) struct Field(pub(super) usize, pub(super) &'static str);

impl Field {
    fn outside(self) -> Fault {
        Fault::damaged(format!("the field `{}` lies outside it", self.1))
    }

    pub(super) fn required<T>(self, value: Option<T>) -> Parsed<T> {
        value.ok_or_else(|| Fault::damaged(format!("the field `{}` is missing", self.1)))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    buffer: &'a [u8],
    start: usize,
    /// For each field, how far from the start it is, or 0 if it is absent.
    vtable: &'a [[u8; 2]],
}

impl<'a> Table<'a> {
    pub(super) fn root(buffer: &'a [u8]) -> Parsed<Self> {
        Self::behind(buffer, 0).ok_or_else(|| Fault::damaged("its root table lies outside it"))
    }

    /// The table that the offset at `position` leads to.
    #[inline]
    fn behind(buffer: &'a [u8], position: usize) -> Option<Self> {
        let start = follow(buffer, position)?;
        let back = i32::from_le_bytes(*bytes_at(buffer, start)?);
        let vtable = start.checked_add_signed((back as isize).checked_neg()?)?;
        let length = u16::from_le_bytes(*bytes_at(buffer, vtable)?);
        // It starts with its own length and the table's.
        let fields = buffer.get(vtable..)?.get(4..length.into())?;
        Some(Self { buffer, start, vtable: fields.as_chunks().0 })
    }

    /// What `read` finds at the position of `field`, unless that is absent.
    #[inline]
    fn read<T>(&self, field: Field, read: impl FnOnce(usize) -> Option<T>) -> Parsed<Option<T>> {
        match self.vtable.get(field.0).map_or(0, |&offset| u16::from_le_bytes(offset)) {
            0 => Ok(None),
            offset => {
                read(self.start + usize::from(offset)).map(Some).ok_or_else(|| field.outside())
            }
        }
    }

    /// The bytes of a scalar or a struct.
    #[inline]
    pub(super) fn fixed<const N: usize>(&self, field: Field) -> Parsed<Option<[u8; N]>> {
        self.read(field, |position| bytes_at(self.buffer, position).copied())
    }

    pub(super) fn u8(&self, field: Field, default: u8) -> Parsed<u8> {
        Ok(self.fixed(field)?.map_or(default, u8::from_le_bytes))
    }

    pub(super) fn u32(&self, field: Field) -> Parsed<u32> {
        Ok(self.fixed(field)?.map_or(0, u32::from_le_bytes))
    }

    pub(super) fn u64(&self, field: Field) -> Parsed<u64> {
        Ok(self.fixed(field)?.map_or(0, u64::from_le_bytes))
    }

    pub(super) fn table(&self, field: Field) -> Parsed<Option<Self>> {
        self.read(field, |position| Self::behind(self.buffer, position))
    }

    /// Where the items of a vector lie, each of which takes so many bytes.
    #[inline]
    fn span(&self, field: Field, item_bytes: usize) -> Parsed<Option<Range<usize>>> {
        self.read(field, |position| {
            let vector = follow(self.buffer, position)?;
            let count = u32::from_le_bytes(*bytes_at(self.buffer, vector)?) as usize;
            let start = vector + OFFSET_BYTES;
            let end = start.checked_add(count.checked_mul(item_bytes)?)?;
            (end <= self.buffer.len()).then_some(start..end)
        })
    }

    /// A vector of scalars or structs.
    #[inline]
    pub(super) fn vector<const N: usize>(&self, field: Field) -> Parsed<Option<&'a [[u8; N]]>> {
        Ok(self.span(field, N)?.map(|span| self.buffer[span].as_chunks().0))
    }

    pub(super) fn bytes(&self, field: Field) -> Parsed<Option<&'a [u8]>> {
        Ok(self.span(field, 1)?.map(|span| &self.buffer[span]))
    }

    pub(super) fn string(&self, field: Field) -> Parsed<Option<&'a str>> {
        let text = self.bytes(field)?.map(str::from_utf8).transpose();
        text.map_err(|_| Fault::damaged(format!("the field `{}` is not UTF-8", field.1)))
    }

    pub(super) fn required_string(&self, field: Field) -> Parsed<&'a str> {
        field.required(self.string(field)?)
    }

    pub(super) fn tables(&self, field: Field) -> Parsed<Option<Tables>> {
        let span = self.span(field, OFFSET_BYTES)?;
        Ok(span.map(|span| Tables { start: span.start, count: span.len() / OFFSET_BYTES, field }))
    }

    /// Each table of a vector, which may be absent.
    pub(super) fn each(
        &self,
        field: Field,
    ) -> Parsed<impl Iterator<Item = Parsed<Self>> + use<'a>> {
        let (tables, buffer) = (self.tables(field)?, self.buffer);
        let each = move |tables: Tables| (0..tables.count).map(move |at| tables.get(buffer, at));
        Ok(tables.into_iter().flat_map(each))
    }

    pub(super) fn each_required(
        &self,
        field: Field,
    ) -> Parsed<impl Iterator<Item = Parsed<Self>> + use<'a>> {
        field.required(self.tables(field)?)?;
        self.each(field)
    }
}

/// A vector of tables. It does not borrow its buffer, so that the two can be kept together.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tables {
    start: usize,
    pub(super) count: usize,
    field: Field,
}

impl Tables {
    #[inline]
    pub(super) fn get(self, buffer: &[u8], index: usize) -> Parsed<Table<'_>> {
        Table::behind(buffer, self.start + index * OFFSET_BYTES).ok_or_else(|| self.field.outside())
    }
}

/// How much more may be copied out of a buffer. Offsets can lead to the same bytes again and again,
/// and so make a small file stand for a vast one.
pub(super) struct Budget(Cell<usize>);

impl Budget {
    pub(super) fn of(buffer: &[u8]) -> Self {
        Self(buffer.len().saturating_mul(16).into())
    }

    pub(super) fn spend(&self, bytes: usize) -> Parsed<()> {
        let rest = self.0.get().checked_sub(bytes);
        rest.map(|rest| self.0.set(rest))
            .ok_or_else(|| Fault::damaged("its parts add up to far more than its size"))
    }

    pub(super) fn copy(&self, text: &str) -> Parsed<String> {
        self.spend(text.len()).map(|()| text.to_owned())
    }
}

#[inline]
fn bytes_at<const N: usize>(buffer: &[u8], position: usize) -> Option<&[u8; N]> {
    buffer.get(position..)?.first_chunk()
}

#[inline]
fn follow(buffer: &[u8], position: usize) -> Option<usize> {
    position.checked_add(u32::from_le_bytes(*bytes_at(buffer, position)?) as usize)
}
