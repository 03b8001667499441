//! `cargo xtask differential`: random arrays and writes, against zarr-python and tensorstore.

use crate::Result;
use crate::environments::ZARR3;
use crate::shell::{EVERYTHING, Run, built, cargo};

const DRIVER: &str = "zarrkit-differential";

pub(crate) fn run(arguments: &[String]) -> Result {
    // Asking for a test too gives dependencies the features that they have under `cargo test`.
    cargo("build").args(EVERYTHING).args(["--bin", DRIVER, "--test", "golden"]).run()?;
    let script = "conformance/differential/run.py";
    ZARR3.interpreter()?.arg(script).arg(built(DRIVER)?).args(arguments).run()
}

/// The step in `interop`.
pub(crate) fn briefly() -> Result {
    run(&["--count=600".into()])
}
