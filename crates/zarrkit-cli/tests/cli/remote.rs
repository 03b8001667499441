//! Every command takes a URL.

use std::process::Command;

use zarr_testbed::{Bucket, Message, Server};
use zarrkit::{FileStore, Store};

use crate::support::{Run, command, store, zarrkit};

const NESTED: &str = "v2/hierarchy/zarr2-nested";
const ARRAY: &str = "v2/hierarchy/zarr2-root-array";

fn upload(bucket: &Bucket, case: &str, folder: &str) {
    let local = FileStore::new(store(case)).unwrap();
    for entry in local.walk("").map(Result::unwrap) {
        bucket
            .insert(&format!("{folder}/{}", entry.key()), local.get(entry.key()).unwrap().unwrap());
    }
}

/// The endpoint and the keys are given, so that no request goes anywhere else.
fn aimed_at(server: &Server) -> Command {
    let mut command = command();
    command.env_clear().env("AWS_ENDPOINT_URL", server.url(""));
    command.env("AWS_ACCESS_KEY_ID", "surveyor").env("AWS_SECRET_ACCESS_KEY", "sesame\r\n");
    command
}

fn run(server: &Server, arguments: &[&str]) -> Run {
    Run::of(aimed_at(server).args(arguments))
}

#[test]
fn a_store_is_copied_to_a_bucket_and_worked_on_there() {
    let (server, local) = (Bucket::default().serve(), store(NESTED));
    let (url, path) = ("s3://bucket/my stores/100%", local.to_str().unwrap());
    run(&server, &["copy", path, url]).success();
    for command in ["tree", "info", "digest"] {
        assert_eq!(run(&server, &[command, url]).success(), zarrkit!(command, path).success());
    }
    for arguments in [&["validate", url, "--data"][..], &["consolidate", url], &["migrate", url]] {
        run(&server, arguments).success();
    }
    run(&server, &["diff", url, path]).success();
    assert!(run(&server, &["copy", url, &format!("{url}/inside")]).status > 0);
}

#[test]
fn a_url_may_point_at_a_document_or_into_a_zip_file() {
    let (bucket, folder) = (Bucket::default(), tempfile::tempdir().unwrap());
    upload(&bucket, ARRAY, "a");
    let zip = zarrkit::store::ZipStore::create(folder.path().join("a.zip")).unwrap();
    bucket.keys().iter().for_each(|key| zip.put(key, &[&bucket.get(key).unwrap()]).unwrap());
    zip.put(".zgroup", &[br#"{"zarr_format": 2}"#]).unwrap();
    zip.flush().unwrap();
    for name in ["a.zip", "content"] {
        bucket.insert(name, std::fs::read(folder.path().join("a.zip")).unwrap());
    }
    let server = bucket.serve();
    let expected = zarrkit!("cat", store(ARRAY)).success();
    for arguments in [
        vec![server.url("/bucket/a/")],
        vec![server.url("/bucket/a/.zarray?sig=1")],
        vec![server.url("/bucket/a.zip/a?sig=1")],
        vec![format!("zip::{}", server.url("/bucket/content")), "--node=a".into()],
        vec!["s3://bucket/a.zip".into(), "--node=a".into()],
        vec![format!("file://{}", store(ARRAY).display())],
    ] {
        assert_eq!(Run::of(aimed_at(&server).arg("cat").args(&arguments)).success(), expected);
    }
}

#[test]
fn a_bucket_that_denies_missing_keys_needs_the_option() {
    let bucket = Bucket::default();
    upload(&bucket, ARRAY, "a");
    let server = Server::start(move |request| match bucket.answer(request) {
        missing if missing.status() == 404 => Message::error(403, "AccessDenied"),
        response => response,
    });
    let refusal = run(&server, &["cat", "s3://bucket/a", "--anonymous"]).failure(1);
    assert!(refusal.contains("403") && refusal.contains("--forbidden-is-missing"), "{refusal}");
    let values = run(&server, &["cat", "s3://bucket/a", "--anonymous", "--forbidden-is-missing"]);
    assert_eq!(values.success(), zarrkit!("cat", store(ARRAY)).success());
    assert!(server.take_requests().iter().all(|request| request.header("authorization").is_none()));
}

#[test]
fn a_copy_from_a_public_bucket_signs_its_writes() {
    let bucket = Bucket::default();
    upload(&bucket, ARRAY, "public");
    let server = bucket.serve();
    run(&server, &["copy", "--anonymous", "s3://bucket/public", "s3://bucket/mine"]).success();
    for request in server.take_requests() {
        assert_eq!(request.header("authorization").is_none(), request.target().contains("public"));
    }
}

#[test]
fn no_command_shows_a_secret() {
    let bucket = Bucket::default();
    upload(&bucket, ARRAY, "array");
    upload(&bucket, NESTED, "group");
    let server = bucket.serve();
    for name in ["array", "group", "absent", "absent.zip"] {
        let url = format!("http://me:sesame@{}/bucket/{name}?sig=sesame", server.address());
        let local = store(ARRAY);
        let alone =
            ["tree", "info", "cat", "digest", "bench", "validate", "migrate", "consolidate"];
        let pairs = [vec!["diff", &url, &url], vec!["copy", local.to_str().unwrap(), &url]];
        for arguments in alone.map(|command| vec![command, &url]).into_iter().chain(pairs) {
            let shown = run(&server, &arguments).to_string();
            assert!(!shown.contains("sesame"), "{arguments:?}: {shown}");
        }
    }
    let npy = format!("http://me:sesame@{}/bucket/a.npy", server.address());
    assert!(!run(&server, &["copy", &npy, "s3://bucket/new"]).failure(1).contains("sesame"));
    let location = zarrkit::Location::from("https://me:ses/ame@host/a?sig=sesame");
    assert!(format!("{location:?}").contains("(https://host/a)"));
}

#[test]
fn a_copy_in_a_bucket_heeds_what_is_above_it() {
    let (bucket, array) = (Bucket::default(), store(ARRAY));
    upload(&bucket, NESTED, "g");
    upload(&bucket, ARRAY, "a");
    let (server, array) = (bucket.serve(), array.to_str().unwrap());
    run(&server, &["consolidate", "s3://bucket/g"]).success();
    run(&server, &["copy", array, "s3://bucket/g/new"]).success();
    assert!(
        String::from_utf8(bucket.get("g/.zmetadata").unwrap()).unwrap().contains("new/.zarray")
    );

    let before = bucket.keys();
    let other_format = run(&server, &["copy", array, "s3://bucket/g/x", "--zarr-format", "3"]);
    assert!(other_format.failure(2).contains("is in format 2"));
    let among_chunks = run(&server, &["copy", array, "s3://bucket/a/7/0"]);
    assert!(among_chunks.failure(2).contains("among the chunks"));
    assert_eq!(bucket.keys(), before);
}
