//! The files of the suite.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::WalkDir;

use crate::items;

/// A folder of `conformance`.
pub(crate) fn suite(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(folder)
}

/// The JSON in a file.
pub(crate) fn read(path: &Path) -> Value {
    let parsed = fs::read(path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
    parsed.unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// Every store's `case.json`, and every vector.
pub fn cases() -> impl Iterator<Item = Value> {
    let at_depth = |folder, depth| {
        let walk = WalkDir::new(suite(folder)).min_depth(depth).max_depth(depth);
        walk.into_iter().map(|entry| entry.unwrap().into_path())
    };
    let stores = at_depth("stores", 3).map(|case| read(&case.join("case.json")));
    stores.chain(at_depth("vectors", 2).flat_map(|file| items(&read(&file)["vectors"]).to_vec()))
}

/// Every clause of the catalogue, after the name of its file.
pub fn clauses() -> Vec<(String, Value)> {
    let mut clauses = Vec::new();
    for entry in fs::read_dir(suite("clauses")).unwrap() {
        let path = entry.unwrap().path();
        if let Some(area) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".json")) {
            let file = read(&path);
            clauses.extend(items(&file["clauses"]).iter().map(|it| (area.into(), it.clone())));
        }
    }
    clauses
}
