//! The rules that a fill value can break.

use zarr_json::Basis::{Clause, Limit, Practice};
use zarr_json::Class::{Deviation, Invalid, Unsupported};
use zarr_json::Rule;

/// The value has none of the forms that its data type permits.
pub(crate) static WRONG_FORM: Rule = Rule::new(
    "fill-wrong-form",
    Invalid,
    Clause("v3.array.fill-value"),
    "Write the value in a form that the data type permits.",
);

/// A number lies outside its type's range, or is a NaN or an infinity that the type lacks.
pub(crate) static OUT_OF_RANGE: Rule = Rule::new(
    "fill-out-of-range",
    Invalid,
    Clause("v3.array.fill-value"),
    "Use a value that the data type can hold, or a wider type.",
);

/// The value of an integer type is not a whole number.
pub(crate) static FRACTION: Rule = Rule::new(
    "fill-fraction",
    Invalid,
    Clause("v3.fill.integer"),
    "Use a whole number, or a floating-point type.",
);

/// A hexadecimal bit pattern does not have its type's width.
pub(crate) static HEX_WIDTH: Rule = Rule::new(
    "fill-hex-width",
    Invalid,
    Clause("v3.fill.float-hex"),
    "Write two hexadecimal digits for each byte of the type.",
);

/// A string or a run of bytes does not fit its type.
pub(crate) static LENGTH: Rule = Rule::new(
    "fill-length",
    Invalid,
    Clause("v3.array.fill-value"),
    "Give a value of the length that the data type holds.",
);

/// A string that should be base64 is not.
pub(crate) static BASE64: Rule = Rule::new(
    "fill-base64",
    Invalid,
    Clause("v2.fill.base64"),
    "Encode the bytes with the standard base64 alphabet.",
);

/// A value cannot be written, in the format asked for, so that it reads back the same.
pub(crate) static INEXPRESSIBLE: Rule = Rule::new(
    "fill-inexpressible",
    Unsupported,
    Limit,
    "Use the other Zarr format, or another fill value.",
);

/// A value is spelled in a way that loses nothing, but that its format does not provide for.
pub(crate) static SPELLING: Rule = Rule::new(
    "fill-spelling",
    Deviation,
    Clause("v3.array.fill-value"),
    "Write the value in the form that the data type prescribes.",
);

/// A single value is wrapped in a list.
pub(crate) static IN_LIST: Rule = Rule::new(
    "fill-in-list",
    Deviation,
    Clause("v3.array.fill-value"),
    "Write the value without the brackets.",
);

/// Base64 holds fewer bytes than its type.
pub(crate) static SHORT_BASE64: Rule = Rule::new(
    "fill-short-base64",
    Deviation,
    Practice,
    "Pad the bytes with zeros to the size of the type before encoding them.",
);

/// The number 0 stands for an empty or all-zero value of a type that is not a number.
pub(crate) static ZERO_FOR_EMPTY: Rule = Rule::new(
    "fill-zero-for-empty",
    Deviation,
    Practice,
    "Write the type's own empty value, such as \"\" for a string.",
);

/// A v3 fill value is `null`.
pub(crate) static NULL: Rule = Rule::new(
    "fill-null",
    Deviation,
    Clause("v3.array.fill-value"),
    "Give a value of the array's data type.",
);

/// Every rule of this crate.
pub static ALL: &[&Rule] = &[
    &WRONG_FORM,
    &OUT_OF_RANGE,
    &FRACTION,
    &HEX_WIDTH,
    &LENGTH,
    &BASE64,
    &INEXPRESSIBLE,
    &SPELLING,
    &IN_LIST,
    &SHORT_BASE64,
    &ZERO_FOR_EMPTY,
    &NULL,
];
