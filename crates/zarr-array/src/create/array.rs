//! Making a new array.

use serde::Serialize;
use serde_json::{Value, json};
use zarr_codecs::rules::VLEN_FIXED_LENGTH;
use zarr_codecs::{Pipeline, V2Chain};
use zarr_dtype::{ByteOrder, DataType, StoredType};
use zarr_fill::FillValue;
use zarr_json::{Json, Report};
use zarr_meta::{ArrayMetadata, ArrayMetadataBuilder, ChunkKeyEncoding, Codecs, Format};

use super::checksum::codec_id;
use crate::array::conforming;
use crate::hierarchy::non_finite::{keep_non_finite, non_finite_attributes};
use crate::hierarchy::{Site, attributes_json};
use crate::schedule::BlockOn;
use crate::{Array, Compressor, Config, Error, Fill, Location, Node, Result};

/// The size that chunks are given if the caller gives none.
const USUAL_CHUNK_BYTES: u64 = 4 << 20;

/// The choices for a new array, from [`Array::builder`].
///
/// By default the array is in version 3, filled with zeros, and stored little-endian in chunks of a
/// few MiB, compressed with zstd and with a checksum. Each choice is spelled as the format asks, and one that the format
/// cannot express is an error from [`create`](Self::create).
#[derive(Clone, Debug)]
#[must_use]
pub struct ArrayBuilder {
    shape: Vec<u64>,
    stored: StoredType,
    subarray: Vec<u64>,
    format: Option<Format>,
    chunks: Option<Vec<u64>>,
    shards: Option<Vec<u64>>,
    rectilinear: Option<Vec<Vec<(u64, u64)>>>,
    fill: Option<Fill>,
    fortran_order: bool,
    filters: Vec<Value>,
    compressor: Option<Compressor>,
    codecs: Option<Vec<Value>>,
    key_encoding: Option<ChunkKeyEncoding>,
    dimension_names: Option<Vec<Option<String>>>,
    attributes: Option<Result<Json>>,
    overwrite: bool,
}

impl ArrayBuilder {
    pub(crate) fn new(shape: &[u64], data_type: DataType) -> Self {
        Self {
            shape: shape.to_vec(),
            stored: StoredType::new(data_type, ByteOrder::Little),
            subarray: Vec::new(),
            format: None,
            chunks: None,
            shards: None,
            rectilinear: None,
            fill: None,
            fortran_order: false,
            filters: Vec::new(),
            compressor: None,
            codecs: None,
            key_encoding: None,
            dimension_names: None,
            attributes: None,
            overwrite: false,
        }
    }

    /// Sets the version of Zarr. The default is that of the groups above, or else version 3.
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// Sets the shape of a chunk: the unit that is compressed, and decoded to read any part of it.
    pub fn chunks(self, shape: &[u64]) -> Self {
        Self { chunks: Some(shape.to_vec()), ..self }
    }

    /// Stores chunks together in shards of this shape, which must be a multiple of theirs. Not in v2.
    pub fn shards(self, shape: &[u64]) -> Self {
        Self { shards: Some(shape.to_vec()), rectilinear: None, ..self }
    }

    /// Uses a grid with runs of `(edge length, count)` along each axis. If [`chunks`](Self::chunks)
    /// is set too, the grid's cells are shards. Version 3 only.
    pub fn rectilinear<A: IntoIterator<Item = (u64, u64)>>(
        self,
        axes: impl IntoIterator<Item = A>,
    ) -> Self {
        Self {
            rectilinear: Some(axes.into_iter().map(Vec::from_iter).collect()),
            shards: None,
            ..self
        }
    }

    /// Sets what elements read as until they are written. The default is zero.
    ///
    /// xarray takes the fill value of a v2 array for missing data. So in v2, an array with
    /// [dimension names](Self::dimension_names) has none (`null`) by default, and keeps its zeros.
    pub fn fill_value(self, value: impl Into<Fill>) -> Self {
        Self { fill: Some(value.into()), ..self }
    }

