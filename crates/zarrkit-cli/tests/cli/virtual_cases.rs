//! The cases of `conformance/virtual`, from a folder, a web server and a bucket.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};
use zarr_testbed::{Bucket, Server};
use zarrkit::{Array, FileStore, Location, Store};

use crate::remote::aimed_at;
use crate::support::Run;

#[derive(Deserialize)]
struct Case {
    views: Vec<View>,
}

#[derive(Deserialize)]
struct View {
    options: Vec<String>,
    #[serde(default)]
    arrays: BTreeMap<String, Expected>,
    #[serde(default)]
    is_sound: bool,
    refuse: Option<String>,
    #[serde(default)]
    node: String,
}

#[derive(Deserialize)]
struct Expected {
    shape: Vec<u64>,
    sha256: String,
}

#[test]
fn in_a_folder() {
    check_all(|_| String::new());
}

#[test]
fn on_a_web_server() {
    check_all(|server| server.url("/bucket/case/"));
}

#[test]
fn in_a_bucket() {
    check_all(|_| "s3://bucket/case/".into());
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

/// `base` gives what is put before the names in a case's folder.
fn check_all(base: impl Fn(&Server) -> String) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../conformance/virtual");
    let formats = children(&root).filter(|path| path.is_dir());
    let folders: Vec<_> = formats.flat_map(|format| children(&format)).collect();
    assert!(folders.len() > 10);
    for folder in folders {
        let (bucket, files) = (Bucket::default(), FileStore::new(&folder).unwrap());
        for entry in files.walk("").map(Result::unwrap) {
            bucket
                .insert(&format!("case/{}", entry.key()), files.get(entry.key()).unwrap().unwrap());
        }
        let server = bucket.serve();
        let mut names = children(&folder).map(|it| it.file_name().unwrap().display().to_string());
        let (name, base) = (names.find(|name| name.starts_with("store")).unwrap(), base(&server));
        let case: Case = serde_json::from_slice(&files.get("case.json").unwrap().unwrap()).unwrap();
        for view in case.views {
            println!("{} {:?}", folder.display(), view.options);
            let options =
                view.options.iter().map(|it| it.replace("=files", &format!("={base}files")));
            let options: Vec<_> = options.collect();
            view.check(&format!("{base}{name}"), |arguments| {
                Run::of(aimed_at(&server).current_dir(&folder).args(arguments).args(&options))
            });
        }
    }
}

impl View {
    fn check(&self, store: &str, run: impl Fn(&[&str]) -> Run) {
        let cat = |node: &str| run(&["cat", store, "--format=raw", "--node", node]);
        if let Some(expected) = &self.refuse {
            let message = cat(&self.node).failure(1);
            assert!(message.contains(expected), "{message}");
            assert_eq!(run(&["validate", store, "--data"]).status, 1);
        }
        for (path, expected) in &self.arrays {
            let read = cat(path);
            assert_eq!(read.status, 0, "{read}");
            assert_eq!(sha256(&read.stdout), expected.sha256, "{path}");
        }
        if !self.is_sound {
            return;
        }
        let report = run(&["validate", store, "--data", "--json"]).success();
        let count = serde_json::from_str::<Value>(&report).unwrap()["summary"]["arrays"].clone();
        assert_eq!(count, self.arrays.len(), "{report}");
        let folder = tempfile::tempdir().unwrap();
        let copy = folder.path().join("copy.zarr");
        run(&["copy", store, copy.to_str().unwrap()]).success();
        for (path, expected) in &self.arrays {
            assert_eq!(
                Array::open(Location::from(&copy).at(path)).unwrap().shape(),
                expected.shape
            );
            let read = crate::support::zarrkit!("cat", copy, "--format=raw", "--node", path);
            assert_eq!(sha256(&read.stdout), expected.sha256, "{path} in the copy");
        }
    }
}

fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
