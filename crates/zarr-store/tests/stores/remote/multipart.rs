//! A large value goes up in parts, whole or not at all.

use std::sync::{Arc, Mutex, mpsc};
use std::task::{Context, Waker};
use std::time::Duration;

use pollster::block_on;
use zarr_store::{AsyncStore, ErrorKind, MemoryBlob, RemoteStore, Result, Store};
use zarr_testbed::{Bucket, Fault, Message, Reply, Server};

use super::{Generated, bucket_of, options, s3};
use crate::assert_fails;

const STEPS: [&str; 3] = ["begin", "part 3", "complete"];

fn store(server: &Server) -> RemoteStore {
    RemoteStore::new("s3://bucket", &options(server).with_part_size(100)).unwrap()
}

/// It makes six parts.
fn value() -> Vec<u8> {
    Generated::new(550).bytes()
}

fn put(server: &Server) -> Result<()> {
    block_on(store(server).put("a", value().into()))
}

fn step(request: &Message) -> String {
    match (request.method(), request.parameter("uploadId"), request.parameter("partNumber")) {
        ("POST", None, _) => "begin".into(),
        (_, _, Some(number)) => format!("part {number}"),
        ("POST", ..) => "complete".into(),
        ("DELETE", Some(_), _) => "abort".into(),
        (method, ..) => method.into(),
    }
}

/// Serves `bucket`, but `reply` deals with the first request for this step.
fn interrupted(
    bucket: &Bucket,
    at: &'static str,
    reply: impl FnOnce(&dyn Fn() -> Message) -> Reply + Send + 'static,
) -> Server {
    let (bucket, reply) = (bucket.clone(), Mutex::new(Some(reply)));
    Server::start(move |request: Message| {
        let reply = reply.lock().unwrap().take_if(|_| step(&request) == at);
        match reply {
            Some(reply) => reply(&|| bucket.answer(request.clone())),
            None => bucket.answer(request).into(),
        }
    })
}

#[test]
fn values_of_over_four_parts_go_up_in_parts() {
    let bucket = Bucket::default();
    let server = bucket.serve();
    let store = store(&server);
    for (size, requests) in [(0, 1), (400, 1), (401, 7), (500, 7), (1234, 15)] {
        let value = Generated::new(size).bytes();
        for (key, put) in [
            ("a", store.put("a", value.clone().into())),
            ("b", store.put_from("b", Arc::new(Generated::new(size)))),
            ("c", store.put_from("c", Arc::new(MemoryBlob::new("", value.clone())))),
        ] {
            block_on(put).unwrap();
            assert_eq!(bucket.get(key).as_ref(), Some(&value), "{key}, {size}");
            assert_eq!((server.take_requests().len(), bucket.open_uploads()), (requests, 0));
        }
    }
}

/// This shows what is sent to Google, not that Google takes it.
#[cfg(feature = "gcs")]
#[test]
fn google_is_sent_parts() {
    let bucket = Bucket::default();
    let server = interrupted(&bucket, "part 3", |_| Reply::Close);
    let options = options(&server)
        .with_variable("STORAGE_EMULATOR_HOST", server.url(""))
        .with_variable("GOOGLE_BEARER_TOKEN", "token");
    let store = RemoteStore::new("gs://bucket", &options.with_part_size(100)).unwrap();
    block_on(store.put("a", value().into())).unwrap();
    assert_eq!((bucket.get("a"), server.take_requests().len()), (Some(value()), 9));
}

#[test]
fn each_step_outlasts_each_passing_fault() {
    for (&fault, at) in Fault::PROMPT.iter().flat_map(|fault| STEPS.map(|at| (fault, at))) {
        let bucket = bucket_of("a", "old");
        let server = interrupted(&bucket, at, move |carry_out| fault.reply(carry_out));
        put(&server).unwrap();
        assert_eq!(bucket.get("a"), Some(value()), "{fault:?} at {at}");
        let parts = server.take_requests().iter().filter(|it| it.method() == "PUT").count();
        assert!(parts <= 6 + usize::from(at == "part 3"), "{parts} parts for {fault:?} at {at}");
    }
}

#[test]
fn an_upload_that_the_service_has_lost_is_repeated() {
    let bucket = bucket_of("a", [0; 550]);
    put(&interrupted(&bucket, "complete", |_| Message::error(404, "NoSuchUpload").into())).unwrap();
    assert_eq!(bucket.get("a"), Some(value()));
}

#[test]
fn a_completion_is_judged_by_its_body() {
    let bucket = Bucket::default();
    put(&interrupted(&bucket, "complete", |_| Message::error(200, "InternalError").into()))
        .unwrap();
    assert_eq!(bucket.get("a"), Some(value()));

    let bucket = Bucket::default();
    let server = interrupted(&bucket, "complete", |_| Message::error(200, "InvalidPart").into());
    assert_fails(put(&server), ErrorKind::Io, "a", "InvalidPart");
    assert_eq!((bucket.get("a"), bucket.open_uploads()), (None, 0));
}

