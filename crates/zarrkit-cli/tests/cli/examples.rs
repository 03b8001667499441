//! Runs each command that the manual and the help give as an example.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;
use zarr_testbed::Bucket;
use zarrkit::{Array, Copier, DataType, ExportFormat, Exporter, FileStore, Format, Group, Result};
use zarrkit::{Location, MemoryStore, Store};

use crate::support::{Run, store, zarrkit};

#[test]
fn those_of_the_help_succeed() {
    let overview = zarrkit!("--help").success();
    let names = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = names.map_while(|line| line.split_whitespace().next());
    let helps = names.filter(|&name| name != "help").map(|name| zarrkit!(name, "-h").success());
    for help in helps.chain([overview.clone()]) {
        let lines = help.split_once("Examples:\n").unwrap().1.lines();
        // Two spaces or more lead to the explanation.
        for example in lines.map_while(|line| line.strip_prefix("  ")?.split("  ").next()) {
            run(example).success();
        }
    }
}

#[test]
fn those_of_the_manual_succeed_or_print_what_it_shows() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.chain(["README.md", "crates/zarrkit-cli/README.md"].map(|it| root.join(it)));
    let mut count = 0;
    for page in pages.filter(|path| path.extension().is_some_and(|it| it == "md")) {
        for block in fs::read_to_string(page).unwrap().split("```") {
            if let Some(session) = block.strip_prefix("console\n$ ") {
                let (example, shown) = session.split_once('\n').unwrap();
                assert_eq!(String::from_utf8(run(example).stdout).unwrap(), shown, "{example}");
                count += 1;
            }
            let lines = block.strip_prefix("sh\n").unwrap_or_default().lines();
            let is_ours = |line: &&str| line.starts_with("zarrkit ") || line.contains("<(zarrkit ");
            for example in lines.filter(is_ours).filter(|line| !line.contains(" STORE")) {
                run(example).success();
                count += 1;
            }
        }
    }
    assert!(count > 20);
}

/// Runs it in a shell, in a folder with the stores that it reads. Its URLs lead to a mock server.
fn run(example: &str) -> Run {
    let (folder, bucket) = (tempfile::tempdir().unwrap(), Bucket::default());
    let words: Vec<&str> = example.split_whitespace().collect();
    let read =
        if words[1] == "copy" && !words.contains(&"--append") { &words[..3] } else { &words };
    for word in read {
        let is_store = |name: &&str| {
            name.contains(".zarr") || ["volume.npy", "rain.json", "ocean.icechunk"].contains(name)
        };
        if let Some(name) = word
            .split(['/', '|', '\''])
            .find(is_store)
            .filter(|it| !folder.path().join(it).exists())
        {
            make(name, &folder.path().join(name)).unwrap();
        }
    }
    // A copy's destination must not exist yet, but what its options name must.
    let options = words.iter().skip(read.len() + 1);
    if read.iter().chain(options).any(|word| word.contains("://")) {
        let files = FileStore::new(folder.path()).unwrap();
        for entry in files.walk("").map(Result::unwrap) {
            bucket.insert(entry.key(), files.get(entry.key()).unwrap().unwrap());
        }
    }
    for completions in [".zfunc", ".config/fish/completions"] {
        fs::create_dir_all(folder.path().join(completions)).unwrap();
    }

    let server = bucket.serve();
    let hosts = [("s3://surveys", "s3://bucket"), ("https://example.org", &server.url("/bucket"))];
    let mut urls = words.iter().filter(|word| word.contains("://"));
    assert!(urls.all(|url| hosts.iter().any(|(host, _)| url.starts_with(host))), "{example}");
    let line = hosts.iter().fold(example.to_owned(), |line, (from, to)| line.replace(from, to));
    let mut shell = Command::new("bash");
    shell.env_clear().env("HOME", folder.path()).env("AWS_ENDPOINT_URL", server.url(""));
    shell.env("AWS_ACCESS_KEY_ID", "surveyor").env("AWS_SECRET_ACCESS_KEY", "sesame");
    let script = format!("zarrkit() {{ \"$0\" \"$@\"; }}; {line}");
    println!("{example}");
    Run::of(shell.args(["-c", &script, env!("CARGO_BIN_EXE_zarrkit")]).current_dir(&folder))
}

fn make(name: &str, path: &Path) -> Result<()> {
    match name {
        "cells.zarr" => Copier::new(store("v3/wild/ngff-zarr-05-sharded")).copy_to(path),
        "rain.json" => references(path),
        "ocean.icechunk" => repository(path),
        "nuclei.ome.zarr" => crate::images::nuclei(path),
        "monday.zarr" => day(path, "mm", [1.0, 2.0, 3.0, 4.0]),
        "tuesday.zarr" => {
            day(path, "m", [1.0, 2.5, 3.0, 3.0])?;
            Group::builder().create(path.join("extra")).map(drop)
        }
        "today.zarr" => {
            Copier::new(&climate()?).copy_to(path)?;
            Array::open(path.join("time"))?.write(.., [2, 3])
        }
        "volume.npy" => Exporter::new(&climate()?.array("rain")?, ExportFormat::Npy)
            .write_to(fs::File::create(path)?),
        _ => Copier::new(&climate()?).copy_to(path),
    }
}

/// One of the suite's, whose second branch is called `trial` here.
fn repository(path: &Path) -> Result<()> {
    let from = FileStore::new(crate::icechunk::repository("v1-history"))?;
    let to = FileStore::create(path)?;
    for entry in from.walk("").map(Result::unwrap) {
        let key = entry.key().replace("branch.v1.0", "branch.trial");
        to.put(&key, &[&from.get(entry.key())?.unwrap()])?;
    }
    Ok(())
}

/// References to a file in the bucket, which is also in a folder beside them.
fn references(path: &Path) -> Result<()> {
    let array = json!({"zarr_format": 2, "shape": [4], "chunks": [4], "dtype": "|u1", "fill_value": 0,
                       "compressor": null, "filters": null, "order": "C"});
    let refs = json!({".zgroup": {"zarr_format": 2}, "rain/.zarray": array, "rain/0": ["s3://bucket/rain/1.nc", 4, 4]});
    fs::create_dir(path.with_file_name("rain"))?;
    fs::write(path.with_file_name("rain/1.nc"), "headdata")?;
    Ok(fs::write(path, json!({"version": 1, "refs": refs}).to_string())?)
}

fn day(path: &Path, units: &str, rain: [f32; 4]) -> Result<()> {
    let builder = Array::builder(&[2, 2], DataType::FLOAT32).attributes(json!({"units": units}));
    builder.create(Location::from(path).at("rain"))?.write(.., rain)
}

fn climate() -> Result<Group> {
    let root = Group::builder().format(Format::V2).create(Location::new(MemoryStore::new()))?;
    Group::builder().create(root.at("runs/2024"))?;
    let days = json!({"units": "days since 2024-02-29", "calendar": "standard"});
    let time = Array::builder(&[2], DataType::INT32).dimension_names(["time"]).attributes(days);
    time.create(root.at("time"))?.write(.., [0, 1])?;
    for name in ["rain", "depth", "u", "v"] {
        let builder = Array::builder(&[2, 20, 20], DataType::UINT16).fill_value(u16::MAX);
        let builder = match name {
            "rain" => builder.attributes(json!({"units": "mm", "scale_factor": 0.25})),
            _ => builder,
        };
        let array = builder.dimension_names(["time", "lat", "lon"]).create(root.at(name))?;
        array.write(.., Vec::from_iter(0..800_u16))?;
    }
    Ok(root)
}
