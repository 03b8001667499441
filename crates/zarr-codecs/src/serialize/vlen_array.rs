//! The `vlen-array` codec: as `vlen-bytes`, where each element is any number of items of one type.
//!
//! <https://numcodecs.readthedocs.io/en/stable/other/vlen.html#vlenarray>

use serde_json::json;
use zarr_dtype::{Conversion, Kind, StoredType};
use zarr_json::Result;

use crate::pipeline::Vlen;
use crate::{ArrayToBytes, ByteSpec, ChunkSpec, CodecError, Elements, ElementsRef, Output};
use crate::{Scratch, Setup, Size, Stage};

pub(super) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    let (dtype, chunk) = zarr_json::all((setup.required("dtype"), setup.array()))?;
    // Deviations in the dtype were noted when the array's own type was read from it.
    let item = StoredType::from_v2(&dtype, setup.limits(), &mut Default::default())?;
    let (Some(stored_size @ 1..), Some(memory_size @ 1..)) = (item.size(), item.data_type().size())
    else {
        return Err(setup.refuse_setting(&dtype, "a type with a fixed size"));
    };
    if chunk.data_type().kind() != Kind::List(item.data_type()) {
        return Err(setup.refuse_type(chunk.data_type()));
    }
    let spelling = json!({"id": "vlen-array", "dtype": item.to_v2()?});
    let codec = VlenArray { vlen: Vlen::new(&chunk), chunk, item, stored_size, memory_size };
    let encoded = ByteSpec::opaque(Size::AtMost(setup.limits().chunk_bytes()));
    Ok(Stage::array_to_bytes(codec, encoded).spelled_v2(spelling))
}

#[derive(Debug)]
struct VlenArray {
    vlen: Vlen,
    chunk: ChunkSpec,
    item: StoredType,
    stored_size: usize,
    memory_size: usize,
}

/// Says which of `lists` is not a whole number of items of `size` bytes.
fn check_lengths(lists: ElementsRef<'_>, size: usize) -> Result<(), String> {
    match lists.iter().map(<[u8]>::len).enumerate().find(|(_, length)| !length.is_multiple_of(size))
    {
        Some((index, length)) => {
            Err(format!("element {index} has {length} bytes, but each of its items has {size}"))
        }
        None => Ok(()),
    }
}

/// Appends each of `lists` to `into`, with its items of `from` bytes made items of `to` bytes.
fn convert(
    lists: ElementsRef<'_>,
    into: &mut Elements,
    (from, to): (usize, usize),
    scratch: &mut Scratch,
    convert_items: impl Fn(&[u8], &mut [u8]),
) -> Result<(), CodecError> {
    lists.iter().try_for_each(|list| {
        scratch.with_bytes(
            ((list.len() / from) as u64).saturating_mul(to as u64),
            |converted, _| {
                convert_items(list, converted);
                Ok(into.push(converted)?)
            },
        )
    })
}

impl ArrayToBytes for VlenArray {
    fn encode<'a>(
        &self,
        chunk: ElementsRef<'a>,
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        check_lengths(chunk, self.memory_size).map_err(CodecError::unrepresentable)?;
        if self.item.conversion() == Conversion::None {
            return self.vlen.pack(chunk, output);
        }
        scratch.with_no_elements(&self.chunk, |stored, scratch| {
            let sizes = (self.memory_size, self.stored_size);
            convert(chunk, stored, sizes, scratch, |from, to| self.item.to_stored(from, to))?;
            self.vlen.pack(stored.view(), output)
        })
    }

    fn decode(
        &self,
        input: &[u8],
        chunk: &mut Elements,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let unpack = |lists: &mut Elements, scratch: &mut Scratch| {
            self.vlen.decode(input, lists, scratch)?;
            check_lengths(lists.view(), self.stored_size).map_err(CodecError::damaged)
        };
        if self.item.conversion() == Conversion::None {
            return unpack(chunk, scratch);
        }
        scratch.with_no_elements(&self.chunk, |stored, scratch| {
            unpack(stored, scratch)?;
            let sizes = (self.stored_size, self.memory_size);
            convert(stored.view(), chunk, sizes, scratch, |from, to| self.item.to_memory(from, to))
        })
    }
}
