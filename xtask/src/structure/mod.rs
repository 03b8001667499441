//! The shape of the workspace: which crate needs which, and that each feature builds by itself.

mod hidden;
mod modules;
mod sources;

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use crate::shell::{Run, cargo, source};
use crate::{Result, all, run_steps};

type Check = fn() -> Result;

const CHECKS: &[(&str, Check)] = &[
    ("edges", edges),
    ("modules", modules::check),
    ("hidden", hidden::check),
    ("local", local_is_light),
    ("icu", no_icu),
    ("pure", pure_rust),
    ("features", each_feature),
];

/// Each crate, and those of the project that it uses directly. Imports point down this table.
const EDGES: &[(&str, &[&str])] = &[
    ("zarrkit-cli", &["zarrkit"]),
    ("zarrkit", &["zarr-array", "zarr-derive", "zarr-tools"]),
    (
        "zarr-tools",
        &[
            "zarr-array",
            "zarr-codecs",
            "zarr-conventions",
            "zarr-dtype",
            "zarr-fill",
            "zarr-json",
            "zarr-meta",
            "zarr-store",
        ],
    ),
    (
        "zarr-array",
        &[
            "zarr-buffer",
            "zarr-codecs",
            "zarr-dtype",
            "zarr-fill",
            "zarr-icechunk",
            "zarr-json",
            "zarr-meta",
            "zarr-references",
            "zarr-store",
        ],
    ),
    ("zarr-icechunk", &["zarr-buffer", "zarr-store"]),
    ("zarr-references", &["zarr-json", "zarr-store"]),
    ("zarr-conventions", &["zarr-dtype", "zarr-fill", "zarr-json", "zarr-meta"]),
    ("zarr-derive", &[]),
    ("zarr-store", &[]),
    ("zarr-codecs", &["zarr-buffer", "zarr-dtype", "zarr-fill", "zarr-json"]),
    ("zarr-buffer", &["zarr-dtype", "zarr-fill"]),
    ("zarr-meta", &["zarr-dtype", "zarr-fill", "zarr-json"]),
    ("zarr-fill", &["zarr-dtype", "zarr-json"]),
    ("zarr-dtype", &["zarr-json"]),
    ("zarr-json", &[]),
    // The judge shares no code with what it judges.
    ("zarr-conformance", &[]),
];

const PURE_CRATES: [&str; 5] = ["zarr-json", "zarr-dtype", "zarr-fill", "zarr-meta", "zarr-buffer"];

/// The features that the manual says need no C compiler.
const PURE_FEATURES: [&str; 15] = [
    "bz2",
    "derive",
    "gzip",
    "jpeg",
    "jpeg2000",
    "jpegxl",
    "ndarray-0-17",
    "num-complex-0-4",
    "pcodec",
    "png",
    "references",
    "webp",
    "zfp",
    "zip",
    "zlib",
];

pub(crate) fn run(names: &[String]) -> Result {
    run_steps(CHECKS, names, |check| check())
}

fn edges() -> Result {
    for folder in fs::read_dir(source("crates"))? {
        let name = folder?.file_name();
        if !EDGES.iter().any(|(known, _)| name == *known) {
            return Err(format!("{} is not in the table of edges", name.display()).into());
        }
    }
    all(EDGES.iter().map(|(name, allowed)| {
        let used = dependencies(name, &["--all-features", "--depth=1"])?;
        let own: Vec<_> = used.iter().filter(|it| it.starts_with("zarr") && it != name).collect();
        match own == *allowed {
            true => Ok(()),
            false => Err(format!("{name} uses {own:?}, and should use {allowed:?}").into()),
        }
    }))
}

/// A program that only reads and writes local arrays compiles no chore, and no HTTP client.
fn local_is_light() -> Result {
    const REMOTE_FEATURES: [&str; 4] = ["azure", "gcs", "http", "s3"];
    const UNWANTED: [&str; 5] = ["hyper", "object_store", "reqwest", "rustls", "zarr-tools"];
    let mut local = features("zarr-array")?;
    local.retain(|feature| !REMOTE_FEATURES.contains(&feature.as_str()));
    let used = dependencies("zarr-array", &["--features", &local.join(",")])?;
    match UNWANTED.iter().find(|&&name| used.contains(name)) {
        Some(name) => Err(format!("zarr-array needs {name} without a remote feature").into()),
        None => Ok(()),
    }
}

/// Later versions of `idna_adapter` bring in ICU, which takes long to build.
fn no_icu() -> Result {
    match dependencies("zarrkit-cli", &["--all-features"])?
        .iter()
        .find(|name| name.starts_with("icu_"))
    {
        Some(name) => Err(format!("{name} came in: keep idna_adapter at 1.1.0").into()),
        None => Ok(()),
    }
}

/// The crates that building `name` needs, and itself.
fn dependencies(name: &str, options: &[&str]) -> Result<BTreeSet<String>> {
    let mut tree = cargo("tree");
    tree.args(["--package", name, "--edges=normal,build", "--prefix=none"]);
    let lines = tree.args(options).printed()?;
    Ok(lines.lines().filter_map(|line| Some(line.split(' ').next()?.to_owned())).collect())
}

fn pure_rust() -> Result {
    all(PURE_CRATES.map(|name| without_c(&mut check(name, "")).run()))
}

/// A feature turns on just its namesake below, so one check serves all crates that have it: that of
/// the highest one with code of its own behind it. The facade with none checks those below with none.
fn each_feature() -> Result {
    let mut checks = vec![("zarrkit", String::new()), ("zarr-conformance", String::new())];
    for name in ["zarr-codecs", "zarr-tools", "zarr-array", "zarrkit", "zarr-store"] {
        for feature in features(name)? {
            if checks.iter().all(|(_, checked)| *checked != feature) {
                checks.push((name, feature));
            }
        }
    }
    all(checks.iter().map(|(name, feature)| {
        let mut check = check(name, feature);
        if feature.is_empty() || PURE_FEATURES.contains(&feature.as_str()) {
            without_c(&mut check);
        }
        check.run()
    }))
}

/// The features that users may name, from the crate's manifest.
fn features(name: &str) -> Result<Vec<String>> {
    let manifest = fs::read_to_string(source(&format!("crates/{name}/Cargo.toml")))?;
    let table = manifest.lines().skip_while(|line| *line != "[features]").skip(1);
    let table = table.take_while(|line| !line.starts_with('['));
    let names = table.filter_map(|line| Some(line.split_once(" = [")?.0));
    let is_single =
        |name: &&str| !["default", "all-codecs"].contains(name) && !name.starts_with('_');
    Ok(names.filter(is_single).map(String::from).collect())
}

fn check(name: &str, feature: &str) -> Command {
    let mut check = cargo("check");
    check.args(["--quiet", "--package", name, "--no-default-features"]);
    check.arg(format!("--features={feature}"));
    check
}

/// A build script that looks for a C or C++ compiler finds one that fails. Linking is not affected.
fn without_c(cargo: &mut Command) -> &mut Command {
    cargo.envs([("CC", "false"), ("CXX", "false")])
}
