//! Keeping the same cells masked across a change of format.
//!
//! Version 2 has one value for what an absent chunk holds and for what xarray masks, and version 3
//! has two. GDAL masks the fill value in both.

use zarr_conventions::gdal;
use zarr_conventions::xarray::{self, MASK_ATTRIBUTE};
use zarr_fill::FillValue;
use zarr_json::Json;
use zarr_meta::{ArrayMetadata, ArrayMetadataBuilder, Format};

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
) -> ArrayMetadataBuilder {
    // xarray cannot open an array without dimension names, so such an array is not xarray's.
    let Some(names) = xarray::dimension_names(array) else { return builder };
    if let Some(mask) = v3_attribute(array) {
        builder = builder.attributes(array.attributes().with_member(MASK_ATTRIBUTE, mask));
    }
    builder.dimension_names(names)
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
