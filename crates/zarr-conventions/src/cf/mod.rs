//! The Climate and Forecast (CF) conventions, as xarray applies them.
//!
//! <https://cfconventions.org/cf-conventions/cf-conventions.html>

mod calendar;
mod date;
mod error;
mod number;
mod packing;
mod time_units;
mod variables;

pub use calendar::Calendar;
pub use date::Date;
pub use error::Error;
pub use number::Number;
pub use packing::Packing;
pub use time_units::TimeUnits;
pub use variables::{LengthConflict, Variables};
