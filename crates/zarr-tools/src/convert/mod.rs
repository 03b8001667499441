//! The version 3 metadata of a node that is in version 2 or the draft.
//!
//! An array's comes in parts too, since a copy that encodes the chunks again brings its own codecs:
//! [`v3_builder`], [`v3_codecs`] and, for what the builder makes, [`keep_non_finite`].

pub(crate) mod masks;
pub(crate) mod nodata;
pub(crate) mod ome;
pub(crate) mod to_v2;
pub(crate) mod zstd;

use serde_json::Value;
use zarr_array::create::checksum::set_zstd_checksum;
use zarr_array::hierarchy::names::{is_reserved, is_unlisted};
pub(crate) use zarr_array::hierarchy::non_finite::{
    group_in, keep_non_finite, non_finite_attributes, quote_non_finite,
};
use zarr_array::schedule::BlockOn;
use zarr_array::{Array, Node, Result};
use zarr_meta::{ArrayMetadata, ArrayMetadataBuilder, Format};

/// The array in version 3, such that its stored chunks decode to the same values.
///
/// A version 2 array keeps its chunk keys too. The draft's have no equivalent.
pub(crate) fn to_v3(array: &Array) -> Result<ArrayMetadata> {
    // The type comes first: where version 3 lacks it, that is the fault to name.
    array.data_type().to_v3().map_err(|faults| faults.in_key(&array.node().key()))?;
    let mut codecs = v3_codecs(array)?;
    // In version 3, later chunks get a checksum only if the metadata asks for one.
    if zstd::stores_frames(array, &codecs)
        && let Some(cell) = array.stored_chunks().next_cell().block_on()?
        && zstd::frame_has_checksum(array, &cell)? == Some(true)
    {
        codecs.iter_mut().for_each(|codec| set_zstd_checksum(codec, true));
    }
    let metadata = v3_builder(array).codecs(codecs).build();
    let metadata = metadata.map_err(|faults| faults.in_key(&array.node().key()))?;
    let attributes = keep_non_finite(metadata.attributes(), array.metadata().attributes());
    let metadata = metadata.with_attributes(attributes)?;
    Node::unsaved(array.node().site().clone(), metadata.document().clone()).into_array()?;
    Ok(metadata)
}

/// All of [`to_v3`] but the codecs, which are left as plain little-endian bytes or strings.
///
/// The grid is that of the stored chunks, so of the shards if there are any. A `null` fill value
/// becomes zero, which is what it reads as. A raster may need [another](nodata).
pub(crate) fn v3_builder(array: &Array) -> ArrayMetadataBuilder {
    let (metadata, config) = (array.metadata(), array.config());
    let builder = metadata.to_builder().types(config.types().clone()).limits(*config.limits());
    let builder = match metadata.format() {
        Format::V3 => builder,
        _ => masks::in_v3(metadata, builder),
    };
    builder.format(Format::V3).grid(metadata.grid())
}

/// The codecs that stand for the order, byte order, filters and compressor, byte for byte.
pub(crate) fn v3_codecs(array: &Array) -> Result<Vec<Value>> {
    let pipeline = array.pipeline(&vec![0; array.shape().len()])?;
    Ok(pipeline.to_v3().map_err(|faults| faults.in_key(&array.node().key()))?)
}

/// Checks that a node which exists can keep its name in `format`.
pub(crate) fn check_name_kept(format: Format, name: &str) -> zarr_json::Result<()> {
    if is_reserved(format, name) && !is_unlisted(format, name) {
        Ok(())
    } else {
        format.check_name(name)
    }
}
