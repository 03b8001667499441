//! A NaN's sign and payload, as MessagePack keeps them: in a float64.
//!
//! JSON has no number for that. So between an array of floats and `msgpack2`, a NaN is a string of
//! the float64's bits in hexadecimal.

use zarr_dtype::FloatFormat;

const WIDE_MANTISSA_BITS: u32 = f64::MANTISSA_DIGITS - 1;

pub(super) fn to_json(nan: f64) -> String {
    format!("\"{:#018x}\"", nan.to_bits())
}

/// The NaN that this JSON text stands for, if it does.
pub(super) fn from_json(text: &[u8]) -> Option<f64> {
    let digits = str::from_utf8(text).ok()?.strip_prefix("\"0x")?.strip_suffix('"')?;
    Some(f64::from_bits(u64::from_str_radix(digits, 16).ok()?)).filter(|it| it.is_nan())
}

/// The float64 with the sign and the payload of a NaN of an IEEE `format`.
pub(super) fn widen(format: FloatFormat, bits: u64) -> f64 {
    let (sign, width) = (bits >> (format.bits() - 1), format.mantissa_bits());
    let payload = (bits & ((1 << width) - 1)) << (WIDE_MANTISSA_BITS - width);
    f64::from_bits(sign << 63 | f64::INFINITY.to_bits() | payload)
}

/// The reverse, which keeps as much of the payload as fits.
pub(super) fn narrow(format: FloatFormat, nan: f64) -> Option<u64> {
    let payload = nan.to_bits() & ((1 << WIDE_MANTISSA_BITS) - 1);
    let magnitude = match payload >> (WIDE_MANTISSA_BITS - format.mantissa_bits()) {
        0 => format.nan()?,
        payload => format.infinity()? | payload,
    };
    Some(u64::from(nan.is_sign_negative()) << (format.bits() - 1) | magnitude)
}
