//! `api-lister DOCS PROGRAMS [--accept]`, which `cargo xtask api` runs at the root of the repository.
//! `DOCS` has rustdoc's JSON, and `PROGRAMS` the built commands.

mod commands;
mod crates;
mod files;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A line for each thing that is promised, so that a break is a line that has gone.
type Listing = BTreeSet<String>;

const FOLDER: &str = "compatibility/api";

fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [docs, programs, flags @ ..] = &arguments[..] else {
        return Err("usage: api-lister DOCS PROGRAMS [--accept]".into());
    };
    let programs = Path::new(programs);
    let mut listings = crates::listings(Path::new(docs))?;
    listings.insert("command-line".into(), commands::arguments(programs)?);
    listings.insert("json-output".into(), commands::json_members(programs)?);
    listings.insert("rule-codes".into(), files::rule_codes()?);
    listings.insert("programs".into(), files::hashes(Path::new("compatibility/programs"))?);
    let is_kept = compare(listings, flags == ["--accept"])?;
    Ok(if is_kept { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Prints how the listings differ from the committed ones, and tells whether that is in order.
fn compare(mut listings: BTreeMap<String, Listing>, accept: bool) -> Result<bool> {
    for file in fs::read_dir(FOLDER)? {
        let name = file?.file_name().to_string_lossy().replace(".txt", "");
        listings.entry(name).or_default();
    }
    let (mut gone, mut added) = (0, 0);
    for (name, now) in &listings {
        let path = format!("{FOLDER}/{name}.txt");
        let text = if fs::exists(&path)? { fs::read_to_string(&path)? } else { String::new() };
        let promised: Listing = text.lines().map(String::from).collect();
        gone += promised.difference(now).inspect(|line| println!("{name}: - {line}")).count();
        added += now.difference(&promised).inspect(|line| println!("{name}: + {line}")).count();
        if accept {
            fs::write(
                &path,
                promised.union(now).map(|line| format!("{line}\n")).collect::<String>(),
            )?;
        }
    }
    let total: usize = listings.values().map(Listing::len).sum();
    println!("{total} lines: {gone} removed or changed, {added} added");
    if gone > 0 {
        println!("A line marked - is a broken promise: see docs/compatibility.md.");
    } else if added > 0 && !accept {
        println!("If the lines marked + are to be kept for ever, run `cargo xtask api --accept`.");
    }
    Ok(gone == 0 && (accept || added == 0))
}

/// What a command prints. Its status does not count, since `diff` and `validate` fail on purpose.
fn output(command: &mut Command) -> Result<String> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    match output.stdout.is_empty() {
        true => Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)).into()),
        false => Ok(String::from_utf8(output.stdout)?),
    }
}
