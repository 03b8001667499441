//! Arrays on services and file systems that have ways of their own.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use zarr_testbed::{Bucket, Server};
use zarrkit::store::{self, Blob, Bytes};
use zarrkit::{Array, Compressor, Config, Copier, DataType, Format, Location, MemoryStore};
use zarrkit::{RemoteOptions, Store};

use crate::elements::assert_refused;
use crate::nodes::empty_store;

const VALUES: [u8; 8] = [1, 2, 3, 4, 5, 6, 7, 8];

fn at(url: &str, server: &Server) -> Location {
    let options = RemoteOptions::default()
        .with_environment(false)
        .with_variable("AWS_ENDPOINT_URL", server.url(""))
        .with_variable("AWS_ACCESS_KEY_ID", "surveyor")
        .with_variable("AWS_SECRET_ACCESS_KEY", "sesame");
    Location::from(url).with_config(Config::default().with_remote(options))
}

fn filled(location: Location, format: Format, compressor: Compressor) -> Array {
    let builder = Array::builder(&[8], DataType::UINT8).chunks(&[4]).format(format);
    let array = builder.compressor(compressor).create(location).unwrap();
    array.write(.., &VALUES[..]).unwrap();
    array
}

fn values(location: Location) -> Vec<u8> {
    Array::open(location).unwrap().read(..).unwrap()
}

/// The one chunk of a version 2 array of these bytes.
fn gzip(bytes: &[u8]) -> Vec<u8> {
    let ((store, root), shape) = (empty_store(), [bytes.len() as u64]);
    let builder = Array::builder(&shape, DataType::UINT8).chunks(&shape).format(Format::V2);
    builder.compressor(Compressor::gzip(1)).create(root).unwrap().write(.., bytes).unwrap();
    store.get("0").unwrap().unwrap().into()
}

#[test]
fn a_store_that_is_labelled_as_gzip_is_read_copied_and_changed() {
    for format in [Format::V2, Format::V3] {
        for compressor in [Compressor::NONE, Compressor::gzip(1)] {
            for is_encoded in [false, true] {
                let ((store, root), bucket) = (empty_store(), Bucket::default());
                filled(root, format, compressor.clone());
                for entry in store.walk("").map(Result::unwrap) {
                    let value = store.get(entry.key()).unwrap().unwrap();
                    let value = if is_encoded { gzip(&value) } else { value.into() };
                    bucket.insert_labelled(&format!("a/{}", entry.key()), value, "gzip");
                }
                let server = bucket.serve();
                for url in ["s3://bucket/a", &server.url("/bucket/a")] {
                    assert_eq!(values(at(url, &server)), VALUES);
                    let copy = empty_store().1;
                    Copier::new(at(url, &server)).copy_to(copy.clone()).unwrap();
                    assert_eq!(values(copy), VALUES);
                }
                Array::open(at("s3://bucket/a", &server))
                    .unwrap()
                    .write(1..2, &[9_u8][..])
                    .unwrap();
                assert_eq!(values(at("s3://bucket/a", &server)), [1, 9, 3, 4, 5, 6, 7, 8]);
            }
        }
    }
}

#[test]
fn ceph_takes_partial_writes_and_appends() {
    let bucket = Bucket::default();
    let server = Server::start(move |request| bucket.answer_as_ceph(request));
    let mut array = filled(at("s3://bucket/a", &server), Format::V3, Compressor::NONE);
    array.write(1..2, &[9_u8][..]).unwrap();
    array.append(0, &[10_u8][..]).unwrap();
    assert_eq!(values(at("s3://bucket/a", &server)), [1, 9, 3, 4, 5, 6, 7, 8, 10]);
}

#[test]
fn backblaze_takes_new_arrays_whole_chunks_and_copies_but_no_partial_write() {
    let bucket = Bucket::default();
    let server = Server::start(move |request| bucket.answer_as_backblaze(request));
    let array = filled(at("s3://bucket/a", &server), Format::V3, Compressor::NONE);
    assert_refused(array.write(1..2, &[9_u8][..]), &["AWS_CONDITIONAL_PUT=disabled"]);
    Copier::new(&array).copy_to(at("s3://bucket/b", &server)).unwrap();
    assert_eq!(values(at("s3://bucket/b", &server)), VALUES);
}

/// As on NFS, where another machine replaces a key so many times just after it is opened.
#[derive(Debug)]
struct Replaced(Arc<MemoryStore>, &'static str, AtomicU32);

struct Stale(u64);

impl Store for Replaced {
    fn get(&self, key: &str) -> store::Result<Option<Bytes>> {
        self.0.get(key)
    }

    fn open(&self, key: &str) -> store::Result<Option<Box<dyn Blob>>> {
        let is_stale =
            key == self.1 && self.2.fetch_update(Relaxed, Relaxed, |n| n.checked_sub(1)).is_ok();
        Ok(self.0.open(key)?.map(|blob| if is_stale { Box::new(Stale(blob.size())) } else { blob }))
    }
}

impl Blob for Stale {
    fn size(&self) -> u64 {
        self.0
    }

    fn read_at(&self, _: u64, _: &mut [u8]) -> store::Result<()> {
        Err(store::Error::io("", "read", io::ErrorKind::StaleNetworkFileHandle.into()))
    }
}

#[test]
fn a_file_whose_handle_goes_stale_is_opened_again_and_is_never_absent() {
    let (store, root) = empty_store();
    filled(root, Format::V2, Compressor::NONE);
    for key in ["1", ".zarray"] {
        let replaced = |times: u32| Location::new(Replaced(store.clone(), key, times.into()));
        assert_eq!(values(replaced(3)), VALUES);
        let read = Array::open(replaced(u32::MAX)).and_then(|array| array.read::<Vec<u8>>(..));
        assert_refused(read, &["stale"]);
    }
}
