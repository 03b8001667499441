//! `cargo xtask package`: the crates as they would be published, and the commands as users install them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, process};

use crate::environments::ZARR3;
use crate::shell::{Run, cargo, command, remove, source, target};
use crate::{Result, examples};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(crate) fn run(arguments: &[String]) -> Result {
    let mut package = cargo("package");
    package.args(["--workspace", "--locked", "--allow-dirty"]);
    match arguments {
        [flag] if flag == "--quick" => package.args(["--no-verify", "--quiet"]).run(),
        [] => outside_the_checkout(|outside| {
            // This builds each package by itself. In a folder that it has used before, Cargo would
            // build on the old packages.
            package.arg("--target-dir").arg(outside.join("target")).run()?;
            use_packages(outside)
        }),
        _ => Err("package takes only --quick".into()),
    }
}

fn outside_the_checkout(work: impl FnOnce(&Path) -> Result) -> Result {
    let outside = env::temp_dir().join(format!("zarrkit-package-{}", process::id()));
    fs::create_dir(&outside)?;
    work(&outside).and(remove(&outside))
}

fn use_packages(outside: &Path) -> Result {
    // The packages look for our other crates in the registry, where they are not yet.
    let (mut packages, mut patches) = (Vec::new(), Vec::new());
    for folder in fs::read_dir(source("crates"))? {
        let name = folder?.file_name().to_string_lossy().into_owned();
        let package = unpack(outside, &name)?;
        patches.push(format!("--config=patch.crates-io.{name}.path={package:?}"));
        packages.push(package);
    }
    packages.iter().try_for_each(|package| run_examples(outside, package, &patches))?;
    install_both_ways(outside, &patches)
}

/// Outside the workspace, no other crate turns on a feature that the package forgot to ask for.
fn run_examples(outside: &Path, package: &Path, patches: &[String]) -> Result {
    if examples::names(package)?.is_empty() {
        return Ok(());
    }
    let target = outside.join("target");
    let mut build = cargo("build");
    build.args(["--quiet", "--examples", "--all-features", "--target-dir"]).arg(&target);
    build.args(patches).current_dir(package).run()?;
    examples::run_of(package, &target.join(examples::BUILT), &outside.join("examples"))
}

fn install_both_ways(outside: &Path, patches: &[String]) -> Result {
    install(outside, "packages").arg("--path").arg(unpack(outside, "zarr-conformance")?).run()?;

    let tool = unpack(outside, "zarrkit-cli")?;
    cargo("update").args(["--workspace", "--quiet"]).args(patches).current_dir(&tool).run()?;
    install(outside, "packages").args(patches).arg("--path").arg(tool).run()?;

    let repository = format!("file://{}", source("").display());
    install(outside, "git").args(["--git", &repository, "zarrkit-cli"]).run()?;

    let mut runner = command(outside.join("packages/bin/zarr-conformance"));
    runner.args(["--unpack-cases", "cases"]).current_dir(outside).run()?;
    ["packages", "git"].into_iter().try_for_each(|root| try_out(outside, root))
}

fn unpack(outside: &Path, name: &str) -> Result<PathBuf> {
    let package = format!("target/package/{name}-{VERSION}.crate");
    command("tar").args(["-xzf", &package]).current_dir(outside).run()?;
    Ok(outside.join(format!("{name}-{VERSION}")))
}

fn install(outside: &Path, root: &str) -> Command {
    let mut install = cargo("install");
    install.args(["--locked", "--debug", "--root", root, "--target-dir=target"]);
    install.current_dir(outside);
    install
}

/// Has an installed `zarrkit` convert one of the runner's cases, and check the result.
fn try_out(outside: &Path, root: &str) -> Result {
    let (store, copy) = ("cases/v2/consolidated/zarr2-nested/store", format!("{root}.zip"));
    let runs: [&[&str]; 4] = [
        &["copy", store, &copy, "--zarr-format=3", "--compressor=blosc"],
        &["validate", &copy, "--data", "--strict"],
        &["diff", store, &copy],
        &["tree", &copy],
    ];
    let tool = outside.join(root).join("bin/zarrkit");
    runs.into_iter().try_for_each(|words| command(&tool).args(words).current_dir(outside).run())
}

/// The runner's wheel and npm packages, built as a release builds them, work without Rust.
pub(crate) fn runner() -> Result {
    outside_the_checkout(|outside| {
        let files = outside.join("files");
        let mut release = ZARR3.interpreter()?;
        release.env("CARGO_TARGET_DIR", target("")?).args([".ci/release.py", "runner", "npm"]);
        release.args(["--profile=dev", "--out"]).arg(&files).run()?;

        ZARR3.interpreter()?.args(["-m", "venv"]).arg(outside.join("python")).run()?;
        fs::write(outside.join("adapter.py"), manual_adapter()?)?;
        score_in_two_commands(outside, &files)?;
        score_in_the_action(outside, &files)
    })
}

/// The adapter that is printed in PROTOCOL.md.
pub(crate) fn manual_adapter() -> Result<String> {
    let manual = fs::read_to_string(source("conformance/PROTOCOL.md"))?;
    let example = manual.split("```").find_map(|block| block.strip_prefix("python"));
    Ok(example.ok_or("PROTOCOL.md has no Python example")?.into())
}

/// A program of the new Python environment, which is all that is on its path.
fn without_rust(outside: &Path, program: &str) -> Command {
    let programs = outside.join("python/bin");
    let mut command = command(programs.join(program));
    command.env("PATH", programs).env_remove("PYTHONPATH").current_dir(outside);
    command
}

fn score_in_two_commands(outside: &Path, files: &Path) -> Result {
    let mut paths = fs::read_dir(files)?.flatten().map(|file| file.path());
    let wheel = paths.find(|path| path.extension().is_some_and(|end| end == "whl"));
    let mut pip = without_rust(outside, "pip");
    pip.args(["install", "--quiet", "--disable-pip-version-check", "--no-compile", "--constraint"]);
    pip.arg(source("conformance/peers/zarr3.txt"));
    pip.arg(wheel.ok_or("no wheel was built")?).arg("zarr").run()?;

    let arguments = ["v3/types/zarr3-", "--minimum=35", "--", "python", "adapter.py"];
    without_rust(outside, "zarr-conformance").args(arguments).run()
}

fn score_in_the_action(outside: &Path, files: &Path) -> Result {
    // A shell would run some of this name.
    let report = "report $(exit 1); `exit 1`.xml";
    let mut action = without_rust(outside, "python");
    action.arg(source("conformance/action/action.py")).env("INPUT_PACKAGE", files);
    action.env("INPUT_ADAPTER", "python 'adapter.py'").env("INPUT_JUNIT", report);
    action.env("INPUT_ARGUMENTS", "v3/types/zarr3-int8\n--minimum 1").run()?;
    match outside.join(report).is_file() {
        true => Ok(()),
        false => Err(format!("the action saved no report as {report:?}").into()),
    }
}
