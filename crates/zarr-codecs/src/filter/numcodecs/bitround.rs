//! The `bitround` filter, from which the v3 codec of that name was made.
//!
//! <https://numcodecs.readthedocs.io/en/stable/filter/bitround.html>

use serde_json::json;
use zarr_dtype::{DataType, Kind, StoredType};
use zarr_json::Result;

use super::adapter::{FilterSettings, input_type};
use crate::filter::bitround::{codec, keepbits};
use crate::{Dialect, Setup, Stage};

pub(crate) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    let keepbits = keepbits(setup)?;
    let item = input_type(setup)?;
    let codec = codec(setup, item.data_type(), keepbits)?;
    let is_v2 = setup.dialect() == Dialect::V2;
    let integer = as_integer(&item, keepbits);
    // In v3 the array keeps its type, as it does for zarr-python, so that a shard's fill value holds.
    let has_bit_patterns = integer.is_some() && !is_v2;
    let encoded = integer.filter(|_| is_v2).unwrap_or_else(|| item.clone());
    let mut description = FilterSettings::new("bitround", item, encoded);
    description.settings = json!({"keepbits": keepbits});
    Ok(Stage { has_bit_patterns, ..description.stage(setup, codec)? })
}

/// numcodecs hands the next codec the floats that it has rounded as integers.
fn as_integer(item: &StoredType, keepbits: u32) -> Option<StoredType> {
    let Kind::Float(format) = item.data_type().kind() else { return None };
    let integers = [DataType::INT16, DataType::INT32, DataType::INT64];
    let integer = integers.into_iter().find(|integer| integer.size() == item.size())?;
    let order = item.uniform_order()?;
    (keepbits < format.mantissa_bits()).then(|| StoredType::new(integer, order))
}
