//! Only "not found" is absence, and what may pass is tried again.

use std::time::Duration;

use zarr_store::{ErrorKind, Store};
use zarr_testbed::{Bucket, Fault, Message, Server};

use super::{bucket_of, failing, open, options, s3, web};
use crate::{assert_fails, keys};

#[test]
fn each_request_outlasts_each_passing_fault() {
    for &fault in Fault::PROMPT {
        let bucket = bucket_of("a", "value");
        for store in [s3, web] {
            let server = failing(&bucket, "GET", &[fault]);
            assert_eq!(store(&server).get("a").unwrap().unwrap(), "value", "{fault:?}");
            assert_eq!(server.take_requests().len(), 2);
        }
        assert_eq!(keys(&s3(&failing(&bucket, "GET", &[fault]))), ["a"]);
        s3(&failing(&bucket, "PUT", &[fault])).put("b", &[b"new"]).unwrap();
        s3(&failing(&bucket, "DELETE", &[fault])).delete("a").unwrap();
        assert_eq!((bucket.get("a"), bucket.get("b")), (None, Some("new".into())));
    }
}

#[test]
fn a_lasting_fault_is_an_error_that_names_the_key() {
    for (fault, kind, words, requests) in [
        (Fault::Status(400), ErrorKind::Io, "400 Bad Request (Injected)", 1),
        (Fault::Status(401), ErrorKind::PermissionDenied, "401", 1),
        (Fault::Status(403), ErrorKind::PermissionDenied, "403", 1),
        (Fault::Status(405), ErrorKind::Unsupported, "405", 1),
        (Fault::Status(410), ErrorKind::Io, "410", 1),
        (Fault::Status(416), ErrorKind::Io, "416", 1),
        (Fault::Status(503), ErrorKind::Io, "after 2 attempts, the server answered 503", 2),
        (Fault::CutBody, ErrorKind::Io, "cut short", 2),
        (Fault::LostRequest, ErrorKind::Io, "cut short", 2),
    ] {
        let server = failing(&bucket_of("c/0", "value"), "GET", &[fault; 4]);
        for url in ["s3://bucket", &server.url("/bucket")] {
            let store = open(url, &options(&server).with_retries(1));
            assert_fails(store.get("c/0"), kind, "c/0", words);
            assert_eq!(server.take_requests().len(), requests, "{fault:?}");
        }
    }
}

#[test]
fn silence_times_out() {
    for fault in [Fault::Silence, Fault::StalledBody] {
        let server = failing(&bucket_of("a", "value"), "GET", &[fault; 2]);
        let options = options(&server).with_timeout(Duration::from_millis(100));
        let store = open("s3://bucket", &options.clone().with_retries(0));
        assert_fails(store.get("a"), ErrorKind::Io, "a", "timed out");
        assert_eq!(open("s3://bucket", &options).get("a").unwrap().unwrap(), "value");
    }
}

#[test]
fn a_denial_is_absence_only_by_choice() {
    let server = Server::start(|request: Message| Message::error(403, &request.path()[8..]));
    assert_fails(
        s3(&server).get("AccessDenied"),
        ErrorKind::PermissionDenied,
        "AccessDenied",
        "403",
    );
    let store = open("s3://bucket", &options(&server).with_forbidden_is_missing(true));
    assert_eq!(store.get("AccessDenied").unwrap(), None);
    assert_fails(store.get("ExpiredToken"), ErrorKind::PermissionDenied, "ExpiredToken", "403");
    assert_fails(store.delete("AccessDenied"), ErrorKind::PermissionDenied, "AccessDenied", "403");
}

#[test]
fn a_write_is_not_redirected() {
    let bucket = Bucket::default();
    let server = Server::start(move |request: Message| match request.method() {
        "PUT" => Message::new(303, "").with("location", "/bucket"),
        _ => bucket.answer(request),
    });
    assert_fails(s3(&server).put("a", &[b"1"]), ErrorKind::Io, "a", "303");
}
