use serde_json::json;
use zarr_dtype::DataType;
use zarr_meta::{Codecs, Format::V2};

use crate::*;

#[test]
fn an_array_decodes() {
    let changes = json!({
        "dtype": "|O", "fill_value": null, "order": "F", "dimension_separator": "/",
        "filters": [{"id": "vlen-utf8"}], "compressor": {"id": "zlib", "level": 1},
    });
    let (array, notes) = array(V2, changes).unwrap();
    let Codecs::V2(codecs) = array.codecs() else { panic!("version 3 codecs") };
    assert!(notes.is_empty() && codecs.is_fortran_order() && array.fill_value().is_none());
    assert_eq!(array.data_type(), &DataType::STRING);
    assert_eq!(
        codecs.chain().iter().map(|codec| codec.pointer()).collect::<Vec<_>>(),
        ["/filters/0", "/compressor"]
    );
    assert_eq!(chunk_key(&array, &[2, 1]), "2/1");
}

#[test]
fn deviations_are_read_and_not_rewritten() {
    let text = r#"{"zarr_format": 2, "shape": [0], "chunks": [0], "dtype": "<i2", "fill_value": 9.0,
        "order": "C", "filters": [], "dimension_separator": null, "_NCZARR_ARRAY": {}}"#;
    let (array, notes) = as_array(open(V2, [(".zarray", text), (".zattrs", "null")]).unwrap());
    let expected = [
        "chunk-length-zero",
        "fill-spelling",
        "null-member",
        "null-member",
        "v2-empty-filters",
        "v2-extra-array-member",
        "v2-omitted-member",
    ];
    assert_eq!(notes, expected);
    let conforming = json!({
        "zarr_format": 2, "shape": [0], "chunks": [1], "dtype": "<i2", "fill_value": 9, "order": "C",
        "filters": null, "compressor": null, "dimension_separator": ".",
    });
    assert_eq!(array.to_builder().build().unwrap().document().json(), &conforming.into());

    let (grown, _) = reopen(&array.with_shape(&[5]).unwrap());
    assert_eq!(grown.grid().cell_counts(), [5]);
    assert!(grown.document().json().get("_NCZARR_ARRAY").is_some());
}

#[test]
fn attributes_are_a_document_of_their_own() {
    let (array, _) = array(V2, json!({})).unwrap();
    let named = array.with_attributes(json!({"_ARRAY_DIMENSIONS": ["y", "x"]})).unwrap();
    let documents = named.documents(&path("a"));
    assert_eq!(documents[0].0, "a/.zattrs");
    assert_eq!(documents[1..], array.documents(&path("a")));
    assert_eq!(named.dimension_names().unwrap(), [Some("y".to_owned()), Some("x".to_owned())]);

    let (misnamed, notes) =
        reopen(&array.with_attributes(json!({"_ARRAY_DIMENSIONS": ["y"]})).unwrap());
    assert_eq!((misnamed.dimension_names(), notes), (None, vec!["array-dimensions-attribute"]));
    assert!(array.with_attributes(json!([])).is_err());
}

#[test]
fn groups_pass_over_extra_members() {
    let (_, notes) = open(V2, [(".zgroup", r#"{"zarr_format": 2, "_NCZARR_GROUP": {}}"#)]).unwrap();
    assert_eq!(notes, ["v2-extra-group-member"]);
    let error = open(V2, [(".zgroup", "{"), (".zattrs", "")]).unwrap_err();
    assert_eq!(
        error.diagnostics().iter().map(|found| found.key().unwrap()).collect::<Vec<_>>(),
        [".zgroup", ".zattrs"]
    );
}
