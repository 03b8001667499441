//! One element of any type.

mod convert;
mod float;
mod text;
mod time;

use zarr_dtype::TimeScale;

pub use self::float::FloatValue;

/// One element of any data type, for programs that learn the type only when they run.
///
/// Values are equal if their bits are, so a NaN equals itself and 0.0 differs from -0.0.
/// `Display` gives a form for people and [`json`](Self::json) one for programs. Both are one line,
/// with control characters escaped.
///
/// | Value | Text | JSON |
/// | --- | --- | --- |
/// | Float: the fewest digits that read back at its own width | `0.1`, `1e-7`, `NaN`, `-Infinity` | `0.1`, `1e-7`, `"NaN"`, `"-Infinity"` |
/// | Complex | `1.0-2.0j` | `[1.0,-2.0]` |
/// | String | `"a\n"` | `"a\n"` |
/// | Bytes | `b"a\xff"` | `"Yf8="` (base64) |
/// | Time: ISO 8601, down to its unit | `2024-02-29T12:30`, `NaT` | The text, as a string |
/// | Duration: ISO 8601 | `P3D`, `-PT1.500S`, `NaT` | The text, as a string |
/// | Record | `{id: 1, xy: [0.5, 2.0]}` | `{"id":1,"xy":[0.5,2.0]}` |
///
/// A time of the generic unit is its count. `{:#}` also shows the bits of an unusual NaN.
///
/// A value can be written to any type of its kind that holds it exactly: `Value::from(7)` to
/// `uint8`, and `Value::from(0.5)` to `float16`. Nothing is rounded.
///
/// ```
/// use zarr_array::{Array, DataType, Location, MemoryStore, Value};
///
/// let time: DataType = "M8[m]".parse()?;
/// let array = Array::builder(&[1], time).create(Location::new(MemoryStore::new()))?;
/// array.write(.., [90_i64])?;
/// let values: Vec<Value> = array.read(..)?;
/// assert_eq!(values[0].to_string(), "1970-01-01T01:30");
/// # Ok::<(), zarr_array::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Value {
    /// True or false.
    Bool(bool),
    /// An integer, signed or not, of any width.
    Int(i128),
    /// A floating-point number of any format.
    Float(FloatValue),
    /// A real part and an imaginary part.
    Complex(FloatValue, FloatValue),
    /// Text, without any padding.
    String(String),
    /// Raw bits, or a byte string without any padding.
    Bytes(Vec<u8>),
    /// A count of steps since the Unix epoch, or [`TimeScale::NAT`].
    DateTime(i64, TimeScale),
    /// A count of steps, or [`TimeScale::NAT`].
    TimeDelta(i64, TimeScale),
    /// A record's members with their names, in stored order. They may be written in any order.
    Record(Vec<(String, Value)>),
    /// A variable-length list, or one axis of a sub-array. A sub-array of no values is one empty
    /// list, whatever its rank.
    List(Vec<Value>),
    /// JSON text: an object array's element that is not a string, or an element of an extension
    /// type in the form of its fill value.
    Json(String),
}

impl Value {
    /// The member of this name, if the value is a record and has one.
    pub fn member(&self, name: &str) -> Option<&Self> {
        let Self::Record(members) = self else { return None };
        members.iter().find(|(own, _)| own == name).map(|(_, value)| value)
    }

    /// The text, if the value is a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// The nearest `f64`, if the value is an integer or a float.
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Int(value) => Some(*value as f64),
            Self::Float(value) => Some(value.to_f64()),
            _ => None,
        }
    }
}

macro_rules! from {
    ($variant:ident: $($source:ty),+) => {
        $(impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        })+
    };
}

from!(Bool: bool);
from!(Int: i8, i16, i32, i64, u8, u16, u32, u64);
from!(Float: half::f16, half::bf16, f32, f64, FloatValue);
from!(String: &str, String);

/// Collects a [`Value::List`].
impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}
