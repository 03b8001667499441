//! The `sharding_indexed` codec: a chunk stored as inner chunks, with an index of where they are.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/codecs/sharding-indexed/index.html>
//!
//! The plain version is `reference/sharding.rs`.

use serde_json::json;
use zarr_json::{Json, Result};

use crate::pipeline::Serializer;
use crate::pipeline::shard::{IndexFormat, Location, NAME, Sharding};
use crate::{ByteSpec, Dims, InnerChunkOrder, Pipeline, Registry, Setup, Size, Stage, rules};

impl Registry {
    /// Has `sharding_indexed` store the inner chunks of each shard in this order.
    #[must_use]
    pub fn with_inner_chunk_order(self, order: InnerChunkOrder) -> Self {
        self.with_v3(NAME, move |setup| build_in_order(setup, order))
    }
}

pub(crate) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    build_in_order(setup, InnerChunkOrder::default())
}

fn build_in_order(setup: &mut Setup<'_>, order: InnerChunkOrder) -> Result<Stage> {
    let little = json!({"name": "bytes", "configuration": {"endian": "little"}});
    // Before July 2023 the index had just this one form, and no codecs meant plain bytes.
    setup.expect_in_v3(&["index_codecs"]);
    let index_codecs =
        setup.setting("index_codecs").unwrap_or_else(|| json!([little, {"name": "crc32c"}]).into());
    let (shape, mut codecs, location, shard) = zarr_json::all((
        setup.required("chunk_shape"),
        setup.required("codecs"),
        setup.choice("index_location", &Location::WORDS),
        setup.array(),
    ))?;
    if shard.data_type().size().is_some() && codecs.as_items().is_some_and(|list| list.is_empty()) {
        let message = "the shard's list of codecs is empty, and is read as little-endian bytes";
        setup.deviate(&codecs, &rules::SETTING_OMITTED, message);
        codecs = json!([little]).into();
    }
    let shape = inner_shape(&shape, shard.shape(), setup)?;
    let counts: Dims =
        shard.shape().iter().zip(&shape).map(|(outer, inner)| outer / inner).collect();
    let (inner, index) = zarr_json::all((
        setup.nested(&codecs, shard.with_shape(&shape)),
        setup.nested(&index_codecs, IndexFormat::chunk(&counts)),
    ))?;
    if index.encoded_size().exact().is_none() {
        let message = "the index_codecs do not give the index a fixed size, so it cannot be found";
        return Err(index_codecs.diagnose(&rules::SHARD_INDEX_SIZE, message).into());
    }
    let index = IndexFormat { pipeline: index, location: location.unwrap_or(Location::End), order };
    Ok(stage(inner, index, setup.limits().chunk_bytes()))
}

fn inner_shape(setting: &Json, shard: &[u64], setup: &mut Setup<'_>) -> Result<Vec<u64>> {
    let lengths = setting.items()?.into_iter().map(|length| length.lenient_integer(setup.report()));
    let shape: Vec<u64> = zarr_json::collect_all(lengths)?;
    let tiles = |(outer, inner): (&u64, &u64)| outer.checked_rem(*inner) == Some(0);
    if shape.len() != shard.len() || !shard.iter().zip(&shape).all(tiles) {
        let message = format!(
            "a chunk_shape of {} does not evenly divide shards of {shard:?}",
            setting.describe()
        );
        return Err(setting.diagnose(&rules::SHARD_CHUNK_SHAPE, message).into());
    }
    Ok(shape)
}

/// A shard may have unused space, so only `size_limit` bounds one that is compressed as a whole.
pub(crate) fn stage(inner: Pipeline, index: IndexFormat, size_limit: u64) -> Stage {
    let spelling =
        zarr_json::all((inner.to_v3(), index.pipeline.to_v3())).map(|(codecs, index_codecs)| {
            json!({"name": NAME, "configuration": {
                "chunk_shape": inner.chunk().shape(),
                "codecs": codecs,
                "index_codecs": index_codecs,
                "index_location": index.location.word(),
            }})
        });
    let encoded = ByteSpec::opaque(Size::AtMost(size_limit));
    let sharding = Sharding::new(inner, index);
    let mut stage = Stage::serializing(Serializer::Sharding(sharding), encoded);
    stage.spelling.v3 = spelling.ok();
    stage
}
