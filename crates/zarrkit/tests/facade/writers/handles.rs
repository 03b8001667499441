//! A handle that was opened before another changed the array.

use std::ops::ControlFlow;
use std::thread;

use serde_json::json;
use zarrkit::store::{self, Bytes, Capabilities, Store};
use zarrkit::{
    Array, Compressor, DataType, Error, ErrorKind, ExportFormat, Exporter, Group, Location,
    MemoryStore, Result,
};

use super::{in_each_store, layouts, stored, with_each_array};

#[track_caller]
fn assert_changed<T: std::fmt::Debug>(outcome: Result<T>, words: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == ErrorKind::Changed && error.to_string().contains(words), "{error:?}");
}

#[test]
fn a_write_keeps_what_was_appended_since() {
    with_each_array(|old, open| {
        Array::open(open()).unwrap().append(0, [4, 5]).unwrap();
        old.write(.., [7, 8, 9]).unwrap();
        assert_eq!(stored(open()), [7, 8, 9, 4, 5]);
        old.write(.., [0, 0, 0]).unwrap();
        assert_eq!(stored(open()), [0, 0, 0, 4, 5]);
    });
}

#[test]
fn a_resize_does_not_erase_what_was_appended_since() {
    with_each_array(|mut old, open| {
        Array::open(open()).unwrap().append(0, [4, 5]).unwrap();
        assert_changed(old.resize(&[4]), "has grown to [5]");
        old.resize(&[6]).unwrap();
        assert_eq!(stored(open()), [1, 2, 3, 4, 5, 0]);
    });
}

#[test]
fn elements_that_another_has_cut_off_are_neither_read_nor_written() {
    with_each_array(|old, open| {
        Array::open(open()).unwrap().resize(&[2]).unwrap();
        assert_changed(old.read::<Vec<i32>>(..), "has shrunk to [2]");
        assert_changed(old.write([2], [9]), "has shrunk to [2]");
        old.write([1], [8]).unwrap();
        assert_eq!(old.read::<Vec<i32>>(0..2).unwrap(), [1, 8]);
    });
}

#[test]
fn a_handle_to_an_array_that_has_been_replaced_fails_and_changes_nothing() {
    let plain = Array::builder(&[8], DataType::INT32).chunks(&[4]).compressor(Compressor::NONE);
    let unsigned = Array::builder(&[8], DataType::UINT32).chunks(&[4]).compressor(Compressor::NONE);
    let replacements = [
        (unsigned, "data type"),
        (plain.clone().chunks(&[2]), "chunk grid"),
        (plain.clone().fill_value(1), "fill value"),
        (plain.clone().byte_order(zarrkit::ByteOrder::Big), "codecs"),
        (plain.clone().format(zarrkit::Format::V2), "removed"),
    ];
    for (replacement, words) in replacements {
        in_each_store(|open| {
            let mut old = plain.clone().create(open()).unwrap();
            let new = replacement.clone().overwrite(true).create(open()).unwrap();
            let before: zarrkit::Data = new.read(..).unwrap();
            assert_changed(old.read::<Vec<i32>>(..), words);
            assert_changed(old.for_each_block(|_| Ok::<_, Error>(())), words);
            assert_changed(old.read_slabs(..).unwrap().next().unwrap(), words);
            assert_changed(old.write(.., [5; 8]), words);
            assert_changed(old.append(0, [5]), words);
            assert_changed(old.resize(&[1]), words);
            assert_changed(old.set_attributes(json!({"a": 1})), words);
            assert_eq!(Array::open(open()).unwrap().read::<zarrkit::Data>(..).unwrap(), before);
        });
    }
}

#[test]
fn a_handle_to_an_array_that_has_been_removed_brings_nothing_back() {
    in_each_store(|open| {
        let mut old = layouts(3)[0].clone().create(open().at("a")).unwrap();
        zarrkit::consolidate(open()).unwrap();
        let group = Group::open(open()).unwrap();
        let listed = group.children().unwrap().remove(0).into_array().unwrap();
        group.remove("a").unwrap();
        assert_changed(listed.read::<Vec<i32>>(..), "removed");
        assert_changed(old.write(.., [1, 2, 3]), "removed");
        assert!(old.append(0, [4]).is_err() && old.update_attributes(json!({"a": 1})).is_err());
        assert!(Group::open(open()).unwrap().children().unwrap().is_empty());
    });
}

