//! The runner must catch every kind of faulty adapter. This program is also those adapters.

mod commands;
mod limits;
mod toy;
mod web;
mod writers;

use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use libtest_mimic::{Arguments, Trial};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tempfile::TempDir;
use zarr_conformance::{KnownFailures, Report, Runner, Suite};

const PASS: &str = "Passed";

/// An adapter, whether the run is strict, and what becomes of the cases `damaged`, `deviating` and `valid`.
const VERDICTS: &[(&str, bool, [&str; 3])] = &[
    ("honest", true, [PASS; 3]),
    ("peek", true, [PASS; 3]),
    ("accept", false, ["Failed accepted", "Failed wrong-value", "Failed wrong-value"]),
    ("reject", false, [PASS, "Unsupported rejected", "Failed rejected"]),
    ("reject", true, ["Failed wrong-reason", "Failed rejected", "Failed rejected"]),
    ("shrug", false, ["Unsupported unsupported"; 3]),
    ("shrug", true, ["Failed unsupported"; 3]),
    ("flip", false, [PASS, "Failed wrong-value", "Failed wrong-value"]),
    ("crash", false, ["Failed crashed", PASS, PASS]),
    ("babble", false, ["Failed crashed"; 3]),
    ("misselect", false, [PASS, "Failed wrong-value", "Failed wrong-value"]),
    ("mistype", false, [PASS, "Failed wrong-metadata", "Failed wrong-metadata"]),
    ("miscode", false, [PASS; 3]),
    ("miscode", true, ["Failed wrong-reason", PASS, PASS]),
    ("overlook", true, [PASS, "Failed wrong-reason", PASS]),
    ("suspect", true, [PASS, "Failed wrong-reason", "Failed wrong-reason"]),
    ("forget", false, [PASS, "Failed wrong-value", "Failed wrong-value"]),
    ("wrap", false, [PASS, "Failed accepted", "Failed accepted"]),
    ("litter", true, [PASS, "Failed wrong-layout", "Failed wrong-layout"]),
    ("rechunk", true, [PASS, PASS, "Failed wrong-layout"]),
];

macro_rules! named {
    ($($test:expr),* $(,)?) => { [$((stringify!($test), $test as fn(&Path))),*] };
}

fn main() {
    let arguments: Vec<_> = env::args().collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [_, "--adapter", "typed"] => return toy::run_typed(),
        [_, "--adapter", "fetch"] => return web::toy_reader(),
        [_, "--adapter", mode] => return toy::run(mode),
        [_, "--writer", mode] => return writers::toy_writer(mode),
        [_, "--validator", mode, store] => return writers::toy_validator(mode, store.as_ref()),
        [_, "--command", mode, ref rest @ ..] => return commands::toy_command(mode, rest),
        [_, "--unruly", mode, folder, ..] => return limits::unruly(mode, folder.as_ref()),
        _ => {}
    }
    let verdicts = VERDICTS.iter().map(|&(mode, strict, expected)| {
        trial(format!("{mode}{}", if strict { "_strictly" } else { "" }), move |cases| {
            let report = run(runner(mode).strict(strict), cases);
            assert_eq!(verdicts(&report), expected, "{report}");
            assert_eq!(report.is_success(), expected == [PASS; 3]);
        })
    });
    let others = named![
        a_hang_fails_even_if_known,
        a_changed_golden_byte_fails,
        a_changed_answer_fails,
        known_failures_must_fail,
        nothing_to_judge_is_an_error,
        too_few_passes_fail,
        limits_bind_only_strictly,
        rewrites_must_read_as_well_as_originals,
        the_command_reports_in_every_form,
        the_command_keeps_results,
        the_command_carries_the_suite,
        missing_chunks_without_a_fill_value_are_open,
        a_whole_name_chooses_one_case,
        wrong_values_are_kept_as_numbers,
        hints_do_not_give_a_refusal_away,
        a_saved_list_and_exclusions_make_a_gate,
        a_list_from_windows_is_the_same_list,
        a_filter_may_be_a_completed_path,
        a_report_that_would_be_lost_is_refused,
        commands::every_form_is_read,
        commands::statuses_tell_refusals_from_crashes,
        commands::a_group_is_not_refused_by_accident,
        commands::a_mistaken_command_is_an_error,
        limits::endless_output_is_cut_off,
        limits::a_long_error_keeps_its_end,
        limits::no_child_outlives_its_command,
        limits::no_child_or_file_outlives_a_killed_runner,
        limits::a_run_without_any_answer_stops,
        web::adapters_get_urls,
        web::a_case_that_needs_a_listing_is_skipped,
        web::ranges_are_honoured_or_ignored,
        web::only_stores_are_served,
        writers::written_stores_become_cases,
        writers::settings_must_be_those_asked_for,
        writers::the_validator_gives_the_verdict,
        writers::nothing_is_overwritten,
    ];
    let trials = verdicts.chain(others.map(|(name, test)| trial(name.into(), test))).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn trial(name: String, test: impl FnOnce(&Path) + Send + 'static) -> Trial {
    Trial::test(name, || {
        let folder = TempDir::new()?;
        let cases = folder.path().join("conformance/stores");
        write_cases(&cases);
        test(&cases);
        Ok(())
    })
}

