//! A data type: red, green and blue, with fill values such as `"#ff8000"`.

use zarrkit::DataType;
use zarrkit::dtype::{ExtensionType, Types};
use zarrkit::json::{Json, Result};

#[derive(Debug)]
pub(crate) struct Colour;

pub(crate) fn types() -> Types {
    Types::default().with(Colour.name(), |_| DataType::extension(Colour))
}

impl ExtensionType for Colour {
    fn name(&self) -> &str {
        "example.colour"
    }

    fn size(&self) -> Option<usize> {
        Some(3)
    }

    fn read_scalar(&self, json: &Json) -> Result<Vec<u8>> {
        let digits = json.string()?.strip_prefix('#').filter(|digits| digits.len() == 6);
        let number = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
        Ok(number.ok_or_else(|| json.expected("a colour"))?.to_be_bytes()[1..].to_vec())
    }

    fn write_scalar(&self, bytes: &[u8]) -> Result<serde_json::Value> {
        Ok(format!("#{:02x}{:02x}{:02x}", bytes[0], bytes[1], bytes[2]).into())
    }
}
