//! The first chunk of each array in the suite, and the codecs' vectors.

use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use zarrkit::Array;
use zarrkit::json::Json;
use zarrkit::meta::Codecs;

use super::bound::Chunk;
use super::{Family, plain};
use crate::{join, split, suite};

pub(crate) fn decoder_seeds() -> Vec<Vec<u8>> {
    let mut seeds = chunks(Family::Other);
    let archives = suite::stores().chain(suite::archives()).filter_map(|it| suite::small_file(&it));
    seeds.extend(archives.map(|archive| join("zip", archive)));
    seeds.extend(large_seed());
    #[cfg(feature = "all-codecs")]
    for data in suite::vectors().filter_map(|it| it.get("encode").map(vector_harness::bytes)) {
        seeds.extend(super::reference::streams(&data).into_iter().flatten());
    }
    seeds
}

fn large_seed() -> Option<Vec<u8>> {
    let mut chunk = super::large_chunk()?;
    let values = chunk.made_of(b"a pattern whose length divides no row")?;
    Some(join("large", chunk.encode(None, &chunk.all(), &values)?))
}

/// The chunks that zarr-codecs is tested on, which cover more forms than the suite does.
pub(crate) fn imagecodecs_seeds() -> Vec<Vec<u8>> {
    let lines = include_str!("../../../../crates/zarr-codecs/tests/imagecodecs/chunks.jsonl");
    let seed = |line: &str| {
        let mut given: serde_json::Map<String, Value> = serde_json::from_str(line).ok()?;
        let stored = STANDARD.decode(given["stored"].as_str()?).ok()?;
        given.retain(|name, _| ["codecs", "data_type", "dtype", "shape"].contains(&name.as_str()));
        Some(join(Value::from(given), stored))
    };
    lines.lines().filter_map(seed).collect()
}

/// Each shard also comes with an index that has no checksum.
pub(crate) fn shard_seeds() -> Vec<Vec<u8>> {
    let bare = |given: &mut Value| {
        *given.pointer_mut("/codecs/0/configuration/index_codecs")? = plain::bare_index();
        Some(())
    };
    with_variants(chunks(Family::Shard), bare)
}

/// Each chunk also comes without its compressor, which would hide its elements from mutations.
pub(crate) fn vlen_seeds() -> Vec<Vec<u8>> {
    with_variants(chunks(Family::Vlen), |given| {
        given["codecs"].as_array_mut().filter(|codecs| codecs.len() > 1)?.pop().map(drop)
    })
}

/// Adds the elements of each seed, encoded under a changed header.
fn with_variants(seeds: Vec<Vec<u8>>, change: fn(&mut Value) -> Option<()>) -> Vec<Vec<u8>> {
    let variant = |seed: &Vec<u8>| {
        let (header, stored) = split(seed);
        let mut old = Chunk::bind(header)?;
        let (values, mut given) = (old.decode(stored, &old.all(), 0)?, old.given());
        change(&mut given)?;
        let mut new = Chunk::bind(given.to_string().as_bytes())?;
        Some(join(given, new.encode(None, &new.all(), &values)?))
    };
    let variants: Vec<_> = seeds.iter().filter_map(variant).collect();
    [seeds, variants].concat()
}

fn chunks(family: Family) -> Vec<Vec<u8>> {
    let vectors = suite::vectors().filter_map(|mut given| {
        let members = given.as_object_mut()?;
        let stored = members.remove("decode").or(members.remove("encode"))?;
        Some(join(given, vector_harness::bytes(&stored)))
    });
    let seeds = suite::arrays().filter_map(first_chunk).chain(vectors);
    seeds
        .filter(|seed| Chunk::bind(split(seed).0).is_some_and(|it| it.family() == family))
        .collect()
}

fn first_chunk((store, array): (PathBuf, Array)) -> Option<Vec<u8>> {
    let (metadata, cell) = (array.metadata(), vec![0; array.shape().len()]);
    let mut key = metadata.format().chunk_prefix(array.path());
    metadata.write_chunk_key(&cell, &mut key);
    let stored = suite::small_file(&store.join(key))?;
    let mut given = match metadata.codecs() {
        Codecs::V2(codecs) => json!({
            "dtype": codecs.stored_type().to_v2().ok()?,
            "codecs": codecs.chain().iter().map(Json::to_value).collect::<Value>(),
            "order": if codecs.is_fortran_order() { "F" } else { "C" },
            "chunks_per_shard": codecs.chunks_per_shard(),
        }),
        Codecs::V3(codecs) => json!({
            "data_type": array.data_type().to_v3().ok()?,
            "codecs": codecs.to_value(),
            "fill_value": array.fill_value().to_v3().ok()?,
        }),
        _ => return None,
    };
    if given["dtype"] == "|O" {
        given["object_codec"] = given["codecs"][0].clone();
    }
    given["shape"] = metadata.grid().chunk_shape(&cell).into();
    Some(join(given, stored))
}
