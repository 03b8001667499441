//! Data types, as far as it takes to turn canonical bytes into text and back.

use serde_json::{Value, json};

use super::float::Float;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum DataType {
    Bool,
    Integer {
        bits: u32,
        is_signed: bool,
    },
    Time,
    Float(Float),
    Complex(Float),
    /// Zero-padded UTF-32, of this many bytes.
    Utf32(usize),
    /// This many bytes.
    Raw(usize),
    String,
    Bytes,
    Struct(Vec<Self>),
}

/// The name of a v3 extension, which is given bare or in an object.
pub(crate) fn name_of(extension: &Value) -> &str {
    extension.as_str().or_else(|| extension["name"].as_str()).unwrap_or_default()
}

impl DataType {
    /// The type that the cases spell like this.
    pub(crate) fn new(spelling: &Value) -> Option<Self> {
        let configuration = &spelling["configuration"];
        let length = || configuration["length_bytes"].as_u64()?.try_into().ok();
        Some(match name_of(spelling) {
            "bool" => Self::Bool,
            "string" => Self::String,
            "bytes" => Self::Bytes,
            "complex64" => Self::Complex(Float::named("float32")?),
            "complex128" => Self::Complex(Float::named("float64")?),
            "numpy.datetime64" | "numpy.timedelta64" => Self::Time,
            "fixed_length_utf32" => Self::Utf32(length()?),
            "null_terminated_bytes" => Self::Raw(length()?),
            "struct" => {
                let fields = configuration["fields"].as_array()?.iter();
                let field =
                    |field: &Value| Self::new(&field["data_type"]).filter(|t| t.size().is_some());
                Self::Struct(fields.map(field).collect::<Option<_>>()?)
            }
            name => return Self::numbered(name),
        })
    }

    fn numbered(name: &str) -> Option<Self> {
        if let Some(part) = name.strip_prefix("complex_") {
            return Float::named(part).map(Self::Complex);
        }
        if let Some(bits) = name.strip_prefix('r') {
            let bits =
                bits.parse().ok().filter(|&bits: &usize| bits > 0 && bits.is_multiple_of(8))?;
            return Some(Self::Raw(bits / 8));
        }
        let unsigned = name.strip_prefix('u');
        match unsigned.unwrap_or(name).strip_prefix("int").map(str::parse) {
            Some(Ok(bits @ (2 | 4 | 8 | 16 | 32 | 64))) => {
                Some(Self::Integer { bits, is_signed: unsigned.is_none() })
            }
            _ => Float::named(name).map(Self::Float),
        }
    }

    /// The size of an element's canonical bytes, unless that varies.
    pub(crate) fn size(&self) -> Option<usize> {
        Some(match self {
            Self::Bool => 1,
            Self::Integer { bits, .. } => bits.div_ceil(8) as usize,
            Self::Time => 8,
            Self::Float(float) => float.size(),
            Self::Complex(part) => 2 * part.size(),
            Self::Utf32(size) | Self::Raw(size) => *size,
            Self::String | Self::Bytes => return None,
            Self::Struct(fields) => {
                fields.iter().try_fold(0, |all: usize, field| all.checked_add(field.size()?))?
            }
        })
    }

    /// The size of the pieces whose bytes a change of byte order reverses.
    pub(crate) fn word_size(&self) -> usize {
        match self {
            Self::Complex(part) => part.size(),
            Self::Utf32(_) => 4,
            number if number.is_number() => number.size().unwrap_or(1),
            _ => 1,
        }
    }

    pub(crate) fn is_number(&self) -> bool {
        matches!(
            self,
            Self::Bool | Self::Integer { .. } | Self::Time | Self::Float(_) | Self::Complex(_)
        )
    }

    pub(crate) fn is_text(&self) -> bool {
        matches!(self, Self::String | Self::Utf32(_))
    }

