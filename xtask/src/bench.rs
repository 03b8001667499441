//! `cargo xtask bench`: the benchmarks of `bench/`, on a release build.

use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use zarr_testbed::Proxy;

use crate::environments::{VIRTUAL, ZARR3};
use crate::peers::cargo_for_zarrs;
use crate::remote::servers::{aim, minio, nginx};
use crate::shell::{Run, cargo, command, target};
use crate::{Result, python};

const ZARRS_TOOLS: &str = "zarrs_tools@0.8.1";
/// What the proxy adds to each request. `bench/harness/network.py` has it too.
const ROUND_TRIP: Duration = Duration::from_millis(30);

pub(crate) fn run(arguments: &[String]) -> Result {
    let Some((name, rest)) = arguments.split_first() else { return from_rust(arguments) };
    match name.as_str() {
        "python" => from_python(rest),
        "remote-loader" => remote_loader(rest),
        "remote" => remote(),
        "references" => references(),
        "icechunk" => icechunk(rest),
        "rechunk" => rechunk(rest),
        "chores" => chores(rest),
        "--chart" => chart(rest),
        _ => from_rust(arguments),
    }
}

/// The folder of `zarrkit` and `zarrkit-jobs`.
fn programs() -> Result<PathBuf> {
    cargo("build").args(["--release", "--package=zarrkit-cli", "--package=zarrkit-jobs"]).run()?;
    target("release")
}

fn tool() -> Result<PathBuf> {
    Ok(programs()?.join("zarrkit"))
}

/// An interpreter that has the package and its peers: the user's own, or else a pinned one.
fn with_package() -> Result<Command> {
    env::var_os("ZARRKIT_BENCH_PYTHON").map_or_else(python::for_benchmarks, |own| Ok(command(own)))
}

/// Runs a script whose arguments start with nginx's folder, and that folder's URL behind the proxy.
fn run_with_distant_folder(script: &mut Command, arguments: &[String]) -> Result {
    let (nginx, _) = nginx()?;
    let web = Proxy::default().with_delay(ROUND_TRIP).start(nginx.address);
    script.arg(nginx.folder.join("www")).arg(web.url("")).args(arguments);
    aim(script, web.address()).run()
}

/// The library and the tool race zarrs, tensorstore and zarr-python on the file system.
fn from_rust(arguments: &[String]) -> Result {
    let tools = target("peers/zarrs")?;
    cargo("install")
        .args([ZARRS_TOOLS, "--features=benchmark"])
        .args(["--bin=zarrs_benchmark_read_sync", "--bin=zarrs_reencode", "--root"])
        .arg(&tools)
        .run()?;
    let jobs = ["--release", "--bin=zarrs-jobs", "--no-default-features", "--features=benchmark"];
    cargo_for_zarrs("build")?.args(jobs).run()?;
    ZARR3.add("parquet")?;

    let mut script = ZARR3.interpreter()?;
    script.arg("bench/from_rust.py").args(arguments).arg("--programs").arg(programs()?);
    script.arg("--data").arg(target("peers/data")?);
    script.arg("--zarrs-tools").arg(tools.join("bin"));
    script.arg("--zarrs-jobs").arg(target("zarrs/release/zarrs-jobs")?).run()
}

/// The Python package races the other libraries on the file system.
fn from_python(arguments: &[String]) -> Result {
    let mut script = with_package()?;
    script.arg("bench/from_python.py").args(arguments).arg("--programs").arg(programs()?);
    script.arg("--data").arg(target("peers/data")?).run()
}

/// The Python package and tensorstore make small reads from nginx.
fn remote_loader(arguments: &[String]) -> Result {
    let mut script = with_package()?;
    script.args(["bench/remote_loader.py", "--data"]).arg(target("peers/data")?);
    run_with_distant_folder(&mut script, arguments)
}

/// The tool and tensorstore read from MinIO and from nginx.
fn remote() -> Result {
    let (tool, minio, (nginx, _)) = (tool()?, minio()?, nginx()?);
    let distance = Proxy::default().with_delay(ROUND_TRIP);
    let (bucket, web) = (distance.start(minio.address), distance.start(nginx.address));
    let mut script = ZARR3.interpreter()?;
    script.arg("bench/remote.py").arg(tool).arg(nginx.folder.join("www")).arg(web.url(""));
    aim(&mut script, bucket.address()).run()
}

/// The tool and fsspec read kerchunk's references, from a folder and from nginx.
fn references() -> Result {
    run_with_distant_folder(VIRTUAL.interpreter()?.arg("bench/references.py").arg(tool()?), &[])
}

/// The Python package and icechunk-python read repositories, from the same two places.
fn icechunk(arguments: &[String]) -> Result {
    run_with_distant_folder(with_package()?.arg("bench/icechunk_race.py"), arguments)
}

/// The worst rechunk of 4 GiB, beside xarray on Dask.
fn rechunk(arguments: &[String]) -> Result {
    ZARR3.add("xarray")?;
    ZARR3.add("dask")?;
    ZARR3.interpreter()?.arg("bench/rechunk.py").arg(tool()?).args(arguments).run()
}

/// The chores on 2 GiB, beside the Python that people use for them.
fn chores(arguments: &[String]) -> Result {
    ZARR3.add("xarray")?;
    ZARR3.add("dask")?;
    ZARR3.add("ome")?;
    ZARR3.interpreter()?.arg("bench/chores.py").arg(tool()?).args(arguments).run()
}

fn chart(file: &[String]) -> Result {
    ZARR3.interpreter()?.args(["bench/chart.py", "docs/performance.md"]).args(file).run()
}
