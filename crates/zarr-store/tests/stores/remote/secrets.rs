//! Secrets reach the server, and nothing else.

use zarr_store::{RemoteStore, Store};
use zarr_testbed::{Fault, Message, Reply, Server};

use super::{bucket_of, open, options};

#[test]
fn a_login_and_a_query_are_sent() {
    let server = bucket_of("a", "1").serve();
    let url = format!("http://me:p%40ss@{}/bucket/?sig=a%2Fb&v=1", server.address());
    assert_eq!(open(&url, &options(&server)).get("a").unwrap().unwrap(), "1");
    let request = server.take_requests().remove(0);
    assert_eq!(request.target(), "/bucket/a?sig=a%2Fb&v=1");
    assert_eq!(request.header("authorization"), Some("Basic bWU6cEBzcw=="));
}

#[test]
fn another_server_is_told_no_secret() {
    let other = bucket_of("a", "1").serve();
    let moved = Message::new(302, "").with("location", other.url("/bucket/a"));
    let server = Server::start(move |_| moved.clone());
    let url = format!("http://me:sesame@{}?sig=sesame", server.address());
    assert_eq!(open(&url, &options(&server)).get("a").unwrap().unwrap(), "1");
    let request = other.take_requests().remove(0);
    assert_eq!((request.header("authorization"), request.header("referer")), (None, None));
}

#[test]
fn no_failure_shows_a_secret() {
    let failures: [fn(Message) -> Reply; 4] = [
        |request| Message::new(403, format!("<Code>{request:?}</Code>")).into(),
        |request| Message::new(500, format!("{request:?}")).into(),
        |request| Message::new(307, "").with("location", request.target()).into(),
        |_| Fault::LostRequest.reply(Message::default),
    ];
    for failure in failures {
        let server = Server::start(failure);
        let options = options(&server)
            .with_retries(0)
            .with_variable("AWS_SESSION_TOKEN", "sesame")
            .with_variable("AZURE_STORAGE_ACCOUNT", "account")
            .with_variable("AZURE_STORAGE_ENDPOINT", server.url("/account"));
        let web = format!("http://sesame:sesame@{}/a?sig=sesame", server.address());
        let azure = cfg!(feature = "azure").then_some("az://container/a?sv=1&sig=sesame");
        for url in [&web, "s3://bucket/a"].into_iter().chain(azure) {
            let store = open(url, &options);
            let errors = [
                store.get("k").unwrap_err(),
                store.put("k", &[b"1"]).unwrap_err(),
                store.delete("k").unwrap_err(),
                store.list("k").unwrap_err(),
            ];
            let shown = format!("{errors:?} {store:?} {options:?}");
            assert!(!shown.contains("sesame") && !shown.contains("surveyor"), "{shown}");
            assert!(!server.take_requests().is_empty());
        }
    }
}

#[test]
fn a_malformed_url_is_not_quoted() {
    let server = bucket_of("a", "1").serve();
    for url in [
        "s3://me:sesame@bucket/a",
        "s3://bucket/a?sig=sesame",
        "http://me:ses/ame@127.0.0.1/",
        &server.url("/a#sesame"),
        "sesame",
    ] {
        let error = RemoteStore::new(url, &options(&server)).unwrap_err();
        assert!(error.to_string().contains("malformed") && !format!("{error:?}").contains("ses"));
    }
}
