//! `bytes`: <https://zarr-specs.readthedocs.io/en/latest/v3/codecs/bytes/index.html>

use zarr_dtype::{DataType, Kind};

use super::codec::{Codec, Element, Error, Representation, Result, Settings, require};

#[derive(Debug)]
pub(super) struct Bytes {
    array: Representation,
    size: usize,
    is_big_endian: bool,
}

pub(super) fn new(settings: &mut Settings, array: &Representation) -> Result<Box<Bytes>> {
    // [v3.codecs.unsupported-input]
    let size = array.data_type.size().ok_or(Error("bytes takes only elements of a fixed size"))?;
    // [bytes.endian] [bytes.endian-required]
    let is_big_endian = match settings.remove("endian") {
        Some(endian) if endian == "big" || endian == "little" => endian == "big",
        None if !array.data_type.has_byte_order() => false,
        // [dtype.structured.endian-default] `zarr-dtype` reads `struct` as the same type.
        None if matches!(array.data_type.kind(), Kind::Struct(_)) => false,
        _ => return Err(Error("endian must be \"little\" or \"big\"")),
    };
    Ok(Box::new(Bytes { array: array.clone(), size, is_big_endian }))
}

// [bytes.format] Elements end to end in C order, each in the chosen byte order.
impl Codec<Vec<Element>, Vec<u8>> for Bytes {
    fn encode(&self, mut array: Vec<Element>) -> Result<Vec<u8>> {
        array.iter_mut().for_each(|element| self.convert(element, &self.array.data_type));
        Ok(array.concat())
    }

    fn decode(&self, bytes: Vec<u8>) -> Result<Vec<Element>> {
        let expected = self.array.count().checked_mul(self.size);
        require(expected == Some(bytes.len()), "the chunk is too long or too short")?;
        let mut array: Vec<Element> = bytes.chunks(self.size).map(Vec::from).collect();
        array.iter_mut().for_each(|element| self.convert(element, &self.array.data_type));
        Ok(array)
    }
}

impl Bytes {
    /// Takes one value to its stored form, or back: the two are the same work.
    fn convert(&self, value: &mut [u8], data_type: &DataType) {
        let number = |bytes: &mut [u8], bits: u32| match bits {
            // A type of under 8 bits lies in the low bits of a byte. The others may hold anything.
            ..8 => bytes[0] &= (1 << bits) - 1,
            _ if self.is_big_endian => bytes.reverse(),
            _ => {}
        };
        match data_type.kind() {
            // [bytes.bool] It is written as 0 or 1. NumPy takes any other byte for true.
            Kind::Bool => value[0] = u8::from(value[0] != 0),
            // [bytes.integer] [bytes.float]
            Kind::Int(format) => number(value, format.bits()),
            Kind::Float(format) => number(value, format.bits()),
            // [bytes.complex] Each part by itself.
            Kind::Complex(part) => {
                value.chunks_mut(part.size()).for_each(|it| number(it, part.bits()))
            }
            Kind::DateTime(_) | Kind::TimeDelta(_) => number(value, 64),
            Kind::FixedUtf32(_) => value.chunks_mut(4).for_each(|it| number(it, 32)),
            Kind::Extension(own) => value.chunks_mut(own.swap_unit()).for_each(|it| number(it, 8)),
            // [dtype.struct.endian]
            Kind::Struct(fields) => {
                for field in fields.iter().filter(|field| field.size() > 0) {
                    let values = &mut value[field.offset()..][..field.size()];
                    let values = values.chunks_mut(field.size() / field.count());
                    values.for_each(|it| self.convert(it, field.data_type()));
                }
            }
            // [bytes.raw] Raw bits and byte strings have no byte order.
            _ => {}
        }
    }
}
