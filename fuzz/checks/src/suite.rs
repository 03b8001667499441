//! The conformance suite, from which the seeds are made.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::WalkDir;
use zarrkit::{Array, Surveyor};

use crate::INPUT_BYTES;

/// The input of every vector.
pub(crate) fn vectors() -> impl Iterator<Item = Value> {
    vector_harness::cases().filter_map(|mut case| case.get_mut("given").map(Value::take))
}

/// The folder or the zip file of every case.
pub(crate) fn stores() -> impl Iterator<Item = PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../conformance/stores");
    let walk = WalkDir::new(root).min_depth(4).max_depth(4).sort_by_file_name();
    let paths = walk.into_iter().map(|entry| entry.expect("the suite is there").into_path());
    paths.filter(|path| !path.ends_with("case.json"))
}

/// The zip files of `zarr-store`'s tests, which have every compression method.
pub(crate) fn archives() -> impl Iterator<Item = PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../crates/zarr-store/tests/fixtures");
    let walk = WalkDir::new(root).sort_by_file_name().into_iter();
    let paths = walk.map(|entry| entry.expect("the fixtures are there").into_path());
    paths.filter(|path| path.extension().is_some_and(|it| it == "zip"))
}

/// Every array that opens, after its store.
pub(crate) fn arrays() -> impl Iterator<Item = (PathBuf, Array)> {
    stores().flat_map(|store| {
        let nodes = Surveyor::new(store.as_path()).run().unwrap_or_default();
        nodes.into_iter().filter_map(move |node| Some((store.clone(), node.array()?.clone())))
    })
}

/// The bytes of a file, if it is there and is short enough for a seed.
pub(crate) fn small_file(path: &Path) -> Option<Vec<u8>> {
    fs::read(path).ok().filter(|bytes| bytes.len() <= INPUT_BYTES)
}
