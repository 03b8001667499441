//! Services that differ from S3.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use zarr_store::testing::{check_async, check_contents, sample};
use zarr_store::{ByteRange, Change, ErrorKind, Fetch, Store};
use zarr_testbed::{Bucket, Message, Server};

use super::{bucket_of, open, options, s3, web};
use crate::{assert_fails, keys};

type Answer = fn(&Bucket, Message) -> Message;

#[test]
fn the_age_of_a_value_is_by_the_servers_clock_and_never_too_great() {
    let at = |second: u64| format!("Sun, 06 Nov 1994 08:49:{second} GMT");
    for (modified, age) in
        [(at(10), Some(29)), (at(39), Some(0)), (at(50), Some(0)), ("noon".into(), None)]
    {
        let bucket = bucket_of("a", "1");
        let server = Server::start(move |request| {
            bucket.answer(request).with("date", at(40)).with("last-modified", &modified)
        });
        let begun = Instant::now();
        let found = s3(&server).fetch("a", Fetch::new(ByteRange::All)).unwrap().unwrap();
        assert_eq!(found.stored_by().is_some(), age.is_some());
        if let Some((stored_by, age)) = found.stored_by().zip(age) {
            assert!((begun..=Instant::now()).contains(&(stored_by + Duration::from_secs(age))));
        }
    }
}

#[test]
fn a_request_is_not_repeated_before_the_server_allows() {
    const NOW: &str = "Sun, 06 Nov 1994 08:49:37 GMT";
    for (status, wait) in [(429, "1"), (503, "Sun, 06 Nov 1994 08:49:38 GMT"), (403, "1")] {
        let (bucket, first) = (bucket_of("a", "1"), OnceLock::new());
        let server = Server::start(move |request| {
            match first.get_or_init(Instant::now).elapsed() < Duration::from_secs(1) {
                true => Message::new(status, "").with("retry-after", wait).with("date", NOW),
                false => bucket.answer(request),
            }
        });
        let options = options(&server).with_retries(1).with_forbidden_is_missing(true);
        assert_eq!(open("s3://bucket", &options).get("a").unwrap().unwrap(), "1");
    }
}

#[test]
fn a_long_wait_is_an_error_and_an_unreadable_one_is_ignored() {
    for (wait, words, requests) in [("3600", "wait 3600 seconds", 1), ("soon", "2 attempts", 2)] {
        let server = Server::start(move |_| Message::new(429, "").with("retry-after", wait));
        let store = open(&server.url(""), &options(&server).with_retries(1));
        assert_fails(store.get("a"), ErrorKind::Io, "a", words);
        assert_eq!(server.take_requests().len(), requests);
    }
}

#[test]
fn ceph_passes_the_kit() {
    let bucket = Bucket::default();
    check_async(&s3(&Server::start(move |request| bucket.answer_as_ceph(request))));
}

#[test]
fn a_service_without_a_usable_condition_is_refused_at_once() {
    let services: [(Answer, &str); 3] = [
        (Bucket::answer_as_backblaze, "refuses conditional writes"),
        (
            |bucket, request| match request.header("if-match") {
                Some(_) => Message::error(412, "PreconditionFailed"),
                None => bucket.answer(request),
            },
            "refuses conditional writes",
        ),
        (
            |bucket, request| match request.header("if-match") {
                Some(tag) if tag.starts_with('"') => Message::error(412, "PreconditionFailed"),
                _ => bucket.answer(request.without("if-match")),
            },
            "ignores If-Match",
        ),
    ];
    for (answer, words) in services {
        let bucket = bucket_of("a", "old");
        let served = bucket.clone();
        let server = Server::start(move |request| answer(&served, request));
        let update = s3(&server).update("a", &mut |_| Change::Put("new".into()));
        assert_fails(update, ErrorKind::Unsupported, "a", words);
        assert!(server.take_requests().iter().all(|it| it.is_probe() || it.method() == "GET"));
        assert_eq!((bucket.keys(), bucket.get("a")), (vec!["a".into()], Some("old".into())));
    }
}

