//! Programs that hang, print without end, or leave children behind.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{self, Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use serde_json::json;
use zarr_conformance::{Form, Printer, Runner, Suite};

use crate::{runner, write_case};

pub(crate) fn unruly(mode: &str, folder: &Path) {
    let flood = |mut out: Box<dyn Write>| while out.write_all(&[b'7'; 1 << 16]).is_ok() {};
    match mode {
        "flood" => flood(Box::new(io::stdout())),
        "flood-errors" => flood(Box::new(io::stderr())),
        "ramble" => {
            eprintln!("{}the cause", "a warning\n".repeat(50_000));
            process::exit(1);
        }
        "hang" => loop {
            thread::park();
        },
        "child" => {
            let lock = File::create(folder.join("lock")).unwrap();
            lock.lock().unwrap();
            println!("locked");
            thread::sleep(Duration::from_secs(60));
            fs::write(folder.join("survived"), "").unwrap();
        }
        _ => {
            let mut child = Command::new(env::current_exe().unwrap());
            child.args(["--unruly", "child"]).arg(folder).stdout(Stdio::piped());
            let output = child.spawn().map(|child| child.stdout).unwrap().unwrap();
            eprintln!("{}", BufReader::new(output).lines().next().unwrap().unwrap());
            if mode == "spawn-and-hang" {
                unruly("hang", folder);
            }
        }
    }
}

fn adapter(mode: &str, folder: &Path) -> Runner {
    Runner::new(env::current_exe().unwrap(), ["--unruly", mode, folder.to_str().unwrap(), "{path}"])
}

fn command(mode: &str, folder: &Path) -> Runner {
    adapter(mode, folder).printer(Printer::new(Form::Raw))
}

/// What is said of the valid case, or of the run.
fn detail(runner: Runner, cases: &Path) -> String {
    let report = runner.run(&Suite::load(cases).unwrap().filter(&["toys/valid"]));
    report.map_or_else(|error| error.to_string(), |report| report.outcomes()[0].detail().into())
}

pub(crate) fn endless_output_is_cut_off(cases: &Path) {
    for runner in [command("flood", cases), command("flood-errors", cases), adapter("flood", cases)]
    {
        let detail = detail(runner, cases);
        assert!(detail.contains("it printed more than 64 MiB"), "{detail}");
    }
}

pub(crate) fn a_long_error_keeps_its_end(cases: &Path) {
    let detail = detail(command("ramble", cases), cases);
    assert!(detail.ends_with("a warning the cause") && detail.len() < 300, "{detail}");
}

/// Waits for the child's lock, which it holds until it ends one way or the other.
fn assert_child_was_killed(folder: &Path) {
    File::open(folder.join("lock")).unwrap().lock().unwrap();
    assert!(!folder.join("survived").exists());
}

pub(crate) fn no_child_outlives_its_command(cases: &Path) {
    if cfg!(unix) {
        let detail = detail(command("spawn", cases), cases);
        assert!(detail.contains("the answer has 0 bytes"), "{detail}");
        assert_child_was_killed(cases);
    }
}

pub(crate) fn no_child_or_file_outlives_a_killed_runner(cases: &Path) {
    if cfg!(unix) {
        let mut runner = Command::new(env!("CARGO_BIN_EXE_zarr-conformance"));
        let temporary = cases.with_file_name("temporary files");
        fs::create_dir(&temporary).unwrap();
        runner.current_dir(cases).env("TMPDIR", &temporary).env("PATH", cases);
        runner.args(["--http", "--"]).arg(env::current_exe().unwrap());
        runner.args(["--unruly", "spawn-and-hang"]).arg(cases).stderr(Stdio::piped());
        let mut runner = runner.spawn().unwrap();
        let mut said = BufReader::new(runner.stderr.take().unwrap()).lines();
        assert_eq!(said.next().unwrap().unwrap(), "locked");
        assert_eq!(fs::read_dir(&temporary).unwrap().count(), 1);
        runner.kill().unwrap();
        runner.wait().unwrap();
        assert_child_was_killed(cases);
        // The pipe ends with the last process that the runner started.
        assert_eq!(said.count(), 0);
        assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0);
    }
}

pub(crate) fn a_run_without_any_answer_stops(cases: &Path) {
    let moment = Duration::from_millis(20);
    assert_eq!(
        detail(command("hang", cases).timeout(moment), cases),
        "reading /: no answer in 20ms"
    );
    for name in ["a", "b", "c"] {
        write_case(cases, name, &[], json!({"refuse": "short", "node": "", "fault": "chunk"}));
    }
    let error = runner("hang").timeout(moment).run(&Suite::load(cases).unwrap()).unwrap_err();
    assert!(error.to_string().contains("the first 5 cases all timed out"), "{error}");
}
