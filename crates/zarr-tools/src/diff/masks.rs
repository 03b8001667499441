//! Comparing which cells two arrays mask, wherever their formats keep that.

use zarr_array::{Array, Value};
use zarr_conventions::gdal;
use zarr_conventions::xarray::{self, MASK_ATTRIBUTE};
use zarr_fill::FillValue;
use zarr_json::Json;
use zarr_meta::Format;

use super::elements::Tolerance;
use crate::convert::masks::{is_nan, meant_mask};
use crate::convert::nodata;

/// Whether the two mask the same value, or neither masks any.
pub(super) fn have_one_mask(arrays: [&Array; 2]) -> bool {
    let value = |mask: &FillValue| Value::from_bytes(mask.data_type(), mask.bytes()).ok();
    match arrays.map(mask) {
        [Some(left), Some(right)] => {
            let values = value(&left).zip(value(&right));
            values
                .is_some_and(|(left, right)| Tolerance::default().compare(&left, &right).is_equal())
        }
        [left, right] => left == right,
    }
}

/// Puts each array's mask in place of its `_FillValue` attribute where that makes them comparable,
/// and tells whether their fill values may then differ.
///
/// `are_variables` says whether xarray opens each as part of a dataset.
pub(super) fn respell(
    arrays: [&Array; 2],
    are_variables: [bool; 2],
    attributes: &mut [Json; 2],
) -> bool {
    let is_v3 = arrays.map(|array| array.metadata().format() == Format::V3);
    let has_nodata = arrays.map(|array| gdal::nodata(array.metadata()).is_some());
    // In version 3 the attribute and the fill value each speak for themselves, unless one is `null`.
    if is_v3 == [true; 2] && has_nodata[0] == has_nodata[1] {
        return false;
    }
    let is_masked =
        [0, 1].map(|side| are_variables[side] || gdal::is_raster(arrays[side].metadata()));
    let is_same = have_one_mask(arrays) || has_idle_nodata(arrays);
    let changes_format = is_v3[0] != is_v3[1];
    if is_same && !changes_format || !is_same && is_masked != [true; 2] {
        return false;
    }
    for (array, attributes) in arrays.into_iter().zip(attributes) {
        let mask = mask(array).filter(|_| !is_same).and_then(|mask| mask.to_v3().ok());
        if mask.is_some() || xarray::declared_mask(array.metadata()).is_some() {
            *attributes = attributes.with_members([(MASK_ATTRIBUTE, mask.map(Json::from))]);
        }
    }
    // Before version 3 the fill value had to be the mask, whatever absent chunks hold.
    is_same && (is_masked == [true; 2] || mask(arrays[0]).is_some())
}

/// Whether one is a raster without nodata, and the other has it only because version 3 needs a fill
/// value: no pixel is that value. One that cannot be read is reported when values are compared.
fn has_idle_nodata([left, right]: [&Array; 2]) -> bool {
    [[left, right], [right, left]].into_iter().any(|[old, new]| {
        nodata::is_lacking(old.metadata())
            && mask(old).is_none()
            && new.metadata().format() == Format::V3
            && xarray::mask(new.metadata()).is_none()
            && mask(new).is_some_and(|value| {
                // A migration leaves floats with zero.
                let whole = value.as_integer().or((value.as_float() == Some(0.0)).then_some(0));
                whole.is_some_and(|whole| nodata::is_unused(old, whole).unwrap_or(false))
            })
    })
}

fn mask(array: &Array) -> Option<FillValue> {
    meant_mask(array.metadata()).filter(|mask| !is_nan(mask))
}
