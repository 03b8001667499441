//! Whole replacements within one read. The read finds a chunk that is absent, or of another array, and
//! metadata with the old layout whenever it looks.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::SeqCst};

use zarrkit::store::{self, Address, Bytes, Capabilities, Store};
use zarrkit::{Array, Config, DataType, Error, FileStore, Location, MemoryStore};

use super::layouts;
use crate::mock::{Mock, Server};

/// Puts an array of this length at `location`, with 7 everywhere.
fn replace(location: Location, length: u64) {
    let array = layouts(length)[0].clone().overwrite(true).create(location).unwrap();
    array.write(.., vec![7; length as usize]).unwrap();
}

/// Once armed, its next read of the second chunk comes in the midst of a replacement.
#[derive(Clone, Debug)]
struct Replaced {
    store: Arc<dyn Store>,
    new_length: u64,
    is_armed: Arc<AtomicBool>,
}

impl Store for Replaced {
    fn get(&self, key: &str) -> store::Result<Option<Bytes>> {
        if key == "c/1" && self.is_armed.swap(false, SeqCst) {
            replace(Location::new(self.store.clone()), self.new_length);
            return Ok(None);
        }
        self.store.get(key)
    }

    fn address(&self) -> Option<Address> {
        self.store.address()
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::default().with_write(true)
    }
}

/// Each way to read the second chunk, which must give sevens.
const READS: [fn(&Array) -> zarrkit::Result<()>; 3] = [
    |array| array.read::<Vec<i32>>(..).map(|values| assert_eq!(values, [7; 20])),
    |array| {
        let sevens = MemoryStore::new();
        replace(Location::new(sevens.clone()), 20);
        array.read_encoded_chunk(&[1]).map(|chunk| assert_eq!(chunk, sevens.get("c/1").unwrap()))
    },
    |array| {
        array.for_each_block(|block| {
            assert!(block.elements().iter().all(|it| it == 7_i32.to_ne_bytes()));
            Ok::<_, Error>(())
        })
    },
];

fn assert_no_fill_value(store: impl Store, new_length: u64) {
    let store = Replaced { store: Arc::new(store), new_length, is_armed: Arc::default() };
    for read in READS {
        replace(Location::new(store.store.clone()), 20);
        let config = Config::default().with_threads(1);
        let array = Array::open(Location::new(store.clone()).with_config(config)).unwrap();
        store.is_armed.store(true, SeqCst);
        match read(&array) {
            Err(error) if new_length == 20 => assert_eq!(error.kind(), zarrkit::ErrorKind::Changed),
            outcome => outcome.unwrap(),
        }
        assert!(!store.is_armed.load(SeqCst));
    }
}

#[test]
fn a_read_of_a_local_store_gives_no_fill_value() {
    for new_length in [20, 25] {
        assert_no_fill_value(MemoryStore::new(), new_length);
        let folder = tempfile::tempdir().unwrap();
        assert_no_fill_value(FileStore::create(folder.path()).unwrap(), new_length);
    }
}

#[test]
fn a_read_of_a_bucket_gives_no_fill_value() {
    let (bucket, new) = (Mock::new(Server::Sound), MemoryStore::new());
    replace(bucket.client(), 20);
    replace(Location::new(new.clone()), 25);
    let array = Array::open(bucket.client()).unwrap();
    let (mut has_begun, mut has_ended) = (false, false);
    bucket.before_each(move |request, values| {
        if has_begun && !std::mem::replace(&mut has_ended, true) {
            for key in ["c/0", "c/1", "c/2", "zarr.json"] {
                values.set(key, new.get(key)?);
            }
        } else if request.contains("c/1") && !std::mem::replace(&mut has_begun, true) {
            values.set("c/1", None);
        }
        Ok(())
    });
    assert_eq!(array.read::<Vec<i32>>(..).unwrap(), [7; 20]);
}

/// Each of so many reads of its second chunk finds that of an array of floats, which is then
/// replaced in its turn.
#[derive(Clone, Debug)]
struct ReplacedTwice(Arc<dyn Store>, Arc<AtomicU8>);

impl Store for ReplacedTwice {
    fn get(&self, key: &str) -> store::Result<Option<Bytes>> {
        let count_down = |left: u8| left.checked_sub(1).filter(|_| key == "c/1");
        let Ok(left) = self.1.fetch_update(SeqCst, SeqCst, count_down) else {
            return self.0.get(key);
        };
        let location = Location::new(self.0.clone());
        let floats = Array::builder(&[20], DataType::FLOAT32).chunks(&[10]).overwrite(true);
        floats.create(&location).unwrap().write(.., [0.5_f32; 20]).unwrap();
        let chunk = self.0.get(key);
        replace(location, 20 + u64::from(left));
        chunk
    }

