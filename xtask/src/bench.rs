//! `cargo xtask bench`: the benchmarks of `bench/`, on a release build.

use std::path::Path;
use std::time::Duration;

use zarr_testbed::Proxy;

use crate::environments::{VIRTUAL, ZARR3};
use crate::peers::cargo_for_zarrs;
use crate::remote::servers::{aim, minio, nginx};
use crate::shell::{Run, cargo, source, target};
use crate::{Result, python};

const ZARRS_TOOLS: &str = "zarrs_tools@0.8.1";

pub(crate) fn run(arguments: &[String]) -> Result {
    match arguments {
        [name, arrays @ ..] if name == "python" => return python::bench_pipeline(arrays),
        [name, arrays @ ..] if name == "write" => return python::bench_writing(arrays),
        [name, count @ ..] if name == "icechunk" => return icechunk(count),
        _ => {}
    }
    cargo("build").args(["--release", "--package=zarrkit-cli", "--package=zarrkit-jobs"]).run()?;
    let tool = target("release/zarrkit")?;
    match arguments {
        [name] if name == "remote" => remote(&tool),
        [name] if name == "references" => references(&tool),
        [name] if name == "rechunk" => rechunk(&tool),
        [name, rest @ ..] if name == "chores" => chores(&tool, rest),
        _ => local(arguments),
    }
}

/// The race against zarrs, tensorstore and zarr-python on the file system.
fn local(arguments: &[String]) -> Result {
    let tools = target("peers/zarrs")?;
    let programs = ["--bin=zarrs_benchmark_read_sync", "--bin=zarrs_reencode"];
    cargo("install")
        .args([ZARRS_TOOLS, "--features=benchmark"])
        .args(programs)
        .arg("--root")
        .arg(&tools)
        .run()?;
    let jobs = ["--release", "--bin=zarrs-jobs", "--no-default-features", "--features=benchmark"];
    cargo_for_zarrs("build")?.args(jobs).run()?;
    ZARR3.add("parquet")?;

    let mut race = ZARR3.interpreter()?;
    race.arg("bench/local/race.py").args(arguments);
    race.arg("--data").arg(target("peers/data")?);
    race.arg("--programs").arg(target("release")?);
    race.arg("--zarrs-tools").arg(tools.join("bin"));
    race.arg("--zarrs-jobs").arg(target("zarrs/release/zarrs-jobs")?).run()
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

/// zarrkit and fsspec read kerchunk's references, from a folder and from nginx with 30 ms added.
fn references(tool: &Path) -> Result {
    let (nginx, _) = nginx()?;
    let web = Proxy::default().with_delay(Duration::from_millis(30)).start(nginx.address);
    let mut script = VIRTUAL.interpreter()?;
    script.arg(source("bench/references.py")).arg(tool);
    script.arg(nginx.folder.join("www")).arg(web.url("")).run()
}

/// The Python package and icechunk-python read repositories, from the same two places.
fn icechunk(arguments: &[String]) -> Result {
    let mut script = crate::python::with_release()?;
    let (nginx, _) = nginx()?;
    let web = Proxy::default().with_delay(Duration::from_millis(30)).start(nginx.address);
    script.arg(source("bench/icechunk_race.py"));
    script.arg(nginx.folder.join("www")).arg(web.url("")).args(arguments).run()
}

/// The worst rechunk of 4 GiB, beside xarray on Dask.
fn rechunk(tool: &Path) -> Result {
    ZARR3.add("xarray")?;
    ZARR3.add("dask")?;
    ZARR3.interpreter()?.arg("bench/rechunk.py").arg(tool).run()
}

/// The chores on 2 GiB, beside the Python that people use for them.
fn chores(tool: &Path, arguments: &[String]) -> Result {
    ZARR3.add("xarray")?;
    ZARR3.add("dask")?;
    ZARR3.add("ome")?;
    ZARR3.interpreter()?.arg("bench/chores.py").arg(tool).args(arguments).run()
}