    /// Sets the compressor.
    pub fn compressor(self, compressor: Compressor) -> Self {
        Self { compressor: Some(compressor), ..self }
    }

    /// Sets the filters that come before the compressor, each in its v2 form.
    pub fn filters(self, filters: impl IntoIterator<Item = Value>) -> Self {
        Self { filters: filters.into_iter().collect(), ..self }
    }

    /// Sets the byte order in storage.
    pub fn byte_order(self, order: ByteOrder) -> Self {
        Self { stored: StoredType::new(self.stored.data_type().clone(), order), ..self }
    }

    /// Sets the data type together with its layout in storage, such as v2's padded records.
    pub fn stored_type(self, stored: StoredType) -> Self {
        Self { stored, ..self }
    }

    /// Makes each element an array of this shape, as NumPy's sub-array types do. These axes are
    /// added to the array's shape, and are never split between chunks.
    pub fn subarray(self, shape: &[u64]) -> Self {
        Self { subarray: shape.to_vec(), ..self }
    }

    /// Sets whether the first axis varies fastest within a stored chunk. Reads are in C order either way.
    pub fn fortran_order(self, fortran_order: bool) -> Self {
        Self { fortran_order, ..self }
    }

    /// Sets a chunk's whole list of v3 codecs, in place of the order, byte order, filters and compressor.
    pub fn codecs(self, codecs: impl IntoIterator<Item = Value>) -> Self {
        Self { codecs: Some(codecs.into_iter().collect()), ..self }
    }

    /// Sets how chunks are named.
    pub fn key_encoding(self, key_encoding: ChunkKeyEncoding) -> Self {
        Self { key_encoding: Some(key_encoding), ..self }
    }

    /// Names the axes; an empty name is none. In v2 they go in xarray's `_ARRAY_DIMENSIONS` attribute.
    pub fn dimension_names<S: Into<String>>(self, names: impl IntoIterator<Item = S>) -> Self {
        let names = names.into_iter().map(|name| Some(name.into()).filter(|name| !name.is_empty()));
        Self { dimension_names: Some(names.collect()), ..self }
    }

    /// Sets the attributes, which must serialise as a map.
    pub fn attributes(self, attributes: impl Serialize) -> Self {
        Self { attributes: Some(attributes_json(attributes)), ..self }
    }

    /// Sets the attributes to a JSON object, whose numbers stay as they are spelled.
    pub fn json_attributes(self, attributes: Json) -> Self {
        Self { attributes: Some(Ok(attributes)), ..self }
    }

    /// Sets whether a node that is already there is deleted, with all below it, instead of being an error.
    ///
    /// Other files in its folder stay. If one is in the way of the new node, or the node is reached
    /// through a symbolic link in the store, that is an error and nothing changes.
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// Stores the array's metadata, and that of any missing groups above it.
    pub fn create(self, location: impl Into<Location>) -> Result<Array> {
        self.create_at(location.into()).block_on()
    }

    pub(crate) async fn create_at(self, location: Location) -> Result<Array> {
        let site = location.open_to_create()?;
        let (format, overwrite) = (super::format_for(&site, self.format).await?, self.overwrite);
        let given = self.attributes.clone().transpose()?;
        let mut metadata = conforming(&self.metadata(format, site.config())?, site.config())?;
        if let Some(given) = given.filter(|it| non_finite_attributes(it).next().is_some()) {
            metadata = metadata.with_attributes(keep_non_finite(metadata.attributes(), &given))?;
        }
        Array::create(site, &metadata, overwrite).await
    }

