//! Tests that need other processes. Each runs itself again, and takes the child's branch there.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};
use std::{env, thread};

use zarr_store::{Change, ErrorKind, FileStore, Store};

use crate::{assert_fails, files, root};

const STORE_VARIABLE: &str = "ZARR_STORE_TEST_CHILD";

fn store_of_parent() -> Option<FileStore> {
    env::var_os(STORE_VARIABLE).map(|root| FileStore::new(root).unwrap())
}

/// Runs the current test again, after the shell commands in `setup`.
fn spawn(store: &FileStore, setup: &str) -> Child {
    Command::new("sh")
        .args(["-c", &format!("{setup} exec \"$0\" --exact \"$1\"")])
        .arg(env::current_exe().unwrap())
        .arg(thread::current().name().unwrap())
        .env(STORE_VARIABLE, root(store))
        .stdout(Stdio::piped())
        .spawn()
        .unwrap()
}

fn finish(child: Child) {
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert!(output.contains("1 passed; 0 failed"), "{output}");
}

#[test]
fn processes_lose_no_updates() {
    let key = |step: u32| format!("c/{}", step / 5);
    if let Some(store) = store_of_parent() {
        for step in 0..125 {
            let mut append = |old: Option<&[u8]>| {
                thread::yield_now();
                Change::Put([old.unwrap_or_default(), b"x"].concat())
            };
            store.update(&key(step), &mut append).unwrap();
        }
        return;
    }
    let directory = tempfile::tempdir().unwrap();
    let store = FileStore::new(&directory).unwrap();
    let children: Vec<_> = (0..8).map(|_| spawn(&store, "")).collect();
    children.into_iter().for_each(finish);
    assert!((0..125).all(|step| store.size(&key(step)).unwrap() == Some(8 * 5)));
    assert_eq!(files(&root(&store).join("c")).len(), 25);
}

#[test]
fn a_failed_write_leaves_the_old_value() {
    if let Some(store) = store_of_parent() {
        let large = vec![1; 100_000];
        assert_fails(store.put("0", &[&large]), ErrorKind::Io, "0", "too large");
        let updated = store.update("0", &mut |_| Change::Put(large.clone()));
        return assert_fails(updated, ErrorKind::Io, "0", "too large");
    }
    let directory = tempfile::tempdir().unwrap();
    let store = FileStore::new(&directory).unwrap();
    store.put("0", &[b"old"]).unwrap();
    finish(spawn(&store, "trap '' XFSZ; ulimit -f 16;"));
    assert_eq!(store.get("0").unwrap().unwrap(), "old");
    assert_eq!(files(&root(&store)), ["0"]);
}

#[cfg(feature = "zip")]
#[test]
fn a_failed_flush_leaves_the_old_archive() {
    use zarr_store::ZipStore;
    if let Some(store) = store_of_parent() {
        let zip = ZipStore::create(root(&store).join("a.zip")).unwrap().with_flush_on_drop(false);
        zip.put("new", &[b"small"]).unwrap();
        assert_fails(zip.flush(), ErrorKind::Io, "", "too large");
        return assert_eq!(zip.get("new").unwrap().unwrap(), "small");
    }
    let directory = tempfile::tempdir().unwrap();
    let store = FileStore::new(&directory).unwrap();
    let zip = ZipStore::create(root(&store).join("a.zip")).unwrap();
    zip.put("old", &[&[1; 100_000]]).unwrap();
    zip.flush().unwrap();
    let before = store.get("a.zip").unwrap();
    finish(spawn(&store, "trap '' XFSZ; ulimit -f 16;"));
    assert!(store.get("a.zip").unwrap() == before);
    assert_eq!(files(&root(&store)), ["a.zip"]);
}

#[test]
fn a_value_too_large_for_memory_is_an_error() {
    if let Some(store) = store_of_parent() {
        assert_fails(store.get("0"), ErrorKind::TooLarge, "0", "memory");
        assert_fails(store.update("0", &mut |_| Change::Keep), ErrorKind::TooLarge, "0", "memory");
        let mut far = [1; 4];
        store.open("0").unwrap().unwrap().read_at(5 << 30, &mut far).unwrap();
        return assert_eq!(far, [0; 4]);
    }
    let directory = tempfile::tempdir().unwrap();
    File::create(directory.path().join("0")).unwrap().set_len(6 << 30).unwrap();
    finish(spawn(&FileStore::new(&directory).unwrap(), "ulimit -v 1000000;"));
}

#[test]
fn a_refused_permission_is_not_absence() {
    if let Some(store) = store_of_parent() {
        // Root is refused nothing, so it becomes nobody. For other users the call just fails.
        #[allow(unsafe_code)]
        // SAFETY: the call takes no pointers, and this process runs only this test.
        let _ = unsafe { libc::setuid(65534) };
        for key in ["file", "folder/0"] {
            assert_fails(store.get(key), ErrorKind::PermissionDenied, key, "cannot read");
        }
        return assert_fails(store.list("folder/"), ErrorKind::PermissionDenied, "folder/", "");
    }
    let directory = tempfile::tempdir().unwrap();
    let store = FileStore::new(&directory).unwrap();
    store.put("file", &[]).unwrap();
    store.put("folder/0", &[]).unwrap();
    let set_mode = |name: &str, mode| {
        fs::set_permissions(root(&store).join(name), Permissions::from_mode(mode)).unwrap();
    };
    set_mode("", 0o755);
    set_mode("file", 0);
    set_mode("folder", 0);
    finish(spawn(&store, ""));
    set_mode("folder", 0o755);
}
