//! Between the numbers that are stored and the values that they stand for.
//!
//! <https://cfconventions.org/cf-conventions/cf-conventions.html#missing-data>
//! <https://cfconventions.org/cf-conventions/cf-conventions.html#packed-data>

use zarr_dtype::{FloatFormat, IntFormat, Kind, Rounding, TimeScale};
use zarr_json::Json;
use zarr_meta::ArrayMetadata;

use super::error::Error;
use super::number::Number;
use crate::xarray;

/// An array's `_Unsigned`, `_FillValue`, `missing_value`, `scale_factor` and `add_offset`, which
/// apply in that order. Like xarray, it ignores `valid_range`.
///
/// Two are equal if the same stored element means the same in both.
#[derive(Clone, Debug, PartialEq)]
pub struct Packing {
    stored: Stored,
    /// Without NaN, which is always missing.
    missing: Vec<Number>,
    scale_factor: f64,
    add_offset: f64,
}

/// The array's type, with the sign that `_Unsigned` gives it.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Stored {
    Int(IntFormat),
    Float(FloatFormat),
}

impl Packing {
    /// The packing of an array of integers or floats, or `None` for any other type.
    pub fn of(array: &ArrayMetadata) -> Result<Option<Self>, Error> {
        let attributes = array.attributes();
        let stored = match array.data_type().kind() {
            Kind::Int(format) => Stored::Int(with_declared_sign(format, attributes)),
            Kind::Float(format) => Stored::Float(format),
            _ => return Ok(None),
        };
        let listed = |name| {
            let items = attributes.get(name).map(|it| it.as_items().unwrap_or_else(|| vec![it]));
            let numbers = items.into_iter().flatten().filter_map(|it| Number::from_json(&it));
            numbers.filter_map(|number| stored.counterpart(number)).collect::<Vec<_>>()
        };
        let mut missing = match xarray::mask(array) {
            Some(mask) => vec![stored.read(mask.bytes())],
            None => listed(xarray::MASK_ATTRIBUTE),
        };
        missing.extend(listed("missing_value"));
        if stored == Stored::Int(IntFormat::INT64) && holds_times(attributes) {
            missing.push(Number::Integer(TimeScale::NAT.into()));
        }
        missing.retain(|number| !number.to_f64().is_nan());
        missing.dedup();
        let scale_factor = finite_number(attributes, "scale_factor")?.unwrap_or(1.0);
        let add_offset = finite_number(attributes, "add_offset")?.unwrap_or(0.0);
        Ok(Some(Self { stored, missing, scale_factor, add_offset }))
    }

    /// The stored numbers that mark a missing element, apart from NaN. The first is the one to write.
    pub fn missing(&self) -> &[Number] {
        &self.missing
    }

    /// The step between the values of two stored integers. It is 1 if there is no `scale_factor`.
    pub fn scale_factor(&self) -> f64 {
        self.scale_factor
    }

    /// Whether values differ from the stored numbers by a scale or an offset.
    pub fn is_scaled(&self) -> bool {
        (self.scale_factor, self.add_offset) != (1.0, 0.0)
    }

    /// The format of stored integers once `_Unsigned` has had its say, or `None` for floats.
    pub fn int_format(&self) -> Option<IntFormat> {
        let Stored::Int(format) = self.stored else { return None };
        Some(format)
    }

    /// The value of one element, given in memory form, or `None` if it is missing.
    ///
    /// # Panics
    ///
    /// If `element` has more than 8 bytes.
    pub fn unpack(&self, element: &[u8]) -> Option<Number> {
        self.stored_number(element).map(|number| self.scale(number))
    }

    /// As [`unpack`](Self::unpack), but short of the scale and the offset.
    pub fn stored_number(&self, element: &[u8]) -> Option<Number> {
        let number = self.stored.read(element);
        let is_nan = matches!(number, Number::Float(value) if value.is_nan());
        (!is_nan && !self.missing.contains(&number)).then_some(number)
    }

    /// The value of a stored number that is not missing.
    pub fn scale(&self, stored: Number) -> Number {
        match self.is_scaled() {
            true => Number::Float(stored.to_f64() * self.scale_factor + self.add_offset),
            false => stored,
        }
    }

