//! Each append lands or fails, and what a failed one wrote never shows.

use std::thread;

use serde_json::{Value, json};
use zarrkit::store::Store;
use zarrkit::{Array, DataType, ErrorKind, Format, Location, MemoryStore, Migrator};

use super::faulty::Faulty;
use super::{layouts, stored, with_each_array};
use crate::mock::Mock;

#[test]
fn writers_that_append_at_once_lose_nothing() {
    with_each_array(|_, open| {
        let own = |writer: i32| (0..8).map(move |n| 100 * writer + n);
        thread::scope(|scope| {
            for writer in 1..5 {
                let mut array = Array::open(open()).unwrap();
                scope.spawn(move || own(writer).for_each(|it| array.append(0, [it, -it]).unwrap()));
            }
        });
        let found = stored(open());
        assert_eq!(found.len(), 3 + 4 * 16);
        for writer in 1..5 {
            let pairs = found[3..].chunks(2).filter(|pair| pair[0] / 100 == writer);
            assert!(
                pairs.eq(own(writer).map(|it| [it, -it]).collect::<Vec<_>>().iter()),
                "{found:?}"
            );
        }
    });
}

/// With `lasting` faults nothing can be taken back, as when the process is killed.
#[test]
fn a_failed_append_leaves_nothing_for_a_resize_to_bring_back() {
    for (builder, lasting) in
        layouts(3).into_iter().flat_map(|it| [(it.clone(), false), (it, true)])
    {
        for step in 0.. {
            let store = MemoryStore::new();
            let open = || Location::new(store.clone());
            builder.clone().create(open()).unwrap().write(.., [1, 2, 3]).unwrap();
            let faulty = Faulty::new(store.clone());
            let mut array = Array::open(Location::new(faulty.clone())).unwrap();
            // Having seen a chunk, it makes no listing, whose failure it would get round.
            array.read::<zarrkit::Data>(..).unwrap();
            faulty.fail_when(move |count| count == step || lasting && count > step);
            let outcome = array.append(0, [4; 25]);
            if outcome.is_ok() {
                assert_eq!(stored(open()), [&[1, 2, 3][..], &[4; 25]].concat());
                assert!(step > 3);
                break;
            }
            assert_eq!(stored(open()), [1, 2, 3]);
            if !lasting {
                let chunks = store.walk("").filter(|it| it.as_ref().unwrap().name().len() == 1);
                assert_eq!(chunks.count(), 1);
            }
            Array::open(open()).unwrap().resize(&[30]).unwrap();
            assert_eq!(stored(open()), [&[1, 2, 3][..], &[0; 27]].concat());
        }
    }
}

#[test]
fn growing_erases_what_lay_outside_along_every_axis() {
    let store = MemoryStore::new();
    let builder = Array::builder(&[5, 5], DataType::INT32).chunks(&[2, 2]);
    builder.create(Location::new(store.clone())).unwrap().write(.., [1; 25]).unwrap();
    // As a program that shrinks without erasing leaves it.
    set_member(&store, "zarr.json", "shape", json!([1, 3]));
    Array::open(Location::new(store.clone())).unwrap().resize(&[4, 5]).unwrap();
    assert_eq!(stored(Location::new(store)), [&[1; 3][..], &[0; 17]].concat());
}

#[test]
fn an_append_fails_if_a_program_that_takes_no_lock_resizes_meanwhile() {
    let bucket = Mock::default();
    let mut array = layouts(3)[0].clone().create(bucket.client()).unwrap();
    bucket.before_each(|request, values| {
        if request.starts_with("put-if c/0") {
            let mut document: Value =
                serde_json::from_slice(&values.get("zarr.json").unwrap()).unwrap();
            document["shape"] = json!([20]);
            values.set("zarr.json", Some(document.to_string().into()));
        }
        Ok(())
    });
    assert_eq!(array.append(0, [4]).unwrap_err().kind(), ErrorKind::Changed);
    assert_eq!(Array::open(bucket.client()).unwrap().shape(), [20]);
}

