//! Elements whose type is known only at run time.

use std::io;

use serde::de::IgnoredAny;
use zarr_codecs::{Elements, ElementsRef};
use zarr_dtype::{ByteOrder, DataType, Kind, StoredType};

use crate::{Error, Result};

/// An N-dimensional array in memory, of any data type, in C order.
///
/// Its *canonical bytes* are the same for the same values, however they were stored: fixed-size
/// elements are little-endian and without padding, and each variable-length one is a little-endian
/// `u32` length and then its bytes. In an array of JSON values, a string's bytes are its text
/// without quotes or escapes, so a string that spells another JSON value is taken for that value.
#[derive(Clone, Debug)]
pub struct Data {
    pub(crate) shape: Vec<u64>,
    pub(crate) data_type: DataType,
    pub(crate) elements: Elements,
}

impl Data {
    /// Elements of this type and shape, from their canonical bytes.
    pub fn from_canonical(data_type: DataType, shape: &[u64], bytes: &[u8]) -> Result<Self> {
        let count = shape.iter().fold(1_u64, |count, &length| count.saturating_mul(length));
        let misfit = || {
            let length = bytes.len();
            Error::usage(format_args!("{length} bytes are not {shape:?} elements of {data_type}"))
        };
        let canonical = canonical_form(&data_type);
        let mut elements = Elements::new(&data_type);
        if let Some(size) = data_type.size() {
            if count.checked_mul(size as u64) != Some(bytes.len() as u64) {
                return Err(misfit());
            }
            elements = Elements::zeroed(&data_type, count)?;
            canonical.to_memory(bytes, elements.bytes_mut());
        } else {
            let items = usize::try_from(count).ok();
            let items = items.and_then(|count| zarr_codecs::byte_array::unpack(bytes, count).ok());
            let fills = |items: &Vec<&[u8]>| {
                items.iter().map(|item| 4 + item.len()).sum::<usize>() == bytes.len()
            };
            let mut element = Vec::new();
            for item in items.filter(fills).ok_or_else(misfit)? {
                if !item.len().is_multiple_of(canonical.size().unwrap_or(1)) {
                    return Err(misfit());
                }
                if data_type.kind() == Kind::Json {
                    elements.push(json_text(item).ok_or_else(misfit)?.as_bytes())?;
                    continue;
                }
                element.resize(item.len(), 0);
                canonical.to_memory(item, &mut element);
                elements.push(&element)?;
            }
        }
        Ok(Self { shape: shape.to_vec(), data_type, elements })
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// The type of the elements.
    pub fn data_type(&self) -> &DataType {
        &self.data_type
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.elements().len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.elements().is_empty()
    }

    /// The bytes of the elements, in native byte order.
    pub fn elements(&self) -> ElementsRef<'_> {
        self.elements.view()
    }

    /// Writes the canonical bytes, in many small writes if the elements' length varies.
    pub fn write_canonical(&self, writer: impl io::Write) -> io::Result<()> {
        write_canonical(self.elements(), &self.data_type, writer)
    }
}

/// As [`Data`], for writing elements that are in someone else's memory.
#[derive(Clone, Copy, Debug)]
pub struct DataRef<'a> {
    pub(crate) shape: &'a [u64],
    pub(crate) data_type: &'a DataType,
    pub(crate) elements: ElementsRef<'a>,
}

impl<'a> DataRef<'a> {
    /// The `elements` of an array of this type and shape, in C order.
    pub fn new(
        data_type: &'a DataType,
        shape: &'a [u64],
        elements: ElementsRef<'a>,
    ) -> Result<Self> {
        let count = elements.len();
        if zarr_buffer::element_count(shape) != count as u64 {
            return Err(Error::usage(format_args!("{count} elements do not fill {shape:?}")));
        }
        Ok(Self { shape, data_type, elements })
    }
}

/// Equal if the shapes, types and all bits are. So a NaN equals itself.
impl PartialEq for Data {
    fn eq(&self, other: &Self) -> bool {
        (&self.shape, &self.data_type) == (&other.shape, &other.data_type)
            && self.elements().iter().eq(other.elements().iter())
    }
}

/// The canonical form of an element or, if its length varies, of each of its items.
fn canonical_form(data_type: &DataType) -> StoredType {
    let item = match data_type.kind() {
        Kind::List(item) => item,
        _ if data_type.size().is_none() => &DataType::UINT8,
        _ => data_type,
    };
    StoredType::new(item.clone(), ByteOrder::Little)
}

/// Writes the canonical bytes of `elements`, as [`Data::write_canonical`] does.
pub fn write_canonical(
    elements: ElementsRef<'_>,
    data_type: &DataType,
    mut writer: impl io::Write,
) -> io::Result<()> {
    let canonical = canonical_form(data_type);
    let mut swapped = Vec::new();
    let mut write = |prefix: &[u8], native: &[u8]| {
        writer.write_all(prefix)?;
        if ByteOrder::NATIVE == ByteOrder::Little {
            return writer.write_all(native);
        }
        swapped.resize(native.len(), 0);
        canonical.to_stored(native, &mut swapped);
        writer.write_all(&swapped)
    };
    match data_type.size() {
        Some(_) => write(&[], elements.bytes()),
        None => elements.iter().try_for_each(|element| {
            let is_json = data_type.kind() == Kind::Json;
            let text = is_json.then(|| serde_json::from_slice::<String>(element).ok()).flatten();
            let payload = text.as_ref().map_or(element, String::as_bytes);
            write(&(payload.len() as u32).to_le_bytes(), payload)
        }),
    }
}

/// The JSON text of an element, from its canonical bytes.
fn json_text(canonical: &[u8]) -> Option<String> {
    let text = str::from_utf8(canonical).ok()?;
    let is_value = text == text.trim()
        && !text.starts_with('"')
        && serde_json::from_str::<IgnoredAny>(text).is_ok();
    Some(if is_value { text.into() } else { serde_json::Value::from(text).to_string() })
}
