use serde_json::json;

use crate::read;

const ODD: &str =
    r#"{"z":NaN,"big":1234567890123456789012345678901,"\udc80":["\ud800",1.50],"old":0,"gone":{}}"#;

#[test]
fn an_edit_keeps_order_and_exact_text() {
    let changes =
        [("new", Some(json!({"a": [[]]}).into())), ("old", Some(json!(1).into())), ("gone", None)];
    let edited = read(ODD).0.with_members(changes);
    let expected = r#"{
  "z": NaN,
  "big": 1234567890123456789012345678901,
  "\udc80": ["\ud800", 1.50],
  "old": 1,
  "new": {
    "a": [
      []
    ]
  }
}
"#;
    assert_eq!((edited.stored_text(), edited.key()), (expected, "key"));
}

#[test]
fn the_conforming_form_has_no_deviation() {
    let (json, codes) = read(read(ODD).0.to_conforming().stored_text());
    assert!(codes.is_empty());
    assert_eq!(json.get("z").unwrap().as_str(), Some("NaN"));
    assert_eq!(json.get("big").unwrap().text(), "1234567890123456789012345678901");
}

#[test]
fn an_indented_object_keeps_its_bare_colons() {
    let edited = read("{\n  \"a\":[\n    1\n  ]\n}").0.with_member("b", json!({"c": 2}));
    assert_eq!(edited.stored_text(), "{\n  \"a\":[1],\n  \"b\":{\n    \"c\": 2\n  }\n}\n");
    assert!(edited.has_bare_colons() && !read(ODD).0.has_bare_colons());
}
