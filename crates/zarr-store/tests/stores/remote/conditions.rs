//! An update takes effect exactly once, whatever becomes of its request and its response.

use std::sync::Mutex;
use std::thread;

use zarr_store::{BlockingStore, Change, ErrorKind, Result, Store};
use zarr_testbed::{Bucket, Fault, Message, Proxy, Reply, Server};

use super::{bucket_of, open, options, s3};
use crate::assert_fails;

/// Appending shows both an update that is lost and one that is repeated.
fn append(store: &BlockingStore, byte: u8) -> Result<()> {
    store.update("a", &mut |old| Change::Put([old.unwrap_or_default(), &[byte]].concat()))
}

fn is_write(request: &Message) -> bool {
    request.method() == "PUT" && !request.is_probe()
}

/// The first write fails with `fault`, and `meanwhile` runs before its writer hears of that.
fn interrupted(
    bucket: &Bucket,
    fault: Fault,
    meanwhile: impl FnOnce(&BlockingStore) + Send + 'static,
) -> Server {
    let (bucket, meanwhile) = (bucket.clone(), Mutex::new(Some(meanwhile)));
    Server::start(move |request: Message| -> Reply {
        let Some(meanwhile) = meanwhile.lock().unwrap().take_if(|_| is_write(&request)) else {
            return bucket.answer(request).into();
        };
        let reply = fault.reply(|| bucket.answer(request));
        meanwhile(&s3(&bucket.serve()));
        reply
    })
}

#[test]
fn a_failed_write_is_neither_lost_nor_repeated() {
    for (fault, lands) in [
        (Fault::LostRequest, false),
        (Fault::Status(409), false),
        (Fault::Status(503), false),
        (Fault::LostResponse, true),
        (Fault::LateError, true),
    ] {
        for (start, rivals) in [("", ""), ("", "rr"), ("s", ""), ("s", "rr")] {
            let bucket = if start.is_empty() { Bucket::default() } else { bucket_of("a", start) };
            let rival = |store: &_| rivals.bytes().for_each(|byte| append(store, byte).unwrap());
            append(&s3(&interrupted(&bucket, fault, rival)), b'm').unwrap();
            let expected = if lands { [start, "m", rivals] } else { [start, rivals, "m"] };
            assert_eq!(bucket.get("a").unwrap(), expected.concat().as_bytes(), "{fault:?}");
        }
    }
}

#[test]
fn a_write_that_lands_late_is_not_repeated() {
    let (bucket, delayed) = (bucket_of("a", "s"), Mutex::new((true, None)));
    let served = bucket.clone();
    let server = Server::start(move |request: Message| -> Reply {
        let (is_first, held) = &mut *delayed.lock().unwrap();
        if is_write(&request) && std::mem::take(is_first) {
            *held = Some(request);
            return Reply::Close;
        }
        held.take_if(|_| request.method() == "PUT").map(|first| served.answer(first));
        served.answer(request).into()
    });
    append(&s3(&server), b'm').unwrap();
    assert_eq!(bucket.get("a").unwrap(), b"sm");
}

#[test]
fn an_outcome_that_cannot_be_told_is_an_error() {
    let bucket = bucket_of("a", "s");
    let rival = |store: &_| (0..64).for_each(|_| append(store, b'r').unwrap());
    let server = interrupted(&bucket, Fault::LostResponse, rival);
    assert_fails(
        append(&s3(&server), b'm'),
        ErrorKind::Io,
        "a",
        "may or may not have taken effect",
    );
    assert_eq!(bucket.get("a").unwrap(), format!("sm{}", "r".repeat(64)).as_bytes());
}

#[test]
fn rivals_on_a_bad_network_lose_nothing() {
    let (bucket, proxy) = (Bucket::default(), Proxy::default().with_faults(10, Fault::PROMPT));
    let upstream = bucket.serve();
    let server = proxy.start(upstream.address());
    thread::scope(|scope| {
        for writer in 0..4 {
            let store = open("s3://bucket", &options(&server));
            scope.spawn(move || (0..15).for_each(|n| append(&store, writer * 15 + n).unwrap()));
        }
    });
    let mut found = bucket.get("a").unwrap();
    found.sort();
    assert_eq!(found, (0..60).collect::<Vec<u8>>());
    assert!(proxy.injected() > 5);
}
