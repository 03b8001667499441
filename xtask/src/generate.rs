//! `cargo xtask generate`: writes all test data, or only the suite's stores to a given folder.

use crate::Result;
use crate::environments::{Environment, ICECHUNK1, IMAGECODECS, VIRTUAL, ZARR2, ZARR3, from_conda};
use crate::shell::{Run, source};

const GENERATORS: &[(Environment, &str)] = &[
    (ZARR3, "write_zarr3.py"),
    (ZARR3, "write_tensorstore.py"),
    (ZARR3, "write_from_spec.py"),
    (IMAGECODECS, "write_imagecodecs.py"),
    (ZARR2, "write_zarr2.py"),
    (Environment::Node, "write_zarrjs.mjs"),
    (Environment::Node, "write_zarrita.mjs"),
];

/// These write to fixed places: the vectors, and the fixtures of the crates' own tests.
const FIXTURES: &[&str] = &[
    "conformance/generators/write_vectors.py",
    "conformance/generators/record_fixtures.py",
    "crates/zarr-codecs/tests/pipeline/make_byte_arrays.py",
    "crates/zarr-store/tests/fixtures/generate.py",
];

/// These write `conformance/virtual`. Their bytes differ from run to run, so they run only when named.
const VIRTUAL_GENERATORS: &[(Environment, &str)] = &[
    (ICECHUNK1, "write_icechunk1.py"),
    (VIRTUAL, "write_icechunk.py"),
    (VIRTUAL, "write_kerchunk.py"),
];

pub(crate) fn run(arguments: &[String]) -> Result {
    let folder = match arguments {
        [] => source("conformance/stores"),
        [name] if name == "virtual" => {
            return VIRTUAL_GENERATORS.iter().try_for_each(|(environment, script)| {
                environment.interpreter()?.arg(source("conformance/generators").join(script)).run()
            });
        }
        [folder] if !folder.starts_with('-') => std::path::absolute(folder)?,
        _ => return Err("generate takes only the folder to write to, or `virtual`".into()),
    };
    GENERATORS.iter().try_for_each(|(environment, script)| {
        environment
            .interpreter()?
            .arg(source("conformance/generators").join(script))
            .arg(&folder)
            .run()
    })?;
    if arguments.is_empty() {
        ZARR3.add("parquet")?;
        ZARR3.add("zip")?;
        let seven_zip = from_conda("archivers")?.join("bin/7zz");
        for script in FIXTURES {
            ZARR3.interpreter()?.arg(script).env("SEVEN_ZIP", &seven_zip).run()?;
        }
        let script = "crates/zarr-codecs/tests/imagecodecs/make_chunks.py";
        IMAGECODECS.interpreter()?.arg(script).run()?;
    }
    Ok(())
}
