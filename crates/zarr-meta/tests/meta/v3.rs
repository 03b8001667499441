use serde_json::json;
use zarr_json::Report;
use zarr_meta::{Format::V3, NodeDocument, NodeKind};

use crate::*;

#[test]
fn ignorable_extensions_are_skipped_and_kept() {
    let extra = json!({"name": "cache", "must_understand": false});
    let (array, notes) =
        array(V3, json!({"hint": extra, "storage_transformers": [extra]})).unwrap();
    assert_eq!(notes, ["ignored-extension"; 2]);
    for edited in [
        array.with_shape(&[1, 1]),
        array.with_attributes(json!({"a": 1})),
        array.to_builder().build(),
    ] {
        assert_eq!(
            reopen(&edited.unwrap()).0.document().json().get("hint").unwrap().to_value(),
            extra
        );
    }
}

#[test]
fn a_node_that_is_not_understood_still_has_attributes() {
    let json = array_json(V3, json!({"data_type": "quaternion", "attributes": {"units": "K"}}));
    let node = NodeDocument::from_v3(json.into(), &mut Report::default()).unwrap();
    assert_eq!(
        (node.kind(), node.attributes().to_value()),
        (NodeKind::Array, json!({"units": "K"}))
    );
    let edited = node.with_attributes(json!({})).unwrap();
    assert_eq!(edited.json().get("data_type").unwrap().as_str(), Some("quaternion"));
    assert!(open(V3, edited.documents(&ROOT)).unwrap_err().to_string().contains("quaternion"));
}

#[test]
fn text_survives_storing_and_editing() {
    let attributes = r#"{"missing": NaN, "id": 123456789012345678901234567890}"#;
    let text = array_json(V3, json!({"attributes": "@"})).to_string().replace("\"@\"", attributes);
    let text = format!("\u{feff}{text}\r\n");
    let (array, _) = as_array(open(V3, [("zarr.json", &text)]).unwrap());
    assert_eq!(array.documents(&path("a")), [("a/zarr.json".to_owned(), text.into_bytes())]);

    let resized = array.with_shape(&[20, 6]).unwrap();
    let annotated =
        resized.with_attributes(resized.attributes().with_member("n", json!(1))).unwrap();
    let (stored, _) = reopen(&annotated);
    assert_eq!(stored.shape(), [20, 6]);
    let texts: Vec<_> = stored
        .attributes()
        .members()
        .unwrap()
        .iter()
        .map(|(_, json)| json.text().to_owned())
        .collect();
    assert_eq!(texts, ["NaN", "123456789012345678901234567890", "1"]);
    assert!(array.with_shape(&[20]).is_err());
}

#[test]
fn conflicting_members_are_refused_outside_attributes() {
    let text = array_json(V3, json!({})).to_string();
    let with =
        |member: &str| open(V3, [("zarr.json", text.replacen('{', &format!("{{{member},"), 1))]);
    assert_eq!(
        codes(with(r#""fill_value": 8"#).unwrap_err().diagnostics()),
        ["json-conflicting-members"]
    );
    assert_eq!(with(r#""fill_value": 7"#).unwrap().1, ["json-duplicate-member"]);
    assert_eq!(with(r#""attributes": {"a": 1, "a": 2}"#).unwrap().1, ["json-duplicate-member"]);
}
