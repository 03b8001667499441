//! Composes the metadata of a new array.

use serde_json::Value;
use zarr_dtype::{DataType, StoredType, Types};
use zarr_fill::FillValue;
use zarr_json::{Json, Limits, Result};

use crate::{
    ChunkGrid, ChunkKeyEncoding, Format, Separator,
    dimensions::{self, Names},
    grid, members, rectilinear,
};

/// Composes the metadata of a new array, in conforming form.
///
/// By default the array is one uncompressed little-endian chunk, filled with zeros. A setting that
/// the format lacks is an error from [`build`](Self::build). Codecs are written as they are given.
///
/// ```
/// use serde_json::json;
/// use zarr_dtype::DataType;
/// use zarr_meta::{ArrayMetadataBuilder, Format};
///
/// let array = ArrayMetadataBuilder::new(Format::V2, &[365, 180], DataType::INT16)
///     .chunk_shape(&[30, 180])
///     .compressor(Some(json!({"id": "zlib", "level": 1})))
///     .dimension_names([Some("day"), Some("lat")])
///     .build()?;
/// assert_eq!(array.attributes().to_value(), json!({"_ARRAY_DIMENSIONS": ["day", "lat"]}));
/// # Ok::<(), zarr_json::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ArrayMetadataBuilder {
    pub(crate) format: Format,
    pub(crate) shape: Vec<u64>,
    pub(crate) data_type: DataType,
    pub(crate) chunks: Chunks,
    pub(crate) fill_value: Option<FillValue>,
    pub(crate) key_encoding: ChunkKeyEncoding,
    pub(crate) dimension_names: Option<Names>,
    pub(crate) codecs: Option<Vec<Json>>,
    /// Version 3 members with `"must_understand": false`, carried over from another array.
    pub(crate) ignorable: Vec<(String, Json)>,
    pub(crate) stored_type: Option<StoredType>,
    pub(crate) fortran_order: bool,
    pub(crate) filters: Option<Vec<Json>>,
    pub(crate) compressor: Option<Json>,
    pub(crate) chunks_per_shard: Option<Vec<u64>>,
    pub(crate) attributes: Json,
    pub(crate) subarray: Vec<u64>,
    pub(crate) types: Types,
    pub(crate) limits: Limits,
}

#[derive(Clone, Debug)]
pub(crate) enum Chunks {
    Regular(Vec<u64>),
    /// The JSON of each axis.
    Rectilinear(Vec<Value>),
}

impl Chunks {
    pub(crate) fn to_v3(&self) -> Value {
        match self {
            Self::Regular(lengths) => grid::regular_to_v3(lengths),
            Self::Rectilinear(axes) => rectilinear::to_v3(axes.clone()),
        }
    }
}

impl ArrayMetadataBuilder {
    /// Starts an array.
    pub fn new(format: Format, shape: &[u64], data_type: DataType) -> Self {
        Self {
            format,
            shape: shape.to_vec(),
            chunks: Chunks::Regular(shape.iter().map(|&length| length.max(1)).collect()),
            fill_value: Some(FillValue::zero(&data_type)),
            data_type,
            key_encoding: ChunkKeyEncoding::usual(format),
            dimension_names: None,
            codecs: None,
            ignorable: Vec::new(),
            stored_type: None,
            fortran_order: false,
            filters: None,
            compressor: None,
            chunks_per_shard: None,
            attributes: members::empty_object(),
            subarray: Vec::new(),
            types: Types::default(),
            limits: Limits::default(),
        }
    }

    /// Changes the format, and forgets the settings that belong only to the old one.
    ///
    /// Into or out of version 3, that is all the codecs. Version 2's chunk keys are kept in version
    /// 3, where its `_ARRAY_DIMENSIONS` attribute gives way to dimension names.
    pub fn format(mut self, format: Format) -> Self {
        if format == self.format {
            return self;
        }
        if format == Format::V3 {
            (self.stored_type, self.filters, self.compressor) = (None, None, None);
            self.fortran_order = false;
            if self.dimension_names.is_some()
                && self.attributes.get(dimensions::ATTRIBUTE).is_some()
            {
                self.attributes = self.attributes.without_member(dimensions::ATTRIBUTE);
            }
        }
        if !self.key_encoding.exists_in(format) {
            self.key_encoding = ChunkKeyEncoding::usual(format);
        }
        Self { format, codecs: None, ignorable: Vec::new(), chunks_per_shard: None, ..self }
    }

