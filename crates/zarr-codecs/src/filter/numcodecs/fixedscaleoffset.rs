//! The `fixedscaleoffset` filter: `(value - offset) * scale`, rounded and cast.
//!
//! <https://numcodecs.readthedocs.io/en/stable/filter/fixedscaleoffset.html>

use serde_json::{Value, json};
use zarr_json::Result;

use super::adapter::FilterSettings;
use super::numpy::{around, cast, compute};
use crate::filter::math::{Elementwise, Format, Formula, Number, Operator};
use crate::{Setup, Stage};

pub(crate) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    let ((offset, offset_json), (scale, scale_json), mut description) = zarr_json::all((
        number(setup, "offset", "a finite offset", f64::is_finite),
        number(setup, "scale", "a finite scale other than zero", |x| x.is_finite() && x != 0.0),
        FilterSettings::read(setup, "fixedscaleoffset"),
    ))?;
    description.settings = json!({"offset": offset_json, "scale": scale_json});
    let (decoded, encoded) = description.formats(setup, Format::of)?;

    let shifted = compute(Formula::of(decoded), Operator::Subtract, offset);
    let encode = cast(around(compute(shifted, Operator::Multiply, scale)), encoded);
    let unscaled = compute(Formula::of(encoded), Operator::Divide, scale);
    let decode = cast(compute(unscaled, Operator::Add, offset), decoded);
    description.stage(setup, Elementwise { encode, decode })
}

/// A setting as Python reads it, and its conforming form. `1` and `1.0` give different arithmetic.
fn number(
    setup: &mut Setup<'_>,
    name: &str,
    expected: &str,
    is_usable: fn(f64) -> bool,
) -> Result<(Number, Value)> {
    let json = setup.required(name)?;
    let value = setup.float(name)?.filter(|&value| is_usable(value));
    let value = value.ok_or_else(|| setup.refuse_setting(&json, expected))?;
    Ok(match json.as_number().or(json.as_str()).and_then(|text| text.parse::<i64>().ok()) {
        Some(whole) => (Number::Int(whole.into()), whole.into()),
        None => (Number::Float(value), value.into()),
    })
}
