//! Following references, and what each command does with a set of them.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;
use zarr_testbed::{Bucket, Message, Server};
use zarrkit::{FileStore, Store};

use crate::remote::aimed_at;
use crate::support::{Run, folder_of, zarrkit};

fn zarray(shape: &[u64], chunks: &[u64]) -> Value {
    json!({"zarr_format": 2, "shape": shape, "chunks": chunks, "dtype": "|u1", "fill_value": 0,
           "compressor": null, "filters": null, "order": "C"})
}

/// An array whose chunks are the first four bytes of each of these files.
fn references_to(urls: &[&str]) -> String {
    let mut refs = json!({".zarray": zarray(&[4 * urls.len() as u64], &[4])});
    for (number, url) in urls.iter().enumerate() {
        refs[number.to_string()] = json!([url, 0, 4]);
    }
    json!({"version": 1, "refs": refs}).to_string()
}

/// Every run has a mock for its buckets, so that no request goes anywhere else.
fn run_in(folder: &Path, server: &Server, arguments: &[&str]) -> Run {
    Run::of(aimed_at(server).current_dir(folder).args(arguments))
}

fn run(folder: &TempDir, arguments: &[&str]) -> Run {
    run_in(folder.path(), &Bucket::default().serve(), arguments)
}

/// Reads `set/refs.json`, which refers to `url`, with these things to follow.
fn read(folder: &TempDir, url: &str, follow: &[&str]) -> Run {
    fs::write(folder.path().join("set/refs.json"), references_to(&[url])).unwrap();
    let follow = follow.iter().flat_map(|rule| ["--follow", rule]);
    run(folder, &Vec::from_iter(["cat", "set/refs.json", "--format=raw"].into_iter().chain(follow)))
}

fn files() -> TempDir {
    folder_of(&[("set/a b/own", "mine"), ("data/file", "data"), ("data2/file", "kept")])
}

