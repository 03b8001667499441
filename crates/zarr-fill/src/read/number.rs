//! Booleans, integers, times, floats and complex numbers.

use zarr_dtype::{DataType, FloatFormat, IntFormat, Rounding, TimeScale};
use zarr_json::{Json, Result};

use super::{Reader, expected};
use crate::decimal::Decimal;
use crate::{Version, rules};

/// The strings for values that JSON has no number for.
const NON_FINITE: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

/// The text of a number, however it is spelled: bare, in quotes or as a boolean.
fn numeral(json: &Json) -> Option<&str> {
    let boolean = json.as_bool().map(|value| if value { "1" } else { "0" });
    json.as_number().or(json.as_str()).or(boolean)
}

impl Reader<'_> {
    pub(super) fn boolean(&mut self, json: &Json) -> Result<bool> {
        if let Some(value) = json.as_bool() {
            return Ok(value);
        }
        let text = numeral(json).unwrap_or_default();
        let value = match Decimal::parse(text).and_then(|number| number.to_integer()) {
            Some(bit @ (0 | 1)) => bit == 1,
            _ => text.parse().map_err(|_| expected(json, "true or false"))?,
        };
        self.misspelled(json, &value.to_string());
        Ok(value)
    }

    pub(super) fn integer(&mut self, json: &Json, format: IntFormat) -> Result<u64> {
        let number = numeral(json).and_then(Decimal::parse);
        let number = number.ok_or_else(|| expected(json, "an integer"))?;
        let value = number.to_integer().ok_or_else(|| {
            json.diagnose(&rules::FRACTION, format!("{} is not a whole number", json.describe()))
        })?;
        let bits = format.encode(value).ok_or_else(|| {
            let (found, name) = (json.describe(), DataType::int(format));
            let (min, max) = (format.min(), format.max());
            let message = format!("{found} is outside the range of {name}, {min} to {max}");
            json.diagnose(&rules::OUT_OF_RANGE, message)
        })?;
        if json.as_number().is_none() || !number.is_plain_integer() {
            self.misspelled(json, &value.to_string());
        }
        Ok(bits)
    }

    pub(super) fn time(&mut self, json: &Json) -> Result<u64> {
        match json.as_str() {
            Some("NaT") => Ok(TimeScale::NAT.cast_unsigned()),
            _ => self.integer(json, IntFormat::INT64),
        }
    }

    pub(super) fn float(&mut self, json: &Json, format: FloatFormat) -> Result<u64> {
        let wrong = || expected(json, r#"a number, "NaN", "Infinity" or "-Infinity""#);
        let text = numeral(json).ok_or_else(wrong)?;
        if let Some(digits) = text.strip_prefix("0x") {
            return self.bit_pattern(json, digits, format);
        }
        let bits = match Decimal::parse(text) {
            Some(number) => number.to_float(format),
            None => format.encode(text.parse().map_err(|_| wrong())?, Rounding::NearestEven),
        };
        let bits = bits.map_err(|reason| {
            let (found, name) = (json.describe(), DataType::float(format));
            json.diagnose(&rules::OUT_OF_RANGE, format!("{found} does not fit {name}: {reason}"))
        })?;
        // The JSON parser has already reported a bare NaN or Infinity.
        if json.as_number().is_none() && !NON_FINITE.contains(&text) {
            self.misspelled(json, &crate::write::float(bits, format, Version::V3)?.to_string());
        }
        Ok(bits)
    }

    /// zarr-python takes the number of digits to name a type, and converts from that. Only a
    /// pattern of the type's own width has one meaning.
    fn bit_pattern(&mut self, json: &Json, digits: &str, format: FloatFormat) -> Result<u64> {
        if digits.is_empty() || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Err(expected(json, "hexadecimal digits after \"0x\""));
        }
        let widths = format.bits().div_ceil(4) as usize..=2 * format.size();
        let fits = |bits: &u64| widths.contains(&digits.len()) && bits >> (format.bits() - 1) <= 1;
        let bits = u64::from_str_radix(digits, 16).ok().filter(fits).ok_or_else(|| {
            let (found, name) = (json.describe(), DataType::float(format));
            let message =
                format!("{found} is not a pattern of the {} bits of {name}", format.bits());
            json.diagnose(&rules::HEX_WIDTH, message)
        })?;
        if self.version == Version::V2 {
            self.misspelled(json, "a number: only v3 has bit patterns");
        }
        Ok(bits)
    }

    pub(super) fn complex(&mut self, json: &Json, part: FloatFormat) -> Result<[u64; 2]> {
        match json.as_items().as_deref() {
            Some([real, imaginary]) => {
                Ok(zarr_json::all((self.float(real, part), self.float(imaginary, part)))?.into())
            }
            // The imaginary part is zero, which a format without a sign lacks.
            None if numeral(json).is_some() && part.is_signed() => {
                let real = self.float(json, part)?;
                self.misspelled(json, "a pair, [real, imaginary]");
                Ok([real, 0])
            }
            _ => Err(expected(json, "a pair, [real, imaginary]")),
        }
    }
}
