//! v2 object arrays, whose first filter says what the objects are.
//!
//! <https://numcodecs.readthedocs.io/en/stable/other/vlen.html>

use serde_json::{Value, json};
use zarr_json::{Extension, Limits, Report, Result};

use crate::{ByteOrder, DataType, Kind, StoredType};

/// The first codec listed for a type is the one that is written.
static OBJECT_CODECS: &[(&str, DataType)] = &[
    ("vlen-utf8", DataType::STRING),
    ("categorize", DataType::STRING),
    ("vlen-bytes", DataType::BYTES),
    ("json2", DataType::JSON),
    ("msgpack2", DataType::JSON),
];

/// The codec for lists, whose `dtype` setting is the type of their items.
const LIST_CODEC: &str = "vlen-array";

impl StoredType {
    /// The type of the objects that `codec` encodes, if this type is `|O`.
    ///
    /// Any other type comes back as it is. So does `|O` under `pickle` or an unknown codec: the
    /// metadata can then still be read and written, though the elements cannot.
    pub fn with_object_codec(
        self,
        codec: &Extension,
        limits: &Limits,
        report: &mut Report,
    ) -> Result<Self> {
        if self.data_type().kind() != Kind::Object {
            return Ok(self);
        }
        if codec.name() == LIST_CODEC {
            let dtype = codec.required("dtype")?;
            let item = Self::from_v2(&dtype, limits, report)?;
            return Self::list(item).map_err(|violation| violation.at(&dtype));
        }
        Ok(match OBJECT_CODECS.iter().find(|(id, _)| *id == codec.name()) {
            Some((_, data_type)) => Self::new(data_type.clone(), ByteOrder::Little),
            None => self,
        })
    }

    /// The first filter of a new v2 array of this type, if it is a string, byte string, list or
    /// JSON type.
    pub fn object_codec(&self) -> Result<Option<Value>> {
        if let Some(item) = self.item() {
            return Ok(Some(json!({"id": LIST_CODEC, "dtype": item.to_v2()?})));
        }
        let row = OBJECT_CODECS.iter().find(|(_, known)| known == self.data_type());
        Ok(row.map(|(id, _)| json!({"id": id})))
    }
}
