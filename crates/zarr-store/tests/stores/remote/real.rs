//! Checks against real servers. `cargo xtask interop` starts those, and sets the environment.

use zarr_store::testing::check_async;
use zarr_store::{ErrorKind, RemoteOptions, Store};

use super::open;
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
