//! The other implementations that have an adapter.

use std::process::Command;

use crate::Result;
use crate::environments::{Environment, ZARR2, ZARR3};
use crate::shell::{Run, cargo, command, source, target};

pub(crate) enum Peer {
    /// An adapter for an interpreter, which `cargo xtask interop` also runs.
    Script {
        environment: Environment,
        /// Relative to `conformance/adapters`.
        path: &'static str,
        /// How many of zarrkit's rewrites it must read. Without this, a broken adapter would pass
        /// by reading no original either. Raise it as the suite grows.
        minimum: usize,
    },
    /// It takes minutes to compile, so it runs only when asked for.
    Zarrs,
}

const fn script(environment: Environment, path: &'static str, minimum: usize) -> Peer {
    Peer::Script { environment, path, minimum }
}

/// Each name is also a folder in `conformance/adapters` and a file in `conformance/results`.
pub(crate) const PEERS: &[(&str, Peer)] = &[
    ("zarr-python-3", script(ZARR3, "zarr-python-3/zarr3_adapter.py", 630)),
    ("zarr-python-2", script(ZARR2, "zarr-python-2/zarr2_adapter.py", 320)),
    ("tensorstore", script(ZARR3, "tensorstore/tensorstore_adapter.py", 495)),
    ("zarrs", Peer::Zarrs),
    ("zarrita", script(Environment::Node, "zarrita/adapter.mjs", 455)),
    ("zarr-js", script(Environment::Node, "zarr-js/adapter.mjs", 135)),
];

pub(crate) const ZARRS_MANIFEST: &str = "--manifest-path=conformance/adapters/zarrs/Cargo.toml";

impl Peer {
    /// The command that starts its adapter, after installing or building whatever is missing.
    pub(crate) fn adapter(&self) -> Result<Command> {
        match self {
            Self::Script { environment, path, .. } => {
                let mut adapter = environment.interpreter()?;
                adapter.arg(source("conformance/adapters").join(path));
                Ok(adapter)
            }
            Self::Zarrs => {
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
