//! Buckets: names, listings and settings.

use zarr_store::testing::check_async;
use zarr_store::{ErrorKind, Isolation, RemoteStore, Store};
use zarr_testbed::{Bucket, Message, Server};

use super::{bucket_of, open, options, s3};
use crate::{assert_fails, keys};

#[test]
fn s3_passes_the_kit_and_keeps_to_its_root() {
    let bucket = Bucket::default();
    let neighbours = ["100% #1", "100% #1-b/a", "a"];
    neighbours.iter().for_each(|key| bucket.insert(key, "theirs"));
    let server = bucket.serve();
    let store = open("s3://bucket/100% #1/", &options(&server));
    assert_eq!(store.capabilities().isolation(), Isolation::Processes);
    check_async(&store);
    assert_eq!(bucket.keys(), neighbours);
}

#[test]
fn names_reach_the_bucket_as_they_are() {
    let bucket = Bucket::default();
    let server = bucket.serve();
    let store = s3(&server);
    let names = [" a ", "%2e%2e/x", "<&>", "a+b", "a?b#c", "a\\b", "größe/温度"];
    names.iter().for_each(|name| store.put(name, &[]).unwrap());
    let mut names = names.map(String::from);
    names.sort();
    assert_eq!((bucket.keys(), keys(&store)), (names.to_vec(), names.to_vec()));

    server.take_requests();
    for (key, words) in [("..\\a", "backslash"), ("a\nb", "control"), (&"é".repeat(5000), "8192")]
    {
        assert_fails(store.get(key), ErrorKind::InvalidKey, key, words);
    }
    assert!(server.take_requests().is_empty());
}

#[test]
fn listings_are_paged_and_leave_out_folder_marks() {
    let bucket = Bucket::default();
    for key in ["a/", "a/0", "a/1", "a/2", "a/3", "a/b", "a/b/", "a/b/0", "a/c/"] {
        bucket.insert(key, "");
    }
    let server = bucket.serve();
    let store = s3(&server);
    assert_eq!(keys(&store), ["a/0", "a/1", "a/2", "a/3", "a/b", "a/b/0"]);
    assert_eq!(server.take_requests().len(), 3);
    let listing = store.list("a").unwrap();
    assert_eq!(listing.keys().collect::<Vec<_>>(), ["a/0", "a/1", "a/2", "a/3", "a/b"]);
    assert_eq!(listing.prefixes(), ["a/b/", "a/c/"]);
}

#[test]
fn a_listing_that_is_not_whole_is_an_error() {
    let key = "<Contents><Key>a/b%20c</Key><Size>1</Size>\
               <LastModified>2024-01-01T00:00:00Z</LastModified></Contents>";
    let page = |rest: &str| format!("<ListBucketResult>{key}{rest}</ListBucketResult>");
    for (page, words) in [
        ("<html>ListBucketResult</html>".into(), "other document"),
        (format!("<ListBucketResult>{key}"), "unusable"),
        (page("<IsTruncated>true</IsTruncated>"), "truncated"),
        (page("<IsTruncated> True </IsTruncated><NextContinuationToken/>"), "truncated"),
        (page("<NextMarker>a/b</NextMarker>"), "truncated"),
        (page("<EncodingType>url</EncodingType>"), "URL-encoded"),
        (page("<CommonPrefixes><Prefix>a/d/</Prefix></CommonPrefixes>"), "folders in place"),
    ] {
        let server = Server::start(move |_| Message::new(200, page.clone()));
        let store = s3(&server);
        assert_fails(store.walk("a").collect::<Result<Vec<_>, _>>(), ErrorKind::Io, "a", words);
    }
    // The tokens go round, or are new each time and lead to the same keys.
    for (contents, next) in [("", (|n| (n + 1) % 3) as fn(u32) -> u32), (key, |n| n + 1)] {
        let server = Server::start(move |request: Message| {
            let token = request.parameter("continuation-token").map_or(0, |it| it.parse().unwrap());
            let token = format!("<NextContinuationToken>{}</NextContinuationToken>", next(token));
            Message::new(200, format!("<ListBucketResult>{contents}{token}</ListBucketResult>"))
        });
        assert_fails(s3(&server).list("a"), ErrorKind::Io, "a", "same page");
    }
}

