//! `tree` and `info`.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::{folder_of, store, zarrkit};

const GROUP: &str = r#"{"zarr_format": 2}"#;

fn array(shape: &str, chunks: &str, compressor: &str) -> String {
    format!(
        r#"{{"zarr_format": 2, "shape": {shape}, "chunks": {chunks}, "dtype": "|u1", "order": "C",
            "fill_value": 0, "filters": null, "compressor": {compressor}}}"#
    )
}

#[test]
fn tree_in_each_format() {
    assert_snapshot!(zarrkit!("tree", store("v2/hierarchy/zarr2-nested"), "--storage"));
    assert_snapshot!(zarrkit!("tree", store("v3/zip/zarr3-hierarchy"), "--depth=1"));
    assert_snapshot!(zarrkit!("tree", store("draft/hierarchy/zarr2-implicit-group")));
}

#[test]
fn info_as_text() {
    assert_snapshot!(zarrkit!("info", store("v2/hierarchy/zarr2-nested"), "--node=model"));
    assert_snapshot!(zarrkit!("info", store("v3/sharding/zarr3-inner-gzip"), "--list-chunks"));
}

#[test]
fn info_as_json() {
    let wind = ["--node=model/run-1", "--json", "--list-chunks"];
    assert_snapshot!(zarrkit!(
        "info",
        store("v2/hierarchy/zarr2-nested"),
        wind[0],
        wind[1],
        wind[2]
    ));
    assert_snapshot!(zarrkit!("tree", store("v3/sharding/zarr3-inner-gzip"), "--json"));
}

#[test]
fn bad_nodes_hide_no_others() {
    let (sound, unknown) =
        (array("[4]", "[2]", "null"), array("[4]", "[2]", r#"{"id": "squeeze"}"#));
    let store = folder_of(&[
        (".zgroup", GROUP),
        (".zattrs", "{"),
        ("a/.zarray", "<html>"),
        ("b/.zarray", &unknown),
        ("b/1", "abc"),
        ("c/.zgroup", ""),
        ("c/d/.zarray", &sound),
        ("e/.zarray", &array("[4]", "[2, 2]", "null")),
        ("f/.zarray", &sound),
    ]);
    assert_snapshot!(zarrkit!("tree", store.path(), "--storage"));

    let run = zarrkit!("info", store.path(), "--json");
    let nodes = serde_json::from_slice::<Value>(&run.stdout).unwrap()["nodes"].take();
    let summary = |node: &Value| json!([node["path"], node["shape"], node["error"].is_string()]);
    assert_eq!(
        nodes.as_array().unwrap().iter().map(summary).collect::<Value>(),
        json!([
            ["", null, true],
            ["a", null, true],
            ["b", [4], true],
            ["c", null, true],
            ["c/d", [4], false],
            ["e", null, true],
            ["f", [4], false]
        ])
    );
    run.failure(1);
}

#[test]
fn a_sparse_array_is_listed_and_not_probed() {
    let array = array("[1000000, 1000000]", "[1, 1]", "null");
    let files = [(".zarray", &*array), ("999999.7", "x"), ("1000000.0", "x"), ("notes", "x")];
    let store = folder_of(&files);
    let info = zarrkit!("info", store.path(), "--list-chunks", "--json").success();
    assert_eq!(
        serde_json::from_str::<Value>(&info).unwrap()["nodes"][0]["storage"],
        json!({"total_chunks": 1_000_000_000_000_u64, "stored_chunks": 1, "stored_bytes": 1,
            "decoded_bytes": 1, "compression_ratio": 1.0, "chunks": [{"index": [999_999, 7], "bytes": 1}]})
    );
}

#[test]
fn attributes_stay_text_and_json_stays_strict() {
    let attributes =
        r#"{"\u001b[2J": "\u009b2J\u202e", "n": NaN, "big": 123456789012345678901234}"#;
    let store = folder_of(&[(".zgroup", GROUP), (".zattrs", attributes)]);
    let [text, json] =
        ["--storage", "--json"].map(|flag| zarrkit!("info", store.path(), flag).success());
    for output in [&text, &json] {
        assert!(output.is_ascii() && !output.contains('\x1b'), "{output}");
        assert!(output.contains("123456789012345678901234"), "{output}");
    }
    let attributes = &serde_json::from_str::<Value>(&json).unwrap()["nodes"][0]["attributes"];
    assert_eq!(
        (&attributes["\x1b[2J"], &attributes["n"]),
        (&json!("\u{9b}2J\u{202e}"), &json!("NaN"))
    );
}
