//! Conditional writes are relied on only where they have been seen to work.

use std::thread;

use zarr_store::{BlockingStore, Change, ErrorKind, Result, Store};
use zarr_testbed::{Bucket, Fault, Message, Server};

use super::{bucket_of, failing, open, options, s3};
use crate::{assert_fails, keys};

fn set(store: &BlockingStore, key: &str) -> Result<()> {
    store.update(key, &mut |_| Change::Put("new".into()))
}

#[test]
fn where_a_condition_is_ignored_nothing_is_changed() {
    for header in ["If-Match", "If-None-Match"] {
        let bucket = bucket_of("a", "old");
        let served = bucket.clone();
        let server = Server::start(move |request: Message| served.answer(request.without(header)));
        for (key, words) in [("a", header), ("b", "AWS_CONDITIONAL_PUT=disabled")] {
            assert_fails(set(&s3(&server), key), ErrorKind::Unsupported, key, words);
        }
        assert_eq!((bucket.keys(), bucket.get("a")), (vec!["a".into()], Some("old".into())));

        let alone = options(&server).with_variable("AWS_CONDITIONAL_PUT", "disabled");
        set(&open("s3://bucket", &alone), "a").unwrap();
        assert_eq!(bucket.get("a").unwrap(), b"new");
    }
}

#[test]
fn another_refusal_is_not_taken_for_support() {
    for (status, kind, words) in [
        (403, ErrorKind::PermissionDenied, "403"),
        (409, ErrorKind::Io, "409"),
        (412, ErrorKind::Unsupported, "refuses conditional writes"),
        (501, ErrorKind::Unsupported, "AWS_CONDITIONAL_PUT=disabled"),
    ] {
        let bucket = bucket_of("a", "old");
        let served = bucket.clone();
        let server = Server::start(move |request: Message| match request.method() {
            "PUT" if request.is_probe() => Message::error(status, "Other"),
            _ => served.answer(request),
        });
        let store = open("s3://bucket", &options(&server).with_retries(0));
        assert_fails(set(&store, "a"), kind, "a", words);
        assert_eq!(bucket.get("a").unwrap(), b"old");
    }
}

#[test]
fn lost_responses_do_not_change_the_verdict() {
    let bucket = Bucket::default();
    set(&s3(&failing(&bucket, "PUT", &[Fault::LostResponse; 2])), "a").unwrap();
    assert_eq!(bucket.keys(), ["a"]);
}

#[test]
fn many_writers_test_once_inside_their_store_and_unseen() {
    let bucket = Bucket::default();
    let (served, direct) = (bucket.clone(), bucket.serve());
    let server = Server::start(move |request: Message| match request.method() {
        _ if !request.path().starts_with("/bucket/mine/") => Message::error(403, "AccessDenied"),
        "DELETE" if !keys(&s3(&direct)).is_empty() => Message::error(400, "Listed"),
        _ => served.answer(request),
    });
    thread::scope(|scope| {
        for handle in 0..2 {
            let store = open("s3://bucket/mine", &options(&server));
            for number in 0..32 {
                let store = store.clone();
                scope.spawn(move || set(&store, &format!("{handle}/{number}")).unwrap());
            }
        }
    });
    assert_eq!(bucket.keys().len(), 64);
    assert_eq!(server.take_requests().iter().filter(|request| request.is_probe()).count(), 8);
}

#[test]
fn users_who_may_not_delete_leave_one_object_between_them() {
    let bucket = Bucket::default();
    for key in ["a", "b"] {
        let served = bucket.clone();
        let server = Server::start(move |request: Message| match request.method() {
            "DELETE" => Message::error(403, "AccessDenied"),
            _ => served.answer(request),
        });
        set(&s3(&server), key).unwrap();
    }
    assert_eq!(bucket.keys(), [".zarrkit-probe.lock", "a", "b"]);
}

#[test]
fn a_service_that_replaces_absent_keys_does_not_undo_a_deletion() {
    let bucket = bucket_of("a", "old");
    let served = bucket.clone();
    let server = Server::start(move |request: Message| {
        let is_absent = served.get(&request.path()["/bucket/".len()..]).is_none();
        served.answer(request.without(if is_absent { "if-match" } else { "" }))
    });
    let store = s3(&server);
    let mut append = |old: Option<&[u8]>| {
        s3(&server).delete("a").unwrap();
        Change::Put([old.unwrap_or_default(), b"+"].concat())
    };
    store.update("a", &mut append).unwrap();
    assert_eq!((bucket.keys(), bucket.get("a")), (vec!["a".into()], Some("+".into())));
}