    fn metadata(mut self, format: Format, config: &Config) -> Result<ArrayMetadata> {
        self.fold_subarray();
        let data_type = self.stored.data_type().clone();
        let fill = match self.fill.take() {
            Some(fill) => fill.resolve(&data_type)?,
            None if format == Format::V2 && self.dimension_names.is_some() => None,
            None => Some(FillValue::zero(&data_type)),
        };
        let is_sharded =
            self.shards.is_some() || (self.rectilinear.is_some() && self.chunks.is_some());
        let chunks = self.chunks.take().unwrap_or_else(|| self.usual_chunks());
        let filters: Vec<Value> = match self.filters.is_empty() {
            true => self.stored.object_codec()?.into_iter().collect(),
            false => std::mem::take(&mut self.filters),
        };
        let compressor = self.compressor.take().unwrap_or_else(|| Compressor::usual(format));
        let mut compression = compressor.to_chain(format, &filters, false)?;

        let mut builder = ArrayMetadataBuilder::new(format, &self.shape, data_type)
            .types(config.types.clone())
            .limits(config.limits)
            .fill_value(fill.clone())
            .key_encoding(self.key_encoding.unwrap_or(ChunkKeyEncoding::usual(format)))
            .chunk_shape(&chunks);
        if format == Format::V3 {
            let codecs = match self.codecs {
                Some(codecs) => codecs,
                None => {
                    let chain: Vec<Json> =
                        filters.into_iter().chain(compression).map(Json::from).collect();
                    let chain = V2Chain::new(&self.stored, fill.as_ref(), &chain)
                        .with_fortran_order(self.fortran_order);
                    Pipeline::from_v2(
                        &chain,
                        &chunks,
                        &config.codecs,
                        &config.limits,
                        &mut Report::default(),
                    )?
                    .to_v3()?
                }
            };
            builder =
                builder.codecs(if is_sharded { vec![sharding(&chunks, codecs)] } else { codecs });
            builder = builder.chunk_shape(self.shards.as_ref().unwrap_or(&chunks));
        } else {
            let counts =
                self.shards.map(|shards| chunks_per_shard(&shards, &chunks)).transpose()?;
            builder = self.codecs.into_iter().fold(builder, ArrayMetadataBuilder::codecs);
            builder = builder.stored_type(self.stored).fortran_order(self.fortran_order);
            builder = builder.filters(filters).compressor(compression.pop());
            builder = builder.chunks_per_shard(counts.as_deref());
        }
        builder = self.rectilinear.into_iter().fold(builder, ArrayMetadataBuilder::rectilinear);
        builder = self
            .attributes
            .transpose()?
            .into_iter()
            .fold(builder, ArrayMetadataBuilder::attributes);
        Ok(self
            .dimension_names
            .into_iter()
            .fold(builder, ArrayMetadataBuilder::dimension_names)
            .build()?)
    }

    fn fold_subarray(&mut self) {
        if self.chunks.is_none() && self.rectilinear.is_none() {
            self.chunks = Some(self.usual_chunks());
        }
        for length in std::mem::take(&mut self.subarray) {
            self.shape.push(length);
            self.chunks
                .iter_mut()
                .chain(&mut self.shards)
                .for_each(|shape| shape.push(length.max(1)));
            self.rectilinear.iter_mut().for_each(|axes| axes.push(vec![(length.max(1), 1)]));
            self.dimension_names.iter_mut().for_each(|names| names.push(None));
        }
    }

    /// The chunks that the array gets if none are set. The longest side is halved until a chunk is
    /// small enough, and in a shard, sides stay divisors.
    pub fn usual_chunks(&self) -> Vec<u64> {
        // An empty axis is there to be appended to.
        const ROOM_TO_GROW: u64 = 1024;
        let whole = self.shards.as_ref().unwrap_or(&self.shape);
        let mut shape: Vec<u64> =
            whole.iter().map(|&length| if length == 0 { ROOM_TO_GROW } else { length }).collect();
        let element = self
            .subarray
            .iter()
            .fold(self.stored.size().unwrap_or(32) as u64, |size, &n| size.saturating_mul(n));
        while shape.iter().fold(element, |bytes, &length| bytes.saturating_mul(length))
            > USUAL_CHUNK_BYTES
        {
            let can_halve = |length: &&mut u64| {
                **length > 1 && (self.shards.is_none() || length.is_multiple_of(2))
            };
            let Some(longest) =
                shape.iter_mut().rev().filter(can_halve).max_by_key(|length| **length)
            else {
                break;
            };
            *longest = longest.div_ceil(2);
        }
        shape
    }
}

