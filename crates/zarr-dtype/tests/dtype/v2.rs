//! v2's `dtype`, beyond what the vectors hold.

use serde_json::{Value, json};
use zarr_dtype::{ByteOrder, DataType, StoredType};
use zarr_json::{Limits, Report, Result};

use crate::{accepted, refusal};

fn try_read(dtype: &Value, report: &mut Report) -> Result<StoredType> {
    StoredType::from_v2(&dtype.into(), &Limits::default(), report)
}

#[test]
fn a_type_that_numpy_lacks_is_written_only_if_it_was_read() {
    let (stored, notes) = accepted(|report| try_read(&json!("bfloat16"), report));
    let fresh = StoredType::new(DataType::BFLOAT16, ByteOrder::Little);
    assert_eq!((&stored, notes), (&fresh, vec!["dtype-name-in-v2"]));
    assert_eq!(stored.to_v2().unwrap(), "bfloat16");
    assert_eq!(refusal(fresh.to_v2()), ["dtype-inexpressible"]);
}

#[test]
fn every_bad_field_is_reported_where_it_stands() {
    let dtype = json!([["a", "<x4"], ["b", "<f4"], ["c", "i4"]]);
    let error = try_read(&dtype, &mut Report::default()).unwrap_err();
    let pointers: Vec<_> = error.diagnostics().iter().map(|found| found.pointer()).collect();
    assert_eq!(pointers, [Some("/0/1"), Some("/2/1")]);
}

#[test]
fn objects_do_not_hide_the_rest_of_a_record_from_the_limit() {
    let read = |name: &str, count: u64| {
        let json = json!([["a", "|O"], [name, "|V8", [count]], ["b", "|u1"]]).into();
        let limits = zarr_json::Limits::default().with_element_bytes(17);
        StoredType::from_v2(&json, &limits, &mut Default::default())
    };
    for name in ["", "field"] {
        assert!(read(name, 2).is_ok());
        for count in [3, u64::MAX] {
            let error = read(name, count).unwrap_err();
            assert_eq!(error.diagnostics()[0].rule().code(), "limit-exceeded");
        }
    }
}
