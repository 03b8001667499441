//! What a node's documents say.

use serde_json::{Value, json};
use vector_harness::{Vector, attempt, canonical};
use zarr_dtype::Types;
use zarr_json::{Json, Limits, Report, Result};
use zarr_meta::{
    ArrayMetadata, Codecs, DraftEntryPoint, Format, NodeDocument, NodeKind, NodeMetadata,
};

use crate::{ROOT, by_key, format};

pub(crate) fn open(given: &Value, report: &mut Report) -> Result<Option<NodeMetadata>> {
    let (format, limits) = (format(&given["format"]), Limits::default());
    let get = |key: &str| {
        let document = given["documents"].get(key)?;
        Some(document.as_str().map_or_else(|| document.to_string(), str::to_owned).into_bytes())
    };
    if let Some(bytes) = get(DraftEntryPoint::KEY) {
        let json = Json::parse("", &bytes, &limits, &mut Report::default())?;
        assert_eq!(Format::of_zarr_json(&json), format);
        if format == Format::Draft {
            assert_eq!(DraftEntryPoint::from_json(json, report)?.to_bytes(), bytes);
        }
    }
    let Some(node) = NodeDocument::from_stored(format, &ROOT, get, &limits, report)? else {
        return Ok(None);
    };
    for (key, bytes) in node.documents(&ROOT) {
        assert_eq!(get(&key), Some(bytes), "{key} is not written back as it was");
    }
    let (types, unheard) = (Types::default(), &mut Report::default());
    let as_other_kind = match node.kind() {
        NodeKind::Array => node.group(unheard).map(drop),
        NodeKind::Group => node.array(&types, &limits, unheard).map(drop),
    };
    assert_eq!(as_other_kind.unwrap_err().diagnostics()[0].rule().code(), "node-type");
    node.metadata(&types, &limits, report).map(Some)
}

pub(crate) fn node(Vector { given, .. }: Vector<'_>, report: &mut Report) -> Result<Value> {
    let Some(node) = open(given, report)? else { return Ok(json!({"kind": null})) };
    let (mut found, attributes, conforming) = match &node {
        NodeMetadata::Array(array) => {
            (describe(array), array.attributes(), array.to_builder().build()?.documents(&ROOT))
        }
        NodeMetadata::Group(group) => {
            (json!({}), group.attributes(), group.to_conforming(group.format())?.documents(&ROOT))
        }
    };
    found["kind"] = node.document().kind().to_string().into();
    found["attributes"] = attributes.to_value();
    found["conforming"] = by_key(conforming);
    Ok(found)
}

fn describe(array: &ArrayMetadata) -> Value {
    let mut found = match array.codecs() {
        Codecs::V3(list) => json!({"codecs": list.to_value()}),
        Codecs::V2(codecs) => {
            assert!(codecs.chain().iter().eq(codecs.filters().iter().chain(codecs.compressor())));
            json!({
                "dtype": attempt(codecs.stored_type().to_v2()),
                "order": if codecs.is_fortran_order() { "F" } else { "C" },
                "filters": codecs.filters().iter().map(Json::to_value).collect::<Value>(),
                "compressor": codecs.compressor().map(Json::to_value),
                "chunks_per_shard": codecs.chunks_per_shard(),
            })
        }
        other => panic!("{other:?}"),
    };
    let last: Vec<u64> = array.grid().cell_counts().iter().map(|n| n.saturating_sub(1)).collect();
    let mut key = String::new();
    array.write_chunk_key(&last, &mut key);
    assert_eq!(array.parse_chunk_key(&key), Some(last));

    found["shape"] = array.shape().into();
    found["elements"] = array.element_count().into();
    found["data_type"] = attempt(array.data_type().to_v3());
    found["fill_hex"] = array.fill_value().map(|it| canonical(it.data_type(), it.bytes())).into();
    found["chunk_shape"] = array.grid().regular_shape().into();
    found["last_key"] = key.into();
    found["dimension_names"] = array.dimension_names().into();
    found
}
