//! Writing a store from its description.

use std::sync::Arc;

use serde_json::{Value, from_value, json};
use zarr_conformance::protocol::{
    Compressor, Create, DescribedArray, DescribedKind, DescribedNode,
};
use zarrs::array::{
    Array, ArrayBuilder, ArrayBytes, ArrayMetadataV2, ArraySubset, CodecChain, FillValueMetadata,
};
use zarrs::filesystem::FilesystemStore;
use zarrs::group::{Group, GroupBuilder};
use zarrs::metadata::v2::GroupMetadataV2;
use zarrs::metadata::v3::MetadataV3;

use crate::Refusal;

type Store = Arc<FilesystemStore>;

pub(crate) fn create(request: Create) -> Result<(), Refusal> {
    let store = Arc::new(FilesystemStore::new(&request.store)?);
    let is_v2 = request.format == "v2";
    for DescribedNode { node, attributes, kind } in request.nodes {
        let (store, path) = (store.clone(), format!("/{node}"));
        if let DescribedKind::Array(described) = kind {
            let mut array = if is_v2 { v2_array } else { v3_array }(store, &path, &described)?;
            *array.attributes_mut() = attributes;
            array.store_metadata()?;
            write_parts(&array, &described)?;
        } else {
            let mut group = match is_v2 {
                true => Group::new_with_metadata(store, &path, GroupMetadataV2::new().into())?,
                false => GroupBuilder::new().build(store, &path)?,
            };
            *group.attributes_mut() = attributes;
            group.store_metadata()?;
        }
    }
    Ok(())
}

fn write_parts(array: &Array<FilesystemStore>, described: &DescribedArray) -> Result<(), Refusal> {
    for part in &described.parts {
        let place = ArraySubset::new_with_start_shape(part.start.clone(), part.shape.clone())?;
        if described.data_type == "string" {
            array.store_array_subset(&place, from_value::<Vec<String>>(json!(part.values))?)?;
        } else {
            array.store_array_subset(&place, ArrayBytes::new_flen(&part.bytes))?;
        }
    }
    Ok(())
}

/// The size of an element, from the number of bits in its type's name.
fn element_size(array: &DescribedArray) -> usize {
    array.data_type.trim_start_matches(char::is_alphabetic).parse().unwrap_or(8) / 8
}

/// zarrs has no builder for v2, and takes its metadata.
fn v2_array(
    store: Store,
    path: &str,
    array: &DescribedArray,
) -> Result<Array<FilesystemStore>, Refusal> {
    let (dtype, filters) = match (&array.data_type[..1], element_size(array)) {
        ("s", _) => ("|O".to_owned(), json!([{"id": "vlen-utf8"}])),
        (kind, 1) => (format!("|{kind}1"), Value::Null),
        (kind, size) if array.endian == "big" => (format!(">{kind}{size}"), Value::Null),
        (kind, size) => (format!("<{kind}{size}"), Value::Null),
    };
    let compressor = array.compressor.as_ref().map(|compressor| match compressor {
        Compressor::Gzip { level } => json!({"id": "gzip", "level": level}),
        Compressor::Zlib { level } => json!({"id": "zlib", "level": level}),
        Compressor::Zstd { level } => json!({"id": "zstd", "level": level}),
        Compressor::Blosc { level, cname, shuffle } => {
            let shuffle = ["noshuffle", "shuffle", "bitshuffle"].iter().position(|it| it == shuffle);
            json!({"id": "blosc", "cname": cname, "clevel": level, "shuffle": shuffle, "blocksize": 0})
        }
    });
    let metadata: ArrayMetadataV2 = from_value(json!({
        "zarr_format": 2, "shape": array.shape, "chunks": array.chunks, "dtype": dtype,
        "fill_value": array.fill_value, "order": array.order, "filters": filters,
        "compressor": compressor, "dimension_separator": array.separator,
    }))?;
    Ok(Array::new_with_metadata(store, path, metadata.into())?)
}

fn v3_array(
    store: Store,
    path: &str,
    array: &DescribedArray,
) -> Result<Array<FilesystemStore>, Refusal> {
    let chain = CodecChain::from_metadata(&v3_codecs(array)?)?;
    let grid = array.shards.as_ref().unwrap_or(&array.chunks).clone();
    let fill: FillValueMetadata = from_value(array.fill_value.clone())?;
    Ok(ArrayBuilder::new(array.shape.clone(), grid, array.data_type.as_str(), fill)
        .subchunk_shape(array.shards.is_some().then(|| array.chunks.clone()))
        .array_to_array_codecs(chain.array_to_array_codecs().to_vec())
        .array_to_bytes_codec(chain.array_to_bytes_codec().clone())
        .bytes_to_bytes_codecs(chain.bytes_to_bytes_codecs().to_vec())
        .chunk_key_encoding_default_separator(from_value(json!(array.separator))?)
        .dimension_names(array.dimension_names.clone())
        .build(store, path)?)
}

/// The codecs by name, since their types are behind features that linting leaves out.
fn v3_codecs(array: &DescribedArray) -> serde_json::Result<Vec<MetadataV3>> {
    let reversed: Vec<_> = (0..array.shape.len()).rev().collect();
    let transpose = (array.order == "F").then(|| ("transpose", json!({"order": reversed})));
    let serializer = match array.data_type.as_str() {
        "string" => ("vlen-utf8", json!({})),
        _ => ("bytes", json!({"endian": array.endian})),
    };
    let compressor = array.compressor.as_ref().map(|compressor| match compressor {
        Compressor::Gzip { level } => ("gzip", json!({"level": level})),
        Compressor::Zlib { level } => ("numcodecs.zlib", json!({"level": level})),
        Compressor::Zstd { level } => ("zstd", json!({"level": level, "checksum": false})),
        Compressor::Blosc { level, cname, shuffle } => (
            "blosc",
            json!({"cname": cname, "clevel": level, "shuffle": shuffle, "typesize": element_size(array), "blocksize": 0}),
        ),
    });
    let checksum = array.checksum.then(|| ("crc32c", json!({})));
    let codecs = [transpose, Some(serializer), compressor, checksum].into_iter().flatten();
    codecs.map(|(name, it)| from_value(json!({"name": name, "configuration": it}))).collect()
}
