//! What xarray keeps in one place before version 3, and in another from then on.
//!
//! <https://docs.xarray.dev/en/stable/internals/zarr-encoding-spec.html>

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use zarr_dtype::{DataType, FloatFormat, Kind};
use zarr_fill::FillValue;
use zarr_json::{Json, Report};
use zarr_meta::{ArrayMetadata, Format};

/// The attribute that tells xarray which value marks a missing element.
pub const MASK_ATTRIBUTE: &str = "_FillValue";

/// The array's `dimension_names`, its `_ARRAY_DIMENSIONS`, or the dimensions that netCDF-C refers to.
pub fn dimension_names(array: &ArrayMetadata) -> Option<Vec<Option<String>>> {
    if let Some(names) = array.dimension_names() {
        return Some(names.to_vec());
    }
    let nczarr = (array.attributes().get("_nczarr_array"))
        .or_else(|| array.document().json().get("_nczarr_array"))
        .or_else(|| array.document().json().get("_NCZARR_ARRAY"))?;
    let paths = nczarr.get("dimension_references").or_else(|| nczarr.get("dimrefs"))?;
    let paths: Vec<String> = paths.deserialize().ok()?;
    let names = paths.iter().map(|path| path.rsplit('/').next().map(str::to_owned));
    (paths.len() == array.shape().len()).then(|| names.collect())
}

/// The name of each axis, if each has one. xarray opens no other array.
pub fn dimensions(array: &ArrayMetadata) -> Option<Vec<String>> {
    match dimension_names(array) {
        Some(names) => names.into_iter().collect(),
        None => (array.format() == Format::V3 && array.shape().is_empty()).then(Vec::new),
    }
}

/// The value that xarray takes for `_FillValue`, and so masks.
///
/// Before version 3 that is the array's fill value, unless it is `null` or the array has no
/// dimension names. Otherwise it is the [attribute](declared_mask). xarray masks `missing_value` too,
/// alike in each format: [`Packing`](crate::cf::Packing) knows of both.
pub fn mask(array: &ArrayMetadata) -> Option<FillValue> {
    let is_fill_masked = array.format() != Format::V3 && dimension_names(array).is_some();
    array.fill_value().filter(|_| is_fill_masked).cloned().or_else(|| declared_mask(array))
}

/// The value of the array's `_FillValue` attribute, if it is one of the array's type.
pub fn declared_mask(array: &ArrayMetadata) -> Option<FillValue> {
    let attribute = array.attributes().get(MASK_ATTRIBUTE)?;
    let scalar = match (array.data_type().kind(), attribute.as_items().as_deref()) {
        (Kind::Complex(_), Some(parts)) => {
            Json::array(parts.iter().map(|part| decode_double(part).unwrap_or(part.clone())))
        }
        (Kind::Int(_) | Kind::Float(_), Some([only])) => only.clone(),
        (Kind::Float(_), _) => decode_double(&attribute).unwrap_or(attribute),
        (Kind::FixedBytes(_), _) => json!(STANDARD.encode(attribute.as_str()?)).into(),
        _ => attribute,
    };
    FillValue::from_scalar(&scalar, array.data_type(), &mut Report::default()).ok()
}

/// The `_FillValue` attribute that makes xarray mask `mask` in `format`.
///
/// It is `None` if xarray has no such attribute for the type, and would refuse an array with one.
pub fn mask_attribute(mask: &FillValue, format: Format) -> Option<Json> {
    let is_in_numpy = |format| {
        matches!(format, FloatFormat::FLOAT16 | FloatFormat::FLOAT32 | FloatFormat::FLOAT64)
    };
    let value = match mask.data_type().kind() {
        Kind::Bool | Kind::String | Kind::FixedUtf32(_) => mask.to_v3().ok()?,
        Kind::Int(int) if int.bits() >= 8 => mask.to_v3().ok()?,
        Kind::Float(float) if is_in_numpy(float) && format == Format::V3 => encode_double(mask)?,
        Kind::Float(float) if is_in_numpy(float) => {
            mask.as_float().filter(|value| value.is_finite())?.into()
        }
        _ if format != Format::V3 => return None,
        Kind::Complex(float) if is_in_numpy(float) => {
            let part = |bytes| encode_double(&FillValue::new(DataType::float(float), bytes).ok()?);
            let (real, imaginary) = mask.bytes().split_at(float.size());
            json!([part(real)?, part(imaginary)?])
        }
        // xarray writes these in base64, but reads the text as it stands.
        Kind::FixedBytes(_) if mask.bytes().is_ascii() => {
            String::from_utf8_lossy(mask.bytes()).trim_end_matches('\0').into()
        }
        _ => return None,
    };
    Some(value.into())
}

/// xarray's form of a float in version 3: a little-endian double in base64.
fn encode_double(value: &FillValue) -> Option<Value> {
    Some(STANDARD.encode(value.as_float()?.to_le_bytes()).into())
}

/// A float as a fill value spells it, from xarray's form.
fn decode_double(json: &Json) -> Option<Json> {
    let bytes = STANDARD.decode(json.as_str()?).ok()?;
    let spelled = match f64::from_le_bytes(bytes.try_into().ok()?) {
        value if value.is_nan() => json!("NaN"),
        f64::INFINITY => json!("Infinity"),
        f64::NEG_INFINITY => json!("-Infinity"),
        value => json!(value),
    };
    Some(spelled.into())
}
