//! Many writers and failing requests, at full scale. `cargo xtask interop` starts MinIO for these.

use std::env;
use std::io::{self, Read};
use std::process::{Command, Stdio};
use std::time::Duration;

use zarr_testbed::{Fault, Proxy, Server};
use zarrkit::store::{BlockingStore, RemoteStore, Store};
use zarrkit::{Array, Config, DataType, ErrorKind, Location, RemoteOptions};

const PROCESSES: u64 = 8;
const WRITES: u64 = 1000;
/// Elements in a write. It is odd, so that writes straddle inner chunks and shards.
const RUN: u64 = 5;
/// Tells a writer its number and its array.
const WRITER: &str = "ZARRKIT_TEST_WRITER";

fn in_bucket(name: &str) -> String {
    format!("{}/{name}", env::var("ZARRKIT_TEST_URL").expect("cargo xtask interop sets this"))
}

fn before_bucket(proxy: &Proxy) -> Server {
    let endpoint = env::var("AWS_ENDPOINT_URL").expect("cargo xtask interop sets this");
    proxy.start(endpoint.trim_start_matches("http://").parse().unwrap())
}

/// Runs `test` in each of the processes, as a writer to `url`.
fn run_writers(test: &str, url: &str, endpoint: Option<&Server>) {
    let start = |number| {
        let mut writer = Command::new(env::current_exe().unwrap());
        writer.args(["--ignored", "--exact", test]).env(WRITER, format!("{number} {url}"));
        writer.envs(endpoint.map(|proxy| ("AWS_ENDPOINT_URL", proxy.url(""))));
        writer.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap()
    };
    let mut writers: Vec<_> = (0..PROCESSES).map(start).collect();
    writers.iter_mut().for_each(|writer| drop(writer.stdin.take()));
    let statuses: Vec<_> = writers.iter_mut().map(|writer| writer.wait().unwrap()).collect();
    assert!(statuses.iter().all(|status| status.success()), "{statuses:?}");
}

/// This process's number and array, if it is a writer.
fn as_writer() -> Option<(u64, Array)> {
    let task = env::var(WRITER).ok()?;
    let (number, url) = task.split_once(' ').unwrap();
    let array = Array::open(url).unwrap();
    // The input ends once all have been started.
    io::stdin().read_to_end(&mut Vec::new()).unwrap();
    Some((number.parse().unwrap(), array))
}

/// Every process goes through the four shards in turn, so all are in one shard at about one time.
fn write_from_processes(test: &str, url: &str, endpoint: Option<&Server>) {
    let builder = Array::builder(&[WRITES * RUN], DataType::UINT64).chunks(&[32]).shards(&[1280]);
    let array = builder.create(url).unwrap();
    run_writers(test, url, endpoint);
    let found: Vec<u64> = array.read(..).unwrap();
    let lost = found.iter().zip(1..).filter(|&(&found, expected)| found != expected).count();
    assert_eq!(lost, 0, "elements were lost");
    println!("{test}: {WRITES} writes from {PROCESSES} processes, and none lost");
}

/// Does a writer's share, if this process is one.
fn is_writer() -> bool {
    let Some((number, array)) = as_writer() else { return false };
    for write in (number..WRITES).step_by(PROCESSES as usize) {
        let run = write * RUN..(write + 1) * RUN;
        let values: Vec<u64> = run.clone().map(|index| index + 1).collect();
        array.write(run, values).unwrap();
    }
    true
}

#[test]
#[ignore = "cargo xtask interop runs it"]
fn writers_in_a_folder() {
    if !is_writer() {
        let folder = tempfile::tempdir().unwrap();
        write_from_processes(
            "contention::writers_in_a_folder",
            folder.path().to_str().unwrap(),
            None,
        );
    }
}

#[test]
#[ignore = "cargo xtask interop runs it"]
fn writers_in_a_bucket() {
    if !is_writer() {
        let proxy = Proxy::default().with_faults(2, Fault::PROMPT);
        let server = before_bucket(&proxy);
        write_from_processes(
            "contention::writers_in_a_bucket",
            &in_bucket("writers"),
            Some(&server),
        );
        let puts =
            server.take_requests().iter().filter(|request| request.method() == "PUT").count();
        println!("that took {puts} puts, with {} requests made to fail", proxy.injected());
        assert!(puts as u64 > WRITES + proxy.injected() + 10, "the writers hardly met");
    }
}

