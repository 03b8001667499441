//! What a store's metadata claims of a node, for when the case does not say.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::elements::{DataType, from_numpy, name_of};
use crate::json::parse_leniently;
use crate::protocol::Hints;

/// The hints for a node that must be refused. They look like those of any other.
pub(crate) fn claimed(store: &Path, format: &str, node: &str) -> Hints {
    let document = array_document(store, format, node).unwrap_or_default();
    let is_v2_group = || document.is_null() && store.join(node).join(".zgroup").exists();
    if document["node_type"] == "group" || format == "v2" && is_v2_group() {
        return Hints::Group;
    }
    let shape = serde_json::from_value(document["shape"].clone()).unwrap_or_else(|_| vec![1]);
    let data_type =
        data_type(&document).or_else(|| (document["dtype"] != "|O").then(|| json!("uint8")));
    let element_size = data_type.as_ref().and_then(DataType::new).and_then(|known| known.size());
    Hints::Array { data_type, element_size, shape }
}

/// The document that would describe the node if it were an array.
pub(crate) fn array_document(store: &Path, format: &str, node: &str) -> Option<Value> {
    let folder = if node.is_empty() { String::new() } else { format!("{node}/") };
    let key = match format {
        "v2" => format!("{folder}.zarray"),
        "draft" => format!("{}.array.json", format!("meta/root/{node}").trim_end_matches('/')),
        _ => format!("{folder}zarr.json"),
    };
    if store.is_dir() {
        return parse_leniently(&fs::read(store.join(key)).ok()?).ok();
    }
    // A zip entry that is not compressed follows its name, also in an archive that is damaged.
    let (archive, start) = (fs::read(store).ok()?, format!("{key}{{"));
    let position = archive.windows(start.len()).rposition(|bytes| bytes == start.as_bytes())?;
    serde_json::Deserializer::from_slice(&archive[position + key.len()..]).into_iter().next()?.ok()
}

/// The type in an array's document of any format, as the cases spell it.
pub(crate) fn data_type(document: &Value) -> Option<Value> {
    if document["dtype"] == "|O" {
        let codecs = document["filters"].as_array().into_iter().flatten();
        return codecs.chain([&document["compressor"]]).find_map(|codec| {
            match codec["id"].as_str()? {
                "vlen-utf8" => Some(json!("string")),
                "vlen-bytes" => Some(json!("bytes")),
                _ => None,
            }
        });
    }
    let stated = document.get("dtype").unwrap_or(&document["data_type"]);
    match DataType::new(stated) {
        Some(_) if stated["configuration"].is_null() => Some(name_of(stated).into()),
        Some(_) => Some(stated.clone()),
        None if stated == "variable_length_bytes" => Some(json!("bytes")),
        // The draft has some of NumPy's types in an object.
        None => from_numpy(stated.get("type").unwrap_or(stated)),
    }
}