fn write_cases(cases: &Path) {
    let hash = |bytes: &[u8]| hex::encode(Sha256::digest(bytes));
    let values = [1, 2, 3, 4, 5, 6];
    let arrays = json!({"": {
        "shape": [2, 3], "data_type": "uint8", "element_size": 1, "attributes": {"scale": 1},
        "hex": "010203040506", "sha256": hash(&values), "unwritable": ["ff"],
        "selections": [{"points": [[1, 2], [0, 1]], "shape": [2], "sha256": hash(&[6, 2])}],
    }});
    write_case(cases, "valid", &values, json!({"arrays": arrays}));
    write_case(
        cases,
        "deviating",
        &values,
        json!({"arrays": arrays, "deviates": "An odd key.", "rule": "odd-key"}),
    );
    fs::write(cases.join("toys/deviating/store/odd"), "").unwrap();
    write_case(
        cases,
        "damaged",
        &[1],
        json!({"refuse": "short", "node": "", "fault": "chunk", "rule": "chunk-size"}),
    );
}

fn write_case(cases: &Path, name: &str, chunk: &[u8], mut case: Value) {
    let folder = cases.join("toys").join(name);
    case["about"] = json!("A toy.");
    case["features"] = json!(["format:v2", format!("length:{}", chunk.len())]);
    fs::create_dir_all(folder.join("store")).unwrap();
    fs::write(folder.join("store/0"), chunk).unwrap();
    fs::write(
        folder.join("store/.zarray"),
        r#"{"chunks": [2, 3], "shape": [2, 3], "dtype": "|u1"}"#,
    )
    .unwrap();
    fs::write(folder.join("case.json"), case.to_string()).unwrap();
}

fn runner(mode: &str) -> Runner {
    Runner::new(env::current_exe().unwrap(), ["--adapter", mode])
}

fn run(runner: Runner, cases: &Path) -> Report {
    runner.run(&Suite::load(cases).unwrap()).unwrap()
}

fn verdicts(report: &Report) -> Vec<String> {
    let verdicts = report.outcomes().iter().map(|outcome| match outcome.fault() {
        Some(fault) => format!("{:?} {fault}", outcome.status()),
        None => format!("{:?}", outcome.status()),
    });
    verdicts.collect()
}

fn known(cases: &Path, text: &str) -> KnownFailures {
    fs::write(cases.join("known.txt"), text).unwrap();
    KnownFailures::load(cases.join("known.txt")).unwrap()
}

fn a_hang_fails_even_if_known(cases: &Path) {
    let hanging = runner("hang")
        .timeout(Duration::from_millis(50))
        .known_failures(known(cases, "toys/valid"));
    assert_eq!(verdicts(&run(hanging, cases)), ["Failed timed-out"; 3]);
}

fn a_changed_golden_byte_fails(cases: &Path) {
    fs::write(cases.join("toys/valid/store/0"), [1, 2, 3, 4, 9, 6]).unwrap();
    let report = run(runner("honest"), cases);
    assert!(!report.is_success());
    assert_eq!(
        report.outcomes()[2].detail(),
        "reading /: element [1, 1] is 9, expected 5 (1 of 6 elements differs)"
    );
}

