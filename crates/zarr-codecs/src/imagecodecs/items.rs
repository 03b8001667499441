//! What the codecs that take an array share: in v2 they follow the `dtype`, and in v3 most stand
//! in the place of `bytes`.

use zarr_dtype::{ByteOrder, Conversion, DataType, StoredType};
use zarr_json::Result;

use super::settings;
use crate::{ArrayToBytes, ByteSpec, BytesToBytes, CodecError, Elements, ElementsRef, Output};
use crate::{Scratch, Setup, Stage};

pub(super) fn little(data_type: &DataType) -> StoredType {
    StoredType::new(data_type.clone(), ByteOrder::Little)
}

/// The bytes that the codec sees.
pub(super) fn input(setup: &Setup<'_>) -> Result<ByteSpec> {
    let Ok(chunk) = setup.array() else {
        let input = setup.bytes()?;
        return check_order(setup, input.shape().unwrap_or_default()).map(|()| input);
    };
    match chunk.data_type().size() {
        Some(_) => Ok(ByteSpec::items(little(chunk.data_type()), chunk.shape())),
        None => Err(setup.refuse_type(chunk.data_type())),
    }
}

/// imagecodecs encodes an F-ordered chunk in C order, and zarr-python takes what it decodes to be in
/// F order. So what was written and what is read there differ, and neither is safe to follow.
pub(super) fn check_order(setup: &Setup<'_>, shape: &[u64]) -> Result<()> {
    if setup.binder.is_fortran_order && without_ones(shape).count() > 1 {
        return Err(settings::unsupported(setup, "F order, which imagecodecs does not read back"));
    }
    Ok(())
}

pub(super) fn without_ones(shape: &[u64]) -> impl Iterator<Item = u64> {
    shape.iter().copied().filter(|length| *length != 1)
}

/// The stage for `codec`, which makes `encoded` of its [`input`]. `is_in_v3` says whether the v3
/// codec of this name, in the place of `bytes`, would do the same.
pub(super) fn serializer(
    setup: &Setup<'_>,
    codec: impl BytesToBytes,
    encoded: ByteSpec,
    is_in_v3: bool,
) -> Stage {
    let v3 = settings::to_v3(setup);
    match setup.array() {
        Ok(chunk) => {
            Stage::array_to_bytes(OnElements { codec, item: little(chunk.data_type()) }, encoded)
                .spelled_v3(v3)
        }
        Err(_) if is_in_v3 => Stage::bytes_to_bytes(codec, encoded).spelled_v3_instead_of_bytes(v3),
        Err(_) => Stage::bytes_to_bytes(codec, encoded),
    }
}

/// A codec on bytes that is given the elements of a chunk, stored as `item`.
#[derive(Debug)]
struct OnElements<C> {
    codec: C,
    item: StoredType,
}

impl<C: BytesToBytes> ArrayToBytes for OnElements<C> {
    fn encode<'a>(
        &self,
        chunk: ElementsRef<'a>,
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let memory = chunk.bytes();
        if self.item.conversion() == Conversion::None {
            return self.codec.encode(memory, output, scratch);
        }
        scratch.with_bytes(memory.len() as u64, |stored, scratch| {
            self.item.to_stored(memory, stored);
            scratch.with_buffer(|buffer, scratch| {
                let mut encoded = Output::unbounded(buffer);
                self.codec.encode(stored, &mut encoded, scratch)?;
                output.extend(encoded.written())
            })
        })
    }

    fn decode(
        &self,
        input: &[u8],
        chunk: &mut Elements,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let decode = |stored: &mut [u8], scratch: &mut Scratch| {
            let mut output = Output::fixed(stored);
            self.codec.decode(input, &mut output, scratch)?;
            output.finish().map(drop)
        };
        let memory = chunk.bytes_mut();
        if self.item.conversion() == Conversion::None {
            return decode(memory, scratch);
        }
        scratch.with_bytes(memory.len() as u64, |stored, scratch| {
            decode(stored, scratch).map(|()| self.item.to_memory(stored, memory))
        })
    }

    fn check_encodes(&self) -> Result<(), CodecError> {
        self.codec.check_encodes()
    }
}
