//! What the conformance vectors cannot say of fill values.

mod numbers;

use zarr_dtype::{ByteOrder, DataType, Field, StoredType};
use zarr_fill::FillValue;
use zarr_json::{Json, Limits, Report};

fn parse(text: &str) -> Json {
    Json::parse("test", text.as_bytes(), &Limits::default(), &mut Report::default()).unwrap()
}

#[test]
fn a_value_is_written_only_for_its_own_type() {
    let error = FillValue::zero(&DataType::INT8).to_v2(&"|u1".parse().unwrap()).unwrap_err();
    assert_eq!(error.diagnostics()[0].rule().code(), "fill-wrong-form");
}

#[test]
fn records_in_a_list_are_objects_in_v2_too() {
    let record = DataType::structure([Field::new("id", DataType::UINT8)]).unwrap();
    let stored = StoredType::new(DataType::list(record).unwrap(), ByteOrder::Little);
    let (json, mut report) = (parse(r#"[{"id": 1}, {"id": 2}]"#), Report::default());
    let fill = FillValue::from_v2(&json, &stored, &mut report).unwrap().unwrap();
    assert_eq!((fill.bytes(), report.len()), (&[1, 2][..], 0));
    assert_eq!(fill.to_v2(&stored).unwrap(), json.to_value());
}
