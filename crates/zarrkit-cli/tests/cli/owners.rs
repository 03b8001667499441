//! Stores of a user without privileges: the one who runs the tests, or `nobody` if that is root.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use zarrkit::{Array, DataType, Format, Location};

use crate::support::{Run, zarrkit};

const NOBODY: u32 = 65534;

/// `path` and all below it, in order.
fn paths(path: &Path) -> Vec<PathBuf> {
    let below = fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut all: Vec<_> = below.flat_map(|path| paths(&path)).chain([path.to_owned()]).collect();
    all.sort();
    all
}

/// A folder with the private stores `old` and `new`, and their owner.
fn stores() -> (TempDir, u32) {
    let folder = TempDir::new().unwrap();
    for store in ["old", "new"] {
        let builder = Array::builder(&[2], DataType::UINT8).format(Format::V2);
        let array = builder.create(Location::from(folder.path().join(store)).at("a")).unwrap();
        array.write(.., [1_u8, 2]).unwrap();
    }
    let user = folder.path().metadata().unwrap().uid();
    let owner = if user == 0 { NOBODY } else { user };
    for path in paths(folder.path()) {
        chown(&path, Some(owner), None).unwrap();
        let mode = path.metadata().unwrap().mode() & 0o700;
        fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
    }
    (folder, owner)
}

#[test]
fn a_store_that_cannot_all_be_deleted_is_left_as_it_is() {
    let (folder, owner) = stores();
    let path = |name| folder.path().join(name);
    // The owner may not be able to reach the binary where it was built.
    let (built, binary) = (env!("CARGO_BIN_EXE_zarrkit"), path("zarrkit"));
    if fs::hard_link(built, &binary).is_err() {
        assert!(Command::new("cp").arg(built).arg(&binary).status().unwrap().success());
    }
    fs::set_permissions(path("old/a"), Permissions::from_mode(0o500)).unwrap();
    let before = paths(folder.path());
    let mut copy = Command::new(binary);
    copy.uid(owner).current_dir(folder.path()).args(["copy", "new", "old", "--overwrite"]);
    let message = Run::of(&mut copy).failure(1);
    assert!(message.contains("delete from") && message.contains("old/a"), "{message}");
    assert_eq!(paths(folder.path()), before);
    fs::set_permissions(path("old/a"), Permissions::from_mode(0o700)).unwrap();
    Run::of(&mut copy).success();
}

#[test]
fn what_is_added_to_a_private_store_is_its_owners() {
    let (folder, owner) = stores();
    let path = |name| folder.path().join(name);
    zarrkit!("copy", path("new/a"), path("old/a"), "--overwrite", "--chunks", "1").success();
    fs::write(path("old/notes"), "").unwrap();
    zarrkit!("copy", path("new"), path("old"), "--overwrite").success();
    fs::remove_file(path("old/notes")).unwrap();
    zarrkit!("consolidate", path("old")).success();
    zarrkit!("migrate", path("old")).success();
    for path in paths(&path("old")) {
        let found = path.metadata().unwrap();
        assert_eq!((found.uid(), found.mode() & 0o077), (owner, 0), "{path:?}");
    }
}
