//! `Content-Encoding: gzip`, whether or not it is true.

use std::io::{Read, Write};

use zarr_store::testing::{check_contents, sample};
use zarr_store::{ByteRange, Change, ErrorKind, Fetch, Store};
use zarr_testbed::{Bucket, Message, Reply, Server};

use super::{open, options, s3, web};
use crate::assert_fails;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut stream = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    stream.write_all(bytes).unwrap();
    stream.finish().unwrap()
}

fn gunzip(stream: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(stream).read_to_end(&mut bytes).unwrap();
    bytes
}

fn labelled(key: &str, bytes: &[u8]) -> Bucket {
    let bucket = Bucket::default();
    bucket.insert_labelled(key, bytes, "gzip");
    bucket
}

/// Bytes that gzip cannot shorten.
fn noise(length: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..length).map(|_| random.u8(..)).collect()
}

#[test]
fn ranges_and_sizes_are_those_of_the_decoded_value() {
    let mut contents = sample();
    contents.push(("long".into(), noise(40_000)));
    let bucket = Bucket::default();
    contents.iter().for_each(|(key, value)| bucket.insert_labelled(key, gzip(value), "GZip"));
    check_contents(&web(&bucket.serve()), &contents);

    // A proxy that compresses each whole answer, and leaves parts alone.
    let plain = Bucket::default();
    contents.iter().for_each(|(key, value)| plain.insert(key, value.clone()));
    let proxy = Server::start(move |request: Message| match plain.answer(request.clone()) {
        whole if whole.status() == 200 => Reply::Chunked(bucket.answer(request.without("range"))),
        other => other.into(),
    });
    check_contents(&web(&proxy), &contents);
}

#[test]
fn an_encoded_object_keeps_its_version_and_time_and_can_be_updated() {
    let bucket = labelled("a", &[gzip(b"two "), gzip(b"members")].concat());
    let served = bucket.clone();
    let server = Server::start(move |request| served.answer(request).with("last-modified", "noon"));
    let store = s3(&server);
    let first = store.fetch("a", Fetch::new(ByteRange::Suffix(2))).unwrap().unwrap();
    assert_eq!((first.size(), first.modified()), (11, Some("noon")));
    let pinned = Fetch::new(ByteRange::Span(0..1)).with_version(first.version().unwrap().clone());
    assert_eq!(store.fetch("a", pinned.clone()).unwrap().unwrap(), first);

    store.update("a", &mut |old| Change::Put([old.unwrap(), b"!"].concat())).unwrap();
    assert_eq!(bucket.get("a").unwrap(), b"two members!");
    assert_fails(store.fetch("a", pinned), ErrorKind::Changed, "a", "replaced");
}

#[test]
fn limits_are_on_the_decoded_size() {
    for value in [vec![0; 100_000], noise(100_000)] {
        let server = labelled("a", &gzip(&value)).serve();
        let fetch =
            |limit| web(&server).fetch("a", Fetch::new(ByteRange::All).with_size_limit(limit));
        assert_eq!(*fetch(100_000).unwrap().unwrap().bytes(), value);
        assert_fails(fetch(99_999), ErrorKind::TooLarge, "a", "limit of 99999");
        let store = open("s3://bucket", &options(&server).with_response_limit(99_999));
        assert_fails(store.size("a"), ErrorKind::TooLarge, "a", "limit of 99999");
    }
}

#[test]
fn a_damaged_encoding_is_an_error() {
    let sound = gzip(&noise(100));
    let mut altered = sound.clone();
    altered[50] ^= 1;
    for body in [&sound[..sound.len() - 1], &sound[..50], &altered] {
        let server = labelled("a", body).serve();
        let store = open("s3://bucket", &options(&server).with_retries(0));
        assert_fails(store.get("a"), ErrorKind::Io, "a", "gzip encoding is damaged");
    }
}

#[test]
fn a_false_label_changes_nothing() {
    let shard = [gzip(b"one"), gzip(b"two"), b"index".into()].concat();
    for (key, stored) in
        [("plain", &b"{}"[..]), ("empty", b""), ("shard", &shard), ("a.gz", &gzip(b"1"))]
    {
        let server = labelled(key, stored).serve();
        check_contents(&web(&server), &[(key.into(), stored.into())]);
    }
}

#[test]
fn a_value_that_is_a_gzip_stream_is_had_whether_or_not_it_was_encoded_again() {
    // Its contents start as a gzip stream does.
    let value = gzip(&gzip(b"elements")[..12]);
    for stored in [value.clone(), gzip(&value)] {
        let bucket = labelled("a", &stored);
        let google = bucket.clone();
        let google = Server::start(move |request| google.answer_as_google(request, gunzip));
        let server = bucket.serve();
        let mut stores = vec![s3(&server), web(&server), web(&google)];
        if cfg!(feature = "gcs") {
            let options = options(&google)
                .with_variable("STORAGE_EMULATOR_HOST", google.url(""))
                .with_variable("GOOGLE_BEARER_TOKEN", "token");
            stores.push(open("gs://bucket", &options));
        }
        for store in stores {
            for range in [ByteRange::Span(3..5), ByteRange::All] {
                let found = store.fetch("a", Fetch::new(range)).unwrap().unwrap();
                assert_eq!(*found.bytes(), gunzip(&stored));
                let found = found.into_gzip_stream();
                assert_eq!((&found.bytes()[..], found.is_whole()), (&value[..], true));
            }
        }
    }
}

#[test]
fn an_encoded_page_or_error_is_seen_for_what_it_is() {
    let encoded = |status, body: &str| {
        let response = Message::new(status, gzip(body.as_bytes())).with("content-encoding", "gzip");
        Server::start(move |_| response.clone().with("content-type", "text/html"))
    };
    assert_fails(
        web(&encoded(200, "<html>Sign in")).get("a"),
        ErrorKind::NotAValue,
        "a",
        "web page",
    );
    let server = encoded(404, "<Error><Code>NoSuchBucket</Code></Error>");
    assert_fails(s3(&server).get("a"), ErrorKind::NotFound, "a", "NoSuchBucket");
}
