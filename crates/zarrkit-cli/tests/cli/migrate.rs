//! `migrate` and `consolidate`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use insta::assert_snapshot;
use tempfile::TempDir;
use zarrkit::store::ZipStore;
use zarrkit::{Array, DataType, FileStore, Format, Group, Location, Store};

use crate::support::{command, store, zarrkit};

/// A copy of a conformance case's store, under this name.
fn copy_of(case: &str, name: &str) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    let (source, copy) = (FileStore::new(store(case)).unwrap(), create(&path));
    for entry in source.walk("").map(Result::unwrap) {
        copy.put(entry.key(), &[&source.get(entry.key()).unwrap().unwrap()]).unwrap();
    }
    copy.flush().unwrap();
    (folder, path)
}

fn create(path: &Path) -> Box<dyn Store> {
    match path.extension().is_some_and(|extension| extension == "zip") {
        true => Box::new(ZipStore::create(path).unwrap()),
        false => Box::new(FileStore::create(path).unwrap()),
    }
}

#[test]
fn a_folder_and_a_zip_go_through_each_stage() {
    for name in ["store.zarr", "store.zip"] {
        let (_folder, path) = copy_of("v2/consolidated/zarr2-nested", name);
        let session = [
            zarrkit!("migrate", path, "--dry-run", "--remove-v2"),
            zarrkit!("migrate", path),
            zarrkit!("migrate", path),
            zarrkit!("consolidate", path, "--zarr-format", "2"),
            zarrkit!("migrate", path, "--remove-v2"),
            zarrkit!("consolidate", path),
        ];
        insta::allow_duplicates! {
            assert_snapshot!("stages", session.map(|run| run.to_string()).join("\n"));
        }
        assert_eq!(Group::open(&path).unwrap().node().format(), Format::V3);
    }
}

#[test]
fn refusals_say_what_to_do_instead() {
    let cases = [
        "v2/numcodecs/zarr2-base64",
        "v2/objects/zarr2-json2-strings",
        "v2/types/zarr2-struct-sub-array",
        "draft/hierarchy/zarr2-nested",
    ];
    let runs = cases.map(|case| zarrkit!("migrate", copy_of(case, "store").1).to_string());
    assert_snapshot!("refusals", runs.join("\n\n"));
}

#[test]
fn a_member_given_by_its_folder_is_not_taken_from_its_v2_group() {
    let (_folder, path) = copy_of("v2/consolidated/zarr2-nested", "store");
    let message = zarrkit!("migrate", path.join("model"), "--remove-v2").failure(2);
    assert!(message.contains("migrate that group too"), "{message}");
    assert!(path.join("model/.zgroup").exists() && !path.join("model/zarr.json").exists());
}

#[test]
fn a_missing_store_is_not_created() {
    let folder = tempfile::tempdir().unwrap();
    for (chore, name) in [("migrate", "a.zarr"), ("migrate", "a.zip"), ("consolidate", "a.zip")] {
        assert!(zarrkit!(chore, folder.path().join(name)).failure(1).contains("does not exist"));
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[cfg(unix)]
#[test]
fn a_link_to_a_zip_stays_a_link() {
    let (folder, path) = copy_of("v2/hierarchy/zarr2-nested", "store.zip");
    let link = folder.path().join("latest.zip");
    std::os::unix::fs::symlink(&path, &link).unwrap();
    zarrkit!("migrate", link).success();
    assert!(link.is_symlink());
    assert_eq!(Group::open(&path).unwrap().node().format(), Format::V3);
}

const ARRAYS: u8 = 40;

fn fill_with_arrays(path: &Path) {
    let store: std::sync::Arc<dyn Store> = create(path).into();
    for n in 0..ARRAYS {
        let place = Location::new(store.clone()).at(format!("g{}/a{n:02}", n / 10));
        let array = Array::builder(&[2], DataType::UINT8).format(Format::V2).create(place).unwrap();
        array.write(.., &[n, 99][..]).unwrap();
    }
    store.flush().unwrap();
}

#[track_caller]
fn assert_whole(path: &Path) -> Format {
    let root = Group::open(path).unwrap();
    let arrays = root.descendants().unwrap().into_iter().filter(|node| node.is_array());
    let values = arrays.map(|node| node.into_array().unwrap().read::<Vec<u8>>(..).unwrap());
    assert!(values.eq((0..ARRAYS).map(|n| [n, 99])));
    root.node().format()
}

/// Kills a migration as soon as `is_time` says so. Tells whether it was still running.
fn kill_when(path: &Path, is_time: impl Fn() -> bool) -> bool {
    let mut command = command();
    command.arg("migrate").arg(path).arg("--remove-v2").stdout(Stdio::null());
    let mut child = command.spawn().unwrap();
    while !is_time() && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    child.kill().unwrap();
    !child.wait().unwrap().success()
}

#[test]
fn killed_at_any_stage_it_leaves_a_whole_store_and_can_be_run_again() {
    let stages = [("g3/a39/zarr.json", true), ("g2/zarr.json", true), (".zgroup", false)];
    for (key, exists) in stages {
        // A busy machine may let it finish before the signal is sent.
        let was_killed = (0..50).any(|_| {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path();
            fill_with_arrays(path);
            let was_killed = kill_when(path, || path.join(key).exists() == exists);
            assert_whole(path);
            zarrkit!("migrate", path, "--remove-v2").success();
            assert_eq!(assert_whole(path), Format::V3);
            let store = FileStore::new(path).unwrap();
            assert!(store.walk("").all(|entry| !entry.unwrap().name().starts_with(".z")));
            was_killed
        });
        assert!(was_killed, "at {key}");
    }
}

#[test]
fn killed_in_a_zip_it_leaves_the_old_archive_or_the_new() {
    let was_killed = (0..50).any(|_| {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store.zip");
        fill_with_arrays(&path);
        let before = fs::read(&path).unwrap();
        let was_killed = kill_when(&path, || fs::read_dir(folder.path()).unwrap().count() > 1);
        assert!(assert_whole(&path) == Format::V3 || fs::read(&path).unwrap() == before);
        zarrkit!("migrate", path, "--remove-v2").success();
        assert_eq!(assert_whole(&path), Format::V3);
        was_killed
    });
    assert!(was_killed);
}

#[test]
fn consolidating_an_array_is_wrong_usage() {
    let folder = TempDir::new().unwrap();
    Array::builder(&[1], DataType::UINT8).create(folder.path()).unwrap();
    assert!(zarrkit!("consolidate", folder.path()).failure(2).contains("only a group"));
}

#[cfg(unix)]
#[test]
fn a_linked_node_is_not_taken_from_another_store() {
    let folder = TempDir::new().unwrap();
    let [own, other] = ["own", "other"].map(|name| folder.path().join(name));
    Group::builder().format(Format::V2).create(&own).unwrap();
    let builder = Array::builder(&[1], DataType::UINT8).format(Format::V2);
    builder.create(Location::from(&other).at("lat")).unwrap();
    std::os::unix::fs::symlink(other.join("lat"), own.join("lat")).unwrap();

    assert!(zarrkit!("migrate", own, "--remove-v2").failure(2).contains("/lat is a link"));
    assert!(other.join("lat/.zarray").exists() && !own.join("zarr.json").exists());
    zarrkit!("migrate", own).success();
    zarrkit!("migrate", other, "--remove-v2").success();
    zarrkit!("migrate", own, "--remove-v2").success();
    assert_eq!(zarrkit!("cat", own, "--node", "lat").success(), "[0]\n");
}