#[test]
#[ignore = "cargo xtask interop runs it"]
fn appenders_in_a_folder_and_after_a_killed_one_in_a_bucket() {
    const APPENDS: u64 = 200;
    if let Some((number, mut array)) = as_writer() {
        let mut own = (number..APPENDS).step_by(PROCESSES as usize);
        return own.try_for_each(|value| array.append(0, [value + 1])).unwrap();
    }
    let (folder, bucket) = (tempfile::tempdir().unwrap(), in_bucket("appenders"));
    let store = BlockingStore::new(RemoteStore::new(&bucket, &RemoteOptions::default()).unwrap());
    store.put(".zarrkit-reshaping.lease", &[b"killed 0\n"]).unwrap();
    for url in [folder.path().to_str().unwrap(), &bucket] {
        Array::builder(&[0], DataType::UINT64).chunks(&[16]).create(url).unwrap();
        run_writers(
            "contention::appenders_in_a_folder_and_after_a_killed_one_in_a_bucket",
            url,
            None,
        );
        let mut found: Vec<u64> = Array::open(url).unwrap().read(..).unwrap();
        found.sort();
        assert_eq!(found, Vec::from_iter(1..=APPENDS));
    }
    assert_eq!(store.list("").unwrap().keys().collect::<Vec<_>>(), ["zarr.json"]);
}

#[test]
#[ignore = "cargo xtask interop runs it"]
fn reads_with_a_tenth_of_requests_failing() {
    const SIDE: u64 = 96;
    // No element is the fill value, so a failure that is taken for absence shows.
    let value = |row: u64, column: u64| 1 + row * SIDE + column;
    let values = |[rows, columns]: &[std::ops::Range<u64>; 2]| -> Vec<u64> {
        rows.clone().flat_map(|row| columns.clone().map(move |column| value(row, column))).collect()
    };
    let builder = || Array::builder(&[SIDE, SIDE], DataType::UINT64).chunks(&[16, 16]);
    // Without a compressor, no codec would notice wrong bytes.
    let plain = builder()
        .codecs([serde_json::json!({"name": "bytes", "configuration": {"endian": "little"}})]);
    for (name, builder) in [("plain", plain), ("sharded", builder().shards(&[48, 48]))] {
        builder.create(in_bucket(name)).unwrap().write(.., values(&[0..SIDE, 0..SIDE])).unwrap();
    }

    let lasting = [Fault::Status(403), Fault::Silence, Fault::StalledBody];
    let proxy = Proxy::default().with_faults(10, &[Fault::PROMPT, &lasting].concat());
    let server = before_bucket(&proxy);
    let (mut right, mut failed) = (0, 0);
    for round in 0..200 {
        let options = RemoteOptions::default()
            .with_variable("AWS_ENDPOINT_URL", server.url(""))
            .with_timeout(Duration::from_millis(250))
            .with_retries([0, 8][round as usize / 2 % 2]);
        let url = in_bucket(["plain", "sharded"][round as usize % 2]);
        let location = Location::from(url).with_config(Config::default().with_remote(options));
        let (row, column) = (round * 7 % 64, round * 13 % 64);
        let window =
            if round % 25 == 0 { [0..SIDE, 0..SIDE] } else { [row..row + 32, column..column + 20] };
        match Array::open(location).and_then(|array| array.read::<Vec<u64>>(window.clone())) {
            Ok(found) => {
                assert!(found == values(&window), "wrong values in round {round}");
                right += 1;
            }
            Err(error) => {
                assert!(error.kind() == ErrorKind::Store && error.key().is_some(), "{error}");
                failed += 1;
            }
        }
    }
    let (injected, requests) = (proxy.injected(), server.take_requests().len());
    println!("{injected} of {requests} requests failed: {right} reads right, {failed} errors");
    assert!(right > 20 && failed > 20);
}
