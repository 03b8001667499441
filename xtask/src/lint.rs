//! `cargo xtask lint`. Formatters and linters see all the code; type checkers leave out the tests.

use crate::environments::{Environment, ZARR3, from_conda};
use crate::peers::{ZARRS_MANIFEST, cargo_for_zarrs};
use crate::shell::{EVERYTHING, Run, cargo, command, source};
use crate::{Result, all, fuzz, run_steps};

type Language = fn() -> Result;

const LANGUAGES: &[(&str, Language)] =
    &[("rust", rust), ("python", python), ("javascript", javascript), ("workflows", workflows)];

pub(crate) fn run(names: &[String]) -> Result {
    run_steps(LANGUAGES, names, |lint| lint())
}

fn rust() -> Result {
    all([
        cargo("fmt").args(["--all", "--check"]).run(),
        cargo("clippy")
            .args(EVERYTHING)
            .args(["--all-targets", "--keep-going", "--", "--deny", "warnings"])
            .run(),
        cargo("doc")
            .args(EVERYTHING)
            .args(["--lib", "--no-deps", "--keep-going"])
            .env("RUSTDOCFLAGS", "--deny warnings")
            .run(),
        cargo("fmt").args([ZARRS_MANIFEST, "--check"]).run(),
        cargo_for_zarrs("clippy")?
            .args(["--no-default-features", "--", "--deny", "warnings"])
            .run(),
        cargo("fmt").args([fuzz::MANIFEST, "--check"]).run(),
        fuzz::clippy(),
    ])
}

fn python() -> Result {
    ZARR3.add("lint")?;
    let tools: [&[&str]; 3] = [&["ruff", "format", "--check"], &["ruff", "check"], &["mypy"]];
    let run = |tool| ZARR3.interpreter()?.env_remove("PYTHONPATH").arg("-m").args(tool).run();
    all(tools.map(run).into_iter().chain([crate::python::check_types()]))
}

fn javascript() -> Result {
    let tools: [&[&str]; 2] =
        [&["node_modules/.bin/eslint", "--max-warnings=0", "."], &["node_modules/.bin/tsc"]];
    all(tools.map(|tool| {
        Environment::Node.interpreter()?.current_dir(source("conformance")).args(tool).run()
    }))
}

/// Our own, and the one that other implementers copy.
fn workflows() -> Result {
    let workflows =
        [".github/workflows/ci.yml", ".github/workflows/release.yml", "conformance/workflow.yml"];
    command(from_conda("actionlint")?.join("bin/actionlint")).args(workflows).run()
}
