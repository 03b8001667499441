//! From JSON to the memory form of one element.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/data-types/index.html#permitted-fill-values>
//! <https://zarr-specs.readthedocs.io/en/latest/v2/v2.0.html#fill-value-encoding>

mod number;
mod record;
mod string;

use zarr_dtype::{DataType, Kind, StoredType};
use zarr_json::{Error, Json, Report, Result};

use crate::decimal::Decimal;
use crate::{Version, element, json_text, rules};

/// The bytes that it gives for text and strings of bytes stop short of their padding.
pub(crate) struct Reader<'a> {
    pub(crate) version: Version,
    pub(crate) report: &'a mut Report,
}

impl Reader<'_> {
    /// A whole fill value. Only here can a record be base64, which needs its stored layout.
    pub(crate) fn stored_value(&mut self, json: &Json, stored: &StoredType) -> Result<Vec<u8>> {
        match stored.data_type().kind() {
            Kind::Struct(_) if json.as_str().is_some() => self.encoded_record(json, stored),
            _ => self.value(json, stored.data_type()),
        }
    }

    fn value(&mut self, json: &Json, data_type: &DataType) -> Result<Vec<u8>> {
        if zero_means_empty(data_type) && is_zero(json) {
            let message = format!("0 is not a value of {}; it reads as empty", data_type.name());
            self.report.note(json.diagnose(&rules::ZERO_FOR_EMPTY, message));
            return Ok(Vec::new());
        }
        Ok(match data_type.kind() {
            Kind::Bool => vec![self.boolean(json)?.into()],
            Kind::Int(format) => element::store(self.integer(json, format)?, format.size()),
            Kind::DateTime(_) | Kind::TimeDelta(_) => element::store(self.time(json)?, 8),
            Kind::Float(format) => element::store(self.float(json, format)?, format.size()),
            Kind::Complex(part) => {
                self.complex(json, part)?.map(|bits| element::store(bits, part.size())).concat()
            }
            Kind::Raw(size) | Kind::FixedBytes(size) => self.fixed_bytes(json, data_type, size)?,
            Kind::Bytes => self.byte_string(json)?,
            Kind::FixedUtf32(capacity) => string::utf32(json, capacity)?,
            Kind::String => string::text(json)?.into(),
            Kind::Struct(fields) if !data_type.has_objects() => self.record(json, fields)?,
            Kind::List(item) => self.list(json, item)?,
            Kind::Json | Kind::Object => json_text::compact(json).into_bytes(),
            Kind::Extension(extension) => {
                let bytes = extension.read_scalar(json)?;
                element::check(data_type, &bytes, |rule, message| json.diagnose(rule, message))?;
                bytes
            }
            _ => return Err(expected(json, "base64")),
        })
    }

    /// Reports a form that loses nothing but should have been `conforming`.
    fn misspelled(&mut self, json: &Json, conforming: &str) {
        let message = format!("{} should be written as {conforming}", json.describe());
        self.report.note(json.diagnose(&rules::SPELLING, message));
    }
}

/// The value in a list of one, as netCDF-C 4.8.0 writes it, unless the list could be the value itself.
pub(crate) fn unlisted(json: &Json, data_type: &DataType, report: &mut Report) -> Json {
    let items = json.as_items();
    let Some([only]) = items.as_deref() else { return json.clone() };
    let is_wrapped = match data_type.kind() {
        Kind::Bool | Kind::Int(_) | Kind::Float(_) | Kind::DateTime(_) | Kind::TimeDelta(_) => true,
        Kind::Complex(_) => only.is_array(),
        Kind::Raw(_) | Kind::FixedBytes(_) | Kind::Bytes | Kind::FixedUtf32(_) | Kind::String => {
            only.as_str().is_some()
        }
        _ => false,
    };
    if !is_wrapped {
        return json.clone();
    }
    report.note(json.diagnose(&rules::IN_LIST, "the list is read as its only item"));
    only.clone()
}

/// zarr-python 2 writes 0 as the default fill value of types that are not numbers too.
fn zero_means_empty(data_type: &DataType) -> bool {
    matches!(
        data_type.kind(),
        Kind::Raw(_)
            | Kind::FixedBytes(_)
            | Kind::FixedUtf32(_)
            | Kind::String
            | Kind::Bytes
            | Kind::Struct(_)
            | Kind::List(_)
    )
}

fn is_zero(json: &Json) -> bool {
    json.as_number().and_then(Decimal::parse).is_some_and(|number| number.is_zero())
}

fn expected(json: &Json, forms: &str) -> Error {
    json.diagnose(&rules::WRONG_FORM, format!("expected {forms}, found {}", json.describe())).into()
}
