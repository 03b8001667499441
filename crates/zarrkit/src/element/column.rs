//! One field of every record.

use zarr_codecs::{Elements, zeroed_vec};
use zarr_dtype::{DataType, Field};

use super::Element;
use super::place::{Place, stored_field};
use super::transfer::load_all;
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
    fn gather(&self, records: &Data, mut values: &mut [u8]) {
        if !values.is_empty() {
            records.elements().iter().for_each(|record| gather(&self.fields, record, &mut values));
        }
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
    /// (2, 3), and `[f32; 4]` for a `float32` field of a sub-array of four records. The whole
    /// records are in memory while the field is taken from them.
    ///
    /// ```
    /// use zarrkit::{Array, Element, Location, MemoryStore};
    ///
    /// let pairs = <(u8, (f32, bool))>::data_type()?;
    /// let array = Array::builder(&[2], pairs).create(Location::new(MemoryStore::new()))?;
    /// array.write(.., [(1_u8, (0.5_f32, true)), (2, (1.5, false))])?;
    /// assert_eq!(array.read_field::<f32>(.., &["f1", "f0"])?, [0.5, 1.5]);
    /// # Ok::<(), zarrkit::Error>(())
    /// ```
    pub fn read_field<T: Element>(
        &self,
        selection: impl Into<Selection>,
        path: &[&str],
    ) -> Result<Vec<T>> {
        let column = Column::find(self.data_type(), path)?;
        let place = Place::bound::<T>(column.data_type, &column.shape)
            .map_err(|fault| column.blame(fault))?;
        let records: Data = self.read(selection)?;
        let (count, size) = (records.elements().len(), place.size());
        if let Some(plain) = place.plain::<T>() {
            return plain.filled(count, &mut |values| {
                column.gather(&records, values);
                Ok(())
            });
        }
        let mut values = zeroed_vec(count * size)?;
        column.gather(&records, &mut values);
        drop(records);
        load_all(&place, count, |index| &values[index * size..][..size])
    }
}

impl Data {
    /// One field of each record. `path` has one name for each level of nesting. As in NumPy, the
    /// axes of any sub-arrays on the way are added to the shape.
    pub fn field(&self, path: &[&str]) -> Result<Self> {
        let column = Column::find(self.data_type(), path)?;
        let count = (self.elements().len() as u64).saturating_mul(column.count() as u64);
        let mut values = Elements::zeroed(column.data_type, count)?;
        column.gather(self, values.bytes_mut());
        let added = column.shape.iter().map(|&length| length as u64);
        let shape = self.shape().iter().copied().chain(added).collect();
        Ok(Self { shape, data_type: column.data_type.clone(), elements: values })
    }
}
