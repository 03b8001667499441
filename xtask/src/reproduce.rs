//! `cargo xtask reproduce`: runs the programs that `conformance/reproduce` writes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::environments::{Environment, ZARR3, from_conda};
use crate::peers::{Adapter, Implementation, implementations};
use crate::shell::{Run, cargo, command, remove, source, target};
use crate::{Result, all, run_steps};

/// Every peer reads this case rightly, so its program must pass.
const RIGHT: &str = "v2/types/zarr2-int32";

/// Every wrong value of the named peers, or of all.
pub(crate) fn run(names: &[String]) -> Result {
    run_steps(&implementations(is_peer), names, |peer| check(peer, usize::MAX))
}

/// Writes them all, and runs one for each peer but zarrs.
pub(crate) fn sample() -> Result {
    let peers = implementations(|it| is_peer(it) && it.is_quick_to_build());
    run_steps(&peers, &[], |peer| check(peer, 1))
}

fn is_peer(implementation: &Implementation) -> bool {
    !matches!(implementation.kind, Adapter::Zarrkit)
}

fn check(peer: &Implementation, most: usize) -> Result {
    let folder = target("reproductions")?.join(peer.name);
    remove(&folder)?;
    let mut programs = write(peer, &folder, &[RIGHT])?;
    programs.extend(write(peer, &folder, &[])?.into_iter().rev().take(most));
    let commands = match peer.kind {
        Adapter::Script { .. } if peer.name == "netcdf-c" => compile_c(&programs)?,
        Adapter::Script { environment, .. } => interpret(environment, &programs)?,
        _ => compile_rust(&programs, &folder)?,
    };
    let runs = programs.iter().zip(commands).enumerate();
    all(runs.map(|(at, (program, mut it))| judge(program, it.current_dir(&folder), at > 0)))
}

fn write(peer: &Implementation, folder: &Path, cases: &[&str]) -> Result<Vec<PathBuf>> {
    let mut python = ZARR3.interpreter()?;
    python.args(["conformance/reproduce", peer.name]).args(cases).arg("--out").arg(folder);
    Ok(python.printed()?.lines().map(PathBuf::from).collect())
}

/// A program that fails before it has compared shows nothing.
fn judge(program: &Path, command: &mut Command, is_wrong: bool) -> Result {
    let output = command.output()?;
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let comparison = printed.lines().find(|line| line.contains(": expected "));
    let verdict = (output.status.code(), printed.contains("wrong value"));
    match comparison {
        Some(line) if verdict == (Some(is_wrong.into()), is_wrong) => {
            println!("{}: {line}", program.file_name().unwrap_or_default().display());
            Ok(())
        }
        _ => {
            let due = if is_wrong { "show a wrong value" } else { "pass" };
            Err(format!("{} should {due}, but printed:\n{printed}", program.display()).into())
        }
    }
}

fn interpret(environment: Environment, programs: &[PathBuf]) -> Result<Vec<Command>> {
    let interpreter = environment.interpreter()?;
    let mut options = Vec::new();
    if matches!(environment, Environment::Node) {
        // Node looks for packages in the folders above a program, and version 20 lacks Float16Array.
        let link = target("reproductions/node_modules")?;
        remove(&link)?;
        command("ln").arg("-s").arg(target("peers/node/node_modules")?).arg(link).run()?;
        options = vec!["--import".into(), source("conformance/adapters/common/float16.mjs")];
    }
    let start = |program| {
        let mut start = command(interpreter.get_program());
        start.args(&options).arg(program).env_remove("PYTHONPATH");
        start
    };
    Ok(programs.iter().map(start).collect())
}

fn compile_c(programs: &[PathBuf]) -> Result<Vec<Command>> {
    let prefix = from_conda("libnetcdf")?;
    let compile = |program: &PathBuf| {
        let built = program.with_extension("out");
        let mut cc = command("cc");
        cc.args(["-Wall", "-Werror", "-I"]).arg(prefix.join("include")).arg(program);
        cc.arg("-L").arg(prefix.join("lib")).args(["-lnetcdf", "-o"]).arg(&built).printed()?;
        let mut start = command(built);
        start.env("LD_LIBRARY_PATH", prefix.join("lib"));
        Ok(start)
    };
    programs.iter().map(compile).collect()
}

/// As one program, in a copy of the workspace of zarrs's adapter, so that zarrs is built only once.
fn compile_rust(programs: &[PathBuf], folder: &Path) -> Result<Vec<Command>> {
    let (mut modules, mut arms) = (String::new(), String::new());
    for (at, program) in programs.iter().enumerate() {
        let run = "pub fn run() -> Result<(), Box<dyn Error>> { main() }";
        modules += &format!("mod case{at} {{ include!({program:?}); {run} }}\n");
        arms += &format!("Some(\"{at}\") => case{at}::run(),\n");
    }
    let choice =
        format!("match std::env::args().nth(1).as_deref() {{ {arms} _ => unreachable!() }}");
    let main = format!("fn main() -> Result<(), Box<dyn std::error::Error>> {{ {choice} }}");
    fs::create_dir_all(folder.join("src/bin"))?;
    fs::write(folder.join("src/bin/reproductions.rs"), modules + &main)?;

    let adapter = source("conformance/adapters/zarrs");
    let manifest = fs::read_to_string(adapter.join("Cargo.toml"))?;
    let from_adapter = format!("path = \"{}/../", adapter.display());
    fs::write(folder.join("Cargo.toml"), manifest.replace("path = \"../", &from_adapter))?;
    fs::copy(adapter.join("Cargo.lock"), folder.join("Cargo.lock"))?;
    let mut build = cargo("build");
    build.args(["--locked", "--bin=reproductions", "--target-dir"]).arg(target("zarrs")?);
    build.arg("--manifest-path").arg(folder.join("Cargo.toml")).run()?;

    let built = target("zarrs/debug/reproductions")?;
    let start = |at: usize| {
        let mut start = command(&built);
        start.arg(at.to_string());
        start
    };
    Ok((0..programs.len()).map(start).collect())
}
