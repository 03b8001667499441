//! Chunk keys, grids, and the paths and names of nodes.

use serde_json::{Value, json};
use vector_harness::{Vector, lengths, text};
use zarr_dtype::Types;
use zarr_json::{Limits, Report, Result};
use zarr_meta::{ChunkKeyEncoding, Format, NodeDocument, NodeKind, NodePath, Separator};

use crate::format;

pub(crate) fn separator(given: &Value) -> Separator {
    if given == "/" { Separator::Slash } else { Separator::Dot }
}

pub(crate) fn encoding(name: &Value, between: &Value) -> ChunkKeyEncoding {
    match text(name) {
        "default" => ChunkKeyEncoding::Default(separator(between)),
        "v2" => ChunkKeyEncoding::V2(separator(between)),
        _ => ChunkKeyEncoding::Draft(separator(between)),
    }
}

pub(crate) fn key(Vector { given, .. }: Vector<'_>, _: &mut Report) -> Result<Value> {
    let encoding = encoding(&given["encoding"], &given["separator"]);
    if let Some(rank) = given["rank"].as_u64() {
        return Ok(json!({"cell": encoding.parse(text(&given["key"]), rank as usize)}));
    }
    let mut key = "prefix/".to_owned();
    encoding.write(&lengths(&given["cell"]), &mut key);
    Ok(json!({"key": key.strip_prefix("prefix/")}))
}

pub(crate) fn grid(Vector { given, .. }: Vector<'_>, report: &mut Report) -> Result<Value> {
    let document = json!({
        "zarr_format": 3, "node_type": "array", "shape": given["shape"], "data_type": "uint8",
        "chunk_grid": given["chunk_grid"], "chunk_key_encoding": "default", "fill_value": 0,
        "codecs": ["bytes"],
    });
    let document = NodeDocument::from_v3(document.into(), report)?;
    let array = document.array(&Types::default(), &Limits::default(), report)?;
    let grid = array.grid();
    let element = given.get("element").map(lengths).unwrap_or_default();
    let cell: Vec<u64> = (0..).zip(element).map(|(axis, index)| grid.locate(axis, index)).collect();
    let extents = (0..).zip(&cell).map(|(axis, &index)| grid.extent(axis, index));
    Ok(json!({
        "cell_counts": grid.cell_counts(),
        "chunks": grid.chunk_count(),
        "edge_lengths": (0..array.shape().len()).map(|axis| grid.edge_lengths(axis)).collect::<Value>(),
        "cell": cell,
        "extents": extents.map(|extent| [extent.start, extent.end]).collect::<Value>(),
        "chunk_shape": grid.chunk_shape(&cell),
    }))
}

pub(crate) fn path(Vector { given, .. }: Vector<'_>, _: &mut Report) -> Result<Value> {
    let path: NodePath = text(&given["path"]).parse()?;
    let base: NodePath = given["base"].as_str().unwrap_or_default().parse()?;
    let relative = path.relative_to(&base);
    assert!(relative.as_ref().is_none_or(|relative| base.join(relative) == path));
    Ok(json!({
        "path": path.as_str(),
        "absolute": path.to_string(),
        "name": path.name(),
        "ancestors": path.ancestors().iter().map(NodePath::as_str).collect::<Value>(),
        "relative": relative.as_ref().map(NodePath::as_str),
        "keys": given.get("format").map(|name| keys(format(name), &path)),
    }))
}

fn keys(format: Format, path: &NodePath) -> Value {
    let [array, group] = [NodeKind::Array, NodeKind::Group].map(|kind| {
        let key = format.document_key(path, kind);
        let told = (format != Format::V3).then_some(kind);
        assert_eq!(format.parse_document_key(&key), Some((path.clone(), told)));
        assert!(format.node_keys(path).contains(&key));
        key
    });
    json!({
        "array": array,
        "group": group,
        "attributes": format.attributes_key(path),
        "consolidated": format.consolidated_key(path),
        "chunks": format.chunk_prefix(path),
        "children": format.children_prefix(path),
    })
}

pub(crate) fn name(Vector { given, .. }: Vector<'_>, _: &mut Report) -> Result<Value> {
    let format = format(&given["format"]);
    let Some(name) = given["name"].as_str() else {
        return format.check_path(&text(&given["path"]).parse()?).map(|()| json!({}));
    };
    format.check_name(name)?;
    Ok(json!({"path": NodePath::new("a")?.child(name)?.as_str()}))
}
