//! `zarrkit validate`

use std::fs;
use std::process::Stdio;

use insta::assert_snapshot;
use serde_json::{Value, json};
use tempfile::TempDir;
use zarrkit::Validator;

use crate::support::{command, store, zarrkit};

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (key, value) in files {
        let path = folder.path().join(key);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, value).unwrap();
    }
    folder
}

const GROUP: &str = r#"{"zarr_format": 2}"#;
const ARRAY: &str = r#"{
  "zarr_format": 2,
  "shape": [4, 4],
  "chunks": [2, 2],
  "dtype": "|u1",
  "fill_value": 0,
  "order": "C",
  "filters": null,
  "compressor": null
}"#;

fn troubled() -> TempDir {
    let bad = (ARRAY.replace("\"fill_value\": 0", "\"fill_value\": -9999"))
        .replace("\"compressor\": null", "\"compressor\": {\n    \"id\": \"squeeze\"\n  }");
    folder(&[
        (".zgroup", GROUP),
        (".zattrs", "{\r\n\t\"missing\": NaN\r\n}"),
        ("depth/.zarray", &bad),
        ("wind/.zarray", ARRAY),
        ("wind/0.0", "abc"),
        ("wind/0.1", ""),
        ("wind/1/0", "abcd"),
        ("wind/1.1", "abcd"),
    ])
}

#[test]
fn problems_are_shown_as_a_compiler_would() {
    assert_snapshot!(zarrkit!("validate", troubled().path(), "--data"));
}

#[test]
fn a_sound_store_gets_a_summary() {
    let run = zarrkit!("validate", store("v3/consolidated/zarr3-nested"), "--strict");
    assert_snapshot!(run, @"
    nodes: 3 arrays, 4 groups
    passed (strict): no problems
    ");
}

#[test]
fn a_deviation_fails_only_a_strict_run() {
    let zip = store("v2/zip/spec-top-folder");
    assert!(zarrkit!("validate", zip, "--data").success().contains("deviation[zip-top-folder]"));
    zarrkit!("validate", zip, "--strict").failure(1);
}

#[test]
fn a_node_is_checked_with_what_is_below_it() {
    let folder = troubled();
    fs::remove_dir_all(folder.path().join("wind/1")).unwrap();
    zarrkit!("validate", folder.path(), "--node", "wind").success();
    let run = zarrkit!("validate", folder.path(), "--node", "rain");
    assert!(run.status == 1 && run.to_string().contains("no array or group at /rain"), "{run}");
}

#[test]
fn a_long_line_is_windowed_and_control_characters_are_escaped() {
    let filler = "é".repeat(300_000);
    let attributes = format!(
        "\u{feff}{{\"a\": \"{filler}\", \"\u{202e}\u{9b}\\u001b[2J\": NaN, \"z\": \"{filler}\"}}"
    );
    let folder = folder(&[
        (".zgroup", GROUP),
        (".zattrs", &attributes),
        ("cut/.zgroup", "{\"zarr_format\":\n"),
        ("escape/.zgroup", "\u{1b}]0;title\u{7}"),
        ("long/.zgroup", &format!("[\"{filler}\"]")),
    ]);
    assert_snapshot!(zarrkit!("validate", folder.path()));
}

#[cfg(unix)]
#[test]
fn a_key_is_escaped_too() {
    let folder = folder(&[(".zarray", ARRAY), ("\u{1b}[31m", ""), ("\u{1b}[32m\n", "")]);
    let printed = zarrkit!("validate", folder.path(), "--data").success();
    assert!(printed.contains(r"\u{1b}[31m") && printed.contains(r"\u{1b}[32m\n"), "{printed}");
    assert!(!printed.contains('\u{1b}'));
}

#[test]
fn json_has_a_stable_form() {
    assert_snapshot!(zarrkit!("validate", troubled().path(), "--data", "--json"));
}

#[test]
fn json_is_what_the_library_gives() {
    let troubled = troubled();
    let others = ["v3/types/zarr3-int8", "v3/damaged/spec-zip-truncated"].map(store);
    for path in [troubled.path(), &others[0], &others[1]] {
        let run = zarrkit!("validate", path, "--data", "--json");
        let printed: Value = serde_json::from_slice(&run.stdout).unwrap();
        assert_eq!(printed, json!(Validator::new(path).data(true).run().unwrap()));
        assert_eq!(printed["summary"]["passed"], run.status == 0);
    }
}

#[test]
fn other_readers_are_answered_for() {
    let draft = store("draft/codecs/zarr2-gzip");
    let run = zarrkit!("validate", draft, "--for", "zarrita, TensorStore,", "--json");
    assert_eq!(run.status, 1, "{run}");
    let printed: Value = serde_json::from_slice(&run.stdout).unwrap();
    let findings = printed["findings"].as_array().unwrap().iter();
    let verdicts: Value =
        findings.map(|it| json!([it["reader"], it["code"], it["feature"]])).collect();
    let refusal = |reader| json!([reader, "reader-refuses", "format:draft"]);
    assert_eq!(verdicts, json!([refusal("zarrita"), refusal("tensorstore")]));

    zarrkit!("validate", draft, "--for", "zarr-python-2").success();
    assert!(zarrkit!("validate", draft, "--for", "excel").failure(2).contains("zarrita"));
}

#[test]
fn a_store_that_does_not_exist_is_an_error() {
    let absent = TempDir::new().unwrap().path().join("absent");
    assert!(zarrkit!("validate", absent).failure(1).contains("absent"));
}

#[test]
fn the_verdict_survives_a_closed_pipe() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let folder = troubled();
    let status = command().arg("validate").arg(folder.path()).stdout(Stdio::from(writer)).status();
    assert_eq!(status.unwrap().code(), Some(1));
}
