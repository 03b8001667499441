//! Writing from descriptions.

use std::path::Path;
use std::{env, fs, process};

use serde_json::{Value, json};
use zarr_conformance::protocol::{Create, DescribedKind, Message, Reply, Request, serve_messages};
use zarr_conformance::{Runner, Suite};

use crate::toy::rejected;
use crate::{PASS, parse, run, verdicts, zarr_conformance};

const PLAIN: &str = "v2/types/int16";

/// Writes v2 metadata, with all of an array's values in the file `0`, and reads that back.
/// A `mode` such as `order="F"` changes a member of the metadata.
pub(crate) fn toy_writer(mode: &str) {
    let answer = |message| match message {
        Message::Create(Create { format, .. }) if format != "v2" => {
            Reply::Unsupported { message: format }
        }
        Message::Create(Create { store, .. }) if mode == "reject" => {
            rejected(&format!("cannot write {}", store.display()), "other")
        }
        Message::Create(create) => {
            write(mode, &create);
            Reply::Ok(json!({}))
        }
        Message::Request { request: Request::Read { place, .. }, .. } => {
            let bytes = fs::read(place.store.join(place.node).join("0")).unwrap();
            Reply::Ok(json!({"shape": [3, 5], "hex": hex::encode(bytes)}))
        }
        Message::Request { request: Request::Describe(_), .. } => {
            Reply::Ok(json!({"attributes": {"_own": 1}, "children": ["_own", "a"]}))
        }
        Message::Request { .. } => Reply::Ok(
            json!({"name": "toy", "version": "1", "supports": ["create", "describe", "write"]}),
        ),
    };
    serve_messages(answer).unwrap();
}

fn write(mode: &str, create: &Create) {
    for node in create.nodes.iter().filter(|_| mode != "idle") {
        let folder = create.store.join(&node.node);
        fs::create_dir(&folder).unwrap();
        let DescribedKind::Array(array) = &node.kind else {
            fs::write(folder.join(".zgroup"), "{}").unwrap();
            continue;
        };
        let mut document =
            json!({"shape": array.shape, "chunks": array.chunks, "dtype": "<i2", "order": "C"});
        if let Some((member, value)) = mode.split_once('=') {
            document[member] = parse(value);
        }
        fs::write(folder.join(".zarray"), document.to_string()).unwrap();
        let mut bytes = array.parts[0].bytes.clone();
        if mode == "garble" {
            bytes[2] += 1;
        }
        fs::write(folder.join("0"), bytes).unwrap();
    }
}

pub(crate) fn toy_validator(status: &str, store: &Path) {
    assert!(store.join("a/.zarray").exists());
    let advice = json!({"code": "tidy", "class": "advice", "message": "untidy"});
    let fault = json!({"code": "no-fill", "class": "invalid", "message": "no fill value"});
    let findings = if status == "0" { vec![advice] } else { vec![advice, fault.clone(), fault] };
    println!("{}", json!({"findings": findings}));
    process::exit(status.parse().unwrap());
}

fn writer(mode: &str) -> Runner {
    Runner::new(env::current_exe().unwrap(), ["--writer", mode])
}

/// The kept result for one plain description.
fn result(runner: Runner, folder: &Path) -> Value {
    let report = runner.write(&Suite::descriptions().unwrap().filter(&[PLAIN]), folder).unwrap();
    parse(&report.to_results())["descriptions"][PLAIN].take()
}

pub(crate) fn written_stores_become_cases(cases: &Path) {
    let written = cases.with_file_name("written");
    for mode in ["garble", "honest"] {
        let options = ["types/int16", "--write", &format!("../written/{mode}"), "--results", "-"];
        let (status, text, _) = zarr_conformance(cases, &options, &["--writer", mode]);
        let expected = r#"{"name": "toy", "version": "1", "descriptions": {
"v2/types/int16": {"outcome": "written"},
"v3/types/int16": {"outcome": "unsupported", "detail": "v3"}
}}
"#;
        assert_eq!((status, &*text), (0, expected));
    }
    let report = run(writer("honest"), &written);
    assert_eq!(verdicts(&report), ["Failed wrong-value", PASS]);
    assert_eq!(report.outcomes()[0].case(), "garble/v2/types/int16");
    assert!(
        report.outcomes()[0]
            .detail()
            .starts_with("reading /a: element [0, 1] is -11, expected -12")
    );
}

pub(crate) fn settings_must_be_those_asked_for(cases: &Path) {
    let folder = cases.with_file_name("written");
    for (mode, detail) in [
        ("idle", "/: the group has no .zgroup"),
        ("shape=[5,3]", "/a: shape is [5,3], but [3,5] was asked for"),
        ("chunks=[3,5]", "/a: chunks is [3,5]"),
        (r#"dtype="<u2""#, r#"/a: data_type is "uint16""#),
        (r#"dtype=">i2""#, r#"/a: endian is "big""#),
        (r#"order="F""#, r#"/a: order is "F""#),
        (r#"dimension_separator="/""#, r#"/a: separator is "/""#),
        (r#"filters=[{"id":"zlib"}]"#, r#"/a: compressor is ["zlib"]"#),
    ] {
        let result = result(writer(mode), &folder);
        assert_eq!(
            (&result["outcome"], &result["fault"]),
            (&json!("failed"), &json!("wrong-layout"))
        );
        assert!(result["detail"].as_str().unwrap().starts_with(detail), "{result}");
    }
    let refused =
        json!({"outcome": "failed", "fault": "rejected", "detail": "cannot write /store"});
    assert_eq!(result(writer("reject"), &folder), refused);
    assert_eq!(result(writer("filters=[]"), &folder), json!({"outcome": "written"}));
}

pub(crate) fn the_validator_gives_the_verdict(cases: &Path) {
    let validate = |status: &str| {
        let validator =
            format!("'{}' --validator {status} {{store}}", env::current_exe().unwrap().display());
        let options = [PLAIN, "--write", status, "--validator", &validator, "--results", "-"];
        zarr_conformance(cases, &options, &["--writer", "honest"])
    };
    let verdict = |status| {
        let (status, text, _) = validate(status);
        (status, parse(&text)["descriptions"][PLAIN].take())
    };
    assert_eq!(verdict("0"), (0, json!({"outcome": "written", "valid": true, "rules": []})));
    let invalid = json!({"outcome": "written", "valid": false, "rules": ["no-fill"], "detail": "no fill value"});
    assert_eq!(verdict("1"), (1, invalid));
    assert_eq!(verdicts(&run(writer("honest"), &cases.join("1"))), [PASS]);
    let (status, _, error) = validate("2");
    assert!(status == 2 && error.contains("the validator gave no verdict"), "{error}");
}

pub(crate) fn nothing_is_overwritten(cases: &Path) {
    let error = |folder, toy: &[&str]| zarr_conformance(cases, &["--write", folder], toy).2;
    assert!(error("toys", &["--writer", "honest"]).contains("must be new or empty"));
    assert!(error("new", &["--adapter", "honest"]).contains(r#"does not have "create""#));
}
