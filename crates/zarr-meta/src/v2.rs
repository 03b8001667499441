//! Version 2's [arrays](https://zarr-specs.readthedocs.io/en/latest/v2/v2.0.html#arrays) and
//! [groups](https://zarr-specs.readthedocs.io/en/latest/v2/v2.0.html#groups).

use serde_json::Value;
use zarr_dtype::{ByteOrder, DataType, StoredType};
use zarr_fill::FillValue;
use zarr_json::{Extension, Json, Limits, Report, Result, Rule, all, collect_all, quote};

use crate::{
    ArrayMetadata, ArrayMetadataBuilder, ChunkGrid, ChunkKeyEncoding, Codecs, NodeDocument,
    Separator, V2Codecs, dimensions,
    grid::{self, Edges},
    members::{self, read, to_json},
    rules,
};

/// The compressors of numcodecs, each of which has a URI in the draft.
pub(crate) const COMPRESSORS: &[&str] = &["blosc", "bz2", "gzip", "lz4", "lzma", "zlib", "zstd"];

const ARRAY_MEMBERS: &[&str] = &[
    "zarr_format",
    "shape",
    "chunks",
    "dtype",
    "compressor",
    "fill_value",
    "order",
    "filters",
    "dimension_separator",
];

pub(crate) fn check_group(json: &Json, report: &mut Report) -> Result<()> {
    note_extras(json, &["zarr_format"], &rules::V2_EXTRA_GROUP_MEMBER, report);
    Ok(())
}

pub(crate) fn decode_array(
    document: &NodeDocument,
    limits: &Limits,
    report: &mut Report,
) -> Result<ArrayMetadata> {
    let json = document.json();
    note_extras(json, ARRAY_MEMBERS, &rules::V2_EXTRA_ARRAY_MEMBER, report);
    let shape = members::shape(json, limits, report);
    let chunks =
        read(json, "chunks", |json| grid::chunk_shape(json, shape.as_deref().ok(), report));
    let separator = members::optional(json, "dimension_separator", report);
    let compressor = nullable(json, "compressor", report);
    let filters = nullable(json, "filters", report);
    let dtype = read(json, "dtype", |json| stored_type(json, filters.as_ref(), limits, report));
    let (shape, chunks, elements, compressor, fortran_order, separator) = all((
        shape,
        chunks,
        Elements::decode(json, dtype, filters, limits, report),
        compressor.map(|json| Extension::from_v2(&json).map(|_| json)).transpose(),
        read(json, "order", is_fortran_order),
        separator.map_or(Ok(Separator::Dot), |json| Separator::from_json(&json)),
    ))?;
    note_misplaced(&elements.filters, compressor.as_ref(), report);
    let layout = Layout {
        grid: ChunkGrid::new(Edges::Regular(chunks), &shape)?,
        shape,
        key_encoding: ChunkKeyEncoding::V2(separator),
        fortran_order,
        compressor,
        chunks_per_shard: None,
    };
    Ok(layout.with_elements(elements, document, report))
}

/// For strings of any length, zarr-python 3.0 writes NumPy's type of length 0 in place of `|O`.
fn stored_type(
    dtype: &Json,
    filters: Option<&Json>,
    limits: &Limits,
    report: &mut Report,
) -> Result<StoredType> {
    let first_filter = filters.and_then(|list| list.as_items()?.first()?.get("id"));
    let code = dtype.as_str().map(|text| text.trim_start_matches(['<', '>', '|']));
    match (code, first_filter.as_ref().and_then(Json::as_str)) {
        (Some("U0" | "S0"), Some("vlen-utf8" | "vlen-bytes")) => {
            let message = format!("{} is read as \"|O\", which its filter takes", dtype.describe());
            report.note(dtype.diagnose(&rules::V2_EMPTY_STRING_TYPE, message));
            Ok(StoredType::new(DataType::OBJECT, ByteOrder::Little))
        }
        _ => StoredType::from_v2(dtype, limits, report),
    }
}

/// Any codec can stand in either place, but some readers look for each kind in only one.
fn note_misplaced(filters: &[Json], compressor: Option<&Json>, report: &mut Report) {
    const CHECKSUMS: &[&str] = &["adler32", "crc32", "crc32c", "fletcher32", "jenkins_lookup3"];
    let mut note = |codec: &Json, misfits: &[&str], message: &str| {
        if let Some(id) = codec.get("id")
            && id.as_str().is_some_and(|id| misfits.contains(&id))
        {
            report.note(id.diagnose(&rules::V2_MISPLACED_CODEC, message));
        }
    };
    filters.iter().for_each(|codec| note(codec, COMPRESSORS, "a compressor is among the filters"));
    compressor.inspect(|codec| note(codec, CHECKSUMS, "the compressor is a checksum"));
}

/// The members that depend on one another: the first filter completes an object type, and the type
/// gives the fill value its meaning. The draft has them too.
pub(crate) struct Elements {
    stored_type: StoredType,
    filters: Vec<Json>,
    fill_value: Option<FillValue>,
}

