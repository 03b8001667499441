//! Shows which date one count of days stands for in each calendar, and counts it from another epoch.

use zarr_conventions::cf::{Error, Number, TimeUnits};

fn main() -> Result<(), Error> {
    for name in ["standard", "julian", "noleap", "all_leap", "360_day"] {
        let calendar = name.parse()?;
        let date = TimeUnits::new("days since 1850-01-01", calendar)?.decode(Number::Float(6e4))?;
        let hours = TimeUnits::new("hours since 2000-01-01", calendar)?.encode(date)?;
        println!("{name:>8}: {date}, which is {hours} hours since 2000");
    }
    Ok(())
}
