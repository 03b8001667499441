//! What one array becomes, and how its chunks get there.

use std::sync::Arc;

use serde_json::json;
use zarr_array::array::conforming;
use zarr_array::create::checksum::{codec_id, is_checksum};
use zarr_array::{Array, Compressor, DataType, Error, ErrorKind, Format, Node, Result};
use zarr_conventions::{gdal, xarray};
use zarr_dtype::{ByteOrder, Kind, StoredType};
use zarr_fill::FillValue;
use zarr_meta::{ArrayMetadata, ArrayMetadataBuilder, ChunkKeyEncoding, NodeDocument};

use super::Copier;
use super::encoding::Encoding;
use super::layout::Layout;
use super::mapping::Mapping;
use super::method::{Method, splits_chunks};
use super::recode::{Recoding, json_strings};
use super::source::SourceArray;
use super::stored::StoredCells;
use crate::convert;
use crate::convert::ome::Level;
use crate::convert::{keep_non_finite, masks, nodata};

/// An array's copy, not yet in any store.
#[derive(Debug)]
pub(super) struct ArrayCopy {
    pub(super) source: Array,
    pub(super) stored: StoredCells,
    /// Unless it exists, it stands at the source's place, only to be asked about its layout.
    pub(super) target: Array,
    pub(super) mapping: Mapping,
    pub(super) recoding: Option<Arc<Recoding>>,
    pub(super) method: Method,
    /// Whether chunks that are missing from the source must be stored, to keep their values.
    pub(super) fills_gaps: bool,
    /// Whether the caller's own choice of compressor may change values.
    pub(super) is_lossy: bool,
    pub(super) warnings: Vec<String>,
}

impl ArrayCopy {
    /// The copy of `array`, which is open as `source`. `is_variable` says whether xarray could open
    /// it as part of a dataset.
    pub(super) fn new(
        source: Array,
        array: &SourceArray,
        copier: &Copier,
        format: Format,
        is_variable: bool,
    ) -> Result<Self> {
        let (source, unknown) = match without_stand_ins(&source, copier) {
            Ok(source) => (source, None),
            Err(error) => (source, Some(error)),
        };
        let target = match (source.data_type().kind(), format) {
            (Kind::Json, Format::V3) if unknown.is_none() => as_strings(&source)?,
            _ => source.clone(),
        };
        let is_json = source.data_type() != target.data_type();
        let mut copy = Self {
            source,
            stored: array.snapshot.stored.clone(),
            target,
            mapping: array.mapping(),
            recoding: is_json.then(|| Recoding::JsonStrings.into()),
            method: Method::Bytes,
            fills_gaps: false,
            is_lossy: false,
            warnings: Vec::new(),
        };
        let layout = Layout::choose(&copy.target, array, copier, format)?;
        let old = Layout::of(&copy.source);
        let is_unchanged = format == copy.source.node().format()
            && (&layout.chunks, &layout.shards) == (&old.chunks, &old.shards)
            && (layout.keeps_grid || format == Format::V2)
            && copy.takes_whole_cells()
            && copier.compressor.is_none()
            && !copier.is_import
            && !has_misfit_codec(&copy.source)
            && !(copier.reencode && copy.would_lose_checksum()?);
        if let Some(error) = unknown {
            copy.target = beside(&copy.source, as_part(&copy.target, array)?)?;
            return copy.undecoded(&error, is_unchanged && !copier.reencode);
        }
        let metadata = match is_unchanged {
            true => conforming(copy.source.metadata(), copy.source.config())?,
            false => copy.convert(array, copier, format, &layout, is_variable)?,
        };
        let attributes =
            keep_non_finite(metadata.attributes(), copy.source.metadata().attributes());
        let document = match &attributes == metadata.attributes() {
            true => metadata.document().clone(),
            false => metadata.document().with_attributes(attributes)?,
        };
        copy.target = beside(&copy.source, document)?;
        if array.cut.is_some() || !array.edits.is_empty() {
            copy.target = beside(&copy.source, as_part(&copy.target, array)?)?;
        }
        if gdal::is_raster(copy.source.metadata()) {
            let document = nodata::carry_over(copy.source.metadata(), &copy.target)?;
            copy.target = beside(&copy.source, document)?;
        }
        copy.fills_gaps = copy.has_gaps_to_fill(&copy.target);
        if copy.fills_gaps {
            copy.stored.check_gaps_can_be_filled(&copy.source)?;
        }
        if copier.reencode && copy.method != Method::Values {
            copy.reencode()?;
        }
        Ok(copy)
    }

