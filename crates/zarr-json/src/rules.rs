//! The rules of JSON itself, and those that any part of a document can break.

use crate::{
    Basis::{Clause, Limit, Practice},
    Class::{Advice, Deviation, Invalid, Unsupported},
    Rule,
};

/// The document is not JSON.
pub(crate) static SYNTAX: Rule = Rule::new(
    "json-syntax",
    Invalid,
    Clause("v3.metadata.json"),
    "Restore the document, or mend it at this position.",
);

/// The document is not UTF-8.
pub(crate) static ENCODING: Rule =
    Rule::new("json-encoding", Invalid, Clause("v3.metadata.json"), "Save the document as UTF-8.");

/// A bare `NaN`, `Infinity` or `-Infinity`.
pub(crate) static BARE_NON_FINITE: Rule = Rule::new(
    "json-bare-non-finite",
    Deviation,
    Clause("v3.metadata.json"),
    "Put the word in double quotes.",
);

/// A byte-order mark before the document.
pub(crate) static BYTE_ORDER_MARK: Rule = Rule::new(
    "json-byte-order-mark",
    Deviation,
    Clause("v3.metadata.json"),
    "Save the document as UTF-8 without a byte-order mark.",
);

/// An escape for half of a surrogate pair.
pub(crate) static LONE_SURROGATE: Rule = Rule::new(
    "json-lone-surrogate",
    Deviation,
    Clause("v3.metadata.json"),
    "Replace the escape with the character that was meant.",
);

/// An object has two members of one name.
pub(crate) static DUPLICATE_MEMBER: Rule = Rule::new(
    "json-duplicate-member",
    Deviation,
    Clause("v3.metadata.json"),
    "Keep only one of the members.",
);

/// Two members of one name differ, where the choice would change the data.
pub(crate) static CONFLICTING_MEMBERS: Rule = Rule::new(
    "json-conflicting-members",
    Invalid,
    Clause("v3.metadata.json"),
    "Keep only the member that is right.",
);

/// A value is of the wrong JSON type.
pub static WRONG_TYPE: Rule =
    Rule::new("wrong-type", Invalid, Practice, "Give a value of the expected type.");

/// A value is of the right JSON type, but is not one of those allowed.
pub static INVALID_VALUE: Rule =
    Rule::new("invalid-value", Invalid, Practice, "Give one of the allowed values.");

/// A number is outside its range.
pub static OUT_OF_RANGE: Rule =
    Rule::new("out-of-range", Invalid, Practice, "Give a number within the range.");

/// An integer is written as a string or with a fraction of zero.
pub(crate) static INTEGER_SPELLING: Rule = Rule::new(
    "integer-spelling",
    Deviation,
    Practice,
    "Write the integer without quotes, fraction or exponent.",
);

/// A required member is absent.
pub static MISSING_MEMBER: Rule =
    Rule::new("missing-member", Invalid, Clause("v3.array.required-keys"), "Add the member.");

/// An object has a member that is not defined for it, and that may change its meaning.
pub static UNKNOWN_MEMBER: Rule = Rule::new(
    "unknown-member",
    Unsupported,
    Clause("v3.extension.must-understand"),
    "Check the member's spelling, or use a reader that knows it.",
);

/// A codec or a chunk key encoding is given as a bare name.
pub(crate) static EXTENSION_BARE_NAME: Rule = Rule::new(
    "extension-bare-name",
    Advice,
    Clause("v3.extension.short-hand"),
    "Write it as an object with a \"name\".",
);

/// The input is past one of the [`Limits`](crate::Limits).
pub static LIMIT_EXCEEDED: Rule =
    Rule::new("limit-exceeded", Unsupported, Limit, "If you trust the store, raise the limit.");

/// An allocation failed.
pub static OUT_OF_MEMORY: Rule =
    Rule::new("out-of-memory", Unsupported, Limit, "Make more memory available.");

/// Every rule of this crate.
pub static ALL: &[&Rule] = &[
    &SYNTAX,
    &ENCODING,
    &BARE_NON_FINITE,
    &BYTE_ORDER_MARK,
    &LONE_SURROGATE,
    &DUPLICATE_MEMBER,
    &CONFLICTING_MEMBERS,
    &WRONG_TYPE,
    &INVALID_VALUE,
    &OUT_OF_RANGE,
    &INTEGER_SPELLING,
    &MISSING_MEMBER,
    &UNKNOWN_MEMBER,
    &EXTENSION_BARE_NAME,
    &LIMIT_EXCEEDED,
    &OUT_OF_MEMORY,
];
