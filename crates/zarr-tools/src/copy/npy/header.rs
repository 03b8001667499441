//! The header of a `.npy` file: a Python literal, which is translated to JSON and never evaluated.

use std::io::Read;
use std::str::Chars;

use zarr_array::{DataType, Error, ErrorKind, Result};
use zarr_dtype::{Kind, StoredType};
use zarr_json::{Json, Limits, Report};

use crate::copy::boxes::volume;

const MAGIC: &[u8] = b"\x93NUMPY";

#[derive(Debug)]
pub(super) struct Header {
    /// The bytes that come before the elements.
    pub(super) size: u64,
    pub(super) stored: StoredType,
    pub(super) is_fortran_order: bool,
    pub(super) shape: Vec<u64>,
}

impl Header {
    pub(super) fn read(file: &mut impl Read, limits: &Limits) -> Result<Self> {
        let mut take = |length: u64| {
            let mut bytes = Vec::new();
            match file.by_ref().take(length).read_to_end(&mut bytes) {
                Ok(count) if count as u64 == length => Ok(bytes),
                Ok(_) => Err(invalid("it ends within its header")),
                Err(error) => Err(zarr_store::Error::io("", "read", error).into()),
            }
        };
        let version = take(8)?;
        let (width, is_utf8) = match version.strip_prefix(MAGIC) {
            Some([1, 0]) => (2, false),
            Some([2, 0]) => (4, false),
            Some([3, 0]) => (4, true),
            Some([major, minor]) => {
                let message = format!("version {major}.{minor} of the .npy format is unknown");
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
            _ => return Err(invalid("it does not start as a .npy file does")),
        };
        let length =
            take(width)?.iter().rev().fold(0, |length, &byte| length << 8 | u64::from(byte));
        if length > limits.metadata_bytes() {
            let message = format!("its header of {length} bytes is past the limit for metadata");
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        let text = match is_utf8 {
            true => {
                String::from_utf8(take(length)?).map_err(|_| invalid("its header is not UTF-8"))?
            }
            false => take(length)?.into_iter().map(char::from).collect(),
        };
        let text = to_json(&text).ok_or_else(|| invalid("its header is not a Python literal"))?;
        let report = &mut Report::default();
        let json = Json::parse("header", text.as_bytes(), limits, report)?;
        let stored = StoredType::from_v2(&json.required("descr")?, limits, report)?;
        if has_objects(stored.data_type()) {
            let message = "it holds Python objects, which are pickled, and a pickle is never read";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        Ok(Self {
            size: 8 + width + length,
            stored,
            is_fortran_order: json.required("fortran_order")?.boolean()?,
            shape: zarr_json::collect_all(
                json.required("shape")?.items()?.iter().map(Json::integer),
            )?,
        })
    }

    pub(super) fn item_size(&self) -> u64 {
        self.stored.size().unwrap_or(0) as u64
    }

    pub(super) fn file_size(&self) -> u64 {
        volume(&self.shape).saturating_mul(self.item_size()).saturating_add(self.size)
    }

    pub(super) fn axes_fastest_first(&self) -> impl Iterator<Item = usize> {
        let rank = self.shape.len();
        (0..rank).map(move |n| if self.is_fortran_order { n } else { rank - 1 - n })
    }
}

fn invalid(problem: &str) -> Error {
    Error::new(ErrorKind::Invalid, problem)
}

fn has_objects(data_type: &DataType) -> bool {
    match data_type.kind() {
        Kind::Struct(fields) => fields.iter().any(|field| has_objects(field.data_type())),
        kind => kind == Kind::Object,
    }
}

/// The JSON text for a literal of dictionaries, lists, tuples, strings, integers and Booleans.
fn to_json(literal: &str) -> Option<String> {
    let (mut json, mut rest) = (String::new(), literal.chars());
    while let Some(next) = rest.next() {
        match next {
            '\'' | '"' => json += &serde_json::to_string(&string(&mut rest, next)?).ok()?,
            '(' | '[' => json.push('['),
            ')' | ']' | '}' => {
                json.truncate(json.strip_suffix(',').map_or(json.len(), str::len));
                json.push(if next == '}' { '}' } else { ']' });
            }
            // Python 2 put these after a long integer, and before a Unicode string.
            'L' if json.ends_with(|last: char| last.is_ascii_digit()) => {}
            'u' if rest.as_str().starts_with(['\'', '"']) => {}
            'T' | 'F' => json.push(next.to_ascii_lowercase()),
            _ if next.is_ascii_whitespace() || next == '\0' => {}
            _ => json.push(next),
        }
    }
    Some(json)
}

/// The rest of a string, as `repr` writes it.
fn string(rest: &mut Chars<'_>, quote: char) -> Option<String> {
    let mut text = String::new();
    loop {
        text.push(match rest.next()? {
            '\\' => escaped(rest)?,
            next if next == quote => return Some(text),
            next => next,
        });
    }
}

fn escaped(rest: &mut Chars<'_>) -> Option<char> {
    let digits = match rest.next()? {
        'n' => return Some('\n'),
        'r' => return Some('\r'),
        't' => return Some('\t'),
        'x' => 2,
        'u' => 4,
        'U' => 8,
        other => return Some(other),
    };
    char::from_u32(u32::from_str_radix(&rest.take(digits).collect::<String>(), 16).ok()?)
}
