//! Packs the suite's files for the command, which carries them wherever it is installed.

use std::fmt::Write;
use std::path::{MAIN_SEPARATOR, Path};
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_CLI").is_none() {
        return Ok(());
    }
    // In a package, `stores` is a folder. In a checkout it is a link, or on Windows a plain file.
    let folder = if Path::new("stores").is_dir() { "stores" } else { "../stores" };
    println!("cargo::rerun-if-changed={folder}");

    // One string of bytes compiles much sooner than thousands.
    let (mut list, mut contents) = (String::new(), Vec::new());
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            let name = entry.path().strip_prefix(folder)?.to_string_lossy();
            let bytes = fs::read(entry.path())?;
            writeln!(list, "{} {}", bytes.len(), name.replace(MAIN_SEPARATOR, "/"))?;
            contents.extend(bytes);
        }
    }
    let out = env::var("OUT_DIR")?;
    fs::write(Path::new(&out).join("list"), list)?;
    Ok(fs::write(Path::new(&out).join("contents"), contents)?)
}
