//! Tests of zarr-meta through its public interface.

mod builder;
mod consolidated;
mod draft;
mod grid;
mod keys;
mod v2;
mod v3;

use std::collections::HashMap;

use serde_json::{Value, json};
use zarr_dtype::Types;
use zarr_json::{Diagnostic, Limits, Report, Result};
use zarr_meta::{ArrayMetadata, Format, NodeDocument, NodeKind, NodeMetadata, NodePath};

type Codes = Vec<&'static str>;

const ROOT: NodePath = NodePath::root();

fn codes<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> Codes {
    let mut codes: Vec<_> = diagnostics.into_iter().map(|found| found.rule().code()).collect();
    codes.sort_unstable();
    codes
}

fn path(text: &str) -> NodePath {
    text.parse().unwrap()
}

/// Opens the root of a store, and gives the codes of what was noted.
fn open<K: Into<String>, V: AsRef<[u8]>>(
    format: Format,
    store: impl IntoIterator<Item = (K, V)>,
) -> Result<(NodeMetadata, Codes)> {
    let store: HashMap<String, V> =
        store.into_iter().map(|(key, value)| (key.into(), value)).collect();
    let (limits, mut report) = (Limits::default(), Report::default());
    let node =
        NodeDocument::from_stored(format, &ROOT, |key| store.get(key), &limits, &mut report)?;
    let metadata = node.unwrap().metadata(&Types::default(), &limits, &mut report)?;
    Ok((metadata, codes(&report)))
}

fn as_array((metadata, codes): (NodeMetadata, Codes)) -> (ArrayMetadata, Codes) {
    let NodeMetadata::Array(array) = metadata else { panic!("the node is a group") };
    (array, codes)
}

/// A valid 10 by 6 array of int16, with `changes` to its members.
fn array_json(format: Format, changes: Value) -> Value {
    let mut document = match format {
        Format::V2 => json!({
            "zarr_format": 2, "shape": [10, 6], "chunks": [4, 3], "dtype": "<i2", "compressor": null,
            "fill_value": 7, "order": "C", "filters": null,
        }),
        Format::V3 => json!({
            "zarr_format": 3, "node_type": "array", "shape": [10, 6], "data_type": "int16",
            "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [4, 3]}},
            "chunk_key_encoding": {"name": "default"}, "fill_value": 7,
            "codecs": [{"name": "bytes", "configuration": {"endian": "little"}}],
        }),
        _ => json!({
            "shape": [10, 6], "data_type": "<i2", "chunk_memory_layout": "C", "fill_value": 7,
            "chunk_grid": {"type": "regular", "chunk_shape": [4, 3], "separator": "/"},
            "extensions": [], "attributes": {},
        }),
    };
    document.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    document
}

fn array(format: Format, changes: Value) -> Result<(ArrayMetadata, Codes)> {
    let key = format.document_key(&ROOT, NodeKind::Array);
    open(format, [(key, array_json(format, changes).to_string())]).map(as_array)
}

/// Stores an array and opens it again.
fn reopen(array: &ArrayMetadata) -> (ArrayMetadata, Codes) {
    as_array(open(array.format(), array.documents(&ROOT)).unwrap())
}

fn chunk_key(array: &ArrayMetadata, cell: &[u64]) -> String {
    let mut key = String::new();
    array.write_chunk_key(cell, &mut key);
    key
}
