//! Stores whose metadata stands for more memory than the process may have.

use std::process::Command;

use tempfile::TempDir;

use crate::support::{Run, command, folder_of};

/// A group of 16 arrays whose elements take 8 MiB each.
fn wide_arrays(dtype: &str, fill: &str) -> TempDir {
    let array = format!(
        r#"{{"zarr_format": 2, "shape": [0], "chunks": [1], "dtype": {dtype}, "order": "C",
            "fill_value": {fill}, "compressor": null, "filters": null}}"#
    );
    let keys: Vec<String> = (0..16).map(|index| format!("{index}/.zarray")).collect();
    let mut files: Vec<_> = keys.iter().map(|key| (key.as_str(), array.as_str())).collect();
    files.push((".zgroup", r#"{"zarr_format": 2}"#));
    folder_of(&files)
}

fn within_100_mib(store: &TempDir, arguments: &str) -> Run {
    let script = format!("ulimit -d 102400; exec \"$0\" {arguments} --threads 1");
    let mut limited = Command::new("sh");
    Run::of(limited.current_dir(store).args(["-c", &script]).arg(command().get_program()))
}

#[test]
fn fill_values_of_zero_share_their_memory() {
    let (bytes, text) = (r#""|S8388608""#, r#""<U2097152""#);
    let record = r#"[["name", "|S8388608"]]"#;
    let empty = r#""""#;
    for (dtype, fill) in [(bytes, empty), (bytes, "null"), (text, "0"), (record, empty)] {
        let tree = within_100_mib(&wide_arrays(dtype, fill), "tree .").success();
        assert_eq!(tree.lines().count(), 17, "{tree}");
    }
}

#[test]
fn a_fill_value_that_does_not_fit_is_an_error() {
    let run = within_100_mib(&wide_arrays(r#""<U2097152""#, r#""a""#), "tree .");
    assert_eq!(run.status, 1, "{run}");
    assert!(run.to_string().contains("cannot allocate 8388608 bytes"), "{run}");
}

#[test]
fn a_copy_keeps_little_for_each_array() {
    let attributes = format!(r#"{{"ticks": {:?}}}"#, [1; 1000]);
    let array = r#"{"zarr_format": 2, "shape": [0], "chunks": [1], "dtype": "|u1", "order": "C",
        "fill_value": 0, "compressor": null, "filters": null}"#;
    let keys = [".zarray", ".zattrs"].map(|name| (0..1200).map(move |n| format!("in/{n}/{name}")));
    let keys = keys.map(Vec::from_iter);
    let mut files = vec![("in/.zgroup", r#"{"zarr_format": 2}"#)];
    files.extend(keys[0].iter().map(|key| (key.as_str(), array)));
    files.extend(keys[1].iter().map(|key| (key.as_str(), attributes.as_str())));
    let folder = folder_of(&files);
    within_100_mib(&folder, "copy in out").success();
    assert_eq!(folder.path().join("out").read_dir().unwrap().count(), 1201);
}

#[test]
fn a_file_that_is_larger_than_memory_is_copied_and_compared() {
    let folder = folder_of(&[("in/.zgroup", r#"{"zarr_format": 2}"#)]);
    let table = std::fs::File::create(folder.path().join("in/table.parquet")).unwrap();
    table.set_len(110 << 20).unwrap();
    within_100_mib(&folder, "copy in out.zip").success();
    within_100_mib(&folder, "diff in out.zip").success();
    assert!(folder.path().join("out.zip").metadata().unwrap().len() > 110 << 20);
}
