//! Text and bytes, of fixed or variable length.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use zarr_dtype::{DataType, IntFormat, Kind};
use zarr_json::{Error, Json, Result, collect_all};

use super::{Reader, expected};
use crate::{Version, rules, write};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub(super) fn text(json: &Json) -> Result<&str> {
    json.as_str().ok_or_else(|| expected(json, "a string"))
}

pub(super) fn utf32(json: &Json, capacity: usize) -> Result<Vec<u8>> {
    let text = text(json)?;
    let length = text.chars().count();
    if length > capacity {
        return Err(wrong_length(json, length, capacity, "code points"));
    }
    Ok(text.chars().flat_map(|c| u32::from(c).to_ne_bytes()).collect())
}

impl Reader<'_> {
    pub(super) fn byte_string(&mut self, json: &Json) -> Result<Vec<u8>> {
        let Some(items) = json.as_items() else { return self.base64(json) };
        if self.version == Version::V2 {
            self.misspelled(json, "base64");
        }
        self.byte_list(&items)
    }

    pub(super) fn fixed_bytes(
        &mut self,
        json: &Json,
        data_type: &DataType,
        size: usize,
    ) -> Result<Vec<u8>> {
        let bytes = match json.as_items() {
            Some(items) => self.byte_list(&items)?,
            None => self.base64(json)?,
        };
        if bytes.len() > size || (json.is_array() && bytes.len() < size) {
            return Err(wrong_length(json, bytes.len(), size, "bytes"));
        }
        match (json.is_array(), write::is_byte_list(data_type, self.version)) {
            (true, false) => self.misspelled(json, "base64"),
            (false, true) => self.misspelled(json, "a list of bytes"),
            _ => {}
        }
        // zarr-python, which defines `null_terminated_bytes`, leaves its padding out.
        if !(self.version == Version::V3 && data_type.kind() == Kind::FixedBytes(size)) {
            self.note_if_short(json, bytes.len(), size);
        }
        Ok(bytes)
    }

    pub(super) fn base64(&mut self, json: &Json) -> Result<Vec<u8>> {
        let text = json.as_str().ok_or_else(|| expected(json, "base64"))?;
        let bytes = BASE64.decode(text).map_err(|_| {
            json.diagnose(&rules::BASE64, format!("{} is not base64", json.describe()))
        })?;
        if !text.len().is_multiple_of(4) {
            self.misspelled(json, "base64 with its \"=\" padding");
        }
        Ok(bytes)
    }

    pub(super) fn note_if_short(&mut self, json: &Json, length: usize, size: usize) {
        if length < size {
            let message = format!("the value has {length} of {size} bytes; the rest read as zero");
            self.report.note(json.diagnose(&rules::SHORT_BASE64, message));
        }
    }

    fn byte_list(&mut self, items: &[Json]) -> Result<Vec<u8>> {
        collect_all(items.iter().map(|item| Ok(self.integer(item, IntFormat::UINT8)? as u8)))
    }
}

pub(super) fn wrong_length(json: &Json, found: usize, held: usize, unit: &str) -> Error {
    let message = format!("the value has {found} {unit}, and the type holds {held}");
    json.diagnose(&rules::LENGTH, message).into()
}
