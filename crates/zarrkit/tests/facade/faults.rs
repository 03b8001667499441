//! Mistakes, damage and failing stores.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde_json::json;
use zarrkit::store::{self, Bytes, Capabilities, Listing};
use zarrkit::{Array, Compressor, Config, DataType, ErrorKind, Limits, Location, MemoryStore};
use zarrkit::{Selection, Store};

use crate::elements::assert_refused;
use crate::nodes::empty_store;

const VALUES: [u16; 8] = [1, 2, 3, 4, 5, 6, 7, 8];

fn filled(location: impl Into<Location>, compressor: Compressor) -> Array {
    let builder = Array::builder(&[2, 4], DataType::UINT16).chunks(&[2, 2]).compressor(compressor);
    let array = builder.create(location).unwrap();
    array.write(.., &VALUES[..]).unwrap();
    array
}

#[test]
fn a_mistaken_call_says_what_is_wrong_and_changes_nothing() {
    let array = filled(empty_store().1, Compressor::NONE);
    assert_refused(array.read::<Vec<i16>>(..), &["i16", "uint16"]);
    assert_refused(array.read::<Vec<u16>>((0, 0..5)), &["5", "axis 1", "length 4"]);
    assert_refused(array.read::<Vec<u16>>((-3, 0)), &["-3", "axis 0"]);
    assert_refused(array.read::<Vec<u16>>((0, 0, 0)), &["3 axes", "has 2"]);
    assert_refused(array.read::<Vec<u16>>(Selection::points([[0, 4]])), &["4"]);
    assert_refused(array.read_into(.., &mut [0_u16; 7]), &["7", "8"]);
    assert_refused(array.write(.., &[0_u16; 9][..]), &["9", "8"]);
    assert_eq!(array.write(.., &[0_f32; 8][..]).unwrap_err().kind(), ErrorKind::WrongType);
    assert_eq!(array.read::<Vec<u16>>(..).unwrap(), VALUES);
}

#[test]
fn a_damaged_chunk_is_named_and_is_not_built_upon() {
    for (compressor, codec) in [(Compressor::NONE, "bytes"), (Compressor::zstd(1), "zstd")] {
        for length in [0, 5] {
            let (store, root) = empty_store();
            let array = filled(root.at("x"), compressor.clone());
            let cut = store.get("x/c/0/1").unwrap().unwrap().slice(..length);
            store.insert("x/c/0/1", cut.clone()).unwrap();

            let error = array.read::<Vec<u16>>(..).unwrap_err();
            assert_eq!((error.kind(), error.key()), (ErrorKind::Damaged, Some("x/c/0/1")));
            assert_refused(array.write((0, 3), &[9_u16][..]), &["x/c/0/1", codec]);
            assert_eq!(store.get("x/c/0/1").unwrap(), Some(cut));
            assert_eq!(array.read::<Vec<u16>>((.., ..2)).unwrap(), [1, 2, 5, 6]);

            array.write((.., 2..), &[3_u16, 4, 7, 8][..]).unwrap();
            assert_eq!(array.read::<Vec<u16>>(..).unwrap(), VALUES);
        }
    }
}

#[test]
fn a_value_that_cannot_be_encoded_leaves_the_old_chunk() {
    let codecs =
        [json!({"name": "scale_offset", "configuration": {"scale": 10}}), json!({"name": "bytes"})];
    let builder = Array::builder(&[2], DataType::INT8).codecs(codecs);
    let array = builder.create(empty_store().1).unwrap();
    array.write(.., &[1_i8, 2][..]).unwrap();
    let error = array.write(.., &[3_i8, 13][..]).unwrap_err();
    assert_eq!((error.kind(), error.key()), (ErrorKind::Unrepresentable, Some("c/0")));
    assert_eq!(array.read::<Vec<i8>>(..).unwrap(), [1, 2]);
}

