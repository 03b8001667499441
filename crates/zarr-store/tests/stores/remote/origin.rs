//! What a portal, a proxy or a broken connection sends is no value, and no absence.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use zarr_store::{ByteRange, ErrorKind, Fetch, Store};
use zarr_testbed::{Message, Reply, Server};

use super::{bucket_of, open, options, s3, web};
use crate::assert_fails;

const PAGE: &str = "\n<!DOCTYPE html><html>Please sign in</html>";

#[test]
fn a_web_page_is_no_value_and_no_receipt() {
    let portal = Server::start(|_| Message::new(200, PAGE).with("content-type", "text/html"));
    assert_fails(web(&portal).get("c/0"), ErrorKind::NotAValue, "c/0", "web page");
    assert_fails(s3(&portal).get("c/0"), ErrorKind::NotAValue, "c/0", "web page");
    assert_fails(s3(&portal).put("c/0", &[b"1"]), ErrorKind::NotAValue, "c/0", "web page");
    assert_fails(s3(&portal).delete("c/0"), ErrorKind::NotAValue, "c/0", "web page");
    assert_eq!(web(&portal).get("index.html").unwrap().unwrap(), PAGE);

    let proxy = Server::start(|_| Message::new(200, "OK"));
    let store = open("s3://bucket", &options(&proxy).with_retries(0));
    assert_fails(store.put("c/0", &[b"1"]), ErrorKind::Io, "c/0", "not a bucket's");
}

#[test]
fn a_value_may_look_like_a_web_page_or_be_labelled_as_one() {
    for (value, label) in [(PAGE, "application/octet-stream"), ("{}", "text/html")] {
        let server = Server::start(move |_| Message::new(200, value).with("content-type", label));
        assert_eq!(web(&server).get("c/0").unwrap().unwrap(), value);
    }
}

#[test]
fn a_redirect_shows_absence_only_if_it_keeps_the_name() {
    let server = Server::start(|request: Message| match request.target() {
        "/bucket/c/0" => Message::new(302, "").with("location", "/mirror/c/0?sig=1"),
        "/bucket/c/1" => Message::new(302, "").with("location", "/login?next=/bucket/c/1"),
        _ => Message::new(404, ""),
    });
    assert_eq!(web(&server).get("c/0").unwrap(), None);
    assert_fails(web(&server).get("c/1"), ErrorKind::Io, "c/1", "another name");
}

#[test]
fn a_proxy_that_has_lost_its_bucket_shows_no_absence() {
    let bucket = bucket_of("a", "1");
    let server = Server::start(move |request: Message| match request.target() {
        "/bucket/a" => bucket.answer(request).with("x-amz-request-id", 1),
        _ => Message::new(404, "default backend"),
    });
    let store = open("s3://bucket", &options(&server).with_retries(0));
    assert_eq!(store.get("a").unwrap().unwrap(), "1");
    assert_fails(store.get("c/0"), ErrorKind::Io, "c/0", "other than the bucket");
}

#[test]
fn a_body_without_a_length_is_checked_for_a_cut() {
    for has_ranges in [true, false] {
        let (bucket, is_first) = (bucket_of("a", "value!"), AtomicBool::new(true));
        let server = Server::start(move |request: Message| {
            let response = bucket.answer(request.without(if has_ranges { "" } else { "range" }));
            let response = response.without("content-length");
            match is_first.swap(false, Relaxed) {
                true => Reply::Cut(response),
                false => Reply::Last(response),
            }
        });
        assert_eq!(web(&server).get("a").unwrap().unwrap(), "value!");
    }
}

#[test]
fn a_part_with_the_status_of_a_whole_is_a_part() {
    let server = Server::start(|_| Message::new(200, "cde").with("content-range", "bytes 2-4/9"));
    let found = web(&server).fetch("a", Fetch::new(ByteRange::Span(2..3))).unwrap().unwrap();
    assert_eq!((found.slice("a", &ByteRange::Span(2..3)).unwrap(), found.size()), ("c".into(), 9));
}
