//! A parsed template.

use std::fmt;

/// The most bytes of a template, and of any text that it gives.
pub(super) const TEXT_BYTES: usize = 8192;

/// Why a template cannot be used, as a lower-case clause. It does not quote the template, which may
/// hold a URL's secrets.
pub(crate) type Fault = String;

#[derive(Debug)]
pub(crate) struct Template(pub(crate) Vec<Piece>);

#[derive(Debug)]
pub(crate) enum Piece {
    Text(String),
    Expression(Expression),
}

#[derive(Debug)]
pub(crate) enum Expression {
    Constant(Value),
    Name(String),
    Tuple(Vec<Self>),
    Binary(&'static str, Box<[Self; 2]>),
    /// The condition, and the values if it holds and if it does not.
    Choice(Box<[Self; 3]>),
    /// A template, and its arguments.
    Call(String, Vec<(String, Self)>),
    /// A filter or a method: its name after `|` or `.`, what it applies to, and its arguments.
    Apply(String, Box<Self>, Vec<Self>),
}

#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub(crate) enum Value {
    Integer(i64),
    Text(String),
    Truth(bool),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
            Self::Truth(truth) => f.write_str(if *truth { "True" } else { "False" }),
        }
    }
}

pub(super) fn check_length(bytes: usize) -> Result<(), Fault> {
    match bytes <= TEXT_BYTES {
        true => Ok(()),
        false => Err(format!("its text is past the limit of {TEXT_BYTES} bytes")),
    }
}
