//! Web servers, good and plain.

use zarr_store::testing::{check_contents, sample};
use zarr_store::{ByteRange, ErrorKind, Fetch, Store};
use zarr_testbed::{Bucket, Message, Reply, Server};

use super::{bucket_of, open, options, web};
use crate::assert_fails;

#[test]
fn every_kind_of_server_passes_the_kit() {
    let kinds: [fn(&Bucket, Message) -> Reply; 8] = [
        |bucket, request| bucket.answer(request).into(),
        |bucket, request| bucket.answer(request.without("range")).into(),
        |bucket, request| bucket.answer(request).without("etag").into(),
        |bucket, request| bucket.answer(request).with("etag", "W/\"1\"").into(),
        |bucket, request| bucket.answer(request).with("last-modified", "yesterday").into(),
        |bucket, request| match bucket.answer(request.clone()) {
            refusal if refusal.status() == 416 => {
                let size = bucket.get(&request.path()["/bucket/".len()..]).unwrap().len() as i64;
                let range = format!("bytes {size}-{}/{size}", size - 1);
                Message::new(206, "").with("content-range", range).into()
            }
            response => response.into(),
        },
        |bucket, request| without_length(bucket.answer(request)).into(),
        |bucket, request| Reply::Chunked(bucket.answer(request)),
    ];
    for kind in kinds {
        let bucket = Bucket::default();
        sample().into_iter().for_each(|(key, value)| bucket.insert(&key, value));
        let server = Server::start(move |request| kind(&bucket, request));
        check_contents(&web(&server), &sample());
    }
}

/// Puts `*` for the length in `Content-Range`.
fn without_length(response: Message) -> Message {
    match response.header("content-range").and_then(|range| range.split_once('/')) {
        Some((span, _)) => response.clone().with("content-range", format!("{span}/*")),
        None => response,
    }
}

#[test]
fn a_range_without_a_length_gets_it_from_the_last_byte_of_the_same_version() {
    let span = Fetch::new(ByteRange::Span(10..20));
    let bucket = bucket_of("a", vec![1; 50_000]);
    let served = bucket.clone();
    let server = Server::start(move |request| without_length(served.answer(request)));
    for (request, offset, requests) in
        [(span.clone(), 10, 2), (Fetch::new(ByteRange::Suffix(10)), 49_990, 1)]
    {
        let found = web(&server).fetch("a", request).unwrap().unwrap();
        assert_eq!((found.offset(), found.bytes().len(), found.size()), (offset, 10, 50_000));
        assert_eq!(server.take_requests().len(), requests);
    }

    let server = Server::start(move |request: Message| {
        if request.header("range") == Some("bytes=-1") {
            bucket.insert("a", [2; 30]);
        }
        without_length(bucket.answer(request))
    });
    let found = web(&server).fetch("a", span).unwrap().unwrap();
    assert_eq!((&found.bytes()[..], found.size()), (&[2; 30][..], 30));
}

#[test]
fn a_replaced_value_is_noticed_or_was_read_whole() {
    for has_tags in [true, false] {
        let bucket = bucket_of("a", vec![1; 50_000]);
        let served = bucket.clone();
        let server = Server::start(move |request| {
            served.answer(request).without(if has_tags { "" } else { "etag" })
        });
        let blob = web(&server).open("a").unwrap().unwrap();
        bucket.insert("a", vec![2; 50_000]);
        let mut last = [0];
        match has_tags {
            true => {
                assert_fails(blob.read_at(49_999, &mut last), ErrorKind::Changed, "a", "replaced")
            }
            false => assert_eq!((blob.read_at(49_999, &mut last).is_ok(), last), (true, [1])),
        }
    }
}

#[test]
fn a_url_may_be_typed_with_or_without_escapes() {
    let server = bucket_of("5% größer/a", "1").serve();
    for path in ["/bucket/5% größer", "/bucket/5%25%20gr%C3%B6%C3%9Fer/", "/bucket/5% größer//\n"]
    {
        assert_eq!(open(&server.url(path), &options(&server)).get("a").unwrap().unwrap(), "1");
    }
}

#[test]
fn redirects_are_followed_but_not_to_a_folder() {
    let bucket = bucket_of("b", "1");
    let server = Server::start(move |request: Message| match request.target() {
        "/bucket/a" => Message::new(302, "").with("location", "/bucket/b"),
        "/bucket/c" => Message::new(301, "").with("location", "/bucket/c/"),
        "/bucket/c/" => Message::new(200, "<h1>Index of c</h1>"),
        "/bucket/d" => Message::new(302, "").with("location", "/bucket/d"),
        _ => bucket.answer(request),
    });
    let store = web(&server);
    assert_eq!(store.get("a").unwrap().unwrap(), "1");
    assert_fails(store.get("c"), ErrorKind::NotAValue, "c", "folder");
    assert_fails(store.get("d"), ErrorKind::Io, "d", "redirects");
}

#[test]
fn a_response_that_is_not_the_value_is_an_error() {
    let part = Message::new(206, "abc");
    for (response, kind, words) in [
        (Message::new(200, "abc").with("content-encoding", "br"), ErrorKind::Unsupported, "br"),
        (Message::new(204, ""), ErrorKind::Io, "204"),
        (part.clone().with("content-range", "bytes 0-2/9"), ErrorKind::Io, "Content-Range"),
        (part.with("content-range", "bytes 0-8/9"), ErrorKind::Io, "Content-Range"),
        (Message::new(200, [0; 101]), ErrorKind::TooLarge, "limit of 100"),
        (Message::new(200, "").with("content-length", 1_u64 << 60), ErrorKind::TooLarge, "limit"),
    ] {
        let server = Server::start(move |_| response.clone());
        let options = options(&server).with_retries(0).with_response_limit(100);
        assert_fails(open(&server.url(""), &options).get("a"), kind, "a", words);
    }
}

#[cfg(feature = "zip")]
#[test]
fn a_zip_file_is_read_in_ranges() {
    use zarr_store::ZipStore;

    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a.zip");
    let mut contents = sample();
    contents.push(("shard".into(), (0..300_000_u32).flat_map(u32::to_le_bytes).collect()));
    let local = ZipStore::create(&path).unwrap();
    contents.iter().for_each(|(key, value)| local.put(key, &[value]).unwrap());
    local.flush().unwrap();
    let server = bucket_of("a b.zip", std::fs::read(path).unwrap()).serve();

    for url in [&server.url("/bucket/a b.zip?download=1"), "s3://bucket/a b.zip"] {
        let store = ZipStore::from_url(url, &options(&server)).unwrap();
        let tail = store.fetch("shard", Fetch::new(ByteRange::Suffix(4))).unwrap().unwrap();
        assert_eq!(**tail.bytes(), 299_999_u32.to_le_bytes());
        check_contents(&store, &contents);
        assert!(server.take_requests().iter().all(|request| request.header("range").is_some()));
    }
    let missing = ZipStore::from_url(&server.url("/bucket/b.zip"), &options(&server));
    assert_fails(missing, ErrorKind::NotFound, "", "b.zip\" does not exist");
}
