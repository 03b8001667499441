//! New arrays and groups.

use pyo3::prelude::*;
use serde_json::{Value, json};
use zarr_array::create::checksum::codec_id;
use zarrkit::codecs::{Pipeline, V2Chain};
use zarrkit::dtype::StoredType;
use zarrkit::json::{Extension, Json, Report};
use zarrkit::meta::{ChunkKeyEncoding, Separator};
use zarrkit::{
    Array, ArrayBuilder, ByteOrder, Compressor, Config, DataType, Error, FillValue, Format, Group,
    Location, Result,
};

use crate::call::{WRITING, detached, interruptible};
use crate::node::{Node, Settings, format, parse_attributes, parse_json};
use crate::reach::Route;

/// `shards="auto"` gives shards of up to this many bytes of elements.
const USUAL_SHARD_BYTES: u64 = 64 << 20;

/// The `NewNode` of `zarrkit/_layouts.py`.
#[derive(FromPyObject)]
pub(crate) struct NewNode {
    zarr_format: Option<u8>,
    attributes: Option<String>,
    overwrite: bool,
    array: Option<NewArray>,
}

/// Its `NewArray`. Data types and codecs are JSON.
#[derive(FromPyObject)]
struct NewArray {
    shape: Vec<u64>,
    data_type: String,
    chunks: Option<Vec<u64>>,
    shards: Option<Vec<u64>>,
    has_usual_shards: bool,
    edges: Option<Vec<Vec<(u64, u64)>>>,
    fill: Option<Vec<u8>>,
    has_no_fill: bool,
    is_fortran: bool,
    filters: Vec<String>,
    serializer: Option<String>,
    compressors: Option<Vec<String>>,
    key_encoding: Option<(bool, bool)>,
    dimension_names: Option<Vec<String>>,
}

/// Creates a node at the end of a route.
#[pyfunction]
pub(crate) fn create(
    py: Python<'_>,
    route: Route,
    settings: Settings<'_>,
    new: NewNode,
) -> PyResult<Node> {
    new.create(py, route.location(&settings.config()))
}

/// Creates a node in an open group, whose connections and cache it shares.
#[pyfunction]
pub(crate) fn create_in(py: Python<'_>, group: &Node, path: &str, new: NewNode) -> PyResult<Node> {
    new.create(py, group.node().location().at(path))
}

/// The description of the data type that an array would get, and the shape of any sub-array.
#[pyfunction]
pub(crate) fn resolve_type(
    py: Python<'_>,
    text: &str,
    filters: Vec<String>,
) -> PyResult<(String, Vec<u64>)> {
    detached(py, || {
        let (stored, shape) = stored_type(text, &filters, &Config::default())?;
        Ok((crate::data_type::describe(stored.data_type()).to_string(), shape))
    })
}

impl NewNode {
    fn create(self, py: Python<'_>, location: Location) -> PyResult<Node> {
        interruptible(py, WRITING, move |call| {
            let attributes = self.attributes.map(|it| parse_attributes(&it)).transpose()?;
            let (format, location) =
                (self.zarr_format.map(format), location.with_cancellation(call));
            let Some(array) = self.array else {
                let builder = Group::builder().overwrite(self.overwrite);
                let builder = format.into_iter().fold(builder, |it, format| it.format(format));
                let builder =
                    attributes.into_iter().fold(builder, |it, all| it.json_attributes(all));
                return Node::checked(zarrkit::Node::open(&builder.create(location)?)?);
            };
            let builder = array.builder(location.config())?.overwrite(self.overwrite);
            let builder = format.into_iter().fold(builder, ArrayBuilder::format);
            let builder = attributes.into_iter().fold(builder, ArrayBuilder::json_attributes);
            Ok(builder.create(location)?.into())
        })
    }
}

/// From the spelling of either format. The first of the `filters` may say what objects are.
fn stored_type(text: &str, filters: &[String], config: &Config) -> Result<(StoredType, Vec<u64>)> {
    let (json, limits, mut report) =
        (parse_json("dtype", text)?, config.limits(), Report::default());
    let little = |data_type| StoredType::new(data_type, ByteOrder::Little);
    if json.is_object() || json.as_str().is_some_and(|it| it.starts_with(char::is_alphabetic)) {
        let named = DataType::from_v3(&json, config.types(), limits, &mut report);
        return Ok((little(named.map_err(Error::usage)?), Vec::new()));
    }
    let (mut stored, shape) =
        StoredType::from_v2_with_shape(&json, limits, &mut report).map_err(Error::usage)?;
    // Version 2 must not be given names such as `bfloat16`, and version 3 has no mixed byte orders.
    if !report.is_empty() || stored.uniform_order().is_none() {
        stored = little(stored.data_type().clone());
    }
    if let Some(Ok(first)) = filters.first().map(|it| parse_json("filters", it))
        && let Ok(codec) = Extension::from_v2(&first)
    {
        stored = stored.with_object_codec(&codec, limits, &mut report).map_err(Error::usage)?;
    }
    Ok((stored, shape.into_iter().map(|length| length as u64).collect()))
}

