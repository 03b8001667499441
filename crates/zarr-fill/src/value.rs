//! A data type and one element of it.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde_json::Value;
use zarr_dtype::{ByteOrder, DataType, Kind, StoredType};
use zarr_json::{Diagnostic, Json, Limits, Report, Result};

use crate::padding::{padded, shared_zeros};
use crate::read::{Reader, unlisted};
use crate::{Version, element, json_text, rules, write};

/// One element of a data type, in memory form. Two are equal if their types and bits are.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct FillValue {
    data_type: DataType,
    bytes: Arc<Cow<'static, [u8]>>,
}

impl FillValue {
    /// The element with these bytes, which must be a value of the type in memory form.
    pub fn new(data_type: DataType, bytes: &[u8]) -> Result<Self> {
        if data_type.kind() == Kind::Json {
            let json =
                Json::parse("fill_value", bytes, &Limits::default(), &mut Report::default())?;
            return Ok(Self::unchecked(&data_type, json_text::compact(&json).into_bytes()));
        }
        element::check(&data_type, bytes, Diagnostic::new)?;
        Ok(Self::unchecked(&data_type, bytes.to_vec()))
    }

    /// The element whose bytes are all zero, or the empty one if elements vary in length. For
    /// [`Kind::Json`] it is the text `""`.
    pub fn zero(data_type: &DataType) -> Self {
        let bytes = match data_type.kind() {
            Kind::Json => b"\"\"",
            _ => shared_zeros(data_type.size().unwrap_or(0)),
        };
        Self::unchecked(data_type, bytes)
    }

    /// Reads the `fill_value` of v3 metadata. `order` is that of the `bytes` codec, and matters
    /// only to a record in base64.
    pub fn from_v3(
        json: &Json,
        data_type: &DataType,
        order: ByteOrder,
        report: &mut Report,
    ) -> Result<Self> {
        if json.is_null() {
            report.note(json.diagnose(&rules::NULL, "null is not a value; it reads as zero"));
            return Ok(Self::zero(data_type));
        }
        let json = &unlisted(json, data_type, report);
        Self::read(json, &StoredType::new(data_type.clone(), order), Version::V3, report)
    }

    /// Reads a scalar in a codec's settings: as [`from_v3`](Self::from_v3), but `null` is an error.
    pub fn from_scalar(json: &Json, data_type: &DataType, report: &mut Report) -> Result<Self> {
        let stored = StoredType::new(data_type.clone(), ByteOrder::Little);
        Self::read(json, &stored, Version::V3, report)
    }

    /// Reads the `fill_value` of v2 metadata. `None` is `null`: the array has no fill value.
    pub fn from_v2(json: &Json, stored: &StoredType, report: &mut Report) -> Result<Option<Self>> {
        if json.is_null() {
            return Ok(None);
        }
        let json = &unlisted(json, stored.data_type(), report);
        Self::read(json, stored, Version::V2, report).map(Some)
    }

    /// The conforming v3 form, which reads back to the same bits.
    pub fn to_v3(&self) -> Result<Value> {
        self.data_type.to_v3()?;
        write::value(&self.data_type, &self.bytes, Version::V3)
    }

    /// The conforming v2 form for an array of the type `stored`, which reads back to the same bits.
    pub fn to_v2(&self, stored: &StoredType) -> Result<Value> {
        if *stored.data_type() != self.data_type {
            let message =
                format!("a {} fill_value cannot fill {}", self.data_type, stored.data_type());
            return Err(Diagnostic::new(&rules::WRONG_FORM, message).into());
        }
        match (self.data_type.kind(), stored.size()) {
            (Kind::Struct(_), Some(size)) => {
                let mut bytes = vec![0; size];
                stored.to_stored(&self.bytes, &mut bytes);
                Ok(write::base64(&bytes))
            }
            _ => write::value(&self.data_type, &self.bytes, Version::V2),
        }
    }

    /// The element's type.
    pub fn data_type(&self) -> &DataType {
        &self.data_type
    }

    /// The element in memory form.
    ///
    /// A type that [has objects](DataType::has_objects) has no such form. Its fill value is kept
    /// as the metadata has it: JSON text for a plain object, and for a record the bytes that its
    /// object codec wrote.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The value, if the type is an integer or a time.
    pub fn as_integer(&self) -> Option<i128> {
        match self.data_type.kind() {
            Kind::Int(format) => Some(format.decode(element::load(&self.bytes))),
            Kind::DateTime(_) | Kind::TimeDelta(_) => {
                Some(element::load(&self.bytes).cast_signed().into())
            }
            _ => None,
        }
    }

    /// The exact value, if the type is a float.
    pub fn as_float(&self) -> Option<f64> {
        let Kind::Float(format) = self.data_type.kind() else { return None };
        Some(format.decode(element::load(&self.bytes)))
    }

    fn read(
        json: &Json,
        stored: &StoredType,
        version: Version,
        report: &mut Report,
    ) -> Result<Self> {
        let bytes = Reader { version, report }.stored_value(json, stored)?;
        let data_type = stored.data_type();
        let size = data_type.size().unwrap_or(bytes.len());
        if bytes.iter().all(|byte| *byte == 0) {
            return Ok(Self::unchecked(data_type, shared_zeros(size)));
        }
        Ok(Self::unchecked(data_type, padded(json, bytes, size)?))
    }

    fn unchecked(data_type: &DataType, bytes: impl Into<Cow<'static, [u8]>>) -> Self {
        Self { data_type: data_type.clone(), bytes: Arc::new(bytes.into()) }
    }
}

impl fmt::Debug for FillValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_v3() {
            Ok(value) => write!(f, "{value} as {}", self.data_type),
            Err(_) => write!(f, "{:?} as {}", self.bytes, self.data_type),
        }
    }
}
