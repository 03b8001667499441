//! The 2022 draft of version 3, as zarr-python 2.18 reads and writes it. Its arrays are those of
//! version 2 under other names, so they decode to the same [`V2Codecs`](crate::V2Codecs).

use serde_json::{Value, json};
use zarr_dtype::{Kind, StoredType};
use zarr_json::{Extension, Json, Limits, Report, Result, all, collect_all, quote};

use crate::{
    ArrayMetadata, ArrayMetadataBuilder, ChunkGrid, ChunkKeyEncoding, Format, NodeDocument,
    Separator,
    grid::{self, Edges},
    members::{self, DRAFT_FILTERS, draft_filters, read, to_json},
    rules,
    v2::{self, COMPRESSORS, Elements, Layout},
};

const PROTOCOL: &str = "https://purl.org/zarr/spec/protocol/core/3.0";
const CODEC_PREFIX: &str = "https://purl.org/zarr/spec/codec/";
const SHARDING: &str = "https://purl.org/zarr/spec/storage_transformers/sharding/1.0";

/// The core types whose names are not NumPy's.
const RENAMED_TYPES: [(&str, &str); 3] = [("bool", "|b1"), ("i1", "|i1"), ("u1", "|u1")];

const ARRAY_MEMBERS: &[&str] = &[
    "shape",
    "data_type",
    "chunk_grid",
    "chunk_memory_layout",
    "compressor",
    "fill_value",
    "attributes",
    "extensions",
    "dimension_separator",
    "storage_transformers",
];

/// The `zarr.json` at the root of a draft store, which describes the store and not a node.
#[derive(Clone, Debug)]
pub struct DraftEntryPoint {
    json: Json,
}

impl DraftEntryPoint {
    /// The store key of the entry point.
    pub const KEY: &str = "zarr.json";

    /// Checks a parsed entry point. [`Format::of_zarr_json`] tells whether a document is one.
    pub fn from_json(json: Json, report: &mut Report) -> Result<Self> {
        let fixed = |name, value| {
            read(&json, name, |json| members::one_of(json, &rules::DRAFT_FEATURE, &[(value, ())]))
        };
        let known = ["zarr_format", "metadata_encoding", "metadata_key_suffix", "extensions"];
        all((
            fixed("zarr_format", PROTOCOL),
            fixed("metadata_encoding", PROTOCOL),
            fixed("metadata_key_suffix", ".json"),
            json.required("extensions"),
            all_understood(&json, &known, report),
        ))?;
        Ok(Self { json })
    }

    /// The document.
    pub fn json(&self) -> &Json {
        &self.json
    }

    /// The value to store under [`KEY`](Self::KEY).
    pub fn to_bytes(&self) -> Vec<u8> {
        self.json.stored_text().into()
    }
}

impl Default for DraftEntryPoint {
    fn default() -> Self {
        let json = Json::object([
            ("zarr_format", to_json(PROTOCOL)),
            ("metadata_encoding", to_json(PROTOCOL)),
            ("metadata_key_suffix", to_json(".json")),
            ("extensions", Json::array([])),
        ]);
        Self { json }
    }
}

pub(crate) fn check_group(json: &Json, report: &mut Report) -> Result<()> {
    all_understood(json, &["attributes", "extensions"], report)
}

/// Checks for unknown members and for protocol extensions, of which none was ever defined.
fn all_understood(json: &Json, known: &[&str], report: &mut Report) -> Result<()> {
    let extensions = members::optional(json, "extensions", report).map(|list| {
        collect_all(list.items()?.iter().map(|json| {
            let what =
                format!("extension {}", json.get("extension").as_ref().unwrap_or(json).describe());
            members::skip(json, &what, &rules::MUST_UNDERSTAND, report)
        }))
    });
    all((extensions.transpose(), members::all_understood(json, known, report))).map(drop)
}

