//! What OME-Zarr asks of a zip file whose name ends in `.ozx`.
//!
//! <https://ngff.openmicroscopy.org/rfc/9/>

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::value::Value;
use crate::Result;

const DOCUMENT: &str = "zarr.json";
/// No group's document is this large.
const DOCUMENT_LIMIT: u64 = 1 << 30;

pub(super) fn is_named(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ozx"))
}

/// Sorts the documents before all else, breadth first, so that a reader can stop after them.
pub(super) fn turn(key: &str) -> usize {
    let mut names = key.rsplit('/');
    if names.next() == Some(DOCUMENT) { names.count() } else { usize::MAX }
}

/// The archive's comment, if the root of `values` gives a version of OME-Zarr.
pub(super) fn comment(values: &BTreeMap<String, Value>) -> Result<Option<Vec<u8>>> {
    #[derive(Deserialize)]
    struct Root {
        attributes: Attributes,
    }
    #[derive(Deserialize)]
    struct Attributes {
        ome: Ome,
    }
    #[derive(Deserialize)]
    struct Ome {
        version: String,
    }
    let Some(root) = values.get(DOCUMENT) else { return Ok(None) };
    let text = String::from_utf8_lossy(&root.read(DOCUMENT, DOCUMENT_LIMIT)?).into_owned();
    // Python writes these, though JSON has none of them.
    let text = text.trim_start_matches('\u{feff}').replace("NaN", "0").replace("Infinity", "0");
    let Ok(root) = serde_json::from_str::<Root>(&text) else { return Ok(None) };
    let comment = serde_json::json!({"ome": {
        "version": root.attributes.ome.version,
        "zipFile": {"centralDirectory": {"jsonFirst": true}},
    }});
    Ok(Some(comment.to_string().into_bytes()).filter(|it| it.len() <= u16::MAX.into()))
}
