//! Between dates and counts of a unit since an epoch.
//!
//! <https://cfconventions.org/cf-conventions/cf-conventions.html#time-coordinate>

use zarr_json::{Json, quote};

use super::calendar::Calendar;
use super::date::{DAY, Date, HOUR, MINUTE, SECOND};
use super::error::Error;
use super::number::Number;

/// A `units` attribute such as `hours since 1900-01-01`, in its calendar.
///
/// ```
/// use zarr_conventions::cf::{Calendar, Number, TimeUnits};
///
/// let days = TimeUnits::new("days since 2000-01-01", Calendar::Day360)?;
/// let hours = TimeUnits::new("hours since 2000-02-30 06:00", Calendar::Day360)?;
/// let date = days.decode(Number::Float(59.5))?;
/// assert_eq!(date.to_string(), "2000-02-30T12:00:00");
/// assert_eq!(hours.encode(date)?, Number::Integer(6));
/// # Ok::<(), zarr_conventions::cf::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeUnits {
    /// In nanoseconds.
    unit: i128,
    epoch: Date,
}

impl TimeUnits {
    /// Reads `UNIT since DATE`.
    pub fn new(units: &str, calendar: Calendar) -> Result<Self, Error> {
        let fault = |fault: &dyn std::fmt::Display| {
            Error(format!("the units {} cannot be read: {fault}", quote(units)))
        };
        let (unit, epoch) = units.split_once(" since ").ok_or_else(|| fault(&"no date follows"))?;
        let unit = nanoseconds_in(unit.trim(), calendar).ok_or_else(|| {
            let unit = quote(unit.trim());
            fault(&format_args!("{unit} is no fixed length of time in the {calendar} calendar"))
        })?;
        Ok(Self { unit, epoch: Date::parse(epoch, calendar).map_err(|error| fault(&error))? })
    }

    /// The units that an array's attributes give, or `None` if it does not hold dates.
    ///
    /// The bounds of a time coordinate may leave theirs to it. [`Variables::time_units`] knows that.
    ///
    /// [`Variables::time_units`]: super::Variables::time_units
    pub fn of(attributes: &Json) -> Result<Option<Self>, Error> {
        let [units, calendar] = ["units", "calendar"].map(|name| attributes.get(name));
        let [units, calendar] = [&units, &calendar].map(|it| it.as_ref().and_then(Json::as_str));
        Self::from_attributes(units, calendar)
    }

    pub(super) fn from_attributes(
        units: Option<&str>,
        calendar: Option<&str>,
    ) -> Result<Option<Self>, Error> {
        let Some(units) = units.filter(|units| units.contains(" since ")) else { return Ok(None) };
        match calendar {
            Some(name) if name.eq_ignore_ascii_case("none") => Ok(None),
            Some(name) => Self::new(units, name.parse()?).map(Some),
            None => Self::new(units, Calendar::Standard).map(Some),
        }
    }

    /// The date that the count 0 stands for.
    pub fn epoch(self) -> Date {
        self.epoch
    }

    /// The date that `count` stands for.
    ///
    /// A float is taken for the roundest time that it is the nearest float to, so that a third of a
    /// day is 8 o'clock.
    pub fn decode(self, count: Number) -> Result<Date, Error> {
        let nanoseconds = match count {
            Number::Integer(count) => count.checked_mul(self.unit),
            Number::Float(count) => self.roundest_nanoseconds(count),
        };
        let date = nanoseconds.and_then(|nanoseconds| self.epoch.after(nanoseconds));
        date.ok_or_else(|| Error(format!("the time {count} is too far from its epoch for a date")))
    }

    /// The count for `date`, which is an integer if it is whole.
    ///
    /// It fails if the date is in a calendar with other days.
    pub fn encode(self, date: Date) -> Result<Number, Error> {
        let nanoseconds = date.nanoseconds_since(self.epoch).ok_or_else(|| {
            let (theirs, ours) = (date.calendar(), self.epoch.calendar());
            Error(format!("a date in the {theirs} calendar has no place in the {ours} calendar"))
        })?;
        Ok(self.count(nanoseconds))
    }

    fn count(self, nanoseconds: i128) -> Number {
        match (nanoseconds / self.unit, nanoseconds % self.unit) {
            (whole, 0) => Number::Integer(whole),
            (whole, rest) => Number::Float(whole as f64 + rest as f64 / self.unit as f64),
        }
    }

    fn roundest_nanoseconds(self, count: f64) -> Option<i128> {
        let whole = Number::Float(count.trunc()).to_integer()?.checked_mul(self.unit)?;
        let rest = count.fract() * self.unit as f64;
        let rounded = |step: i128| whole.checked_add((rest / step as f64).round() as i128 * step);
        // The writer's arithmetic may have been out by one in the last place.
        let near = count.next_down()..=count.next_up();
        let mut candidates = [SECOND, 1_000_000, 1_000].into_iter().filter_map(rounded);
        candidates.find(|&it| near.contains(&self.count(it).to_f64())).or_else(|| rounded(1))
    }
}

/// Months and years count only where all have one length, as in xarray.
fn nanoseconds_in(unit: &str, calendar: Calendar) -> Option<i128> {
    let unit = unit.to_ascii_lowercase();
    let singular = unit.strip_suffix('s').filter(|rest| rest.len() > 1).unwrap_or(&unit);
    Some(match (singular, calendar) {
        ("nanosecond" | "nanosec" | "nsec" | "ns", _) => 1,
        ("microsecond" | "microsec" | "usec" | "us", _) => 1_000,
        ("millisecond" | "millisec" | "msec" | "ms", _) => 1_000_000,
        ("second" | "sec" | "s", _) => SECOND,
        ("minute" | "min", _) => MINUTE,
        ("hour" | "hr" | "h", _) => HOUR,
        ("day" | "d", _) => DAY,
        ("week", _) => 7 * DAY,
        ("month", Calendar::Day360) => 30 * DAY,
        ("common_year", Calendar::NoLeap) => 365 * DAY,
        _ => return None,
    })
}
