//! A value of any real type.

use std::fmt;

use zarr_json::Json;

/// A number, kept as an integer for as long as it is one, since a float cannot hold all 64 bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// An exact integer.
    Integer(i128),
    /// Any other number.
    Float(f64),
}

impl Number {
    /// The nearest float.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// The same number as an integer, if it is whole.
    pub fn to_integer(self) -> Option<i128> {
        match self {
            Self::Integer(value) => Some(value),
            Self::Float(value) => {
                (value.fract() == 0.0 && value.abs() < i128::MAX as f64).then_some(value as i128)
            }
        }
    }

    pub(super) fn from_json(json: &Json) -> Option<Self> {
        let text = json.as_number()?;
        text.parse().map(Self::Integer).or_else(|_| text.parse().map(Self::Float)).ok()
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}