#[test]
fn names_that_are_not_keys_are_left_out_of_listings() {
    let bucket = Bucket::default();
    for name in
        ["/b", "/c/0", "a//", "a//0", "a//1", "a//2", "a/../0", "a/./0", "a/0", "a/b//0", "d"]
    {
        bucket.insert(name, "");
    }
    let server = bucket.serve();
    let store = s3(&server);
    assert_eq!(keys(&store), ["a/0", "d"]);
    for (prefix, key, folder) in [("", "d", "a/"), ("a", "a/0", "a/b/")] {
        let listing = store.list(prefix).unwrap();
        assert_eq!(
            (listing.keys().collect(), listing.prefixes()),
            (vec![key], &[folder.into()][..])
        );
    }
}

#[cfg(feature = "azure")]
#[test]
fn azure_lists_in_its_own_form() {
    let blob = |name: &str, kind: &str| {
        format!(
            "<Blob><Name>{name}</Name><Properties><Last-Modified>Mon, 01 Jan 2024 00:00:00 GMT\
             </Last-Modified><Etag>0x8D</Etag><Content-Length>7</Content-Length><Content-Encoding />\
             <ResourceType>{kind}</ResourceType></Properties><Metadata /></Blob>"
        )
    };
    let server = Server::start(move |request: Message| {
        let folder = |name| format!("<BlobPrefix><Name>{name}</Name></BlobPrefix>");
        let (blobs, marker) = match request.parameter("marker") {
            None => (blob("a/0", "file") + &folder("a//") + &blob("a/b", "directory"), "2!x"),
            Some(_) => (folder("a/b/") + &blob("a/c &amp; d", "file"), ""),
        };
        let page = format!(
            "\u{feff}<?xml version=\"1.0\" encoding=\"utf-8\"?><EnumerationResults ContainerName=\"c\">\
             <Prefix>a/</Prefix><Blobs>{blobs}</Blobs><NextMarker>{marker}</NextMarker></EnumerationResults>"
        );
        Message::new(200, page)
    });
    let options = options(&server)
        .with_variable("AZURE_STORAGE_ENDPOINT", server.url(""))
        .with_variable("AZURE_STORAGE_ACCOUNT", "surveyor")
        .with_variable("AZURE_STORAGE_KEY", "c2VzYW1l");
    let listing = open("az://container", &options).list("a").unwrap();
    assert_eq!(listing.keys().collect::<Vec<_>>(), ["a/0", "a/c & d"]);
    assert_eq!((listing.prefixes(), listing.entries()[0].size()), (&["a/b/".into()][..], Some(7)));
}

#[test]
fn the_end_of_a_value_comes_alone_from_a_server_without_suffixes() {
    let servers: [Answer; 2] = [Bucket::answer_as_azure, |bucket, request| {
        match request.header("range").is_some_and(|range| range.starts_with("bytes=-")) {
            true => Message::error(400, "InvalidHeaderValue"),
            false => bucket.answer(request),
        }
    }];
    for answer in servers {
        let mut contents = sample();
        contents.push(("shard".into(), [vec![1; 50_000], vec![2; 4]].concat()));
        let bucket = Bucket::default();
        contents.iter().for_each(|(key, value)| bucket.insert(key, value.clone()));
        let server = Server::start(move |request| answer(&bucket, request));
        let store = web(&server);
        assert_eq!(store.get("absent").unwrap(), None);
        let end = store.fetch("shard", Fetch::new(ByteRange::Suffix(4))).unwrap().unwrap();
        assert_eq!((&end.bytes()[..], end.size()), (&[2; 4][..], 50_004));
        check_contents(&store, &contents);
    }
}

#[cfg(feature = "gcs")]
#[test]
fn anonymous_mode_reads_none_of_googles_credentials() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let server = bucket_of("a", "1").serve();
    for name in
        ["GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_SERVICE_ACCOUNT", "GOOGLE_SERVICE_ACCOUNT_KEY"]
    {
        let options = options(&server)
            .with_variable("STORAGE_EMULATOR_HOST", server.url(""))
            .with_variable(name, file.path().to_str().unwrap());
        assert_fails(
            open("gs://bucket", &options).get("a"),
            ErrorKind::InvalidSetting,
            "a",
            "unusable",
        );
        assert_eq!(
            open("gs://bucket", &options.with_anonymous(true)).get("a").unwrap().unwrap(),
            "1"
        );
        let requests = server.take_requests();
        assert_eq!((requests.len(), requests[0].header("authorization")), (1, None));
    }
}
