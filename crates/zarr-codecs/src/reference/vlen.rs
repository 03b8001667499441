//! - `vlen-utf8`: <https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/vlen-utf8>
//! - `vlen-bytes`: <https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/vlen-bytes>

use zarr_dtype::DataType;

use super::codec::{Codec, Element, Error, Representation, Result, require};

#[derive(Debug)]
pub(super) struct Vlen {
    count: usize,
    is_utf8: bool,
}

pub(super) fn utf8(array: &Representation) -> Result<Box<Vlen>> {
    // [vlen-utf8.data-type]
    require(array.data_type == DataType::STRING, "vlen-utf8 takes only the type string")?;
    Ok(Box::new(Vlen { count: array.count(), is_utf8: true }))
}

pub(super) fn bytes(array: &Representation) -> Result<Box<Vlen>> {
    // [vlen-bytes.data-type]
    require(array.data_type == DataType::BYTES, "vlen-bytes takes only the type bytes")?;
    Ok(Box::new(Vlen { count: array.count(), is_utf8: false }))
}

// [vlen-utf8.format] [vlen-bytes.format] The count, and then each element after its length.
impl Codec<Vec<Element>, Vec<u8>> for Vlen {
    fn encode(&self, array: Vec<Element>) -> Result<Vec<u8>> {
        let mut bytes = to_u32le(array.len())?.to_vec();
        for element in array {
            bytes.extend(to_u32le(element.len())?);
            bytes.extend(self.checked(&element)?);
        }
        Ok(bytes)
    }

    fn decode(&self, bytes: Vec<u8>) -> Result<Vec<Element>> {
        let (mut array, mut rest) = (Vec::new(), &bytes[..]);
        require(take_u32le(&mut rest)? == self.count, "the count is not the chunk's")?;
        for _ in 0..self.count {
            let length = take_u32le(&mut rest)?;
            let element = rest.split_off(..length).ok_or(Error("an element is cut short"))?;
            array.push(self.checked(element)?.to_vec());
        }
        require(rest.is_empty(), "bytes follow the last element")?;
        Ok(array)
    }
}

impl Vlen {
    // [vlen-utf8.utf8]
    fn checked<'a>(&self, element: &'a [u8]) -> Result<&'a [u8]> {
        require(!self.is_utf8 || str::from_utf8(element).is_ok(), "an element is not UTF-8")?;
        Ok(element)
    }
}

fn to_u32le(number: usize) -> Result<[u8; 4]> {
    u32::try_from(number).map(u32::to_le_bytes).map_err(|_| Error("an element is too long"))
}

fn take_u32le(bytes: &mut &[u8]) -> Result<usize> {
    let (number, rest) = bytes.split_first_chunk().ok_or(Error("a length is cut short"))?;
    *bytes = rest;
    Ok(u32::from_le_bytes(*number) as usize)
}
