//! What GDAL makes of an array.
//!
//! <https://gdal.org/en/stable/drivers/raster/zarr.html>

use zarr_fill::FillValue;
use zarr_meta::{ArrayMetadata, Format};

use crate::xarray;

/// The value that GDAL masks. In each format that is the fill value, even 0, unless it is `null`.
pub fn nodata(array: &ArrayMetadata) -> Option<FillValue> {
    let is_null = array.document().json().get("fill_value").is_none_or(|fill| fill.is_null());
    array.fill_value().filter(|_| !is_null).cloned()
}

/// Whether the array was made for GDAL, so that its fill value is meant as [`nodata`].
///
/// The sign is the attribute `_CRS`. A raster without one is known by GDAL's names for its axes,
/// `Y` and `X`, along with a fill value that is no writer's default or with GDAL's
/// [layout of JSON](zarr_json::Json::has_bare_colons), which zarrkit's edits keep.
pub fn is_raster(array: &ArrayMetadata) -> bool {
    let has_gdal_axes = xarray::dimensions(array)
        .is_some_and(|names| matches!(&names[..], [.., y, x] if y == "Y" && x == "X"));
    let has_chosen_fill = nodata(array).map_or(array.format() == Format::V3, |fill| {
        fill != FillValue::zero(fill.data_type()) && !fill.as_float().is_some_and(f64::is_nan)
    });
    array.attributes().get("_CRS").is_some()
        || has_gdal_axes && (has_chosen_fill || array.document().json().has_bare_colons())
}
