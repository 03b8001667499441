//! Checks against real servers. `cargo xtask interop` starts those, and sets the environment.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use zarr_store::testing::check_async;
use zarr_store::{AsyncStore, ErrorKind, RemoteOptions, RemoteStore, Store};
use zarr_testbed::{Fault, Message, Server, forward};

use super::{Generated, open};
use crate::assert_fails;

fn url() -> String {
    std::env::var("ZARRKIT_TEST_URL").expect("cargo xtask interop sets this")
}

#[test]
#[ignore = "cargo xtask interop runs it"]
fn a_bucket_passes_the_kit() {
    check_async(&open(&url(), &RemoteOptions::default()));
}

#[test]
#[ignore = "cargo xtask interop runs it"]
fn a_bucket_takes_large_values_in_parts() {
    // Beside the kit's store, which must stay empty.
    let url = url().replacen("/bucket/", "/bucket/parts/", 1);
    let url = url.replacen("/container/", "/container/parts/", 1);
    let endpoint = std::env::var("AWS_ENDPOINT_URL").unwrap();
    let upstream = endpoint.trim_start_matches("http://").parse().unwrap();
    let (requests, completions) = (AtomicUsize::new(0), AtomicUsize::new(0));
    // One completion in three loses its answer, and one in six other requests fails in some way.
    let proxy = Server::start(move |request: Message| {
        let carry_out = || forward(upstream, &request).unwrap();
        let is_completion = request.parameter("comp").is_some_and(|it| it == "blocklist")
            || (request.method() == "POST" && request.parameter("uploadId").is_some());
        match (
            is_completion,
            if is_completion { &completions } else { &requests }.fetch_add(1, Relaxed),
        ) {
            (true, count) if count % 3 == 0 => Fault::LostResponse.reply(carry_out),
            (false, count) if count % 6 == 0 => {
                Fault::PROMPT[count % Fault::PROMPT.len()].reply(carry_out)
            }
            _ => carry_out().into(),
        }
    });
    let options = RemoteOptions::default()
        .with_part_size(5 << 20)
        .with_variable("AWS_ENDPOINT_URL", proxy.url(""))
        .with_variable("AZURE_STORAGE_ENDPOINT", proxy.url("/zarrkit"));
    let (store, direct) =
        (RemoteStore::new(&url, &options).unwrap(), open(&url, &Default::default()));
    for round in 0..4 {
        let blob = Generated::new((21 << 20) + round);
        let mut value = blob.bytes();
        let put = match round % 2 {
            0 => store.put("100% large", value.clone().into()),
            _ => store.put_from("100% large", Arc::new(blob)),
        };
        pollster::block_on(put).unwrap();
        // What went up in parts has a version that a condition can name.
        let mut append =
            |old: Option<&[u8]>| zarr_store::Change::Put([old.unwrap(), b"+"].concat());
        direct.update("100% large", &mut append).unwrap();
        value.push(b'+');
        assert!(direct.get("100% large").unwrap().unwrap() == value);
    }
    let damaged = Arc::new(Generated { size: 40 << 20, readable: 36 << 20 });
    let outcome = pollster::block_on(store.put_from("damaged", damaged));
    assert_fails(outcome, ErrorKind::Damaged, "source", "cannot be read");
    assert_eq!(crate::keys(&direct), ["100% large"]);
    assert!(proxy.take_requests().len() > 4 * 6);
}

#[test]
#[ignore = "cargo xtask interop runs it"]
fn s3_is_listed_past_its_first_page() {
    let store = open(&url(), &RemoteOptions::default());
    let keys: Vec<_> = (0..1010).map(|number| format!("many/{number:04}")).collect();
    std::thread::scope(|scope| {
        for share in keys.chunks(101) {
            scope.spawn(|| share.iter().for_each(|key| store.put(key, &[]).unwrap()));
        }
    });
    assert_eq!(store.list("many").unwrap().keys().collect::<Vec<_>>(), keys);
    assert_eq!(crate::keys(&store), keys);
    store.delete_prefix("many").unwrap();
    assert!(store.list("").unwrap().is_empty());
}

#[test]
#[ignore = "cargo xtask interop runs it"]
fn a_bucket_with_the_wrong_key_is_not_empty() {
    let url = url();
    let options = RemoteOptions::default()
        .with_forbidden_is_missing(true)
        .with_variable("AWS_SECRET_ACCESS_KEY", "d3Jvbmc=")
        .with_variable("AZURE_STORAGE_KEY", "d3Jvbmc=");
    let store = open(url.split('?').next().unwrap(), &options);
    assert_fails(store.get("a"), ErrorKind::PermissionDenied, "a", "403");
}

#[test]
#[ignore = "cargo xtask interop runs it"]
fn an_unknown_certificate_is_refused() {
    assert_fails(
        open(&url(), &RemoteOptions::default()).get("a"),
        ErrorKind::Io,
        "a",
        "certificate",
    );
}
