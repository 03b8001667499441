//! Keeping the same cells masked across a change of format.
//!
//! Version 2 has one value for what an absent chunk holds and for what xarray masks, and version 3
//! has two. GDAL masks the fill value in both.

use zarr_array::{Error, ErrorKind, Result};
use zarr_conventions::gdal;
use zarr_conventions::xarray::{self, MASK_ATTRIBUTE};
use zarr_dtype::Kind;
use zarr_fill::FillValue;
use zarr_json::{Json, Report};
use zarr_meta::{ArrayMetadata, ArrayMetadataBuilder, Format, NodeDocument};

/// The value that the array's writer meant to be masked: xarray's, or else a raster's nodata.
pub(crate) fn meant_mask(array: &ArrayMetadata) -> Option<FillValue> {
    xarray::mask(array).or_else(|| gdal::nodata(array).filter(|_| gdal::is_raster(array)))
}

/// To mask NaN is to change nothing.
pub(crate) fn is_nan(value: &FillValue) -> bool {
    value.as_float().is_some_and(f64::is_nan)
}

/// Gives `builder` the dimension names and masks of an array from before version 3.
pub(super) fn in_v3(
    array: &ArrayMetadata,
    mut builder: ArrayMetadataBuilder,
) -> Result<ArrayMetadataBuilder> {
    if array.fill_value().is_none() && gdal::is_raster(array) {
        builder = builder.fill_value(harmless_nodata(array)?);
    }
    // xarray cannot open an array without dimension names, so such an array is not xarray's.
    let Some(names) = xarray::dimension_names(array) else { return Ok(builder) };
    if let Some(mask) = v3_attribute(array) {
        builder = builder.attributes(array.attributes().with_member(MASK_ATTRIBUTE, mask));
    }
    Ok(builder.dimension_names(names))
}

/// A fill value for a raster that has no nodata. Zero would hide its black pixels from GDAL.
fn harmless_nodata(array: &ArrayMetadata) -> Result<FillValue> {
    let nan = match array.data_type().kind() {
        Kind::Float(_) => serde_json::json!("NaN"),
        Kind::Complex(_) => serde_json::json!(["NaN", "NaN"]),
        _ => serde_json::Value::Null,
    };
    let nan = FillValue::from_scalar(&nan.into(), array.data_type(), &mut Report::default());
    xarray::declared_mask(array).or(nan.ok()).ok_or_else(|| {
        let message = "the raster has no nodata value, but version 3 needs a fill value, which GDAL \
                       masks; name one that no pixel has, as in `zarrkit attrs STORE --node PATH \
                       --set _FillValue=255`";
        Error::new(ErrorKind::Unsupported, message)
    })
}

fn v3_attribute(array: &ArrayMetadata) -> Option<Json> {
    xarray::mask_attribute(&xarray::mask(array)?, Format::V3)
}

/// The array's own mask attribute, if [`in_v3`] puts another value in its place.
pub(crate) fn overruled_mask(array: &ArrayMetadata) -> Option<Json> {
    let attribute = array.attributes().get(MASK_ATTRIBUTE)?;
    let is_replaced = v3_attribute(array)? != attribute;
    (is_replaced && xarray::declared_mask(array) != xarray::mask(array)).then_some(attribute)
}

/// Gives `builder` the mask of a version 3 variable or raster, in version 2.
///
/// The mask becomes the fill value, so absent chunks may have to be written out. If that is too dear
/// because the array `is_sparse`, and they hold zeros, a `null` fill value and an attribute will do.
pub(crate) fn in_v2(
    array: &ArrayMetadata,
    is_sparse: bool,
    builder: ArrayMetadataBuilder,
    warnings: &mut Vec<String>,
) -> ArrayMetadataBuilder {
    let zero = FillValue::zero(array.data_type());
    let fill = array.fill_value().unwrap_or(&zero);
    let mask = meant_mask(array).or_else(|| is_nan(fill).then(|| fill.clone()));
    let attributes = match xarray::declared_mask(array) {
        Some(_) => array.attributes().without_member(MASK_ATTRIBUTE),
        None => array.attributes().clone(),
    };
    if gdal::is_raster(array) && gdal::nodata(array).is_some_and(|it| mask.as_ref() != Some(&it)) {
        let warning = "xarray masks _FillValue and GDAL the fill value, but version 2 has room for \
                       only one, which is xarray's";
        warnings.push(warning.into());
    }
    if is_sparse && *fill == zero && mask.as_ref() != Some(fill) {
        let with_mask = match mask.as_ref().filter(|mask| !is_nan(mask)) {
            Some(mask) => xarray::mask_attribute(mask, Format::V2)
                .map(|mask| attributes.with_member(MASK_ATTRIBUTE, mask)),
            None => Some(attributes.clone()),
        };
        if let Some(attributes) = with_mask {
            let warning = "the array stays sparse under a null fill value, so its absent chunks \
                           are zeros to zarr-python 3, but undefined to zarr-python 2";
            warnings.push(warning.into());
            return builder.attributes(attributes).fill_value(None);
        }
    }
    builder.attributes(attributes).fill_value(mask)
}

/// `copy` with the `null` fill value of `source`, if that is how GDAL has said in version 3 that a
/// raster has no nodata. Nothing that conforms says the same.
pub(crate) fn keep_lack_of_nodata(
    source: &ArrayMetadata,
    copy: NodeDocument,
) -> Result<NodeDocument> {
    let stays_v3 = source.format() == Format::V3 && copy.format() == Format::V3;
    if !stays_v3 || gdal::nodata(source).is_some() || !gdal::is_raster(source) {
        return Ok(copy);
    }
    let json = copy.json().with_member("fill_value", serde_json::Value::Null);
    Ok(NodeDocument::from_v3(json, &mut Report::default())?)
}
