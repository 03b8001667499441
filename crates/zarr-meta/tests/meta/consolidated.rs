use serde_json::json;
use zarr_dtype::DataType;
use zarr_json::Json;
use zarr_meta::{
    ArrayMetadataBuilder, Consolidated,
    Format::{Draft, V2, V3},
    GroupMetadata,
};

use crate::*;

fn read(format: Format, json: impl Into<Json>) -> Result<Option<Consolidated>> {
    Consolidated::from_json(format, &json.into(), &mut Report::default())
}

fn children(consolidated: &Consolidated, group: &str) -> Vec<String> {
    consolidated.children(&path(group)).map(|(path, _)| path.as_str().to_owned()).collect()
}

fn inline(entries: Value) -> Value {
    let consolidated = json!({"kind": "inline", "must_understand": false, "metadata": entries});
    json!({"zarr_format": 3, "node_type": "group", "consolidated_metadata": consolidated})
}

#[test]
fn a_hierarchy_round_trips_in_every_format() {
    for format in [V2, V3, Draft] {
        let group = GroupMetadata::new(format).with_attributes(json!({"title": "é"})).unwrap();
        let array = ArrayMetadataBuilder::new(format, &[3], DataType::INT8).build().unwrap();
        let groups = ["", "a", "a/b"].map(|name| (path(name), group.document().clone()));
        let arrays =
            ["a-b", "a/b/c", "a/x", "ab"].map(|name| (path(name), array.document().clone()));
        let written = Consolidated::new(format, groups.into_iter().chain(arrays)).unwrap();

        let json = Json::parse(
            "",
            &written.to_bytes().unwrap(),
            &Limits::default(),
            &mut Report::default(),
        );
        let mut found = read(format, json.unwrap()).unwrap().unwrap();
        assert_eq!(children(&found, ""), ["a", "a-b", "ab"]);
        assert_eq!(children(&found, "a"), ["a/b", "a/x"]);
        for (path, node) in written.iter() {
            let copy = found.get(path).unwrap();
            assert_eq!((copy.kind(), copy.attributes()), (node.kind(), node.attributes()));
            assert!(path.is_root() || copy.json() == node.json());
        }
        found.remove(&path("a"));
        assert_eq!(
            found.iter().map(|(path, _)| path.as_str()).collect::<Vec<_>>(),
            ["", "a-b", "ab"]
        );
    }
}

#[test]
fn version_3_is_flat_with_marked_groups() {
    let nested = inline(json!({"a": inline(json!({"x": array_json(V3, json!({}))}))}));
    let flat = inline(json!({"a": inline(json!({})), "a/x": array_json(V3, json!({}))}));
    let written = read(V3, nested).unwrap().unwrap().to_bytes().unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&written).unwrap(), flat);
    assert!(read(V3, GroupMetadata::new(V3).document().json().clone()).unwrap().is_none());
}

#[test]
fn every_bad_entry_is_reported() {
    let error = read(V3, inline(json!({"../a": {}, "b": {"zarr_format": 3}}))).unwrap_err();
    assert_eq!(codes(error.diagnostics()), ["consolidated-metadata", "missing-member"]);
    assert!(read(V2, json!({"zarr_consolidated_format": 2, "metadata": {}})).is_err());
    assert!(Consolidated::new(V2, [(ROOT, GroupMetadata::new(V3).document().clone())]).is_err());
}