    fn address(&self) -> Option<Address> {
        self.0.address()
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::default().with_write(true)
    }
}

#[test]
fn a_read_takes_no_chunk_of_an_array_that_came_and_went_meanwhile() {
    let folder = tempfile::tempdir().unwrap();
    let stores: [Arc<dyn Store>; 2] =
        [Arc::new(MemoryStore::new()), Arc::new(FileStore::create(folder.path()).unwrap())];
    for (store, read) in stores.into_iter().flat_map(|it| READS.map(|read| (it.clone(), read))) {
        replace(Location::new(store.clone()), 20);
        let store = ReplacedTwice(store, Arc::new(AtomicU8::new(3)));
        let config = Config::default().with_threads(1);
        let array = Array::open(Location::new(store.clone()).with_config(config)).unwrap();
        assert_right_or_changed(read(&array));
        assert_eq!(store.1.load(SeqCst), 0);
    }
}

fn assert_right_or_changed(outcome: zarrkit::Result<()>) {
    assert!(
        outcome.as_ref().err().is_none_or(|it| it.kind() == zarrkit::ErrorKind::Changed),
        "{outcome:?}"
    );
}

#[test]
fn a_read_of_a_bucket_takes_no_chunk_of_an_array_that_came_and_went_meanwhile() {
    let floats = MemoryStore::new();
    let builder = Array::builder(&[20], DataType::FLOAT32).chunks(&[10]);
    builder.create(Location::new(floats.clone())).unwrap().write(.., [0.5_f32; 20]).unwrap();
    for read in READS {
        let (bucket, floats) = (Mock::new(Server::Sound), floats.clone());
        replace(bucket.client(), 20);
        let array = Array::open(bucket.client()).unwrap();
        let left = Arc::new(AtomicU8::new(3));
        let (turns, mut is_other) = (left.clone(), false);
        bucket.before_each(move |request, values| {
            if std::mem::take(&mut is_other) {
                let back = MemoryStore::new();
                replace(Location::new(back.clone()), 21 + u64::from(turns.load(SeqCst)));
                for key in ["c/1", "zarr.json"] {
                    values.set(key, back.get(key)?);
                }
            }
            if request.contains("c/1") && turns.load(SeqCst) > 0 {
                turns.fetch_sub(1, SeqCst);
                values.set("c/1", floats.get("c/1")?);
                is_other = true;
            }
            Ok(())
        });
        read(&array).unwrap();
        assert_eq!(left.load(SeqCst), 0);
    }
}

#[test]
fn a_chunk_of_another_array_that_comes_just_after_the_check_is_refused() {
    let bucket = Mock::new(Server::Sound);
    replace(bucket.client(), 20);
    let array = Array::open(bucket.client()).unwrap();
    let floats = MemoryStore::new();
    let builder = Array::builder(&[20], DataType::FLOAT32).chunks(&[10]);
    builder.create(Location::new(floats.clone())).unwrap().write(.., [0.5_f32; 20]).unwrap();
    bucket.before_each(move |request, values| {
        for key in ["zarr.json", "c/1"].into_iter().filter(|_| request.contains("c/1")) {
            values.set(key, floats.get(key)?);
        }
        Ok(())
    });
    assert_eq!(array.read::<Vec<i32>>(10..20).unwrap_err().kind(), zarrkit::ErrorKind::Changed);
}

#[test]
fn a_read_of_a_bucket_outlasts_edits_of_attributes_that_keep_coming() {
    for read in READS {
        let bucket = Mock::new(Server::Sound);
        replace(bucket.client(), 20);
        let array = Array::open(bucket.client()).unwrap();
        let mut step = 0;
        bucket.before_each(move |_, values| {
            step += 1;
            let stored = values.get("zarr.json").unwrap();
            let mut document: serde_json::Value = serde_json::from_slice(&stored).unwrap();
            document["attributes"] = serde_json::json!({ "step": step });
            values.set("zarr.json", Some(document.to_string().into()));
            values.set("c/1", values.get("c/1"));
            Ok(())
        });
        read(&array).unwrap();
    }
}

/// Tokio has a task yield after 128 waits, which one that blocks cannot do.
#[tokio::test]
async fn a_task_that_blocks_can_make_sure_of_any_number_of_new_chunks() {
    let bucket = Mock::new(Server::Sound);
    replace(bucket.client(), 20);
    let array = Array::open(bucket.client()).unwrap();
    bucket.before_each(|_, values| {
        values.set("c/1", values.get("c/1"));
        Ok(())
    });
    (0..200).for_each(|_| READS[1](&array).unwrap());
}
