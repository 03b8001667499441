//! NumPy's times and durations in ISO 8601.
//!
//! Years reach about 10<sup>28</sup> and seconds have up to 18 decimals, which is beyond the
//! calendar crates. All of it fits an `i128`.

use std::fmt::{Formatter, Result};

use zarr_dtype::{TimeScale, TimeUnit};

const EPOCH_YEAR: i128 = 1970;

fn units(count: i64, scale: TimeScale) -> i128 {
    i128::from(count) * i128::from(scale.factor())
}

/// The decimals of a second that a unit has, if it is a second or less.
fn decimals(unit: TimeUnit) -> Option<u32> {
    use TimeUnit::*;
    let units = [Second, Millisecond, Microsecond, Nanosecond, Picosecond, Femtosecond, Attosecond];
    units.iter().position(|&own| own == unit).map(|thousands| 3 * thousands as u32)
}

fn split(value: i128, per: i128) -> (i128, i128) {
    (value.div_euclid(per), value.rem_euclid(per))
}

pub(super) fn write_datetime(f: &mut Formatter<'_>, count: i64, scale: TimeScale) -> Result {
    if count == TimeScale::NAT {
        return f.write_str("NaT");
    }
    let units = units(count, scale);
    match (scale.unit(), decimals(scale.unit())) {
        (TimeUnit::Year, _) => write_year(f, EPOCH_YEAR + units),
        (TimeUnit::Month, _) => {
            let (years, month) = split(units, 12);
            write_year(f, EPOCH_YEAR + years)?;
            write!(f, "-{:02}", month + 1)
        }
        (TimeUnit::Week, _) => write_date(f, units * 7),
        (TimeUnit::Day, _) => write_date(f, units),
        (TimeUnit::Hour, _) => write_hour(f, units),
        (TimeUnit::Minute, _) => write_minute(f, units),
        (_, Some(decimals)) => {
            let (seconds, fraction) = split(units, 10_i128.pow(decimals));
            let (minutes, second) = split(seconds, 60);
            write_minute(f, minutes)?;
            write!(f, ":{second:02}")?;
            write_fraction(f, fraction, decimals)
        }
        _ => write!(f, "{units}"),
    }
}

pub(super) fn write_duration(f: &mut Formatter<'_>, count: i64, scale: TimeScale) -> Result {
    if count == TimeScale::NAT {
        return f.write_str("NaT");
    }
    let (sign, units) = (if count < 0 { "-" } else { "" }, units(count, scale).abs());
    match (scale.unit(), decimals(scale.unit())) {
        (TimeUnit::Year | TimeUnit::Month | TimeUnit::Week | TimeUnit::Day, _) => {
            write!(f, "{sign}P{units}{}", scale.unit().symbol())
        }
        (TimeUnit::Hour, _) => write!(f, "{sign}PT{units}H"),
        (TimeUnit::Minute, _) => write!(f, "{sign}PT{units}M"),
        (_, Some(decimals)) => {
            let (seconds, fraction) = split(units, 10_i128.pow(decimals));
            write!(f, "{sign}PT{seconds}")?;
            write_fraction(f, fraction, decimals)?;
            f.write_str("S")
        }
        _ => write!(f, "{sign}{units}"),
    }
}

fn write_fraction(f: &mut Formatter<'_>, fraction: i128, decimals: u32) -> Result {
    if decimals == 0 { Ok(()) } else { write!(f, ".{fraction:00$}", decimals as usize) }
}

fn write_minute(f: &mut Formatter<'_>, minutes: i128) -> Result {
    let (hours, minute) = split(minutes, 60);
    write_hour(f, hours)?;
    write!(f, ":{minute:02}")
}

fn write_hour(f: &mut Formatter<'_>, hours: i128) -> Result {
    let (days, hour) = split(hours, 24);
    write_date(f, days)?;
    write!(f, "T{hour:02}")
}

/// Years are counted from March here, so that a leap day is the last day of its year, of its four
/// years, and perhaps of its century and its four centuries.
fn write_date(f: &mut Formatter<'_>, days: i128) -> Result {
    const EPOCH_FROM_MARCH_OF_YEAR_0: i128 = 719_468;
    const MONTH_STARTS: [i128; 12] = [0, 31, 61, 92, 122, 153, 184, 214, 245, 275, 306, 337];

    let (cycles, mut day) = split(days + EPOCH_FROM_MARCH_OF_YEAR_0, 146_097);
    let mut year = 400 * cycles;
    for (years, length, most) in [(100, 36_524, 3), (4, 1_461, 24), (1, 365, 3)] {
        let periods = (day / length).min(most);
        year += periods * years;
        day -= periods * length;
    }
    let month = MONTH_STARTS.partition_point(|&start| start <= day) - 1;
    write_year(f, year + i128::from(month >= 10))?;
    write!(f, "-{:02}-{:02}", (month + 2) % 12 + 1, day - MONTH_STARTS[month] + 1)
}

/// ISO 8601 gives a sign to a year outside the four digits.
fn write_year(f: &mut Formatter<'_>, year: i128) -> Result {
    if (0..=9999).contains(&year) { write!(f, "{year:04}") } else { write!(f, "{year:+05}") }
}
