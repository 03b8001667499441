//! Replacing and removing a node deletes what is its own, and nothing else.

#[cfg(unix)]
use std::fs;
use std::sync::Barrier;
use std::thread;

use serde_json::{Value, json};
use tempfile::TempDir;
use zarrkit::{Array, ArrayBuilder, DataType, ErrorKind, Format, Group, Location, Node, Store};

use crate::copy::Watched;
use crate::elements::assert_refused;
use crate::nodes::{empty_store, keys};

const VALUES: [u8; 4] = [1, 2, 3, 4];

fn square(format: Format) -> ArrayBuilder {
    Array::builder(&[2, 2], DataType::UINT8).chunks(&[1, 1]).format(format)
}

fn filled(format: Format, place: impl Into<Location>) -> Array {
    let array = square(format).create(place).unwrap();
    array.write(.., VALUES).unwrap();
    array
}

#[cfg(unix)]
fn values(place: impl Into<Location>) -> Vec<u8> {
    Array::open(place).unwrap().read(..).unwrap()
}

#[test]
fn other_files_stay_at_any_depth() {
    // In order, and none a chunk of the array beside it.
    const OTHERS: [&str; 7] = [
        "g/a/0.0.bak",
        "g/a/2023",
        "g/a/c/0/01",
        "g/a/c/notes.txt",
        "g/backup/old/zarr.json",
        "g/in/b/0.0",
        "g/thesis.tex",
    ];
    let folder = TempDir::new().unwrap();
    let on_disk = std::sync::Arc::new(zarrkit::FileStore::new(folder.path()).unwrap());
    for store in [empty_store().0 as std::sync::Arc<dyn Store>, on_disk] {
        let root = Location::new(store.clone());
        for removes in [false, true] {
            filled(Format::V3, root.at("g/a"));
            filled(Format::V3, root.at("g/in/b"));
            // A chunk outside the shape, documents in the other format, and housekeeping.
            for key in ["g/a/c/7/7", "g/.zgroup", "g/.zattrs", "g/.zarrkit-copy/0/x"] {
                store.put(key, &[b"{}"]).unwrap();
            }
            OTHERS.iter().for_each(|key| store.put(key, &[b"mine"]).unwrap());
            let group = Group::open(&root).unwrap();
            let mut expected = [&OTHERS[..], &["zarr.json"]].concat();
            if removes {
                group.remove("g").unwrap();
            } else {
                Group::builder().overwrite(true).create(group.at("g")).unwrap();
                expected.insert(OTHERS.len(), "g/zarr.json");
            }
            assert_eq!(keys(&store), expected);
        }
    }
    assert!(!folder.path().join("g/in/b/c").exists());
}

#[test]
fn a_file_in_the_way_of_the_new_node_is_refused_before_anything_changes() {
    let line = || Array::builder(&[5000], DataType::UINT8).chunks(&[1]).overwrite(true);
    for (has_array, key, format) in [
        (false, "2023", Format::V2),
        (true, "2023", Format::V2),
        (true, "2023/accounts.txt", Format::V2),
        (false, "c", Format::V3),
        (true, "c/9", Format::V3),
    ] {
        let store = Watched::new();
        if has_array {
            filled(Format::V3, store.root());
        }
        store.inner.insert(key, "accounts").unwrap();
        let before = store.contents();
        assert_refused(line().format(format).create(store.root()), &[key, "move it away"]);
        assert_eq!(store.contents(), before);
    }
}

#[test]
fn chunks_go_only_if_their_metadata_names_them() {
    let store = Watched::new();
    filled(Format::V3, store.root());
    let mut document: Value = serde_json::from_slice(&store.contents()["zarr.json"]).unwrap();
    store.inner.insert("zarr.json", "{").unwrap();
    assert_refused(square(Format::V3).overwrite(true).create(store.root()), &["c/0/0"]);
    assert_eq!(store.contents().len(), 5);

    document["data_type"] = json!("example.unknown");
    store.inner.insert("zarr.json", document.to_string()).unwrap();
    square(Format::V3).overwrite(true).create(store.root()).unwrap();
    assert_eq!(keys(&store), ["zarr.json"]);
}

#[cfg(unix)]
#[test]
fn nothing_is_deleted_or_written_through_a_link() {
    let folder = TempDir::new().unwrap();
    let path = |name: &str| folder.path().join(name);
    let link = |to: &str, at: &str| std::os::unix::fs::symlink(path(to), path(at)).unwrap();
    filled(Format::V3, Location::from(path("archive")).at("x"));
    let work = Group::builder().create(path("work")).unwrap();
    let replace = |name| square(Format::V3).overwrite(true).create(work.at(name));

    link("archive", "work/whole");
    assert_refused(replace("whole"), &["/whole is a symbolic link"]);
    assert_refused(replace("whole/x"), &["/whole is a symbolic link"]);
    assert_refused(work.remove("whole/x"), &["/whole is a symbolic link"]);
    work.remove("whole").unwrap();

    square(Format::V3).create(work.at("a")).unwrap();
    link("archive/x/c", "work/a/c");
    replace("a").unwrap().write(.., [9_u8; 4]).unwrap();

    square(Format::V2).create(path("v2")).unwrap();
    link("archive/x/c", "v2/c");
    assert_refused(square(Format::V3).overwrite(true).create(path("v2")), &["needs a folder"]);

    // A root that is given as a link stands for what it leads to.
    link("archive/x", "work/child");
    link("work", "way");
    Group::builder().overwrite(true).create(path("way")).unwrap();
    assert_eq!(fs::read_dir(path("work")).unwrap().count(), 1);
    assert_eq!(values(path("archive/x")), VALUES);
}