fn a_changed_answer_fails(cases: &Path) {
    let path = cases.join("toys/valid/case.json");
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("010203040506", "010203040406"))
        .unwrap();
    assert_eq!(verdicts(&run(runner("flip"), cases))[2], "Failed broken-case");
}

fn known_failures_must_fail(cases: &Path) {
    let list =
        known(cases, "\u{feff}toys/valid # a flipped bit\r\n\r\n# More.\r\n toys/deviating\r\n");
    let report = run(runner("flip").known_failures(list.clone()), cases);
    assert_eq!(verdicts(&report), [PASS, "Known wrong-value", "Known wrong-value"]);
    assert!(report.is_success());
    assert_eq!(
        verdicts(&run(runner("honest").known_failures(list), cases))[2],
        "Failed no-longer-fails"
    );
    assert_eq!(
        verdicts(&run(runner("crash").known_failures(known(cases, "toys/damaged")), cases))[0],
        "Failed crashed"
    );
}

fn nothing_to_judge_is_an_error(cases: &Path) {
    let suite = Suite::load(cases).unwrap();
    let error = |runner: Runner, suite: &Suite| runner.run(suite).unwrap_err().to_string();
    assert!(error(runner("honest"), &suite.clone().filter(&["nothing"])).contains("no cases"));
    assert!(error(runner("honest"), &suite.clone().filter(&["toys", "tpyo"])).contains("tpyo"));
    assert!(error(runner("mute"), &suite).contains("ended without an answer (exit"));
    assert!(
        error(runner("honest").known_failures(known(cases, "toys/gone")), &suite)
            .contains("toys/gone")
    );
    write_case(cases, "vacuous", &[], json!({"arrays": {}}));
    assert!(Suite::load(cases).unwrap_err().to_string().contains("vacuous"));
}

fn too_few_passes_fail(cases: &Path) {
    assert!(run(runner("honest").minimum(3), cases).is_success());
    assert!(!run(runner("honest").minimum(4), cases).is_success());
    let report = runner("shrug").run(&Suite::load(cases).unwrap().filter(&["length:6"])).unwrap();
    assert_eq!(verdicts(&report), ["Unsupported unsupported"; 2]);
    assert!(!report.is_success());
}

fn limits_bind_only_strictly(cases: &Path) {
    write_case(cases, "big", &[0; 6], json!({"refuse": "limit", "node": "", "fault": "limit"}));
    assert_eq!(verdicts(&run(runner("honest"), cases))[0], "Skipped");
    assert_eq!(verdicts(&run(runner("honest").strict(true), cases))[0], "Failed accepted");
}

fn rewrites_must_read_as_well_as_originals(cases: &Path) {
    let kept = cases.with_file_name("kept");
    assert!(run(runner("honest").keep_rewrites(&kept), cases).is_success());
    let reread = |mode| verdicts(&run(runner(mode).read_rewrites(&kept), cases));
    assert_eq!(reread("honest"), [PASS; 2]);
    assert_eq!(reread("flip"), ["Unsupported wrong-value"; 2]);
    fs::write(kept.join("toys/valid/0"), [0; 6]).unwrap();
    fs::remove_dir_all(kept.join("toys/deviating")).unwrap();
    assert_eq!(reread("honest"), ["Failed broken-case", "Failed wrong-value"]);
}

fn missing_chunks_without_a_fill_value_are_open(cases: &Path) {
    let sha256 = hex::encode(Sha256::digest([1, 2, 3, 0, 0, 0]));
    let array =
        json!({"shape": [2, 3], "element_size": 1, "hex": "010203000000", "sha256": sha256});
    let features = ["format:v2", "fill:null", "chunks:missing"];
    let case = json!({"about": "A toy.", "features": features, "arrays": {"": array}});
    fs::write(cases.join("toys/valid/case.json"), case.to_string()).unwrap();
    assert_eq!(verdicts(&run(runner("honest"), cases))[2], PASS);
    assert_eq!(verdicts(&run(runner("honest").strict(true), cases))[2], "Failed wrong-value");
}