fn parquet_case() -> String {
    format!("{}/../../conformance/virtual/kerchunk/parquet-fastparquet", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn only_relative_references_within_the_folder_need_no_permission() {
    let folder = files();
    let top = folder.path().canonicalize().unwrap().display().to_string();
    assert_eq!(read(&folder, "./x/../a b/own", &[]).success(), "mine");
    for url in
        ["../data/file".into(), format!("{top}/data/file"), format!("file://{top}/data/file")]
    {
        let message = read(&folder, &url, &[]).failure(1);
        assert!(message.contains(&format!("--follow {top}/data/ ")), "{message}");
        assert_eq!(read(&folder, &url, &[&format!("{top}/data/")]).success(), "data");
        assert_eq!(read(&folder, &url, &["data"]).success(), "data");
        assert_eq!(read(&folder, &url, &["data=data2"]).success(), "kept");
    }
    assert_eq!(read(&folder, "../data/file", &["../data/=data2"]).success(), "kept");
    read(&folder, &format!("{top}/set/a b/own"), &[]).failure(1);
}

#[test]
fn a_prefix_is_of_whole_names_and_cannot_be_left() {
    let folder = files();
    for (url, rule) in [
        ("../data2/file", "data"),
        ("../data/../data2/file", "data"),
        ("s3://bucket2/file", "s3://bucket=data2"),
        ("s3://bucket/a/../../data2/file", "s3://bucket/a/=data"),
        ("s3://bucket/%2e%2e/data2/file", "s3://bucket/=data"),
        ("s3://../data2/file", "s3://=data"),
        ("https://example.invalid/a/%2E%2e/data2/file", "https://example.invalid/a/=data"),
        ("https://example.invalid/a/..%2fdata2/file", "https://example.invalid/a/=data"),
        ("https://example.invalid/a/..\\data2/file", "https://example.invalid/a/=data"),
        ("https://example.invalid@other.invalid/file", "https://example.invalid=data2"),
    ] {
        let refused = read(&folder, url, &[rule]);
        assert!(refused.status == 1 && refused.stdout.is_empty(), "{url}: {refused}");
    }
    let rules = ["s3://bucket/a/=data2", "s3://bucket/=data"];
    assert_eq!(read(&folder, "s3a://bucket/a/file", &rules).success(), "kept");
    assert_eq!(read(&folder, "s3://bucket/y=1/file", &["s3://bucket/y=1/=data"]).success(), "data");
    assert_eq!(read(&folder, r"C:\runs\file", &[r"c:\runs=data"]).success(), "data");
    read(&folder, "a", &["=data"]).failure(2);
}

#[cfg(unix)]
#[test]
fn a_symbolic_link_leads_only_to_what_is_allowed() {
    let folder = files();
    std::os::unix::fs::symlink("../data", folder.path().join("set/link")).unwrap();
    assert!(read(&folder, "link/file", &[]).failure(1).contains("symbolic link"));
    assert_eq!(read(&folder, "link/file", &["data"]).success(), "data");
    assert_eq!(read(&folder, "s3://b/file", &["s3://b=set/link"]).success(), "data");
}

#[test]
fn the_error_lists_every_prefix_ready_to_paste_and_no_secret() {
    let urls = [
        "s3://one/a/b/1",
        "s3://one/a/c/2",
        "s3://two/y=1/it's/3",
        "https://me:sesame@host.invalid/d/4?sesame",
    ];
    let folder = folder_of(&[("refs.json", &references_to(&urls))]);
    let message = run(&folder, &["validate", "refs.json", "--data"]).to_string();
    let expected =
        r"--follow https://host.invalid/d/ --follow s3://one/a/ --follow 's3://two/y%3D1/it'\''s/'";
    assert!(message.contains(expected) && !message.contains("sesame"), "{message}");
}

#[test]
fn credentials_go_only_to_their_own_service() {
    let (bucket, web) = (Bucket::default(), Bucket::default());
    bucket.insert("file", "s3s3");
    web.insert("file", "http");
    let (s3, other, home) = (bucket.serve(), web.serve(), web.serve());
    web.insert(
        "refs.json",
        references_to(&["s3://bucket/file", &other.url("/bucket/file"), "file"]),
    );
    let store = home.url("/bucket/refs.json?token=sesame").replace("://", "://me:sesame@");
    let arguments =
        ["cat", &store, "--format=raw", "--follow=s3://bucket", "--follow", &other.url("")];
    assert_eq!(Run::of(aimed_at(&s3).args(arguments)).success(), "s3s3httphttp");

    let secrets = |server: &Server| -> Vec<_> {
        let kind = |it: &Message| it.header("authorization").map(|value| value[..4].to_owned());
        server.take_requests().iter().map(|it| (kind(it), it.parameter("token"))).collect()
    };
    assert_eq!(secrets(&s3), [(Some("AWS4".into()), None)]);
    assert_eq!(secrets(&other), [(None, None)]);
    assert!(secrets(&home).iter().all(|it| *it == (Some("Basi".into()), Some("sesame".into()))));
}

#[test]
fn neighbouring_ranges_share_requests_and_one_chunk_takes_only_its_bytes() {
    let (bucket, text) = (Bucket::default(), "0123456789".repeat(500));
    bucket.insert("file", text.clone());
    let generator = json!({"key": "{{i}}", "url": "s3://bucket/file", "offset": "{{i * 10}}",
                           "length": 10, "dimensions": {"i": {"stop": 500}}});
    let set =
        json!({"version": 1, "gen": [generator], "refs": {".zarray": zarray(&[5000], &[10])}});
    let (folder, server) = (folder_of(&[("refs.json", &set.to_string())]), bucket.serve());
    let run = |arguments: &[&str]| {
        let arguments = [arguments, &["--follow=s3://bucket"]].concat();
        (run_in(folder.path(), &server, &arguments).success(), server.take_requests())
    };
    for command in [
        &["cat", "refs.json"][..],
        &["digest", "refs.json"],
        &["copy", "refs.json", "a.zarr"],
        &["validate", "refs.json", "--data"],
    ] {
        // A busy machine may end a burst early.
        let count = run(command).1.len();
        println!("{command:?} {count}");
        assert!(count <= 100, "{command:?} took {count} requests");
    }
    assert_eq!(run(&["cat", "refs.json", "--format=raw"]).0, text);
    let (_, requests) = run(&["cat", "refs.json", "--select=25"]);
    assert_eq!(Vec::from_iter(requests.iter().map(|it| it.header("range"))), [Some("bytes=20-29")]);
}

#[test]
fn a_gen_of_a_trillion_keys_is_read_and_not_expanded() {
    let set = |key: &str| {
        let dimensions =
            json!({"i": {"stop": 1_000_000}, "j": {"start": 999_999, "stop": 0, "step": -1}});
        let generator = json!({"key": key, "url": "file", "offset": "{{(i + j) % 10}}", "length": "1",
                               "dimensions": dimensions});
        let refs =
            json!({".zgroup": {"zarr_format": 2}, "a/.zarray": zarray(&[1_000_000; 2], &[1, 1])});
        json!({"version": 1, "gen": [generator], "refs": refs}).to_string()
    };
    let (plain, other) = (set("a/{{i}}.{{j}}"), set("a/{{i + 0}}.{{j}}"));
    let folder =
        folder_of(&[("plain.json", &plain), ("other.json", &other), ("file", "0123456789")]);
    let read =
        |select: &str| run(&folder, &["cat", "plain.json/a", "--format=raw", select]).success();
    assert_eq!(read("--select=999993,-3:"), "012");
    assert_eq!(read("--select=5,:3"), "\x0067");
    run(&folder, &["validate", "plain.json"]).success();
    assert!(run(&folder, &["copy", "plain.json", "a.zarr"]).failure(1).contains("past the limit"));
    assert!(run(&folder, &["tree", "other.json"]).failure(1).contains("past the limit"));
}

#[test]
fn a_copy_keeps_the_bytes_of_each_chunk() {
    let (case, folder) = (parquet_case().replace("parquet-fastparquet", "netcdf4"), folder_of(&[]));
    let (store, copy) = (format!("{case}/store.json"), folder.path().join("a.zarr"));
    zarrkit!("copy", store, copy).success();
    let set: Value = serde_json::from_slice(&fs::read(&store).unwrap()).unwrap();
    let [offset, length] =
        [1, 2].map(|at| set["refs"]["rain/1.0.1"][at].as_u64().unwrap() as usize);
    let file = fs::read(format!("{case}/files/0.nc")).unwrap();
    assert_eq!(fs::read(copy.join("rain/1.0.1")).unwrap(), file[offset..][..length]);
    zarrkit!("diff", store, copy).success();
    for command in ["digest", "tree", "info"] {
        assert_eq!(zarrkit!(command, store).success(), zarrkit!(command, copy).success());
    }
}

#[test]
fn writing_is_refused_and_changes_nothing() {
    let (bucket, folder) = (Bucket::default(), folder_of(&[("refs.json", &references_to(&["a"]))]));
    let (source, local) =
        (FileStore::new(parquet_case() + "/store.parq").unwrap(), FileStore::new(&folder).unwrap());
    for entry in source.walk("").map(Result::unwrap) {
        let value = source.get(entry.key()).unwrap().unwrap();
        local.put(&format!("set/{}", entry.key()), &[&value]).unwrap();
        bucket.insert(&format!("set/{}", entry.key()), value);
    }
    let (server, keys, plain) =
        (bucket.serve(), bucket.keys(), crate::support::store("v2/hierarchy/zarr2-nested"));
    let state = || Vec::from_iter(local.walk("").map(|it| local.get(it.unwrap().key()).unwrap()));
    let before = state();
    for store in ["refs.json", "set", "s3://bucket/set"] {
        let copy = ["copy", plain.to_str().unwrap(), store, "--overwrite"];
        for command in [&["consolidate", store][..], &["migrate", store], &copy] {
            let message = run_in(folder.path(), &server, command).failure(1);
            assert!(message.contains("kerchunk or VirtualiZarr"), "{command:?}: {message}");
        }
    }
    assert_eq!((state(), bucket.keys()), (before, keys));
}

#[test]
fn a_copy_does_not_replace_the_files_that_it_refers_to() {
    let (set, array) = (references_to(&["old.zarr/0"]), zarray(&[4], &[4]).to_string());
    let folder =
        folder_of(&[("refs.json", &set), ("old.zarr/.zarray", &array), ("old.zarr/0", "data")]);
    let message = run(&folder, &["copy", "refs.json", "old.zarr", "--overwrite"]).failure(1);
    assert!(message.contains("refers to"), "{message}");
}

#[test]
fn a_parquet_set_is_never_taken_for_consolidated_metadata() {
    let (case, server) = (parquet_case(), Bucket::default().serve());
    let run = |arguments: &[&str]| run_in(case.as_ref(), &server, arguments);
    assert!(!run(&["validate", "store.parq"]).success().to_lowercase().contains("consolidate"));
    assert_eq!(
        run(&["cat", "store.parq/small"]).success(),
        run(&["cat", "store.parq", "--node=small"]).success()
    );
    let message = run(&["cat", ".", "--node=store.parq/inner/grid"]).failure(1);
    assert!(message.contains("references in Parquet"), "{message}");
}

#[test]
fn an_array_of_a_parquet_set_whose_folder_is_empty_has_lost_its_files() {
    let metadata = fs::read_to_string(format!("{}/store.parq/.zmetadata", parquet_case())).unwrap();
    let folder = folder_of(&[("set/.zmetadata", &metadata)]);
    let advice = run(&folder, &["validate", "set", "--strict"]).success();
    assert!(advice.contains("references-absent") && advice.contains("0 of its 4"), "{advice}");
    let copy = run(&folder, &["copy", "set", "gaps.zarr"]);
    assert!(copy.status == 0 && copy.to_string().contains("0 of its 4 Parquet files"), "{copy}");
    fs::create_dir(folder.path().join("set/small")).unwrap();
    for command in [&["cat", "set/small"][..], &["copy", "set", "a.zarr"], &["validate", "set"]] {
        let run = run(&folder, command);
        assert!(run.status == 1 && run.to_string().contains("small/refs.0.parq"), "{run}");
    }
    run(&folder, &["cat", "set/inner/grid"]).success();
}

/// A bucket that refuses what it `has` with this in its path, and what it lacks unless it `lists`.
fn refusing(has: &[&str], refused: &'static str, lists: bool) -> Server {
    let bucket = Bucket::default();
    has.iter().for_each(|key| bucket.insert(key, references_to(&["file"])));
    bucket.insert("file", "data");
    Server::start(move |request: Message| {
        let is_refused = request.path().contains(refused);
        let answer = bucket.answer(request);
        let is_given = if answer.status() == 404 { lists } else { !is_refused };
        if is_given { answer } else { Message::error(403, "AccessDenied") }
    })
}

#[test]
fn a_root_file_that_is_refused_is_not_called_absent() {
    let folder = folder_of(&[]);
    for (store, root_file) in [
        ("set.json", "set.json"),
        ("set.json.gz", "set.json.gz"),
        ("set.parq", "set.parq/.zmetadata"),
        ("set", "set/.zmetadata"),
        ("set", "set/repo"),
        ("set.icechunk", "set.icechunk/refs/branch.main/ref.json"),
        ("set|icechunk:", "set/repo"),
    ] {
        let url = format!("s3://bucket/{store}");
        for (command, lists) in [("tree", true), ("validate", true), ("cat", false)] {
            let run =
                run_in(folder.path(), &refusing(&[root_file], "set", lists), &[command, &url]);
            let text = run.to_string();
            assert!(run.status == 1 && text.contains("403"), "{store}, {root_file}: {text}");
            assert!(!text.contains("no array or group"), "{store}, {root_file}: {text}");
        }
    }
    let unlisted = refusing(&["set.json", "open.json"], "set", false);
    let run = |arguments: &[&str]| run_in(folder.path(), &unlisted, arguments);
    assert_eq!(run(&["cat", "s3://bucket/open.json", "--format=raw"]).success(), "data");
    let message = run(&["cat", "s3://bucket/set.json", "--forbidden-is-missing"]).failure(1);
    assert!(message.contains("unless access to the store was refused"), "{message}");
}

#[test]
fn a_parquet_set_with_a_group_document_is_no_empty_group() {
    let metadata = fs::read_to_string(format!("{}/store.parq/.zmetadata", parquet_case())).unwrap();
    let record = ("set/small/refs.0.parq", "PAR1");
    let folder = folder_of(&[
        record,
        ("set/.zmetadata", &metadata),
        ("set/.zgroup", r#"{"zarr_format": 2}"#),
    ]);
    let message = run(&folder, &["copy", "set", "copy.zarr"]).failure(1);
    assert!(message.contains("references in Parquet"), "{message}");
}

#[test]
fn a_key_with_a_needless_slash_or_dot_is_read() {
    let refs = json!({"a/.zarray": zarray(&[3], &[1]), "a//0": "x", "./a/1": "y", "a/./2": "z"});
    let folder = folder_of(&[("refs.json", &refs.to_string())]);
    assert_eq!(run(&folder, &["cat", "refs.json", "--node=a", "--format=raw"]).success(), "xyz");
}

#[test]
fn a_file_that_is_cut_or_of_another_kind_is_named() {
    let whole = references_to(&["a"]);
    let folder =
        folder_of(&[("cut.json", &whole[..whole.len() - 1]), ("other.json", r#"{"a": [1]}"#)]);
    for (name, fault) in [("cut.json", "cut short"), ("other.json", "no kerchunk references")] {
        let message = run(&folder, &["tree", name]).failure(1);
        assert!(message.contains(name) && message.contains(fault), "{message}");
    }
}
