//! Keeping what GDAL masks, which is the fill value.
//!
//! Version 2 can say that a raster has no nodata, and version 3 cannot. So there such a raster gets a
//! fill value that none of its pixels has.

use std::ops::RangeInclusive;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::{Value, json};
use zarr_array::schedule::BlockOn;
use zarr_array::{Array, Result};
use zarr_conventions::cf::Packing;
use zarr_conventions::{gdal, xarray};
use zarr_dtype::Kind;
use zarr_fill::FillValue;
use zarr_json::Report;
use zarr_meta::{ArrayMetadata, Format, NodeDocument};

use crate::snapshot::Snapshot;

/// How many integers are tried, from one end of their range. That is all that a byte has.
const CANDIDATES: i128 = 256;

/// Whether it is a raster from before version 3 in which GDAL masks nothing.
pub(crate) fn is_lacking(array: &ArrayMetadata) -> bool {
    array.format() != Format::V3 && array.fill_value().is_none() && gdal::is_raster(array)
}

/// Whether it is a variable that lacks nodata too, and that GDAL can place by its `grid_mapping`.
pub(crate) fn is_lacking_on_map(array: &ArrayMetadata) -> bool {
    array.format() != Format::V3
        && array.fill_value().is_none()
        && array.attributes().get("grid_mapping").is_some()
}

/// A fill value under which GDAL masks no pixel that xarray shows. Integers are read to find one.
pub(crate) fn spare_value(array: &Array) -> Result<Option<FillValue>> {
    if let Some(declared) = xarray::declared_mask(array.metadata()) {
        return Ok(Some(declared));
    }
    let spelled = match array.data_type().kind() {
        Kind::Float(_) => Some(json!("NaN")),
        Kind::Complex(_) => Some(json!(["NaN", "NaN"])),
        Kind::Int(format) if format.is_signed() => {
            let lowest = format.min()..=format.max().min(format.min() + CANDIDATES - 1);
            unused(array, lowest)?.first().map(|&value| json!(value as i64))
        }
        Kind::Int(format) => {
            let highest = (format.max() + 1 - CANDIDATES).max(0)..=format.max();
            unused(array, highest)?.last().map(|&value| json!(value as u64))
        }
        _ => None,
    };
    let parse = |it: Value| {
        FillValue::from_scalar(&it.into(), array.data_type(), &mut Report::default()).ok()
    };
    Ok(spelled.and_then(parse))
}

/// Whether reading the raster shows that no pixel is this whole number.
pub(crate) fn is_unused(array: &Array, value: i128) -> Result<bool> {
    Ok(!unused(array, value..=value)?.is_empty())
}

/// The `candidates` that no pixel is, in order. There are none unless pixels are real numbers.
fn unused(array: &Array, candidates: RangeInclusive<i128>) -> Result<Vec<i128>> {
    // GDAL compares the stored numbers, whatever the attributes make of them.
    let bare = array.metadata().with_attributes(json!({}))?;
    let Ok(Some(packing)) = Packing::of(&bare) else { return Ok(Vec::new()) };
    let are_seen: Vec<_> = candidates.clone().map(|_| AtomicBool::new(false)).collect();
    let see = &|element: &[u8]| {
        let value = packing.stored_number(element).and_then(|number| number.to_integer());
        if let Some(value) = value.filter(|value| candidates.contains(value)) {
            are_seen[(value - candidates.start()) as usize].store(true, Relaxed);
        }
    };
    let stored = Snapshot::take(array).block_on()?.0.stored;
    if stored.is_sparse() {
        see(array.fill_value().bytes());
    }
    let blocks = stored.cells(array).flat_map(|cell| array.blocks_of(&cell));
    let all = array.parallel_blocks().for_each(blocks, |extent| async move {
        array.read_box(&extent).await.map(|elements| elements.view().iter().for_each(see))
    });
    all.block_on()?;
    let both = candidates.zip(are_seen);
    Ok(both.filter_map(|(value, is_seen)| (!is_seen.into_inner()).then_some(value)).collect())
}

/// `copy`, such that it says of nodata what the raster `source` does in the same format.
pub(crate) fn carry_over(source: &ArrayMetadata, copy: &Array) -> Result<NodeDocument> {
    let document = copy.node().document();
    if source.format() != document.format() {
        return Ok(document.clone());
    }
    let mut json = document.json().clone();
    if document.format() == Format::V3 && gdal::nodata(source).is_none() {
        // This is how GDAL says that there is none. Nothing that conforms says the same.
        json = json.with_member("fill_value", Value::Null);
    }
    let report = &mut Report::default();
    if !gdal::is_raster(copy.metadata()) {
        json = json.with_bare_colons();
    }
    Ok(match document.format() {
        Format::V3 => NodeDocument::from_v3(json, report)?,
        _ => NodeDocument::from_v2(document.kind(), json, None, report)?
            .with_attributes(document.attributes().clone())?,
    })
}
