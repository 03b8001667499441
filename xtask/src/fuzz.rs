//! `cargo xtask fuzz`: cargo-fuzz on the targets in `fuzz/`, one after another.

use std::fs;

use crate::shell::{Run, cargo, command, source, target};
use crate::{Result, run_steps};

pub(crate) const MANIFEST: &str = "--manifest-path=fuzz/Cargo.toml";

const CARGO_FUZZ: &str = "cargo-fuzz@0.13.2";
const TARGETS: [&str; 10] = [
    "metadata",
    "types",
    "fills",
    "selections",
    "references",
    "shards",
    "vlen",
    "decoders",
    "imagecodecs",
    "icechunk",
];
const LIBFUZZER_OPTIONS: [&str; 5] =
    ["-rss_limit_mb=1024", "-timeout=60", "-max_len=16384", "-verbosity=0", "-print_final_stats=1"];

pub(crate) fn run(arguments: &[String]) -> Result {
    let (names, minutes) = parse(arguments)?;
    let tools = target("tools")?;
    run_steps(&TARGETS.map(|name| (name, name)), &names, |name| {
        // Optimising it would take longer than it ever runs.
        let install = [CARGO_FUZZ, "--quiet", "--locked", "--debug", "--root"];
        cargo("install").args(install).arg(&tools).run()?;
        share_versions()?;
        let corpus = source("fuzz/corpus").join(name);
        fs::create_dir_all(&corpus)?;
        // Sanitizers need a nightly compiler.
        command(tools.join("bin/cargo-fuzz"))
            .args(["run", "--sanitizer=none", name, "--"])
            .args(LIBFUZZER_OPTIONS)
            .arg(format!("-max_total_time={}", u64::from(minutes) * 60))
            .env("FUZZ_SEEDS", corpus)
            .run()
    })
}

/// The names of targets, and the minutes for each.
fn parse(arguments: &[String]) -> Result<(Vec<String>, u32)> {
    let (mut names, mut minutes) = (Vec::new(), 10);
    let mut words = arguments.iter().flat_map(|argument| argument.splitn(2, '='));
    while let Some(word) = words.next() {
        if word == "--minutes" {
            let number = words.next().and_then(|number| number.parse().ok());
            minutes = number.filter(|&it| it > 0).ok_or("--minutes takes a whole number from 1")?;
        } else {
            names.push(word.to_owned());
        }
    }
    Ok((names, minutes))
}

/// The step in `lint`. The checks themselves are linted with the main workspace.
pub(crate) fn clippy() -> Result {
    share_versions()?;
    cargo("clippy")
        .args([MANIFEST, "--no-default-features", "--target-dir"])
        .arg(target("")?)
        .args(["--", "--deny", "warnings"])
        .run()
}

/// So that the dependencies that are fuzzed are those that are tested.
fn share_versions() -> Result {
    fs::copy(source("Cargo.lock"), source("fuzz/Cargo.lock"))?;
    Ok(())
}
