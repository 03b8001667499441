//! Remote stores, against servers on loopback.

mod bucket;
mod cache;
mod conditions;
mod connections;
mod encoding;
mod faults;
mod multipart;
mod origin;
mod probe;
mod profiles;
mod real;
mod referenced;
mod secrets;
mod services;
mod threads;
mod web;

use std::sync::Mutex;

use zarr_store::{Blob, BlockingStore, Error, ErrorKind, RemoteOptions, RemoteStore, Result};
use zarr_testbed::{Bucket, Fault, Message, Reply, Server};

const SECRET: &str = "open+sesame/0123456789";

/// The endpoint and the keys are given, so that no request goes anywhere else.
fn options(server: &Server) -> RemoteOptions {
    options_at(&server.url(""))
}

fn options_at(endpoint: &str) -> RemoteOptions {
    RemoteOptions::default()
        .with_environment(false)
        .with_variable("AWS_ENDPOINT_URL", endpoint)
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

/// Runs the test `name` again in a process of its own, where [`server_of_parent`] gives `server`.
#[cfg(target_os = "linux")]
fn run_alone(name: &str, server: &Server) {
    let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
    let output = alone.arg(name).env("ZARR_STORE_TEST_SERVER", server.url("")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}

#[cfg(target_os = "linux")]
fn server_of_parent() -> Option<String> {
    std::env::var("ZARR_STORE_TEST_SERVER").ok()
}

/// A value that is never in memory as a whole, and cannot be read past `readable`.
struct Generated {
    size: u64,
    readable: u64,
}

impl Generated {
    fn new(size: u64) -> Self {
        Self { size, readable: size }
    }

    fn bytes(&self) -> Vec<u8> {
        self.read_all().unwrap().into()
    }
}

impl Blob for Generated {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        if offset + into.len() as u64 > self.readable {
            return Err(Error::new(ErrorKind::Damaged, "source", "it cannot be read"));
        }
        let period: Vec<_> = (offset..offset + 251).map(|index| (index % 251) as u8).collect();
        into.chunks_mut(251).for_each(|chunk| chunk.copy_from_slice(&period[..chunk.len()]));
        Ok(())
    }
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
