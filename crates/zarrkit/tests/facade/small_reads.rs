//! What small reads save by keeping indexes and stopping early, and that it never costs a right value.

use std::fs::{self, File};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use zarrkit::store::{self, Blob, Bytes, Capabilities, Store, Version};
use zarrkit::{Array, Compressor, DataType, ErrorKind, Location, MemoryStore};

use crate::requests::{pattern, written};

/// Its blobs have versions, and it notes the ranges that are read of its first chunk.
#[derive(Clone, Debug, Default)]
struct Versioned(MemoryStore, Arc<Mutex<Vec<Range<u64>>>>);

struct VersionedBlob(Bytes, Arc<Mutex<Vec<Range<u64>>>>);

impl Blob for VersionedBlob {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> store::Result<()> {
        self.1.lock().unwrap().push(offset..offset + into.len() as u64);
        into.copy_from_slice(&self.0[offset as usize..][..into.len()]);
        Ok(())
    }

    fn version(&self) -> Option<Version> {
        Some(Version::new(format!("{:?}", self.0)))
    }
}

impl Store for Versioned {
    fn get(&self, key: &str) -> store::Result<Option<Bytes>> {
        self.0.get(key)
    }

    fn open(&self, key: &str) -> store::Result<Option<Box<dyn Blob>>> {
        let ranges = if key == "c/0" { self.1.clone() } else { Arc::default() };
        Ok(self.0.get(key)?.map(|bytes| Box::new(VersionedBlob(bytes, ranges)) as _))
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::default().with_ranged_reads(true)
    }
}

#[test]
fn the_index_of_a_shard_is_read_once_for_each_version() {
    let store = Versioned::default();
    let writer = written(Location::new(store.0.clone()), [100, 100, 10]);
    let reader = Array::open(Location::new(store.clone())).unwrap();
    let read = |range: Range<u64>| {
        let values = reader.read::<Vec<u8>>(range).unwrap();
        (values, std::mem::take(&mut *store.1.lock().unwrap()).len())
    };
    assert_eq!(read(20..23), (pattern(20..23), 2));
    assert_eq!(read(50..53), (pattern(50..53), 1));
    // That moves every later chunk.
    writer.write(0..10, [0_u8; 10]).unwrap();
    assert_eq!(read(50..53), (pattern(50..53), 2));
}

