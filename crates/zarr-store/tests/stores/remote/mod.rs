//! Remote stores, against servers on loopback.

mod bucket;
mod cache;
mod conditions;
mod faults;
mod impostors;
mod probe;
mod profiles;
mod real;
mod secrets;
mod threads;
mod web;

use std::sync::Mutex;

use zarr_store::{BlockingStore, RemoteOptions, RemoteStore};
use zarr_testbed::{Bucket, Fault, Message, Reply, Server};

const SECRET: &str = "open+sesame/0123456789";

/// The endpoint and the keys are given, so that no request goes anywhere else.
fn options(server: &Server) -> RemoteOptions {
    RemoteOptions::default()
        .with_environment(false)
        .with_variable("AWS_ENDPOINT_URL", server.url(""))
        .with_variable("AWS_ACCESS_KEY_ID", "surveyor")
        .with_variable("AWS_SECRET_ACCESS_KEY", SECRET)
}

fn open(url: &str, options: &RemoteOptions) -> BlockingStore {
    BlockingStore::new(RemoteStore::new(url, options).unwrap())
}

fn s3(server: &Server) -> BlockingStore {
    open("s3://bucket", &options(server))
}

fn web(server: &Server) -> BlockingStore {
    open(&server.url("/bucket"), &options(server))
}

fn bucket_of(key: &str, value: impl Into<Vec<u8>>) -> Bucket {
    let bucket = Bucket::default();
    bucket.insert(key, value);
    bucket
}

/// Serves `bucket`, but the first requests with this method fail in these ways.
fn failing(bucket: &Bucket, method: &'static str, faults: &[Fault]) -> Server {
    let (bucket, faults) = (bucket.clone(), Mutex::new(Vec::from(faults).into_iter()));
    Server::start(move |request: Message| -> Reply {
        match (request.method() == method).then(|| faults.lock().unwrap().next()).flatten() {
            Some(fault) => fault.reply(|| bucket.answer(request)),
            None => bucket.answer(request).into(),
        }
    })
}