    /// Sets `element` to the nearest that there is to `value`, or marks it as missing.
    ///
    /// It fails if the value is out of range or would read as missing, or if nothing marks a missing
    /// element. To learn how much rounding has changed the value, [`unpack`](Self::unpack) it again.
    ///
    /// # Panics
    ///
    /// If `element` has more than 8 bytes.
    pub fn pack(&self, value: Option<Number>, element: &mut [u8]) -> Result<(), Error> {
        let value = value.filter(|value| !value.to_f64().is_nan());
        let number = match value {
            Some(value) if self.is_scaled() => {
                Number::Float((value.to_f64() - self.add_offset) / self.scale_factor)
            }
            Some(value) => value,
            None => self.missing.first().copied().unwrap_or(Number::Float(f64::NAN)),
        };
        let bits = self.stored.nearest_bits(number).ok_or_else(|| {
            Error(match value {
                Some(value) => format!("{value} is out of the range that the array can store"),
                None => "a value is missing, and the array has no _FillValue to say so".into(),
            })
        })?;
        store(bits, element);
        match value.filter(|_| self.unpack(element).is_none()) {
            Some(value) => Err(Error(format!("{value} would be stored as the array's _FillValue"))),
            None => Ok(()),
        }
    }
}

impl Stored {
    fn read(self, element: &[u8]) -> Number {
        self.decode(load(element))
    }

    fn decode(self, bits: u64) -> Number {
        match self {
            Self::Int(format) => Number::Integer(format.decode(bits)),
            Self::Float(FloatFormat::FLOAT64) => Number::Float(f64::from_bits(bits)),
            Self::Float(FloatFormat::FLOAT32) => Number::Float(f32::from_bits(bits as u32).into()),
            Self::Float(format) => Number::Float(format.decode(bits)),
        }
    }

    fn nearest_bits(self, number: Number) -> Option<u64> {
        match (self, number) {
            (Self::Int(format), Number::Integer(value)) => format.encode(value),
            (Self::Int(format), Number::Float(value)) => {
                format.encode(Number::Float(value.round_ties_even()).to_integer()?)
            }
            (Self::Float(format), Number::Integer(value)) => {
                format.encode_integer(value, Rounding::NearestEven).ok()
            }
            (Self::Float(format), Number::Float(value)) => {
                format.encode(value, Rounding::NearestEven).ok()
            }
        }
    }

    /// The stored number that an attribute's number matches. Only a float is rounded to find it.
    fn counterpart(self, number: Number) -> Option<Number> {
        let number = match self {
            Self::Int(_) => Number::Integer(number.to_integer()?),
            Self::Float(_) => number,
        };
        Some(self.decode(self.nearest_bits(number)?))
    }
}

/// netCDF-3 has no unsigned types, so `_Unsigned` says how to read the bits.
fn with_declared_sign(format: IntFormat, attributes: &Json) -> IntFormat {
    const PAIRS: [[IntFormat; 2]; 4] = [
        [IntFormat::INT8, IntFormat::UINT8],
        [IntFormat::INT16, IntFormat::UINT16],
        [IntFormat::INT32, IntFormat::UINT32],
        [IntFormat::INT64, IntFormat::UINT64],
    ];
    let declared = attributes.get("_Unsigned");
    match (declared.as_ref().and_then(Json::as_str), PAIRS.iter().find(|it| it.contains(&format))) {
        (Some("false"), Some([signed, _])) => *signed,
        (Some("true"), Some([_, unsigned])) => *unsigned,
        _ => format,
    }
}

/// Among dates and durations, xarray stores NumPy's NaT as it is, with no attribute to say so.
fn holds_times(attributes: &Json) -> bool {
    let has = |name, part: &str| {
        attributes.get(name).is_some_and(|it| it.as_str().is_some_and(|it| it.contains(part)))
    };
    has("units", " since ") || has("dtype", "timedelta64")
}

/// An attribute that is a number or, as netCDF has it, a list of one.
fn finite_number(attributes: &Json, name: &str) -> Result<Option<f64>, Error> {
    let Some(json) = attributes.get(name).filter(|json| !json.is_null()) else { return Ok(None) };
    let number = match json.as_items().as_deref() {
        Some([only]) => Number::from_json(only),
        _ => Number::from_json(&json),
    };
    match number.map(Number::to_f64).filter(|number| number.is_finite()) {
        None => Err(Error(format!("the attribute {name} is {}, not a number", json.describe()))),
        number => Ok(number),
    }
}

/// Where an element of `size` bytes lies in a `u64`, in the machine's order.
fn low_bytes(size: usize) -> std::ops::Range<usize> {
    if cfg!(target_endian = "big") { 8 - size..8 } else { 0..size }
}

fn load(element: &[u8]) -> u64 {
    let mut bytes = [0; 8];
    bytes[low_bytes(element.len())].copy_from_slice(element);
    u64::from_ne_bytes(bytes)
}

fn store(bits: u64, element: &mut [u8]) {
    element.copy_from_slice(&bits.to_ne_bytes()[low_bytes(element.len())]);
}
