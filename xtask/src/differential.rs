//! `cargo xtask differential`: random arrays and writes, against zarr-python and tensorstore.

use crate::Result;
use crate::environments::ZARR3;
use crate::shell::{Run, build_programs, built};

const DRIVER: &str = "zarrkit-differential";

pub(crate) fn run(arguments: &[String]) -> Result {
    build_programs(&[DRIVER])?;
    let script = "conformance/differential/run.py";
    ZARR3.interpreter()?.arg(script).arg(built(DRIVER)?).args(arguments).run()
}

/// The step in `interop`.
pub(crate) fn briefly() -> Result {
    run(&["--count=600".into()])
}