#[test]
fn a_service_that_ignores_the_delimiter_still_shows_folders() {
    let objects = ["a/b/0", "a/b/1", "a/c"].map(|key| {
        format!(
            "<Contents><Key>{key}</Key><Size>1</Size>\
             <LastModified>2024-01-01T00:00:00Z</LastModified></Contents>"
        )
    });
    let page = format!("<ListBucketResult>{}</ListBucketResult>", objects.concat());
    let server = Server::start(move |_| Message::new(200, page.clone()));
    let listing = s3(&server).list("a").unwrap();
    assert_eq!((listing.keys().collect(), listing.folders().collect()), (vec!["a/c"], vec!["b"]));
}

#[test]
fn a_missing_bucket_is_not_a_missing_key() {
    let server = Bucket::default().serve();
    let store = open("s3://bukket/a", &options(&server));
    assert_fails(store.get("c/0"), ErrorKind::NotFound, "c/0", "NoSuchBucket");
    assert_fails(store.delete("c/0"), ErrorKind::NotFound, "c/0", "NoSuchBucket");
}

#[test]
fn anonymous_requests_are_not_signed() {
    let server = bucket_of("a", "1").serve();
    for anonymous in [false, true] {
        let store = open("s3://bucket", &options(&server).with_anonymous(anonymous));
        assert_eq!(store.get("a").unwrap().unwrap(), "1");
        assert_eq!(server.take_requests()[0].header("authorization").is_none(), anonymous);
    }
}

#[test]
fn the_bucket_is_followed_to_its_region() {
    let bucket = bucket_of("a", "1");
    let server = Server::start(move |request: Message| {
        match request.header("authorization").unwrap().contains("/eu-north-1/") {
            true => bucket.answer(request),
            false => Message::new(301, "").with("x-amz-bucket-region", "eu-north-1"),
        }
    });
    let store = open("s3://bucket", &options(&server).with_retries(0));
    (0..2).for_each(|_| assert_eq!(store.get("a").unwrap().unwrap(), "1"));
    assert_eq!(server.take_requests().len(), 3);
}

#[test]
fn without_conditional_puts_the_capabilities_say_so() {
    let server = Bucket::default().serve();
    let options = options(&server).with_variable("AWS_CONDITIONAL_PUT", "disabled");
    assert_eq!(open("s3://bucket", &options).capabilities().isolation(), Isolation::Threads);
}

#[test]
fn bad_settings_are_named() {
    let server = Bucket::default().serve();
    for (name, value, words) in [
        ("AWS_ENDPIONT", "x", "AWS_ENDPIONT is not a variable"),
        ("AWS_ENDPOINT_URL", &server.address().to_string(), "AWS_ENDPOINT_URL must be a URL"),
        ("AWS_REGION", "eu west", "AWS_REGION is not the name"),
        ("AWS_SESSION_TOKEN", "a\nb", "AWS_SESSION_TOKEN has a control"),
    ] {
        let options = options(&server).with_variable(name, value);
        assert_fails(
            RemoteStore::new("s3://bucket", &options),
            ErrorKind::InvalidSetting,
            "",
            words,
        );
    }
    for (url, words) in
        [("s3://", "bucket's name"), ("s3://bucket/../a", "\"..\""), ("ftp://a", "https://")]
    {
        let store = RemoteStore::new(url, &options(&server));
        assert_fails(store, ErrorKind::InvalidSetting, "", words);
    }
}

/// This shows what is sent to Google, not that Google takes it.
#[cfg(feature = "gcs")]
#[test]
fn google_is_sent_a_condition_on_the_generation() {
    let bucket = bucket_of("a/b", "1");
    let server = Server::start(move |request: Message| {
        let request = match request.header("x-goog-if-generation-match") {
            None | Some("17") => request,
            Some("0") => request.with("if-none-match", "*"),
            Some(_) => request.with("if-match", "another"),
        };
        bucket.answer(request).with("x-goog-generation", 17)
    });
    let options = options(&server)
        .with_variable("STORAGE_EMULATOR_HOST", server.url(""))
        .with_variable("GOOGLE_BEARER_TOKEN", "token");
    let store = open("gs://bucket/a", &options);
    store.update("b", &mut |_| zarr_store::Change::Put(vec![2])).unwrap();
    let put = server.take_requests().pop().unwrap();
    assert_eq!((put.method(), put.path().as_str()), ("PUT", "/bucket/a/b"));
    assert_eq!(put.header("x-goog-if-generation-match"), Some("17"));
    assert_eq!(put.header("authorization"), Some("Bearer token"));
}
