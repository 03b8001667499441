//! A list of codecs: <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#chunk-encoding>

use serde_json::Value;

use super::codec::{Codec, Element, Error, Representation, Result, Settings, require};
use super::{bytes, crc32c, scale_offset, sharding, transpose, vlen};

/// A list of codecs, bound to one shape, type and fill value.
#[derive(Debug)]
pub struct Chain {
    chunk: Representation,
    array_to_array: Vec<Box<dyn Codec<Vec<Element>, Vec<Element>>>>,
    array_to_bytes: Box<dyn Codec<Vec<Element>, Vec<u8>>>,
    bytes_to_bytes: Vec<Box<dyn Codec<Vec<u8>, Vec<u8>>>>,
    /// Whether every chunk encodes to the same number of bytes.
    pub(super) has_fixed_size: bool,
}

impl Chain {
    /// Binds the `codecs` list of a v3 array to its chunks.
    pub fn new(codecs: &Value, chunk: Representation) -> Result<Self> {
        let mut array_to_array: Vec<Box<dyn Codec<_, _>>> = Vec::new();
        let mut array_to_bytes: Option<Box<dyn Codec<_, _>>> = None;
        let mut bytes_to_bytes: Vec<Box<dyn Codec<_, _>>> = Vec::new();
        let mut has_fixed_size = false;

        // [v3.codecs.resolve] An array-to-array codec changes `array` to what the next one sees.
        let array = &mut chunk.clone();
        for codec in codecs.as_array().ok_or(Error("the codecs are not a list"))? {
            let (name, ref mut settings) = name_and_settings(codec)?;
            // [v3.codecs.order]
            match (name, array_to_bytes.is_some()) {
                ("transpose", false) => array_to_array.push(transpose::new(settings, array)?),
                ("scale_offset", false) => array_to_array.push(scale_offset::new(settings, array)?),
                ("bytes", false) => array_to_bytes = Some(bytes::new(settings, array)?),
                ("vlen-utf8", false) => array_to_bytes = Some(vlen::utf8(array)?),
                ("vlen-bytes", false) => array_to_bytes = Some(vlen::bytes(array)?),
                ("sharding_indexed", false) => {
                    array_to_bytes = Some(sharding::new(settings, array)?)
                }
                ("crc32c", true) => bytes_to_bytes.push(Box::new(crc32c::Crc32c)),
                _ => return Err(Error("a codec is unknown, or out of order")),
            }
            // [crc32c.configuration] [vlen-utf8.configuration] [vlen-bytes.configuration]
            // [scale_offset.extra-keys] [sharding.write-strategy]
            require(settings.is_empty(), "a codec has a setting that it does not know")?;
            has_fixed_size |= name == "bytes";
        }
        let array_to_bytes = array_to_bytes.ok_or(Error("no codec turns the array into bytes"))?;
        Ok(Self { chunk, array_to_array, array_to_bytes, bytes_to_bytes, has_fixed_size })
    }

    /// The bytes to store for a chunk of these elements.
    pub fn encode(&self, mut array: Vec<Element>) -> Result<Vec<u8>> {
        let fits = |it: &Element| self.chunk.data_type.size().is_none_or(|size| size == it.len());
        require(array.len() == self.chunk.count(), "the number of elements is not the chunk's")?;
        require(array.iter().all(fits), "an element's size is not its type's")?;
        // [v3.codecs.encode] First to last.
        for codec in &self.array_to_array {
            array = codec.encode(array)?;
        }
        let mut bytes = self.array_to_bytes.encode(array)?;
        for codec in &self.bytes_to_bytes {
            bytes = codec.encode(bytes)?;
        }
        Ok(bytes)
    }

    /// The elements of a stored chunk.
    pub fn decode(&self, mut bytes: Vec<u8>) -> Result<Vec<Element>> {
        // [v3.codecs.decode] Last to first.
        for codec in self.bytes_to_bytes.iter().rev() {
            bytes = codec.decode(bytes)?;
        }
        let mut array = self.array_to_bytes.decode(bytes)?;
        for codec in self.array_to_array.iter().rev() {
            array = codec.decode(array)?;
        }
        Ok(array)
    }
}

// [v3.codecs.name] A codec is an object with a name and perhaps a configuration, or just its name.
fn name_and_settings(codec: &Value) -> Result<(&str, Settings)> {
    let name = codec.as_str().or(codec["name"].as_str()).ok_or(Error("a codec has no name"))?;
    match codec.get("configuration") {
        None => Ok((name, Settings::new())),
        Some(Value::Object(settings)) => Ok((name, settings.clone())),
        Some(_) => Err(Error("a configuration is not an object")),
    }
}
