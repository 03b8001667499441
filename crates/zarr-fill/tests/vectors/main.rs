//! The conformance vectors for fill values.

use serde_json::{Value, json};
use vector_harness::{Check, Vector, attempt, canonical, memory, stored_type, text};
use zarr_dtype::{ByteOrder, StoredType};
use zarr_fill::FillValue;
use zarr_json::{Json, Limits, Report, Result};

#[test]
fn fill_values() {
    let checks: [(_, Check); 3] =
        [("numbers", from_json), ("others", from_json), ("bytes", from_bytes)];
    vector_harness::run("fill-values", &checks);
}

fn from_json(Vector { given, .. }: Vector<'_>, report: &mut Report) -> Result<Value> {
    let stored = stored_type(given, &mut Report::default())?;
    let json = Json::parse("", text(&given["json"]).as_bytes(), &Limits::default(), report)?;
    Ok(match read(given, &stored, &json, report)? {
        Some(fill) => describe(given, &stored, &fill),
        None => {
            let zero = FillValue::zero(stored.data_type());
            json!({"hex": canonical(zero.data_type(), zero.bytes()), "written": null})
        }
    })
}

fn from_bytes(Vector { given, .. }: Vector<'_>, _: &mut Report) -> Result<Value> {
    let stored = stored_type(given, &mut Report::default())?;
    let data_type = stored.data_type();
    let fill = FillValue::new(data_type.clone(), &memory(data_type, &given["hex"]))?;
    Ok(describe(given, &stored, &fill))
}

fn is_v2(given: &Value) -> bool {
    given.get("dtype").is_some()
}

fn read(
    given: &Value,
    stored: &StoredType,
    json: &Json,
    report: &mut Report,
) -> Result<Option<FillValue>> {
    if is_v2(given) {
        FillValue::from_v2(json, stored, report)
    } else if given["setting"] == true {
        FillValue::from_scalar(json, stored.data_type(), report).map(Some)
    } else {
        let order = stored.uniform_order().unwrap_or(ByteOrder::Little);
        FillValue::from_v3(json, stored.data_type(), order, report).map(Some)
    }
}

fn describe(given: &Value, stored: &StoredType, fill: &FillValue) -> Value {
    let written = if is_v2(given) { fill.to_v2(stored) } else { fill.to_v3() };
    if let Some(written) = written.as_ref().ok().filter(|written| !written.is_null()) {
        let mut report = Report::default();
        let again = read(given, stored, &written.into(), &mut report).unwrap();
        assert!(again.as_ref() == Some(fill) && report.is_empty(), "{written} does not read back");
    }
    json!({
        "hex": canonical(fill.data_type(), fill.bytes()),
        "written": attempt(written),
        "integer": fill.as_integer().map(|integer| integer.to_string()),
        "float": fill.as_float(),
    })
}
