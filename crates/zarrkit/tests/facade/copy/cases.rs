//! Every small store in the conformance suite that can be read keeps its values in every copy.

use std::path::Path;

use serde_json::Value;
use zarrkit::{Compressor, Data, ErrorKind, Format};

use super::*;

/// The paths of a case's arrays, if it is to be read and they are small.
fn small_arrays(case: &Value) -> Option<Vec<&String>> {
    let arrays = case["arrays"].as_object().filter(|_| case.get("refuse").is_none())?;
    let is_small = |array: &Value| {
        let lengths = array["shape"].as_array().unwrap().iter();
        lengths.map(|length| length.as_f64().unwrap().max(1.0)).product::<f64>() <= 5e3
    };
    arrays.values().all(is_small).then(|| arrays.keys().collect())
}

fn check_all(change: impl Fn(Copier, usize) -> Copier, may_be_inexpressible: bool) {
    let stores = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../conformance/stores");
    let (mut copied, mut failures) = (0, Vec::new());
    for entry in walkdir::WalkDir::new(stores).min_depth(3).max_depth(3) {
        let folder = entry.unwrap().into_path();
        let case =
            serde_json::from_slice(&std::fs::read(folder.join("case.json")).unwrap()).unwrap();
        let store =
            ["store", "store.zip"].map(|name| folder.join(name)).into_iter().find(|it| it.exists());
        for path in small_arrays(&case).into_iter().flatten() {
            let read = |array: &Array| {
                array.read::<Data>(..).map(|data| {
                    let mut bytes = Vec::new();
                    data.write_canonical(&mut bytes).unwrap();
                    bytes
                })
            };
            let source = Array::open(Location::from(store.as_ref().unwrap()).at(path)).unwrap();
            let copy = change(Copier::new(&source).max_memory(1 << 40), source.shape().len());
            let to = Location::new(MemoryStore::new());
            let mut outcome = copy.clone().copy_to(&to);
            if copied % 8 == 0 {
                outcome = outcome.and_then(|()| copy.resume(true).copy_to(&to));
            }
            match outcome.and_then(|()| read(&Array::open(&to)?)) {
                Ok(bytes) if bytes == read(&source).unwrap() => copied += 1,
                Ok(_) => failures.push(format!("{folder:?} {path}: wrong values")),
                Err(error) if may_be_inexpressible && is_about_the_type(&error) => {}
                Err(error) => failures.push(format!("{folder:?} {path}: {error}")),
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(copied > 500, "{copied}");
}

fn is_about_the_type(error: &zarrkit::Error) -> bool {
    let text = error.to_string();
    error.kind() == ErrorKind::Unsupported
        && ["dtype", "data_type", "fill_value"].iter().any(|word| text.contains(word))
}

#[test]
fn in_version_2() {
    check_all(|copy, _| copy.format(Format::V2), true);
}

#[test]
fn in_version_3() {
    check_all(|copy, _| copy.format(Format::V3), true);
}

#[test]
fn encoded_again() {
    check_all(|copy, _| copy.reencode(true), false);
}

#[test]
fn in_other_chunks_with_another_compressor() {
    let chunks = |rank: usize| {
        ChunkShape::by_position(&[vec![5; rank.min(3)], vec![1; rank - rank.min(3)]].concat())
    };
    check_all(|copy, rank: usize| copy.chunks(chunks(rank)).compressor(Compressor::zstd(1)), false);
}