#[test]
fn an_upload_that_fails_is_aborted() {
    let bucket = bucket_of("a", "old");
    for at in STEPS {
        let server = interrupted(&bucket, at, |_| Message::error(403, "AccessDenied").into());
        assert_fails(put(&server), ErrorKind::PermissionDenied, "a", "403");
    }
    let (server, damaged) = (bucket.serve(), Arc::new(Generated { size: 900, readable: 850 }));
    let outcome = block_on(store(&server).put_from("a", damaged));
    assert_fails(outcome, ErrorKind::Damaged, "source", "cannot be read");
    assert_eq!((bucket.get("a"), bucket.open_uploads()), (Some("old".into()), 0));
}

#[test]
fn an_upload_that_is_dropped_with_its_store_is_aborted() {
    for at in ["begin", "part 3"] {
        let ((seen, steps), (release, released)) = (mpsc::channel(), mpsc::channel::<()>());
        let (bucket, released) = (bucket_of("a", "old"), Mutex::new(released));
        let served = bucket.clone();
        let server = Server::start(move |request: Message| {
            let (step, response) = (step(&request), served.answer(request));
            _ = seen.send(step.clone());
            if step == at {
                _ = released.lock().unwrap().recv();
            }
            response
        });
        let wait_for = |step| while steps.recv_timeout(Duration::from_secs(60)).unwrap() != step {};
        let store = store(&server);
        let mut put = store.put("a", value().into());
        assert!(put.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
        wait_for(at);
        drop(put);
        drop((store, release));
        wait_for("abort");
        assert_eq!((bucket.get("a"), bucket.open_uploads()), (Some("old".into()), 0));
    }
}

#[test]
fn a_service_without_uploads_is_sent_one_request() {
    let bucket = Bucket::default();
    put(&interrupted(&bucket, "begin", |_| Message::error(501, "NotImplemented").into())).unwrap();
    assert_eq!(bucket.get("a"), Some(value()));
}

#[test]
fn a_blob_may_be_remote_itself() {
    let bucket = bucket_of("source", Generated::new(40_000).bytes());
    let server = bucket.serve();
    let source = Arc::from(s3(&server).open("source").unwrap().unwrap());
    let store = RemoteStore::new("s3://bucket", &options(&server).with_part_size(4000)).unwrap();
    block_on(store.put_from("a", source)).unwrap();
    assert_eq!(bucket.get("a"), bucket.get("source"));
}

#[test]
fn a_large_conditional_write_stays_conditional() {
    let bucket = bucket_of("a", "old");
    let server = bucket.serve();
    let put_if = |key| block_on(store(&server).put_if(key, value().into(), None));
    assert_fails(put_if("a"), ErrorKind::Changed, "a", "another writer");
    put_if("b").unwrap();
    assert_eq!((bucket.get("a"), bucket.get("b")), (Some("old".into()), Some(value())));
}

/// Zeroed memory that is never touched costs nothing.
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
#[test]
fn a_conditional_write_past_one_request_is_refused() {
    let server = Bucket::default().serve();
    let outcome = block_on(store(&server).put_if("a", vec![0; (5 << 30) + 1].into(), None));
    assert_fails(outcome, ErrorKind::TooLarge, "a", "limit of 5368709120");
    assert!(server.take_requests().is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn a_value_is_neither_copied_nor_read_at_once() {
    const SIZE: u64 = 64 << 20;
    let Some(server) = super::server_of_parent() else {
        let bucket = Bucket::default();
        let server = Server::start(move |request: Message| match request.method() {
            "PUT" => Message::new(200, "").with("etag", "1"),
            _ if step(&request) == "begin" => bucket.answer(request),
            _ => {
                Message::new(200, "<CompleteMultipartUploadResult></CompleteMultipartUploadResult>")
            }
        });
        super::run_alone("a_value_is_neither_copied", &server);
        return assert_eq!(server.take_requests().len(), 1 + 3 * (64 + 2));
    };
    let peak = || {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let kilobytes = status.split_once("VmHWM:").unwrap().1.split_whitespace().next();
        kilobytes.unwrap().parse::<u64>().unwrap() << 10
    };
    let [whole, parts] = [SIZE, 1 << 20].map(|part_size| {
        let options = super::options_at(&server).with_part_size(part_size);
        RemoteStore::new("s3://bucket", &options).unwrap()
    });
    let value = zarr_store::Bytes::from(vec![7; SIZE as usize]);
    let before = peak();
    block_on(whole.put("a", value.clone())).unwrap();
    block_on(parts.put("a", value.clone())).unwrap();
    block_on(parts.put_from("a", Arc::new(MemoryBlob::new("", value.clone())))).unwrap();
    block_on(parts.put_from("a", Arc::new(Generated::new(SIZE)))).unwrap();
    assert!(peak() - before < SIZE / 2, "{} more bytes were in use", peak() - before);
}