#[test]
fn an_append_waits_for_the_lease_of_another_process_and_leaves_none() {
    const LEASE: &str = ".zarrkit-reshaping.lease";
    let bucket = Mock::default();
    let mut array = layouts(3)[0].clone().create(bucket.client()).unwrap();
    bucket.state().values.set(LEASE, Some("another 0\n".into()));
    let mut looks = 0;
    bucket.before_each(move |request, values| {
        looks += usize::from(request.ends_with(LEASE));
        assert!(looks > 3 || request.ends_with(LEASE), "{request} came under another's lease");
        if looks == 3 {
            values.set(LEASE, None);
        }
        Ok(())
    });
    array.append(0, [4]).unwrap();
    assert_eq!(
        (stored(bucket.client()), bucket.state().values.get(LEASE)),
        (vec![0, 0, 0, 4], None)
    );
}

#[test]
fn an_append_looks_past_a_cache() {
    let bucket = Mock::default();
    let mut other = layouts(10)[0].clone().create(bucket.client()).unwrap();
    let cache = zarrkit::store::CacheStore::new(bucket.clone(), 1 << 20);
    let mut cached = Array::open(Location::from_async(cache)).unwrap();
    other.append(0, [1; 10]).unwrap();
    cached.append(0, [2; 10]).unwrap();
    assert_eq!(stored(bucket.client()), [[0; 10], [1; 10], [2; 10]].concat());
}

fn member(store: &MemoryStore, key: &str) -> Value {
    serde_json::from_slice(&store.get(key).unwrap().unwrap()).unwrap()
}

fn set_member(store: &MemoryStore, key: &str, name: &str, value: Value) {
    let mut document = member(store, key);
    document[name] = value;
    store.insert(key, document.to_string()).unwrap();
}

#[test]
fn an_array_in_both_formats_is_edited_in_both_and_not_at_all_if_they_disagree() {
    let store = MemoryStore::new();
    let open = || Location::new(store.clone());
    let builder = layouts(1)[0].clone().format(Format::V2).dimension_names(["time"]);
    builder.create(open().at("a")).unwrap();
    zarrkit::consolidate(open()).unwrap();
    Migrator::new(open()).plan().unwrap().run().unwrap();

    let mut array = Array::open(open().at("a")).unwrap();
    array.append(0, [5]).unwrap();
    array.set_attributes(json!({"units": "s"})).unwrap();
    let attributes = json!({"units": "s", "_ARRAY_DIMENSIONS": ["time"]});
    let copy = member(&store, ".zmetadata")["metadata"].take();
    assert_eq!(
        [&member(&store, "a/.zarray")["shape"], &copy["a/.zarray"]["shape"]],
        [&json!([2]); 2]
    );
    assert_eq!([&member(&store, "a/.zattrs"), &copy["a/.zattrs"]], [&attributes; 2]);

    set_member(&store, "a/.zarray", "shape", json!([9]));
    for outcome in [array.append(0, [6]), array.resize(&[5])] {
        assert!(outcome.unwrap_err().to_string().contains("--prefer 2"));
    }
}

#[test]
fn an_appender_takes_no_values_in_a_folder_that_will_refuse_the_new_shape() {
    use zarrkit::store::{self, Address, Bytes, Capabilities, Change, FileStore, Store};

    #[derive(Debug)]
    struct LocalLocks(FileStore);

    impl Store for LocalLocks {
        fn get(&self, key: &str) -> store::Result<Option<Bytes>> {
            self.0.get(key)
        }

        fn put(&self, key: &str, parts: &[&[u8]]) -> store::Result<()> {
            self.0.put(key, parts)
        }

        fn delete(&self, key: &str) -> store::Result<()> {
            self.0.delete(key)
        }

        fn update(
            &self,
            key: &str,
            _: &mut dyn FnMut(Option<&[u8]>) -> Change,
        ) -> store::Result<()> {
            Err(store::Error::new(store::ErrorKind::Unsupported, key, "locks are local"))
        }

        fn address(&self) -> Option<Address> {
            self.0.address()
        }

        fn capabilities(&self) -> Capabilities {
            self.0.capabilities().with_list(false)
        }
    }

    let folder = tempfile::tempdir().unwrap();
    zarrkit::Array::builder(&[0], zarrkit::DataType::UINT8).create(folder.path()).unwrap();
    let store = zarrkit::Location::new(LocalLocks(FileStore::new(folder.path()).unwrap()));
    let refusal = zarrkit::Array::open(store).unwrap().appender(0).unwrap_err();
    assert!(refusal.to_string().contains("locks are local"), "{refusal}");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}
