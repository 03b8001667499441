//! Records, their sub-arrays, and lists.
//!
//! <https://github.com/zarr-developers/zarr-extensions/tree/main/data-types/struct#fill-value-representation>

use std::collections::HashSet;

use zarr_dtype::{DataType, Field, Kind, StoredType};
use zarr_json::{Json, Limits, Result, all, collect_all, quote};

use super::string::wrong_length;
use super::{Reader, expected};
use crate::padding::{joined, padded, zeros};
use crate::{Version, rules};

impl Reader<'_> {
    /// A record as the base64 of its stored bytes.
    pub(super) fn encoded_record(&mut self, json: &Json, stored: &StoredType) -> Result<Vec<u8>> {
        let bytes = self.base64(json)?;
        let (Some(stored_size), Some(size)) = (stored.size(), stored.data_type().size()) else {
            // The record has Python objects: its object codec wrote these bytes, and is never run.
            return Ok(bytes);
        };
        // Bytes that stop short may belong to another layout, unless all of them are zero.
        let short_zeros = bytes.len() < stored_size && bytes.iter().all(|byte| *byte == 0);
        if bytes.len() != stored_size && !short_zeros {
            return Err(wrong_length(json, bytes.len(), stored_size, "bytes"));
        }
        self.note_if_short(json, bytes.len(), stored_size);
        if self.version == Version::V3 {
            self.misspelled(json, "an object with a member for each field");
        }
        if short_zeros {
            return Ok(Vec::new());
        }
        let mut memory = zeros(json, size)?;
        stored.to_memory(&bytes, &mut memory);
        Ok(memory)
    }

    /// A record as an object, whose members are in their v3 forms.
    pub(super) fn record(&mut self, json: &Json, fields: &[Field]) -> Result<Vec<u8>> {
        let members = json.as_members().ok_or_else(|| match self.version {
            Version::V2 => expected(json, "base64"),
            Version::V3 => expected(json, "an object with a member for each field"),
        })?;
        if self.version == Version::V2 {
            self.misspelled(json, "base64");
        }
        let mut reader = Reader { version: Version::V3, report: self.report };
        let values = collect_all(fields.iter().map(|field| {
            reader.sub_array(&json.required(field.name())?, field.data_type(), field.shape())
        }));
        let names: HashSet<&str> = fields.iter().map(Field::name).collect();
        let strays = members.iter().filter(|(name, _)| !names.contains(name.as_str()));
        let no_strays = collect_all::<()>(strays.map(|(name, value)| {
            let message = format!("the record has no field {}", quote(name));
            Err(value.diagnose(&rules::WRONG_FORM, message).into())
        }));
        joined(json, &all((values, no_strays))?.0)
    }

    /// Lists nested as deeply as the shape is long.
    fn sub_array(&mut self, json: &Json, item: &DataType, shape: &[usize]) -> Result<Vec<u8>> {
        let Some((length, inner)) = shape.split_first() else {
            return padded(json, self.value(json, item)?, item.size().unwrap_or(0));
        };
        let items = json.as_items().ok_or_else(|| expected(json, "a list"))?;
        if items.len() != *length {
            return Err(wrong_length(json, items.len(), *length, "items"));
        }
        joined(json, &collect_all(items.iter().map(|json| self.sub_array(json, item, inner)))?)
    }

    pub(super) fn list(&mut self, json: &Json, item: &DataType) -> Result<Vec<u8>> {
        if json.as_str() == Some("") {
            self.misspelled(json, "[]");
            return Ok(Vec::new());
        }
        let length = json.as_items().ok_or_else(|| expected(json, "a list"))?.len();
        // An item such as "" can stand for far more bytes than its text takes.
        let limit = Limits::default().element_bytes();
        if length.saturating_mul(item.size().unwrap_or(0)) as u64 > limit {
            let message = format!("the list exceeds the element size limit of {limit} bytes");
            return Err(json.diagnose(&zarr_json::rules::LIMIT_EXCEEDED, message).into());
        }
        // Only a whole fill value can be base64, so the records in a list are objects.
        let version = if let Kind::Struct(_) = item.kind() { Version::V3 } else { self.version };
        Reader { version, report: self.report }.sub_array(json, item, &[length])
    }
}
