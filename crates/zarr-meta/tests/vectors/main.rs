//! The conformance vectors for metadata documents and chunk keys.

mod keys;
mod reading;
mod writing;

use serde_json::Value;
use vector_harness::{run, text};
use zarr_meta::{Format, NodePath};

const ROOT: NodePath = NodePath::root();

#[test]
fn metadata() {
    run(
        "metadata",
        &[
            ("reading", reading::node),
            ("creation", writing::creation),
            ("edits", writing::edit),
            ("consolidated", writing::consolidated),
        ],
    );
}

#[test]
fn chunk_keys() {
    run(
        "chunk-keys",
        &[("keys", keys::key), ("grids", keys::grid), ("paths", keys::path), ("names", keys::name)],
    );
}

fn format(name: &Value) -> Format {
    text(name).parse().unwrap()
}

/// Documents as a vector gives them: their JSON values by key.
fn by_key(documents: Vec<(String, Vec<u8>)>) -> Value {
    let parse = |bytes: &[u8]| serde_json::from_slice::<Value>(bytes).unwrap();
    documents.into_iter().map(|(key, bytes)| (key, parse(&bytes))).collect()
}
