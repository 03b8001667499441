//! Stores at one endpoint share connections, and nothing else.

use zarr_store::Store;

use super::{bucket_of, open, options};

#[test]
fn a_store_uses_the_connection_of_one_that_was_dropped() {
    let server = bucket_of("0/a", "1").serve();
    for base in ["s3://bucket", &server.url("/bucket")] {
        let before = server.connections();
        for number in 0..20 {
            let store = open(&format!("{base}/{number}"), &options(&server).with_retries(number));
            assert_eq!(store.get("a").unwrap().is_some(), number == 0);
        }
        // A request may come just before its predecessor's connection is back in the pool.
        assert!(server.connections() - before <= 2, "{} connections", server.connections());
    }
}

#[cfg(feature = "zip")]
#[test]
fn zip_files_share_connections_too() {
    let server = bucket_of("a.zip", include_bytes!("../../fixtures/stored.zip")).serve();
    for _ in 0..10 {
        zarr_store::ZipStore::from_url(&server.url("/bucket/a.zip"), &options(&server)).unwrap();
    }
    assert!(server.connections() <= 2, "{} connections", server.connections());
}

#[test]
fn each_store_sends_only_its_own_credentials() {
    let server = bucket_of("a", "1").serve();
    let (plain, address) = (options(&server), server.address());
    let temporary = plain.clone().with_variable("AWS_ACCESS_KEY_ID", "visitor");
    let stores = [
        ("s3://bucket", temporary.with_variable("AWS_SESSION_TOKEN", "ticket"), "visitor ticket"),
        ("s3://bucket", plain.clone(), "surveyor"),
        ("s3://bucket", plain.clone().with_anonymous(true), ""),
        (&format!("http://me:pass@{address}/bucket?sig=sesame"), plain.clone(), "Basic sesame"),
        (&server.url("/bucket"), plain, ""),
    ]
    .map(|(url, options, expected)| (open(url, &options), expected));
    for (store, expected) in stores.iter().chain(&stores) {
        store.get("a").unwrap();
        let request = format!("{:?}", server.take_requests());
        let secrets = ["visitor", "ticket", "surveyor", "Basic", "sesame"].into_iter();
        let sent: Vec<_> = secrets.filter(|secret| request.contains(secret)).collect();
        assert_eq!(sent.join(" "), *expected);
    }
}
