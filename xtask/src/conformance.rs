//! `cargo xtask conformance`: the gate. Further arguments go to the runner.

use std::ffi::OsStr;
use std::process::Command;

use crate::peers::implementations;
use crate::shell::{Run, build_programs, built, command};
use crate::{Result, all, matrix, run_steps};

pub(crate) fn run(arguments: &[String]) -> Result {
    match arguments {
        [flag, names @ ..] if flag == "--matrix" => matrix::measure(names),
        [flag] if flag == "--page" => matrix::page().map(drop),
        [flag, name, rest @ ..] if flag == "--peer" => {
            build()?;
            let names = std::slice::from_ref(name);
            run_steps(&implementations(|_| true), names, |peer| run_adapter(&peer.adapter()?, rest))
        }
        [flag] if flag == "--coverage" => build().and_then(|()| coverage()),
        [] => build().and_then(|()| all([run_zarrkit(arguments), coverage()])),
        _ => build().and_then(|()| run_zarrkit(arguments)),
    }
}

/// Builds the runner, zarrkit's adapter and the count of coverage.
pub(crate) fn build() -> Result {
    build_programs(&["zarr-conformance", "zarrkit-adapter", "coverage"])
}

fn coverage() -> Result {
    command(built("coverage")?).run()
}

fn run_zarrkit(arguments: &[impl AsRef<OsStr>]) -> Result {
    let strictly: Vec<&OsStr> =
        ["--strict".as_ref()].into_iter().chain(arguments.iter().map(AsRef::as_ref)).collect();
    run_adapter(&command(built("zarrkit-adapter")?), &strictly)
}

pub(crate) fn run_adapter(adapter: &Command, arguments: &[impl AsRef<OsStr>]) -> Result {
    let mut runner = command(built("zarr-conformance")?);
    for (name, value) in adapter.get_envs() {
        match value {
            Some(value) => runner.env(name, value),
            None => runner.env_remove(name),
        };
    }
    runner.args(arguments);
    runner.arg("--").arg(adapter.get_program()).args(adapter.get_args()).run()
}
