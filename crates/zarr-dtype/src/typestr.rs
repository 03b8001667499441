//! NumPy type strings: a byte order, a kind and a size.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v2/v2.0.html#data-type-encoding>

use zarr_json::quote;

use crate::data_type::{RawName, Repr, Spelling};
use crate::violation::Violation;
use crate::{ByteOrder, DataType, Kind, TimeScale, TimeUnit, rules};

static CODES: &[(&str, DataType)] = &[
    ("b1", DataType::BOOL),
    ("i1", DataType::INT8),
    ("i2", DataType::INT16),
    ("i4", DataType::INT32),
    ("i8", DataType::INT64),
    ("u1", DataType::UINT8),
    ("u2", DataType::UINT16),
    ("u4", DataType::UINT32),
    ("u8", DataType::UINT64),
    ("f2", DataType::FLOAT16),
    ("f4", DataType::FLOAT32),
    ("f8", DataType::FLOAT64),
    ("c8", DataType::COMPLEX64),
    ("c16", DataType::COMPLEX128),
    ("O", DataType::OBJECT),
    // NumPy also accepts the size of the pointer.
    ("O4", DataType::OBJECT),
    ("O8", DataType::OBJECT),
];

/// x87 extended, IEEE quadruple or double-double, as the writer's machine had it.
const LONG_DOUBLES: [&str; 4] = ["f12", "f16", "c24", "c32"];

/// The type, and the byte order if the string starts with `<` or `>`.
pub(crate) fn parse(text: &str) -> Result<(DataType, Option<ByteOrder>), Violation> {
    let order = match text.as_bytes().first() {
        Some(b'<') => Some(ByteOrder::Little),
        Some(b'>') => Some(ByteOrder::Big),
        _ => None,
    };
    let code = text.strip_prefix(['<', '>', '|', '=']).unwrap_or(text);
    if let Some((_, data_type)) = CODES.iter().find(|(known, _)| *known == code) {
        return Ok((data_type.clone(), order));
    }
    if LONG_DOUBLES.contains(&code) {
        let message =
            format!("{} is a long double, whose layout differs between machines", quote(text));
        return Err(Violation::new(&rules::UNSUPPORTED_SIZE, message));
    }
    let malformed = || {
        Violation::new(&rules::TYPE_STRING, format!("{} is not a NumPy type string", quote(text)))
    };
    let (kind, rest) = code.split_at_checked(1).ok_or_else(malformed)?;
    let length = || number(rest).ok_or_else(malformed);
    let scale = || time_scale(rest).ok_or_else(malformed)?;
    let repr = match kind {
        "S" => Repr::FixedBytes(length()?),
        "U" => Repr::FixedUtf32(length()?),
        "V" => Repr::Raw(length()?, Spelling(RawName::Bytes)),
        "M" => Repr::DateTime(scale()?),
        "m" => Repr::TimeDelta(scale()?),
        _ => return Err(malformed()),
    };
    Ok((DataType::sized(repr)?, order))
}

/// Reads `8`, `8[ns]` or `8[10s]`.
fn time_scale(text: &str) -> Option<Result<TimeScale, Violation>> {
    let brackets = text.strip_prefix('8')?;
    if brackets.is_empty() {
        return Some(Ok(TimeUnit::Generic.into()));
    }
    let scale = brackets.strip_prefix('[')?.strip_suffix(']')?;
    let symbol = scale.trim_start_matches(|c: char| c.is_ascii_digit());
    let factor = number(&scale[..scale.len() - symbol.len()]).unwrap_or(1);
    Some(TimeUnit::parse(symbol).and_then(|unit| TimeScale::checked(unit, factor as i128)))
}

/// Digits alone. A number too large to hold saturates, so that the limit on sizes refuses it.
pub(crate) fn number(digits: &str) -> Option<usize> {
    let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| digits.parse().unwrap_or(usize::MAX))
}

/// Splits `(2,3)<f4` or `3<f4` into the shape and the type. Other text has an empty shape.
pub(crate) fn split_shape(text: &str) -> Option<(Vec<usize>, &str)> {
    let (lengths, rest) = match text.strip_prefix('(') {
        Some(text) => text.split_once(')')?,
        None => text.split_at(text.find(|c: char| !c.is_ascii_digit())?),
    };
    let lengths = lengths.trim().split_terminator(',').map(|length| number(length.trim()));
    Some((lengths.collect::<Option<_>>()?, rest.trim_start()))
}

/// `None` for a record, and for a type that NumPy does not have.
pub(crate) fn write(data_type: &DataType, order: ByteOrder) -> Option<String> {
    let code = match data_type.kind() {
        Kind::FixedBytes(size) => format!("S{size}"),
        Kind::FixedUtf32(code_points) => format!("U{code_points}"),
        Kind::Raw(size) => format!("V{size}"),
        Kind::DateTime(scale) => format!("M8[{scale}]"),
        Kind::TimeDelta(scale) => format!("m8[{scale}]"),
        Kind::String | Kind::Bytes | Kind::List(_) | Kind::Json => return Some("|O".into()),
        _ => CODES.iter().find(|(_, known)| known == data_type)?.0.to_owned(),
    };
    let mark = match order {
        _ if !data_type.has_byte_order() => '|',
        ByteOrder::Little => '<',
        ByteOrder::Big => '>',
    };
    Some(format!("{mark}{code}"))
}
