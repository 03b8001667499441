//! Which absent Parquet files are losses, and which are gaps of a sparse array.
#![cfg(feature = "parquet")]

use std::fs;
use std::sync::Arc;

use parquet::data_type::{ByteArray, ByteArrayType};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use pollster::block_on;
use zarr_references::ParquetReferences;
use zarr_store::{ErrorKind, Follow, Manifest, ReferencedFiles};

/// A file of `size` rows, of which the first `used` have an inline chunk.
fn record(size: usize, used: usize) -> Vec<u8> {
    let schema = parse_message_type("message schema { optional binary raw; }").unwrap();
    let mut file = SerializedFileWriter::new(Vec::new(), schema.into(), Arc::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    let levels: Vec<_> = (0..size).map(|row| i16::from(row < used)).collect();
    let values = vec![ByteArray::from("x"); used];
    column.typed::<ByteArrayType>().write_batch(&values, Some(&levels), None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    file.into_inner().unwrap()
}

/// The records whose first chunk is an error, in an array with `step` chunks in each of its rows.
/// Each character of `files` is a record: `#` is full, `+` lacks one chunk, and `.` has no file.
fn lost(size: usize, step: usize, files: &str) -> Vec<usize> {
    let (folder, rows) = (tempfile::tempdir().unwrap(), files.len() * size / step);
    let array = format!(r#"{{"shape": [{rows}, {step}], "chunks": [1, 1]}}"#);
    let metadata = format!(r#"{{"record_size": {size}, "metadata": {{"a/.zarray": {array}}}}}"#);
    fs::write(folder.path().join(".zmetadata"), metadata).unwrap();
    for (number, kind) in files.char_indices().filter(|(_, kind)| *kind != '.') {
        let bytes = record(size, size - usize::from(kind == '+'));
        fs::create_dir_all(folder.path().join("a")).unwrap();
        fs::write(folder.path().join(format!("a/refs.{number}.parq")), bytes).unwrap();
    }
    let own = Arc::new(ReferencedFiles::at_path(folder.path(), &Follow::default()).unwrap());
    let set = block_on(ParquetReferences::open(&own, &Default::default())).unwrap().unwrap();
    let fails = |record: &usize| {
        let key = format!("a/{}.{}", record * size / step, record * size % step);
        let lost = format!("a/refs.{record}.parq");
        block_on(set.find(&key)).is_err_and(|error| error.key() == lost)
    };
    let lost: Vec<_> = (0..files.len()).filter(fails).collect();

    assert_eq!(block_on(set.list("a/")).is_ok(), lost.is_empty(), "a copy lists them");
    let faults = block_on(set.check("")).unwrap();
    assert_eq!(faults.iter().any(|fault| fault.kind() == ErrorKind::Damaged), !lost.is_empty());
    let is_remarked_on = !block_on(set.absent_files("")).unwrap().is_empty();
    assert!(!lost.is_empty() || is_remarked_on == files.contains('.'));
    lost
}

#[test]
fn a_gap_of_whole_large_files_in_a_dense_array_is_a_loss() {
    assert_eq!(lost(1000, 1, "#.#"), [1]);
    assert_eq!(lost(1000, 1, ".#"), [0]);
    assert_eq!(lost(1000, 3, "#...#."), [1, 2, 3, 5]);
    assert_eq!(lost(1000, 1, "#################.##"), [17]);
}

#[test]
fn any_other_gap_is_one_of_a_sparse_array() {
    for (size, step, files) in [
        (1000, 1, "##"),
        (1000, 1, "..."),
        (1000, 1, "+.#"),
        (1000, 1, "#..+."),
        (1000, 500, "#.#"),
        (6, 1, "#.#"),
    ] {
        assert!(lost(size, step, files).is_empty(), "{size}, {step}, {files}");
    }
}
