//! What an element is, apart from how it is spelled or stored.

mod extension;
mod field;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use zarr_json::Result;

use crate::violation::{MAX_SIZE, Violation, too_large};
use crate::{FloatFormat, IntFormat, TimeScale, rules};

pub use extension::{ExtensionType, Types};
pub use field::Field;
pub(crate) use field::Record;

/// The type of an array's elements. It has no byte order, and is cheap to clone.
///
/// ```
/// use zarr_dtype::{DataType, Kind};
///
/// let name: DataType = "<U8".parse()?;
/// assert_eq!(name, DataType::fixed_utf32(8)?);
/// assert_eq!(name.kind(), Kind::FixedUtf32(8));
/// assert_eq!(name.size(), Some(32));
/// assert_eq!(DataType::STRING.size(), None);
/// # Ok::<(), zarr_json::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct DataType(pub(crate) Repr);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Repr {
    Bool,
    Int(IntFormat),
    Float(FloatFormat),
    Complex(FloatFormat),
    Raw(usize, Spelling<RawName>),
    FixedBytes(usize),
    FixedUtf32(usize),
    DateTime(TimeScale),
    TimeDelta(TimeScale),
    Struct(Arc<Record>),
    String,
    Bytes,
    List(Arc<DataType>),
    Json,
    Object,
    Extension(Arc<dyn ExtensionType>),
}

/// The two v3 names of raw data. Some readers know only one, so a type keeps the one it came with.
#[derive(Clone, Copy, Debug)]
pub(crate) enum RawName {
    Bits,
    Bytes,
}

/// A choice between ways to write the same thing, which equality ignores.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spelling<T>(pub(crate) T);

impl<T> PartialEq for Spelling<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for Spelling<T> {}

