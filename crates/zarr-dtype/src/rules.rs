//! The rules that a data type can break.

use zarr_json::Basis::{Clause, Limit, Practice};
use zarr_json::Class::{Advice, Deviation, Invalid, Unsupported};
use zarr_json::Rule;

/// A v3 data type has a name that is neither built in nor added by the caller.
pub(crate) static UNKNOWN: Rule = Rule::new(
    "dtype-unknown",
    Unsupported,
    Clause("v3.array.data-type"),
    "Check the spelling, or add the type to the reader's types.",
);

/// A v3 data type has a length that it does not allow.
pub(crate) static LENGTH: Rule = Rule::new(
    "dtype-length",
    Invalid,
    Clause("dtype.fixed_length_utf32.length-bytes"),
    "Give a positive length in bytes that is a whole number of the type's units.",
);

/// A raw type is not a whole number of bytes.
pub(crate) static RAW_BITS: Rule = Rule::new(
    "dtype-raw-bits",
    Invalid,
    Clause("v3.dtype.raw"),
    "Use a number of bits that is a multiple of 8.",
);

/// A record has no fields, or a field that is unnamed, repeated or of variable length.
pub(crate) static STRUCT_FIELDS: Rule = Rule::new(
    "dtype-struct-fields",
    Invalid,
    Clause("dtype.struct.field"),
    "List at least one field, each with a name of its own and a fixed-size type.",
);

/// A v2 type is not a NumPy type string.
pub(crate) static TYPE_STRING: Rule = Rule::new(
    "dtype-type-string",
    Invalid,
    Clause("v2.dtype.typestr"),
    "Write a byte order, a kind and a size, such as \"<f8\".",
);

/// A v2 type of several bytes does not say in which order they come.
pub(crate) static BYTE_ORDER_MISSING: Rule = Rule::new(
    "dtype-byte-order-missing",
    Invalid,
    Clause("v2.dtype.byte-order"),
    "Start the type with \"<\" if it is little-endian, or \">\" if it is big-endian.",
);

/// A time type has an unknown unit, or a multiple outside 1 to 2147483647.
pub(crate) static TIME_UNIT: Rule = Rule::new(
    "dtype-time-unit",
    Invalid,
    Clause("v2.dtype.time-units"),
    "Use one of NumPy's time units, with a multiple from 1 to 2147483647.",
);

/// A v2 structured type is malformed.
pub(crate) static STRUCTURED: Rule = Rule::new(
    "dtype-structured",
    Invalid,
    Clause("v2.dtype.structured"),
    "Write each field as [name, type] or [name, type, shape].",
);

/// A NumPy type has no bytes, or no portable layout.
pub(crate) static UNSUPPORTED_SIZE: Rule = Rule::new(
    "dtype-unsupported-size",
    Unsupported,
    Limit,
    "Convert the array to a type of at least one byte and at most double precision.",
);

/// A type cannot be written in the format asked for.
pub(crate) static INEXPRESSIBLE: Rule = Rule::new(
    "dtype-inexpressible",
    Unsupported,
    Limit,
    "Use the other Zarr format, or convert the array to another type.",
);

/// A v2 type to which byte order is irrelevant does not start with `|`.
pub(crate) static BYTE_ORDER_IRRELEVANT: Rule = Rule::new(
    "dtype-byte-order-irrelevant",
    Deviation,
    Clause("v2.dtype.byte-order"),
    "Start the type with \"|\".",
);

/// A v2 type is a name such as `bfloat16`.
pub(crate) static NAME_IN_V2: Rule = Rule::new(
    "dtype-name-in-v2",
    Deviation,
    Clause("v2.dtype.typestr"),
    "Write the NumPy type string, or use Zarr v3 if the type has none.",
);

/// A v2 time type has no unit.
pub(crate) static TIME_UNIT_MISSING: Rule = Rule::new(
    "dtype-time-unit-missing",
    Deviation,
    Clause("v2.dtype.time-units"),
    "Add the unit in square brackets: \"[generic]\" if there is none.",
);

/// A field is written in a form that NumPy or an older writer uses.
pub(crate) static FIELD_FORM: Rule = Rule::new(
    "dtype-field-form",
    Deviation,
    Practice,
    "Write a v2 field as [name, type] or [name, type, [lengths]], and a v3 field as an object.",
);

/// A v3 type goes by a former name.
pub(crate) static LEGACY_NAME: Rule =
    Rule::new("dtype-legacy-name", Deviation, Practice, "Use the registered name.");

/// A core v3 type is written as an object.
pub(crate) static CORE_AS_OBJECT: Rule = Rule::new(
    "dtype-core-as-object",
    Deviation,
    Clause("v3.array.data-type-core"),
    "Write the name alone, as a string.",
);

/// A v3 type is in use but not registered in zarr-extensions.
pub(crate) static UNREGISTERED: Rule = Rule::new(
    "dtype-unregistered",
    Advice,
    Practice,
    "Prefer a registered type if other implementations must read the array.",
);

/// Every rule of this crate.
pub static ALL: &[&Rule] = &[
    &UNKNOWN,
    &LENGTH,
    &RAW_BITS,
    &STRUCT_FIELDS,
    &TYPE_STRING,
    &BYTE_ORDER_MISSING,
    &TIME_UNIT,
    &STRUCTURED,
    &UNSUPPORTED_SIZE,
    &INEXPRESSIBLE,
    &BYTE_ORDER_IRRELEVANT,
    &NAME_IN_V2,
    &TIME_UNIT_MISSING,
    &FIELD_FORM,
    &LEGACY_NAME,
    &CORE_AS_OBJECT,
    &UNREGISTERED,
];
