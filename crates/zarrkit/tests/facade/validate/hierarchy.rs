//! Problems that only a whole hierarchy shows, and going on past each.

use std::ops::ControlFlow;

use zarrkit::json::Class;
use zarrkit::{ErrorKind, Location, Validator};

use super::{Unlistable, V2_ARRAY, V2_GROUP, V3_ARRAY, V3_GROUP, codes, memory, store};

fn found_in(keys: &[(&str, &str)]) -> Vec<String> {
    codes(&Validator::new(store(keys)).run().unwrap())
}

#[test]
fn a_bad_node_hides_neither_its_siblings_nor_its_children() {
    let bad_fill = V3_ARRAY.replace("\"fill_value\": 0", "\"fill_value\": 256");
    let found = found_in(&[
        ("zarr.json", "{"),
        ("a/zarr.json", "<html>"),
        ("a/0/zarr.json", &bad_fill),
        ("b/zarr.json", V3_ARRAY),
        ("c/zarr.json", &bad_fill),
    ]);
    let expected = [
        "json-syntax zarr.json",
        "json-syntax a/zarr.json",
        "fill-out-of-range a/0/zarr.json",
        "fill-out-of-range c/zarr.json",
    ];
    assert_eq!(found, expected);
}

#[test]
fn one_fault_in_a_node_does_not_hide_another() {
    let v3 = V3_ARRAY.replace("\"fill_value\": 0", "\"fill_value\": -1").replace(
        r#"{"name": "bytes"}"#,
        r#""bytes", {"name": "gzip", "configuration": {"level": 99}}, {"name": "squeeze"}"#,
    );
    let expected =
        ["fill-out-of-range", "extension-bare-name", "codec-setting-invalid", "codec-unknown"];
    assert_eq!(found_in(&[("zarr.json", &v3)]), expected.map(|code| format!("{code} zarr.json")));

    let v2 = (V2_ARRAY.replace("|u1", "u?").replace("\"filters\": null", "\"filters\": []"))
        .replace("\"compressor\": null", r#""compressor": {"id": "squeeze"}"#);
    let expected = [
        "dtype-type-string .zarray",
        "v2-empty-filters .zarray",
        "codec-unknown .zarray",
        "attributes .zattrs",
    ];
    assert_eq!(found_in(&[(".zarray", &v2), (".zattrs", "[]")]), expected);
}

#[test]
fn each_missing_parent_is_reported_once() {
    let found = found_in(&[
        (".zgroup", V2_GROUP),
        ("a/b/x/.zarray", V2_ARRAY),
        ("a/b/y/.zarray", V2_ARRAY),
    ]);
    assert_eq!(found, ["parent-missing a/.zgroup", "parent-missing a/b/.zgroup"]);
    assert_eq!(found_in(&[("x/zarr.json", V3_ARRAY)]), ["parent-missing zarr.json"]);
    assert_eq!(
        found_in(&[("zarr.json", V3_GROUP), ("x/.zarray", V2_ARRAY)]),
        ["parent-missing .zgroup"]
    );
}

#[test]
fn a_node_under_an_array_is_invalid_and_its_keys_are_not_strays() {
    let root = store(&[(".zarray", V2_ARRAY), ("0/.zarray", V2_ARRAY), ("0/0.0", "abcd")]);
    let validation = Validator::new(root).data(true).run().unwrap();
    assert_eq!(codes(&validation), ["node-in-array 0/.zarray"]);
    assert!(!validation.summary().passed());
}

#[test]
fn both_formats_are_checked_and_compared() {
    let mut keys = vec![
        ("zarr.json", V3_GROUP),
        (".zgroup", V2_GROUP),
        ("x/zarr.json", V3_ARRAY),
        ("x/.zarray", V2_ARRAY),
    ];
    let validation = Validator::new(store(&keys)).strict(true).run().unwrap();
    assert_eq!(codes(&validation), ["formats-side-by-side .zgroup"]);
    let summary = validation.summary();
    assert_eq!((summary.passed(), summary.arrays(), summary.groups()), (true, 1, 1));

    let longer = V2_ARRAY.replace("[4, 4]", "[6, 4]");
    keys.extend([("x/.zarray", longer.as_str()), ("x/.zattrs", "{")]);
    assert_eq!(found_in(&keys)[1..], ["formats-disagree x/.zarray", "json-syntax x/.zattrs"]);
    assert_eq!(
        found_in(&[(".zarray", V2_ARRAY), (".zgroup", V2_GROUP)]),
        ["node-array-and-group .zgroup"]
    );
}

#[test]
fn names_are_checked() {
    let names = ["", ".../", "Time/", "__x/", "time/", "é/"];
    let keys = names.map(|name| format!("{name}zarr.json"));
    let expected = [
        "node-name .../zarr.json",
        "node-name-reserved __x/zarr.json",
        "node-name-unportable time/zarr.json",
        "node-name-unportable é/zarr.json",
    ];
    assert_eq!(found_in(&keys.each_ref().map(|key| (key.as_str(), V3_GROUP))), expected);
}

#[test]
fn keys_that_have_lost_their_node_are_noticed() {
    let found = found_in(&[
        ("zarr.json", V3_GROUP),
        ("x/c/0/0", "abcd"),
        ("x/c/1/0", "abcd"),
        ("notes/todo.txt", ""),
    ]);
    assert_eq!(found, ["keys-without-node x/c/0/0"]);
    assert_eq!(found_in(&[("0.0", "abcd")]), ["keys-without-node 0.0", "node-missing -"]);
}

#[test]
fn nesting_without_end_is_refused() {
    let key = "a/".repeat(5000) + "zarr.json";
    let validation =
        Validator::new(store(&[("zarr.json", V3_GROUP), (&key, V3_GROUP)])).run().unwrap();
    assert_eq!(codes(&validation), [format!("not-checked {}", "a/".repeat(256))]);
}

fn zmetadata(entries: &[(&str, &str)]) -> String {
    let entries: Vec<_> = entries.iter().map(|(key, json)| format!("\"{key}\": {json}")).collect();
    format!(r#"{{"zarr_consolidated_format": 1, "metadata": {{{}}}}}"#, entries.join(", "))
}

#[test]
fn stale_v2_consolidated_metadata_is_noticed() {
    let longer = V2_ARRAY.replace("[4, 4]", "[6, 4]");
    let respelled =
        V2_ARRAY.replace("\"filters\": null", r#""filters": [], "dimension_separator": ".""#);
    let copy = zmetadata(&[
        (".zgroup", V2_GROUP),
        (".zattrs", r#"{"title": "old"}"#),
        ("gone/.zarray", V2_ARRAY),
        ("grown/.zarray", V2_ARRAY),
        ("same/.zarray", &respelled),
        ("same/.zattrs", r#"{"scale": 1000.0}"#),
    ]);
    let root = store(&[
        (".zgroup", V2_GROUP),
        (".zattrs", r#"{"title": "new"}"#),
        (".zmetadata", &copy),
        ("grown/.zarray", &longer),
        ("new/.zgroup", V2_GROUP),
        ("same/.zarray", V2_ARRAY),
        ("same/.zattrs", r#"{"scale": 1e3}"#),
    ]);
    let places = |location: Location| -> Vec<String> {
        let validation = Validator::new(location).run().unwrap();
        let found = validation.findings().iter().map(|it| (it.node().unwrap(), it.diagnostic()));
        found
            .map(|(node, it)| {
                format!("{} {node} {}", it.rule().code(), it.pointer().unwrap_or("-"))
            })
            .collect()
    };
    let expected = [
        "consolidated-node-changed / /metadata/.zattrs/title",
        "consolidated-node-extra /gone /metadata/gone~1.zarray",
        "consolidated-node-changed /grown /metadata/grown~1.zarray/shape",
        "consolidated-node-missing /new -",
    ];
    assert_eq!(places(root.clone()), expected);
    assert_eq!(places(root.at("grown")), expected[2..3]);
}

#[test]
fn stale_v3_consolidated_metadata_is_noticed() {
    let group = format!(
        r#"{{"zarr_format": 3, "node_type": "group", "consolidated_metadata": {{"kind": "inline",
        "must_understand": false, "metadata": {{"a": {V3_GROUP}, "a/x": {V3_ARRAY}, "gone": {V3_GROUP}}}}}}}"#
    );
    let changed = V3_ARRAY.replace("\"fill_value\": 0", "\"fill_value\": 1");
    let found = found_in(&[
        ("zarr.json", &group),
        ("a/zarr.json", V3_GROUP),
        ("a/x/zarr.json", &changed),
        ("a/y/zarr.json", V3_ARRAY),
    ]);
    assert_eq!(
        found,
        ["changed", "missing", "extra"].map(|it| format!("consolidated-node-{it} zarr.json"))
    );
}

#[test]
fn a_store_that_cannot_list_is_checked_through_its_consolidated_metadata() {
    let copy = zmetadata(&[(".zgroup", V2_GROUP), ("x/.zarray", V2_ARRAY)]);
    let keys =
        [(".zgroup", V2_GROUP), (".zmetadata", &copy), ("x/.zarray", V2_ARRAY), ("x/1.0", "abc")];
    let validation =
        Validator::new(Location::new(Unlistable(memory(&keys)))).data(true).run().unwrap();
    assert_eq!(codes(&validation), ["store-unlistable -", "chunk-damaged x/1.0"]);
}

#[test]
fn a_group_of_which_no_array_can_be_seen_fails() {
    let keys = [("zarr.json", V3_GROUP), ("x/zarr.json", "{")];
    let validation = Validator::new(Location::new(Unlistable(memory(&keys)))).run().unwrap();
    assert_eq!(codes(&validation), ["store-unlistable -", "no-array-found -"]);
    assert!(!validation.summary().passed());
    assert!(found_in(&keys[..1]).is_empty());
}

#[test]
fn an_unfinished_copy_fails_wherever_it_is() {
    for journal in [".zarrkit-copy.json", "x/.zarrkit-copy.json", "new/.zarrkit-copy.json"] {
        let keys = [("zarr.json", V3_GROUP), ("x/zarr.json", V3_ARRAY), (journal, "{}")];
        let validation = Validator::new(store(&keys)).data(true).run().unwrap();
        assert_eq!(codes(&validation), [format!("copy-unfinished {journal}")]);
        assert!(!validation.summary().passed());
    }
    let keys = [("zarr.json", V3_ARRAY), (".zarrkit-copy.json", "{}")];
    let on_the_web = Validator::new(Location::new(Unlistable(memory(&keys)))).run().unwrap();
    assert_eq!(codes(&on_the_web), ["copy-unfinished .zarrkit-copy.json"]);
}

#[test]
fn a_finding_cites_the_specification_of_its_own_format() {
    for (key, array, clause) in [
        (".zarray", V2_ARRAY, "v2.array.fill-value"),
        ("zarr.json", V3_ARRAY, "v3.array.fill-value"),
    ] {
        let array = array.replace("\"fill_value\": 0", "\"fill_value\": 256");
        let validation = Validator::new(store(&[(key, &array)])).run().unwrap();
        let finding = &validation.findings()[0];
        assert_eq!(finding.clause(), Some(clause));
        assert!(finding.link().unwrap().contains(&format!("/docs/{}/", &clause[..2])));
        assert_eq!(validation.summary().count(Class::Invalid), 1);
    }
}

#[test]
fn the_caller_can_cancel() {
    let stopped = Validator::new(store(&[("zarr.json", "{")])).stream(|_| ControlFlow::Break(()));
    assert_eq!(stopped.unwrap_err().kind(), ErrorKind::Cancelled);
}
