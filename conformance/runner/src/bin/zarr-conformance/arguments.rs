//! The command's options.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgGroup, Parser};
use zarr_conformance::Form;

const EXAMPLES: &str = "\
Examples:
  zarr-conformance -- python adapter.py                    an adapter, which answers JSON lines
  zarr-conformance v3/sharding -- python adapter.py        some of the cases
  zarr-conformance --prints raw -- ./read_array {path}     a command that prints one array
  zarr-conformance --write written/mine -- ./adapter       a writer
  zarr-conformance --cases written -- ./other-adapter      a reader, on what writers wrote";

/// Runs a Zarr implementation on the conformance suite.
///
/// The exit status is 0 if the run succeeds, 1 if it fails, and 2 if nothing could be judged.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, group(ArgGroup::new("web").args(["http", "serve"])))]
pub(crate) struct Arguments {
    /// Run only the cases that have one of these in their name or as a feature
    pub filter: Vec<String>,
    /// Leave out the cases that this filter would choose
    #[arg(long, value_name = "WORD")]
    pub exclude: Vec<String>,
    /// The folder of cases [default: the nearest conformance/stores, or else the built-in cases]
    #[arg(long, value_name = "FOLDER")]
    pub cases: Option<PathBuf>,
    /// Write the built-in cases to a new folder, and run nothing
    #[arg(long, value_name = "FOLDER", exclusive = true)]
    pub unpack_cases: Option<PathBuf>,
    /// Also require zarrkit's choices: every feature, its limits, messages, rule codes and layout
    #[arg(long)]
    pub strict: bool,
    /// A list of cases that must fail, one on each line
    #[arg(long, value_name = "FILE")]
    pub known_failures: Option<PathBuf>,
    /// Write that list from this run
    #[arg(long, value_name = "FILE")]
    pub save_known_failures: Option<PathBuf>,
    /// Fail unless this many cases pass
    #[arg(long, value_name = "CASES", default_value_t = 1)]
    pub minimum: usize,
    /// Fail only if too few cases pass: for measuring an implementation rather than gating it
    #[arg(long)]
    pub allow_failures: bool,
    /// How long one request may take
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..))]
    pub timeout: u64,

    /// Give the reason for every case that does not pass, not only for failures
    #[arg(long, short, help_heading = "Reports")]
    pub verbose: bool,
    /// Write the report as JSON; with `-`, to standard output in place of the table
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    pub json: Option<PathBuf>,
    /// Write the report as JUnit XML, likewise
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    pub junit: Option<PathBuf>,
    /// Write the report with one line for each case, as the matrix keeps it, likewise
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    pub results: Option<PathBuf>,

    /// Start the command once for each array, which it prints in this form. Its arguments may have
    /// {store}, {node}, {path}, {format}, {kind}, {data_type}, {element_size}, {shape} and {output}
    #[arg(long, value_name = "FORM", help_heading = "A command in place of an adapter")]
    #[arg(conflicts_with_all = ["strict", "write", "keep_rewrites"])]
    pub prints: Option<Form>,
    /// Take an error that has this text to mean that a feature is lacking, as status 77 does
    #[arg(
        long,
        value_name = "TEXT",
        requires = "prints",
        help_heading = "A command in place of an adapter"
    )]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub unsupported: Vec<String>,
    /// The implementation's name in the report [default: the program's]
    #[arg(long, requires = "prints", help_heading = "A command in place of an adapter")]
    pub name: Option<String>,
    /// Its version in the report
    #[arg(
        long,
        value_name = "VERSION",
        requires = "prints",
        help_heading = "A command in place of an adapter"
    )]
    pub library_version: Option<String>,

    /// Serve the stores on 127.0.0.1, and give the adapter their URLs
    #[arg(long, conflicts_with_all = ["write", "keep_rewrites"], help_heading = "Over HTTP")]
    pub http: bool,
    /// Only serve the stores, until interrupted; port 0 is any free one
    #[arg(long, value_name = "PORT", conflicts_with_all = ["adapter", "write"], help_heading = "Over HTTP")]
    pub serve: Option<u16>,
    /// Have the server ignore `Range`
    #[arg(long, requires = "web", help_heading = "Over HTTP")]
    pub no_ranges: bool,

    /// Have the adapter write the built-in descriptions, and keep them as cases in this new folder
    #[arg(long, value_name = "FOLDER", help_heading = "Writing")]
    #[arg(conflicts_with_all = ["cases", "keep_rewrites", "read_rewrites"])]
    pub write: Option<PathBuf>,
    /// A command that checks each {store} that is written: status 0 is valid, and 1 invalid
    #[arg(long, value_name = "COMMAND", requires = "write", help_heading = "Writing")]
    pub validator: Option<String>,
    /// Keep the stores that the adapter writes like those of the cases
    #[arg(long, value_name = "FOLDER", help_heading = "Writing")]
    pub keep_rewrites: Option<PathBuf>,
    /// Read the stores that another adapter kept; fail where only the original is read correctly
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["keep_rewrites", "strict"], help_heading = "Writing")]
    pub read_rewrites: Option<PathBuf>,

    /// The command that starts the adapter
    #[arg(last = true, required_unless_present_any = ["serve", "unpack_cases"])]
    pub adapter: Vec<OsString>,
}
