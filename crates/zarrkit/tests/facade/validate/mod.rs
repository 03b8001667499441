//! The validator.

mod blame;
mod cases;
mod data;
mod hierarchy;
mod readers;
mod tables;

use std::path::{Path, PathBuf};

use serde_json::Value;
use zarrkit::{Location, MemoryStore, Store, Validation};

fn conformance() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../conformance")
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// What is in a folder, in order.
fn contents(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn memory(keys: &[(&str, &str)]) -> MemoryStore {
    let store = MemoryStore::new();
    keys.iter().for_each(|(key, value)| store.put(key, &[value.as_bytes()]).unwrap());
    store
}

fn store(keys: &[(&str, &str)]) -> Location {
    Location::new(memory(keys))
}

/// Each finding as its code and its key.
fn codes(validation: &Validation) -> Vec<String> {
    let found = validation.findings().iter().map(|finding| finding.diagnostic());
    found.map(|found| format!("{} {}", found.rule().code(), found.key().unwrap_or("-"))).collect()
}

const V2_GROUP: &str = r#"{"zarr_format": 2}"#;
const V3_GROUP: &str = r#"{"zarr_format": 3, "node_type": "group"}"#;

/// Four by four bytes in four chunks, so that any four letters are a chunk.
const V2_ARRAY: &str = r#"{"zarr_format": 2, "shape": [4, 4], "chunks": [2, 2], "dtype": "|u1",
    "fill_value": 0, "order": "C", "filters": null, "compressor": null}"#;
const V3_ARRAY: &str = r#"{"zarr_format": 3, "node_type": "array", "shape": [4, 4], "data_type": "uint8",
    "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [2, 2]}},
    "chunk_key_encoding": {"name": "default"}, "fill_value": 0, "codecs": [{"name": "bytes"}]}"#;

/// A store that has `get` alone, as a plain web server does.
#[derive(Debug)]
struct Unlistable(MemoryStore);

impl Store for Unlistable {
    fn get(&self, key: &str) -> zarrkit::store::Result<Option<zarrkit::store::Bytes>> {
        self.0.get(key)
    }
}
