//! The types that a name alone identifies.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/data-types/index.html#core-data-types>
//! <https://github.com/zarr-developers/zarr-extensions/tree/main/data-types>

use std::borrow::Cow;

use crate::data_type::{RawName, Repr, Spelling};
use crate::{DataType, FloatFormat, IntFormat};

/// Who defines a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NameStatus {
    Core,
    Registered,
    /// Written by some implementation, and not in zarr-extensions.
    Unregistered,
    /// Replaced by another name.
    Legacy,
}

macro_rules! named_types {
    ($($constant:ident = $name:literal, $status:ident, $repr:expr;)*) => {
        impl DataType {
            $(
                #[doc = concat!("The type `", $name, "`.")]
                pub const $constant: Self = Self($repr);
            )*
        }

        static NAMES: &[(&str, NameStatus, DataType)] =
            &[$(($name, NameStatus::$status, DataType::$constant)),*];
    };
}

named_types! {
    BOOL = "bool", Core, Repr::Bool;
    INT2 = "int2", Registered, Repr::Int(IntFormat::INT2);
    INT4 = "int4", Registered, Repr::Int(IntFormat::INT4);
    INT8 = "int8", Core, Repr::Int(IntFormat::INT8);
    INT16 = "int16", Core, Repr::Int(IntFormat::INT16);
    INT32 = "int32", Core, Repr::Int(IntFormat::INT32);
    INT64 = "int64", Core, Repr::Int(IntFormat::INT64);
    UINT2 = "uint2", Registered, Repr::Int(IntFormat::UINT2);
    UINT4 = "uint4", Registered, Repr::Int(IntFormat::UINT4);
    UINT8 = "uint8", Core, Repr::Int(IntFormat::UINT8);
    UINT16 = "uint16", Core, Repr::Int(IntFormat::UINT16);
    UINT32 = "uint32", Core, Repr::Int(IntFormat::UINT32);
    UINT64 = "uint64", Core, Repr::Int(IntFormat::UINT64);
    FLOAT16 = "float16", Core, Repr::Float(FloatFormat::FLOAT16);
    FLOAT32 = "float32", Core, Repr::Float(FloatFormat::FLOAT32);
    FLOAT64 = "float64", Core, Repr::Float(FloatFormat::FLOAT64);
    BFLOAT16 = "bfloat16", Registered, Repr::Float(FloatFormat::BFLOAT16);
    FLOAT8_E3M4 = "float8_e3m4", Registered, Repr::Float(FloatFormat::FLOAT8_E3M4);
    FLOAT8_E4M3 = "float8_e4m3", Registered, Repr::Float(FloatFormat::FLOAT8_E4M3);
    FLOAT8_E4M3FN = "float8_e4m3fn", Unregistered, Repr::Float(FloatFormat::FLOAT8_E4M3FN);
    FLOAT8_E4M3FNUZ = "float8_e4m3fnuz", Registered, Repr::Float(FloatFormat::FLOAT8_E4M3FNUZ);
    FLOAT8_E4M3B11FNUZ = "float8_e4m3b11fnuz", Registered, Repr::Float(FloatFormat::FLOAT8_E4M3B11FNUZ);
    FLOAT8_E5M2 = "float8_e5m2", Registered, Repr::Float(FloatFormat::FLOAT8_E5M2);
    FLOAT8_E5M2FNUZ = "float8_e5m2fnuz", Registered, Repr::Float(FloatFormat::FLOAT8_E5M2FNUZ);
    FLOAT8_E8M0FNU = "float8_e8m0fnu", Registered, Repr::Float(FloatFormat::FLOAT8_E8M0FNU);
    FLOAT6_E2M3FN = "float6_e2m3fn", Registered, Repr::Float(FloatFormat::FLOAT6_E2M3FN);
    FLOAT6_E3M2FN = "float6_e3m2fn", Registered, Repr::Float(FloatFormat::FLOAT6_E3M2FN);
    FLOAT4_E2M1FN = "float4_e2m1fn", Registered, Repr::Float(FloatFormat::FLOAT4_E2M1FN);
    COMPLEX64 = "complex64", Core, Repr::Complex(FloatFormat::FLOAT32);
    COMPLEX128 = "complex128", Core, Repr::Complex(FloatFormat::FLOAT64);
    STRING = "string", Registered, Repr::String;
    BYTES = "bytes", Registered, Repr::Bytes;
}

/// Every float has a complex form, named by this prefix.
const COMPLEX_PREFIX: &str = "complex_";

pub(crate) fn find(name: &str) -> Option<(DataType, NameStatus)> {
    let row = |name| NAMES.iter().find(|(known, ..)| *known == name);
    if name == "variable_length_bytes" {
        return Some((DataType::BYTES, NameStatus::Legacy));
    }
    let Some(part) = name.strip_prefix(COMPLEX_PREFIX) else {
        return row(name).map(|(_, status, data_type)| (data_type.clone(), *status));
    };
    let (_, status, DataType(Repr::Float(format))) = row(part)? else { return None };
    let status = if *status == NameStatus::Core { NameStatus::Registered } else { *status };
    Some((DataType::complex(*format), status))
}

impl DataType {
    /// The type's name in v3, without its configuration. Types that only v2 has are called
    /// `list`, `json` and `object`.
    pub fn name(&self) -> Cow<'_, str> {
        if let Some((name, ..)) = NAMES.iter().find(|(.., known)| known == self) {
            return Cow::Borrowed(name);
        }
        match &self.0 {
            Repr::Complex(part) => format!("{COMPLEX_PREFIX}{}", Self::float(*part).name()).into(),
            Repr::Raw(size, Spelling(RawName::Bits)) => format!("r{}", *size as u64 * 8).into(),
            Repr::Raw(_, Spelling(RawName::Bytes)) => "raw_bytes".into(),
            Repr::FixedBytes(_) => "null_terminated_bytes".into(),
            Repr::FixedUtf32(_) => "fixed_length_utf32".into(),
            Repr::DateTime(_) => "numpy.datetime64".into(),
            Repr::TimeDelta(_) => "numpy.timedelta64".into(),
            Repr::Struct(_) => "struct".into(),
            Repr::List(_) => "list".into(),
            Repr::Json => "json".into(),
            Repr::Object => "object".into(),
            Repr::Extension(extension) => extension.name().into(),
            Repr::Bool | Repr::Int(_) | Repr::Float(_) | Repr::String | Repr::Bytes => {
                unreachable!("the table names every such type")
            }
        }
    }

    /// Every built-in type that a v3 name alone identifies, each once.
    pub fn named() -> impl Iterator<Item = Self> {
        let listed = || NAMES.iter().map(|(.., data_type)| data_type.clone());
        let complex = listed().filter_map(|data_type| match data_type.0 {
            Repr::Float(part) => Some(Self::complex(part)),
            _ => None,
        });
        listed().chain(complex.filter(move |form| !listed().any(|known| known == *form)))
    }
}
