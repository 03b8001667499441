//! The project's own commands. To add one, write a module with a `run` function and list it here.

mod api;
mod bench;
mod conformance;
mod differential;
mod environments;
mod examples;
mod fuzz;
mod generate;
mod interop;
mod lint;
mod matrix;
mod package;
mod peers;
mod platforms;
mod python;
mod remote;
mod reproduce;
mod shell;
mod structure;
mod test;
mod valgrind;
mod wasm;
mod writers;

use std::process::ExitCode;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
type Task = fn(&[String]) -> Result;

/// Each task's name, arguments, purpose and function.
const TASKS: &[(&str, &str, &str, Task)] = &[
    ("test", "", "Run every test, example and check that needs only compilers", test::run),
    (
        "structure",
        "[CHECK]..",
        "Check the imports between crates and between modules, and build each feature alone",
        structure::run,
    ),
    ("api", "[REVISION [CRATE]..]", "Report the breaks in the Rust API since a revision", api::run),
    ("package", "[--quick]", "Package every crate, and install the commands", package::run),
    (
        "conformance",
        "[--peer NAME] [FILTER]..",
        "Run zarrkit, or a peer, on the conformance suite",
        conformance::run,
    ),
    (
        "conformance",
        "--matrix [NAME]..",
        "Measure every implementation, and write target/matrix.html",
        conformance::run,
    ),
    ("conformance", "--page", "Write that page from the kept results", conformance::run),
    ("conformance", "--coverage", "Count the clauses that the cases cite", conformance::run),
    ("reproduce", "[PEER]..", "Write and run a reproduction of each wrong value", reproduce::run),
    ("interop", "[STEP]..", "Have other implementations read what zarrkit writes", interop::run),
    (
        "differential",
        "[--count N] [--seed S]",
        "Compare random arrays and writes with zarr-python and tensorstore",
        differential::run,
    ),
    (
        "generate",
        "[FOLDER] | virtual",
        "Write the suite and the tests' fixtures again, with the pinned writers",
        generate::run,
    ),
    ("bench", "python [TABLE]..", "Race Python's libraries: read, loader, write", bench::run),
    (
        "bench",
        "[TABLE]..",
        "Race from Rust: loader, all, chunks, copy, other, scaling, kernels",
        bench::run,
    ),
    ("bench", "remote | remote-loader", "Race tensorstore over a slow network", bench::run),
    ("bench", "icechunk | references", "Race the readers of virtual stores", bench::run),
    ("bench", "rechunk | chores", "Race xarray, Dask and ngff-zarr", bench::run),
    ("bench", "--chart FILE", "Draw the leads that docs/performance.md gives", bench::run),
    ("fuzz", "[TARGET].. [--minutes N]", "Fuzz the parsers and decoders", fuzz::run),
    ("valgrind", "[PART]..", "Run the tests of the unsafe modules under valgrind", valgrind::run),
    ("wasm", "", "Read, validate and write in WebAssembly, under Node", wasm::run),
    (
        "platforms",
        "[PLATFORM]..",
        "Check the code for Windows and macOS, and run the low-level tests for aarch64",
        platforms::run,
    ),
    ("lint", "[LANGUAGE]..", "Check formatting, lints, types and rustdoc", lint::run),
];

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let Some((.., task)) =
        TASKS.iter().find(|(name, ..)| arguments.first().is_some_and(|first| first == name))
    else {
        eprintln!("Usage: cargo xtask TASK\n");
        for (name, arguments, purpose, _) in TASKS {
            eprintln!("  {:38}{purpose}", format!("{name} {arguments}"));
        }
        return ExitCode::from(2);
    };
    match task(&arguments[1..]) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

/// Runs the named steps, or all if none is named. One that fails does not stop the others.
fn run_steps<T>(
    steps: &[(&str, T)],
    names: &[String],
    mut run: impl FnMut(&T) -> Result,
) -> Result {
    let known: Vec<&str> = steps.iter().map(|&(name, _)| name).collect();
    if let Some(unknown) = names.iter().find(|name| !known.contains(&name.as_str())) {
        return Err(format!("{unknown:?} is not one of {}", known.join(", ")).into());
    }
    let chosen = steps
        .iter()
        .filter(|(name, _)| names.is_empty() || names.iter().any(|wanted| wanted == name));
    all(chosen.map(|(name, step)| run(step).map_err(|error| format!("{name}: {error}").into())))
}

/// Goes through every result, and joins the errors.
fn all(results: impl IntoIterator<Item = Result>) -> Result {
    let errors: Vec<String> =
        results.into_iter().filter_map(|result| Some(result.err()?.to_string())).collect();
    if errors.is_empty() { Ok(()) } else { Err(errors.join("\n       ").into()) }
}
