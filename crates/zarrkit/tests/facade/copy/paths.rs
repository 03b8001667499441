//! Folders, zip files and links.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use zarrkit::{Format, UseConsolidated};

use super::*;
use crate::elements::assert_refused;

/// A folder with a store that holds the array `t`, and that store's path.
fn with_source() -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let source = folder.path().join("source");
    filled(numbers(&[6]).chunks(&[2]), Location::from(&source).at("t"), 1);
    (folder, source)
}

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn folders_and_zips_are_replaced_only_when_asked_and_leave_nothing_beside_them() {
    let (folder, source) = with_source();
    for name in ["copy.zarr", "copy.zip"] {
        let to = folder.path().join(name);
        let durable = Location::from(&to).with_config(Config::default().with_durable(true));
        copier(&source).copy_to(&durable).unwrap();
        assert_refused(copier(&source).copy_to(&to), &[name, "--overwrite"]);
        copier(&source).resume(true).copy_to(&to).unwrap();

        let change = copier(&source).chunks(shape("3"));
        assert_refused(change.clone().resume(true).copy_to(&to), &["different"]);
        drop(change.clone().overwrite(true).start(&to).unwrap());
        assert_eq!(layout(Location::from(&to).at("t")).0, [2]);
        assert_refused(change.clone().resume(true).copy_to(&to), &["--overwrite"]);
        assert_refused(copier(&source).overwrite(true).resume(true).copy_to(&to), &["different"]);
        change.overwrite(true).resume(true).copy_to(durable).unwrap();
        assert_eq!(layout(Location::from(&to).at("t")).0, [3]);
        assert_eq!(values(Location::from(&to).at("t")), counting(&[6], 1));
    }
    assert_eq!(names(folder.path()), ["copy.zarr", "copy.zip", "source"]);
    assert_eq!(names(&folder.path().join("copy.zarr")), ["t", "zarr.json"]);
    assert!(folder.path().join("copy.zip").is_file());
}

#[test]
fn a_replaced_store_that_was_left_half_deleted_is_no_obstacle() {
    let (folder, source) = with_source();
    let (to, old) = (folder.path().join("to"), folder.path().join(".to.zarrkit-copy/new"));
    copier(&source).copy_to(&to).unwrap();
    fs::create_dir_all(old.join("t/c")).unwrap();
    fs::write(old.join("t/c/5"), "a chunk").unwrap();
    fs::write(old.join(".zarrkit-keys.json"), r#"{"files": [], "chunks": {"c/#": ["t/"]}}"#)
        .unwrap();
    copier(&source).resume(true).copy_to(&to).unwrap();
    assert_eq!(names(folder.path()), ["source", "to"]);
    assert_eq!(names(&to.join("t/c")), ["0", "1", "2"]);
}

#[test]
fn only_an_empty_folder_or_file_is_free_to_use() {
    let (folder, source) = with_source();
    let path = |name| folder.path().join(name);
    fs::create_dir(path("empty")).unwrap();
    fs::write(path("empty.zip"), "").unwrap();
    fs::write(path("notes.zip"), "mine").unwrap();
    copier(&source).copy_to(path("empty")).unwrap();
    copier(&source).copy_to(path("empty.zip")).unwrap();
    assert_refused(
        copier(&source).overwrite(true).copy_to(path("notes.zip")),
        &["not a Zarr store"],
    );
    assert_eq!(fs::read(path("notes.zip")).unwrap(), b"mine");
}

#[test]
fn a_copy_does_not_resume_from_a_source_that_has_changed_or_beside_itself() {
    let folder = TempDir::new().unwrap();
    let (from, to) = (folder.path().join("from"), folder.path().join("to"));
    let source = filled(numbers(&[12]).chunks(&[1]), &from, 1);
    let plan = copier(&from).start(&to).unwrap();
    plan.stages()[0].run_task(1).unwrap();
    assert_refused(copier(&from).resume(true).copy_to(&to), &["is running"]);
    drop(plan);
    // File times come from a clock that lags by a tick.
    std::thread::sleep(std::time::Duration::from_millis(50));
    source.write(1..2, &[99_u32][..]).unwrap();
    assert_refused(copier(&from).resume(true).copy_to(&to), &["has changed"]);
}

#[test]
fn a_folder_in_a_consolidated_group_is_brought_up_to_date_there() {
    let (folder, source) = with_source();
    let group = folder.path().join("group");
    zarrkit::Group::builder().format(Format::V2).create(&group).unwrap();
    fs::write(group.join(".zmetadata"), r#"{"zarr_consolidated_format": 1, "metadata": {}}"#)
        .unwrap();
    let trusting = Config::default().with_consolidated(UseConsolidated::Always);
    for chunks in [2, 3] {
        let copy = copier(source.join("t")).chunks(ChunkShape::by_position(&[chunks]));
        copy.format(Format::V2).overwrite(true).copy_to(group.join("t")).unwrap();
        assert!(fs::read_to_string(group.join(".zmetadata")).unwrap().contains("t/.zarray"));
        assert_eq!(
            layout(Location::from(&group).with_config(trusting.clone()).at("t")).0,
            [chunks]
        );
    }
}

#[cfg(unix)]
#[test]
fn a_destination_that_overlaps_the_source_is_refused_through_links_too() {
    use std::os::unix::fs::symlink;
    let (folder, source) = with_source();
    let path = |name: &str| folder.path().join(name);
    let refused = |from: &str, to: &str| {
        assert_refused(copier(path(from)).overwrite(true).copy_to(path(to)), &["overlaps"]);
    };
    symlink(&source, path("alias")).unwrap();
    symlink(source.join("missing"), path("dangling")).unwrap();
    for to in [
        "source",
        "source/t/..",
        "source/new",
        "source/t/c/x.zip",
        "",
        "alias",
        "alias/t",
        "dangling",
    ] {
        refused("source", to);
        refused("alias", to);
    }
    refused("source/t", "alias");
    copier(&source).copy_to(path("archive.zip")).unwrap();
    refused("archive.zip", "archive.zip");

    // One chunk of `linked` is a link into `source`.
    copier(&source).copy_to(path("linked")).unwrap();
    fs::remove_file(path("linked/t/c/1")).unwrap();
    symlink(source.join("t/c/1"), path("linked/t/c/1")).unwrap();
    refused("linked", "source");
    refused("source", "linked");
    assert_eq!(values(source.join("t")), counting(&[6], 1));

    // Replacing a store follows a link to it, and none within it.
    symlink(&source, path("linked/whole")).unwrap();
    symlink(path("linked"), path("way")).unwrap();
    copier(path("archive.zip")).overwrite(true).copy_to(path("way")).unwrap();
    assert_eq!(names(&path("linked")), ["t", "zarr.json"]);
    assert_eq!(values(source.join("t")), counting(&[6], 1));
}
