//! Reads, validates and writes with no thread, clock or file system. `cargo xtask wasm` runs it.
//!
//! The exit status is the number of the step that failed. WebAssembly has no standard error, so for
//! the message, run it natively: `cargo run --package zarrkit-wasm-check`.

use std::process::ExitCode;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use zarr_array::{Array, Compressor, Config, Data, DataType, Group, Location, MemoryStore, Store};
use zarr_tools::Validator;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A file of a case that zarr-python wrote: three shards of gzipped chunks, and a missing one.
macro_rules! case_file {
    ($path:literal) => {
        include_bytes!(concat!("../../stores/v3/sharding/zarr3-inner-gzip/", $path))
    };
}

fn main() -> ExitCode {
    let steps: [fn() -> Result; 3] = [read, validate, write];
    for (number, step) in (1..).zip(steps) {
        if let Err(error) = step() {
            eprintln!("step {number}: {error}");
            return ExitCode::from(number);
        }
    }
    ExitCode::SUCCESS
}

fn golden_store() -> Result<MemoryStore> {
    let store = MemoryStore::new();
    store.put("zarr.json", &[case_file!("store/zarr.json")])?;
    store.put("c/0/0", &[case_file!("store/c/0/0")])?;
    store.put("c/1/0", &[case_file!("store/c/1/0")])?;
    store.put("c/1/1", &[case_file!("store/c/1/1")])?;
    Ok(store)
}

fn read() -> Result {
    let case: Value = serde_json::from_slice(case_file!("case.json"))?;
    let mut bytes = Vec::new();
    Array::open(Location::new(golden_store()?))?.read::<Data>(..)?.write_canonical(&mut bytes)?;
    let hash = format!("{:x}", Sha256::digest(bytes));
    require(case["arrays"][""]["sha256"] == hash, "the values are not the golden ones")
}

fn validate() -> Result {
    let damaged = golden_store()?;
    damaged.put("c/1/1", &[b"not a shard"])?;
    require(is_valid(&Location::new(golden_store()?))?, "the golden store is refused")?;
    require(!is_valid(&Location::new(damaged))?, "a damaged shard passes")
}

/// The array is large enough that threads would share the work, and they are asked for. Appending,
/// resizing, overwriting and removing take locks.
fn write() -> Result {
    let root = Location::new(MemoryStore::new()).with_config(Config::default().with_threads(4));
    let builder = Array::builder(&[512, 512], DataType::UINT32)
        .chunks(&[64, 64])
        .shards(&[256, 256])
        .compressor(Compressor::gzip(1));
    let values: Vec<u32> = (0..513 * 512).collect();
    let mut array = builder.clone().create(root.at("counts"))?;
    array.write(.., &values[..512 * 512])?;
    array.append(0, &values[512 * 512..])?;
    array.update_attributes(json!({"units": "1"}))?;
    let group = Group::open(&root)?;
    require(group.array("counts")?.read::<Vec<u32>>(..)? == values, "other values came back")?;
    require(is_valid(&root)?, "what was written is not valid")?;

    array.resize(&[100, 100])?;
    builder.overwrite(true).create(root.at("counts"))?;
    group.remove("counts")?;
    require(group.children()?.is_empty(), "the array was not removed")
}

fn is_valid(root: &Location) -> Result<bool> {
    Ok(Validator::new(root).data(true).strict(true).run()?.summary().passed())
}

fn require(is_true: bool, otherwise: &str) -> Result {
    if is_true { Ok(()) } else { Err(otherwise.into()) }
}
