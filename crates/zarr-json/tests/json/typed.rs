use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;
use zarr_json::Json;

use crate::read;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Range {
    Open,
    From(f32),
    Between { low: f64, high: f64 },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Attributes {
    ranges: Vec<Range>,
    labels: BTreeMap<u8, Option<String>>,
    id: u128,
}

#[test]
fn non_finite_floats_survive_both_ways() {
    let attributes = Attributes {
        ranges: vec![
            Range::Open,
            Range::From(f32::NEG_INFINITY),
            Range::Between { low: 0.1, high: f64::INFINITY },
        ],
        labels: BTreeMap::from([(1, Some("NaN".to_owned())), (2, None)]),
        id: u128::MAX,
    };
    let json = Json::serialize(&attributes).unwrap();
    let ranges =
        json!(["Open", {"From": "-Infinity"}, {"Between": {"low": 0.1, "high": "Infinity"}}]);
    assert_eq!(json.get("ranges").unwrap().to_value(), ranges);
    assert_eq!(json.deserialize::<Attributes>().unwrap(), attributes);
    assert_eq!(Json::serialize(&[f64::NAN]).unwrap().text(), r#"["NaN"]"#);
}

#[test]
fn bare_words_reach_floats_and_strings() {
    let (nan, infinity, word): (f64, Option<f32>, String) =
        read("[NaN, Infinity, NaN]").0.deserialize().unwrap();
    assert!(nan.is_nan());
    assert_eq!((infinity, word.as_str()), (Some(f32::INFINITY), "NaN"));
}

#[test]
fn a_mismatch_points_at_the_innermost_value() {
    let (json, _) = read(r#"{"ranges": ["Open", {"From": "low"}]}"#);
    let message = json.deserialize::<Attributes>().unwrap_err().to_string();
    assert_eq!(message, r#"key:1:30: at /ranges/1/From: expected f32, found string "low""#);
    assert!(read("[1, 2, 3]").0.deserialize::<[u8; 2]>().is_err());
    assert!(read("256").0.deserialize::<u8>().is_err());
}
