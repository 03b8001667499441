//! Compares a rewritten store's documents and keys with the original's.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use serde_json::{Value, json};

use crate::case::Case;
use crate::files;
use crate::outcome::{Checked, Fault};

/// The endings of keys that hold metadata, and whether each says how chunks are stored.
const DOCUMENTS: [(&str, bool); 7] = [
    ("zarr.json", true),
    (".zarray", true),
    (".array.json", true),
    (".zgroup", false),
    (".group.json", false),
    (".zattrs", false),
    (".zmetadata", false),
];
/// Members that have many spellings, and whose meaning is checked by reading the rewrite.
const CHECKED_BY_READING: [&str; 5] =
    ["fill_value", "data_type", "attributes", "consolidated_metadata", "scalar_map"];

pub(super) fn compare(case: &Case, rewrite: &Path) -> Checked {
    let wrong = |detail| Err(Fault::WrongLayout.because(detail));
    let (expected, found) = (files::keys(&case.store)?, files::keys(rewrite)?);
    let (expected_chunks, found_chunks) = (chunks(&expected), chunks(&found));
    // A chunk of nothing but the fill value is left out, though the original may have it; without
    // a fill value, none is left out. Reading back notices a chunk that is wrongly missing.
    if case.has("fill:null") {
        if let Some(key) = expected_chunks.difference(&found_chunks).next() {
            return wrong(format!("the chunk {key} is not stored, but the original has it"));
        }
    } else if let Some(key) = found_chunks.difference(&expected_chunks).next() {
        return wrong(format!("the key {key} is stored, but the original lacks it"));
    }
    // A deviating document is rewritten in its conforming form, which is another text.
    // One at the limit of depth is past that of the parser here.
    if case.deviates.is_some() || case.limit.as_deref() == Some("json-depth") {
        return Ok(());
    }
    for key in expected.intersection(&found).filter(|key| document_kind(key) == Some(true)) {
        let Ok(document) = parse(&rewrite.join(key)) else {
            return wrong(format!("{key} is not JSON"));
        };
        if let Some(difference) = disagreement("", &parse(&case.store.join(key))?, &document) {
            return wrong(format!("in {key}, {difference}"));
        }
    }
    Ok(())
}

fn document_kind(key: &str) -> Option<bool> {
    DOCUMENTS
        .iter()
        .find(|(ending, _)| key.ends_with(ending))
        .map(|&(_, describes_chunks)| describes_chunks)
}

fn chunks(keys: &BTreeSet<String>) -> BTreeSet<&String> {
    keys.iter().filter(|key| document_kind(key).is_none()).collect()
}

fn parse(path: &Path) -> io::Result<Value> {
    Ok(serde_json::from_slice(&fs::read(path)?)?)
}

/// The first place where both documents say something, and not the same. Either may leave out a
/// default, or give an extension by its bare name.
fn disagreement(pointer: &str, expected: &Value, found: &Value) -> Option<String> {
    match (expected, found) {
        (Value::Object(a), Value::Object(b)) => {
            let mut members =
                a.iter().filter(|(name, _)| !CHECKED_BY_READING.contains(&name.as_str()));
            members
                .find_map(|(name, a)| disagreement(&format!("{pointer}/{name}"), a, b.get(name)?))
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => a
            .iter()
            .zip(b)
            .enumerate()
            .find_map(|(index, (a, b))| disagreement(&format!("{pointer}/{index}"), a, b)),
        (Value::String(name), Value::Object(_)) => {
            disagreement(pointer, &json!({"name": name}), found)
        }
        // To numcodecs, both are no shuffle.
        _ if pointer.ends_with("/elementsize") && *expected == 0 && *found == 1 => None,
        _ => differ(expected, found).then(|| format!("{pointer} is {found}, expected {expected}")),
    }
}

/// Scalars of different JSON types, such as `1` and `"shuffle"`, can be compared only by reading.
fn differ(expected: &Value, found: &Value) -> bool {
    let plain = |name: &str| name.trim_start_matches("numcodecs.").replace("μs", "us");
    match (expected, found) {
        (Value::String(a), Value::String(b)) => plain(a) != plain(b),
        // A float32 may be written with few digits or with all of them.
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64().map(|a| a as f32) != b.as_f64().map(|b| b as f32)
        }
        (Value::Number(_), Value::Number(_)) | (Value::Bool(_), Value::Bool(_)) => {
            expected != found
        }
        _ => [expected, found].iter().any(|value| value.is_array() || value.is_object()),
    }
}