impl Elements {
    pub(crate) fn decode(
        json: &Json,
        dtype: Result<StoredType>,
        filters: Option<Json>,
        limits: &Limits,
        report: &mut Report,
    ) -> Result<Self> {
        let filters = filters.map_or(Ok(Vec::new()), |list| decode_filters(&list, report));
        let stored_type = dtype.and_then(|dtype| match filters.as_deref() {
            Ok([codec, ..]) => dtype.with_object_codec(codec, limits, report),
            _ => Ok(dtype),
        });
        let fill_value = read(json, "fill_value", |fill| match &stored_type {
            Ok(stored_type) => FillValue::from_v2(fill, stored_type, report),
            Err(_) => Ok(None),
        });
        let (stored_type, fill_value, filters) = all((stored_type, fill_value, filters))?;
        let filters = filters.iter().map(|filter| filter.json().clone()).collect();
        Ok(Self { stored_type, filters, fill_value })
    }

    /// The JSON of the type, the fill value and the filters of a new array.
    pub(crate) fn encode(array: &ArrayMetadataBuilder) -> Result<(Value, Value, Option<Json>)> {
        let little = || StoredType::new(array.data_type.clone(), ByteOrder::Little);
        let stored_type = array.stored_type.clone().unwrap_or_else(little);
        let fill_value =
            array.fill_value.as_ref().map(|fill| fill.to_v2(&stored_type)).transpose()?;
        let filters = match &array.filters {
            Some(filters) => filters.clone(),
            None => stored_type.object_codec()?.into_iter().map(Json::from).collect(),
        };
        let filters = (!filters.is_empty()).then(|| Json::array(filters));
        Ok((stored_type.to_v2()?, fill_value.into(), filters))
    }
}

/// The rest of an array in version 2 or the draft.
pub(crate) struct Layout {
    pub(crate) shape: Vec<u64>,
    pub(crate) grid: ChunkGrid,
    pub(crate) key_encoding: ChunkKeyEncoding,
    pub(crate) fortran_order: bool,
    pub(crate) compressor: Option<Json>,
    pub(crate) chunks_per_shard: Option<Vec<u64>>,
}

impl Layout {
    pub(crate) fn with_elements(
        self,
        elements: Elements,
        document: &NodeDocument,
        report: &mut Report,
    ) -> ArrayMetadata {
        let Elements { stored_type, filters, fill_value } = elements;
        ArrayMetadata {
            document: document.clone(),
            dimension_names: dimensions::from_attributes(
                document.attributes(),
                self.shape.len(),
                report,
            ),
            shape: self.shape,
            data_type: stored_type.data_type().clone(),
            fill_value,
            grid: self.grid,
            key_encoding: self.key_encoding,
            codecs: Codecs::V2(V2Codecs {
                stored_type,
                fortran_order: self.fortran_order,
                filter_count: filters.len(),
                chain: filters.into_iter().chain(self.compressor).collect(),
                chunks_per_shard: self.chunks_per_shard,
            }),
        }
    }
}

fn decode_filters(list: &Json, report: &mut Report) -> Result<Vec<Extension>> {
    let filters = list.as_items().ok_or_else(|| list.expected("an array or null"))?;
    if filters.is_empty() {
        report.note(list.diagnose(&rules::V2_EMPTY_FILTERS, "an empty list is read as null"));
    }
    collect_all(filters.iter().map(Extension::from_v2))
}

pub(crate) fn is_fortran_order(json: &Json) -> Result<bool> {
    members::one_of(json, &rules::V2_ORDER, &[("C", false), ("F", true)])
}

pub(crate) fn order_to_json(fortran_order: bool) -> Json {
    to_json(if fortran_order { "F" } else { "C" })
}

/// A required member that is null when there is none, and that some writers leave out instead.
fn nullable(json: &Json, name: &str, report: &mut Report) -> Option<Json> {
    let member = json.get(name);
    if member.is_none() {
        let message = format!("the member \"{name}\" is missing, and is read as null");
        report.note(json.diagnose(&rules::V2_OMITTED_MEMBER, message));
    }
    member.filter(|member| !member.is_null())
}

fn note_extras(json: &Json, known: &[&str], rule: &'static Rule, report: &mut Report) {
    for (name, value) in members::unknown(json, known) {
        report.note(value.diagnose(rule, format!("the extra member {} is ignored", quote(&name))));
    }
}

pub(crate) fn encode_array(array: &ArrayMetadataBuilder) -> Result<Json> {
    let (dtype, fill_value, filters) = Elements::encode(array)?;
    let or_null = |json: Option<Json>| json.unwrap_or_else(|| Value::Null.into());
    Ok(Json::object([
        ("zarr_format", to_json(2)),
        ("shape", to_json(array.shape.as_slice())),
        ("chunks", to_json(array.regular_chunk_shape()?)),
        ("dtype", dtype.into()),
        ("compressor", or_null(array.compressor.clone())),
        ("fill_value", fill_value.into()),
        ("order", order_to_json(array.fortran_order)),
        ("filters", or_null(filters)),
        ("dimension_separator", to_json(array.key_encoding.separator().as_str())),
    ]))
}
