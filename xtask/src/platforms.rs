//! `cargo xtask platforms`: what can be checked of other systems from x86-64 Linux.

use std::process::Command;
use std::{env, iter};

use crate::environments::from_conda;
use crate::shell::{EVERYTHING, Run, cargo, command, source, target};
use crate::{Result, run_steps};

type Step = fn() -> Result;

const STEPS: &[(&str, Step)] = &[
    ("windows", || check("x86_64-pc-windows-msvc")),
    ("macos", || check("aarch64-apple-darwin")),
    ("aarch64", test_aarch64),
];

/// The `links` keys of the crates that compile C, up to any version.
const C_LIBRARIES: [&str; 9] =
    ["blosc", "cplusplus", "libdeflate", "lz4", "lzma", "ring", "snappy", "z", "zstd"];
/// The crates that have code for one processor or another, or for the file system.
const TESTED: [&str; 3] = ["zarr-buffer", "zarr-codecs", "zarr-store"];

pub(crate) fn run(names: &[String]) -> Result {
    run_steps(STEPS, names, |step| step())
}

/// Checks all Rust code. Nothing is linked, so the C libraries' build scripts are overridden, and
/// no SDK is needed.
fn check(triple: &str) -> Result {
    let metadata = cargo("metadata").args(["--all-features", "--format-version=1"]).printed()?;
    let links = metadata.split("\"links\":\"").skip(1).filter_map(|rest| rest.split('"').next());
    let mut check = cross_cargo("rust-desktops", "clippy", triple)?;
    for name in links.filter(|name| C_LIBRARIES.contains(&name.split('_').next().unwrap_or(name))) {
        check.arg(format!("--config=target.{triple}.{name}.rustc-link-lib=[]"));
    }
    check.args(EVERYTHING).args(["--all-targets", "--keep-going"]).env("PYO3_NO_PYTHON", "1");
    check.args(["--", "--deny", "warnings"]).run()
}

fn test_aarch64() -> Result {
    const TOOLS: [&str; 2] = ["aarch64-linux-gnu-gcc", "qemu-aarch64"];
    if !TOOLS.iter().all(|tool| command(tool).arg("--version").works()) {
        return Err("install Debian's g++-aarch64-linux-gnu and qemu-user".into());
    }
    let mut test = cross_cargo("rust-aarch64", "test", "aarch64-unknown-linux-gnu")?;
    test.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", TOOLS[0])
        .env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", TOOLS[1])
        .env("QEMU_LD_PREFIX", "/usr/aarch64-linux-gnu")
        .env("PROPTEST_CASES", "50");
    // That toolchain is one release behind the workspace's.
    test.env("RUSTC_WORKSPACE_WRAPPER", source("xtask/as-rust-1.95.sh"));
    test.args(TESTED.map(|name| format!("--package={name}"))).arg("--ignore-rust-version");
    test.args(["--all-features", "--tests", "--no-fail-fast", "--quiet"]).run()
}

/// Cargo from the toolchain that `list` pins.
fn cross_cargo(list: &str, subcommand: &str, triple: &str) -> Result<Command> {
    let programs = from_conda(list)?.join("bin");
    let mut cargo = command(programs.join("cargo"));
    let path = env::var_os("PATH").unwrap_or_default();
    cargo.env("PATH", env::join_paths(iter::once(programs).chain(env::split_paths(&path)))?);
    cargo.env("CARGO_TARGET_DIR", target(list)?).env("CARGO_PROFILE_DEV_DEBUG", "false");
    cargo.env_remove("CARGO").args([subcommand, "--target", triple]);
    Ok(cargo)
}
