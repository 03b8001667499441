//! From Zarr's numbers to zfp's four types, and back.
//!
//! <https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/zfp#format-and-algorithm>

use bytemuck::{cast_slice, cast_slice_mut};
use zarr_dtype::{DataType, FloatFormat, IntFormat, Kind, Rounding};
use zfp_rs::ZfpScalarType::{self, F32, F64, I32, I64};

use crate::CodecError;
use crate::serialize::packbits::{load, store};

/// How an element stands for one of zfp's scalars.
#[derive(Clone, Copy, Debug)]
pub(super) enum Scalar {
    Native(ZfpScalarType),
    /// The same value in the signed type of the same width.
    Unsigned(ZfpScalarType),
    /// Centred on zero, and shifted to fill 31 bits of an `int32`.
    NarrowInt(IntFormat),
    /// Cast to `float32`.
    NarrowFloat(FloatFormat),
}

impl Scalar {
    pub(super) fn of(data_type: &DataType) -> Option<Self> {
        Some(match data_type.kind() {
            Kind::Int(IntFormat::INT32) => Self::Native(I32),
            Kind::Int(IntFormat::INT64) | Kind::DateTime(_) | Kind::TimeDelta(_) => {
                Self::Native(I64)
            }
            Kind::Int(IntFormat::UINT32) => Self::Unsigned(I32),
            Kind::Int(IntFormat::UINT64) => Self::Unsigned(I64),
            Kind::Int(format) => Self::NarrowInt(format),
            Kind::Float(FloatFormat::FLOAT32) => Self::Native(F32),
            Kind::Float(FloatFormat::FLOAT64) => Self::Native(F64),
            Kind::Float(format) => Self::NarrowFloat(format),
            _ => return None,
        })
    }

    pub(super) fn zfp_type(self) -> ZfpScalarType {
        match self {
            Self::Native(zfp_type) | Self::Unsigned(zfp_type) => zfp_type,
            Self::NarrowInt(_) => I32,
            Self::NarrowFloat(_) => F32,
        }
    }

    /// Fills `field`, which is aligned, from the elements in `memory`.
    pub(super) fn promote(self, memory: &[u8], field: &mut [u8]) {
        match self {
            Self::Native(_) | Self::Unsigned(_) => field.copy_from_slice(memory),
            Self::NarrowInt(format) => widen(memory, format.size(), field, |bits| {
                ((format.decode(bits) - centre(format)) << (31 - format.bits())) as u32
            }),
            Self::NarrowFloat(format) => {
                widen(memory, format.size(), field, |bits| (format.decode(bits) as f32).to_bits());
            }
        }
    }

    /// Fills `memory` from `field`, which is aligned. Loss can take a value past its type's range.
    pub(super) fn demote(self, field: &[u8], memory: &mut [u8]) {
        match self {
            Self::Native(_) => memory.copy_from_slice(field),
            Self::Unsigned(I32) => at_least_zero::<i32>(field, memory),
            Self::Unsigned(_) => at_least_zero::<i64>(field, memory),
            Self::NarrowInt(format) => narrow(field, format.size(), memory, |bits| {
                let value = i128::from(bits as i32 >> (31 - format.bits())) + centre(format);
                format.wrap(value.clamp(format.min(), format.max()))
            }),
            Self::NarrowFloat(format) => narrow(field, format.size(), memory, |bits| {
                let value = f32::from_bits(bits);
                format.encode(value.into(), Rounding::NearestEven).unwrap_or_else(|_| {
                    match value < 0.0 {
                        true => format.negative_infinity().unwrap_or(format.min_finite()),
                        false => format.infinity().unwrap_or(format.max_finite()),
                    }
                })
            }),
        }
    }

    /// Refuses a promoted `field` with values that would come back as unrelated ones.
    ///
    /// <https://zfp.readthedocs.io/en/latest/faq.html#q-valid>
    pub(super) fn check(self, field: &[u8], is_reversible: bool) -> Result<(), CodecError> {
        fn all<T: bytemuck::Pod>(field: &[u8], holds: impl Fn(T) -> bool) -> bool {
            cast_slice(field).iter().all(|&value| holds(value))
        }
        let past_signed = "zfp cannot hold an unsigned integer whose highest bit is set";
        let not_finite = "only zfp's reversible mode can hold NaN or an infinity";
        let too_wide =
            "only zfp's reversible mode can hold an integer that needs its type's top two bits";
        let problem = match (self, self.zfp_type()) {
            (Self::Unsigned(I32), _) if !all(field, |it: i32| it >= 0) => past_signed,
            (Self::Unsigned(I64), _) if !all(field, |it: i64| it >= 0) => past_signed,
            _ if is_reversible => return Ok(()),
            (_, F32) if !all(field, f32::is_finite) => not_finite,
            (_, F64) if !all(field, f64::is_finite) => not_finite,
            (_, I32) if !all(field, |it: i32| matches!(it >> 30, -1 | 0)) => too_wide,
            (_, I64) if !all(field, |it: i64| matches!(it >> 62, -1 | 0)) => too_wide,
            _ => return Ok(()),
        };
        Err(CodecError::unrepresentable(problem))
    }
}

fn centre(format: IntFormat) -> i128 {
    if format.is_signed() { 0 } else { 1 << (format.bits() - 1) }
}

fn at_least_zero<T: bytemuck::Pod + Ord>(field: &[u8], memory: &mut [u8]) {
    for (element, &value) in
        cast_slice_mut::<_, T>(memory).iter_mut().zip(cast_slice::<_, T>(field))
    {
        *element = value.max(T::zeroed());
    }
}

fn widen(memory: &[u8], width: usize, field: &mut [u8], convert: impl Fn(u64) -> u32) {
    let scalars = cast_slice_mut::<_, u32>(field).iter_mut();
    match width {
        1 => scalars.zip(memory).for_each(|(to, from)| *to = convert(load([*from]))),
        _ => {
            scalars.zip(memory.as_chunks::<2>().0).for_each(|(to, from)| *to = convert(load(*from)))
        }
    }
}

fn narrow(field: &[u8], width: usize, memory: &mut [u8], convert: impl Fn(u32) -> u64) {
    let values = cast_slice(field).iter().map(|&bits| convert(bits));
    match width {
        1 => values.zip(memory).for_each(|(from, to)| *to = from as u8),
        _ => values.zip(memory.as_chunks_mut::<2>().0).for_each(|(from, to)| *to = store(from)),
    }
}
