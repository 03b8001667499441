//! The `zarr-conformance` command.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use zarr_conformance::{KnownFailures, Runner, Suite};

/// Runs a Zarr implementation on the conformance suite.
///
/// The exit status is 0 if the run succeeds, 1 if it fails, and 2 if nothing could be judged.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Run only the cases that have one of these in their name or as a feature
    filter: Vec<String>,
    /// The folder of cases [default: the nearest conformance/stores]
    #[arg(long, value_name = "FOLDER")]
    cases: Option<PathBuf>,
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
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    timeout: u64,
    /// Also write the report as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Also write the report as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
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
    let suite =
        Suite::load(arguments.cases.map_or_else(Suite::find, Ok)?)?.filter(&arguments.filter);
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
    if let Some(path) = arguments.json {
        save(&path, &report.to_json())?;
    }
    if let Some(path) = arguments.junit {
        save(&path, &report.to_junit())?;
    }
    write!(io::stdout(), "{report}")?;
    Ok(report.is_success())
}

fn save(path: &Path, text: &str) -> io::Result<()> {
    std::fs::write(path, text)
        .map_err(|error| io::Error::other(format!("{}: {error}", path.display())))
}
