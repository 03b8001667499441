//! A Rust type bound to a data type.

use std::ops::Range;

use zarr_dtype::{DataType, Field, Kind};

use super::fault::name_of;
use super::{Decode, Encode, Fault, Plain};

/// An element, or a member or item within one, and how a Rust type meets it.
#[derive(Debug)]
pub struct Binding {
    pub(super) data_type: DataType,
    /// The axes of a sub-array. Empty for one value.
    pub(super) shape: Vec<usize>,
    /// The field's name. Empty unless this is a member of a record.
    pub(super) name: String,
    /// Where it lies in its record. Empty if its length varies.
    pub(super) bytes: Range<usize>,
    /// The members in the Rust type's order, or else the one binding that stands for every item.
    pub(super) parts: Vec<Binding>,
    /// Whether the Rust value's bytes differ from the stored ones, so that a copy will not do.
    pub(super) is_converted: bool,
    /// Whether there are stored fields that the Rust type does not name.
    pub(super) is_partial: bool,
}

impl Binding {
    /// Binds `T` to one value of a data type, or to a sub-array of them.
    pub fn bound<T: Encode>(data_type: &DataType, shape: &[usize]) -> Result<Self, Fault> {
        let size = shape.iter().fold(data_type.size().unwrap_or(0), |n, &m| n.saturating_mul(m));
        let mut binding = Self {
            data_type: data_type.clone(),
            shape: shape.to_vec(),
            name: String::new(),
            bytes: 0..size,
            parts: Vec::new(),
            is_converted: size != size_of::<T>(),
            is_partial: false,
        };
        T::bind(&mut binding)?;
        binding.is_converted |= binding.parts.iter().any(|part| part.is_converted);
        binding.is_partial |= binding.parts.iter().any(|part| part.is_partial);
        Ok(binding)
    }

    pub(super) fn size(&self) -> usize {
        self.bytes.len()
    }

    /// How to see values as this binding's bytes, if the layouts are equal.
    pub fn plain<T: Encode>(&self) -> Option<Plain<T>> {
        T::plain().filter(|_| !self.is_converted)
    }

    /// The binding of every item, or `None` if the items are a record's members.
    #[inline]
    pub(super) fn item(&self) -> Option<&Self> {
        self.parts.first().filter(|part| part.name.is_empty())
    }

    /// Which of an element's bytes the Rust type has, unless it has all.
    pub(super) fn byte_mask(&self) -> Option<Vec<bool>> {
        (self.is_partial && self.size() > 0).then(|| {
            let mut mask = vec![false; self.size()];
            self.mark(&mut mask);
            mask
        })
    }

    fn mark(&self, mask: &mut [bool]) {
        match self.item() {
            _ if !self.is_partial || mask.is_empty() => mask.fill(true),
            Some(item) => mask.chunks_exact_mut(item.size()).for_each(|own| item.mark(own)),
            None => self.parts.iter().for_each(|part| part.mark(&mut mask[part.bytes.clone()])),
        }
    }

    /// The data type's kind, unless this is a sub-array, which `T` is not.
    pub(super) fn single<T>(&self) -> Result<Kind<'_>, Fault> {
        if self.shape.is_empty() { Ok(self.data_type.kind()) } else { Err(self.mismatch::<T>()) }
    }

    #[cold]
    pub(super) fn mismatch<T>(&self) -> Fault {
        let stored = describe(&self.data_type, &self.shape);
        Fault::wrong_type(format_args!("is {stored}, which does not fit {}", name_of::<T>()))
    }

    fn fields<R>(&self) -> Result<&[Field], Fault> {
        match self.single::<R>()? {
            Kind::Struct(fields) => Ok(fields),
            _ => Err(self.mismatch::<R>()),
        }
    }

    /// Checks that this is a record, of which the struct `R` names `count` fields.
    pub fn expect_record<R>(&mut self, count: usize) -> Result<(), Fault> {
        self.is_partial = self.fields::<R>()?.len() > count;
        Ok(())
    }

    /// Checks that this is a record of just the `count` fields that `R` takes by position.
    pub fn expect_fields<R>(&self, count: usize) -> Result<(), Fault> {
        if self.fields::<R>()?.len() == count { Ok(()) } else { Err(self.mismatch::<R>()) }
    }

    /// Binds the next member, which lies at `offset` in the Rust type, to the field of this name.
    pub fn bind_named<T: Encode>(&mut self, name: &str, offset: usize) -> Result<(), Fault> {
        let field = stored_field(&self.data_type, name)?.clone();
        self.bind_field::<T>(&field, offset)
    }

    /// Binds the next member, which lies at `offset` in the Rust type, to the next field.
    pub fn bind_next<T: Encode>(&mut self, offset: usize) -> Result<(), Fault> {
        let field = self.fields::<T>()?[self.parts.len()].clone();
        self.bind_field::<T>(&field, offset)
    }

    /// Binds every field of the record to `T`, for the collection `R`.
    pub(super) fn bind_all<R, T: Encode>(&mut self) -> Result<(), Fault> {
        let count = self.fields::<R>()?.len();
        (0..count).try_for_each(|index| self.bind_next::<T>(index * size_of::<T>()))
    }

    fn bind_field<T: Encode>(&mut self, field: &Field, offset: usize) -> Result<(), Fault> {
        let member = Self::bound::<T>(field.data_type(), field.shape())
            .map_err(|fault| fault.in_member(field.name()))?;
        let bytes = field.offset()..field.offset() + field.size();
        self.is_converted |= offset != field.offset();
        self.parts.push(Self { name: field.name().to_owned(), bytes, ..member });
        Ok(())
    }

    /// Reads the member that was bound at this position.
    #[inline]
    pub fn load_member<T: Decode>(&self, index: usize, record: &[u8]) -> Result<T, Fault> {
        let member = &self.parts[index];
        T::load(member, &record[member.bytes.clone()])
            .map_err(|fault| fault.in_member(&member.name))
    }

    /// Writes the member that was bound at this position.
    #[inline]
    pub fn store_member<T: Encode>(
        &self,
        index: usize,
        value: &T,
        record: &mut [u8],
    ) -> Result<(), Fault> {
        let member = &self.parts[index];
        let slot = &mut record[member.bytes.clone()];
        value.store(member, slot).map_err(|fault| fault.in_member(&member.name))
    }
}

/// `float32`, or `float32[2, 3]` for a sub-array.
pub(super) fn describe(data_type: &DataType, shape: &[usize]) -> String {
    if shape.is_empty() { data_type.to_string() } else { format!("{data_type}{shape:?}") }
}

pub(super) fn stored_field<'a>(record: &'a DataType, name: &str) -> Result<&'a Field, Fault> {
    let missing = || Fault::wrong_type(format_args!("is not a field of {record}")).in_member(name);
    record.field(name).ok_or_else(missing)
}
