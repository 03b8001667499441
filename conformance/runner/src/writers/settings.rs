//! Whether a written store has the settings that were asked for, however it spells them.

use std::path::Path;

use serde_json::{Value, json};

use super::description::Description;
use crate::elements::{DataType, name_of};
use crate::hints;
use crate::outcome::{Checked, Fault};
use crate::protocol::{DescribedArray, DescribedKind, DescribedNode};

const COMPRESSORS: [&str; 7] = ["blosc", "bz2", "gzip", "lz4", "lzma", "zlib", "zstd"];

pub(crate) fn check_settings(description: &Description, store: &Path) -> Checked {
    let format = description.format.as_str();
    for DescribedNode { node, kind, .. } in &description.nodes {
        let wrong = |detail| Err(Fault::WrongLayout.because(format!("/{node}: {detail}")));
        let DescribedKind::Array(array) = kind else {
            let name = if format == "v2" { ".zgroup" } else { "zarr.json" };
            if store.join(node).join(name).is_file() {
                continue;
            }
            return wrong(format!("the group has no {name}"));
        };
        let Some(document) = hints::array_document(store, format, node) else {
            return wrong(format!("the array has no {format} metadata that is JSON"));
        };
        let mut found =
            if format == "v2" { v2_settings(&document) } else { v3_settings(&document) };
        found["shape"] = document["shape"].clone();
        found["data_type"] = hints::data_type(&document).unwrap_or_default();
        if let Some((name, asked)) = asked(array).find(|(name, asked)| found[name] != *asked) {
            return wrong(format!("{name} is {}, but {asked} was asked for", found[name]));
        }
    }
    Ok(())
}

/// The settings that make a difference to this array.
fn asked(array: &DescribedArray) -> impl Iterator<Item = (&'static str, Value)> {
    let compressor = json!(array.compressor);
    let compressors = array.compressor.iter().map(|_| label(name_of(&compressor), &compressor));
    let has_byte_order = DataType::new(&json!(array.data_type)).is_some_and(|t| t.word_size() > 1);
    let has_axes = array.shape.len() > 1;
    let settings = [
        ("shape", json!(array.shape), true),
        ("data_type", json!(array.data_type), true),
        ("shards", json!(array.shards), true),
        ("chunks", json!(array.chunks), true),
        ("compressor", compressors.collect(), true),
        ("checksum", json!(array.checksum), true),
        ("order", json!(array.order), has_axes),
        ("endian", json!(array.endian), has_byte_order),
        ("separator", json!(array.separator), has_axes),
    ];
    settings.into_iter().filter_map(|(name, value, matters)| matters.then_some((name, value)))
}

fn v2_settings(document: &Value) -> Value {
    let codecs = items(&document["filters"]).iter().chain([&document["compressor"]]);
    let codecs: Vec<_> = codecs.map(|codec| (name_of(&codec["id"]), codec)).collect();
    let is_big = name_of(&document["dtype"]).starts_with('>');
    json!({
        "chunks": document["chunks"],
        "compressor": compressors(&codecs),
        "checksum": codecs.iter().any(|&(name, _)| name == "crc32c"),
        "order": document["order"],
        "endian": if is_big { "big" } else { "little" },
        "separator": document["dimension_separator"].as_str().unwrap_or("."),
    })
}

fn v3_settings(document: &Value) -> Value {
    let mut codecs = v3_codecs(&document["codecs"]);
    let grid = &document["chunk_grid"]["configuration"]["chunk_shape"];
    let sharding =
        codecs.iter().find(|&&(name, _)| name == "sharding_indexed").map(|codec| codec.1);
    codecs.extend(sharding.into_iter().flat_map(|sharding| v3_codecs(&sharding["codecs"])));
    let settings = |wanted| codecs.iter().find(|&&(name, _)| name == wanted).map(|codec| codec.1);

    let axes = 0..items(&document["shape"]).len();
    let order = match settings("transpose").map(|transpose| &transpose["order"]) {
        Some(order) if *order == axes.clone().rev().collect::<Value>() => json!("F"),
        Some(order) if *order != axes.collect::<Value>() => order.clone(),
        _ => json!("C"),
    };
    let keys = &document["chunk_key_encoding"];
    let usual_separator = if name_of(keys) == "v2" { "." } else { "/" };
    json!({
        "shards": sharding.map(|_| grid),
        "chunks": sharding.map_or(grid, |sharding| &sharding["chunk_shape"]),
        "compressor": compressors(&codecs),
        "checksum": settings("crc32c").is_some(),
        "order": order,
        "endian": settings("bytes").or(settings("endian")).and_then(|bytes| bytes["endian"].as_str()).unwrap_or("little"),
        "separator": keys["configuration"]["separator"].as_str().unwrap_or(usual_separator),
    })
}

/// Each codec's name and settings.
fn v3_codecs(list: &Value) -> Vec<(&str, &Value)> {
    let codecs = items(list).iter();
    codecs
        .map(|codec| (name_of(codec).trim_start_matches("numcodecs."), &codec["configuration"]))
        .collect()
}

fn compressors(codecs: &[(&str, &Value)]) -> Value {
    let compressors = codecs.iter().filter(|(name, _)| COMPRESSORS.contains(name));
    compressors.map(|&(name, settings)| label(name, settings)).collect()
}

/// A compressor's name, and for Blosc that of the one inside it.
fn label(name: &str, settings: &Value) -> String {
    settings["cname"].as_str().map_or_else(|| name.into(), |inner| format!("{name}:{inner}"))
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
