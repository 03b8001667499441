//! The work of the `vlen-utf8` and `vlen-bytes` codecs, whose elements can be read where they lie.
//!
//! The plain version is `reference/vlen.rs`.

use zarr_buffer::{AlignedBuffer, byte_array};
use zarr_dtype::DataType;

use crate::{ArrayToBytes, ChunkSpec, CodecError, Elements, ElementsRef, Output, Scratch};

#[derive(Debug)]
pub(crate) struct Vlen {
    count: u64,
    is_text: bool,
}

impl Vlen {
    pub(crate) fn new(chunk: &ChunkSpec) -> Self {
        Self { count: chunk.element_count(), is_text: *chunk.data_type() == DataType::STRING }
    }

    pub(crate) fn pack(
        &self,
        chunk: ElementsRef<'_>,
        output: &mut Output<'_>,
    ) -> Result<(), CodecError> {
        let count = u32::try_from(self.count)
            .map_err(|_| CodecError::too_large("a chunk can hold at most 4294967295 elements"))?;
        output.extend(&count.to_le_bytes())?;
        let size = byte_array::packed_size(chunk.iter())?;
        let packed = output.spare(size)?;
        byte_array::pack_into(chunk.iter(), packed);
        if self.is_text && byte_array::check_utf8(packed, chunk.len()).is_err() {
            return Err(CodecError::unrepresentable("an element is not valid UTF-8"));
        }
        output.advance(size);
        Ok(())
    }

    /// Checks a chunk, and gives its elements where they lie.
    pub(crate) fn unpack<'a>(
        &self,
        input: &'a [u8],
        slots: &'a mut AlignedBuffer,
    ) -> Result<ElementsRef<'a>, CodecError> {
        Ok(ElementsRef::from_packed(
            self.after_count(input)?,
            self.count as usize,
            self.is_text,
            slots,
        )?)
    }

    /// Checks the count of elements, and gives what follows it.
    fn after_count<'a>(&self, input: &'a [u8]) -> Result<&'a [u8], CodecError> {
        let Some((count, packed)) = input.split_first_chunk() else {
            return Err(CodecError::damaged(
                "the chunk is too short to hold its count of elements",
            ));
        };
        let count = u32::from_le_bytes(*count);
        if u64::from(count) != self.count {
            let expected = self.count;
            return Err(CodecError::damaged(format_args!(
                "expected {expected} elements, found {count}"
            )));
        }
        Ok(packed)
    }
}

impl ArrayToBytes for Vlen {
    fn encode<'a>(
        &self,
        chunk: ElementsRef<'a>,
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        self.pack(chunk, output)
    }

    fn decode(
        &self,
        input: &[u8],
        chunk: &mut Elements,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        Ok(chunk.set_packed(self.after_count(input)?, self.count as usize, self.is_text)?)
    }
}