#[test]
fn a_file_that_is_changed_in_place_shows_though_it_keeps_its_size_and_time() {
    let folder = tempfile::tempdir().unwrap();
    let [own, other] = ["own", "other"].map(|name| folder.path().join(name));
    for (path, absent) in [(&own, 0..10), (&other, 90..100)] {
        written(path.into(), [100, 100, 10]).write(absent, [0_u8; 10]).unwrap();
    }
    // Until a file has been left alone for so long, nothing is kept of it.
    std::thread::sleep(std::time::Duration::from_millis(3100));
    let rewrite = |key: &str, bytes: Vec<u8>| {
        let before = own.join(key).metadata().unwrap();
        assert_eq!(before.len(), bytes.len() as u64);
        fs::write(own.join(key), bytes).unwrap();
        let file = File::options().write(true).open(own.join(key)).unwrap();
        file.set_modified(before.modified().unwrap()).unwrap();
    };
    let array = Array::open(&own).unwrap();
    assert_eq!(array.read::<Vec<u8>>(50..53).unwrap(), pattern(50..53));
    rewrite("c/0", fs::read(other.join("c/0")).unwrap());
    assert_eq!(array.read::<Vec<u8>>(50..53).unwrap(), pattern(50..53));
    assert_eq!(array.read::<Vec<u8>>(2..4).unwrap(), pattern(2..4));

    let document = fs::read_to_string(own.join("zarr.json")).unwrap();
    rewrite("zarr.json", document.replace(r#""uint8""#, r#" "int8""#).into());
    assert_eq!(array.read::<Vec<u8>>(50..53).unwrap_err().kind(), ErrorKind::Changed);
}

/// It notes each key that is read.
#[derive(Clone, Debug, Default)]
struct Noting(MemoryStore, Arc<Mutex<Vec<String>>>);

impl Store for Noting {
    fn get(&self, key: &str) -> store::Result<Option<Bytes>> {
        self.1.lock().unwrap().push(key.into());
        self.0.get(key)
    }
}

#[test]
fn a_local_store_without_versions_is_asked_for_the_metadata_once_in_a_read() {
    let store = Noting::default();
    written(Location::new(store.0.clone()), [100, 100, 10]);
    let array = Array::open(Location::new(store.clone())).unwrap();
    store.1.lock().unwrap().clear();
    assert_eq!(array.read::<Vec<u8>>(20..23).unwrap(), pattern(20..23));
    assert_eq!(*store.1.lock().unwrap(), ["c/0", "zarr.json"]);
}

const BLOCK: usize = 128 << 10;

/// An array of one zstd chunk of 1 MiB, which is a frame of uncompressed blocks of these lengths.
fn of_raw_blocks(lengths: &[usize]) -> Array {
    let store = MemoryStore::new();
    let builder = Array::builder(&[1 << 20], DataType::UINT8).chunks(&[1 << 20]);
    let builder = builder.compressor(Compressor::zstd(0).without_checksum());
    let array = builder.create(Location::new(store.clone())).unwrap();
    let mut frame =
        [[0x28, 0xB5, 0x2F, 0xFD, 0xA0].as_slice(), &(1_u32 << 20).to_le_bytes()].concat();
    let mut start = 0;
    for (number, &length) in lengths.iter().enumerate() {
        let header = (length as u32) << 3 | u32::from(number + 1 == lengths.len());
        frame.extend(&header.to_le_bytes()[..3]);
        frame.extend(pattern(start..start + length as u64));
        start += length as u64;
    }
    store.put("c/0", &[&frame]).unwrap();
    array
}

#[test]
fn a_zstd_chunk_is_decoded_only_as_far_as_is_wanted() {
    let array = of_raw_blocks(&[BLOCK, BLOCK, BLOCK, BLOCK, BLOCK, BLOCK, BLOCK, 5]);
    for range in [0..1, 131_000..131_100, 131_072..262_144, 700_000..786_432] {
        assert!(array.read::<Vec<u8>>(range.clone()).unwrap() == pattern(range));
    }
    assert_eq!(array.read::<Vec<u8>>(..).unwrap_err().kind(), ErrorKind::Damaged);
}

#[test]
fn a_zstd_block_of_an_odd_length_has_the_length_of_the_whole_checked() {
    let short = [BLOCK - 3, BLOCK, BLOCK, BLOCK, BLOCK, BLOCK, BLOCK, BLOCK];
    for lengths in [&short[..], &[&short[..], &[4]].concat()] {
        let error = of_raw_blocks(lengths).read::<Vec<u8>>(10..20).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Damaged);
    }
    let whole = of_raw_blocks(&[&short[..], &[3]].concat());
    assert_eq!(whole.read::<Vec<u8>>(200_000..200_010).unwrap(), pattern(200_000..200_010));
}

#[test]
fn any_window_of_a_large_zstd_chunk_has_its_values_and_a_checksum_guards_all_of_them() {
    let mut random = fastrand::Rng::with_seed(1);
    let values: Vec<u8> = (0..3_000_000).map(|at| random.u8(..=(at / 20_000) as u8)).collect();
    for compressor in [Compressor::zstd(1).without_checksum(), Compressor::zstd(1)] {
        let (store, is_guarded) = (MemoryStore::new(), !compressor.refuses_checksum());
        let builder = Array::builder(&[3_000_000], DataType::UINT8).chunks(&[3_000_000]);
        let array = builder.compressor(compressor).create(Location::new(store.clone())).unwrap();
        array.write(.., &values).unwrap();
        for start in (0..20).map(|_| random.usize(..2_999_000)) {
            let found = array.read::<Vec<u8>>(start as u64..start as u64 + 1000).unwrap();
            assert!(found == values[start..][..1000]);
        }
        let mut chunk = store.get("c/0").unwrap().unwrap().to_vec();
        *chunk.iter_mut().nth_back(100).unwrap() ^= 1;
        store.put("c/0", &[&chunk]).unwrap();
        assert_eq!(array.read::<Vec<u8>>(0..1000).is_err(), is_guarded);
    }
}
