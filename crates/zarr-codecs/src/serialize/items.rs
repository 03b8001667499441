//! Codecs that take an array of fixed-size elements, in either format.
//!
//! In v2 they follow the `dtype` and any filters, and see the items that those leave. In v3 they
//! stand in the place of `bytes`.

use zarr_dtype::{Conversion, StoredType};
use zarr_fill::FillValue;
use zarr_json::Result;

use crate::{ArrayToBytes, ByteSpec, BytesToBytes, ChunkSpec, CodecError, Dialect, ElementsRef};
use crate::{Output, Scratch, Setup, Size, Stage, rules};

/// The array that a codec sees.
pub(super) struct Items {
    pub(super) chunk: ChunkSpec,
    /// Their layout, if they come as a string of bytes.
    pub(super) stored: Option<StoredType>,
}

impl Items {
    pub(super) fn of(setup: &Setup<'_>) -> Result<Self> {
        let (Dialect::V2, Ok(bytes)) = (setup.dialect(), setup.bytes()) else {
            return Ok(Self { chunk: setup.array()?, stored: None });
        };
        let (Some(item), Some(shape)) = (bytes.item(), bytes.shape()) else {
            let problem =
                "takes an array, but an earlier one of the codecs has turned it into bytes";
            return Err(setup.refuse(&rules::CODEC_ORDER, problem));
        };
        let chunk = ChunkSpec::new(shape, FillValue::zero(item.data_type()));
        Ok(Self { chunk, stored: Some(item.clone()) })
    }

    /// The stage for `codec`, which makes at most `bound` bytes of them.
    pub(super) fn stage(self, codec: impl ArrayToBytes, bound: u64) -> Stage {
        let encoded = ByteSpec::opaque(Size::AtMost(bound));
        match self.stored {
            Some(item) => {
                Stage::bytes_to_bytes(OnItems { codec, item, chunk: self.chunk }, encoded)
            }
            None => Stage::array_to_bytes(codec, encoded),
        }
    }
}

/// An array-to-bytes codec that works on the items in a string of bytes.
#[derive(Debug)]
struct OnItems<C> {
    codec: C,
    item: StoredType,
    chunk: ChunkSpec,
}

impl<C: ArrayToBytes> BytesToBytes for OnItems<C> {
    fn encode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let data_type = self.chunk.data_type();
        if self.item.conversion() == Conversion::None {
            return self.codec.encode(ElementsRef::from_bytes(input, data_type)?, output, scratch);
        }
        scratch.with_elements(&self.chunk, |chunk, scratch| {
            self.item.to_memory(input, chunk.bytes_mut());
            scratch.with_buffer(|buffer, scratch| {
                let mut encoded = Output::unbounded(buffer);
                self.codec.encode(chunk.view(), &mut encoded, scratch)?;
                output.extend(encoded.written())
            })
        })
    }

    fn decode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        scratch.with_elements(&self.chunk, |chunk, scratch| {
            self.codec.decode(input, chunk, scratch)?;
            let memory = chunk.view().bytes();
            self.item.to_stored(memory, output.spare(memory.len())?);
            output.advance(memory.len());
            Ok(())
        })
    }
}