    /// An element as a person would write it. Bytes that are no element are shown as bytes.
    pub(crate) fn show(&self, bytes: &[u8]) -> String {
        let is_whole = self.size().is_none_or(|size| size == bytes.len());
        let shown = is_whole.then(|| match self {
            Self::Complex(_) => {
                let [real, imaginary] = self.scalars(bytes)?.try_into().ok()?;
                Some(format!(
                    "{real}{}{imaginary}j",
                    if imaginary.starts_with('-') { "" } else { "+" }
                ))
            }
            Self::String | Self::Utf32(_) => Some(format!("{:?}", self.scalars(bytes)?.pop()?)),
            Self::Bytes => without_length(bytes).map(show_bytes),
            Self::Struct(fields) => {
                let mut rest = bytes;
                let shown =
                    fields.iter().map(|field| Some(field.show(rest.split_off(..field.size()?)?)));
                Some(format!("({})", shown.collect::<Option<Vec<_>>>()?.join(", ")))
            }
            _ => self.scalars(bytes)?.pop(),
        });
        shown.flatten().unwrap_or_else(|| show_bytes(bytes))
    }

    /// The bits of a number, or else the bytes in their order.
    pub(crate) fn show_bits(&self, bytes: &[u8]) -> String {
        let mut bytes = bytes.to_vec();
        if self.word_size() == bytes.len() {
            bytes.reverse();
        }
        format!("0x{}", hex::encode(bytes))
    }

    /// An element as the texts that [`Self::encode`] takes: two for a complex number, or else one.
    pub(crate) fn scalars(&self, bytes: &[u8]) -> Option<Vec<String>> {
        let word =
            |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        Some(vec![match *self {
            Self::Bool if word(bytes) < 2 => (word(bytes) == 1).to_string(),
            Self::Integer { bits, is_signed: true } if word(bytes) >> (bits - 1) == 1 => {
                (i128::from(word(bytes)) - (1 << bits)).to_string()
            }
            Self::Bool | Self::Integer { .. } => word(bytes).to_string(),
            Self::Time if word(bytes) == 1 << 63 => "NaT".into(),
            Self::Time => word(bytes).cast_signed().to_string(),
            Self::Float(float) => float.show(word(bytes)),
            Self::Complex(part) => {
                return Some(
                    bytes.chunks(part.size()).map(|bytes| part.show(word(bytes))).collect(),
                );
            }
            Self::Utf32(_) => {
                let text = bytes.chunks(4).map(|unit| char::from_u32(word(unit) as u32));
                text.collect::<Option<String>>()?.trim_end_matches('\0').into()
            }
            Self::String => str::from_utf8(without_length(bytes)?).ok()?.into(),
            _ => return None,
        }])
    }

    /// The canonical bytes of a number or a text, or of one part of a complex number.
    pub(crate) fn encode(&self, text: &str) -> Option<Vec<u8>> {
        let word = |word: u64| word.to_le_bytes()[..self.word_size()].to_vec();
        match *self {
            Self::Bool if text.eq_ignore_ascii_case("true") => Some(word(1)),
            Self::Bool if text.eq_ignore_ascii_case("false") => Some(word(0)),
            Self::Bool => integer(text, 8, false).map(word),
            Self::Integer { bits, is_signed } => integer(text, bits, is_signed).map(word),
            Self::Time if text == "NaT" => Some(word(1 << 63)),
            Self::Time => integer(text, 64, true).map(word),
            Self::Float(float) | Self::Complex(float) => float.parse(text).map(word),
            Self::Utf32(size) => {
                let mut bytes: Vec<u8> =
                    text.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect();
                bytes.extend(std::iter::repeat_n(0, size.checked_sub(bytes.len())?));
                Some(bytes)
            }
            Self::String => {
                Some([&u32::try_from(text.len()).ok()?.to_le_bytes(), text.as_bytes()].concat())
            }
            _ => None,
        }
    }

    /// Likewise for a JSON scalar, or a list of them.
    pub(crate) fn encode_json(&self, value: &Value) -> Option<Vec<u8>> {
        match value {
            Value::Array(items) => Some(
                items
                    .iter()
                    .map(|item| self.encode_json(item))
                    .collect::<Option<Vec<_>>>()?
                    .concat(),
            ),
            Value::String(text) => self.encode(text),
            Value::Number(_) | Value::Bool(_) if self.is_number() => {
                self.encode(&value.to_string())
            }
            _ => None,
        }
    }
}

/// The low bits of an integer that is in range. It may be spelt as a float, if that is exact.
fn integer(text: &str, bits: u32, is_signed: bool) -> Option<u64> {
    let is_exact = |value: &f64| value.fract() == 0.0 && value.abs() <= 2_f64.powi(53);
    let from_float = || text.parse().ok().filter(is_exact).map(|value| value as i128);
    let value: i128 = text.parse().ok().or_else(from_float)?;
    let least = if is_signed { -(1 << (bits - 1)) } else { 0 };
    (least..least + (1 << bits)).contains(&value).then_some(value.rem_euclid(1 << bits) as u64)
}

