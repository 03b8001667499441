//! The documents of new arrays, of edited nodes and of consolidated hierarchies.

use serde_json::{Value, json};
use vector_harness::{Vector, items, lengths, stored_type, text, types};
use zarr_fill::FillValue;
use zarr_json::{Limits, Report, Result};
use zarr_meta::{ArrayMetadataBuilder, Consolidated, NodeDocument, NodeMetadata, NodePath};

use crate::keys::{encoding, separator};
use crate::reading::open;
use crate::{ROOT, by_key, format};

pub(crate) fn creation(Vector { given, .. }: Vector<'_>, report: &mut Report) -> Result<Value> {
    let stored = stored_type(given, report)?;
    let shape = lengths(&given["shape"]);
    let mut array =
        ArrayMetadataBuilder::new(format(&given["format"]), &shape, stored.data_type().clone());
    for (name, value) in given.as_object().unwrap() {
        array = match name.as_str() {
            "format" | "shape" | "data_type" => array,
            "dtype" => array.stored_type(stored.clone()),
            "fill_value" => array.fill_value(FillValue::from_v2(&value.into(), &stored, report)?),
            "chunk_shape" if given.get("chunk_shapes").is_some() => array,
            "chunk_shape" => array.chunk_shape(&lengths(value)),
            "chunk_shapes" => array.rectilinear(items(value).iter().map(runs)),
            "subarray" => array.subarray(&lengths(value)),
            "key_encoding" => array.key_encoding(encoding(value, &json!("."))),
            "separator" => array.separator(separator(value)),
            "dimension_names" => array.dimension_names(items(value).iter().map(Value::as_str)),
            "attributes" => array.attributes(value),
            "codecs" => array.codecs(items(value).to_vec()),
            "order" => array.fortran_order(value == "F"),
            "filters" => array.filters(items(value).to_vec()),
            "compressor" => array.compressor(Some(value.clone())),
            "chunks_per_shard" => array.chunks_per_shard(Some(&lengths(value))),
            _ => panic!("{name} is not a setting"),
        };
    }
    Ok(json!({"documents": by_key(array.types(types()).build()?.documents(&ROOT))}))
}

fn runs(axis: &Value) -> impl Iterator<Item = (u64, u64)> {
    items(axis).iter().map(lengths).map(|run| (run[0], run[1]))
}

pub(crate) fn edit(Vector { given, .. }: Vector<'_>, _: &mut Report) -> Result<Value> {
    let (attributes, to_format) = (given.get("attributes"), given.get("to_format").map(format));
    let unheard = &mut Report::default();
    Ok(match open(given, unheard)?.unwrap() {
        NodeMetadata::Array(array) => {
            let array = match (attributes, to_format) {
                (Some(attributes), _) => array.with_attributes(attributes),
                (_, Some(format)) => array.to_builder().format(format).build(),
                _ => array.with_shape(&lengths(&given["shape"])),
            }?;
            let reread = array.document().array(&types(), &Limits::default(), unheard)?;
            assert_eq!((array.shape(), array.grid()), (reread.shape(), reread.grid()));
            let documents = by_key(array.documents(&ROOT));
            json!({"documents": documents, "dimension_names": array.dimension_names()})
        }
        NodeMetadata::Group(group) => {
            let group = match (attributes, to_format) {
                (Some(attributes), _) => group.with_attributes(attributes),
                (_, Some(format)) => group.to_conforming(format),
                _ => Ok(group.without_consolidated()),
            }?;
            json!({"documents": by_key(group.documents(&ROOT))})
        }
    })
}

pub(crate) fn consolidated(Vector { given, .. }: Vector<'_>, report: &mut Report) -> Result<Value> {
    let document = (&given["document"]).into();
    let Some(mut read) = Consolidated::from_json(format(&given["format"]), &document, report)?
    else {
        return Ok(json!({"nodes": null}));
    };
    if let Some(path) = given.get("remove") {
        read.remove(&text(path).parse()?);
    }
    let describe = |(path, node): (&NodePath, &NodeDocument)| {
        let children: Value = read.children(path).map(|(path, _)| path.as_str()).collect();
        let (kind, attributes) = (node.kind().to_string(), node.attributes().to_value());
        let found = json!({"kind": kind, "attributes": attributes, "children": children});
        (path.as_str().to_owned(), found)
    };
    let mut gathered = Consolidated::new(read.format(), [])?;
    read.iter().try_for_each(|(path, node)| gathered.insert(path.clone(), node.clone()))?;
    Ok(json!({
        "nodes": read.iter().map(describe).collect::<Value>(),
        "written": serde_json::from_slice::<Value>(&gathered.to_bytes()?).unwrap(),
    }))
}