fn a_whole_name_chooses_one_case(cases: &Path) {
    write_case(cases, "valid-not", &[], json!({"refuse": "short", "node": "", "fault": "chunk"}));
    let chosen = |word| {
        let suite = Suite::load(cases).unwrap().filter(&[word]);
        runner("honest").run(&suite).unwrap().outcomes().len()
    };
    assert_eq!((chosen("toys/valid"), chosen("valid")), (1, 2));
}

fn wrong_values_are_kept_as_numbers(cases: &Path) {
    let difference = |mode| {
        let report = run(runner(mode), cases);
        let [kept, full] = [report.to_results(), report.to_json()].map(|text| parse(&text));
        assert_eq!(kept["cases"]["toys/valid"]["difference"], full["cases"][2]["difference"]);
        full["cases"][2]["difference"].clone()
    };
    let selected = json!({
        "node": "", "data_type": "uint8", "selection": {"points": [[1, 2], [0, 1]]}, "index": [0],
        "array_index": [1, 2], "expected": "6", "found": "1", "differing": 2, "elements": 2,
    });
    assert_eq!(difference("misselect"), selected);
    let shapes =
        json!({"node": "", "data_type": "uint8", "expected_shape": [2, 3], "found_shape": []});
    assert_eq!(difference("accept"), shapes);
    assert_eq!(difference("forget")["rewritten"], true);
}

fn hints_do_not_give_a_refusal_away(cases: &Path) {
    let refusal = json!({"refuse": "short", "node": "", "fault": "metadata"});
    for (name, document) in
        [("wide", r#"{"shape": [7], "dtype": ">c8", "a": NaN}"#), ("worse", "{")]
    {
        write_case(cases, name, &[], refusal.clone());
        fs::write(cases.join("toys").join(name).join("store/.zarray"), document).unwrap();
    }
    let report = run(runner("typed"), cases);
    let hints: Vec<_> = report
        .outcomes()
        .iter()
        .map(|outcome| parse(outcome.detail().trim_start_matches("reading /: ")))
        .collect();
    let array = |data_type, size, shape: &[u64]| json!({"kind": "array", "data_type": data_type, "element_size": size, "shape": shape});
    assert_eq!(hints[..3], [(); 3].map(|()| array("uint8", 1, &[2, 3])));
    assert_eq!(hints[3..], [array("complex64", 8, &[7]), array("uint8", 1, &[1])]);
}

fn a_saved_list_and_exclusions_make_a_gate(cases: &Path) {
    let (status, text, advice) =
        zarr_conformance(cases, &["--save-known-failures", "a list"], &["--adapter", "flip"]);
    assert!(status == 1 && advice.contains(r#"With --known-failures "a list","#), "{advice}");
    assert!(
        text.contains("0 of 1    valid stores read") && text.contains("2 wrong-value"),
        "{text}"
    );
    assert_eq!(command(cases, &["--known-failures", "a list"], "flip").0, 0);
    assert_eq!(command(cases, &["--known-failures", "a list"], "honest").0, 1);
    let excluding = |word| command(cases, &["--exclude", word], "crash").0;
    assert_eq!(["damaged", "valid", "tpyo"].map(excluding), [0, 1, 2]);
}

fn a_list_from_windows_is_the_same_list(cases: &Path) {
    let text = "\u{feff}toys\\valid  # größe\r\n\r\ntoys/deviating/\r\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let code_page = b"toys/valid # gr\xf6\xdfe\r\ntoys/deviating".to_vec();
    for list in [text.into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), code_page] {
        fs::write(cases.join("a list"), &list).unwrap();
        assert_eq!(command(cases, &["--known-failures", "a list"], "flip").0, 0, "{list:?}");
    }
}

fn a_filter_may_be_a_completed_path(cases: &Path) {
    for word in ["toys/valid/", ".\\toys\\valid\\", "toys\\val"] {
        let stores = Suite::load(cases).unwrap().filter(&[word]).stores().unwrap();
        assert_eq!(stores, ["toys/valid/store"], "{word}");
    }
    let error = Suite::load(cases.join("toys/valid")).unwrap_err().to_string();
    assert!(error.contains("valid: there are no cases"), "{error}");
}

fn a_report_that_would_be_lost_is_refused(cases: &Path) {
    for (options, problem) in [
        (["--json=-", "--junit=-"], "-: two reports"),
        (["--json=report", "--results=report"], "report: two reports"),
        (["--json=report", "--junit=toys"], "toys: a report needs the name of a file"),
    ] {
        let (status, _, error) = zarr_conformance(cases, &options, &["--adapter", "honest"]);
        assert!(status == 2 && error.contains(problem), "{error}");
        assert!(!cases.join("report").exists());
    }
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|error| panic!("{error}: {text}"))
}

/// The exit status, output and error output of the command, with this program as what it runs.
fn zarr_conformance(folder: &Path, options: &[&str], toy: &[&str]) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_zarr-conformance"));
    command.current_dir(folder).args(options).arg("--").arg(env::current_exe().unwrap());
    let output = command.args(toy).output().unwrap();
    let [printed, errors] =
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    (output.status.code().unwrap(), printed, errors)
}

/// The exit status and output of the command, with a toy adapter.
fn command(folder: &Path, options: &[&str], mode: &str) -> (i32, String) {
    let (status, printed, _) = zarr_conformance(folder, options, &["--adapter", mode]);
    (status, printed)
}

fn the_command_keeps_results(cases: &Path) {
    let expected = r#"{"name": "toy", "version": "1", "cases": {
"toys/damaged": {"outcome": "passed"},
"toys/deviating": {"outcome": "rejected", "detail": "reading /: cannot read /store"},
"toys/valid": {"outcome": "rejected", "detail": "reading /: cannot read /store"}
}}
"#;
    let measure = |mode| command(cases, &["--allow-failures", "--results", "-"], mode);
    assert_eq!(measure("blame"), (0, expected.into()));
    assert_eq!(measure("accept").0, 1, "an adapter that passes nothing is broken");
    assert!(command(cases, &["--verbose"], "blame").1.contains("NOTE toys/deviating [rejected]"));
}

