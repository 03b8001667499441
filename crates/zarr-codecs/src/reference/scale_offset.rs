//! `scale_offset`: <https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/scale_offset>

use zarr_dtype::{FloatFormat, IntFormat, Kind, Rounding};
use zarr_fill::FillValue;

use super::codec::{Codec, Element, Error, Representation, Result, Settings, require};

#[derive(Debug)]
pub(super) enum ScaleOffset {
    Int { format: IntFormat, offset: i128, scale: i128 },
    Float { format: FloatFormat, offset: f64, scale: f64 },
}
use ScaleOffset::{Float, Int};

pub(super) fn new(settings: &mut Settings, array: &mut Representation) -> Result<Box<ScaleOffset>> {
    // [scale_offset.offset] [scale_offset.scale] Each is spelled as a fill value of the array's type.
    let [offset, scale] = ["offset", "scale"].map(|name| {
        let parse = |json| FillValue::from_scalar(&json, &array.data_type, &mut Default::default());
        let scalar = settings.remove(name).map(|value| parse(value.into())).transpose();
        scalar.map_err(|_| Error("offset and scale must be values of the array's type"))
    });
    let (offset, scale) = (offset?, scale?);
    // [scale_offset.data-types]
    let codec = match array.data_type.kind() {
        Kind::Int(format) => Int {
            format,
            offset: offset.and_then(|it| it.as_integer()).unwrap_or(0),
            scale: scale.and_then(|it| it.as_integer()).unwrap_or(1),
        },
        Kind::Float(format) => Float {
            format,
            offset: offset.and_then(|it| it.as_float()).unwrap_or(0.0),
            scale: scale.and_then(|it| it.as_float()).unwrap_or(1.0),
        },
        _ => return Err(Error("scale_offset takes only integers and real floats")),
    };
    // The specification does not rule these out, but no element could be decoded again.
    let is_invertible = match codec {
        Int { scale, .. } => scale != 0,
        Float { offset, scale, .. } => offset.is_finite() && scale.is_finite() && scale != 0.0,
    };
    require(is_invertible, "offset and scale must be finite, and scale not zero")?;
    // [scale_offset.fill-value]
    array.fill = codec.encode(vec![array.fill.clone()])?.concat();
    Ok(Box::new(codec))
}

// [scale_offset.arithmetic] Each of the two steps gives a value of the array's own type.
impl Codec<Vec<Element>, Vec<Element>> for ScaleOffset {
    // [scale_offset.encode] out = (in - offset) * scale
    fn encode(&self, array: Vec<Element>) -> Result<Vec<Element>> {
        map_bits(array, |bits| match *self {
            Int { format, offset, scale } => {
                let shifted = format.encode(format.decode(bits) - offset)?;
                format.encode(format.decode(shifted).checked_mul(scale)?)
            }
            Float { offset: 0.0, scale: 1.0, .. } => Some(bits),
            Float { format, offset, scale } => {
                step(format, step(format, bits, |x| x - offset)?, |x| x * scale)
            }
        })
    }

    // [scale_offset.decode] out = (in / scale) + offset
    fn decode(&self, array: Vec<Element>) -> Result<Vec<Element>> {
        map_bits(array, |bits| match *self {
            // A quotient that is not whole is not representable.
            Int { format, scale, .. } if format.decode(bits) % scale != 0 => None,
            Int { format, offset, scale } => {
                let unscaled = format.encode(format.decode(bits) / scale)?;
                format.encode(format.decode(unscaled) + offset)
            }
            // [scale_offset.configuration] With the defaults it does nothing, so -0 stays -0.
            Float { offset: 0.0, scale: 1.0, .. } => Some(bits),
            Float { format, offset, scale } => {
                step(format, step(format, bits, |x| x / scale)?, |x| x + offset)
            }
        })
    }
}

/// One operation in a float type. `f64` has over twice the digits of each narrower type, so rounding
/// its result again gives what rounding once would.
fn step(format: FloatFormat, bits: u64, operation: impl Fn(f64) -> f64) -> Option<u64> {
    let (input, output) = (format.decode(bits), operation(format.decode(bits)));
    let overflows = input.is_finite() && !output.is_finite();
    format.encode(output, Rounding::NearestEven).ok().filter(|_| !overflows)
}

// [scale_offset.overflow] A step that gives `None` is an error.
fn map_bits(array: Vec<Element>, change: impl Fn(u64) -> Option<u64>) -> Result<Vec<Element>> {
    let changed = array.iter().map(|element| {
        let bits = element.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Some(change(bits)?.to_le_bytes()[..element.len()].to_vec())
    });
    changed.collect::<Option<_>>().ok_or(Error("a value is not representable in the array's type"))
}
