//! Fill values. The header gives a type and a `fill_value`, and any body is the bytes of one.

use serde_json::Value;
use zarrkit::dtype::{Kind, StoredType};
use zarrkit::fill::FillValue;
use zarrkit::json::{Json, Report};
use zarrkit::{ByteOrder, DataType};

use crate::types::{self, conforms, type_of};
use crate::{accepted, join, split, suite};

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let seed = |given: Value| {
        let header = type_of(&given)?.to_string();
        let Some(fill) = given["json"].as_str() else {
            return Some(join(header, vector_harness::bytes(given.get("hex")?)));
        };
        Some(format!("{},\"fill_value\":{fill}}}", header.strip_suffix('}')?).into_bytes())
    };
    suite::vectors().filter_map(seed).collect()
}

pub(crate) fn check(input: &[u8]) -> Option<()> {
    let (header, body) = split(input);
    let (given, report) = (types::parse(header)?, &mut Report::default());
    let stored = types::read(&given, report)?;
    let data_type = stored.data_type();
    let fill = match given.get("fill_value") {
        None => accepted(FillValue::new(data_type.clone(), body))?,
        Some(json) => {
            let fill = match given.get("dtype") {
                Some(_) => accepted(FillValue::from_v2(&json, &stored, report))??,
                None => {
                    accepted(FillValue::from_v3(&json, data_type, stored.uniform_order()?, report))?
                }
            };
            agrees_with_std(&json, &fill);
            fill
        }
    };
    // Python objects have no form in memory.
    (!data_type.has_objects()).then_some(())?;
    assert_eq!(FillValue::new(data_type.clone(), fill.bytes()).unwrap(), fill);
    is_written_back(&fill, &stored);
    Some(())
}

/// A number has the value that Rust's own parsers give it.
fn agrees_with_std(json: &Json, fill: &FillValue) {
    let Some(text) = json.as_number().filter(|&text| text != "NaN") else { return };
    let data_type = fill.data_type();
    if *data_type == DataType::FLOAT64 {
        assert_eq!(fill.bytes(), text.parse::<f64>().unwrap().to_ne_bytes(), "{text}");
    } else if *data_type == DataType::FLOAT32 {
        assert_eq!(fill.bytes(), text.parse::<f32>().unwrap().to_ne_bytes(), "{text}");
    } else if let (Kind::Int(_), Some(found)) = (data_type.kind(), fill.as_integer()) {
        assert_eq!(found as f64, text.parse::<f64>().unwrap(), "{text}");
        assert!(text.parse().ok().is_none_or(|exact: i128| exact == found), "{text}");
    }
}

fn is_written_back(fill: &FillValue, stored: &StoredType) {
    let mut report = Report::default();
    if let Some(written) = accepted(fill.to_v3()) {
        let (json, data_type) = (written.into(), fill.data_type());
        let found = FillValue::from_v3(&json, data_type, ByteOrder::Big, &mut report);
        assert_eq!(&found.unwrap(), fill);
    }
    if let Some(written) = accepted(fill.to_v2(stored)) {
        let found = FillValue::from_v2(&written.into(), stored, &mut report);
        assert_eq!(found.unwrap().as_ref(), Some(fill));
    }
    conforms(&report);
}
