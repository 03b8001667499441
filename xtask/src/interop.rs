//! `cargo xtask interop`: checks that need other implementations, live.

use std::fs;

use crate::conformance::{build, run_adapter};
use crate::environments::{ZARR3, gdal};
use crate::peers::{Adapter, implementations};
use crate::shell::{Run, build_programs, built, command, remove, source, target};
use crate::{Result, matrix, run_steps};

type Step = fn() -> Result;

const KNOWN_FAILURES: &str = "known-rewrite-failures.txt";

/// Add a step here. An [`Environment`](crate::environments::Environment) gives it an interpreter.
const STEPS: &[(&str, Step)] = &[
    ("rewrites", rewrites),
    ("writers", crate::writers::check),
    ("protocol", protocol),
    ("installs", crate::package::runner),
    ("reproductions", crate::reproduce::sample),
    ("matrix", matrix::test),
    ("schemas", schemas),
    ("migrate", migrate),
    ("tool", tool),
    ("copy", copy),
    ("meaning", meaning),
    ("ome", ome),
    ("subsets", subsets),
    ("labelled", crate::examples::xarray),
    ("differential", crate::differential::briefly),
    ("http", crate::remote::http),
    ("s3", crate::remote::s3),
    ("async", crate::examples::s3),
    ("contention", crate::remote::contention),
    ("azure", crate::remote::azure),
    ("python", crate::python::interop),
];

pub(crate) fn run(names: &[String]) -> Result {
    build()?;
    run_steps(STEPS, names, |step| step())
}

/// zarrkit writes every readable case again. A peer that reads the original must read that too.
fn rewrites() -> Result {
    let folder = target("interop/rewrites")?;
    remove(&folder)?;
    let stores = folder.to_str().ok_or("the target folder's name is not Unicode")?;
    let written = run_adapter(&command(built("zarrkit-adapter")?), &["--keep-rewrites", stores]);
    let read = run_steps(&implementations(|_| true), &[], |peer| {
        let Adapter::Script { minimum, .. } = peer.kind else { return Ok(()) };
        let mut arguments =
            vec![format!("--read-rewrites={stores}"), format!("--minimum={minimum}")];
        let known = source("conformance/adapters").join(peer.name).join(KNOWN_FAILURES);
        arguments.extend(known.exists().then(|| format!("--known-failures={}", known.display())));
        run_adapter(&peer.adapter()?, &arguments)
    });
    written.and(read)
}

/// Every case, vector and clause fits its JSON schema.
fn schemas() -> Result {
    ZARR3.interpreter()?.arg(source("conformance/generators/check_schemas.py")).run()
}

/// The adapter that is printed in PROTOCOL.md works.
fn protocol() -> Result {
    let mut adapter = ZARR3.interpreter()?;
    fs::create_dir_all(target("interop")?)?;
    let script = target("interop/adapter.py")?;
    fs::write(&script, crate::package::manual_adapter()?)?;
    run_adapter(adapter.arg(script), &["v3/types/zarr3-", "v3/objects/zarr3-", "--minimum=45"])
}

/// zarr-python and xarray read migrated and consolidated stores as they read the originals.
fn migrate() -> Result {
    let cases = ["conformance/stores/v2", "conformance/interop/migrate-refusals.txt"];
    with_xarray("conformance/interop/migrate.py", &cases)
}

/// xarray opens copies of its stores as identical trees, and NumPy's files copy to the same values.
fn copy() -> Result {
    with_xarray("conformance/interop/copying.py", &[])
}

/// xarray and GDAL see the same values, masks and dates as the chores do, and the same afterwards.
fn meaning() -> Result {
    let gdal = gdal()?;
    let programs = gdal.to_str().ok_or("the target folder's name is not Unicode")?;
    with_xarray("conformance/interop/meaning.py", &[programs])
}

/// Two readers of OME-Zarr take the images that the chores convert, pack and add levels to.
fn ome() -> Result {
    ZARR3.add("dask")?;
    ZARR3.add("ome")?;
    with_xarray("conformance/interop/ome.py", &[])
}

/// xarray, GDAL and ngff-zarr find in a subset or an append what they would have made themselves.
fn subsets() -> Result {
    ZARR3.add("dask")?;
    ZARR3.add("ome")?;
    let gdal = gdal()?;
    let programs = gdal.to_str().ok_or("the target folder's name is not Unicode")?;
    with_xarray("conformance/interop/subsets.py", &[programs])
}

/// Runs a script whose first argument is the `zarrkit` command.
fn with_xarray(script: &str, arguments: &[&str]) -> Result {
    build_programs(&["zarrkit"])?;
    ZARR3.add("xarray")?;
    ZARR3.interpreter()?.arg(script).arg(built("zarrkit")?).args(arguments).run()
}

/// NumPy agrees with what `cat` writes, and the manual's definition with what `digest` prints.
fn tool() -> Result {
    build_programs(&["zarrkit"])?;
    ZARR3.interpreter()?.arg("conformance/interop/tool.py").arg(built("zarrkit")?).run()
}
