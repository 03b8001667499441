//! Every command takes a URL.

use std::process::Command;

use zarr_testbed::{Bucket, Message, Server};
use zarrkit::{FileStore, Store};

use crate::support::{Run, command, folder_of, store, zarrkit};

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
pub(crate) fn aimed_at(server: &Server) -> Command {
    let mut command = command();
    command.env_clear().env("AWS_ENDPOINT_URL", server.url(""));
    command.env("HOME", env!("CARGO_TARGET_TMPDIR")).env("AWS_EC2_METADATA_DISABLED", "true");
    command.env("AWS_ACCESS_KEY_ID", "surveyor").env("AWS_SECRET_ACCESS_KEY", "sesame\r\n");
    command
}

pub(crate) fn run(server: &Server, arguments: &[&str]) -> Run {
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
fn a_profile_and_an_endpoint_hold_for_both_sides() {
    let (bucket, other) = (Bucket::default(), Bucket::default());
    upload(&bucket, ARRAY, "a");
    upload(&other, ARRAY, "a");
    let (server, other_server) = (bucket.serve(), other.serve());
    let config = format!("[profile survey]\nendpoint_url = {}\n", server.url(""));
    let keys = "[survey]\naws_access_key_id = filed\naws_secret_access_key = sesame\n";
    let home = folder_of(&[(".aws/config", &config), (".aws/credentials", keys)]);
    let run = |arguments: &[&str]| {
        let mut command = aimed_at(&server);
        command
            .env_remove("AWS_ENDPOINT_URL")
            .env("HOME", home.path())
            .env("USERPROFILE", home.path());
        // Should the profile be passed over, the requests stay on this machine.
        Run::of(command.env("HTTPS_PROXY", server.url("")).args(arguments))
    };
    let copy = ["copy", "s3://bucket/a", "s3://bucket/b", "--profile", "survey"];
    run(&copy).success();
    run(&[&copy[..], &["--endpoint-url", &other_server.url("")]].concat()).success();
    for (bucket, server) in [(&bucket, &server), (&other, &other_server)] {
        assert!(bucket.get("b/.zarray").is_some());
        let is_filed = |it: &Message| it.header("authorization").unwrap().contains("=filed/");
        assert!(server.take_requests().iter().all(is_filed));
    }
    let refusal = run(&["tree", "s3://bucket/a", "--profile", "survy"]).failure(2);
    assert!(refusal.contains("no AWS profile \"survy\""), "{refusal}");
    run(&["tree", "s3://bucket/a", "--endpoint-url", "localhost"]).failure(2);
    assert!(server.take_requests().is_empty());
}

#[test]
fn the_environment_names_a_profile_but_its_keys_come_first() {
    let bucket = Bucket::default();
    upload(&bucket, ARRAY, "a");
    let server = bucket.serve();
    let config = "[profile survey]\nregion = eu-north-1\naws_access_key_id = filed\n\
                  aws_secret_access_key = sesame\n";
    let folder = folder_of(&[("config", config)]);
    for (variable, has_keys, signer) in
        [("AWS_PROFILE", true, "=surveyor/"), ("AWS_DEFAULT_PROFILE", false, "=filed/")]
    {
        let mut command = aimed_at(&server);
        command.env(variable, "survey").env("AWS_CONFIG_FILE", folder.path().join("config"));
        if !has_keys {
            command.env_remove("AWS_ACCESS_KEY_ID").env_remove("AWS_SECRET_ACCESS_KEY");
        }
        Run::of(command.args(["info", "s3://bucket/a"])).success();
        let signature = server.take_requests()[0].header("authorization").unwrap().to_owned();
        assert!(signature.contains(signer) && signature.contains("/eu-north-1/"), "{signature}");
    }
}

#[test]
fn the_token_of_a_single_sign_on_is_renewed_and_used() {
    let bucket = Bucket::default();
    upload(&bucket, ARRAY, "a");
    let server = Server::start(move |request: Message| match request.path().as_str() {
        "/token" => Message::new(200, r#"{"accessToken": "renewed", "expiresIn": 3600}"#),
        _ if request.header("x-amz-sso_bearer_token") == Some("renewed") => Message::new(
            200,
            r#"{"roleCredentials": {"accessKeyId": "signedon", "secretAccessKey": "s",
                "sessionToken": "t", "expiration": 32000000000000}}"#,
        ),
        _ => bucket.answer(request),
    });
    let config = "[profile survey]\nsso_session = work\nsso_account_id = 1\nsso_role_name = reader\n\
                  [sso-session work]\nsso_region = eu-north-1\nsso_start_url = https://example.org\n";
    let token = r#"{"accessToken": "old", "expiresAt": "2001-01-01T00:00:00Z", "refreshToken": "r",
        "clientId": "c", "clientSecret": "s", "registrationExpiresAt": "2999-01-01T00:00:00Z"}"#;
    // The file is named by the SHA-1 of the session's name.
    let cache = ".aws/sso/cache/e274eeff768c6396088ec6eb091f4bf4d47ab1e0.json";
    let home = folder_of(&[(".aws/config", config), (cache, token)]);
    let run = || {
        let mut command = aimed_at(&server);
        command
            .env("HOME", home.path())
            .env("USERPROFILE", home.path())
            .env("HTTPS_PROXY", server.url(""));
        Run::of(command.args(["info", "s3://bucket/a", "--profile", "survey"]))
    };
    run().success();
    let last = server.take_requests().pop().unwrap();
    assert!(last.header("authorization").unwrap().contains("=signedon/"));
    std::fs::remove_file(home.path().join(cache)).unwrap();
    assert!(run().failure(1).contains("aws sso login"));
}