pub(crate) fn decode_array(
    document: &NodeDocument,
    limits: &Limits,
    report: &mut Report,
) -> Result<ArrayMetadata> {
    let json = document.json();
    let shape = members::shape(json, limits, report);
    let known_shape = shape.as_deref().ok();
    let grid = read(json, "chunk_grid", |grid| decode_grid(grid, known_shape, report));
    let chunks_per_shard = decode_transformers(json, known_shape.map(<[_]>::len), report);
    let dtype = read(json, "data_type", |json| decode_type(json, limits, report));
    let (
        shape,
        (mut chunks, separator),
        chunks_per_shard,
        elements,
        compressor,
        fortran_order,
        (),
        _,
    ) = all((
        shape,
        grid,
        chunks_per_shard,
        Elements::decode(json, dtype, draft_filters(json), limits, report),
        members::optional(json, "compressor", report).as_ref().map(decode_compressor).transpose(),
        read(json, "chunk_memory_layout", v2::is_fortran_order),
        all_understood(json, ARRAY_MEMBERS, report),
        draft_filters(json).as_ref().map(Json::unambiguous).transpose(),
    ))?;
    if let Some(other) = json.get("dimension_separator")
        && other.as_str() != Some(separator.as_str())
    {
        let message = "this differs from the chunk grid's separator, which is the one used";
        report.note(other.diagnose(&rules::DRAFT_SEPARATORS, message));
    }
    for (length, &count) in chunks.iter_mut().zip(chunks_per_shard.iter().flatten()) {
        *length = length.checked_mul(count).ok_or_else(|| {
            json.diagnose(
                &rules::GRID_OVERFLOW,
                "chunks_per_shard makes a shard longer than 2^64 - 1",
            )
        })?;
    }
    let layout = Layout {
        grid: ChunkGrid::new(Edges::Regular(chunks), &shape)?,
        shape,
        key_encoding: ChunkKeyEncoding::Draft(separator),
        fortran_order,
        compressor,
        chunks_per_shard,
    };
    Ok(layout.with_elements(elements, document, report))
}

fn decode_grid(
    grid: &Json,
    shape: Option<&[u64]>,
    report: &mut Report,
) -> Result<(Vec<u64>, Separator)> {
    read(grid, "type", |name| {
        members::one_of(name, &rules::CHUNK_GRID_UNKNOWN, &[("regular", ())])
    })?;
    let (chunks, separator, ()) = all((
        read(grid, "chunk_shape", |json| grid::chunk_shape(json, shape, report)),
        read(grid, "separator", Separator::from_json),
        grid.only_members(&["type", "chunk_shape", "separator"]),
    ))?;
    Ok((chunks, separator))
}

/// A core type is a name. Any other is `{extension, type, fallback}`, with NumPy's spelling in `type`.
fn decode_type(json: &Json, limits: &Limits, report: &mut Report) -> Result<StoredType> {
    let mut dtype = if json.is_object() { json.required("type")? } else { json.clone() };
    if let Some((_, numpy)) = RENAMED_TYPES.iter().find(|(name, _)| dtype.as_str() == Some(name)) {
        dtype = to_json(*numpy);
    } else if let Some([field]) = dtype.as_items().as_deref()
        && let Some([name, raw]) = field.as_items().as_deref()
        && name.as_str() == Some("")
    {
        // NumPy describes raw bytes as one field with no name.
        dtype = raw.clone();
    }
    StoredType::from_v2(&dtype, limits, report)
}

fn encode_type(dtype: Value, kind: Kind<'_>) -> Result<Value> {
    if let Some((name, _)) = RENAMED_TYPES.iter().find(|(_, numpy)| dtype == *numpy) {
        return Ok(json!(name));
    }
    if dtype.as_str().is_some_and(|name| !name.starts_with(['<', '>', '|'])) {
        return Err(Format::Draft.lacks(format_args!("the data type {dtype}")));
    }
    // These are the only identifiers that were ever written; most extensions never got a URL.
    let extension = match kind {
        Kind::Int(_) | Kind::Float(_) => return Ok(dtype),
        Kind::Complex(_) => {
            "https://zarr-specs.readthedocs.io/en/core-protocol-v3.0-dev/protocol/extensions/complex-dtypes/v1.0.html"
        }
        Kind::DateTime(_) | Kind::TimeDelta(_) => {
            "https://zarr-specs.readthedocs.io/en/latest/extensions/data-types/datetime/v1.0.html"
        }
        Kind::FixedBytes(_) => "TODO: bytestring array protocol URL",
        Kind::FixedUtf32(_) => "TODO: unicode array protocol URL",
        Kind::Raw(_) | Kind::Struct(_) => "TODO: structured array protocol URL",
        _ => "TODO: object array protocol URL",
    };
    Ok(json!({"extension": extension, "type": dtype, "fallback": null}))
}

