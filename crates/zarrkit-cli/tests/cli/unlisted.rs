//! Nodes that open by their paths, but that no group lists.

use std::fs;
use std::path::Path;

use tempfile::TempDir;
use zarrkit::{Array, DataType, Format, Group};

use crate::support::zarrkit;

fn make(store: &Path, outer: Format, path: &str, inner: Format, value: u8) {
    Group::builder().format(outer).create(store).unwrap();
    let array = Array::builder(&[1], DataType::UINT8).format(inner).create(store.join(path));
    array.unwrap().write(.., [value]).unwrap();
}

#[test]
fn copy_diff_and_digest_overlook_none() {
    for (outer, path, inner, note) in [
        (Format::V3, "__kept", Format::V3, ""),
        (Format::V3, "old", Format::V2, "warning: /old is in format 2, unlike its group"),
        (Format::V2, "new", Format::V3, "warning: /new is in format 3, unlike its group"),
        (Format::V2, "runs/7/a", Format::V2, "warning: /runs becomes a group"),
        (Format::V3, "runs/a", Format::V3, "warning: /runs becomes a group"),
    ] {
        let folder = TempDir::new().unwrap();
        let [one, two, copy] = ["one", "two", "copy"].map(|name| folder.path().join(name));
        make(&one, outer, path, inner, 1);
        make(&two, outer, path, inner, 2);
        let digest = |store: &Path| zarrkit!("digest", store).success();

        let differences = zarrkit!("diff", one, two);
        assert!(differences.to_string().contains("[0]: 1 != 2"), "{path}: {differences}");
        assert_ne!(digest(&one)[..64], digest(&two)[..64], "{path}");

        let copied = zarrkit!("copy", one, copy);
        assert!(copied.status == 0 && copied.stderr.starts_with(note), "{path}: {copied}");
        assert_eq!(zarrkit!("cat", copy, "--node", path).success(), "[1]\n");
        assert_eq!(digest(&copy), digest(&one));
        zarrkit!("diff", one, copy).success();
    }
}

#[test]
fn hidden_folders_and_reserved_names_may_hold_anything() {
    let folder = TempDir::new().unwrap();
    let (store, copy) = (folder.path().join("store"), folder.path().join("copy"));
    make(&store, Format::V3, ".snapshot/a", Format::V3, 1);
    fs::create_dir(store.join("__index")).unwrap();
    fs::write(store.join("__index/zarr.json"), "not JSON").unwrap();
    assert_eq!(zarrkit!("digest", store).success().lines().count(), 1);
    assert_eq!(zarrkit!("copy", store, copy).to_string(), "");
    assert_eq!(zarrkit!("cat", copy.join(".snapshot/a")).success(), "[1]\n");
    zarrkit!("diff", store, copy).success();

    fs::write(copy.join("__index/zarr.json"), "not Json").unwrap();
    let expected = "__index/zarr.json: the files differ, first at byte 5\n[exit 1]";
    assert_eq!(zarrkit!("diff", store, copy).to_string(), expected);
}
