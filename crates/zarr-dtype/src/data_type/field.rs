//! Records and their fields.
//!
//! <https://github.com/zarr-developers/zarr-extensions/tree/main/data-types/struct>

use std::collections::HashSet;
use std::sync::Arc;

use zarr_json::quote;

use crate::data_type::Repr;
use crate::violation::{MAX_SIZE, Violation, too_large};
use crate::{DataType, rules};

/// A member of a record: one value, or a sub-array of them in C order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    name: String,
    data_type: DataType,
    shape: Vec<usize>,
    offset: usize,
}

impl Field {
    /// A field that holds one value. [`DataType::structure`] gives it its offset.
    pub fn new(name: impl Into<String>, data_type: DataType) -> Self {
        Self { name: name.into(), data_type, shape: Vec::new(), offset: 0 }
    }

    /// Makes the field a sub-array, which only v2 can store.
    #[must_use]
    pub fn with_shape(mut self, shape: impl Into<Vec<usize>>) -> Self {
        self.shape = shape.into();
        self
    }

    /// The field's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type of the value, or of each value in a sub-array.
    pub fn data_type(&self) -> &DataType {
        &self.data_type
    }

    /// The shape of the sub-array. Empty if the field holds one value.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Where the field starts within its record's memory form, in bytes.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The number of values: the product of the shape.
    pub fn count(&self) -> usize {
        self.shape.iter().fold(1, |count, length| count.saturating_mul(*length))
    }

    /// The bytes that all of the field's values take in memory. Python objects take none.
    pub fn size(&self) -> usize {
        self.data_type.size().unwrap_or(0).saturating_mul(self.count())
    }

    fn violation(&self, problem: &str) -> Violation {
        Violation::new(&rules::STRUCT_FIELDS, format!("the field {} {problem}", quote(&self.name)))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Record {
    pub(crate) fields: Vec<Field>,
    /// `None` if a field holds Python objects.
    pub(crate) size: Option<usize>,
}

impl Record {
    /// Checks the fields and lays them end to end.
    pub(crate) fn pack(mut fields: Vec<Field>) -> Result<DataType, Violation> {
        check(&fields)?;
        let mut end = 0_usize;
        for field in &mut fields {
            field.offset = end;
            end = end.checked_add(field.size()).ok_or_else(too_large)?;
        }
        let has_objects = fields.iter().any(|field| field.data_type.has_objects());
        let size = (!has_objects).then_some(end);
        DataType::sized(Repr::Struct(Arc::new(Self { fields, size })))
    }
}

fn check(fields: &[Field]) -> Result<(), Violation> {
    if fields.is_empty() {
        return Err(Violation::new(&rules::STRUCT_FIELDS, "the record has no fields"));
    }
    let mut names = HashSet::new();
    for field in fields {
        if field.name.is_empty() {
            return Err(field.violation("has an empty name"));
        }
        if !names.insert(&field.name) {
            return Err(field.violation("appears twice among the fields"));
        }
        if field.data_type.size().is_none() && !field.data_type.has_objects() {
            return Err(
                field.violation(&format!("has the variable-length type {}", field.data_type))
            );
        }
        // A length of 0 must not hide the others from the limit: readers still loop over them.
        let lengths = field.shape.iter().map(|length| *length.max(&1));
        if lengths.fold(1, usize::saturating_mul) > MAX_SIZE {
            return Err(too_large());
        }
    }
    Ok(())
}
