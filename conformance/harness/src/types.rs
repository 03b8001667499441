//! The data type that a vector gives, and its elements.

use serde_json::{Map, Value};
use zarr_dtype::{ByteOrder, DataType, ExtensionType, StoredType, Types};
use zarr_json::{Extension, Json, Limits, Report, Result};

/// Reads v2's `dtype` and `object_codec`, or v3's `data_type` and `endian`.
pub fn stored_type(given: &Value, report: &mut Report) -> Result<StoredType> {
    let limits = Limits::default();
    if let Some(dtype) = given.get("dtype") {
        let stored = StoredType::from_v2(&dtype.into(), &limits, report)?;
        let Some(codec) = given.get("object_codec") else { return Ok(stored) };
        return stored.with_object_codec(&Extension::from_v2(&codec.into())?, &limits, report);
    }
    let data_type = DataType::from_v3(&(&given["data_type"]).into(), &types(), &limits, report)?;
    let order = if given["endian"] == "big" { ByteOrder::Big } else { ByteOrder::Little };
    Ok(StoredType::new(data_type, order))
}

/// The extension types that the vectors use.
pub fn types() -> Types {
    Types::default().with(Words::NAME, Words::parse)
}

/// The memory form of elements that a vector gives as canonical bytes.
pub fn memory(data_type: &DataType, hex: &Value) -> Vec<u8> {
    in_other_order(data_type, &crate::bytes(hex))
}

/// The canonical bytes of elements in memory, as a vector gives them.
pub fn canonical(data_type: &DataType, memory: &[u8]) -> Value {
    crate::to_hex(&in_other_order(data_type, memory))
}

/// Canonical bytes are little-endian, so only a big-endian machine relies on the code under test.
fn in_other_order(data_type: &DataType, bytes: &[u8]) -> Vec<u8> {
    let mut swapped = bytes.to_vec();
    if ByteOrder::NATIVE == ByteOrder::Big && data_type.has_byte_order() {
        StoredType::new(data_type.clone(), ByteOrder::Little).to_memory(bytes, &mut swapped);
    }
    swapped
}

/// The vectors' example of an extension type: `size` bytes, in words of `word` bytes.
#[derive(Debug)]
struct Words {
    size: usize,
    word: usize,
}

impl Words {
    const NAME: &str = "example.words";

    fn parse(extension: &Extension) -> Result<DataType> {
        let (size, word) = (extension.required("size")?, extension.required("word")?);
        DataType::extension(Self { size: size.integer()?, word: word.integer()? })
    }
}

impl ExtensionType for Words {
    fn name(&self) -> &str {
        Self::NAME
    }

    fn configuration(&self) -> Map<String, Value> {
        Map::from_iter([("size".into(), self.size.into()), ("word".into(), self.word.into())])
    }

    fn size(&self) -> Option<usize> {
        Some(self.size)
    }

    fn swap_unit(&self) -> usize {
        self.word
    }

    fn read_scalar(&self, json: &Json) -> Result<Vec<u8>> {
        json.items()?.iter().map(Json::integer).collect()
    }

    fn write_scalar(&self, bytes: &[u8]) -> Result<Value> {
        Ok(bytes.into())
    }
}
