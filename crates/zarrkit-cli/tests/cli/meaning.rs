//! `stats`, `cat --decode` and `attrs`, as a user sees them.

use serde_json::json;
use zarrkit::{Array, DataType};

use crate::support::{folder_holding, zarrkit};

#[test]
fn packed_values_are_shown_unpacked() {
    let attributes = json!({"scale_factor": 0.5, "_FillValue": -1, "units": "mm"});
    let builder = Array::builder(&[4], DataType::INT16).attributes(attributes);
    let folder = folder_holding(builder, [0_i16, -1, 1, 1]);
    assert_eq!(zarrkit!("cat", folder.path(), "--decode").success(), "[0.0, NaN, 0.5, 0.5]\n");
    insta::assert_snapshot!(zarrkit!("stats", folder.path()), @"
    array  count  missing  min  max       mean  units
    .          3        1  0.0  0.5  0.3333333  mm
    ");
}

#[test]
fn dates_that_numpy_lacks_are_text_only() {
    let attributes = json!({"units": "days since 2000-02-01", "calendar": "360_day"});
    let builder = Array::builder(&[2], DataType::FLOAT64).attributes(attributes);
    let folder = folder_holding(builder, [29.5, f64::NAN]);
    let cat = |format: &str| zarrkit!("cat", folder.path(), "--decode", "--format", format);
    assert_eq!(cat("csv").success(), "2000-02-30T12:00:00\nNaT\n");
    assert!(cat("npy").failure(1).contains("360_day"));
}

#[test]
fn attributes_are_json_or_text_in_a_folder_or_a_zip_file() {
    let folder = folder_holding(Array::builder(&[1], DataType::UINT8), [1_u8]);
    let other = tempfile::tempdir().unwrap();
    let zip = other.path().join("a.zip");
    zarrkit!("copy", folder.path(), zip).success();
    for store in [folder.path(), &zip] {
        zarrkit!("attrs", store, "--set=a=1.10", "--set=b=x=y", "--set=c=\"1\"", "--set=d=")
            .success();
        zarrkit!("attrs", store, "--set=e=[1,").failure(2);
        zarrkit!("attrs", store, "--set=a=2", "--delete=a").failure(2);
        zarrkit!("attrs", store, "--delete=d").success();
        let shown = zarrkit!("attrs", store).success().replace([' ', '\n'], "");
        assert_eq!(shown, r#"{"a":1.10,"b":"x=y","c":"1"}"#);
    }
}