impl NewArray {
    fn builder(self, config: &Config) -> Result<ArrayBuilder> {
        let (stored, subarray) = stored_type(&self.data_type, &self.filters, config)?;
        let data_type = stored.data_type();
        let mut builder =
            Array::builder(&self.shape, data_type.clone()).stored_type(stored.clone());
        builder = self.with_codecs(builder.subarray(&subarray), &stored, config)?;
        builder = self.chunks.iter().fold(builder, |it, shape| it.chunks(shape));
        builder = self.shards.iter().fold(builder, |it, shape| it.shards(shape));
        if self.has_usual_shards {
            let chunks = self.chunks.unwrap_or_else(|| builder.usual_chunks());
            let shards = usual_shards(&self.shape, &chunks, data_type.size().unwrap_or(32) as u64);
            builder = builder.chunks(&chunks).shards(&shards);
        }
        builder = self.edges.into_iter().fold(builder, ArrayBuilder::rectilinear);
        builder = self.dimension_names.into_iter().fold(builder, ArrayBuilder::dimension_names);
        if let Some((is_v2, has_slashes)) = self.key_encoding {
            let separator = if has_slashes { Separator::Slash } else { Separator::Dot };
            let encoding = if is_v2 { ChunkKeyEncoding::V2 } else { ChunkKeyEncoding::Default };
            builder = builder.key_encoding(encoding(separator));
        }
        Ok(match self.fill {
            Some(bytes) => {
                builder.fill_value(FillValue::new(data_type.clone(), &bytes).map_err(Error::usage)?)
            }
            None if self.has_no_fill => builder.fill_value(Value::Null),
            None => builder,
        })
    }

    fn with_codecs(
        &self,
        builder: ArrayBuilder,
        stored: &StoredType,
        config: &Config,
    ) -> Result<ArrayBuilder> {
        let parse = |text: &String| serde_json::from_str::<Value>(text).map_err(Error::usage);
        let mut filters = self.filters.iter().map(parse).collect::<Result<Vec<_>>>()?;
        let parse_all = |all: &Vec<String>| all.iter().map(|it| it.parse()).collect::<Result<_>>();
        let mut compressors: Option<Vec<Compressor>> =
            self.compressors.as_ref().map(parse_all).transpose()?;
        let object_codec = stored.object_codec()?;
        let fits_either_format = self.serializer.is_none()
            && filters.iter().all(|filter| filter.get("id").is_some())
            && compressors.as_ref().is_none_or(|all| all.len() < 2);
        if fits_either_format {
            let is_object_codec = |codec: &Value| {
                ["vlen-", "json", "msgpack", "categorize"]
                    .iter()
                    .any(|it| codec_id(codec).starts_with(it))
            };
            if !filters.first().is_some_and(is_object_codec) {
                filters.splice(..0, object_codec);
            }
            let compressor = compressors.map(|mut all| all.pop().unwrap_or(Compressor::NONE));
            let builder = builder.filters(filters).fortran_order(self.is_fortran);
            return Ok(compressor.into_iter().fold(builder, ArrayBuilder::compressor));
        }

        let mut chain = Vec::from_iter(object_codec);
        for compressor in compressors.get_or_insert_with(|| vec![Compressor::usual(Format::V3)]) {
            chain.extend(compressor.to_chain(Format::V3, &chain, false)?);
        }
        let chain: Vec<Json> = chain.into_iter().map(Json::from).collect();
        let (chain, report) = (V2Chain::new(stored, None, &chain), &mut Report::default());
        let pipeline = Pipeline::from_v2(&chain, &[1], config.codecs(), config.limits(), report)?;
        let mut codecs = pipeline.to_v3()?;
        if let Some(serializer) = &self.serializer {
            codecs[0] = in_version_3(parse(serializer)?);
        }
        let order: Vec<_> = (0..self.shape.len()).rev().collect();
        let transpose = json!({"name": "transpose", "configuration": {"order": order}});
        let filters =
            filters.into_iter().map(in_version_3).chain(self.is_fortran.then_some(transpose));
        Ok(builder.codecs(filters.chain(codecs)))
    }
}

fn in_version_3(mut codec: Value) -> Value {
    match codec.as_object_mut().and_then(|settings| settings.remove("id")) {
        Some(Value::String(id)) => {
            json!({"name": format!("numcodecs.{id}"), "configuration": codec})
        }
        _ => codec,
    }
}

/// Doubles each side in turn, the last first, until the shard is large enough or holds all of the array.
fn usual_shards(shape: &[u64], chunks: &[u64], element_bytes: u64) -> Vec<u64> {
    const MOST_CHUNKS: u64 = 4096;
    let bytes = chunks.iter().copied().fold(element_bytes, u64::saturating_mul);
    let (mut shards, mut room) =
        (chunks.to_vec(), MOST_CHUNKS.min(USUAL_SHARD_BYTES / bytes.max(1)));
    for _ in 0..MOST_CHUNKS.ilog2() {
        for (shard, &length) in shards.iter_mut().zip(shape).rev() {
            // An empty axis is there to be appended to.
            if room > 1 && (*shard < length || length == 0) {
                (*shard, room) = (*shard * 2, room / 2);
            }
        }
    }
    shards
}
