use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use zarr_json::{Json, Limits, Report};

use crate::{read, refusal};

#[test]
fn numbers_keep_their_text() {
    let texts =
        ["1.10", "-0", "1E400", "123456789012345678901234567890123456789012", "NaN", "-Infinity"];
    let (json, codes) = read(&format!("[ {} ]", texts.join(" , ")));
    let items = json.items().unwrap();
    assert_eq!(items.iter().map(|item| item.as_number().unwrap()).collect::<Vec<_>>(), texts);
    assert_eq!(codes, ["json-bare-non-finite"]);
    assert_eq!(items[4].to_value(), "NaN");
}

#[test]
fn a_byte_order_mark_is_skipped_and_kept() {
    let text = "\u{feff}{\"é\": 1}\r\n";
    let (json, codes) = read(text);
    assert_eq!((json.to_value(), codes), (json!({"é": 1}), vec!["json-byte-order-mark"]));
    assert_eq!(json.stored_text(), text);
}

#[test]
fn only_lone_surrogates_are_replaced() {
    for (text, expected, deviates) in [
        (r#""\ud83d\ude00""#, "😀", false),
        (r#""\\ud83d""#, r"\ud83d", false),
        (r#""a\uD83Db""#, "a\u{fffd}b", true),
        (r#""\ude00\ud83d""#, "\u{fffd}\u{fffd}", true),
        (r#""\ud83d\ud83d\ude00""#, "\u{fffd}😀", true),
        (r#""\\\udc80é""#, "\\\u{fffd}é", true),
    ] {
        let (json, codes) = read(text);
        assert_eq!((json.as_str(), json.text()), (Some(expected), text));
        assert_eq!(codes == ["json-lone-surrogate"], deviates, "{text}");
    }
}

#[test]
fn the_last_duplicate_wins_and_a_conflict_can_be_refused() {
    let (json, codes) =
        read(r#"{"same": {"a": [1], "\u0061": [ 1 ]}, "differs": {"b": 1, "b": 2}, "z": 0}"#);
    assert_eq!(codes, ["json-duplicate-member"]);
    assert_eq!(json.to_value(), json!({"same": {"a": [1]}, "differs": {"b": 2}, "z": 0}));
    assert!(json.get("same").unwrap().unambiguous().is_ok());
    assert!(json.get("z").unwrap().unambiguous().is_ok());
    assert_eq!(json.unambiguous().unwrap_err().diagnostics()[0].pointer(), Some("/differs/b"));
}

#[test]
fn syntax_errors_give_line_column_and_cause() {
    for (text, line, column, cause) in [
        (&b"{\n \"a\": 1,\n}"[..], 3, 1, "trailing comma"),
        (b"{\r\n \"a\" 1}", 2, 6, "expected `:`"),
        (b"{\r'a': 1}", 2, 1, "key must be a string"),
        ("[\"é\", True]".as_bytes(), 1, 7, "True]"),
        (b"{\"a\": [1,", 1, 10, "cut short"),
        (b"<!DOCTYPE html>", 1, 1, "<!DOCTYPE html>"),
        (b"{} {}", 1, 4, "trailing characters"),
        (b" \n", 1, 1, "empty"),
        (b"{\n\"caf\xe9\": 1}", 2, 5, "not UTF-8"),
        (b"\xff\xfe{\0}\0", 1, 1, "not UTF-8"),
    ] {
        let message = refusal(text, Limits::default()).to_string();
        assert!(message.starts_with(&format!("key:{line}:{column}: ")), "{message}");
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn limits_are_exact_and_named() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert!(read(&nested(128)).0.is_array());
    let defaults = Limits::default();
    assert!(
        refusal(nested(129).as_bytes(), defaults).message().contains("json_depth limit of 128")
    );
    let deepest = defaults.with_json_depth(usize::MAX);
    assert!(refusal(nested(100_000).as_bytes(), deepest).message().contains("limit of 512"));
    assert!(
        Json::parse("", b"[10]", &defaults.with_metadata_bytes(4), &mut Report::default()).is_ok()
    );
    let message = refusal(b"[10]", defaults.with_metadata_bytes(3)).to_string();
    assert_eq!(message, "key: the document has 4 bytes, past the metadata_bytes limit of 3");
}

#[test]
fn a_number_that_is_too_long_is_past_a_limit_and_not_invalid() {
    for end in ["", ".5", "e-4000"] {
        let number = |digits| "1".repeat(digits) + end;
        assert_eq!(read(&number(4300)).0.as_number(), Some(&*number(4300)));
        let fault = refusal(number(4301).as_bytes(), Limits::default());
        assert_eq!(fault.rule().code(), "limit-exceeded");
        assert!(fault.message().contains("4300 digits"));
    }
}

fn values() -> impl Strategy<Value = Value> {
    let text = || prop::collection::vec(any::<char>(), 0..5).prop_map(String::from_iter);
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        text().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 32, 5, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
            prop::collection::vec((text(), inner), 0..5).prop_map(Value::from_iter),
        ]
    })
}

/// Every value's pointer and text agree with serde_json.
fn check_places(json: &Json, root: &Value) {
    let expected = root.pointer(&json.pointer()).unwrap();
    assert_eq!(&serde_json::from_str::<Value>(json.text()).unwrap(), expected);
    let members = json.as_members().into_iter().flatten().map(|(name, _)| json.get(&name).unwrap());
    members
        .chain(json.as_items().into_iter().flatten())
        .for_each(|child| check_places(&child, root));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn reading_and_rendering_agree_with_serde_json(value in values()) {
        let (json, codes) = read(&format!("{value:#}"));
        prop_assert!(codes.is_empty());
        prop_assert_eq!(&json.to_value(), &value);
        prop_assert_eq!(&json.deserialize::<Value>().unwrap(), &value);
        check_places(&json, &value);
        check_places(&json.to_document(""), &value);
        check_places(&json.to_conforming(), &value);
    }

    #[test]
    fn damaged_text_is_clean_only_if_serde_json_takes_it(value in values(), at: usize, byte: u8) {
        let mut bytes = value.to_string().into_bytes();
        let at = at % bytes.len();
        bytes[at] = byte;
        let theirs = serde_json::from_slice::<serde::de::IgnoredAny>(&bytes);
        let mut report = Report::default();
        match Json::parse("key", &bytes, &Limits::default(), &mut report) {
            Ok(_) => prop_assert!(theirs.is_ok() || !report.is_empty()),
            Err(error) => {
                prop_assert!(theirs.is_err() || str::from_utf8(&bytes).is_err());
                prop_assert!(!error.to_string().contains(char::is_control));
            }
        }
    }
}