#[test]
fn a_deletion_that_fails_at_any_step_leaves_no_holes_and_can_be_run_again() {
    type Deletion = fn(&Location) -> zarrkit::Result<()>;
    let deletions: [Deletion; 3] = [
        |root| Group::open(root)?.remove("g"),
        |root| Group::builder().overwrite(true).create(root.at("g")).map(drop),
        |root| Array::builder(&[1], DataType::UINT8).overwrite(true).create(root.at("g")).map(drop),
    ];
    for format in [Format::V2, Format::V3, Format::Draft] {
        let before = Watched::new();
        filled(format, before.root().at("g/a"));
        filled(format, before.root().at("g/in/b"));
        for delete in deletions {
            let whole = before.duplicate();
            delete(&whole.root()).unwrap();
            assert!(
                whole.contents().keys().all(|key| !key.contains("g/a") && !key.contains("in/"))
            );
            for allowed in 0.. {
                let store = before.duplicate();
                store.allow_writes(allowed);
                if delete(&store.root()).is_ok() {
                    assert!(allowed > 12);
                    break;
                }
                let arrays = ["g/a", "g/in/b"].map(|path| Array::open(store.root().at(path)));
                let read = |array: &Array| array.read::<Vec<u8>>(..).unwrap();
                assert!(arrays.iter().flatten().all(|array| read(array) == VALUES));
                // The draft's groups need no document.
                if format != Format::Draft && Node::open(store.root().at("g")).is_ok() {
                    assert!(arrays.iter().all(Result::is_ok), "a group opens without a member");
                }
                store.allow_writes(i64::MAX);
                delete(&store.root()).unwrap();
                assert_eq!(store.contents(), whole.contents(), "after {allowed} writes");
            }
        }
    }
}

#[test]
fn a_node_made_below_a_half_deleted_group_brings_nothing_back() {
    let store = Watched::new();
    filled(Format::V3, store.root().at("g/a"));
    store.allow_writes(2);
    Group::open(store.root()).unwrap().remove("g").unwrap_err();
    store.allow_writes(i64::MAX);
    square(Format::V3).create(store.root().at("g/b")).unwrap();
    assert_eq!(keys(&store), ["g/b/zarr.json", "g/zarr.json", "zarr.json"]);
}

/// The outcomes of `work` in threads that start together.
fn at_once<T: Send>(work: impl Fn(u64) -> T + Sync) -> Vec<T> {
    let (start, work) = (&Barrier::new(4), &work);
    thread::scope(|scope| {
        let run = |number| {
            scope.spawn(move || {
                start.wait();
                work(number)
            })
        };
        [0, 1, 2, 3].map(run).into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn of_writers_that_create_one_node_at_once_one_has_all_of_it() {
    for round in 0..40 {
        let (folder, overwrite) = (TempDir::new().unwrap(), round % 2 == 1);
        let root = if round % 4 < 2 { Location::from(folder.path()) } else { empty_store().1 };
        let outcomes = at_once(|number| {
            let format = if number == 0 { Format::V3 } else { Format::V2 };
            let builder = Array::builder(&[number], DataType::UINT8).format(format);
            builder.attributes(json!({"by": number})).overwrite(overwrite).create(&root)
        });
        let refusals: Vec<_> = outcomes.iter().filter_map(|it| it.as_ref().err()).collect();
        assert!(refusals.iter().all(|it| it.kind() == ErrorKind::AlreadyExists), "{refusals:?}");
        assert_eq!(refusals.len(), if overwrite { 0 } else { 3 });
        let stored = Array::open(&root).unwrap();
        assert!(outcomes[stored.shape()[0] as usize].is_ok());
        assert_eq!(stored.attributes::<Value>().unwrap(), json!({"by": stored.shape()[0]}));
    }
}

#[test]
fn a_missing_group_does_not_replace_one_that_has_just_been_made() {
    for _ in 0..40 {
        let (_, root) = empty_store();
        let outcomes = at_once(|number| match number {
            0 => Group::builder().attributes(json!({"a": 1})).create(root.at("g")).is_ok(),
            _ => square(Format::V3).create(root.at(format!("g/{number}"))).is_ok(),
        });
        assert_eq!(outcomes[1..], [true; 3]);
        let attributes: Value = Group::open(root.at("g")).unwrap().attributes().unwrap();
        assert_eq!(attributes, if outcomes[0] { json!({"a": 1}) } else { json!({}) });
    }
}

#[test]
fn a_stream_of_writes_neither_holds_up_an_overwrite_nor_lands_in_the_new_array() {
    for _ in 0..10 {
        let folder = TempDir::new().unwrap();
        let root = Location::from(folder.path());
        filled(Format::V3, root.at("g/a"));
        let old = Array::open(root.at("g/a")).unwrap();
        at_once(|number| match number {
            0 => {
                let group = Group::builder().overwrite(true).create(root.at("g")).unwrap();
                let new = Array::builder(&[2, 2], DataType::INT8).chunks(&[1, 1]);
                new.create(group.at("a")).unwrap();
            }
            1 => while old.clone().append(0, [5_u8, 6]).is_ok() {},
            _ => while old.write(.., VALUES).is_ok() {},
        });
        assert_eq!(Array::open(root.at("g/a")).unwrap().read::<Vec<i8>>(..).unwrap(), [0; 4]);
    }
}