#[test]
fn a_chunk_past_the_callers_limit_is_refused() {
    let (_, root) = empty_store();
    filled(&root, Compressor::zstd(1));
    let read = |limit| {
        let config = Config::default().with_limits(Limits::default().with_chunk_bytes(limit));
        Array::open(root.clone().with_config(config))?.read::<Vec<u16>>(..)
    };
    assert_eq!(read(8).unwrap(), VALUES);
    assert_refused(read(7), &["limit of 7 bytes"]);
}

/// A store whose chunks can be put out of reach.
#[derive(Debug, Default)]
struct Unplugged {
    inner: MemoryStore,
    is_out: AtomicBool,
}

impl Unplugged {
    fn reach(&self, key: &str) -> store::Result<&MemoryStore> {
        match self.is_out.load(Relaxed) && key.starts_with("c/") {
            true => Err(store::Error::new(store::ErrorKind::Io, key, "the disk is unplugged")),
            false => Ok(&self.inner),
        }
    }
}

impl Store for Unplugged {
    fn get(&self, key: &str) -> store::Result<Option<Bytes>> {
        self.reach(key)?.get(key)
    }

    fn put(&self, key: &str, parts: &[&[u8]]) -> store::Result<()> {
        self.reach(key)?.put(key, parts)
    }

    fn list(&self, prefix: &str) -> store::Result<Listing> {
        self.inner.list(prefix)
    }

    fn capabilities(&self) -> Capabilities {
        self.inner.capabilities()
    }
}

#[test]
fn a_failing_store_is_an_error_and_never_the_fill_value() {
    let store = Arc::new(Unplugged::default());
    let array = filled(Location::new(store.clone()), Compressor::NONE);
    store.is_out.store(true, Relaxed);
    assert_refused(array.read::<Vec<u16>>(..), &["c/0/0", "unplugged"]);
    assert_refused(array.write((0, 2), &[9_u16][..]), &["c/0/1", "unplugged"]);
    store.is_out.store(false, Relaxed);
    assert_eq!(array.read::<Vec<u16>>(..).unwrap(), VALUES);
}

#[test]
fn threads_that_share_a_shard_lose_no_write() {
    let folder = tempfile::tempdir().unwrap();
    for location in [empty_store().1, folder.path().into()] {
        let builder = Array::builder(&[64], DataType::UINT8).chunks(&[8]).shards(&[64]);
        builder.create(&location).unwrap();
        std::thread::scope(|scope| {
            for writer in 0..4 {
                let array = Array::open(&location).unwrap();
                let write = move |index: u8| array.write([u64::from(index)], &[index + 1][..]);
                scope.spawn(move || (writer..64).step_by(4).try_for_each(write).unwrap());
            }
        });
        let values: Vec<u8> = Array::open(&location).unwrap().read(..).unwrap();
        assert_eq!(values, Vec::from_iter(1..=64));
    }
}

#[test]
fn part_of_a_blosc_chunk_needs_only_its_own_blocks() {
    let (store, root) = empty_store();
    let blosc =
        json!({"id": "blosc", "cname": "zstd", "clevel": 1, "shuffle": 1, "blocksize": 512});
    let builder =
        Array::builder(&[4, 256], DataType::UINT16).compressor(Compressor::numcodecs(blosc));
    let array = builder.create(root).unwrap();
    array.write(.., Vec::from_iter((0..1024_u16).map(|n| n / 8))).unwrap();

    // After the header comes each block's offset. Each row is a block, and the second is spoiled.
    let mut stored = store.get("c/0/0").unwrap().unwrap().to_vec();
    stored[20..24].fill(0xff);
    store.insert("c/0/0", stored).unwrap();
    assert_eq!(array.read::<Vec<u16>>((2..4, 255)).unwrap(), [95, 127]);
    assert_eq!(array.read::<Vec<u16>>((0, 255)).unwrap(), [31]);
    assert_refused(array.read::<Vec<u16>>((1, 0)), &["c/0/0", "block 1"]);
}