#[test]
fn a_write_of_all_that_a_damaged_last_chunk_holds_mends_it() {
    let store = MemoryStore::new();
    let array = layouts(3)[0].clone().create(Location::new(store.clone())).unwrap();
    store.insert("c/0", "torn").unwrap();
    assert_eq!(array.write(0..2, [1, 2]).unwrap_err().kind(), ErrorKind::Damaged);
    array.write(.., [1, 2, 3]).unwrap();
    assert_eq!(stored(Location::new(store)), [1, 2, 3]);
}

/// A store with no updates of its own, whose reads take long enough for writes to meet.
#[derive(Clone, Debug, Default)]
struct Plain(MemoryStore);

impl Store for Plain {
    fn get(&self, key: &str) -> store::Result<Option<Bytes>> {
        self.0.get(key).inspect(|_| thread::yield_now())
    }

    fn put(&self, key: &str, parts: &[&[u8]]) -> store::Result<()> {
        self.0.put(key, parts)
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::default().with_write(true)
    }
}

#[test]
fn a_write_of_part_of_a_chunk_does_not_undo_one_of_all_of_it() {
    let test = |open: &(dyn Fn() -> Location + Sync)| {
        let whole = layouts(10)[0].clone().create(open()).unwrap();
        let part = Array::open(open()).unwrap();
        for round in 1..100 {
            thread::scope(|scope| {
                scope.spawn(|| part.write([0], [-1]).unwrap());
                whole.write(.., [round; 10]).unwrap();
            });
            assert_eq!(whole.read::<Vec<i32>>([9]).unwrap(), [round]);
        }
    };
    in_each_store(test);
    let plain = Plain::default();
    test(&|| Location::new(plain.clone()));
}

#[cfg(feature = "s3")]
#[test]
fn an_emptied_chunk_is_not_deleted_where_another_writer_could_bring_it_back() {
    let bucket = zarr_testbed::Bucket::default();
    let server = bucket.serve();
    let array = layouts(20)[0].clone().create(super::in_bucket(&server, "a")).unwrap();
    array.write(0..10, [1; 10]).unwrap();
    array.write(.., [0; 20]).unwrap();
    assert_eq!(bucket.keys(), ["a/c/0", "a/zarr.json"]);
    assert_eq!(array.read::<Vec<i32>>(..).unwrap(), [0; 20]);
}

#[test]
fn a_store_with_only_get_and_put_can_grow_and_loses_no_append() {
    let plain = Plain::default();
    let open = || Location::new(plain.clone());
    layouts(0)[0].clone().create(open()).unwrap().resize(&[25]).unwrap();
    thread::scope(|scope| {
        for writer in 1..5 {
            let mut array = Array::open(open()).unwrap();
            scope.spawn(move || (0..10).for_each(|_| array.append(0, [writer]).unwrap()));
        }
    });
    assert_eq!(stored(open()).iter().sum::<i32>(), 10 * (1 + 2 + 3 + 4));
}

#[test]
fn a_read_that_spans_a_replacement_with_the_same_metadata_fails() {
    let folder = tempfile::tempdir().unwrap();
    let builder = layouts(10)[0].clone().overwrite(true);
    let array = builder.clone().create(folder.path()).unwrap();
    // Holding the old file keeps its number from being used again, as a copy's staging does.
    let replace = move || {
        let _old = std::fs::File::open(folder.path().join("zarr.json")).unwrap();
        thread::sleep(std::time::Duration::from_millis(20));
        builder.clone().create(folder.path()).map(drop)
    };
    assert_changed(array.for_each_block(|_| replace()), "replaced");
    let export = Exporter::new(&array, ExportFormat::Raw).on_progress(move |progress| {
        (progress.done() > 0).then(&replace).transpose().unwrap();
        ControlFlow::Continue(())
    });
    assert_changed(export.write_to(Vec::new()), "has changed");
}
