//! The `bytes` codec: fixed-size elements in C order, in a stated byte order.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/codecs/bytes/index.html>
//!
//! The plain version is `reference/bytes.rs`.

use zarr_dtype::{ByteOrder, Kind, StoredType};
use zarr_json::Result;

use crate::pipeline::Serializer;
use crate::pipeline::bytes::{ORDERS, to_v3};
use crate::{ByteSpec, ChunkSpec, Setup, Stage, rules};

pub(crate) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    let order = setup.choice("endian", &ORDERS)?;
    let chunk = setup.array()?;
    if setup.name() == "endian" {
        let message = "the codec endian is now named bytes";
        setup.deviate(&setup.json().clone(), &rules::CODEC_RENAMED, message);
    }
    let data_type = chunk.data_type();
    if data_type.size().is_none() || matches!(data_type.kind(), Kind::Object) {
        return Err(setup.refuse_type(data_type));
    }
    if order.is_none() && data_type.has_byte_order() {
        // Only records have a default, from their former name `structured`. Elsewhere a guess could be wrong.
        if !matches!(data_type.kind(), Kind::Struct(_)) {
            let message =
                format!("the codec bytes lacks its setting endian, which {data_type} needs");
            return Err(setup.json().diagnose(&zarr_json::rules::MISSING_MEMBER, message).into());
        }
        setup.expect_in_v3(&["endian"]);
    }
    Ok(stage(&chunk, StoredType::new(data_type.clone(), order.unwrap_or(ByteOrder::Little))))
}

pub(crate) fn stage(chunk: &ChunkSpec, stored: StoredType) -> Stage {
    let encoded = ByteSpec::items(stored.clone(), chunk.shape());
    let spelling = to_v3(&stored);
    let mut stage = Stage::serializing(Serializer::Bytes(stored), encoded);
    stage.spelling.v3 = spelling;
    stage
}
