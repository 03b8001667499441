//! Files that are no chunk or document, and names that a destination has no room for.

#[cfg(unix)]
use std::fs;

use tempfile::TempDir;
use zarrkit::{DiffScope, Differ, Digester, Format, Group};

use super::*;
use crate::elements::assert_refused;

const FILES: [&str; 6] = [
    ".gitignore",
    "OME/METADATA.ome.xml",
    "README",
    "a/c/notes",
    "a/empty",
    "shapes/.cache/0.parquet",
];
const HOUSEKEEPING: [&str; 5] =
    [".DS_Store", "a/._empty", "__MACOSX/x", "a/.zarrkit-write.lock", "a/c/99"];

fn with_files() -> Watched {
    let source = Watched::new();
    filled(numbers(&[4]).chunks(&[2]), source.root().at("a"), 1);
    for key in FILES.iter().chain(&HOUSEKEEPING) {
        source.inner.insert(key, if *key == "a/empty" { "" } else { key }).unwrap();
    }
    source
}

fn differences(left: impl Into<Location>, right: impl Into<Location>) -> Vec<serde_json::Value> {
    let found = Differ::new(left, right).run().unwrap();
    found.iter().map(|(path, difference)| difference.to_json(path).to_value()).collect()
}

#[test]
fn they_go_to_folders_zips_and_other_stores_and_system_files_do_not() {
    let (source, folder, last) = (with_files(), TempDir::new().unwrap(), Watched::new());
    let (first, zip) = (folder.path().join("first"), folder.path().join("a.zip"));
    copier(source.root()).copy_to(&first).unwrap();
    copier(&first).format(Format::V2).copy_to(&zip).unwrap();
    copier(&zip).copy_to(last.root()).unwrap();
    let (old, new) = (source.contents(), last.contents());
    assert!(FILES.iter().all(|key| new.get(*key) == Some(&old[*key])), "{new:?}");
    assert!(HOUSEKEEPING.iter().all(|key| !new.contains_key(*key)), "{new:?}");
    assert!(differences(source.root(), &zip).is_empty());
}

#[test]
fn the_root_does_not_open_without_them_and_a_copy_of_them_resumes() {
    for node in ["", "a"] {
        let source = with_files().root().at(node);
        for allowed in 0.. {
            let to = Watched::new();
            to.allow_writes(allowed);
            let is_done = copier(&source).copy_to(to.root()).is_ok();
            assert!(Node::open(to.root()).is_err() || differences(&source, to.root()).is_empty());
            to.allow_writes(i64::MAX);
            copier(&source).resume(true).copy_to(to.root()).unwrap();
            assert!(differences(&source, to.root()).is_empty());
            if is_done {
                break;
            }
        }
    }
}

#[test]
fn a_finished_copy_must_have_them_and_may_have_more() {
    let (source, to) = (with_files(), Watched::new());
    copier(source.root()).copy_to(to.root()).unwrap();
    to.inner.insert("thesis.tex", "mine").unwrap();
    copier(source.root()).resume(true).copy_to(to.root()).unwrap();
    to.inner.insert("README", "readme").unwrap();
    assert_refused(copier(source.root()).resume(true).copy_to(to.root()), &["different"]);
}

#[test]
fn diff_compares_them_and_digest_does_not() {
    let (left, right) = (with_files(), with_files());
    right.inner.delete("OME/METADATA.ome.xml").unwrap();
    right.inner.insert("README", "READ").unwrap();
    right.inner.insert("a/c/notes", "a/c/Notes").unwrap();
    right.inner.insert("a/more", "").unwrap();
    let expected = [
        serde_json::json!({"path": "OME/METADATA.ome.xml", "kind": "only", "side": "left"}),
        serde_json::json!({"path": "README", "kind": "file", "offset": 4}),
        serde_json::json!({"path": "a/c/notes", "kind": "file", "offset": 4}),
        serde_json::json!({"path": "a/more", "kind": "only", "side": "right"}),
    ];
    assert_eq!(differences(left.root(), right.root()), expected);
    let values_only = Differ::new(left.root(), right.root()).scope(DiffScope::Values);
    assert!(values_only.run().unwrap().is_empty());
    let digest = |store: &Watched| Digester::new(store.root()).run().unwrap().remove(0).1.unwrap();
    assert_eq!(digest(&left), digest(&right));
}

#[test]
fn one_that_is_in_the_way_of_the_copy_is_refused() {
    for (old, key, new) in [
        (Format::V3, "a/1", Format::V2),
        (Format::V3, "a/7", Format::V2),
        (Format::V3, "a/0/notes", Format::V2),
        (Format::V2, "a/c", Format::V3),
        (Format::V2, "a/c/0", Format::V3),
    ] {
        let (source, to) = (Watched::new(), Watched::new());
        filled(numbers(&[4]).chunks(&[2]).format(old), source.root().at("a"), 1);
        source.inner.insert(key, "mine").unwrap();
        assert_refused(copier(source.root()).format(new).copy_to(to.root()), &[key, "in the way"]);
        assert!(to.contents().is_empty());
    }
}

