//! The version 3 metadata of an array that is in version 2 or the draft.
//!
//! It comes in two parts, since a copy that encodes the chunks again brings its own codecs.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use zarr_dtype::{FloatFormat, Kind};
use zarr_fill::FillValue;
use zarr_json::{Json, Report};
use zarr_meta::{ArrayBuilder, ArrayMetadata, Format};

use crate::{Array, FloatValue, Node, Result};

/// The attribute that tells xarray, in version 3, which value marks a missing element.
const MASK_ATTRIBUTE: &str = "_FillValue";

/// The array in version 3, such that its stored chunks decode to the same values.
///
/// A version 2 array keeps its chunk keys too. The draft's have no equivalent.
pub(crate) fn to_v3(array: &Array) -> Result<ArrayMetadata> {
    // The type comes first: where version 3 lacks it, that is the fault to name.
    array.data_type().to_v3().map_err(|faults| faults.in_key(&array.node().key()))?;
    let metadata = v3_builder(array).codecs(v3_codecs(array)?).build();
    let metadata = metadata.map_err(|faults| faults.in_key(&array.node().key()))?;
    Node::unsaved(array.node().site.clone(), metadata.document().clone()).into_array()?;
    Ok(metadata)
}

/// All of [`to_v3`] but the codecs, which are left as plain little-endian bytes or strings.
///
/// The grid is that of the stored chunks, so of the shards if there are any. A `null` fill value
/// becomes zero, which is what it reads as.
pub(crate) fn v3_builder(array: &Array) -> ArrayBuilder {
    let (metadata, config) = (array.metadata(), array.config());
    let mut builder = metadata.to_builder().types(config.types.clone()).limits(config.limits);
    if let Some(mask) = xarray_mask(metadata) {
        builder = builder.attributes(metadata.attributes().with_member(MASK_ATTRIBUTE, mask));
    }
    builder.format(Format::V3).grid(metadata.grid())
}

/// The codecs that stand for the order, byte order, filters and compressor, byte for byte.
pub(crate) fn v3_codecs(array: &Array) -> Result<Vec<Value>> {
    let pipeline = array.pipeline(&vec![0; array.shape().len()])?;
    Ok(pipeline.to_v3().map_err(|faults| faults.in_key(&array.node().key()))?)
}

/// Before version 3, xarray masks the elements that equal the array's fill value or, if that is
/// `null`, the attribute. In version 3 it looks only at the attribute.
///
/// <https://docs.xarray.dev/en/stable/internals/zarr-encoding-spec.html>
fn xarray_mask(metadata: &ArrayMetadata) -> Option<Json> {
    // xarray cannot open an array without dimension names.
    if metadata.format() == Format::V3 || metadata.dimension_names().is_none() {
        return None;
    }
    let from_attribute = || {
        let attribute = metadata.attributes().get(MASK_ATTRIBUTE)?;
        FillValue::from_scalar(&attribute, metadata.data_type(), &mut Report::default()).ok()
    };
    let mask = metadata.fill_value().cloned().or_else(from_attribute)?;
    spell_mask(&mask).map(Json::from)
}

/// The form that xarray's `FillValueCoder` decodes. It refuses to open an array of any other type
/// that has the attribute.
fn spell_mask(mask: &FillValue) -> Option<Value> {
    let double = |value: f64| STANDARD.encode(value.to_le_bytes());
    let is_in_numpy = |format| {
        matches!(format, FloatFormat::FLOAT16 | FloatFormat::FLOAT32 | FloatFormat::FLOAT64)
    };
    match mask.data_type().kind() {
        Kind::Bool | Kind::String | Kind::FixedUtf32(_) => mask.to_v3().ok(),
        Kind::Int(format) if format.bits() >= 8 => mask.to_v3().ok(),
        Kind::Float(format) if is_in_numpy(format) => Some(double(mask.as_float()?).into()),
        Kind::Complex(format) if is_in_numpy(format) => {
            let part = |bytes: &[u8]| {
                let bits = match bytes.len() {
                    4 => u32::from_ne_bytes(bytes.try_into().ok()?).into(),
                    _ => u64::from_ne_bytes(bytes.try_into().ok()?),
                };
                Some(double(FloatValue::from_bits(bits, format).to_f64()))
            };
            let (real, imaginary) = mask.bytes().split_at(format.size());
            Some(json!([part(real)?, part(imaginary)?]))
        }
        // xarray writes these in base64, but reads the text as it stands.
        Kind::FixedBytes(_) if mask.bytes().is_ascii() => {
            Some(String::from_utf8_lossy(mask.bytes()).trim_end_matches('\0').into())
        }
        _ => None,
    }
}
