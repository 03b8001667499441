//! The Python package: building it, installing it as users do, and its tests.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::environments::Environment;
use crate::remote::servers::{aim, azurite, minio};
use crate::shell::{Run, built, command, remove, source, target};
use crate::{Result, all};

const PACKAGE: Environment = Environment::Python("package");
const PIP: [&str; 4] = ["-m", "pip", "--quiet", "--disable-pip-version-check"];

/// The package installs from its wheel and from a git URL, and passes its tests.
pub(crate) fn interop() -> Result {
    install_wheel("dev")?;
    all([tests(), install_from_git()])
}

/// An interpreter that has a release build of the package, and the libraries that it races.
pub(crate) fn for_benchmarks() -> Result<Command> {
    install_wheel("release")?;
    PACKAGE.add("bench")?;
    PACKAGE.interpreter()
}

/// The package's types are checked against those of zarr-python and Dask.
pub(crate) fn check_types() -> Result {
    PACKAGE.add("lint")?;
    let mut mypy = PACKAGE.interpreter()?;
    mypy.env_remove("PYTHONPATH").current_dir(source("python")).args(["-m", "mypy"]).run()
}

/// pip, which has Cargo build with this profile, and reuse what it has built before.
fn pip(profile: &str) -> Result<Command> {
    let mut pip = PACKAGE.interpreter()?;
    let programs = Path::new(pip.get_program()).with_file_name("");
    let others = env::var_os("PATH").unwrap_or_default();
    pip.env("PATH", env::join_paths([programs].into_iter().chain(env::split_paths(&others)))?);
    pip.env("CARGO_TARGET_DIR", target("")?).env_remove("PYTHONPATH");
    pip.env("MATURIN_PEP517_ARGS", format!("--locked --profile={profile} --strip")).args(PIP);
    Ok(pip)
}

fn fresh_folder(name: &str) -> Result<PathBuf> {
    let folder = target("interop/python")?.join(name);
    remove(&folder)?;
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

fn install_wheel(profile: &str) -> Result {
    let folder = fresh_folder("wheel")?;
    let build = ["wheel", "./python", "--no-deps", "--no-build-isolation", "--wheel-dir"];
    pip(profile)?.args(build).arg(&folder).run()?;
    let wheel = fs::read_dir(&folder)?.next().ok_or("pip built no wheel")??.path();
    if !wheel.to_string_lossy().contains("-abi3-") {
        return Err(format!("{} is not for the stable ABI", wheel.display()).into());
    }
    pip(profile)?.args(["install", "--force-reinstall", "--no-deps"]).arg(wheel).run()
}

fn tests() -> Result {
    let (minio, azurite) = (minio()?, azurite()?);
    let mut pytest = PACKAGE.interpreter()?;
    aim(&mut pytest, minio.address).env("ZARRKIT_TEST_AZURITE", azurite.address.to_string());
    pytest.env("ZARRKIT_TEST_RUNNER", built("zarr-conformance")?);
    pytest.env("HYPOTHESIS_STORAGE_DIRECTORY", fresh_folder("hypothesis")?);
    // From the root, so that it is the installed package that is imported.
    pytest.args(["-m", "pytest", "--quiet", "python/tests"]).run()
}

/// Into an environment with nothing else, from a repository that has the files as they are now.
fn install_from_git() -> Result {
    let (repository, environment) = (fresh_folder("zarrkit.git")?, fresh_folder("from-git")?);
    let git = |arguments: &[&str]| {
        let mut git = command("git");
        git.env("GIT_DIR", &repository).env("GIT_WORK_TREE", source(""));
        git.args(["-c", "user.name=xtask", "-c", "user.email=", "-c", "commit.gpgSign=false"]);
        git.args(arguments).run()
    };
    git(&["init", "--quiet"])?;
    git(&["add", "--all", ".", ":!conformance/stores"])?;
    git(&["commit", "--quiet", "--no-verify", "--message=Snapshot"])?;

    PACKAGE.interpreter()?.args(["-m", "venv", "--without-pip"]).arg(&environment).run()?;
    let (python, url) = (environment.join("bin/python"), repository.display());
    let mut pip = pip("dev")?;
    pip.arg("--python")
        .arg(&python)
        .args(["install", "--constraint=conformance/peers/package.txt"]);
    pip.arg(format!("git+file://{url}#subdirectory=python")).run()?;

    let store = "conformance/stores/draft/codecs/zarr2-blosc/store";
    let read = format!("import zarrkit; assert zarrkit.open('{store}')[...].any()");
    command(python).args(["-c", &read]).run()?;
    command(environment.join("bin/zarrkit")).args(["validate", store, "--data"]).run()
}
