//! What version 2 has in place of a version 3 array's codecs and xarray's conventions.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use zarr_array::DataType;
use zarr_array::create::checksum::v2_codec;
use zarr_dtype::{ByteOrder, Kind, StoredType};
use zarr_fill::FillValue;
use zarr_json::{Json, Report};
use zarr_meta::ArrayMetadata;

use super::MASK_ATTRIBUTE;

/// How the chunks of a version 2 array are encoded.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct V2Encoding {
    pub(crate) stored: StoredType,
    pub(crate) is_fortran_order: bool,
    /// The filters and then the compressor.
    pub(crate) chain: Vec<Value>,
}

impl V2Encoding {
    /// The counterparts of conforming version 3 `codecs`, without sharding.
    ///
    /// Version 2 may lack one of them, which binding them will tell. It has only two orders of axes,
    /// so the bytes may differ too.
    pub(crate) fn like(codecs: &[Value], data_type: &DataType) -> Self {
        let (mut order, mut is_fortran_order, mut chain) = (ByteOrder::Little, false, Vec::new());
        for codec in codecs {
            let settings = &codec["configuration"];
            match codec["name"].as_str() {
                Some("bytes") if settings["endian"] == "big" => order = ByteOrder::Big,
                Some("bytes") => {}
                Some("transpose") => {
                    let axes = settings["order"].as_array().into_iter().flatten();
                    is_fortran_order = axes.rev().map(Value::as_u64).is_sorted();
                }
                _ => chain.push(v2_codec(codec)),
            }
        }
        Self { stored: StoredType::new(data_type.clone(), order), is_fortran_order, chain }
    }
}

/// Whether xarray could open these arrays of one group as a dataset: each axis has a name, and each
/// name has one length.
pub(crate) fn is_dataset(mut arrays: impl Iterator<Item = ArrayMetadata>) -> bool {
    let mut lengths = std::collections::HashMap::new();
    arrays.all(|array| {
        array.shape().iter().enumerate().all(|(axis, length)| {
            let name = array.dimension_names().and_then(|names| names[axis].as_ref());
            name.is_some_and(|name| lengths.entry(name.clone()).or_insert(*length) == length)
        })
    })
}

/// The value that xarray masks in a version 3 array. In version 2 it masks the fill value instead.
///
/// <https://docs.xarray.dev/en/stable/internals/zarr-encoding-spec.html>
pub(crate) fn xarray_mask(array: &ArrayMetadata) -> Option<FillValue> {
    let attribute = array.attributes().get(MASK_ATTRIBUTE)?;
    let scalar = match (array.data_type().kind(), attribute.as_items()) {
        (Kind::Float(_), _) => double(&attribute).unwrap_or(attribute),
        (Kind::Complex(_), Some(parts)) => {
            Json::array(parts.into_iter().map(|part| double(&part).unwrap_or(part)))
        }
        (Kind::FixedBytes(_), _) => json!(STANDARD.encode(attribute.as_str()?)).into(),
        _ => attribute,
    };
    FillValue::from_scalar(&scalar, array.data_type(), &mut Report::default()).ok()
}

/// A float as a fill value spells it, from xarray's form: a little-endian double in base64.
fn double(json: &Json) -> Option<Json> {
    let bytes = STANDARD.decode(json.as_str()?).ok()?;
    let spelled = match f64::from_le_bytes(bytes.try_into().ok()?) {
        value if value.is_nan() => json!("NaN"),
        f64::INFINITY => json!("Infinity"),
        f64::NEG_INFINITY => json!("-Infinity"),
        value => json!(value),
    };
    Some(spelled.into())
}
