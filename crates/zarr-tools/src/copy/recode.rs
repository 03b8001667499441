//! Storing the values of one array as another does: in its type, its packing and its epoch.

use zarr_array::{DataType, Error, ErrorKind, Result};
use zarr_codecs::{Elements, ElementsRef};
use zarr_conventions::cf::{self, Number, Packing, TimeUnits};
use zarr_dtype::{IntFormat, Kind};

/// What xarray stores for a missing date in 64-bit integers that have no `_FillValue`.
const NOT_A_TIME: Number = Number::Integer(i64::MIN as i128);

#[derive(Debug)]
pub(super) enum Recoding {
    /// From JSON values that are all strings.
    JsonStrings,
    /// Between strings of different widths, or byte strings.
    Text { from: DataType, to: DataType },
    /// It `rounds` if values may become the nearest that the target has.
    Numbers { from: Box<NumberFormat>, to: Box<NumberFormat>, rounds: bool },
}

/// What the elements of an array of numbers stand for.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct NumberFormat {
    pub(super) data_type: DataType,
    pub(super) packing: Packing,
    pub(super) time: Option<TimeUnits>,
}

impl Recoding {
    /// The recoding between two types of text, if both are of characters or both of bytes.
    pub(super) fn of_text(from: &DataType, to: &DataType) -> Option<Self> {
        match (from.kind(), to.kind()) {
            (Kind::Json, Kind::String) => Some(Self::JsonStrings),
            (Kind::String | Kind::FixedUtf32(_), Kind::String | Kind::FixedUtf32(_))
            | (Kind::Bytes | Kind::FixedBytes(_), Kind::Bytes | Kind::FixedBytes(_)) => {
                Some(Self::Text { from: from.clone(), to: to.clone() })
            }
            _ => None,
        }
    }

    /// About the memory that a recoded element takes, beside the one that it was made from.
    pub(super) fn added_size(&self) -> u64 {
        const SHORT_STRING: usize = 48;
        let size = match self {
            Self::JsonStrings => None,
            Self::Text { to, .. } => to.size(),
            Self::Numbers { to, .. } => to.data_type.size(),
        };
        size.unwrap_or(SHORT_STRING) as u64
    }

    pub(super) fn apply(&self, elements: ElementsRef<'_>) -> Result<Elements> {
        match self {
            Self::JsonStrings => json_strings(elements),
            Self::Text { from, to } => {
                let mut recoded = Elements::new(to);
                for element in elements.iter() {
                    recoded.push(&padded(unpadded(element, from)?, to)?)?;
                }
                Ok(recoded)
            }
            Self::Numbers { from, to, rounds } => {
                let mut recoded = Elements::zeroed(&to.data_type, elements.len() as u64)?;
                let size = to.data_type.size().expect("a number has a size");
                let slots = recoded.bytes_mut().chunks_exact_mut(size);
                for (old, new) in elements.iter().zip(slots) {
                    recode_number(from.unpack(old), from, to, *rounds, new)?;
                }
                Ok(recoded)
            }
        }
    }
}

fn lost(why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Unrepresentable, why)
}

fn recode_number(
    value: Option<Number>,
    from: &NumberFormat,
    to: &NumberFormat,
    rounds: bool,
    element: &mut [u8],
) -> Result<()> {
    let Some(value) = value else { return to.pack_missing(element).map_err(lost) };
    let rounded = |old: &dyn std::fmt::Display, new: &dyn std::fmt::Display| {
        lost(format_args!("{old} would be rounded to {new}: --round allows that"))
    };
    let mut store = |value| {
        to.packing.pack(Some(value), element).map_err(lost)?;
        Ok::<_, Error>(to.packing.unpack(element).expect("a value is never packed as missing"))
    };
    let Some((old_units, new_units)) = from.time.zip(to.time) else {
        let stored = store(value)?;
        let is_kept = rounds || from.is_as_good_as(value, stored, &to.packing);
        return if is_kept { Ok(()) } else { Err(rounded(&value, &stored)) };
    };
    let date = old_units.decode(value).map_err(lost)?;
    let stored = new_units.decode(store(new_units.encode(date).map_err(lost)?)?).map_err(lost)?;
    // Between floats, what a double cannot hold is the noise of the writer's arithmetic.
    let is_noise = from.packing.int_format().is_none() && to.data_type == DataType::FLOAT64;
    let is_kept = rounds || is_noise || stored.nanoseconds_since(date) == Some(0);
    if is_kept { Ok(()) } else { Err(rounded(&date, &stored)) }
}

