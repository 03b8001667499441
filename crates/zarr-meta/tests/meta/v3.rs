use serde_json::json;
use zarr_json::Report;
use zarr_meta::{Format::V3, NodeDocument, NodeKind, NodeMetadata};

use crate::*;

#[test]
fn an_array_decodes() {
    let (array, notes) =
        array(V3, json!({"dimension_names": ["y", null], "storage_transformers": []})).unwrap();
    assert!(notes.is_empty());
    assert_eq!((array.shape(), array.grid().cell_counts()), (&[10, 6][..], &[3, 2][..]));
    assert_eq!(array.fill_value().unwrap().bytes(), 7i16.to_ne_bytes());
    assert_eq!(array.dimension_names().unwrap(), [Some("y".to_owned()), None]);
    assert_eq!(chunk_key(&array, &[2, 1]), "c/2/1");
}

#[test]
fn every_problem_is_reported() {
    let changes = json!({
        "shape": [-1, 2.5], "fill_value": 70000, "codecs": [], "dimension_names": [1], "remap": {},
        "chunk_grid": "hexagonal", "storage_transformers": ["relocate"],
        "chunk_key_encoding": {"name": "v2", "configuration": {"separator": "-"}},
    });
    let expected = [
        "codecs-empty",
        "dimension-names",
        "fill-out-of-range",
        "must-understand",
        "separator",
        "shape",
        "shape",
        "unknown-chunk-grid",
        "unknown-storage-transformer",
    ];
    assert_eq!(refusal(V3, changes), expected);
    let bare = open(V3, [("zarr.json", r#"{"zarr_format": 3, "node_type": "array"}"#)]);
    assert_eq!(codes(bare.unwrap_err().diagnostics()), ["missing-member"; 6]);
}

#[test]
fn single_faults_have_their_rules() {
    for (changes, code) in [
        (json!({"zarr_format": 2}), "zarr-format"),
        (json!({"node_type": "table"}), "node-type"),
        (json!({"attributes": []}), "attributes"),
        (json!({"shape": [10]}), "chunk-rank"),
        (json!({"dimension_names": ["x"]}), "dimension-names"),
        (
            json!({"chunk_key_encoding": {"name": "hashed", "must_understand": false}}),
            "unknown-chunk-key-encoding",
        ),
        (
            json!({"chunk_key_encoding": {"name": "default", "configuration": {"prefix": "d"}}}),
            "unknown-member",
        ),
        (json!({"shape": vec![1; 65]}), "limit-exceeded"),
    ] {
        assert_eq!(refusal(V3, changes), [code]);
    }
}

#[test]
fn deviations_are_read_and_not_rewritten() {
    for (changes, code) in [
        (json!({"attributes": null}), "null-member"),
        (json!({"dimension_names": null}), "null-member"),
        (json!({"shape": [10.0, 6]}), "integer-spelling"),
        (
            json!({"chunk_key_encoding": {"name": "default", "must_understand": false}}),
            "always-understood",
        ),
    ] {
        let (array, notes) = array(V3, changes).unwrap();
        assert_eq!((array.shape(), notes), (&[10, 6][..], vec![code]));
        assert!(reopen(&array.to_builder().build().unwrap()).1.is_empty());
    }
}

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

#[test]
fn a_base64_struct_fill_takes_the_byte_order_of_the_codec() {
    let bytes = json!([{"name": "bytes", "configuration": {"endian": "big"}}]);
    let changes = json!({
        "data_type": {"name": "structured", "configuration": {"fields": [["a", "int16"]]}},
        "fill_value": "AAE=",
        "codecs": [{"name": "sharding_indexed", "configuration": {"codecs": bytes}}],
    });
    assert_eq!(array(V3, changes).unwrap().0.fill_value().unwrap().bytes(), 1i16.to_ne_bytes());
}

#[test]
fn groups_check_their_members() {
    let group = |rest: &str| {
        open(V3, [("zarr.json", format!(r#"{{"zarr_format": 3, "node_type": "group", {rest}}}"#))])
    };
    assert_eq!(codes(group(r#""links": []"#).unwrap_err().diagnostics()), ["must-understand"]);
    let (NodeMetadata::Group(group), notes) =
        group(r#""consolidated_metadata": null, "attributes": {"a": NaN}"#).unwrap()
    else {
        panic!("the node is an array")
    };
    assert_eq!(notes, ["consolidated-null", "json-bare-non-finite"]);
    let expected = json!({"zarr_format": 3, "node_type": "group", "attributes": {"a": "NaN"}});
    assert_eq!(group.to_conforming(V3).unwrap().document().json(), &expected.into());
}
