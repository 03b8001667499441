//! A moment in one of CF's calendars, and its text.
//!
//! <https://cfconventions.org/cf-conventions/cf-conventions.html#time-coordinate-units>

use std::fmt;

use zarr_json::quote;

use super::calendar::Calendar;
use super::error::Error;

pub(super) const SECOND: i128 = 1_000_000_000;
pub(super) const MINUTE: i128 = 60 * SECOND;
pub(super) const HOUR: i128 = 60 * MINUTE;
pub(super) const DAY: i128 = 24 * HOUR;

/// Dates reach this far each way from year 0, which is past the age of the universe.
const MOST_YEARS: i64 = 100_000_000_000;

/// UTC had a leap second just before the first day of each of these months.
#[rustfmt::skip]
const LEAP_SECONDS: [(i64, u8); 27] = [
    (1972, 7), (1973, 1), (1974, 1), (1975, 1), (1976, 1), (1977, 1), (1978, 1), (1979, 1), (1980, 1),
    (1981, 7), (1982, 7), (1983, 7), (1985, 7), (1988, 1), (1990, 1), (1991, 1), (1992, 7), (1993, 7),
    (1994, 7), (1996, 1), (1997, 7), (1999, 1), (2006, 1), (2009, 1), (2012, 7), (2015, 7), (2017, 1),
];

/// A date and a time of day, to the nanosecond. It prints in ISO 8601, as `2020-02-30T12:00:00`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Date {
    calendar: Calendar,
    /// From the start of the calendar's day 0.
    nanoseconds: i128,
}

impl Date {
    /// Reads a date as it may follow `since`: `1990-1-1`, `1990-01-01T06:30:00.5Z` or
    /// `1990-01-01 06:30 -6:00`.
    pub fn parse(text: &str, calendar: Calendar) -> Result<Self, Error> {
        let date = parse(text.trim(), calendar).and_then(|at| Self::new(calendar, at));
        date.ok_or_else(|| Error(format!("{} is no date in the {calendar} calendar", quote(text))))
    }

    /// The calendar that it is a date of.
    pub fn calendar(self) -> Calendar {
        self.calendar
    }

    /// How much later it is than `other`, if their calendars share their days.
    pub fn nanoseconds_since(self, other: Self) -> Option<i128> {
        self.calendar.shares_days_with(other.calendar).then(|| self.nanoseconds - other.nanoseconds)
    }

    pub(super) fn after(self, nanoseconds: i128) -> Option<Self> {
        Self::new(self.calendar, self.nanoseconds.checked_add(nanoseconds)?)
    }

    fn new(calendar: Calendar, nanoseconds: i128) -> Option<Self> {
        let most = i128::from(MOST_YEARS) * 366 * DAY;
        (-most..most).contains(&nanoseconds).then_some(Self { calendar, nanoseconds })
    }

    /// The number of the day, and the time since it began.
    fn day_and_time(self) -> (i64, i128) {
        let mut clock = self.nanoseconds;
        for day in days_after_leap_seconds(self.calendar) {
            match clock - i128::from(day) * DAY {
                ..0 => break,
                within @ 0..SECOND => return (day - 1, DAY + within),
                _ => clock -= SECOND,
            }
        }
        (clock.div_euclid(DAY) as i64, clock.rem_euclid(DAY))
    }
}

fn days_after_leap_seconds(calendar: Calendar) -> impl Iterator<Item = i64> {
    let months = if calendar == Calendar::Utc { &LEAP_SECONDS[..] } else { &[] };
    months.iter().filter_map(move |&(year, month)| calendar.day_number((year, month, 1)))
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (day, time) = self.day_and_time();
        let (year, month, day) = self.calendar.date(day);
        // A leap second belongs to the day's last minute.
        let minutes = time.min(DAY - 1) / MINUTE;
        let (hour, minute, rest) = (minutes / 60, minutes % 60, time - minutes * MINUTE);
        match year {
            0..=9999 => write!(f, "{year:04}"),
            _ => write!(f, "{year:+05}"),
        }?;
        write!(f, "-{month:02}-{day:02}T{hour:02}:{minute:02}:{:02}", rest / SECOND)?;
        match rest % SECOND {
            0 => Ok(()),
            part if part % 1_000_000 == 0 => write!(f, ".{:03}", part / 1_000_000),
            part if part % 1_000 == 0 => write!(f, ".{:06}", part / 1_000),
            part => write!(f, ".{part:09}"),
        }
    }
}

impl fmt::Debug for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} ({})", self.calendar)
    }
}

fn parse(text: &str, calendar: Calendar) -> Option<i128> {
    let text = ["Z", "UTC", "GMT"].iter().find_map(|zone| text.strip_suffix(zone)).unwrap_or(text);
    let (date, rest) = text.split_once(['T', ' ']).unwrap_or((text, ""));
    let (time, zone) = rest.split_at(rest.find(['+', '-']).unwrap_or(rest.len()));
    let day = parse_day(date, calendar)?;
    let zone = match zone.split_at_checked(1) {
        Some(("-", zone)) => -parse_time(zone)?,
        Some((_, zone)) => parse_time(zone)?,
        None => 0,
    };
    let leaps = days_after_leap_seconds(calendar).filter(|&after| after <= day).count();
    Some(i128::from(day) * DAY + parse_time(time)? - zone + leaps as i128 * SECOND)
}

fn parse_day(text: &str, calendar: Calendar) -> Option<i64> {
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let text = text.strip_prefix(['-', '+']).unwrap_or(text);
    let fields = match text.len() == 8 && is_digits(text) {
        true => vec![&text[..4], &text[4..6], &text[6..]],
        false => text.split('-').collect(),
    };
    let [year, month, day] = numbers(&fields, 1)?;
    let date = (sign * year, month.try_into().ok()?, day.try_into().ok()?);
    (year < MOST_YEARS).then(|| calendar.day_number(date))?
}

/// `6`, `6:30`, `06:30:00.5`, `0630`, or nothing for midnight.
fn parse_time(text: &str) -> Option<i128> {
    let (text, fraction) = text.trim().split_once('.').unwrap_or((text.trim(), "0"));
    let fields = match text.len() {
        0 => Vec::new(),
        4 | 6 if is_digits(text) => {
            (0..text.len()).step_by(2).map(|at| &text[at..at + 2]).collect()
        }
        _ => text.split(':').collect(),
    };
    let [hour, minute, second] = numbers(&fields, 0)?.map(i128::from);
    let is_fraction_sound = is_digits(fraction) && (fields.len() == 3 || fraction == "0");
    if hour > 24 || minute > 59 || second > 60 || !is_fraction_sound {
        return None;
    }
    let nanoseconds: i128 = format!("{fraction:0<9.9}").parse().ok()?;
    Some(hour * HOUR + minute * MINUTE + second * SECOND + nanoseconds)
}

/// Up to three numbers, of which the last may be left out.
fn numbers(fields: &[&str], default: i64) -> Option<[i64; 3]> {
    let mut numbers = [default; 3];
    for (index, field) in fields.iter().enumerate() {
        *numbers.get_mut(index)? = field.parse().ok().filter(|_| is_digits(field))?;
    }
    Some(numbers)
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}
