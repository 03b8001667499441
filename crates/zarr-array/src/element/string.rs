//! Text: UTF-8 of any length, padded UTF-32, and JSON strings.

use zarr_dtype::{DataType, Kind};
use zarr_json::abbreviate;

use super::{Binding, Decode, Encode, Fault};
use crate::Result;

pub(super) fn load_utf8(bytes: &[u8]) -> Result<String, Fault> {
    let text = str::from_utf8(bytes)
        .map_err(|error| Fault::damaged(format_args!("is not UTF-8: {error}")))?;
    Ok(text.to_owned())
}

pub(super) fn load_utf32(bytes: &[u8]) -> Result<String, Fault> {
    let units: &[[u8; 4]] = bytes.as_chunks().0;
    let length = units.iter().rposition(|unit| *unit != [0; 4]).map_or(0, |last| last + 1);
    let character = |unit: &[u8; 4]| {
        let code = u32::from_ne_bytes(*unit);
        char::from_u32(code).ok_or_else(|| {
            Fault::damaged(format_args!("holds U+{code:04X}, which is no character"))
        })
    };
    units[..length].iter().map(character).collect()
}

pub(super) fn store_utf32(text: &str, slot: &mut [u8]) -> Result<(), Fault> {
    let units: &mut [[u8; 4]] = slot.as_chunks_mut().0;
    let mut characters = text.chars();
    units.fill_with(|| characters.next().map_or(0, u32::from).to_ne_bytes());
    if characters.next().is_some() {
        let (length, room) = (text.chars().count(), units.len());
        let problem = format!("has {length} code points, and its type holds {room}");
        return Err(Fault::unrepresentable(problem));
    }
    Ok(())
}

/// `None` for other JSON values. An object that was never written is the empty string.
pub(super) fn load_json_string(bytes: &[u8]) -> Option<String> {
    if bytes.is_empty() { Some(String::new()) } else { serde_json::from_slice(bytes).ok() }
}

/// The bytes of a text under a data type of variable length.
pub(super) fn text_payload<'a>(
    text: &'a str,
    binding: &Binding,
    spare: &'a mut Vec<u8>,
) -> &'a [u8] {
    if binding.data_type.kind() != Kind::Json {
        return text.as_bytes();
    }
    *spare = serde_json::Value::from(text).to_string().into_bytes();
    spare
}

macro_rules! text {
    ($text:ty) => {
        impl Encode for $text {
            fn bind(binding: &mut Binding) -> Result<(), Fault> {
                match binding.single::<Self>()? {
                    Kind::String | Kind::FixedUtf32(_) | Kind::Json => Ok(()),
                    _ => Err(binding.mismatch::<Self>()),
                }
            }

            fn store(&self, _: &Binding, slot: &mut [u8]) -> Result<(), Fault> {
                store_utf32(self, slot)
            }

            fn payload<'a>(
                &'a self,
                binding: &Binding,
                spare: &'a mut Vec<u8>,
            ) -> Result<&'a [u8], Fault> {
                Ok(text_payload(self, binding, spare))
            }
        }
    };
}

text!(String);
text!(&str);

impl Decode for String {
    fn load(binding: &Binding, bytes: &[u8]) -> Result<Self, Fault> {
        match binding.data_type.kind() {
            Kind::FixedUtf32(_) => load_utf32(bytes),
            Kind::Json => load_json_string(bytes).ok_or_else(|| {
                let json = abbreviate(&String::from_utf8_lossy(bytes));
                Fault::wrong_type(format_args!(
                    "is the JSON value {json}, which does not fit String"
                ))
            }),
            _ => load_utf8(bytes),
        }
    }

    fn element_type() -> Result<DataType> {
        Ok(DataType::STRING)
    }
}
