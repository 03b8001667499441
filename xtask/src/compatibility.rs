//! The checks behind docs/compatibility.md: the listings, and the programs that are never edited.

use std::path::PathBuf;

use crate::environments::ZARR3;
use crate::remote::servers::{aim, minio};
use crate::shell::{
    EVERYTHING, Run, build_programs, built, cargo, command, remove, source, target,
};
use crate::{Result, all};

pub(crate) const LISTER_MANIFEST: &str = "--manifest-path=compatibility/lister/Cargo.toml";

/// Those that need no arguments.
const PLAIN: [&str; 6] = ["json", "dtype", "fill", "meta", "codecs", "extensions"];

/// `cargo xtask api`: rustdoc has no warning, and all that is public is as it is listed.
pub(crate) fn api(arguments: &[String]) -> Result {
    if !arguments.is_empty() && arguments != ["--accept"] {
        return Err("api takes only --accept".into());
    }
    cargo("doc")
        .args(EVERYTHING)
        .args(["--lib", "--no-deps", "--keep-going"])
        .env("RUSTDOC", source("compatibility/lister/rustdoc"))
        .env("RUSTDOCFLAGS", "--deny warnings -Z unstable-options --output-format json")
        .run()?;
    build_programs(&["zarrkit", "zarr-conformance"])?;
    let mut lister = cargo_for_lister("run")?;
    lister.args(["--quiet", "--"]).args([target("doc")?, built("")?]).args(arguments).run()
}

pub(crate) fn cargo_for_lister(subcommand: &str) -> Result<std::process::Command> {
    let mut cargo = cargo(subcommand);
    cargo.args([LISTER_MANIFEST, "--locked", "--target-dir"]).arg(target("lister")?);
    Ok(cargo)
}

/// Runs the programs that need no peer and no server.
pub(crate) fn programs() -> Result {
    let folder = target("programs")?;
    remove(&folder)?;
    let names = PLAIN.iter().chain(&["store", "labelled"]).map(|name| format!("program-{name}"));
    build_programs(&names.collect::<Vec<_>>())?;
    let plain = PLAIN.map(|name| command(program(name)?).run());
    let store = command(program("store")?).arg(&folder).run();
    let labelled =
        ["write", "read"].map(|task| command(program("labelled")?).arg(task).arg(&folder).run());
    all(plain.into_iter().chain([store]).chain(labelled))
}

/// xarray and the labelled program read each other's dataset.
pub(crate) fn labelled() -> Result {
    build_programs(&["program-labelled"])?;
    ZARR3.add("xarray")?;
    ZARR3.interpreter()?.arg("conformance/interop/labelled.py").arg(program("labelled")?).run()
}

/// The async program, against MinIO.
pub(crate) fn s3() -> Result {
    build_programs(&["program-s3"])?;
    let minio = minio()?;
    aim(&mut command(program("s3")?), minio.address).arg("s3://bucket/program.zarr").run()
}

fn program(name: &str) -> Result<PathBuf> {
    built(&format!("program-{name}"))
}
