//! What `zfpy` and `pcodec` share: they take an array of numbers, but v2 lists them as compressors.

use serde_json::{Value, json};
use zarr_dtype::{ByteOrder, DataType};
use zarr_fill::FillValue;
use zarr_json::Result;

use super::items::Items;
use crate::{ArrayToBytes, ChunkSpec, CodecError, Dialect, Elements, ElementsRef};
use crate::{Output, Scratch, Setup, Stage, rules};

/// `build` gives the codec for an array, and the most bytes that it makes of that.
pub(super) fn stage<C: ArrayToBytes>(
    setup: &Setup<'_>,
    (id, mut settings): (&str, Value),
    build: impl Fn(&ChunkSpec) -> Result<(C, u64)>,
) -> Result<Stage> {
    let items = Items::of(setup)?;
    if items.stored.as_ref().is_some_and(|item| item.uniform_order() == Some(ByteOrder::Big)) {
        return Err(setup.refuse(&rules::CODEC_DATA_TYPE, "does not take big-endian numbers"));
    }
    let (codec, bound) = build(&items.chunk)?;
    let integer = [DataType::INT16, DataType::INT32, DataType::INT64]
        .into_iter()
        .find(|it| setup.binder.has_bit_patterns && it.size() == items.chunk.data_type().size());
    let stage = match integer {
        Some(integer) => {
            let (integers, other_bound) =
                build(&ChunkSpec::new(items.chunk.shape(), FillValue::zero(&integer)))?;
            items.stage(BitPatterns { integer, integers, floats: codec }, bound.max(other_bound))
        }
        None => items.stage(codec, bound),
    };
    let v3 = json!({"name": format!("numcodecs.{id}"), "configuration": settings});
    settings["id"] = id.into();
    Ok(match setup.dialect() {
        Dialect::V2 => stage.spelled_v2(settings).spelled_v3_instead_of_bytes(v3),
        _ => stage.spelled_v2(settings).spelled_v3(v3),
    })
}

/// After `numcodecs.bitround`, the stream holds the floats' bits as integers.
///
/// A stream states its type, and numcodecs takes one of floats too.
#[derive(Debug)]
struct BitPatterns<C> {
    integer: DataType,
    integers: C,
    floats: C,
}

impl<C: ArrayToBytes> ArrayToBytes for BitPatterns<C> {
    fn encode<'a>(
        &self,
        chunk: ElementsRef<'a>,
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        self.integers.encode(
            ElementsRef::from_bytes(chunk.bytes(), &self.integer)?,
            output,
            scratch,
        )
    }

    fn decode(
        &self,
        input: &[u8],
        chunk: &mut Elements,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        (self.integers.decode(input, chunk, scratch))
            .or_else(|error| self.floats.decode(input, chunk, scratch).map_err(|_| error))
    }
}