fn without_length(bytes: &[u8]) -> Option<&[u8]> {
    let (length, rest) = bytes.split_first_chunk()?;
    (u32::from_le_bytes(*length) as usize == rest.len()).then_some(rest)
}

pub(super) fn show_bytes(bytes: &[u8]) -> String {
    format!("b\"{}\"", bytes.escape_ascii())
}

/// How the cases spell a NumPy type: a string such as `<i4`, or a list of fields.
pub(crate) fn from_numpy(dtype: &Value) -> Option<Value> {
    let configured = |name, configuration| json!({"name": name, "configuration": configuration});
    if let Some(fields) = dtype.as_array() {
        let field = |field: &Value| match field.as_array()?.as_slice() {
            [name, dtype] => Some(json!({"name": name, "data_type": from_numpy(dtype)?})),
            _ => None,
        };
        let fields: Vec<_> = fields.iter().map(field).collect::<Option<_>>()?;
        return Some(configured("struct", json!({"fields": fields})));
    }
    let text = dtype.as_str()?.trim_start_matches(['<', '>', '|', '=']);
    if DataType::new(&text.into()).is_some() {
        return Some(text.into());
    }
    let (kind, rest) = text.split_at_checked(1)?;
    if let Some(unit) = rest.strip_prefix('8').filter(|_| matches!(kind, "M" | "m")) {
        let scaled = unit.trim_matches(['[', ']']);
        let unit = scaled.trim_start_matches(|c: char| c.is_ascii_digit());
        let scale: u64 = scaled[..scaled.len() - unit.len()].parse().unwrap_or(1);
        let name = if kind == "M" { "numpy.datetime64" } else { "numpy.timedelta64" };
        let unit = if unit.is_empty() { "generic" } else { unit };
        return Some(configured(name, json!({"unit": unit, "scale_factor": scale})));
    }
    let size = u64::from(rest.parse::<u32>().ok()?);
    let numbered = |name: &str| json!(format!("{name}{}", 8 * size));
    let spelling = match (kind, size) {
        ("b", 1) => "bool".into(),
        ("U", 0) => "string".into(),
        ("S", 0) => "bytes".into(),
        ("i", _) => numbered("int"),
        ("u", _) => numbered("uint"),
        ("f", _) => numbered("float"),
        ("c", _) => numbered("complex"),
        ("V", _) => numbered("r"),
        ("U", _) => configured("fixed_length_utf32", json!({"length_bytes": 4 * size})),
        ("S", _) => configured("null_terminated_bytes", json!({"length_bytes": size})),
        _ => return None,
    };
    DataType::new(&spelling).map(|_| spelling)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numpy(dtype: Value) -> DataType {
        DataType::new(&from_numpy(&dtype).unwrap()).unwrap()
    }

    #[test]
    fn elements_are_shown_as_people_write_them() {
        for (dtype, bytes, text) in [
            (json!("|b1"), "01", "true"),
            (json!("<i2"), "feff", "-2"),
            (json!("int4"), "0f", "-1"),
            (json!("int4"), "ff", "255"),
            (json!(">u8"), "ffffffffffffffff", "18446744073709551615"),
            (json!("<M8[10s]"), "0000000000000080", "NaT"),
            (json!("<c8"), "0000803f000020c0", "1.0-2.5j"),
            (json!("<U2"), "e500000000000000", r#""å""#),
            (json!("<U0"), "020000001b61", r#""\u{1b}a""#),
            (json!("|S2"), "0061", r#"b"\x00a""#),
            (json!([["a", "|u1"], ["b", "<f2"]]), "010041", "(1, 2.5)"),
            (json!("<i4"), "41", r#"b"A""#),
        ] {
            assert_eq!(numpy(dtype).show(&hex::decode(bytes).unwrap()), text);
        }
    }

    #[test]
    fn an_integer_must_be_exact_and_in_range() {
        let encode = |text| numpy(json!("|i1")).encode(text);
        assert_eq!(["-128", "1e2"].map(encode), [Some(vec![0x80]), Some(vec![100])]);
        assert_eq!(["128", "1.5", "NaN", ""].map(encode), [const { None }; 4]);
    }
}
