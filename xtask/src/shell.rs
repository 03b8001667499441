//! The project's folders, and running programs in them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use crate::Result;

/// Every task selects these, so that each dependency is compiled with one set of features.
pub(crate) const EVERYTHING: [&str; 2] = ["--workspace", "--all-features"];

/// A path in the repository.
pub(crate) fn source(path: &str) -> PathBuf {
    let xtask = env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    Path::new(&xtask).with_file_name(path)
}

/// A program of the workspace, which Cargo builds beside this one.
pub(crate) fn built(name: &str) -> Result<PathBuf> {
    Ok(env::current_exe()?.with_file_name(format!("{name}{}", env::consts::EXE_SUFFIX)))
}

/// A path in Cargo's target folder.
pub(crate) fn target(path: &str) -> Result<PathBuf> {
    Ok(env::current_exe()?.ancestors().nth(2).ok_or("xtask is not in a target folder")?.join(path))
}

/// A command that runs at the root of the repository.
pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(source(""));
    // Build scripts that watch these would run again whenever Cargo is called without xtask.
    let is_about_xtask =
        |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_about_xtask)) {
        command.env_remove(name);
    }
    command
}

pub(crate) fn cargo(subcommand: &str) -> Command {
    let mut cargo = command(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.arg(subcommand);
    cargo
}

/// Builds these programs of the workspace, for [`built`] to find.
pub(crate) fn build_programs(names: &[impl AsRef<str>]) -> Result {
    build_targets(names.iter().map(|name| format!("--bin={}", name.as_ref())))
}

/// Builds the targets that these options of Cargo select.
pub(crate) fn build_targets(options: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result {
    // Asking for a test too gives dependencies the features that they have under `cargo test`.
    cargo("build").args(EVERYTHING).args(options).arg("--test=golden").run()
}

/// Removes a folder or a link, if it is there.
pub(crate) fn remove(path: &Path) -> Result {
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(format!("{}: {error}", path.display()).into())
        }
        _ => Ok(()),
    }
}

pub(crate) trait Run {
    /// Shows the command, runs it, and fails if it does.
    fn run(&mut self) -> Result;

    /// Whether the command runs and succeeds. Its output is dropped.
    fn works(&mut self) -> bool;

    /// Runs the command, and gives its standard output if it succeeds.
    fn printed(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result {
        let root = source("").display().to_string();
        let words = [self.get_program()].into_iter().chain(self.get_args());
        let line = words
            .map(|word| word.to_string_lossy().replace(&root, ""))
            .collect::<Vec<_>>()
            .join(" ");
        eprintln!("$ {line}");
        let status = self.status().map_err(|error| format!("cannot start `{line}`: {error}"))?;
        if status.success() { Ok(()) } else { Err(format!("`{line}` ended with {status}").into()) }
    }

    fn works(&mut self) -> bool {
        self.output().is_ok_and(|output| output.status.success())
    }

    fn printed(&mut self) -> Result<String> {
        let output = self.output()?;
        match output.status.success() {
            true => Ok(String::from_utf8(output.stdout)?),
            false => Err(format!("{self:?}: {}", String::from_utf8_lossy(&output.stderr)).into()),
        }
    }
}