/// Respells `{codec: URI, configuration}` as `{id, ..}`. An unknown URI becomes the id, so that the
/// codec registry refuses it by name.
fn decode_compressor(json: &Json) -> Result<Json> {
    let uri = json.required("codec")?;
    let uri = uri.string()?;
    json.only_members(&["codec", "configuration"])?;
    let id = uri
        .strip_prefix(CODEC_PREFIX)
        .and_then(|rest| rest.split_once('/'))
        .map_or(uri, |(id, _)| id);
    let settings = json.get("configuration").unwrap_or_else(members::empty_object);
    settings.members()?;
    // The result is a new document, whose key says where it came from.
    let key = format!("{}#{}", json.key(), json.pointer());
    Ok(settings.with_member("id", to_json(id)).to_document(&key))
}

fn encode_compressor(json: &Json) -> Result<Json> {
    let codec = Extension::from_v2(json)?;
    if !COMPRESSORS.contains(&codec.name()) {
        return Err(Format::Draft.lacks(format_args!("the compressor {}", quote(codec.name()))));
    }
    Ok(Json::object([
        ("codec", to_json(format!("{CODEC_PREFIX}{}/1.0", codec.name()))),
        ("configuration", Json::object(codec.settings())),
    ]))
}

/// Gives `chunks_per_shard` if there is a sharding transformer, which is the only kind.
fn decode_transformers(
    json: &Json,
    rank: Option<usize>,
    report: &mut Report,
) -> Result<Option<Vec<u64>>> {
    let Some(list) = members::optional(json, "storage_transformers", report) else {
        return Ok(None);
    };
    let mut shardings =
        collect_all(list.items()?.iter().map(|json| decode_sharding(json, rank, report)))?;
    if shardings.len() > 1 {
        return Err(list
            .diagnose(&rules::DRAFT_FEATURE, "sharding is applied more than once")
            .into());
    }
    Ok(shardings.pop())
}

fn decode_sharding(json: &Json, rank: Option<usize>, report: &mut Report) -> Result<Vec<u64>> {
    let extension = json.required("extension")?;
    if extension.as_str() != Some(SHARDING) {
        let message = format!("unknown storage transformer {}", extension.describe());
        return Err(extension.diagnose(&rules::STORAGE_TRANSFORMER_UNKNOWN, message).into());
    }
    read(json, "type", |name| {
        members::one_of(name, &rules::STORAGE_TRANSFORMER_UNKNOWN, &[("indexed", ())])
    })?;
    let configuration = json.required("configuration")?;
    configuration.only_members(&["chunks_per_shard"])?;
    let list = configuration.required("chunks_per_shard")?;
    let count = |json: &Json| members::length(json, 1, &rules::CHUNK_LENGTH, report);
    let mut counts = collect_all(list.items()?.iter().map(count))?;
    // zarr-python gives a scalar one count of 1, and none to the axes of a sub-array type.
    let rank = rank.unwrap_or(counts.len());
    if counts.len() > rank && counts != [1] {
        members::per_axis(&list, Some(rank), &rules::CHUNK_RANK)?;
    }
    counts.resize(rank, 1);
    Ok(counts)
}

pub(crate) fn encode_array(array: &ArrayMetadataBuilder) -> Result<Json> {
    let (dtype, fill_value, filters) = Elements::encode(array)?;
    let mut members = vec![
        ("shape", to_json(array.shape.as_slice())),
        ("data_type", encode_type(dtype, array.data_type.kind())?.into()),
        (
            "chunk_grid",
            grid::regular_to_draft(array.regular_chunk_shape()?, array.key_encoding.separator())
                .into(),
        ),
        ("chunk_memory_layout", v2::order_to_json(array.fortran_order)),
        ("fill_value", fill_value.into()),
        ("extensions", Json::array([])),
        ("attributes", Json::object(filters.map(|filters| (DRAFT_FILTERS, filters)))),
    ];
    if let Some(compressor) = &array.compressor {
        members.push(("compressor", encode_compressor(compressor)?));
    }
    if let Some(counts) = &array.chunks_per_shard {
        let configuration = json!({"chunks_per_shard": counts});
        let sharding =
            json!({"extension": SHARDING, "type": "indexed", "configuration": configuration});
        members.push(("storage_transformers", json!([sharding]).into()));
    }
    Ok(Json::object(members))
}
