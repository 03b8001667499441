//! What a directory can hold besides regular files.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use tempfile::TempDir;
use zarr_store::{Change, ErrorKind, FileStore, Store};

use crate::{assert_fails, files, keys, root};

fn new_store() -> (TempDir, FileStore) {
    let directory = tempfile::tempdir().unwrap();
    let store = FileStore::create(directory.path().join("store")).unwrap();
    (directory, store)
}

#[test]
fn only_true_absence_is_none() {
    let (_directory, store) = new_store();
    let root = &root(&store);
    store.put("folder/file", &[]).unwrap();
    symlink("../annex/object", root.join("broken")).unwrap();
    symlink("circle", root.join("circle")).unwrap();
    assert!(Command::new("mkfifo").arg(root.join("pipe")).status().unwrap().success());
    for (key, kind, words) in [
        ("folder", ErrorKind::NotAValue, "directory"),
        ("pipe", ErrorKind::NotAValue, "pipe"),
        ("broken", ErrorKind::NotAValue, "annex/object"),
        ("broken/c/0", ErrorKind::NotAValue, "annex/object"),
        ("circle", ErrorKind::Io, "symbolic links"),
    ] {
        assert_fails(store.get(key), kind, key, words);
        assert_fails(store.open(key), kind, key, words);
        assert_fails(store.size(key), kind, key, words);
        assert_fails(store.update(key, &mut |_| Change::Delete), kind, key, words);
    }
    assert_fails(store.list("broken/"), ErrorKind::NotAValue, "broken/", "annex/object");
    assert!(store.list("pipe/").unwrap().is_empty());
    assert_eq!(store.get("folder/file/zarr.json").unwrap(), None);
    assert_eq!(keys(&store), ["broken", "circle", "folder/file", "pipe"]);
}

#[test]
fn a_missing_store_is_not_an_empty_one() {
    let (_directory, store) = new_store();
    fs::remove_dir(root(&store)).unwrap();
    assert_fails(store.get("c/0"), ErrorKind::NotFound, "c/0", "does not exist");
    assert_fails(FileStore::new(root(&store)), ErrorKind::NotFound, "", "does not exist");
    fs::write(root(&store), "").unwrap();
    assert_fails(FileStore::new(root(&store)), ErrorKind::NotFound, "", "not a directory");
}

#[test]
fn walks_follow_links_but_not_loops() {
    let (_directory, store) = new_store();
    store.put("a/0", &[]).unwrap();
    store.put("b/1", &[]).unwrap();
    for (link, target) in [("a/b", "../b"), ("b/a", "../a"), ("a/here", "."), ("out", "..")] {
        symlink(target, root(&store).join(link)).unwrap();
    }
    assert_eq!(keys(&store), ["a/0", "a/b/1", "b/1", "b/a/0"]);
}

#[test]
fn writing_and_deleting_links_spares_their_targets() {
    let (directory, store) = new_store();
    let outside = directory.path().join("outside");
    fs::create_dir(&outside).unwrap();
    fs::write(outside.join("0"), "kept").unwrap();
    fs::create_dir(root(&store).join("nested")).unwrap();
    for link in ["direct", "nested/link", "at-root"] {
        symlink(&outside, root(&store).join(link)).unwrap();
    }
    symlink(outside.join("0"), root(&store).join("value")).unwrap();
    store.update("value", &mut |old| Change::Put(old.unwrap().repeat(2))).unwrap();
    assert_eq!(store.get("value").unwrap().unwrap(), "keptkept");
    for prefix in ["direct/", "nested/", ""] {
        store.delete_prefix(prefix).unwrap();
    }
    assert_fails(store.delete_prefix("../"), ErrorKind::InvalidKey, "../", "..");
    assert!(files(&root(&store)).is_empty());
    assert_eq!(fs::read(outside.join("0")).unwrap(), b"kept");
}

#[test]
fn temporary_files_are_never_keys() {
    let (_directory, store) = new_store();
    let name = ".zarrkit-abc.partial";
    fs::write(root(&store).join(name), "left by a killed writer").unwrap();
    assert_fails(store.put(name, &[]), ErrorKind::InvalidKey, name, "reserved");
    store.put("0", &[]).unwrap();
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| (0..200).try_for_each(|_| store.put("0", &[&[0; 9000]])));
        while !writer.is_finished() {
            assert!(keys(&store).iter().all(|key| key == "0"));
        }
        writer.join().unwrap().unwrap();
    });
    assert_eq!(keys(&store), ["0"]);
}