fn the_command_carries_the_suite(_: &Path) {
    let elsewhere = TempDir::new().unwrap();
    let (status, text) = command(elsewhere.path(), &["v2/types/zarrjs-int32"], "reject");
    assert!(status == 1 && text.contains("FAIL v2/types/zarrjs-int32 [rejected]"), "{text}");

    let unpack = || {
        let mut command = Command::new(env!("CARGO_BIN_EXE_zarr-conformance"));
        command.arg("--unpack-cases").arg(elsewhere.path()).output().unwrap().status.code()
    };
    assert_eq!((unpack(), unpack()), (Some(0), Some(2)));
    let stores = Path::new(env!("CARGO_MANIFEST_DIR")).join("stores");
    for file in ["v2/types/zarrjs-int32/store/.zarray", "v3/hierarchy/zarr3-names/store/日本/c/0"]
    {
        assert_eq!(
            fs::read(elsewhere.path().join(file)).unwrap(),
            fs::read(stores.join(file)).unwrap()
        );
    }
}

fn the_command_reports_in_every_form(cases: &Path) {
    let command = |arguments: &[&str], mode| command(cases, arguments, mode);
    let table = "\ntoy 1  passed  failed\ntoys        3       0\nall         3       0\n\n3 passed, 0 failed\n";
    assert_eq!(command(&[], "honest"), (0, table.into()));
    assert_eq!(command(&["nothing"], "honest").0, 2);

    let (status, text) = command(&["--json", "report.json", "--junit", "report.xml"], "reject");
    assert_eq!(status, 1);
    assert!(text.ends_with("\n1 passed, 1 failed\n") && !text.contains('\u{1b}'), "{text}");
    let json: Value =
        serde_json::from_slice(&fs::read(cases.join("report.json")).unwrap()).unwrap();
    assert_eq!(
        (&json["cases"][2]["case"], &json["cases"][2]["fault"]),
        (&json!("toys/valid"), &json!("rejected"))
    );
    let xml = fs::read_to_string(cases.join("report.xml")).unwrap();
    assert!(xml.contains(r#"<testsuite name="toys" tests="3" failures="1" skipped="1">"#), "{xml}");
    assert!(
        xml.contains(r#"message="reading /: no &lt;\u{1b}[2J &amp; &quot;no&quot;"/>"#),
        "{xml}"
    );
}
