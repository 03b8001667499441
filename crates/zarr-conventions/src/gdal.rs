//! What GDAL makes of an array.
//!
//! <https://gdal.org/en/stable/drivers/raster/zarr.html>

use zarr_fill::FillValue;
use zarr_json::Json;
use zarr_meta::{ArrayMetadata, Format};

use crate::xarray;

/// How GDAL lays out a shape. Other writers either put a space after the colon or break no lines.
const SHAPE: &str = "\"shape\":[\n";
/// How it spells the separator of keys. Unlike the layout, this outlasts an edit of the attributes.
const SLASH: &str = r#""\/""#;
const KEY_ENCODING: &str = "chunk_key_encoding";

/// The value that GDAL masks. In each format that is the fill value, even 0, unless it is `null`.
pub fn nodata(array: &ArrayMetadata) -> Option<FillValue> {
    let is_null = array.document().json().get("fill_value").is_none_or(|fill| fill.is_null());
    array.fill_value().filter(|_| !is_null).cloned()
}

/// Whether the array was made for GDAL, so that its fill value is meant as [`nodata`].
///
/// The sign is the attribute `_CRS`. A raster without one is known by GDAL's names for its axes,
/// `Y` and `X`, along with a fill value that is no writer's default or with GDAL's way of writing JSON.
pub fn is_raster(array: &ArrayMetadata) -> bool {
    let has_gdal_axes = xarray::dimensions(array)
        .is_some_and(|names| matches!(&names[..], [.., y, x] if y == "Y" && x == "X"));
    let has_chosen_fill = nodata(array).map_or(array.format() == Format::V3, |fill| {
        fill != FillValue::zero(fill.data_type()) && !fill.as_float().is_some_and(f64::is_nan)
    });
    let json = array.document().json();
    let has_gdal_spelling = || {
        json.text().contains(SHAPE)
            || json.get(KEY_ENCODING).is_some_and(|it| it.text().contains(SLASH))
    };
    array.attributes().get("_CRS").is_some()
        || has_gdal_axes && (has_chosen_fill || has_gdal_spelling())
}

/// The text of `document`, which is that of a copy of `raster`, with the marks of GDAL's writing by
/// which [`is_raster`] knows one that has no other sign. It is the same JSON value.
pub fn respelled(document: &Json, raster: &ArrayMetadata) -> String {
    let original = raster.document().json().get(KEY_ENCODING);
    let original = original.filter(|it| document.get(KEY_ENCODING).is_some_and(|own| own == *it));
    let document = document.with_members(original.map(|it| (KEY_ENCODING, Some(it))));
    document.stored_text().replace("\"shape\": [", &format!("{SHAPE}    "))
}