#[test]
fn no_mistake_shows_a_secret() {
    let (server, folder) = (Bucket::default().serve(), tempfile::tempdir().unwrap());
    let local = store(ARRAY);
    let local = local.to_str().unwrap();
    for start in ["http://", "http:/", "http//", "http:", "htp://", "<http://", "./http://", ""] {
        let url = format!("{start}me:sesame@{}/bucket/a?sig=sesame", server.address());
        let (joined, npy) = (format!("--select={url}"), url.replace("?sig=sesame", ".npy"));
        for arguments in [
            &[url.as_str()][..],
            &["cat", &url],
            &["validate", &url, "--json"],
            &["cat", local, &url],
            &["cat", local, &joined],
            &["cat", local, "--node", &url],
            &["cat", local, "--threads", &url],
            &["copy", local, &url],
            &["copy", &npy, "new"],
            &["diff", local, &url],
            &["tree", "s3://bucket/a", "--endpoint-url", &url],
            &["--profile", &url, "tree", "s3://bucket/a"],
        ] {
            let run = Run::of(aimed_at(&server).current_dir(&folder).args(arguments));
            assert!(run.status > 0 && !run.to_string().contains("sesame"), "{arguments:?}: {run}");
        }
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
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

#[test]
fn a_bucket_that_ignores_conditions_takes_a_copy_but_no_overwrite() {
    let (bucket, array) = (Bucket::default(), store(ARRAY));
    let careless =
        move |request: Message| bucket.answer(request.without("if-match").without("if-none-match"));
    let (server, array, url) = (Server::start(careless), array.to_str().unwrap(), "s3://bucket/a");
    run(&server, &["copy", array, url]).success();
    assert!(run(&server, &["copy", array, url, "--overwrite"]).failure(1).contains("ignores"));
    run(&server, &["diff", array, url]).success();
}

#[test]
fn a_vast_array_is_listed_only_for_a_large_cut() {
    let bucket = Bucket::default();
    let metadata = serde_json::json!({
        "zarr_format": 2, "shape": [10_000], "chunks": [1], "dtype": "|u1", "fill_value": 7,
        "order": "C", "compressor": null, "filters": null,
    });
    bucket.insert("vast/.zarray", metadata.to_string());
    for index in [3_u8, 5, 200] {
        bucket.insert(&format!("vast/{index}"), [index]);
    }
    bucket.insert("vast/notes.txt", "Calibrated");
    let (server, folder) = (bucket.serve(), tempfile::tempdir().unwrap());
    let cut = |selection: &str| {
        let copy = folder.path().join(selection.replace(':', "-"));
        let arguments = ["copy", "s3://bucket/vast", copy.to_str().unwrap(), "--select", selection];
        let Run { status, stderr, .. } = run(&server, &arguments);
        assert_eq!(status, 0, "{stderr}");
        assert_eq!(zarrkit!("cat", copy, "--select=0:3").success(), "[3, 7, 5]\n");
        // Only a listing finds the file.
        let is_listed = copy.join("notes.txt").exists();
        assert_eq!(stderr.contains("too large to list"), !is_listed, "{stderr}");
        is_listed
    };
    assert_eq!([cut("3:6"), cut("3:110")], [false, true]);
}
