//! The stores, against the test kit and against what real file systems and archivers produce.

#[cfg(unix)]
mod file;
mod kit;
#[cfg(target_os = "linux")]
mod processes;
#[cfg(all(feature = "http", feature = "s3"))]
mod remote;
#[cfg(feature = "zip")]
mod zip;

use zarr_store::{ErrorKind, Result, Store};

fn keys(store: &dyn Store) -> Vec<String> {
    let mut keys: Vec<_> = store.walk("").map(|entry| entry.unwrap().key().to_owned()).collect();
    keys.sort();
    keys
}

#[cfg(unix)]
fn root(store: &zarr_store::FileStore) -> std::path::PathBuf {
    let Some(zarr_store::Address::Folder(root)) = store.address() else { panic!("{store:?}") };
    root
}

/// The names in a directory, hidden ones included.
fn files(directory: &std::path::Path) -> Vec<String> {
    let children = std::fs::read_dir(directory).unwrap();
    let mut names: Vec<_> =
        children.map(|child| child.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, kind: ErrorKind, key: &str, words: &str) {
    let error = result.err().expect("an error");
    assert_eq!((error.kind(), error.key()), (kind, key), "{error}");
    assert!(error.to_string().contains(words), "{error}");
}
