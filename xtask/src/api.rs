//! `cargo xtask api`: what cargo-semver-checks finds broken in the Rust API since a revision.

use std::path::PathBuf;

use crate::Result;
use crate::shell::{Run, cargo, command, source, target};

/// It reads rustdoc's unstable JSON, so a newer Rust may need a newer version.
const TOOL: &str = "cargo-semver-checks@0.51.0";
/// The tool's exit status when it ran to the end and found a break.
const FOUND_BREAKS: i32 = 100;

pub(crate) fn run(arguments: &[String]) -> Result {
    let (revision, crates) = match arguments {
        [] => (last_release(), &[][..]),
        [revision, crates @ ..] => (revision.clone(), crates),
    };
    let known = crates_since(&revision)?;
    if let Some(unknown) = crates.iter().find(|name| !known.contains(name)) {
        return Err(format!("{unknown:?} is not one of {}", known.join(", ")).into());
    }
    let crates = if crates.is_empty() { &known } else { crates };

    let mut check = command(install()?);
    // As a minor release, so that a new version number does not excuse, and so hide, a break.
    check.args(["semver-checks", "--all-features", "--release-type=minor"]);
    check.arg(format!("--baseline-rev={revision}"));
    let status = check.args(crates.iter().map(|name| format!("--package={name}"))).status()?;
    match status.code() {
        Some(0 | FOUND_BREAKS) => Ok(()),
        _ => Err(format!("{TOOL} ended with {status}").into()),
    }
}

/// The latest tag, or the last commit if there is none.
fn last_release() -> String {
    let tag = command("git").args(["describe", "--tags", "--abbrev=0"]).printed();
    tag.map_or("HEAD".into(), |tag| tag.trim().into())
}

/// The published crates that exist both now and at `revision`. The tool stops at any other.
fn crates_since(revision: &str) -> Result<Vec<String>> {
    let folders = command("git").args(["ls-tree", "--name-only", revision, "crates/"]).printed()?;
    let kept = folders.lines().filter(|folder| source(folder).exists());
    let names = kept.filter_map(|folder| folder.strip_prefix("crates/"));
    Ok(names.chain(["zarr-conformance"]).map(String::from).collect())
}

/// Cargo does nothing if this version is there already.
fn install() -> Result<PathBuf> {
    let root = target("tools")?;
    cargo("install").args(["--locked", TOOL, "--root"]).arg(&root).run()?;
    Ok(root.join("bin/cargo-semver-checks"))
}
