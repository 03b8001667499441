//! Consolidated metadata follows each edit, however the node was reached.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use zarrkit::{Array, Format, Group, Location, Migrator, Validator, consolidate};

use super::layouts;
use crate::mock::Mock;

/// Every copy says what the nodes' own documents do.
#[track_caller]
fn assert_current(root: impl Into<Location>) {
    let validation = Validator::new(root).run().unwrap();
    let findings = validation.findings().iter().map(|it| format!("{it:?}"));
    let stale: Vec<_> = findings.filter(|it| it.contains("consolidated-node")).collect();
    assert!(stale.is_empty(), "{stale:#?}");
}

fn json_at(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// Edits the hierarchy at `root`, each time opening a node as a store of its own.
fn edit_by_own_paths(root: &dyn Fn(&str) -> Location, format: Format) {
    let builder = layouts(3)[0].clone().format(format);
    builder.clone().create(root("").at("inner/a")).unwrap();
    consolidate(root("/inner")).unwrap();
    consolidate(root("")).unwrap();

    Array::open(root("/inner/a")).unwrap().append(0, [4]).unwrap();
    assert_current(root(""));
    Group::open(root("/inner")).unwrap().update_attributes(json!({"a": 1})).unwrap();
    assert_current(root(""));
    builder.clone().attributes(json!({"b": 2})).create(root("/inner/b")).unwrap();
    assert_current(root(""));
    builder.overwrite(true).create(root("/inner/b")).unwrap();
    assert_current(root(""));
    Group::open(root("/inner")).unwrap().remove("a").unwrap();
    assert_current(root(""));
}

#[test]
fn edits_of_a_folder_reach_the_groups_above_it() {
    for format in [Format::V2, Format::V3] {
        let folder = tempfile::tempdir().unwrap();
        edit_by_own_paths(&|path| format!("{}{path}", folder.path().display()).into(), format);
    }
}

#[cfg(unix)]
#[test]
fn an_edit_through_a_link_reaches_the_groups_of_the_link_and_of_its_target() {
    let folder = tempfile::tempdir().unwrap();
    let [home, view] = ["home", "view"].map(|name| folder.path().join(name));
    layouts(3)[0].clone().create(Location::from(&home).at("a")).unwrap();
    Group::builder().create(&view).unwrap();
    std::os::unix::fs::symlink(home.join("a"), view.join("b")).unwrap();
    assert_eq!([&home, &view].map(|group| consolidate(group).unwrap()), [2, 2]);
    for (length, link) in [(4, Location::from(view.join("b"))), (5, Location::from(&view).at("b"))]
    {
        Array::open(link).unwrap().append(0, [4]).unwrap();
        for (group, name) in [(&home, "a"), (&view, "b")] {
            let copy = json_at(&group.join("zarr.json"))["consolidated_metadata"].take();
            assert_eq!(copy["metadata"][name]["shape"], json!([length]));
        }
    }
}

#[test]
fn an_overwrite_takes_the_old_array_out_of_the_other_format() {
    let folder = tempfile::tempdir().unwrap();
    let root = Location::from(folder.path());
    for name in ["a", "b"] {
        layouts(3)[0].clone().format(Format::V2).create(root.at(name)).unwrap();
    }
    consolidate(&root).unwrap();
    Migrator::new(&root).plan().unwrap().run().unwrap();
    layouts(7)[1].clone().overwrite(true).create(root.at("a")).unwrap();
    let old = json_at(&folder.path().join(".zmetadata"))["metadata"].take();
    assert_eq!((old.get("a/.zarray"), &old["b/.zarray"]["shape"]), (None, &json!([3])));
    let new = json_at(&folder.path().join("zarr.json"))["consolidated_metadata"].take();
    assert_eq!(new["metadata"]["a"]["shape"], json!([7]));
}

/// zarr-python gathers the members of a group from neighbouring entries, and needs every group.
#[test]
fn a_new_entry_has_its_groups_and_lies_beside_its_siblings() {
    let folder = tempfile::tempdir().unwrap();
    let (root, document) = (Location::from(folder.path()), folder.path().join("zarr.json"));
    let create = |path| layouts(3)[0].clone().create(root.at(path)).unwrap();
    let paths = || {
        let group = Group::open(&root).unwrap().node().document().json().clone();
        let entries = group.get("consolidated_metadata").unwrap().get("metadata").unwrap();
        entries.as_members().unwrap().into_iter().map(|(path, _)| path).collect::<Vec<_>>()
    };
    _ = ["a/x", "b/x"].map(create);
    consolidate(&root).unwrap();
    create("a/y");
    assert_eq!(paths(), ["a", "a/x", "a/y", "b", "b/x"]);

    let before = fs::read(&document).unwrap();
    Group::builder().create(root.at("c")).unwrap();
    fs::write(&document, before).unwrap();
    create("c/x");
    assert_eq!(paths(), ["a", "a/x", "a/y", "b", "b/x", "c", "c/x"]);
}

#[test]
fn consolidating_loses_no_edit_that_comes_meanwhile() {
    let bucket = Mock::default();
    layouts(3)[0].clone().create(bucket.client().at("a")).unwrap();
    let mut edits =
        vec![("zarr.json", "attributes", json!({"a": 1})), ("a/zarr.json", "shape", json!([9]))];
    bucket.before_each(move |request, values| {
        if request == "put-if zarr.json"
            && let Some((key, member, value)) = edits.pop()
        {
            let mut document: Value = serde_json::from_slice(&values.get(key).unwrap()).unwrap();
            document[member] = value;
            values.set(key, Some(document.to_string().into()));
        }
        Ok(())
    });
    consolidate(bucket.client()).unwrap();
    let root: Value =
        serde_json::from_slice(&bucket.state().values.get("zarr.json").unwrap()).unwrap();
    let shape = &root["consolidated_metadata"]["metadata"]["a"]["shape"];
    assert_eq!((&root["attributes"], shape), (&json!({"a": 1}), &json!([9])));
}

#[cfg(feature = "s3")]
#[test]
fn edits_in_a_bucket_reach_the_groups_above_the_url() {
    for format in [Format::V2, Format::V3] {
        let server = zarr_testbed::Bucket::default().serve();
        edit_by_own_paths(&|path| super::in_bucket(&server, &format!("g{path}")), format);
    }
}

#[test]
fn what_only_looks_like_consolidated_metadata_above_a_store_is_left_alone() {
    for text in ["", "[]", "{}"] {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(".zmetadata"), text).unwrap();
        let mut array = layouts(3)[2].clone().create(folder.path().join("a")).unwrap();
        array.append(0, [4]).unwrap();
        assert_eq!(fs::read_to_string(folder.path().join(".zmetadata")).unwrap(), text);
    }
}
