//! What xarray keeps in one place before version 3, and in another from then on.
//!
//! <https://docs.xarray.dev/en/stable/internals/zarr-encoding-spec.html>

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use zarr_array::FloatValue;
use zarr_dtype::{FloatFormat, Kind};
use zarr_fill::FillValue;
use zarr_json::{Json, Report};
use zarr_meta::{ArrayMetadata, ArrayMetadataBuilder, Format};

/// The attribute that tells xarray, in version 3, which value marks a missing element.
pub(crate) const MASK_ATTRIBUTE: &str = "_FillValue";

/// Gives `builder` the dimension names and the mask that xarray sees in `metadata`.
pub(super) fn conventions_in_v3(
    metadata: &ArrayMetadata,
    builder: ArrayMetadataBuilder,
) -> ArrayMetadataBuilder {
    // xarray cannot open an array without dimension names, so such an array is not xarray's.
    let Some(names) = dimension_names(metadata).filter(|_| metadata.format() != Format::V3) else {
        return builder;
    };
    let attributes = metadata.attributes();
    let masked = mask(metadata).map(|mask| attributes.with_member(MASK_ATTRIBUTE, mask));
    builder.dimension_names(names).attributes(masked.unwrap_or_else(|| attributes.clone()))
}

/// Those in `_ARRAY_DIMENSIONS` or else, as netCDF-C writes them, the paths of its dimensions.
pub(crate) fn dimension_names(metadata: &ArrayMetadata) -> Option<Vec<Option<String>>> {
    if let Some(names) = metadata.dimension_names() {
        return Some(names.to_vec());
    }
    let nczarr = (metadata.attributes().get("_nczarr_array"))
        .or_else(|| metadata.document().json().get("_nczarr_array"))
        .or_else(|| metadata.document().json().get("_NCZARR_ARRAY"))?;
    let paths = nczarr.get("dimension_references").or_else(|| nczarr.get("dimrefs"))?;
    let paths: Vec<String> = paths.deserialize().ok()?;
    let names = paths.iter().map(|path| path.rsplit('/').next().map(str::to_owned));
    (paths.len() == metadata.shape().len()).then(|| names.collect())
}

/// Before version 3, xarray masks the elements that equal the array's fill value or, if that is
/// `null`, the attribute. In version 3 it looks only at the attribute.
pub(crate) fn mask(metadata: &ArrayMetadata) -> Option<Json> {
    spell_mask(&metadata.fill_value().cloned().or_else(|| declared_mask(metadata))?).map(Json::from)
}

fn declared_mask(metadata: &ArrayMetadata) -> Option<FillValue> {
    let attribute = metadata.attributes().get(MASK_ATTRIBUTE)?;
    FillValue::from_scalar(&attribute, metadata.data_type(), &mut Report::default()).ok()
}

/// The array's own mask attribute, if [`conventions_in_v3`] puts another value in its place.
pub(crate) fn overruled_mask(metadata: &ArrayMetadata) -> Option<Json> {
    let (fill, attribute) = (metadata.fill_value()?, metadata.attributes().get(MASK_ATTRIBUTE)?);
    dimension_names(metadata)?;
    (mask(metadata)? != attribute && declared_mask(metadata).as_ref() != Some(fill))
        .then_some(attribute)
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
