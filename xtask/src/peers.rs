//! The other implementations that have an adapter.

use std::path::PathBuf;
use std::process::Command;

use crate::Result;
use crate::environments::{Environment, ZARR2, ZARR3};
use crate::shell::source;

pub(crate) struct Peer {
    environment: Environment,
    /// Relative to `conformance/adapters`.
    script: &'static str,
    /// How many of zarrkit's rewrites it must read. Without this, a broken adapter would pass by
    /// reading no original either. Raise it as the suite grows.
    pub minimum: usize,
}

pub(crate) const PEERS: &[(&str, Peer)] = &[
    (
        "zarr-python-3",
        Peer { environment: ZARR3, script: "zarr-python-3/zarr3_adapter.py", minimum: 1 },
    ),
    (
        "zarr-python-2",
        Peer { environment: ZARR2, script: "zarr-python-2/zarr2_adapter.py", minimum: 1 },
    ),
    (
        "tensorstore",
        Peer { environment: ZARR3, script: "tensorstore/tensorstore_adapter.py", minimum: 1 },
    ),
    ("zarrita", Peer { environment: Environment::Node, script: "zarrita/adapter.mjs", minimum: 1 }),
    ("zarr-js", Peer { environment: Environment::Node, script: "zarr-js/adapter.mjs", minimum: 1 }),
];

impl Peer {
    pub(crate) fn script(&self) -> PathBuf {
        source("conformance/adapters").join(self.script)
    }

    /// The command that starts its adapter.
    pub(crate) fn adapter(&self) -> Result<Command> {
        let mut adapter = self.environment.interpreter()?;
        adapter.arg(self.script());
        Ok(adapter)
    }
}
