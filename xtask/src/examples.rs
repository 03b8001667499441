//! Running the programs in each crate's `examples` folder.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::environments::ZARR3;
use crate::remote::servers::{aim, minio};
use crate::shell::{Run, build_targets, command, remove, source, target};
use crate::{Result, all};

/// Where Cargo puts examples, in a target folder.
pub(crate) const BUILT: &str = "debug/examples";

/// Runs every example that needs no server.
pub(crate) fn run_all() -> Result {
    build_targets(["--examples"])?;
    let (programs, scratch) = (target(BUILT)?, target("examples")?);
    all(fs::read_dir(source("crates"))?.map(|entry| run_of(&entry?.path(), &programs, &scratch)))
}

/// Runs one crate's examples, already built in `programs`, each in an empty folder under `scratch`.
pub(crate) fn run_of(package: &Path, programs: &Path, scratch: &Path) -> Result {
    all(names(package)?.iter().map(|name| {
        let folder = scratch.join(name);
        remove(&folder)?;
        fs::create_dir_all(&folder)?;
        let run = |arguments: &&[&str]| {
            command(programs.join(name)).args(*arguments).current_dir(&folder).run()
        };
        arguments(name).iter().try_for_each(run)
    }))
}

/// The arguments of each run of an example.
fn arguments(name: &str) -> &'static [&'static [&'static str]] {
    match name {
        "pack_zip" => &[&["."]],
        "xarray_dataset" => &[&["write", "."], &["read", "."]],
        // It needs a server, which `s3` starts.
        "s3_tasks" => &[],
        _ => &[&[]],
    }
}

/// The examples of the crate in this folder.
pub(crate) fn names(package: &Path) -> Result<Vec<String>> {
    match fs::read_dir(package.join("examples")) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries?
            .map(|entry| Ok(entry?.file_name().to_string_lossy().replace(".rs", "")))
            .collect(),
    }
}

/// xarray and the example read each other's dataset.
pub(crate) fn xarray() -> Result {
    let example = build("xarray_dataset")?;
    ZARR3.add("xarray")?;
    ZARR3.interpreter()?.arg("conformance/interop/labelled.py").arg(example).run()
}

/// The async example, against MinIO.
pub(crate) fn s3() -> Result {
    let (example, minio) = (build("s3_tasks")?, minio()?);
    aim(&mut command(example), minio.address).arg("s3://bucket/example.zarr").run()
}

fn build(name: &str) -> Result<PathBuf> {
    build_targets([format!("--example={name}")])?;
    Ok(target(BUILT)?.join(name))
}
