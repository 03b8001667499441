//! A command that prints one array, in place of an adapter.

use std::io::{self, Write};
use std::path::Path;
use std::{env, fs, process};

use serde_json::json;
use zarr_conformance::{Form, Printer, Runner};

use crate::{PASS, parse, run, verdicts, write_case, zarr_conformance};

/// Prints the toy array at a path, or writes it to the file that follows. A damaged one ends it
/// with the status that `mode` gives, or else with 1.
pub(crate) fn toy_command(mode: &str, arguments: &[&str]) {
    let chunk = fs::read(Path::new(arguments[0]).join("0")).unwrap();
    if chunk.len() != 6 {
        eprintln!("Traceback:\n  the chunk is short");
        process::exit(mode.parse().unwrap_or(1));
    }
    let header = b"{'descr': '|u1', 'fortran_order': False, 'shape': (2, 3), }\n";
    let output = match mode {
        "npy" => [b"\x93NUMPY\x01\0", &[header.len() as u8, 0][..], header, &chunk].concat(),
        "json" => json!([&chunk[..3], &chunk[3..]]).to_string().into(),
        "transposed" => json!(chunk.chunks(2).collect::<Vec<_>>()).to_string().into(),
        "text" => format!("{chunk:#?}").into(),
        "file" => {
            assert_eq!(arguments[2], "v2 array uint8 1 2,3");
            println!("This is no part of the array.");
            return fs::write(arguments[1], chunk).unwrap();
        }
        _ => chunk,
    };
    io::stdout().write_all(&output).unwrap();
}

fn toy(printer: Printer, arguments: &[&str]) -> Runner {
    Runner::new(env::current_exe().unwrap(), ["--command"].iter().chain(arguments)).printer(printer)
}

pub(crate) fn every_form_is_read(cases: &Path) {
    let score =
        |form, arguments: &[&str]| verdicts(&run(toy(Printer::new(form), arguments), cases));
    let forms = [Form::Raw, Form::Npy, Form::Json, Form::Text];
    for form in forms {
        assert_eq!(score(form, &[&form.to_string(), "{path}"]), [PASS; 3], "{form}");
    }
    let hints = "{format} {kind} {data_type} {element_size} {shape}";
    assert_eq!(score(Form::Raw, &["file", "{store}/{node}", "{output}", hints]), [PASS; 3]);
    assert_eq!(score(Form::Json, &["transposed", "{path}"])[2], "Failed wrong-value");
    assert_eq!(score(Form::Npy, &["text", "{path}"])[2], "Failed crashed");

    fs::write(cases.join("toys/valid/store/0"), [1, 2, 3, 4, 9, 6]).unwrap();
    for form in forms {
        assert_eq!(score(form, &[&form.to_string(), "{path}"])[2], "Failed wrong-value", "{form}");
    }
}

pub(crate) fn statuses_tell_refusals_from_crashes(cases: &Path) {
    let damaged =
        |status| verdicts(&run(toy(Printer::new(Form::Raw), &[status, "{path}"]), cases)).remove(0);
    assert_eq!(["1", "255"].map(damaged), [PASS; 2]);
    assert_eq!(["0", "77"].map(damaged), ["Failed accepted", "Unsupported unsupported"]);
    assert_eq!(["101", "127", "139"].map(damaged), ["Failed crashed"; 3]);
    if cfg!(unix) {
        let killed =
            Runner::new("sh", ["-c", "kill -s KILL $$", "{path}"]).printer(Printer::new(Form::Raw));
        assert_eq!(verdicts(&run(killed, cases)), ["Failed crashed"; 3]);
    }

    let options = [
        "--prints=raw",
        "--unsupported=is short",
        "--name=a",
        "--library-version=2",
        "--results=-",
    ];
    let (status, text, _) = zarr_conformance(cases, &options, &["--command", "1", "{path}"]);
    let results = parse(&text);
    assert_eq!((status, &results["name"], &results["version"]), (0, &json!("a"), &json!("2")));
    let lacking = json!({"outcome": "unsupported", "detail": "Traceback: the chunk is short"});
    assert_eq!(results["cases"]["toys/damaged"], lacking);
}

pub(crate) fn a_group_is_not_refused_by_accident(cases: &Path) {
    write_case(
        cases,
        "bad-group",
        &[],
        json!({"refuse": "group", "node": "", "fault": "metadata"}),
    );
    let store = cases.join("toys/bad-group/store");
    fs::rename(store.join(".zarray"), store.join(".zgroup")).unwrap();
    let first = |arguments: &[&str]| {
        verdicts(&run(toy(Printer::new(Form::Raw), arguments), cases)).remove(0)
    };
    assert_eq!(first(&["raw", "{path}"]), "Unsupported unsupported");
    assert_eq!(first(&["raw", "{path}", "{kind}"]), PASS);
}

pub(crate) fn a_mistaken_command_is_an_error(cases: &Path) {
    let suite = zarr_conformance::Suite::load(cases).unwrap();
    let error = |runner: Runner| runner.run(&suite).unwrap_err().to_string();
    let raw = || Printer::new(Form::Raw);
    assert!(error(toy(raw(), &["raw", "{pth}"])).contains("{pth} is no placeholder"));
    assert!(error(toy(raw(), &["raw", "{store}"])).contains("needs {path}"));
    let absent = || Runner::new("no-such-program", ["{path}"]);
    assert!(error(absent()).contains("needs --prints"));
    if cfg!(unix) {
        assert!(error(absent().printer(raw())).contains("no program no-such-program on the PATH"));
    }
}
