//! `cargo xtask test`: everything that needs only Rust and a C and C++ compiler.

use crate::shell::{EVERYTHING, Run, cargo};
use crate::{Result, all, conformance, examples, structure};

pub(crate) fn run(arguments: &[String]) -> Result {
    if !arguments.is_empty() {
        return Err("test takes no arguments; use `cargo test` to run some of the tests".into());
    }
    let without_compressors = ["--package=zarr-codecs", "--no-default-features", "--test=pipeline"];
    all([
        cargo("test").args(EVERYTHING).arg("--no-fail-fast").run(),
        cargo("test").args(without_compressors).run(),
        examples::run_all(),
        conformance::run(&[]),
        structure::run(&[]),
    ])
}