#[test]
fn a_refused_rename_leaves_nothing_behind() {
    let (_directory, store) = new_store();
    store.put("a/0", &[b"kept"]).unwrap();
    assert_fails(store.put("a", &[b"x"]), ErrorKind::NotAValue, "a", "cannot write");
    assert_eq!(files(&root(&store)), ["a"]);
}

#[test]
fn values_get_the_permissions_of_any_new_file() {
    let (_directory, store) = new_store();
    store.put("ours", &[]).unwrap();
    fs::write(root(&store).join("plain"), "").unwrap();
    let mode = |name| fs::metadata(root(&store).join(name)).unwrap().permissions().mode();
    assert_eq!(mode("ours"), mode("plain"));
}

#[test]
fn a_file_cut_short_while_open_is_noticed() {
    let (_directory, store) = new_store();
    store.put("0", &[b"abcdef"]).unwrap();
    let blob = store.open("0").unwrap().unwrap();
    fs::write(root(&store).join("0"), "ab").unwrap();
    assert_fails(blob.read_at(1, &mut [0; 4]), ErrorKind::Changed, "0", "shrank");
}

#[test]
fn an_update_that_loses_the_race_to_create_runs_again() {
    let (_directory, store) = new_store();
    let mut change = |old: Option<&[u8]>| {
        if old.is_none() {
            fs::write(root(&store).join("0"), "theirs,").unwrap();
        }
        Change::Put([old.unwrap_or_default(), b"ours"].concat())
    };
    store.update("0", &mut change).unwrap();
    assert_eq!(store.get("0").unwrap().unwrap(), "theirs,ours");
    assert_eq!(files(&root(&store)), ["0"]);
}

#[test]
fn a_file_that_is_replaced_keeps_its_mode() {
    use std::os::unix::fs::PermissionsExt;
    let directory = tempfile::tempdir().unwrap();
    let (store, path) = (FileStore::new(&directory).unwrap(), directory.path().join("a"));
    store.put("a", &[]).unwrap();
    for mode in [0o600, 0o664, 0o440] {
        std::fs::set_permissions(&path, std::fs::Permissions::from_mode(mode)).unwrap();
        store.put("a", &[b"put"]).unwrap();
        store.update("a", &mut |_| zarr_store::Change::Put(b"updated".into())).unwrap();
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, mode);
    }
}

#[test]
fn a_new_value_of_any_size_is_one_file_with_the_usual_permissions() {
    let directory = tempfile::tempdir().unwrap();
    let (store, path) = (FileStore::new(&directory).unwrap(), |key| directory.path().join(key));
    std::fs::write(path("usual"), "").unwrap();
    let permissions = |key| path(key).metadata().unwrap().permissions();
    for (key, length) in [("empty", 0), ("small", 700), ("large", 1 << 20)] {
        let half = vec![7; length / 2];
        store.put(key, &[&half, &half]).unwrap();
        assert!(std::fs::read(path(key)).unwrap() == vec![7; length]);
        assert_eq!(permissions(key), permissions("usual"));
    }
    assert_eq!(directory.path().read_dir().unwrap().count(), 4);
}

#[test]
fn a_lock_file_excludes_others_and_goes_with_its_last_holder() {
    use zarr_store::LockFile;
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join(LockFile::name("test"));
    let [first, second] = [(); 2].map(|()| LockFile::shared(&path).unwrap());
    assert!(FileStore::new(&directory).unwrap().list("").unwrap().is_empty());
    drop(first);
    assert!(LockFile::try_exclusive(&path).unwrap().is_none());
    drop(second);
    assert!(!path.exists());
    let only = LockFile::try_exclusive(&path).unwrap();
    assert!(only.is_some() && LockFile::try_exclusive(&path).unwrap().is_none());
}

#[test]
fn what_nfs_keeps_of_a_replaced_file_is_no_key() {
    let folder = tempfile::tempdir().unwrap();
    for name in [".nfs000000000b2e1f4300000a17", ".nfsrc"] {
        std::fs::write(folder.path().join(name), "").unwrap();
    }
    assert_eq!(crate::keys(&FileStore::new(folder.path()).unwrap()), [".nfsrc"]);
}