#[test]
fn nodes_in_an_arrays_folder_or_a_hidden_one_come_along() {
    let (source, to) = (TempDir::new().unwrap(), Watched::new());
    filled(numbers(&[4]), Location::from(source.path()).at("a"), 1);
    for path in ["a/mask", ".old/b"] {
        filled(numbers(&[4]).chunks(&[1]), source.path().join(path), 5);
    }
    copier(source.path()).chunks(shape("2")).copy_to(to.root()).unwrap();
    for path in ["a/mask", ".old/b"] {
        assert_eq!(values(to.root().at(path)), [5, 6, 7, 8]);
    }
}

#[test]
fn keys_outside_the_shape_are_left_out_with_a_warning() {
    let source = Watched::new();
    filled(numbers(&[4]).chunks(&[2]).format(Format::V2), source.root(), 1);
    for (key, expected) in [("2024", "\"2024\" is left out"), ("2023", "2 keys are left out")] {
        source.inner.insert(key, "results").unwrap();
        let plan = copier(source.root()).start(Watched::new().root()).unwrap();
        let warnings: String = plan.warnings().collect();
        assert!(warnings.contains(expected) && warnings.contains(key), "{warnings}");
    }
}

#[test]
fn an_unfinished_copy_within_the_source_is_refused() {
    let folder = TempDir::new().unwrap();
    Group::builder().create(folder.path()).unwrap();
    drop(copier(with_files().root()).start(folder.path().join("part")).unwrap());
    assert_refused(copier(folder.path()).copy_to(Watched::new().root()), &["part", "unfinished"]);
}

#[cfg(target_os = "linux")]
#[test]
fn links_are_followed_unless_they_loop_and_what_cannot_be_copied_is_refused() {
    use std::os::unix::{ffi::OsStrExt, fs::symlink};
    let folder = TempDir::new().unwrap();
    let path = |name: &str| folder.path().join(name);
    filled(numbers(&[4]), Location::from(path("in")).at("a"), 1);
    fs::create_dir(path("tables")).unwrap();
    fs::write(path("tables/x.csv"), "1,2").unwrap();
    symlink(path("tables"), path("in/a/tables")).unwrap();
    symlink(path("in"), path("tables/back")).unwrap();
    symlink("..", path("in/a/up")).unwrap();
    let to = Watched::new();
    copier(path("in")).copy_to(to.root()).unwrap();
    let keys = ["a/c/0", "a/tables/x.csv", "a/zarr.json", "zarr.json"];
    assert!(to.contents().keys().eq(keys), "{:?}", to.contents());

    symlink("nowhere", path("in/broken")).unwrap();
    assert_refused(copier(path("in")).copy_to(path("out")), &["broken"]);
    assert!(!path("out").exists());
    fs::remove_file(path("in/broken")).unwrap();
    fs::write(path("in").join(std::ffi::OsStr::from_bytes(b"caf\xe9")), "").unwrap();
    assert_refused(copier(path("in")).copy_to(Watched::new().root()), &["caf", "UTF-8"]);
}

/// As the usual file system of macOS does, it ignores letter case and how an accent is spelled.
#[derive(Clone, Debug)]
struct Folding(Watched);

fn fold(key: &str) -> String {
    key.to_lowercase().replace("e\u{301}", "\u{e9}")
}

impl Store for Folding {
    fn get(&self, key: &str) -> store::Result<Option<Bytes>> {
        self.0.get(&fold(key))
    }

    fn put(&self, key: &str, parts: &[&[u8]]) -> store::Result<()> {
        self.0.put(&fold(key), parts)
    }

    fn delete(&self, key: &str) -> store::Result<()> {
        self.0.delete(&fold(key))
    }

    fn list(&self, prefix: &str) -> store::Result<Listing> {
        self.0.list(&fold(prefix))
    }

    fn capabilities(&self) -> Capabilities {
        self.0.capabilities()
    }
}

#[test]
fn names_that_the_destination_takes_for_one_are_refused_and_nothing_changes() {
    let pairs = [["t", "T"], ["g/Ab/x", "g/aB/y"], ["\u{e9}", "e\u{301}"]];
    let of_arrays = pairs.map(|pair| (pair, None));
    let of_files = ["A", "a/C/0", "Zarr.json"].map(|file| (["a", "b"], Some(file)));
    for (arrays, file) in of_arrays.into_iter().chain(of_files) {
        let source = Watched::new();
        for (path, first) in arrays.into_iter().zip([1, 5]) {
            filled(numbers(&[2]), source.root().at(path), first);
        }
        file.into_iter().for_each(|file| source.inner.insert(file, "mine").unwrap());
        let (empty, old) = (Watched::new(), Watched::new());
        filled(numbers(&[2]), old.root(), 9);
        for to in [empty, old] {
            let (before, folding) = (to.contents(), Location::new(Folding(to.clone())));
            assert_refused(copier(source.root()).overwrite(true).copy_to(folding), &["apart"]);
            assert_eq!(to.contents(), before);
        }
        let exact = Watched::new();
        copier(source.root()).copy_to(exact.root()).unwrap();
        assert!(exact.contents().keys().eq(source.contents().keys()));
    }
}
