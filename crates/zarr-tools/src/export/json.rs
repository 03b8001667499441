//! Values as nested JSON arrays, with a line for each row.

use std::io::Write;

use zarr_array::{Result, Value};
use zarr_json::{Json, Limits, Report};

use super::{Out, Values, next};

pub(super) fn write(shape: &[u64], values: &mut Values<'_>, out: &mut Out<'_>) -> Result<()> {
    write_axis(shape, 1, values, out)?;
    Ok(writeln!(out)?)
}

fn write_axis(
    shape: &[u64],
    depth: usize,
    values: &mut Values<'_>,
    out: &mut Out<'_>,
) -> Result<()> {
    let Some((&length, rest)) = shape.split_first() else {
        return Ok(write!(out, "{}", strict(next(values)?)?.json())?);
    };
    let between = if rest.is_empty() { ",".into() } else { format!(",\n{:depth$}", "") };
    out.write_all(b"[")?;
    for index in 0..length {
        out.write_all(if index == 0 { b"" } else { between.as_bytes() })?;
        write_axis(rest, depth + 1, values, out)?;
    }
    Ok(out.write_all(b"]")?)
}

/// Python leaves a bare `NaN` in an object array's JSON, which other parsers refuse.
fn strict(value: Value) -> Result<Value> {
    match value {
        Value::Json(text) if text.contains("NaN") || text.contains("Infinity") => {
            let json =
                Json::parse("", text.as_bytes(), &Limits::default(), &mut Report::default())?;
            Ok(Value::Json(json.to_conforming().text().lines().map(str::trim).collect()))
        }
        value => Ok(value),
    }
}
