//! The arguments that the commands take, and the JSON that they print.

use std::path::Path;
use std::process::Command;

use regex_lite::Regex;
use serde_json::Value;

use crate::{Listing, Result, output};

/// Runs that print every member between them. `@` stands for a store of the conformance suite.
const SAMPLES: &[&str] = &[
    "info @v2/consolidated/zarr2-nested --list-chunks",
    "info @v3/reports/unknown-storage-transformer",
    "info @v3/sharding/zarr3-index-start --storage",
    "info @draft/hierarchy/zarr2-nested",
    "info @v3/hierarchy/zarr3-dimension-names",
    "digest @v2/consolidated/zarr2-nested",
    "digest @v2/damaged/spec-lfs-pointer",
    "diff @v2/consolidated/zarr2-nested @v2/damaged/spec-lfs-pointer",
    "diff @v2/damaged/spec-lfs-pointer @v2/damaged/spec-lfs-pointer",
    "diff @v2/types/zarr2-int16 @v2/types/zarr2-uint16",
    "validate @v2/damaged/spec-lfs-pointer --data",
    "validate @v2/blosc/tensorstore-snappy-bitshuffle",
    "validate @v2/blosc/zarr2-automatic-uint16",
    "validate @v3/limits/spec-json-depth-exceeded",
    "validate @v3/reports/unknown-storage-transformer",
    "validate @v3/sharding/zarr3-index-start --for zarr-js",
];

/// Members whose contents come from the store.
const OPAQUE: &[&str] =
    &["attributes", "chunk_grid", "configuration", "fill_value", "left", "right", "stored_type"];

/// Members whose values scripts match on.
const ENUMERATED: &[&str] = &["basis", "class", "kind", "node_type", "side", "zarr_format"];

/// Each option with its default, values and aliases, and each positional argument, from `-h`.
pub(crate) fn arguments(programs: &Path) -> Result<Listing> {
    let help =
        |words: &[&str]| output(Command::new(programs.join(words[0])).args(&words[1..]).arg("-h"));
    let overview = help(&["zarrkit"])?;
    let names = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names =
        names.map_while(|line| line.split_whitespace().next()).filter(|&name| name != "help");
    let commands = names.map(|name| vec!["zarrkit", name]).chain([vec!["zarr-conformance"]]);

    let argument = Regex::new(r"^ +(?:(-\w), )?(--[a-z0-9-]+(?: <)?|[<\[][A-Z]+[>\]])")?;
    let detail = Regex::new(r"\[(default|possible values|alias(?:es)?): ([^\]]*)\]")?;
    let mut listing = Listing::new();
    for words in commands {
        let (command, mut latest) = (words.join(" "), String::new());
        for line in help(&words)?.lines() {
            if let Some(found) = argument.captures(line) {
                latest = format!("{command} {}", found[2].replace(" <", " VALUE"));
                listing.insert(latest.clone());
                listing.extend(found.get(1).map(|short| format!("{latest}: {}", short.as_str())));
            }
            for (_, [kind, text]) in detail.captures_iter(line).map(|found| found.extract()) {
                // A default that is told in words may be told in other words.
                let values = text.split(", ").filter(|_| kind != "default" || !text.contains(' '));
                let kind = if kind == "default" { "by default" } else { "takes" };
                listing.extend(values.map(|value| format!("{latest}: {kind} {value}")));
            }
        }
    }
    Ok(listing)
}

/// Each member's place and type.
pub(crate) fn json_members(programs: &Path) -> Result<Listing> {
    let mut listing = Listing::new();
    for sample in SAMPLES {
        let words: Vec<String> = sample.split(' ').map(expand).collect();
        let json = output(Command::new(programs.join("zarrkit")).args(&words).arg("--json"))?;
        describe(&serde_json::from_str(&json)?, &format!("{} $", words[0]), &mut listing);
    }
    Ok(listing)
}

fn expand(word: &str) -> String {
    word.strip_prefix('@').map_or(word.into(), |case| format!("conformance/stores/{case}/store"))
}

fn describe(value: &Value, place: &str, listing: &mut Listing) {
    let name = place.rsplit('.').next().unwrap_or_default();
    let kind = match value {
        _ if OPAQUE.contains(&name) => "any",
        Value::Null => return,
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) if ENUMERATED.contains(&name) => &value.to_string(),
        Value::String(_) => "string",
        Value::Array(items) => {
            items.iter().for_each(|item| describe(item, &format!("{place}[]"), listing));
            "array"
        }
        Value::Object(members) => {
            for (name, member) in members {
                describe(member, &format!("{place}.{name}"), listing);
            }
            "object"
        }
    };
    listing.insert(format!("{place}: {kind}"));
}
