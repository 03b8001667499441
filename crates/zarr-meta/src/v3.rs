//! Version 3's [array metadata](https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#array-metadata)
//! and [group metadata](https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#group-metadata).

use serde_json::json;
use zarr_dtype::{ByteOrder, DataType, Kind, Types};
use zarr_fill::FillValue;
use zarr_json::{Extension, Json, Limits, Report, Result, all, collect_all, quote};

use crate::{
    ArrayMetadata, ArrayMetadataBuilder, ChunkGrid, ChunkKeyEncoding, Codecs, NodeDocument,
    consolidated::{self, INLINE},
    dimensions, grid,
    members::{self, read, to_json},
    rules,
};

pub(crate) const GROUP_MEMBERS: &[&str] = &["zarr_format", "node_type", "attributes", INLINE];

pub(crate) const ARRAY_MEMBERS: &[&str] = &[
    "zarr_format",
    "node_type",
    "shape",
    "data_type",
    "chunk_grid",
    "chunk_key_encoding",
    "fill_value",
    "codecs",
    "attributes",
    "storage_transformers",
    "dimension_names",
];

pub(crate) fn check_group(json: &Json, report: &mut Report) -> Result<()> {
    all((
        members::all_understood(json, GROUP_MEMBERS, report),
        consolidated::inline_entries(json, report),
    ))
    .map(drop)
}

pub(crate) fn decode_array(
    document: &NodeDocument,
    types: &Types,
    limits: &Limits,
    report: &mut Report,
) -> Result<ArrayMetadata> {
    let json = document.json();
    let shape = members::shape(json, limits, report);
    let known_shape = shape.as_deref().ok();
    let edges = read(json, "chunk_grid", |json| grid::from_v3(json, known_shape, report));
    let dimension_names = dimensions::from_v3(json, known_shape.map(<[_]>::len), report);
    let data_type = read(json, "data_type", |json| {
        let data_type = DataType::from_v3(json, types, limits, report)?;
        members::note_if_ignorable(&Extension::from_v3(json)?, report);
        Ok(data_type)
    });
    let fill_value = read(json, "fill_value", |fill| {
        let order =
            json.get("codecs").and_then(|list| byte_order(&list)).unwrap_or(ByteOrder::Little);
        let data_type = data_type.as_ref().ok();
        data_type.map(|data_type| FillValue::from_v3(fill, data_type, order, report)).transpose()
    });
    let codecs = read(json, "codecs", |list| codecs(list, data_type.as_ref().ok(), report));
    let (shape, data_type, edges, key_encoding, fill_value, codecs, dimension_names, (), ()) =
        all((
            shape,
            data_type,
            edges,
            read(json, "chunk_key_encoding", |json| ChunkKeyEncoding::from_v3(json, report)),
            fill_value,
            codecs,
            dimension_names,
            check_transformers(json, report),
            members::all_understood(json, ARRAY_MEMBERS, report),
        ))?;
    Ok(ArrayMetadata {
        document: document.clone(),
        grid: ChunkGrid::new(edges, &shape)?,
        shape,
        data_type,
        fill_value,
        key_encoding,
        codecs,
        dimension_names,
    })
}

/// An empty list is little-endian bytes, as in drafts before July 2023 and as zarrita.js writes it.
fn codecs(list: &Json, data_type: Option<&DataType>, report: &mut Report) -> Result<Codecs> {
    if !list.items()?.is_empty() {
        return Ok(Codecs::V3(list.clone()));
    }
    report.note(list.diagnose(&rules::CODECS_EMPTY, "the list of codecs is empty"));
    let fixed = data_type.filter(|data_type| data_type.size().is_some());
    Ok(Codecs::V3(fixed.map_or_else(|| list.clone(), plain_codecs)))
}

/// The `endian` of the `bytes` codec, within any shards. A struct's base64 fill value has this order.
fn byte_order(codecs: &Json) -> Option<ByteOrder> {
    codecs.as_items()?.iter().find_map(|codec| {
        let codec = Extension::from_v3(codec).ok()?;
        match codec.name() {
            "bytes" | "endian" => {
                (codec.setting("endian")?.as_str()? == "big").then_some(ByteOrder::Big)
            }
            _ => byte_order(&codec.setting("codecs")?),
        }
    })
}

/// No [storage transformer](https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#storage-transformers)
/// has been registered, so each one is unknown.
fn check_transformers(json: &Json, report: &mut Report) -> Result<()> {
    let Some(list) = members::optional(json, "storage_transformers", report) else { return Ok(()) };
    collect_all(list.items()?.iter().map(|json| {
        let what = format!("storage transformer {}", quote(Extension::from_v3(json)?.name()));
        members::skip(json, &what, &rules::STORAGE_TRANSFORMER_UNKNOWN, report)
    }))
    .map(drop)
}

pub(crate) fn encode_array(array: &ArrayMetadataBuilder) -> Result<Json> {
    let zero = FillValue::zero(&array.data_type);
    let codecs = array.codecs.clone().filter(|codecs| !codecs.is_empty());
    let mut members = vec![
        ("zarr_format", to_json(3)),
        ("node_type", to_json("array")),
        ("shape", to_json(array.shape.as_slice())),
        ("data_type", array.data_type.to_v3()?.into()),
        ("chunk_grid", array.chunks.to_v3().into()),
        ("chunk_key_encoding", array.key_encoding.to_v3().into()),
        ("fill_value", array.fill_value.as_ref().unwrap_or(&zero).to_v3()?.into()),
        ("codecs", codecs.map_or_else(|| plain_codecs(&array.data_type), Json::array)),
        ("attributes", members::empty_object()),
    ];
    members.extend(array.dimension_names.clone().map(|names| ("dimension_names", to_json(names))));
    members.extend(array.ignorable.iter().map(|(name, value)| (name.as_str(), value.clone())));
    Ok(Json::object(members))
}

/// The shortest list of codecs that stores `data_type`.
fn plain_codecs(data_type: &DataType) -> Json {
    Json::from(match data_type.kind() {
        Kind::String => json!([{"name": "vlen-utf8", "configuration": {}}]),
        Kind::Bytes => json!([{"name": "vlen-bytes", "configuration": {}}]),
        _ => json!([{"name": "bytes", "configuration": {"endian": "little"}}]),
    })
}
