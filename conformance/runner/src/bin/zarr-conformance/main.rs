//! The `zarr-conformance` command.

mod carried;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs};

use clap::Parser;
use tempfile::TempDir;
use zarr_conformance::{KnownFailures, Report, Runner, Suite};

/// Runs a Zarr implementation on the conformance suite.
///
/// The exit status is 0 if the run succeeds, 1 if it fails, and 2 if nothing could be judged.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Run only the cases that have one of these in their name or as a feature
    filter: Vec<String>,
    /// The folder of cases [default: the nearest conformance/stores, or else the built-in cases]
    #[arg(long, value_name = "FOLDER")]
    cases: Option<PathBuf>,
    /// Write the built-in cases to a new folder, and run nothing
    #[arg(long, value_name = "FOLDER", exclusive = true)]
    unpack_cases: Option<PathBuf>,
    /// Also require zarrkit's choices: every feature, its limits, messages, rule codes and layout
    #[arg(long)]
    strict: bool,
    /// A list of cases that must fail, one on each line
    #[arg(long, value_name = "FILE")]
    known_failures: Option<PathBuf>,
    /// Fail unless this many cases pass
    #[arg(long, value_name = "CASES", default_value_t = 1)]
    minimum: usize,
    /// How long one request may take
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
    /// Give the reason for every case that does not pass, not only for failures
    #[arg(long, short)]
    verbose: bool,
    /// Write the report as JSON; with `-`, to standard output in place of the table
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write the report as JUnit XML, likewise
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the report with one line for each case, as the matrix keeps it, likewise
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
    /// Fail only if too few cases pass: for measuring an implementation rather than gating it
    #[arg(long)]
    allow_failures: bool,
    /// Keep the stores that the adapter writes
    #[arg(long, value_name = "FOLDER")]
    keep_rewrites: Option<PathBuf>,
    /// Read the stores that another adapter wrote; fail where only the original is read correctly
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["keep_rewrites", "strict"])]
    read_rewrites: Option<PathBuf>,
    /// The command that starts the adapter
    #[arg(last = true, required = true)]
    adapter: Vec<OsString>,
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

fn run(arguments: Arguments) -> io::Result<bool> {
    if let Some(folder) = arguments.unpack_cases {
        return carried::unpack(&folder).map_err(about(&folder)).map(|()| true);
    }
    let unpacked = TempDir::new()?;
    let cases = match arguments.cases.or_else(nearest_cases) {
        Some(folder) => folder,
        None => carried::unpack(unpacked.path()).map(|()| unpacked.path().into())?,
    };
    let suite = Suite::load(cases)?.filter(&arguments.filter);
    let mut runner = Runner::new(&arguments.adapter[0], &arguments.adapter[1..])
        .strict(arguments.strict)
        .minimum(arguments.minimum)
        .timeout(Duration::from_secs(arguments.timeout));
    if let Some(path) = arguments.known_failures {
        runner = runner.known_failures(KnownFailures::load(path)?);
    }
    if let Some(folder) = arguments.keep_rewrites {
        runner = runner.keep_rewrites(folder);
    }
    if let Some(folder) = arguments.read_rewrites {
        runner = runner.read_rewrites(folder);
    }

    let report = runner.run(&suite)?;
    let forms = [
        (arguments.json, Report::to_json as fn(&Report) -> String),
        (arguments.junit, Report::to_junit),
        (arguments.results, Report::to_results),
    ];
    let mut shown = if arguments.verbose { format!("{report:#}") } else { report.to_string() };
    for (path, form) in forms {
        match path {
            Some(path) if path == Path::new("-") => shown = form(&report),
            Some(path) => save(&path, &form(&report)).map_err(about(&path))?,
            None => {}
        }
    }
    match io::stdout().write_all(shown.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
        _ if arguments.allow_failures => Ok(report.has_enough_passes()),
        _ => Ok(report.is_success()),
    }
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
