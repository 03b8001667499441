//! Types as people read and type them.

use std::fmt;
use std::str::FromStr;

use zarr_json::{Error, Limits, Result, quote};

use crate::data_type::{RawName, Repr, Spelling};
use crate::violation::{Violation, check_rank, check_size};
use crate::{ByteOrder, DataType, Field, StoredType, rules, typestr, v3};

/// The v3 name, then any parameters: `fixed_length_utf32[8]` (in code points),
/// `numpy.datetime64[10s]`, `struct{id: uint16, xy: float32[2]}`.
impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters = match &self.0 {
            Repr::Raw(length, Spelling(RawName::Bytes))
            | Repr::FixedBytes(length)
            | Repr::FixedUtf32(length) => format!("[{length}]"),
            Repr::DateTime(scale) | Repr::TimeDelta(scale) => format!("[{scale}]"),
            Repr::List(item) => format!("[{item}]"),
            Repr::Struct(record) => {
                format!("{{{}}}", record.fields.iter().map(describe).collect::<Vec<_>>().join(", "))
            }
            _ => String::new(),
        };
        f.pad(&format!("{}{parameters}", self.name()))
    }
}

fn describe(field: &Field) -> String {
    let (name, data_type) = (field.name().escape_debug(), field.data_type());
    match field.shape() {
        [] => format!("{name}: {data_type}"),
        shape => format!("{name}: {data_type}{shape:?}"),
    }
}

impl fmt::Debug for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for StoredType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.uniform_order(), self.to_v2()) {
            (None, Ok(dtype)) => write!(f, "{dtype}"),
            (order, _) => write!(f, "{} in the order {order:?}", self.data_type()),
        }
    }
}

/// Reads a v3 name (`float32`, `r24`), a NumPy type string (`<f4`, `U8`, `M8[ns]`), whose byte
/// order is dropped, or what `Display` writes for any built-in type but a record.
impl FromStr for DataType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(parse(text)?.0)
    }
}

/// Reads the same text as [`DataType`] does. Without `<` or `>`, the order is little-endian.
impl FromStr for StoredType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (data_type, order) = parse(text)?;
        Ok(Self::new(data_type, order.unwrap_or(ByteOrder::Little)))
    }
}

impl StoredType {
    /// As `parse`, but the type may follow the shape of a sub-array, as in NumPy. Whoever creates
    /// an array appends that shape to the array's and to its chunks'.
    ///
    /// ```
    /// use zarr_dtype::{DataType, StoredType};
    ///
    /// let (element, shape) = StoredType::parse_with_shape("(2, 3)f4")?;
    /// assert_eq!((element.data_type(), shape), (&DataType::FLOAT32, vec![2, 3]));
    /// # Ok::<(), zarr_json::Error>(())
    /// ```
    pub fn parse_with_shape(text: &str) -> Result<(Self, Vec<usize>)> {
        let (shape, element) = typestr::split_shape(text.trim()).unwrap_or((Vec::new(), text));
        check_rank(shape.len(), &Limits::default())?;
        Ok((element.parse()?, shape))
    }
}

fn parse(text: &str) -> Result<(DataType, Option<ByteOrder>), Violation> {
    let text = text.trim();
    let parameter = text.strip_suffix(']').and_then(|text| text.split_once('['));
    let as_numpy = |code: String| typestr::parse(&code);
    let (data_type, order) = match (text, parameter) {
        ("json", _) => (DataType::JSON, None),
        ("object", _) => (DataType::OBJECT, None),
        (_, Some(("list", item))) if !item.contains("list[") => {
            let (item, order) = parse(item)?;
            (DataType::checked_list(item)?, order)
        }
        (_, Some(("raw_bytes", size))) => as_numpy(format!("V{size}"))?,
        (_, Some(("null_terminated_bytes", size))) => as_numpy(format!("S{size}"))?,
        (_, Some(("fixed_length_utf32", length))) => as_numpy(format!("U{length}"))?,
        (_, Some(("numpy.datetime64" | "datetime64", unit))) => as_numpy(format!("M8[{unit}]"))?,
        (_, Some(("numpy.timedelta64" | "timedelta64", unit))) => as_numpy(format!("m8[{unit}]"))?,
        _ => match v3::bare(text) {
            Some(found) => (found?.0, None),
            None if is_word(text) => {
                let message = format!("the data type {} is unknown", quote(text));
                return Err(Violation::new(&rules::UNKNOWN, message));
            }
            None => typestr::parse(text)?,
        },
    };
    check_size(data_type.size(), &Limits::default())?;
    Ok((data_type, order))
}

/// A type string has one letter before its size, and a name has more.
fn is_word(text: &str) -> bool {
    text.chars().take(2).all(char::is_alphabetic) && text.len() > 1
}
