//! `cargo xtask bench`: the benchmarks of `bench/`, on a release build.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use zarr_testbed::Proxy;

use crate::environments::ZARR3;
use crate::remote::servers::{aim, minio, nginx};
use crate::shell::{Run, cargo, source, target};
use crate::{Result, run_steps};

/// It is given the `zarrkit` command to time.
type Benchmark = fn(&Path) -> Result;

const BENCHMARKS: &[(&str, Benchmark)] = &[("remote", remote)];

pub(crate) fn run(names: &[String]) -> Result {
    run_steps(BENCHMARKS, names, |benchmark| benchmark(&tool()?))
}

/// The command that the variable `ZARRKIT` names, or else a release build of this checkout.
fn tool() -> Result<PathBuf> {
    if let Some(given) = env::var_os("ZARRKIT") {
        return Ok(given.into());
    }
    cargo("build").args(["--release", "--package", "zarrkit-cli"]).run()?;
    target("release/zarrkit")
}

/// zarrkit and tensorstore read from MinIO and from nginx, with 30 ms added to each request.
fn remote(tool: &Path) -> Result {
    let (minio, (nginx, _)) = (minio()?, nginx()?);
    let distance = Proxy::default().with_delay(Duration::from_millis(30));
    let (bucket, web) = (distance.start(minio.address), distance.start(nginx.address));
    let mut script = ZARR3.interpreter()?;
    script.arg(source("bench/remote.py")).arg(tool).arg(nginx.folder.join("www")).arg(web.url(""));
    aim(&mut script, bucket.address()).run()
}
