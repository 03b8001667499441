//! One field of every record.

use zarr_codecs::{Elements, ElementsRef, zeroed_vec};
use zarr_dtype::{DataType, Field};

use super::Element;
use super::binding::{Binding, stored_field};
use super::transfer::load_all;
use crate::schedule::BlockOn;
use crate::{Array, Data, Error, Result, Selection};

/// The way down to a field, perhaps through other records and sub-arrays of them.
struct Column<'a> {
    fields: Vec<&'a Field>,
    data_type: &'a DataType,
    /// The axes of every sub-array on the way.
    shape: Vec<usize>,
}

impl<'a> Column<'a> {
    fn find(record: &'a DataType, path: &[&str]) -> Result<Self> {
        if path.is_empty() {
            return Err(Error::usage("the path to a field needs at least one name"));
        }
        let mut column = Self { fields: Vec::new(), data_type: record, shape: Vec::new() };
        for name in path {
            let field =
                stored_field(column.data_type, name).map_err(|fault| column.blame(fault))?;
            column.fields.push(field);
            column.data_type = field.data_type();
            column.shape.extend(field.shape());
        }
        Ok(column)
    }

    fn blame(&self, fault: super::Fault) -> Error {
        self.fields
            .iter()
            .rfold(fault, |fault, field| fault.in_member(field.name()))
            .of("each element")
    }

    /// The number of values in each record.
    fn count(&self) -> usize {
        self.fields.iter().fold(1, |count, field| count.saturating_mul(field.count()))
    }

    /// Lays the column's values end to end in `values`.
    fn gather(&self, records: ElementsRef<'_>, mut values: &mut [u8]) {
        let offset = self.fields.iter().map(|field| field.offset()).sum();
        match (self.count(), values.len().checked_div(records.len())) {
            (_, None | Some(0)) => {}
            (1, Some(1)) => gather_numbers::<1>(records, offset, values),
            (1, Some(2)) => gather_numbers::<2>(records, offset, values),
            (1, Some(4)) => gather_numbers::<4>(records, offset, values),
            (1, Some(8)) => gather_numbers::<8>(records, offset, values),
            _ => records.iter().for_each(|record| gather(&self.fields, record, &mut values)),
        }
    }
}

/// With its size known, each value is one move and not a call.
fn gather_numbers<const SIZE: usize>(records: ElementsRef<'_>, offset: usize, values: &mut [u8]) {
    let records = records.bytes().chunks_exact(records.bytes().len() / records.len());
    for (value, record) in values.as_chunks_mut::<SIZE>().0.iter_mut().zip(records) {
        value.copy_from_slice(&record[offset..][..SIZE]);
    }
}

fn gather(path: &[&Field], record: &[u8], values: &mut &mut [u8]) {
    let Some((field, rest)) = path.split_first() else { return };
    let member = &record[field.offset()..][..field.size()];
    if rest.is_empty() {
        let next = values.split_off_mut(..member.len()).expect("there is room for every value");
        return next.copy_from_slice(member);
    }
    for inner in member.chunks_exact(field.size() / field.count()) {
        gather(rest, inner, values);
    }
}

impl Array {
    /// Reads one field of each selected record. `path` has one name for each level of nesting.
    ///
    /// `T` holds all that one record has of the field: `[[f32; 3]; 2]` for a sub-array of shape
    /// (2, 3), and `[f32; 4]` for a `float32` field of a sub-array of four records. Each thread holds
    /// whole records for a row of chunks at a time.
    ///
    /// ```
    /// use zarr_array::{Array, Element, Location, MemoryStore};
    ///
    /// let pairs = <(u8, (f32, bool))>::data_type()?;
    /// let array = Array::builder(&[2], pairs).create(Location::new(MemoryStore::new()))?;
    /// array.write(.., [(1_u8, (0.5_f32, true)), (2, (1.5, false))])?;
    /// assert_eq!(array.read_field::<f32>(.., &["f1", "f0"])?, [0.5, 1.5]);
    /// # Ok::<(), zarr_array::Error>(())
    /// ```
    pub fn read_field<T: Element>(
        &self,
        selection: impl Into<Selection>,
        path: &[&str],
    ) -> Result<Vec<T>> {
        self.read_column(selection.into(), path).block_on()
    }

    pub(crate) async fn read_column<T: Element>(
        &self,
        selection: Selection,
        path: &[&str],
    ) -> Result<Vec<T>> {
        let column = Column::find(self.data_type(), path)?;
        let binding = Binding::bound::<T>(column.data_type, &column.shape)
            .map_err(|fault| column.blame(fault))?;

        let count = selection.resolve(self.shape())?.window.element_count() as usize;
        let gather = |records: ElementsRef<'_>, values: &mut [u8]| column.gather(records, values);
        if let Some(plain) = binding.plain::<T>() {
            let mut zeros = plain.zeroed(count)?;
            self.read_bands(&selection, plain.bytes_of(&mut zeros), &gather).await?;
            return Ok(plain.values(zeros));
        }
        let size = binding.size();
        let mut values = zeroed_vec(count.saturating_mul(size))?;
        self.read_bands(&selection, &mut values, &gather).await?;
        load_all(&binding, count, |index| &values[index * size..][..size])
    }
}

impl Data {
    /// One field of each record. `path` has one name for each level of nesting. As in NumPy, the
    /// axes of any sub-arrays on the way are added to the shape.
    pub fn field(&self, path: &[&str]) -> Result<Self> {
        let column = Column::find(self.data_type(), path)?;
        let count = (self.elements().len() as u64).saturating_mul(column.count() as u64);
        let mut values = Elements::zeroed(column.data_type, count)?;
        column.gather(self.elements(), values.bytes_mut());
        let added = column.shape.iter().map(|&length| length as u64);
        let shape = self.shape().iter().copied().chain(added).collect();
        Ok(Self { shape, data_type: column.data_type.clone(), elements: values })
    }
}
