//! The `zarr-conformance` command.

mod arguments;
mod carried;
mod scratch;
mod server;

use std::collections::BTreeSet;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs, thread};

use clap::Parser;
use tempfile::TempDir;
use zarr_conformance::{Fault, KnownFailures, Printer, Report, Runner, Status, Suite};

use crate::arguments::Arguments;
use crate::scratch::Scratch;
use crate::server::Site;

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

fn run(arguments: &Arguments) -> io::Result<bool> {
    if let Some(folder) = &arguments.unpack_cases {
        return carried::unpack(folder).map_err(about(folder)).map(|()| true);
    }
    check_reports(arguments)?;
    let scratch = Scratch::new()?;
    let chosen = |suite: Suite| suite.exclude(&arguments.exclude).filter(&arguments.filter);
    if let Some(folder) = &arguments.write {
        let report = runner(arguments)?.write(&chosen(Suite::descriptions()?), folder)?;
        return conclude(&report, arguments);
    }

    let unpacked = scratch.path().join("cases");
    let cases = match arguments.cases.clone().or_else(nearest_cases) {
        Some(folder) => folder,
        None => carried::unpack(&unpacked).map(|()| unpacked)?,
    };
    let suite = chosen(Suite::load(&cases)?);
    let has_ranges = !arguments.no_ranges;
    if let Some(port) = arguments.serve {
        let stores = suite.stores()?.iter().map(|store| format!("/{store}")).collect();
        println!("{}", Site { root: cases, stores: Some(stores), has_ranges }.serve(port)?);
        eprintln!("That address lists the stores. Press Ctrl-C to stop.");
        loop {
            thread::park();
        }
    }
    let mut runner = runner(arguments)?;
    let served = arguments.http.then(TempDir::new).transpose()?;
    if let Some(root) = served.as_ref().map(TempDir::path) {
        runner =
            runner.served(root, Site { root: root.into(), stores: None, has_ranges }.serve(0)?);
    }
    conclude(&runner.run(&suite)?, arguments)
}

fn runner(arguments: &Arguments) -> io::Result<Runner> {
    let mut runner = Runner::new(&arguments.adapter[0], &arguments.adapter[1..])
        .strict(arguments.strict)
        .minimum(arguments.minimum)
        .timeout(Duration::from_secs(arguments.timeout));
    if io::stderr().is_terminal() {
        runner = runner.progress(show_progress);
    }
    if let Some(form) = arguments.prints {
        let printer = arguments.unsupported.iter().fold(Printer::new(form), Printer::unsupported);
        let printer = arguments.name.iter().fold(printer, Printer::name);
        runner = runner.printer(arguments.library_version.iter().fold(printer, Printer::version));
    }
    if let Some(command) = &arguments.validator {
        let words = shlex::split(command);
        runner = runner
            .validator(words.ok_or_else(|| io::Error::other("--validator has an open quote"))?);
    }
    if let Some(path) = &arguments.known_failures {
        runner = runner.known_failures(KnownFailures::load(path)?);
    }
    if let Some(folder) = &arguments.keep_rewrites {
        runner = runner.keep_rewrites(folder);
    }
    if let Some(folder) = &arguments.read_rewrites {
        runner = runner.read_rewrites(folder);
    }
    Ok(runner)
}

/// The cursor stays at the start of the line, so that whatever is printed next replaces the count.
fn show_progress(done: usize, all: usize) {
    let count = format!("{done} of {all}");
    eprint!("{:1$}\r", if done < all { &count } else { "" }, count.len());
}

type Rendering = fn(&Report) -> String;

/// The reports that are asked for, each with its file.
fn reports(arguments: &Arguments) -> impl Iterator<Item = (&Path, Rendering)> {
    let all = [
        (&arguments.json, Report::to_json as Rendering),
        (&arguments.junit, Report::to_junit),
        (&arguments.results, Report::to_results),
        (&arguments.save_known_failures, Report::to_known_failures),
    ];
    all.into_iter().filter_map(|(path, render)| Some((path.as_deref()?, render)))
}

/// Fails before the run if one of its reports would be lost after it.
fn check_reports(arguments: &Arguments) -> io::Result<()> {
    let mut taken = BTreeSet::new();
    reports(arguments).try_for_each(|(path, _)| {
        let problem = if !taken.insert(path) {
            "two reports cannot go to the same place"
        } else if path.is_dir() {
            "a report needs the name of a file, and this is a folder"
        } else {
            return Ok(());
        };
        Err(about(path)(io::Error::other(problem)))
    })
}

/// Saves and prints the report, and says whether the run succeeded.
fn conclude(report: &Report, arguments: &Arguments) -> io::Result<bool> {
    let mut shown = if arguments.verbose { format!("{report:#}") } else { report.to_string() };
    for (path, render) in reports(arguments) {
        if path == Path::new("-") {
            shown = render(report);
        } else {
            save(path, &render(report)).map_err(about(path))?;
        }
    }
    match io::stdout().write_all(shown.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
        _ if arguments.allow_failures => Ok(report.has_enough_passes()),
        _ => {
            advise(report, arguments);
            Ok(report.is_success())
        }
    }
}

/// Says what the exit status means, and what to do next.
fn advise(report: &Report, arguments: &Arguments) {
    if let Some(folder) = &arguments.write {
        let folder = as_typed(folder);
        eprintln!(
            "\nNo value has been read back yet. To do so, run a reader with --cases {folder}."
        );
    }
    let mut failed = report.outcomes().iter().filter(|outcome| outcome.status() == Status::Failed);
    let Some(first) = failed.clone().next().filter(|_| !arguments.strict) else { return };
    eprintln!("\nThe run is complete. Its exit status is 1, because cases failed.");
    eprintln!(
        "To repeat one, give its name before the `--`, as in {}.",
        first.case().escape_debug()
    );
    match (&arguments.save_known_failures, &arguments.known_failures) {
        (Some(path), _) => {
            eprintln!("With --known-failures {}, only a change fails the run.", as_typed(path))
        }
        (None, None) => eprintln!(
            "To fail only on a change, run once with --save-known-failures FILE, and then with --known-failures FILE."
        ),
        (None, Some(_)) => {}
    }
    if failed.any(|outcome| matches!(outcome.fault(), Some(Fault::Crashed | Fault::TimedOut))) {
        eprintln!(
            "No list excuses a crash or a time-out. To leave such a case out, use --exclude CASE."
        );
    }
}

/// Double quotes are the ones that every shell has, on Windows too.
fn as_typed(path: &Path) -> String {
    let text = path.to_string_lossy();
    if text.contains(' ') { format!("\"{text}\"") } else { text.into() }
}

fn nearest_cases() -> Option<PathBuf> {
    let here = env::current_dir().ok()?;
    here.ancestors().map(|folder| folder.join("conformance/stores")).find(|folder| folder.is_dir())
}

fn save(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, text)
}

fn about(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::other(format!("{}: {error}", path.display()))
}
