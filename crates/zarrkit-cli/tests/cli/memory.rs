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