    /// The bytes that an element takes in memory on its way.
    pub(super) fn element_size(&self) -> u64 {
        let recoded = self.recoding.as_deref().map_or(0, Recoding::added_size);
        self.stored.element_size(&self.source) + recoded
    }

    /// Whether each cell of the copy, under the source's grid, is one of the source's.
    fn takes_whole_cells(&self) -> bool {
        let (shape, cell) = (self.source.shape(), self.source.metadata().grid().regular_shape());
        self.mapping.is_whole(shape)
            || cell
                .is_some_and(|cell| self.mapping.aligns(cell) && !self.mapping.splits(cell, shape))
    }

    /// Some readers leave an absent chunk undefined under a `null` fill value, so there the zeros are
    /// stored too, unless that would cost out of all proportion.
    fn has_gaps_to_fill(&self, target: &Array) -> bool {
        let source = &self.source;
        let becomes_null =
            source.metadata().fill_value().is_some() && target.metadata().fill_value().is_none();
        source.data_type() == target.data_type() && source.fill_value() != target.fill_value()
            || becomes_null && !self.stored.is_vastly_sparse(source)
    }

    /// This copy as its image's new version of OME-Zarr asks, if the array is such a `level`.
    pub(super) fn into_level(mut self, level: Option<&Level>, is_variable: bool) -> Result<Self> {
        let Some(level) = level else { return Ok(self) };
        let mut document = level.adapt(self.target.node().document())?;
        // OME-Zarr 0.4 needs no names, and with them xarray would mask the fill value.
        if document.format() == Format::V2 && !is_variable {
            document = document
                .with_attributes(document.attributes().without_member("_ARRAY_DIMENSIONS"))?;
        }
        self.target = beside(&self.source, document)?;
        Ok(self)
    }