impl<T> Hash for Spelling<T> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// The family of a [`DataType`], with its parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind<'a> {
    /// True or false, in one byte.
    Bool,
    /// An integer.
    Int(IntFormat),
    /// A floating-point number.
    Float(FloatFormat),
    /// A real part and then an imaginary part, each of this format.
    Complex(FloatFormat),
    /// This many bytes, with no meaning given.
    Raw(usize),
    /// A byte string, padded with zeros to this many bytes.
    FixedBytes(usize),
    /// A UTF-32 string, padded with zeros to this many code points (not bytes).
    FixedUtf32(usize),
    /// An `i64` count of steps since the Unix epoch.
    DateTime(TimeScale),
    /// An `i64` count of steps.
    TimeDelta(TimeScale),
    /// A record of named fields.
    Struct(&'a [Field]),
    /// UTF-8 text of any length.
    String,
    /// A byte string of any length.
    Bytes,
    /// Any number of items of one fixed-size type, end to end.
    List(&'a DataType),
    /// Any JSON value, as compact text.
    Json,
    /// A Python object, which cannot be read.
    Object,
    /// One of the caller's own types.
    Extension(&'a dyn ExtensionType),
}

impl DataType {
    /// Any JSON value: the elements of a v2 object array under `json2` or `msgpack2`.
    pub const JSON: Self = Self(Repr::Json);

    /// A Python object: the elements of a v2 object array under `pickle`.
    pub const OBJECT: Self = Self(Repr::Object);

    /// The integer type of this format.
    pub const fn int(format: IntFormat) -> Self {
        Self(Repr::Int(format))
    }

    /// The floating-point type of this format.
    pub const fn float(format: FloatFormat) -> Self {
        Self(Repr::Float(format))
    }

    /// The complex type whose parts have this format.
    pub const fn complex(part: FloatFormat) -> Self {
        Self(Repr::Complex(part))
    }

    /// A moment, counted from the Unix epoch.
    pub fn datetime(scale: impl Into<TimeScale>) -> Self {
        Self(Repr::DateTime(scale.into()))
    }

    /// A duration.
    pub fn timedelta(scale: impl Into<TimeScale>) -> Self {
        Self(Repr::TimeDelta(scale.into()))
    }

    /// `size` bytes with no meaning given, which v3 calls `r<bits>`.
    pub fn raw(size: usize) -> Result<Self> {
        Ok(Self::sized(Repr::Raw(size, Spelling(RawName::Bits)))?)
    }

    /// Equal to [`raw`](Self::raw), but written in v3 as `raw_bytes`, the name that zarr-python
    /// reads. NumPy's `V` types are written so too.
    pub fn raw_bytes(size: usize) -> Result<Self> {
        Ok(Self::sized(Repr::Raw(size, Spelling(RawName::Bytes)))?)
    }

    /// A byte string of up to `size` bytes.
    pub fn fixed_bytes(size: usize) -> Result<Self> {
        Ok(Self::sized(Repr::FixedBytes(size))?)
    }

    /// A string of up to `code_points` code points.
    pub fn fixed_utf32(code_points: usize) -> Result<Self> {
        Ok(Self::sized(Repr::FixedUtf32(code_points))?)
    }

    /// A record of these fields, packed in this order.
    ///
    /// There must be at least one. Each needs a name of its own, and a type that has a fixed size
    /// or is [`OBJECT`](Self::OBJECT).
    ///
    /// ```
    /// use zarr_dtype::{DataType, Field};
    ///
    /// let sample = DataType::structure([
    ///     Field::new("id", DataType::UINT16),
    ///     Field::new("covariance", DataType::FLOAT32).with_shape([2, 2]),
    /// ])?;
    /// assert_eq!(sample.size(), Some(18));
    /// assert_eq!(sample.field("covariance").map(Field::offset), Some(2));
    /// # Ok::<(), zarr_json::Error>(())
    /// ```
    pub fn structure(fields: impl IntoIterator<Item = Field>) -> Result<Self> {
        Ok(Record::pack(fields.into_iter().collect())?)
    }

    /// Any number of `item`s, which must have a fixed size: a v2 object array under `vlen-array`.
    pub fn list(item: Self) -> Result<Self> {
        Ok(Self::checked_list(item)?)
    }

    /// One of the caller's own types. Its size must be a positive multiple of its swap unit.
    pub fn extension(extension: impl ExtensionType) -> Result<Self> {
        let unit = extension.swap_unit();
        if unit == 0 || extension.size().is_some_and(|size| size % unit != 0) {
            let name = extension.name();
            let message = format!("the size of {name:?} is not a multiple of its swap unit");
            return Err(Violation::new(&rules::LENGTH, message).into());
        }
        Ok(Self::sized(Repr::Extension(Arc::new(extension)))?)
    }

    pub(crate) fn checked_list(item: Self) -> Result<Self, Violation> {
        if item.size().is_none() {
            let message = format!("the items of a list need a fixed size, which {item} lacks");
            return Err(Violation::new(&rules::UNSUPPORTED_SIZE, message));
        }
        Ok(Self(Repr::List(Arc::new(item))))
    }

    /// The check on every type whose size is a parameter.
    pub(crate) fn sized(repr: Repr) -> Result<Self, Violation> {
        let data_type = Self(repr);
        match data_type.size() {
            Some(0) => {
                Err(Violation::new(&rules::UNSUPPORTED_SIZE, "the type has a size of 0 bytes"))
            }
            Some(size) if size > MAX_SIZE => Err(too_large()),
            _ => Ok(data_type),
        }
    }

    /// The type's family and parameters.
    pub fn kind(&self) -> Kind<'_> {
        match &self.0 {
            Repr::Bool => Kind::Bool,
            Repr::Int(format) => Kind::Int(*format),
            Repr::Float(format) => Kind::Float(*format),
            Repr::Complex(part) => Kind::Complex(*part),
            Repr::Raw(size, _) => Kind::Raw(*size),
            Repr::FixedBytes(size) => Kind::FixedBytes(*size),
            Repr::FixedUtf32(code_points) => Kind::FixedUtf32(*code_points),
            Repr::DateTime(scale) => Kind::DateTime(*scale),
            Repr::TimeDelta(scale) => Kind::TimeDelta(*scale),
            Repr::Struct(record) => Kind::Struct(&record.fields),
            Repr::String => Kind::String,
            Repr::Bytes => Kind::Bytes,
            Repr::List(item) => Kind::List(item),
            Repr::Json => Kind::Json,
            Repr::Object => Kind::Object,
            Repr::Extension(extension) => Kind::Extension(&**extension),
        }
    }

    /// The bytes that one element takes in memory, which is never 0. `None` if elements vary in
    /// length or hold Python objects.
    pub fn size(&self) -> Option<usize> {
        match &self.0 {
            Repr::Bool => Some(1),
            Repr::Int(format) => Some(format.size()),
            Repr::Float(format) => Some(format.size()),
            Repr::Complex(part) => Some(2 * part.size()),
            Repr::Raw(size, _) | Repr::FixedBytes(size) => Some(*size),
            Repr::FixedUtf32(code_points) => Some(code_points.saturating_mul(4)),
            Repr::DateTime(_) | Repr::TimeDelta(_) => Some(8),
            Repr::Struct(record) => record.size,
            Repr::String | Repr::Bytes | Repr::List(_) | Repr::Json | Repr::Object => None,
            Repr::Extension(extension) => extension.size(),
        }
    }

    /// Whether an element's bytes depend on the byte order.
    pub fn has_byte_order(&self) -> bool {
        match self.kind() {
            Kind::Struct(fields) => fields.iter().any(|field| field.data_type().has_byte_order()),
            Kind::List(item) => item.has_byte_order(),
            _ => self.swap_unit() > 1,
        }
    }

    /// Whether the type is a Python object or has one among its fields, and so cannot be read.
    pub fn has_objects(&self) -> bool {
        matches!(self.0, Repr::Object | Repr::Struct(_)) && self.size().is_none()
    }

    /// The field with this name, if the type is a record and has one.
    pub fn field(&self, name: &str) -> Option<&Field> {
        let Kind::Struct(fields) = self.kind() else { return None };
        fields.iter().find(|field| field.name() == name)
    }

    /// How many bytes at a time change places with the byte order. Records and lists leave that to
    /// their members.
    pub(crate) fn swap_unit(&self) -> usize {
        match self.kind() {
            Kind::Int(format) => format.size(),
            Kind::Float(format) | Kind::Complex(format) => format.size(),
            Kind::FixedUtf32(_) => 4,
            Kind::DateTime(_) | Kind::TimeDelta(_) => 8,
            Kind::Extension(extension) => extension.swap_unit(),
            _ => 1,
        }
    }
}
