//! From a builder's settings to an array's documents, and back.

use serde_json::json;
use zarr_fill::FillValue;
use zarr_json::{Diagnostic, Json, Report, Result};

use crate::{
    ArrayMetadata, ArrayMetadataBuilder, Codecs, Format, NodeDocument, NodeKind,
    builder::Chunks,
    dimensions, draft,
    members::{self, to_json},
    node::require_attributes,
    rules, v2, v3,
};

impl ArrayMetadataBuilder {
    /// Writes the documents, and checks them as a reader would.
    pub fn build(mut self) -> Result<ArrayMetadata> {
        self.check_settings()?;
        self.fold_subarray();
        let json = match self.format {
            Format::V2 => v2::encode_array(&self),
            Format::V3 => v3::encode_array(&self),
            Format::Draft => draft::encode_array(&self),
        }?;
        let mut document =
            NodeDocument::composed(self.format, NodeKind::Array, json.to_conforming());
        let attributes = self.stored_attributes()?;
        if &attributes != document.attributes() {
            document = document.with_attributes(attributes)?;
        }
        let array = document.array(&self.types, &self.limits, &mut Report::default())?;
        if array.data_type != self.data_type {
            let (wanted, stored) = (&self.data_type, &array.data_type);
            return Err(self
                .format
                .lacks(format_args!("{wanted} with these settings: it would read as {stored}")));
        }
        Ok(array)
    }

    fn check_settings(&self) -> Result<()> {
        let (v3, draft) = (self.format == Format::V3, self.format == Format::Draft);
        let misfits = [
            (!v3 && self.codecs.is_some(), "a list of codecs"),
            (v3 && self.stored_type.is_some(), "a byte order other than through codecs"),
            (v3 && self.fortran_order, "Fortran order other than through codecs"),
            (v3 && self.filters.is_some(), "filters other than as codecs"),
            (v3 && self.compressor.is_some(), "a compressor other than as a codec"),
            (!draft && self.chunks_per_shard.is_some(), "the sharding transformer"),
            (!self.key_encoding.exists_in(self.format), "this chunk key encoding"),
        ];
        if let Some((_, feature)) = misfits.iter().find(|(applies, _)| *applies) {
            return Err(self.format.lacks(feature));
        }
        match self.fill_value.as_ref().map(FillValue::data_type) {
            Some(found) if *found != self.data_type => {
                let message =
                    format!("the fill_value is {found}, but the array is {}", self.data_type);
                Err(Diagnostic::new(&zarr_json::rules::WRONG_TYPE, message).into())
            }
            _ => Ok(()),
        }
    }

    fn fold_subarray(&mut self) {
        for &length in &self.subarray {
            self.shape.push(length);
            match &mut self.chunks {
                Chunks::Regular(lengths) => lengths.push(length),
                Chunks::Rectilinear(axes) => axes.push(length.max(1).into()),
            }
            self.dimension_names.iter_mut().for_each(|names| names.push(None));
            self.chunks_per_shard.iter_mut().for_each(|counts| counts.push(1));
        }
        // A chunk as long as an empty axis is what callers ask for, but 0 is no chunk length.
        if let Chunks::Regular(lengths) = &mut self.chunks {
            for (chunk, _) in lengths.iter_mut().zip(&self.shape).filter(|(_, axis)| **axis == 0) {
                *chunk = (*chunk).max(1);
            }
        }
    }

    /// The attributes, with the dimension names among them before version 3.
    fn stored_attributes(&self) -> Result<Json> {
        let attributes = require_attributes(self.attributes.to_conforming())?;
        let names = match &self.dimension_names {
            Some(names) if self.format != Format::V3 => names,
            _ => return Ok(attributes),
        };
        let json = to_json(names.clone());
        members::per_axis(&json, Some(self.shape.len()), &rules::DIMENSION_NAMES)?;
        if names.iter().all(Option::is_some) {
            Ok(attributes.with_member(dimensions::ATTRIBUTE, json))
        } else if names.iter().all(Option::is_none) {
            Ok(attributes.without_member(dimensions::ATTRIBUTE))
        } else {
            Err(self.format.lacks("names for only some dimensions"))
        }
    }
}

impl ArrayMetadata {
    /// A builder for the same array, which writes it without its deviations.
    ///
    /// Codecs are carried over as they are spelled. Replace them with conforming ones from
    /// `zarr-codecs` to be rid of deviations in their settings too. The builder starts with the
    /// default [`types`](ArrayMetadataBuilder::types) and [`limits`](ArrayMetadataBuilder::limits).
    pub fn to_builder(&self) -> ArrayMetadataBuilder {
        let mut builder = ArrayMetadataBuilder {
            fill_value: self.fill_value.clone(),
            key_encoding: self.key_encoding,
            dimension_names: self.dimension_names.clone(),
            attributes: self.attributes().clone(),
            ..ArrayMetadataBuilder::new(self.format(), &self.shape, self.data_type.clone())
        };
        match &self.codecs {
            Codecs::V3(list) => {
                let in_full = |codec: Json| match codec.as_str() {
                    Some(name) => json!({"name": name}).into(),
                    None => codec,
                };
                builder.codecs = Some(list.as_items().into_iter().flatten().map(in_full).collect());
                builder.ignorable = members::unknown(self.document.json(), v3::ARRAY_MEMBERS);
            }
            Codecs::V2(codecs) => {
                builder.stored_type = Some(codecs.stored_type.clone());
                builder.fortran_order = codecs.fortran_order;
                builder.filters = Some(codecs.filters().to_vec());
                builder.compressor = codecs.compressor().cloned();
                builder.chunks_per_shard = codecs.chunks_per_shard.clone();
            }
        }
        match self.inner_chunk_shape() {
            Some(lengths) => builder.chunk_shape(&lengths),
            None => builder.grid(&self.grid),
        }
    }
}
