//! Booleans, integers, floats and complex numbers.

use half::{bf16, f16};
use zarr_dtype::{ByteOrder, DataType, FloatFormat, IntFormat, Kind, Rounding};

use super::{Binding, Decode, Encode, Fault, Plain};
use crate::Result;

/// The bit pattern in up to 8 bytes of native order.
pub(super) fn load_bits(bytes: &[u8]) -> u64 {
    let mut word = [0; 8];
    word[low_bytes(bytes.len())].copy_from_slice(bytes);
    u64::from_ne_bytes(word)
}

pub(super) fn store_bits(bits: u64, slot: &mut [u8]) {
    slot.copy_from_slice(&bits.to_ne_bytes()[low_bytes(slot.len())]);
}

fn low_bytes(size: usize) -> std::ops::Range<usize> {
    if ByteOrder::NATIVE == ByteOrder::Little { 0..size } else { 8 - size..8 }
}

pub(super) fn store_int(value: i128, format: IntFormat, slot: &mut [u8]) -> Result<(), Fault> {
    let bits = format.encode(value).ok_or_else(|| {
        let (name, min, max) = (DataType::int(format), format.min(), format.max());
        Fault::unrepresentable(format_args!("is {value}, and {name} holds {min} to {max}"))
    })?;
    store_bits(bits, slot);
    Ok(())
}

fn store_small_float(value: f32, format: FloatFormat, slot: &mut [u8]) -> Result<(), Fault> {
    let bits = format.encode(value.into(), Rounding::NearestEven).map_err(|reason| {
        let name = DataType::float(format);
        Fault::unrepresentable(format_args!("is {value:?}, which {name} cannot hold: {reason}"))
    })?;
    store_bits(bits, slot);
    Ok(())
}

/// Implements a number that is stored as its own bytes under `$data_type` and the kinds `same`.
/// A `narrow` kind has too few bits for a Rust type of its own, and is converted.
macro_rules! number {
    (
        $number:ty, $data_type:ident
        $(, is_byte: $is_byte:literal)?
        $(, same: $same:pat)?
        $(, narrow: $narrow:pat if $fits:expr => $load:expr, $store:expr)?
    ) => {
        impl Encode for $number {
            $(const IS_BYTE: bool = $is_byte;)?

            fn bind(binding: &mut Binding) -> Result<(), Fault> {
                match binding.single::<Self>()? {
                    _ if binding.data_type == DataType::$data_type => {}
                    $($same => {})?
                    $($narrow if $fits => binding.is_converted = true,)?
                    _ => return Err(binding.mismatch::<Self>()),
                }
                Ok(())
            }

            #[inline]
            fn store(&self, _place: &Binding, slot: &mut [u8]) -> Result<(), Fault> {
                $(if _place.is_converted && let $narrow = _place.data_type.kind() {
                    return ($store)(*self, slot);
                })?
                slot.copy_from_slice(bytemuck::bytes_of(self));
                Ok(())
            }

            fn plain() -> Option<Plain<Self>> {
                Some(Plain::pod())
            }
        }

        impl Decode for $number {
            #[inline]
            fn load(_place: &Binding, bytes: &[u8]) -> Result<Self, Fault> {
                $(if _place.is_converted && let $narrow = _place.data_type.kind() {
                    return Ok(($load)(u64::from(bytes[0])) as Self);
                })?
                Ok(bytemuck::pod_read_unaligned(bytes))
            }

            fn element_type() -> Result<DataType> {
                Ok(DataType::$data_type)
            }
        }
    };
}

number!(i8, INT8, narrow: Kind::Int(format) if format.is_signed() && format.bits() < 8 =>
    |bits| format.decode(bits), |value, slot| store_int(i128::from(value), format, slot));
number!(u8, UINT8, is_byte: true, narrow: Kind::Int(format) if !format.is_signed() && format.bits() < 8 =>
    |bits| format.decode(bits), |value, slot| store_int(i128::from(value), format, slot));
number!(i16, INT16);
number!(u16, UINT16);
number!(i32, INT32);
number!(u32, UINT32);
number!(i64, INT64, same: Kind::DateTime(_) | Kind::TimeDelta(_));
number!(u64, UINT64);
number!(f16, FLOAT16);
number!(bf16, BFLOAT16);
number!(f32, FLOAT32, narrow: Kind::Float(format) if format.bits() <= 8 =>
    |bits| format.decode(bits), |value, slot| store_small_float(value, format, slot));
number!(f64, FLOAT64);

impl Encode for bool {
    fn bind(binding: &mut Binding) -> Result<(), Fault> {
        if binding.single::<Self>()? == Kind::Bool {
            Ok(())
        } else {
            Err(binding.mismatch::<Self>())
        }
    }

    #[inline]
    fn store(&self, _: &Binding, slot: &mut [u8]) -> Result<(), Fault> {
        slot[0] = u8::from(*self);
        Ok(())
    }

    fn plain() -> Option<Plain<Self>> {
        Some(Plain::bool())
    }
}

impl Decode for bool {
    #[inline]
    fn load(_: &Binding, bytes: &[u8]) -> Result<Self, Fault> {
        Ok(bytes[0] != 0)
    }

    fn element_type() -> Result<DataType> {
        Ok(DataType::BOOL)
    }
}

#[cfg(feature = "num-complex-0-4")]
impl<T: Decode + bytemuck::Pod> Encode for num_complex::Complex<T> {
    fn bind(binding: &mut Binding) -> Result<(), Fault> {
        let part = match binding.single::<Self>()? {
            Kind::Complex(format) => Binding::bound::<T>(&DataType::float(format), &[]).ok(),
            _ => None,
        };
        binding.parts = vec![part.ok_or_else(|| binding.mismatch::<Self>())?];
        Ok(())
    }

    fn store(&self, binding: &Binding, slot: &mut [u8]) -> Result<(), Fault> {
        let (re, im) = slot.split_at_mut(slot.len() / 2);
        self.re.store(&binding.parts[0], re)?;
        self.im.store(&binding.parts[0], im)
    }

    fn plain() -> Option<Plain<Self>> {
        Some(Plain::pod())
    }
}

#[cfg(feature = "num-complex-0-4")]
impl<T: Decode + bytemuck::Pod> Decode for num_complex::Complex<T> {
    fn load(binding: &Binding, bytes: &[u8]) -> Result<Self, Fault> {
        let (re, im) = bytes.split_at(bytes.len() / 2);
        Ok(Self::new(T::load(&binding.parts[0], re)?, T::load(&binding.parts[0], im)?))
    }

    fn element_type() -> Result<DataType> {
        let part = T::element_type()?;
        match part.kind() {
            Kind::Float(format) => Ok(DataType::complex(format)),
            _ => Err(crate::Error::usage(format!("no complex type has parts of {part}"))),
        }
    }
}
