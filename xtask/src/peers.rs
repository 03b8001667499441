//! The implementations that have an adapter.

use std::process::Command;

use crate::Result;
use crate::environments::Environment::{self, Node};
use crate::environments::{GDAL, NATIVE, ZARR2, ZARR3};
use crate::shell::{Run, built, cargo, command, source, target};

#[derive(Clone, Copy)]
pub(crate) struct Implementation {
    /// Also a folder in `conformance/adapters`, and the name of its files in `conformance/results`.
    pub(crate) name: &'static str,
    pub(crate) kind: Adapter,
    pub(crate) writes: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Adapter {
    Zarrkit,
    /// An adapter for an interpreter.
    Script {
        environment: Environment,
        file: &'static str,
        /// How many of zarrkit's rewrites it must read. Without this, a broken adapter would pass
        /// by reading no original either. Raise it as the suite grows.
        minimum: usize,
    },
    Zarrs,
}

const fn script(
    name: &'static str,
    environment: Environment,
    file: &'static str,
    minimum: usize,
) -> Implementation {
    Implementation { name, kind: Adapter::Script { environment, file, minimum }, writes: true }
}

const ALL: &[Implementation] = &[
    Implementation { name: "zarrkit", kind: Adapter::Zarrkit, writes: true },
    script("zarr-python-3", ZARR3, "zarr3_adapter.py", 680),
    script("zarr-python-2", ZARR2, "zarr2_adapter.py", 320),
    script("tensorstore", ZARR3, "tensorstore_adapter.py", 495),
    Implementation { name: "zarrs", kind: Adapter::Zarrs, writes: true },
    script("zarrita", Node, "adapter.mjs", 455),
    script("zarr-js", Node, "adapter.mjs", 135),
    script("gdal", GDAL, "gdal_adapter.py", 450),
    script("netcdf-c", NATIVE, "netcdf_adapter.py", 135),
    script("z5py", NATIVE, "z5py_adapter.py", 285),
    Implementation { writes: false, ..script("cpp-zarr", NATIVE, "cpp_zarr_adapter.py", 430) },
];

pub(crate) const ZARRS_MANIFEST: &str = "--manifest-path=conformance/adapters/zarrs/Cargo.toml";

/// Those that are wanted, by name.
pub(crate) fn implementations(
    is_wanted: impl Fn(&Implementation) -> bool,
) -> Vec<(&'static str, Implementation)> {
    ALL.iter().filter(|it| is_wanted(it)).map(|it| (it.name, *it)).collect()
}

impl Implementation {
    /// zarrs takes minutes to compile, so it runs only when asked for.
    pub(crate) fn is_quick_to_build(&self) -> bool {
        !matches!(self.kind, Adapter::Zarrs)
    }

    /// The command that starts its adapter, after installing or building whatever is missing.
    pub(crate) fn adapter(&self) -> Result<Command> {
        match self.kind {
            Adapter::Zarrkit => Ok(command(built("zarrkit-adapter")?)),
            Adapter::Script { environment, file, .. } => {
                let mut adapter = environment.interpreter()?;
                adapter.arg(source("conformance/adapters").join(self.name).join(file));
                Ok(adapter)
            }
            Adapter::Zarrs => {
                cargo_for_zarrs("build")?.run().map_err(|error| {
                    format!("{error}; zarrs needs CMake and libclang (Debian: cmake libclang-dev)")
                })?;
                Ok(command(target("zarrs/debug/zarrs-adapter")?))
            }
        }
    }
}

/// Cargo in the workspace of zarrs's adapter.
pub(crate) fn cargo_for_zarrs(subcommand: &str) -> Result<Command> {
    let mut cargo = cargo(subcommand);
    cargo.args([ZARRS_MANIFEST, "--locked", "--target-dir"]).arg(target("zarrs")?);
    Ok(cargo)
}
