use serde_json::json;
use zarr_json::{Extension, Json, Report, collect_all, rules};

use crate::read;

#[test]
fn positions_hold_far_into_a_document() {
    let line = format!("{}0,\r\n", "\"é\",".repeat(300));
    let (json, _) = read(&format!("[\n{}0]", line.repeat(5)));
    for (index, item) in json.items().unwrap().iter().enumerate() {
        let found = item.diagnose(&rules::WRONG_TYPE, "");
        assert_eq!(
            (found.line(), found.column()),
            (Some(2 + index / 301), Some(1 + 4 * (index % 301)))
        );
    }
}

#[test]
fn store_text_is_escaped_and_abbreviated() {
    let (json, _) =
        read(&json!({"a/\u{1b}~": format!("\u{202e}{}", "é".repeat(5000))}).to_string());
    let error = json.get("a/\u{1b}~").unwrap().boolean().unwrap_err();
    let expected = format!(
        r#"key:1:14: at /a~1\u{{1b}}~0: expected true or false, found "\u{{202e}}{}..."#,
        "é".repeat(98)
    );
    assert_eq!(error.to_string(), expected);
}

#[test]
fn every_failure_is_kept_but_not_all_are_shown() {
    let items = Json::from(json!(vec!["x"; 25])).items().unwrap();
    let error = collect_all(items.iter().map(Json::boolean)).unwrap_err();
    assert_eq!(error.diagnostics().len(), 25);
    assert!(error.to_string().ends_with("at /19: expected true or false, found \"x\"\nand 5 more"));
}

#[test]
fn integers_are_exact() {
    assert_eq!(read("18446744073709551615").0.integer::<u64>().unwrap(), u64::MAX);
    for (text, code) in [
        ("256", "out-of-range"),
        ("-1", "out-of-range"),
        ("1.0", "wrong-type"),
        ("\"1\"", "wrong-type"),
    ] {
        assert_eq!(read(text).0.integer::<u8>().unwrap_err().diagnostics()[0].rule().code(), code);
    }
    for (text, expected, notes) in [
        ("12", Some(12), 0),
        ("12.00", Some(12), 1),
        ("\"12\"", Some(12), 1),
        ("12.5", None, 0),
        ("1.0e2", None, 0),
        ("NaN", None, 0),
    ] {
        let mut report = Report::default();
        assert_eq!(
            (read(text).0.lenient_integer::<u8>(&mut report).ok(), report.len()),
            (expected, notes),
            "{text}"
        );
    }
}

#[test]
fn extensions_have_three_spellings() {
    let bare = Extension::from_v3(&json!("crc32c").into()).unwrap();
    assert_eq!((bare.name(), bare.must_understand(), bare.settings().len()), ("crc32c", true, 0));

    let full = json!({"name": "gzip", "configuration": {"level": 1}, "must_understand": false});
    let v3 = Extension::from_v3(&full.into()).unwrap();
    let v2 = Extension::from_v2(&json!({"id": "gzip", "level": 1}).into()).unwrap();
    assert!(!v3.must_understand());
    for codec in [v3, v2] {
        assert_eq!(codec.settings(), [("level".to_owned(), json!(1).into())]);
        assert!(codec.setting("id").is_none());
        assert!(codec.only_settings(&["level"]).is_ok() && codec.only_settings(&[]).is_err());
    }

    let error = Extension::from_v3(&json!({"configuration": [], "level": 1}).into()).unwrap_err();
    let codes: Vec<_> = error.diagnostics().iter().map(|found| found.rule().code()).collect();
    assert_eq!(codes, ["missing-member", "wrong-type", "unknown-member"]);
}