    /// Uses a regular grid of chunks of this shape.
    pub fn chunk_shape(self, lengths: &[u64]) -> Self {
        Self { chunks: Chunks::Regular(lengths.to_vec()), ..self }
    }

    /// Uses a rectilinear grid, with runs of `(edge length, count)` along each axis. Version 3 only.
    pub fn rectilinear<A: IntoIterator<Item = (u64, u64)>>(
        self,
        axes: impl IntoIterator<Item = A>,
    ) -> Self {
        let run = |(edge, count)| rectilinear::run_to_json(edge, count);
        let axes = axes.into_iter().map(|runs| runs.into_iter().map(run).collect());
        Self { chunks: Chunks::Rectilinear(axes.collect()), ..self }
    }

    /// Uses the chunk lengths of another array's grid.
    pub fn grid(self, grid: &ChunkGrid) -> Self {
        let chunks = match grid.edges() {
            grid::Edges::Regular(lengths) => Chunks::Regular(lengths.clone()),
            grid::Edges::Rectilinear(axes) => {
                Chunks::Rectilinear(axes.iter().map(|axis| axis.to_json()).collect())
            }
        };
        Self { chunks, ..self }
    }

    /// Makes each element an array of this shape, as NumPy's sub-array types do. No format has such
    /// a type, so these axes are added to the shape, unnamed and never split between chunks.
    pub fn subarray(self, shape: &[u64]) -> Self {
        Self { subarray: shape.to_vec(), ..self }
    }

    /// Sets the fill value. `None` is version 2's `null`, which version 3 writes as zero.
    pub fn fill_value(self, fill_value: impl Into<Option<FillValue>>) -> Self {
        Self { fill_value: fill_value.into(), ..self }
    }

    /// Sets how chunks are named.
    pub fn key_encoding(self, key_encoding: ChunkKeyEncoding) -> Self {
        Self { key_encoding, ..self }
    }

    /// Sets the separator in chunk keys.
    pub fn separator(self, separator: Separator) -> Self {
        Self { key_encoding: self.key_encoding.with_separator(separator), ..self }
    }

    /// Names the dimensions. Before version 3, either all have names or none does.
    pub fn dimension_names<S: Into<String>>(
        self,
        names: impl IntoIterator<Item = Option<S>>,
    ) -> Self {
        let names = names.into_iter().map(|name| name.map(Into::into));
        Self { dimension_names: Some(names.collect()), ..self }
    }

    /// Sets the attributes, which are written as by [`Json::to_conforming`].
    pub fn attributes(self, attributes: impl Into<Json>) -> Self {
        Self { attributes: attributes.into(), ..self }
    }

    /// Sets the whole list of codecs. Version 3 only.
    pub fn codecs(self, codecs: impl IntoIterator<Item = Value>) -> Self {
        Self { codecs: Some(codecs.into_iter().map(Json::from).collect()), ..self }
    }

    /// Sets the byte order and padding of the data type. Version 2 and the draft only.
    pub fn stored_type(self, stored_type: StoredType) -> Self {
        Self { stored_type: Some(stored_type), ..self }
    }

    /// Makes the first axis vary fastest within a chunk. Version 2 and the draft only.
    pub fn fortran_order(self, fortran_order: bool) -> Self {
        Self { fortran_order, ..self }
    }

    /// Sets the filters, in place of the object codec that a variable-length type has by default.
    /// Version 2 and the draft only.
    pub fn filters(self, filters: impl IntoIterator<Item = Value>) -> Self {
        Self { filters: Some(filters.into_iter().map(Json::from).collect()), ..self }
    }

    /// Sets the compressor, as `{"id": ..}`. Version 2 and the draft only.
    pub fn compressor(self, compressor: Option<Value>) -> Self {
        Self { compressor: compressor.map(Json::from), ..self }
    }

    /// Stores this many chunks along each axis in one shard. The draft only.
    pub fn chunks_per_shard(self, counts: Option<&[u64]>) -> Self {
        Self { chunks_per_shard: counts.map(<[_]>::to_vec), ..self }
    }

    /// Makes the caller's own data types known.
    pub fn types(self, types: Types) -> Self {
        Self { types, ..self }
    }

    /// Sets the limits that the array must be within.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    pub(crate) fn regular_chunk_shape(&self) -> Result<&[u64]> {
        match &self.chunks {
            Chunks::Regular(lengths) => Ok(lengths),
            Chunks::Rectilinear(_) => Err(self.format.lacks("a rectilinear grid")),
        }
    }
}
