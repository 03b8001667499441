//! Array metadata, in any format.

use zarr_dtype::DataType;
use zarr_fill::FillValue;
use zarr_json::{Diagnostic, Json, Report, Result};

use crate::{
    ChunkGrid, ChunkKeyEncoding, Codecs, Format, NodeDocument, NodePath, Separator,
    dimensions::{self, Names},
    grid::{checked_product, regular_to_draft},
    members::to_json,
    rules,
};

/// The metadata of an array, all of which is understood apart from its codecs.
///
/// [`NodeDocument::array`] decodes it, and [`ArrayMetadataBuilder`](crate::ArrayMetadataBuilder) makes it.
#[derive(Clone, Debug)]
pub struct ArrayMetadata {
    pub(crate) document: NodeDocument,
    pub(crate) shape: Vec<u64>,
    pub(crate) data_type: DataType,
    pub(crate) fill_value: Option<FillValue>,
    pub(crate) grid: ChunkGrid,
    pub(crate) key_encoding: ChunkKeyEncoding,
    pub(crate) codecs: Codecs,
    pub(crate) dimension_names: Option<Names>,
}

impl ArrayMetadata {
    /// The format version.
    pub fn format(&self) -> Format {
        self.document.format()
    }

    /// The documents that this is a view of.
    pub fn document(&self) -> &NodeDocument {
        &self.document
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// The number of elements; `None` if that overflows.
    pub fn element_count(&self) -> Option<u64> {
        checked_product(&self.shape)
    }

    /// The type of each element.
    pub fn data_type(&self) -> &DataType {
        &self.data_type
    }

    /// The value of elements that were never written; `None` for version 2's `null`.
    pub fn fill_value(&self) -> Option<&FillValue> {
        self.fill_value.as_ref()
    }

    /// The grid of stored chunks.
    pub fn grid(&self) -> &ChunkGrid {
        &self.grid
    }

    /// How chunks are encoded.
    pub fn codecs(&self) -> &Codecs {
        &self.codecs
    }

    /// How chunks are named.
    pub fn key_encoding(&self) -> ChunkKeyEncoding {
        self.key_encoding
    }

    /// A name or `None` for each axis, if the array has names. Before version 3 they come from
    /// xarray's `_ARRAY_DIMENSIONS` attribute.
    pub fn dimension_names(&self) -> Option<&[Option<String>]> {
        self.dimension_names.as_deref()
    }

    /// See [`NodeDocument::attributes`].
    pub fn attributes(&self) -> &Json {
        self.document.attributes()
    }

    /// Appends the key of `cell` to `key`, which usually holds the [`Format::chunk_prefix`].
    pub fn write_chunk_key(&self, cell: &[u64], key: &mut String) {
        self.key_encoding.write(cell, key);
    }

    /// The cell that `key` names, without its [`Format::chunk_prefix`]. It may lie outside the
    /// array, as a chunk left behind by shrinking does.
    pub fn parse_chunk_key(&self, key: &str) -> Option<Vec<u64>> {
        self.key_encoding.parse(key, self.shape.len())
    }

    /// The cell within the array that `key` names under another encoding than the array's own, and
    /// that encoding.
    pub fn parse_misnamed_key(&self, key: &str) -> Option<(ChunkKeyEncoding, Vec<u64>)> {
        let is_inside = |cell: &Vec<u64>| {
            cell.iter().zip(self.grid.cell_counts()).all(|(at, count)| at < count)
        };
        let parse = |other: ChunkKeyEncoding| {
            Some((other, other.parse(key, self.shape.len()).filter(is_inside)?))
        };
        self.key_encoding.others().find_map(parse).filter(|_| self.parse_chunk_key(key).is_none())
    }

    /// This array with `/` as its separator, if it is in version 2, states none, and has keys that
    /// would differ. Before 2.8, zarr-python nested keys without saying so.
    pub fn with_nested_keys(&self) -> Option<Self> {
        const MEMBER: &str = "dimension_separator";
        let json = self.document.json();
        let is_unstated = json.get(MEMBER).is_none_or(|separator| separator.is_null());
        (self.format() == Format::V2 && is_unstated && self.shape.len() > 1).then(|| Self {
            document: self.document.with_json(json.with_member(MEMBER, to_json("/"))),
            key_encoding: ChunkKeyEncoding::V2(Separator::Slash),
            ..self.clone()
        })
    }

    /// This array with other lengths. No chunk moves: a rectilinear axis that is too short gains
    /// chunks like its last.
    pub fn with_shape(&self, shape: &[u64]) -> Result<Self> {
        let json = self.document.json();
        if shape.len() != self.shape.len() {
            let (old, new) = (self.shape.len(), shape.len());
            let message = format!("the array has {old} dimensions, but the new shape has {new}");
            return Err(Diagnostic::new(&rules::SHAPE, message).in_key(json.key()).into());
        }
        let grid = self.grid.resized(shape).map_err(|error| error.in_key(json.key()))?;
        // The grid is written again because it may have grown, or had a length of 0 on an empty axis.
        let (name, stored_grid) = match (self.format(), self.inner_chunk_shape()) {
            (Format::V2, Some(chunks)) => ("chunks", to_json(chunks)),
            (Format::Draft, Some(chunks)) => {
                ("chunk_grid", regular_to_draft(&chunks, self.key_encoding.separator()).into())
            }
            _ => ("chunk_grid", grid.to_v3().into()),
        };
        let regridded = json.get(name).as_ref() != Some(&stored_grid);
        let changes = [("shape", Some(to_json(shape)))].into_iter();
        let json = json.with_members(changes.chain(regridded.then_some((name, Some(stored_grid)))));
        Ok(Self {
            document: self.document.with_json(json),
            shape: shape.to_vec(),
            grid,
            ..self.clone()
        })
    }

    /// See [`NodeDocument::with_attributes`].
    pub fn with_attributes(&self, attributes: impl Into<Json>) -> Result<Self> {
        let mut array =
            Self { document: self.document.with_attributes(attributes)?, ..self.clone() };
        if self.format() != Format::V3 {
            let (rank, report) = (self.shape.len(), &mut Report::default());
            array.dimension_names = dimensions::from_attributes(array.attributes(), rank, report);
        }
        Ok(array)
    }

    /// See [`NodeDocument::documents`].
    pub fn documents(&self, path: &NodePath) -> Vec<(String, Vec<u8>)> {
        self.document.documents(path)
    }

    /// The regular chunk shape that the document states: for draft shards, that of the chunks within.
    pub(crate) fn inner_chunk_shape(&self) -> Option<Vec<u64>> {
        let mut lengths = self.grid.regular_shape()?.to_vec();
        if let Codecs::V2(codecs) = &self.codecs {
            let counts = codecs.chunks_per_shard().unwrap_or_default();
            lengths.iter_mut().zip(counts).for_each(|(length, count)| *length /= count);
        }
        Some(lengths)
    }
}
