//! The pinned packages of `conformance/peers`, installed under `target`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::Result;
use crate::shell::{Run, command, remove, source, target};

/// The version to look for first, and to install where there is none. The pins have wheels for it.
const PYTHON: &str = "3.12";
const IS_USABLE: &str = "import ensurepip, sys, venv; sys.exit(sys.version_info < (3, 12))";

#[derive(Clone, Copy)]
pub(crate) enum Environment {
    /// A virtual environment: the name of a list in `conformance/peers`.
    Python(&'static str),
    /// conda-forge's Python, with the other packages of a list in `conformance/peers`.
    Conda(&'static str),
    Node,
}

/// zarr-python 3, tensorstore and NumPy.
pub(crate) const ZARR3: Environment = Environment::Python("zarr3");
/// zarr-python 3, imagecodecs and tifffile.
pub(crate) const IMAGECODECS: Environment = Environment::Python("imagecodecs");
/// Icechunk 1, which writes the first version of its format.
pub(crate) const ICECHUNK1: Environment = Environment::Python("icechunk1");
/// Icechunk, kerchunk, VirtualiZarr and tifffile.
pub(crate) const VIRTUAL: Environment = Environment::Python("virtual");
/// netCDF-C, z5py and cpp-zarr.
pub(crate) const NATIVE: Environment = Environment::Python("native");
/// GDAL's Python bindings.
pub(crate) const GDAL: Environment = Environment::Conda("gdal");
/// zarr-python 2.18.
pub(crate) const ZARR2: Environment = Environment::Python("zarr2");

impl Environment {
    /// The command that runs this environment's interpreter, after installing whatever is missing.
    pub(crate) fn interpreter(self) -> Result<Command> {
        let mut python = command(match self {
            Self::Python(name) => virtual_environment(name)?,
            Self::Conda(list) => from_conda(list)?.join("bin/python"),
            Self::Node => return node_modules().map(|()| command("node")),
        });
        let shared = ["conformance/generators", "conformance/adapters/common"].map(source);
        python.env("PYTHONPATH", env::join_paths(shared)?);
        Ok(python)
    }

    /// Adds the packages of another list to a Python environment.
    pub(crate) fn add(self, list: &str) -> Result {
        match self {
            Self::Python(name) => pip_install(&virtual_environment(name)?, list),
            Self::Conda(_) | Self::Node => {
                Err("the packages of conda and of Node each belong in one list".into())
            }
        }
    }
}

fn virtual_environment(name: &str) -> Result<PathBuf> {
    let folder = target("peers")?.join(name);
    let python = folder.join("bin/python");
    if !command(&python).args(["-c", "import pip"]).works() {
        command(base_python()?).args(["-m", "venv", "--clear"]).arg(&folder).run()?;
    }
    pip_install(&python, name)?;
    Ok(python)
}

fn pip_install(python: &Path, list: &str) -> Result {
    let pins = source(&format!("conformance/peers/{list}.txt"));
    unless_installed(&pins, &python.with_file_name(format!("{list}.installed")), || {
        let options = ["--quiet", "--disable-pip-version-check", "--no-compile", "--requirement"];
        command(python).args(["-m", "pip", "install"]).args(options).arg(&pins).run()
    })
}

/// Installs, unless `record` shows that these very pins were installed before.
pub(crate) fn unless_installed(
    pins: &Path,
    record: &Path,
    install: impl FnOnce() -> Result,
) -> Result {
    let wanted = fs::read(pins).map_err(|error| format!("{}: {error}", pins.display()))?;
    if !fs::read(record).is_ok_and(|installed| installed == wanted) {
        install()?;
        fs::write(record, wanted)?;
    }
    Ok(())
}

/// A Python that is new enough: from the path, from pyenv, or else newly installed.
fn base_python() -> Result<PathBuf> {
    let own = target("peers/python")?;
    let on_path =
        [&format!("python{PYTHON}"), "python3", "python3.13", "python3.14"].map(PathBuf::from);
    let pyenv = env::var_os("PYENV_ROOT")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".pyenv")));
    let versions = pyenv
        .and_then(|root| fs::read_dir(root.join("versions")).ok())
        .into_iter()
        .flatten()
        .flatten();
    let mut prefixes: Vec<PathBuf> = versions.map(|version| version.path()).collect();
    prefixes.sort();
    let mut candidates = on_path
        .into_iter()
        .chain(prefixes.iter().chain([&own]).map(|prefix| prefix.join("bin/python")));
    if let Some(python) = candidates.find(|python| command(python).args(["-c", IS_USABLE]).works())
    {
        return Ok(python);
    }

    remove(&own)?;
    if command("micromamba").arg("--version").works() {
        let options = ["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"];
        command("micromamba").args(options).arg(&own).arg(format!("python={PYTHON}")).run()?;
    } else if command("uv").arg("--version").works() {
        command("uv").args(["venv", "--managed-python", "--python", PYTHON]).arg(&own).run()?;
    } else {
        return Err(format!(
            "the peers need Python {PYTHON} or later; install it, micromamba or uv"
        )
        .into());
    }
    Ok(own.join("bin/python"))
}

/// The prefix that has conda-forge's programs of this list in `conformance/peers`.
pub(crate) fn from_conda(list: &str) -> Result<PathBuf> {
    let pins = source(&format!("conformance/peers/{list}.txt"));
    let folder = target(list)?.join("conda");
    unless_installed(&pins, &folder.join(format!("{list}.installed")), || {
        remove(&folder)?;
        let options = ["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"];
        command("micromamba").args(options).arg(&folder).arg("--file").arg(&pins).run()
    })?;
    Ok(folder)
}

/// The folder of GDAL's programs.
pub(crate) fn gdal() -> Result<PathBuf> {
    Ok(from_conda("gdal")?.join("bin"))
}

/// Installs into `folder` the packages that are pinned in the folder `pins`.
pub(crate) fn npm_install(pins: &Path, folder: &Path) -> Result {
    unless_installed(&pins.join("package-lock.json"), &folder.join("lock.installed"), || {
        fs::create_dir_all(folder)?;
        for name in ["package.json", "package-lock.json"] {
            fs::copy(pins.join(name), folder.join(name))?;
        }
        let options = ["ci", "--no-audit", "--no-fund", "--ignore-scripts"];
        command("npm").args(options).current_dir(folder).run()
    })
}

fn node_modules() -> Result {
    let folder = target("peers/node")?;
    npm_install(&source("conformance/peers"), &folder)?;
    // Node, tsc and eslint look for packages only in the folders above a script.
    let (link, packages) = (source("conformance/node_modules"), folder.join("node_modules"));
    if !fs::read_link(&link).is_ok_and(|old| old == packages) {
        remove(&link)?;
        command("ln").arg("-s").args([packages, link]).run()?;
    }
    Ok(())
}