    /// The copy of an array that does not open because of `error`. Even its metadata stays as it
    /// is, since what one codec's settings mean may depend on the codecs before it.
    fn undecoded(mut self, error: &Error, keeps_bytes: bool) -> Result<Self> {
        if !keeps_bytes {
            let message = format!(
                "{error}; so the array can be copied only as it is, in the same format, chunks, \
                 shards and codecs, and without --reencode"
            );
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        self.warnings.push(format!("chunks are copied without being decoded, because of {error}"));
        Ok(self)
    }

    fn reencode(&mut self) -> Result<()> {
        let lossy = Encoding::of(&self.source)?.lossy_codecs(&self.source).join(" and ");
        let why = match encodes(&self.target) {
            true => (!lossy.is_empty()).then(|| format!("{lossy} could change values again")),
            false => Some("one of their codecs is only read".into()),
        };
        self.warnings.extend(why.iter().map(|why| format!("chunks keep their bytes, since {why}")));
        self.method = match (self.method, why.is_none()) {
            (Method::Bytes, true) => Method::Reencode,
            (Method::Bytes, false) => Method::CheckedBytes,
            (_, true) => Method::Values,
            (method, false) => method,
        };
        Ok(())
    }

    /// Takes the first that will do of the source's codecs, and those without its filters.
    fn convert(
        &mut self,
        array: &SourceArray,
        copier: &Copier,
        format: Format,
        layout: &Layout,
        is_variable: bool,
    ) -> Result<ArrayMetadata> {
        let model = &self.target.clone();
        let builder = self.builder(model, array, format, is_variable)?;
        let builder = match layout.keeps_grid {
            true => builder.grid(model.metadata().grid()),
            false => builder.chunk_shape(layout.cells()),
        };
        let had_checksum = self.source_has_checksum()?;
        let build = |encoding: Encoding, compressor: Option<&Compressor>| {
            let encoding = compressor.into_iter().try_fold(encoding, |old, new| {
                old.recompressed(new, model, &layout.chunks, format, had_checksum)
            })?;
            let metadata = encoding.apply(builder.clone(), format, model, layout)?.build()?;
            beside(model, conforming(&metadata, model.config())?.document().clone())
        };

        let method = |target: &Array| {
            let gains_checksum =
                !had_checksum && Encoding::of(target).is_ok_and(|new| new.has_checksum());
            let least = Method::between(&self.source, target, &self.mapping)
                .filling_gaps(self.has_gaps_to_fill(target), target);
            if gains_checksum { Method::Values } else { least }
        };

        let own = Encoding::of(model)?.stating_checksum(format, had_checksum);
        let usual = Compressor::usual(format);
        let asked = copier.compressor.as_ref().or(copier.is_import.then_some(&usual));
        let lossy = own.lossy_codecs(model);
        let faithful = build(own.clone(), asked).ok().filter(|target| !has_misfit_codec(target));
        let is_expressible = faithful.as_ref().is_some_and(encodes);
        let faithful = faithful.filter(|target| {
            let keeps_bytes =
                method(target) != Method::Values && !splits_chunks(&self.source, &self.mapping);
            let is_exact = lossy.is_empty() && encodes(target)
                || keeps_bytes && !self.has_gaps_to_fill(target);
            is_exact && !copier.is_import
        });
        let target = match faithful {
            Some(target) => target,
            None => {
                // Without the caller's compressor first, so that it is blamed only for its own faults.
                build(Encoding::plain(model, Vec::new())?, None)?;
                build(own.without_filters(model, format)?, asked).map_err(|error| match asked {
                    Some(_) => Error::usage(error),
                    None => error,
                })?
            }
        };

        let new = Encoding::of(&target)?;
        self.method = if copier.is_import { Method::Values } else { method(&target) };
        if self.method == Method::Values {
            target.first_pipeline().check_encodes()?;
        }
        self.is_lossy = self.method == Method::Values && !new.lossy_codecs(&target).is_empty();
        let is_dropped = |id: &&str| {
            !["bytes", "transpose"].contains(id)
                && new.codecs().iter().all(|it| codec_id(it) != *id)
        };
        // A checksum codec goes only where the caller says so, or another checksum takes its place.
        let filters = own.filters().filter(|codec| !is_checksum(codec));
        let dropped: Vec<_> = filters.map(codec_id).filter(is_dropped).collect();
        if !dropped.is_empty() {
            let why = match is_expressible {
                true => "so that no value changes as chunks are encoded again",
                false => "for which the new format, layout or compressor has no place",
            };
            self.warnings
                .push(format!("the copy is stored without {}, {why}", dropped.join(" and ")));
        }
        let was_as_rare = matches!(own, Encoding::V2(_)) && own.codecs().iter().any(is_checksum);
        if format == Format::V2 && new.codecs().iter().any(is_checksum) && !was_as_rare {
            let warning = "the checksum is kept in a codec that tensorstore, zarrita and GDAL lack \
                           in version 2; for them, choose zstd, or add :nochecksum to the compressor";
            self.warnings.push(warning.into());
        }
        Ok(target.metadata().clone())
    }

    /// Whether the source's chunks have a checksum that its own codecs would not store again, as
    /// after a migration from version 2.
    fn would_lose_checksum(&self) -> Result<bool> {
        Ok(self.source.node().format() == Format::V3
            && !Encoding::of(&self.source)?.has_checksum()
            && self.source_has_checksum()?)
    }

    /// Whether the source's chunks have a checksum.
    fn source_has_checksum(&self) -> Result<bool> {
        let (source, encoding) = (&self.source, Encoding::of(&self.source)?);
        if encoding.has_checksum() || !convert::zstd::stores_frames(source, encoding.codecs()) {
            return Ok(encoding.has_checksum());
        }
        for cell in self.stored.samples(source) {
            if let Some(has_checksum) = convert::zstd::frame_has_checksum(source, &cell)? {
                return Ok(has_checksum);
            }
        }
        // As for the chunks that would be written to it here.
        Ok(source.node().format() != Format::V3)
    }

    /// All of the copy's metadata but its grid and codecs.
    fn builder(
        &mut self,
        model: &Array,
        array: &SourceArray,
        format: Format,
        is_variable: bool,
    ) -> Result<ArrayMetadataBuilder> {
        let (metadata, config) = (model.metadata(), model.config());
        let same = metadata.to_builder().types(config.types().clone()).limits(*config.limits());
        let builder = match (metadata.format(), format) {
            (old, new) if old == new => return Ok(same),
            (_, Format::V3) => {
                model.data_type().to_v3()?;
                self.with_nodata(convert::v3_builder(model), array)?
            }
            (Format::V3, _) => {
                StoredType::new(model.data_type().clone(), ByteOrder::Little).to_v2()?;
                self.v2_conventions(same.format(format), is_variable)
            }
            _ => same.format(format),
        };
        Ok(builder.key_encoding(ChunkKeyEncoding::usual(format)))
    }

    /// Version 3 needs a fill value, and GDAL masks it.
    fn with_nodata(
        &mut self,
        builder: ArrayMetadataBuilder,
        array: &SourceArray,
    ) -> Result<ArrayMetadataBuilder> {
        let metadata = self.source.metadata();
        let Some(spare) = &array.spare_nodata else {
            if nodata::is_lacking(metadata) {
                let message = "the raster has no nodata value, but version 3 needs a fill value, \
                               which GDAL masks, and none was found that no pixel has; keep it in \
                               version 2, or name one to mask, as in `zarrkit attrs STORE --node \
                               PATH --set _FillValue=255`";
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
            if nodata::is_lacking_on_map(metadata) {
                let warning = "GDAL will take 0 for nodata, since version 3 needs a fill value";
                self.warnings.push(warning.into());
            }
            return Ok(builder);
        };
        if xarray::declared_mask(metadata).is_none() {
            self.warnings.push(format!(
                "GDAL will take {} for nodata, since version 3 needs a fill value; that hides no number",
                spare.to_v3()?
            ));
        }
        Ok(builder.fill_value(spare.clone()))
    }

    /// In version 2, names are all or nothing, and xarray masks the elements that equal the fill value.
    fn v2_conventions(
        &mut self,
        mut builder: ArrayMetadataBuilder,
        is_variable: bool,
    ) -> ArrayMetadataBuilder {
        let metadata = self.source.metadata();
        let names = metadata.dimension_names().unwrap_or_default();
        if names.iter().any(Option::is_none) && names.iter().any(Option::is_some) {
            self.warnings
                .push("version 2 cannot name only some dimensions, so none has a name".into());
            builder = builder.dimension_names(names.iter().map(|_| None::<String>));
        }
        if is_variable && metadata.shape().is_empty() {
            builder = builder.dimension_names(Vec::<Option<String>>::new());
        }
        if !is_variable && !gdal::is_raster(metadata) {
            return builder;
        }
        let is_sparse = self.stored.is_vastly_sparse(&self.source);
        masks::in_v2(metadata, is_sparse, builder, &mut self.warnings)
    }
}

/// An array that is never saved, to learn what `document` means.
fn beside(array: &Array, document: NodeDocument) -> Result<Array> {
    Node::unsaved(array.node().site().clone(), document).into_array()
}

/// `array` with another shape, in its own place.
pub(super) fn resized(array: &Array, shape: &[u64]) -> Result<Array> {
    beside(array, array.metadata().with_shape(shape)?.document().clone())
}

/// The documents of a `copy` of all of `array`, with the shape and attributes of the part that is taken.
fn as_part(copy: &Array, array: &SourceArray) -> Result<NodeDocument> {
    let mut metadata = copy.metadata().clone();
    if let Some(cut) = &array.cut {
        metadata = metadata.with_shape(&cut.shape())?;
    }
    if !array.edits.is_empty() {
        metadata =
            metadata.with_attributes(metadata.attributes().with_members(array.edits.clone()))?;
    }
    Ok(metadata.document().clone())
}

/// Whether its chunks are such that no conforming metadata describes them.
fn has_misfit_codec(array: &Array) -> bool {
    array.deviations().any(|found| found.rule() == &zarr_codecs::rules::VLEN_FIXED_LENGTH)
}

/// `array` under the caller's own codecs, if they are enough.
fn without_stand_ins(array: &Array, copier: &Copier) -> Result<Array> {
    let config = array.config().clone().with_codecs(copier.source.config().codecs().clone());
    array.node().clone().with_config(config.clone()).into_array()?;
    // Unlike the one just opened, this keeps what has been learnt from the store.
    Ok(array.with_config(config))
}

fn encodes(array: &Array) -> bool {
    array.first_pipeline().check_encodes().is_ok()
}

/// An array of JSON values as one of strings, which version 3 has, if that is all that it holds.
fn as_strings(source: &Array) -> Result<Array> {
    source.for_each_block(|block| json_strings(block.elements()).map(drop))?;
    let metadata = source.metadata();
    let fill =
        metadata.fill_value().and_then(|fill| serde_json::from_slice::<String>(fill.bytes()).ok());
    let fill = fill.map(|text| FillValue::new(DataType::STRING, text.as_bytes())).transpose()?;
    let plain = Encoding::of(source)?.without_filters(source, Format::V3)?;
    let compressor = plain.codecs().get(1).cloned();
    let builder = ArrayMetadataBuilder::new(Format::V2, source.shape(), DataType::STRING)
        .grid(metadata.grid())
        .fill_value(fill)
        .filters([json!({"id": "vlen-utf8"})])
        .compressor(compressor)
        .attributes(metadata.attributes().clone());
    beside(source, builder.build()?.document().clone())
}
