//! The `vlen-utf8` and `vlen-bytes` codecs: a count, then each element after its length.
//!
//! <https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/vlen-utf8>
//! <https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/vlen-bytes>
//!
//! The plain version is `reference/vlen.rs`.

use serde_json::json;
use zarr_dtype::DataType;
use zarr_json::Result;

use crate::pipeline::{Serializer, Vlen};
use crate::serialize::fixed_strings;
use crate::{ByteSpec, Setup, Size, Stage};

pub(crate) fn build_utf8(setup: &mut Setup<'_>) -> Result<Stage> {
    build(setup, "vlen-utf8", &DataType::STRING)
}

pub(crate) fn build_bytes(setup: &mut Setup<'_>) -> Result<Stage> {
    build(setup, "vlen-bytes", &DataType::BYTES)
}

fn build(setup: &mut Setup<'_>, name: &str, takes: &DataType) -> Result<Stage> {
    let Some(chunk) = setup.array().ok().filter(|chunk| chunk.data_type() == takes) else {
        return fixed_strings::stage(setup, name, takes);
    };
    let encoded = ByteSpec::opaque(Size::AtMost(setup.limits().chunk_bytes()));
    Ok(Stage::serializing(Serializer::Vlen(Vlen::new(&chunk)), encoded)
        .spelled_v2(json!({"id": name}))
        .spelled_v3(json!({"name": name, "configuration": {}})))
}
