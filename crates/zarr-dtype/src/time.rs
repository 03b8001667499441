//! The units of NumPy's time types.
//!
//! <https://github.com/zarr-developers/zarr-extensions/tree/main/data-types/numpy.datetime64>

use std::fmt;

use zarr_json::{Result, quote};

use crate::rules;
use crate::violation::Violation;

/// A unit of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TimeUnit {
    /// `Y`: a calendar year.
    Year,
    /// `M`: a calendar month.
    Month,
    /// `W`: seven days.
    Week,
    /// `D`: 24 hours.
    Day,
    /// `h`: 60 minutes.
    Hour,
    /// `m`: 60 seconds.
    Minute,
    /// `s`: one second.
    Second,
    /// `ms`: 10<sup>-3</sup> seconds.
    Millisecond,
    /// `us` or `μs`: 10<sup>-6</sup> seconds.
    Microsecond,
    /// `ns`: 10<sup>-9</sup> seconds.
    Nanosecond,
    /// `ps`: 10<sup>-12</sup> seconds.
    Picosecond,
    /// `fs`: 10<sup>-15</sup> seconds.
    Femtosecond,
    /// `as`: 10<sup>-18</sup> seconds.
    Attosecond,
    /// `generic`: no unit was given.
    Generic,
}

/// In the order of the variants.
const SYMBOLS: [(TimeUnit, &str); 14] = [
    (TimeUnit::Year, "Y"),
    (TimeUnit::Month, "M"),
    (TimeUnit::Week, "W"),
    (TimeUnit::Day, "D"),
    (TimeUnit::Hour, "h"),
    (TimeUnit::Minute, "m"),
    (TimeUnit::Second, "s"),
    (TimeUnit::Millisecond, "ms"),
    (TimeUnit::Microsecond, "us"),
    (TimeUnit::Nanosecond, "ns"),
    (TimeUnit::Picosecond, "ps"),
    (TimeUnit::Femtosecond, "fs"),
    (TimeUnit::Attosecond, "as"),
    (TimeUnit::Generic, "generic"),
];

impl TimeUnit {
    /// The unit's symbol in metadata, such as `ms`.
    pub const fn symbol(self) -> &'static str {
        SYMBOLS[self as usize].1
    }

    /// The unit with this symbol.
    fn from_symbol(symbol: &str) -> Option<Self> {
        // The Greek letter, and the micro sign that looks the same and is on more keyboards.
        let symbol = if matches!(symbol, "\u{3bc}s" | "\u{b5}s") { "us" } else { symbol };
        SYMBOLS.iter().find(|(_, known)| *known == symbol).map(|(unit, _)| *unit)
    }

    pub(crate) fn parse(symbol: &str) -> Result<Self, Violation> {
        Self::from_symbol(symbol).ok_or_else(|| {
            Violation::new(&rules::TIME_UNIT, format!("{} is not a time unit", quote(symbol)))
        })
    }
}

/// What one step of a time type stands for: a multiple of a unit, such as 10 seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TimeScale {
    unit: TimeUnit,
    factor: u32,
}

impl TimeScale {
    /// The count that stands for "not a time" in every scale.
    pub const NAT: i64 = i64::MIN;

    /// `factor` times `unit`. The factor must lie between 1 and 2147483647.
    pub fn new(unit: TimeUnit, factor: u32) -> Result<Self> {
        Ok(Self::checked(unit, factor.into())?)
    }

    pub(crate) fn checked(unit: TimeUnit, factor: i128) -> Result<Self, Violation> {
        if !(1..=i32::MAX.into()).contains(&factor) {
            let message = format!("a time scale factor must be from 1 to {}", i32::MAX);
            return Err(Violation::new(&rules::TIME_UNIT, message));
        }
        Ok(Self { unit, factor: factor as u32 })
    }

    /// The unit.
    pub const fn unit(self) -> TimeUnit {
        self.unit
    }

    /// How many units make one step.
    pub const fn factor(self) -> u32 {
        self.factor
    }
}

impl From<TimeUnit> for TimeScale {
    fn from(unit: TimeUnit) -> Self {
        Self { unit, factor: 1 }
    }
}

/// As between the brackets of a NumPy type: `ns`, `10s`.
impl fmt::Display for TimeScale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.factor != 1 {
            write!(f, "{}", self.factor)?;
        }
        f.write_str(self.unit.symbol())
    }
}