/// The metadata of the sharding codec, with inner `chunks` of this shape that go through `codecs`.
pub fn sharding(chunks: &[u64], codecs: Vec<Value>) -> Value {
    json!({"name": "sharding_indexed", "configuration": {
        "chunk_shape": chunks,
        "codecs": codecs,
        "index_codecs": [{"name": "bytes", "configuration": {"endian": "little"}}, {"name": "crc32c"}],
    }})
}

fn chunks_per_shard(shards: &[u64], chunks: &[u64]) -> Result<Vec<u64>> {
    let count = |(shard, chunk): (&u64, &u64)| {
        (shard.checked_rem(*chunk) == Some(0)).then(|| shard / chunk)
    };
    let counts: Option<Vec<u64>> = shards.iter().zip(chunks).map(count).collect();
    let misfit = || {
        Error::usage(format_args!("chunks of {chunks:?} do not evenly divide shards of {shards:?}"))
    };
    counts.filter(|_| shards.len() == chunks.len()).ok_or_else(misfit)
}

impl Array {
    /// Starts a new array.
    pub fn builder(shape: &[u64], data_type: DataType) -> ArrayBuilder {
        ArrayBuilder::new(shape, data_type)
    }

    /// Creates an array with no chunks yet, and otherwise like this one. Anything in this one's
    /// metadata that deviates from the specification is written in its conforming form.
    pub fn create_like(&self, location: impl Into<Location>) -> Result<Self> {
        self.create_like_at(location.into()).block_on()
    }

    pub(crate) async fn create_like_at(&self, location: Location) -> Result<Self> {
        if self.metadata().with_nested_keys().is_some() {
            // The new array needs none of the chunks, so a fault in their keys is no obstacle.
            _ = self.sample_keys().await;
        }
        let mut metadata = conforming(self.metadata(), self.config())?;
        if self.deviations().any(|found| found.rule() == &VLEN_FIXED_LENGTH) {
            metadata = without_vlen(&metadata, self.config())?;
        }
        Self::create(location.open_to_create()?, &metadata, false).await
    }

    async fn create(site: Site, metadata: &ArrayMetadata, overwrite: bool) -> Result<Self> {
        let array = Node::unsaved(site.clone(), metadata.document().clone()).into_array()?;
        if let Some(found) = array.deviations().find(|it| it.rule() == &VLEN_FIXED_LENGTH) {
            return Err(Error::bad_argument(found.clone().into()));
        }
        site.insert(metadata.document(), overwrite).await?;
        Ok(array.into_saved())
    }
}

/// An array of fixed-length strings, with plain bytes in place of its `vlen-*` codec.
fn without_vlen(metadata: &ArrayMetadata, config: &Config) -> Result<ArrayMetadata> {
    let is_vlen = |codec: &Json| codec_id(&codec.to_value()).starts_with("vlen-");
    if let Codecs::V2(codecs) = metadata.codecs() {
        let filters = codecs.filters().iter().filter(|it| !is_vlen(it)).map(Json::to_value);
        let compressor = codecs.compressor().filter(|it| !is_vlen(it)).map(Json::to_value);
        let builder = metadata.to_builder().limits(config.limits);
        return Ok(builder.filters(filters).compressor(compressor).build()?);
    }
    let bytes = || json!({"name": "bytes", "configuration": {"endian": "little"}}).into();
    let document = metadata.document().with_codecs(&|codec| is_vlen(codec).then(bytes));
    let document = document.as_ref().unwrap_or(metadata.document());
    Ok(document.array(&config.types, &config.limits, &mut Report::default())?)
}
