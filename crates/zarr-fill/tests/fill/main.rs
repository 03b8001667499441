//! What the conformance vectors cannot say of fill values.

mod numbers;

use zarr_dtype::DataType;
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
