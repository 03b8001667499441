//! What `zfpy` and `pcodec` share: they take an array of numbers, but v2 lists them as compressors.
//!
//! In v2 they follow the `dtype` and any filters, and see the items that those leave. In v3, as
//! `numcodecs.<id>`, they stand in the place of `bytes`.

use serde_json::{Value, json};
use zarr_dtype::{ByteOrder, StoredType};
use zarr_fill::FillValue;
use zarr_json::Result;

use crate::{ArrayToBytes, ByteSpec, BytesToBytes, ChunkSpec, CodecError, Dialect, ElementsRef};
use crate::{Output, Scratch, Setup, Size, Stage, rules};

/// The array that the codec sees.
pub(super) fn input(setup: &Setup<'_>) -> Result<ChunkSpec> {
    if setup.dialect() != Dialect::V2 {
        return setup.array();
    }
    let bytes = setup.bytes()?;
    let (Some(item), Some(shape)) = (bytes.item(), bytes.shape()) else {
        let problem = "takes numbers, but an earlier one of the codecs has turned them into bytes";
        return Err(setup.refuse(&rules::CODEC_ORDER, problem));
    };
    if item.uniform_order() == Some(ByteOrder::Big) {
        return Err(setup.refuse(&rules::CODEC_DATA_TYPE, "does not take big-endian numbers"));
    }
    Ok(ChunkSpec::new(shape, FillValue::zero(item.data_type())))
}

/// The stage for `codec`, which makes at most `bound` bytes of its [`input`].
pub(super) fn stage(
    setup: &Setup<'_>,
    codec: impl ArrayToBytes,
    input: ChunkSpec,
    bound: u64,
    (id, mut settings): (&str, Value),
) -> Stage {
    let encoded = ByteSpec::opaque(Size::AtMost(bound));
    let v3 = json!({"name": format!("numcodecs.{id}"), "configuration": settings});
    settings["id"] = id.into();
    if setup.dialect() != Dialect::V2 {
        return Stage::array_to_bytes(codec, encoded).spelled_v2(settings).spelled_v3(v3);
    }
    let item = StoredType::new(input.data_type().clone(), ByteOrder::Little);
    Stage::bytes_to_bytes(OnItems { codec, item, chunk: input }, encoded)
        .spelled_v2(settings)
        .spelled_v3_instead_of_bytes(v3)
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
        if ByteOrder::NATIVE == ByteOrder::Little {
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