impl NumberFormat {
    fn has_not_a_time(&self) -> bool {
        self.time.is_some() && self.packing.int_format() == Some(IntFormat::INT64)
    }

    fn unpack(&self, element: &[u8]) -> Option<Number> {
        self.packing.unpack(element).filter(|it| *it != NOT_A_TIME || !self.has_not_a_time())
    }

    fn pack_missing(&self, element: &mut [u8]) -> Result<(), cf::Error> {
        let is_unmarked = self.packing.missing().is_empty() && self.has_not_a_time();
        self.packing.pack(is_unmarked.then_some(NOT_A_TIME), element)
    }

    /// Whether `new`, which `packing` has made of one of this format's values, is within the precision
    /// that the `old` value had.
    fn is_as_good_as(&self, old: Number, new: Number, packing: &Packing) -> bool {
        if !self.packing.is_scaled() && !packing.is_scaled() {
            return old == new || old.to_integer().is_some_and(|it| new.to_integer() == Some(it));
        }
        let bits = match self.data_type.kind() {
            Kind::Float(format) => format.mantissa_bits(),
            _ => f64::MANTISSA_DIGITS - 1,
        };
        let (old, offset) = (old.to_f64(), packing.scale(Number::Integer(0)).to_f64());
        // Scaling and offsetting each round once, on both sides.
        let arithmetic = 4.0 * old.abs().max(offset.abs()) / (1_u64 << bits) as f64;
        // Just under half a step, so that values which differ still do.
        let is_stepped = self.packing.int_format().is_some() && self.packing.is_scaled();
        let step = if is_stepped { 0.4999 * self.packing.scale_factor().abs() } else { 0.0 };
        old == new.to_f64() || (old - new.to_f64()).abs() <= arithmetic.max(step)
    }
}

/// The bytes of a string, in UTF-8 if it is of characters.
fn unpadded(element: &[u8], data_type: &DataType) -> Result<Vec<u8>> {
    let mut bytes = match data_type.kind() {
        Kind::FixedBytes(_) => element.to_vec(),
        Kind::FixedUtf32(_) => {
            let points = element.as_chunks().0.iter().map(|it| u32::from_ne_bytes(*it));
            let text: Option<String> = points.map(char::from_u32).collect();
            text.ok_or_else(|| lost("a string is not Unicode"))?.into()
        }
        _ => return Ok(element.to_vec()),
    };
    bytes.truncate(bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
    Ok(bytes)
}

fn padded(text: Vec<u8>, data_type: &DataType) -> Result<Vec<u8>> {
    let Some(size) = data_type.size() else { return Ok(text) };
    let shown = String::from_utf8_lossy(&text);
    let mut bytes = match data_type.kind() {
        Kind::FixedUtf32(_) => shown.chars().flat_map(|c| u32::from(c).to_ne_bytes()).collect(),
        _ => text.clone(),
    };
    if bytes.len() > size || text.last() == Some(&0) {
        return Err(lost(format_args!("{} does not fit in {data_type}", zarr_json::quote(&shown))));
    }
    bytes.resize(size, 0);
    Ok(bytes)
}

/// The text of JSON values that are all strings.
pub(super) fn json_strings(values: ElementsRef<'_>) -> Result<Elements> {
    let mut strings = Elements::new(&DataType::STRING);
    for value in values.iter() {
        let text: String = serde_json::from_slice(value).map_err(|_| {
            let message = "Zarr v3 has no data_type for JSON values, and these are not all strings";
            Error::new(ErrorKind::Unsupported, message)
        })?;
        strings.push(text.as_bytes())?;
    }
    Ok(strings)
}
