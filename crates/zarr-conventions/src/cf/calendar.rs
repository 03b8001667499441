//! Counting days.
//!
//! <https://cfconventions.org/cf-conventions/cf-conventions.html#calendar>

use std::fmt;
use std::str::FromStr;

use zarr_json::quote;

use super::error::Error;

/// How days fall into months and years.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Calendar {
    /// Julian up to 4 October 1582, and Gregorian from the next day, which is the 15th.
    #[default]
    Standard,
    /// Gregorian at all times.
    ProlepticGregorian,
    /// Every fourth year is a leap year.
    Julian,
    /// No year is a leap year.
    NoLeap,
    /// Every year is a leap year.
    AllLeap,
    /// Every month has 30 days.
    Day360,
    /// Gregorian, with leap seconds.
    Utc,
    /// Gregorian, in atomic time.
    Tai,
}

/// Each calendar's usual name comes first.
const NAMES: [(&str, Calendar); 11] = [
    ("standard", Calendar::Standard),
    ("gregorian", Calendar::Standard),
    ("proleptic_gregorian", Calendar::ProlepticGregorian),
    ("julian", Calendar::Julian),
    ("noleap", Calendar::NoLeap),
    ("365_day", Calendar::NoLeap),
    ("all_leap", Calendar::AllLeap),
    ("366_day", Calendar::AllLeap),
    ("360_day", Calendar::Day360),
    ("utc", Calendar::Utc),
    ("tai", Calendar::Tai),
];

/// A year, a month and a day of the month.
pub(super) type YearMonthDay = (i64, u8, u8);

const FIRST_GREGORIAN_DAY: YearMonthDay = (1582, 10, 15);

impl Calendar {
    /// Whether a day of one calendar is also a day of the other, if perhaps under another date.
    pub fn shares_days_with(self, other: Self) -> bool {
        let is_civil = |it| matches!(it, Self::Standard | Self::ProlepticGregorian | Self::Julian);
        self == other || is_civil(self) && is_civil(other)
    }

    /// The number of a day, if the calendar has it. Calendars that share days agree on the numbers.
    pub(super) fn day_number(self, date: YearMonthDay) -> Option<i64> {
        let (year, month, day) = date;
        let rule = match self {
            Self::Standard if date < FIRST_GREGORIAN_DAY => Self::Julian,
            _ => self,
        };
        let year = if year < 0 && !self.has_year_zero() { year + 1 } else { year };
        let months: i64 = (1..month).map(|month| rule.month_length(year, month)).sum();
        let number = rule.year_start(year) + months + i64::from(day) - 1;
        (self.date(number) == date).then_some(number)
    }

    /// The date of the day with this number.
    pub(super) fn date(self, number: i64) -> YearMonthDay {
        const FIRST_GREGORIAN_NUMBER: i64 = 578_101;
        let rule = match self {
            Self::Standard if number < FIRST_GREGORIAN_NUMBER => Self::Julian,
            _ => self,
        };
        // Every calendar repeats after 400 years, so the estimate is at most a year out.
        let estimate = (number * 400).div_euclid(rule.year_start(400) - rule.year_start(0));
        let mut year = estimate + 1;
        while rule.year_start(year) > number {
            year -= 1;
        }
        let (mut month, mut day) = (1, number - rule.year_start(year));
        while day >= rule.month_length(year, month) {
            day -= rule.month_length(year, month);
            month += 1;
        }
        let year = if year <= 0 && !self.has_year_zero() { year - 1 } else { year };
        (year, month, day as u8 + 1)
    }

    /// Where there is none, the year before 1 is -1.
    fn has_year_zero(self) -> bool {
        !matches!(self, Self::Standard | Self::Julian)
    }

    /// The days from the start of year 0, which the Julian calendar begins two days early.
    fn year_start(self, year: i64) -> i64 {
        let multiples_before = |period: i64| (year + period - 1).div_euclid(period);
        match self {
            Self::Day360 => 360 * year,
            Self::NoLeap => 365 * year,
            Self::AllLeap => 366 * year,
            Self::Julian => 365 * year + multiples_before(4) - 2,
            _ => 365 * year + multiples_before(4) - multiples_before(100) + multiples_before(400),
        }
    }

    fn month_length(self, year: i64, month: u8) -> i64 {
        match month {
            _ if self == Self::Day360 => 30,
            2 => 28 + (self.year_start(year + 1) - self.year_start(year) - 365),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        }
    }
}

impl FromStr for Calendar {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
        let unknown = || Error(format!("the calendar {} is none that CF defines", quote(name)));
        found.map(|&(_, calendar)| calendar).ok_or_else(unknown)
    }
}

impl fmt::Display for Calendar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        NAMES.iter().find(|(_, it)| it == self).map_or(Ok(()), |(name, _)| f.write_str(name))
    }
}
