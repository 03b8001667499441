//! The cache saves requests, keeps to its size, and hides no write of its own.

use std::sync::Arc;
use std::time::Duration;

use zarr_store::testing::check_async;
use zarr_store::{
    BlockingStore, ByteRange, CacheStore, Change, ErrorKind, Fetch, RemoteStore, Store,
};
use zarr_testbed::{Bucket, Server};

use super::{bucket_of, options};
use crate::assert_fails;

fn cache(server: &Server, capacity: u64) -> CacheStore<RemoteStore> {
    CacheStore::new(RemoteStore::new("s3://bucket", &options(server)).unwrap(), capacity)
}

#[test]
fn it_passes_the_kit() {
    let server = Bucket::default().serve();
    check_async(&BlockingStore::new(cache(&server, 100_000)));
}

#[test]
fn the_least_recently_used_goes_first() {
    let bucket = bucket_of("huge", [0; 30_000]);
    ["a", "b", "c"].iter().for_each(|key| bucket.insert(key, key.repeat(10_000)));
    let server = bucket.serve();
    let cache = Arc::new(cache(&server, 25_000));
    let store = BlockingStore::new(cache.clone());
    for key in ["a", "b", "absent", "absent", "a", "huge", "c", "a", "b"] {
        assert_eq!(store.get(key).unwrap().map(Vec::from), bucket.get(key));
    }
    let asked: Vec<_> =
        server.take_requests().iter().map(|request| request.path()[8..].to_owned()).collect();
    assert_eq!(asked, ["a", "b", "absent", "huge", "c", "b"]);
    cache.clear();
    store.get("b").unwrap();
    assert_eq!(server.take_requests().len(), 1);
}

#[test]
fn parts_are_kept_and_versions_never_mixed() {
    let bucket = bucket_of("a", "0123456789");
    let server = bucket.serve();
    let store = BlockingStore::new(cache(&server, 10_000));
    let part = |range: ByteRange| {
        store.fetch("a", Fetch::new(range.clone())).unwrap().unwrap().slice("a", &range).unwrap()
    };
    assert_eq!([part(ByteRange::Suffix(4)), part(ByteRange::Span(7..9))], ["6789", "78"]);
    let blob = store.open("a").unwrap().unwrap();
    assert_eq!(server.take_requests().len(), 1);

    bucket.insert("a", "abcdefghij");
    assert_fails(blob.read_at(0, &mut [0]), ErrorKind::Changed, "a", "replaced");
    assert_eq!(part(ByteRange::Suffix(4)), "ghij");
}

#[test]
fn an_update_and_an_old_answer_look_past_it() {
    let bucket = bucket_of("a", "old");
    let server = bucket.serve();
    let lasting = BlockingStore::new(cache(&server, 10_000));
    let fleeting = BlockingStore::new(cache(&server, 10_000).with_max_age(Duration::ZERO));
    let both = || [&lasting, &fleeting].map(|store| store.get("a").unwrap().unwrap());
    assert_eq!(both(), ["old", "old"]);
    bucket.insert("a", "new");
    assert_eq!(both(), ["old", "new"]);
    let mut keep = |seen: Option<&[u8]>| {
        assert_eq!(seen.unwrap(), b"new");
        Change::Keep
    };
    lasting.update("a", &mut keep).unwrap();
}
