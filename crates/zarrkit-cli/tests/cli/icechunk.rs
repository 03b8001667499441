//! What is particular to Icechunk. `virtual_cases.rs` checks the values in each of these repositories.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use zarr_testbed::{Bucket, Server};
use zarrkit::{Array, AsyncArray, Config, DataType, FileStore, Group, Location, Revision, Store};

use crate::remote::run;
use crate::support::{store, zarrkit};

const HISTORIES: [&str; 2] = ["v1-history", "v2-history"];
const PLAIN: &str = "v2/hierarchy/zarr2-nested";

fn case(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../conformance/virtual/icechunk").join(name)
}

pub(crate) fn repository(name: &str) -> String {
    case(name).join("store").to_str().unwrap().into()
}

fn files_in(folder: impl AsRef<Path>) -> Vec<(String, Vec<u8>)> {
    let folder = FileStore::new(folder).unwrap();
    let keys = folder.walk("").map(|entry| entry.unwrap().key().to_owned());
    let mut files: Vec<_> =
        keys.map(|key| (key.clone(), folder.get(&key).unwrap().unwrap().into())).collect();
    files.sort();
    files
}

/// A repository that a test may change.
fn copy_of(name: &str) -> tempfile::TempDir {
    let copy = tempfile::tempdir().unwrap();
    let to = FileStore::new(copy.path()).unwrap();
    files_in(repository(name)).iter().for_each(|(key, value)| to.put(key, &[value]).unwrap());
    copy
}

/// The case's folder as a bucket, so that its repository is `s3://bucket/store`.
fn serve(name: &str) -> (Bucket, Server) {
    let bucket = Bucket::default();
    files_in(case(name)).into_iter().for_each(|(key, value)| bucket.insert(&key, value));
    let server = bucket.serve();
    (bucket, server)
}

/// How many requests there have been for the repository's manifests, and for its chunks.
fn take_counts(server: &Server) -> [usize; 2] {
    let paths: Vec<_> = server.take_requests().iter().map(|request| request.path()).collect();
    ["/manifests/", "/chunks/"].map(|folder| paths.iter().filter(|it| it.contains(folder)).count())
}

fn parse(output: impl AsRef<[u8]>) -> Value {
    serde_json::from_slice(output.as_ref()).unwrap()
}

#[test]
fn log_lists_commits_branches_and_tags() {
    for name in HISTORIES {
        let log = parse(zarrkit!("log", repository(name), "--json").success());
        let [last, first, initial] = &log["commits"].as_array().unwrap()[..] else {
            panic!("{log}")
        };
        assert_eq!(first["message"], "Add the grid\n\nWith its labels.");
        assert_eq!(first["metadata"]["author"], "Ada");
        assert_eq!(first["metadata"]["runs"], json!([1, -2.5, null, true, {"a": []}]));
        assert_eq!([&last["parent"], &first["parent"]], [&first["id"], &initial["id"]]);
        assert_eq!(initial["id"], "1CECHNKREP0F1RSTCMT0");
        assert_eq!(log["branches"]["main"], last["id"]);
        assert_eq!(log["tags"], json!({"v1.0": first["id"]}));

        let text = zarrkit!("log", repository(name)).success();
        assert!(text.contains("Add the grid  (tag v1.0)\n") && !text.contains('\x1b'), "{text}");
        assert!(text.ends_with("  branch v1.0\n") && !text.contains("corner"), "{text}");
        let side = zarrkit!("log", repository(name), "--branch", "v1.0").success();
        assert!(side.contains("corner") && !side.contains("Mend"), "{side}");
        assert_eq!(zarrkit!("log", repository(name), "--all").success().lines().count(), 4);
        assert_eq!(run(&serve(name).1, &["log", "s3://bucket/store"]).success(), text);
    }
    assert!(zarrkit!("log", store(PLAIN)).failure(1).contains("no Icechunk repository"));
}

#[test]
fn log_reads_the_metadata_of_commits_from_before_an_upgrade() {
    let commits =
        |name| parse(zarrkit!("log", repository(name), "--tag", "v1.0", "--json").success());
    assert_eq!(commits("v2-upgraded")["commits"][0], commits("v1-history")["commits"][0]);
}

#[test]
fn log_says_what_a_web_server_hides() {
    let (_, server) = serve("v1-history");
    let url = server.url("/bucket/store");
    let log = zarrkit!("log", url);
    assert!(log.stderr.contains("only main"), "{log}");
    assert_eq!(log.success().lines().count(), 3);
    zarrkit!("log", url, "--all").failure(1);
}

#[test]
fn a_path_or_a_pipeline_names_a_version_and_a_node() {
    let (path, (_, server)) = (repository("v2-history"), serve("v2-history"));
    let corner = |source: &str, options: &[&str]| {
        let arguments = [&["cat", source, "--select", "0,0", "--format", "json"], options].concat();
        run(&server, &arguments).success().trim().to_owned()
    };
    for base in [&path, "s3://bucket/store", &server.url("/bucket/store")] {
        assert_eq!(corner(&format!("{base}|icechunk:@branch.v1.0/grid"), &[]), "-7");
        assert_eq!(corner(&format!("{base}|icechunk://tag.v1.0|zarr3:grid"), &[]), "100");
        assert_eq!(corner(&format!("{base}|icechunk:"), &["--node=grid", "--branch=v1.0"]), "-7");
    }
    assert_eq!(corner(&format!("{path}/grid"), &["--branch", "v1.0"]), "-7");
    assert!(zarrkit!("tree", format!("{path}|icechunk:@v1.0")).failure(2).contains("tag.NAME"));
    assert!(zarrkit!("tree", path, "--tag", "v2").failure(1).contains("whose tags are \"v1.0\""));
    zarrkit!("tree", path, "--tag", "v1.0", "--branch", "main").failure(2);
}

#[test]
fn a_url_leads_into_a_repository_that_is_named_as_one() {
    let bucket = Bucket::default();
    for (key, value) in files_in(repository("v2-history")) {
        bucket.insert(&format!("r.icechunk/{key}"), value.clone());
        bucket.insert(&format!("all.icechunk/r/{key}"), value);
    }
    let server = bucket.serve();
    for source in ["r.icechunk/grid", "r.icechunk/|icechunk:grid", "all.icechunk/r|icechunk:grid"] {
        let url = format!("s3://bucket/{source}");
        let corner = run(&server, &["cat", &url, "--tag=v1.0", "--select=0,0", "--format=json"]);
        assert_eq!(corner.success().trim(), "100", "{source}");
    }
}

#[test]
fn a_name_in_version_1_is_found_whether_or_not_its_folder_is_escaped() {
    let copy = copy_of("v1-history");
    let (refs, path) = (copy.path().join("refs"), copy.path().to_str().unwrap());
    // The first two are as Icechunk leaves them in a folder, and the others as it does in S3.
    for (name, stored) in
        [("ü b#1", "%C3%BC b%231"), ("a%2Fb", "a%252Fb"), ("é|x", "é|x"), ("5%41", "5%41")]
            .into_iter()
            .filter(|(_, stored)| cfg!(unix) || !stored.contains('|'))
    {
        let folder = refs.join(format!("branch.{stored}"));
        fs::create_dir(&folder).unwrap();
        fs::copy(refs.join("branch.v1.0/ref.json"), folder.join("ref.json")).unwrap();
        let corner =
            zarrkit!("cat", path, "--node=grid", "--select=0,0", "--format=json", "--branch", name);
        assert_eq!(corner.success().trim(), "-7", "{name}");
        let log = parse(zarrkit!("log", path, "--json").success());
        assert_eq!(log["branches"][name], log["branches"]["v1.0"], "{name}");
    }
}

#[test]
fn an_empty_version_is_not_taken_for_a_folder_that_lacks_its_files() {
    for command in ["tree", "validate"] {
        let run = zarrkit!(command, repository("v2-history"), "--snapshot=1CECHNKREP0F1RSTCMT0");
        assert!(run.status == 1 && run.to_string().contains("is an Icechunk repository"), "{run}");
    }
}

#[test]
fn a_version_of_what_has_none_is_refused() {
    let refusal = zarrkit!("tree", store(PLAIN), "--tag", "v1").failure(1);
    assert!(refusal.contains("no Icechunk repository"), "{refusal}");
}

#[test]
fn a_read_loads_only_the_manifests_that_it_needs_and_each_once() {
    let (_, server) = serve("v2-split");
    for (selection, manifests) in [("0,0", 1), ("2,4", 0), ("0:2,1:5", 3), (":,:", 15)] {
        run(&server, &["cat", "s3://bucket/store", "--node=tiles", "--select", selection])
            .success();
        let [loaded, _] = take_counts(&server);
        assert_eq!(loaded, manifests, "{selection}");
    }
}

#[test]
fn diff_fetches_no_chunk_that_two_versions_share() {
    for name in HISTORIES {
        let ((_, server), url) = (serve(name), "s3://bucket/store");
        let diff = run(&server, &["diff", url, url, "--tag=v1.0", "--other-branch=v1.0", "--json"]);
        assert_eq!(take_counts(&server), [2, 2], "{diff}");
        let differences = &parse(&diff.stdout)["differences"];
        assert_eq!(
            (differences[0]["count"].as_u64(), differences.get(1)),
            (Some(1), None),
            "{diff}"
        );

        // A changed chunk and a deleted one, of eight elements each, whichever side has lost it.
        let old = format!("{url}|icechunk:@tag.v1.0");
        for [left, right] in [[url, &old], [&old, url]] {
            let diff = run(&server, &["diff", left, right, "--node=grid", "--json"]);
            assert_eq!(parse(&diff.stdout)["differences"][0]["count"], 16, "{diff}");
            assert_eq!(take_counts(&server)[1], 3);
        }
    }
}

#[test]
fn diff_reads_the_chunks_of_another_copy_of_the_repository() {
    let copy = copy_of("v2-history");
    for (name, chunk) in files_in(copy.path().join("chunks")) {
        fs::write(copy.path().join("chunks").join(name), vec![1; chunk.len()]).unwrap();
    }
    zarrkit!("diff", repository("v2-history"), copy.path(), "--node=grid").failure(1);
}

#[test]
fn a_vast_sparse_array_takes_no_longer_than_its_chunks() {
    let (path, folder) = (repository("v2-vast"), tempfile::tempdir().unwrap());
    let copy = folder.path().join("copy");
    zarrkit!("validate", path, "--data").success();
    zarrkit!("copy", path, copy).success();
    let chunks: Vec<_> = files_in(copy.join("vast/c")).into_iter().map(|(key, _)| key).collect();
    assert_eq!(chunks, ["5/999999999", "999999999/5"]);
}

#[test]
fn checksums_hold_at_the_original_address() {
    let (_, server) = serve("v2-virtual");
    let cat = |node| {
        let options = ["--node", node, "--follow", "s3://bucket/files/", "--format", "json"];
        run(&server, &[&["cat", &repository("v2-virtual")], &options[..]].concat())
    };
    assert_eq!(parse(cat("relative").success()), json!([0, 1]));
    assert!(cat("tagged").failure(1).contains("entity tag"));
    assert!(cat("dated").failure(1).contains("time of last change"));
}

#[test]
fn validate_names_each_damaged_file() {
    let expected = parse(fs::read(case("v2-damaged").join("case.json")).unwrap());
    let [structure, data] = [&["--json"][..], &["--json", "--data"]].map(|options| {
        let mut command = crate::support::command();
        let run = crate::support::Run::of(
            command.arg("validate").arg(repository("v2-damaged")).args(options),
        );
        assert_eq!(run.status, 1, "{run}");
        run.to_string()
    });
    for view in expected["views"].as_array().unwrap().iter().filter(|it| it["node"].is_string()) {
        let (file, node) = (view["refuse"].as_str().unwrap(), view["node"].as_str().unwrap());
        assert!(data.contains(file), "{data}");
        assert_eq!(structure.contains(file), node.starts_with("manifests"), "{structure}");
    }
}

#[test]
fn validate_finds_a_lost_snapshot_of_the_history() {
    for name in HISTORIES {
        let log = parse(zarrkit!("log", repository(name), "--json").success());
        for id in [&log["branches"]["v1.0"], &log["commits"][2]["id"]] {
            let (copy, id) = (copy_of(name), id.as_str().unwrap());
            fs::remove_file(copy.path().join("snapshots").join(id)).unwrap();
            let run = zarrkit!("validate", copy.path());
            assert!(run.status == 1 && run.to_string().contains(id), "{run}");
        }
    }
}

#[test]
fn a_damaged_repo_file_does_not_bring_back_the_old_branches() {
    for length in [0, 20, 100] {
        let copy = copy_of("v2-upgraded");
        let repo = copy.path().join("repo");
        fs::write(&repo, &fs::read(&repo).unwrap()[..length]).unwrap();
        assert!(zarrkit!("tree", copy.path()).failure(1).contains("\"repo\" is damaged"));
    }
}

#[test]
fn nothing_is_written_to_a_repository_or_into_its_folder() {
    for name in HISTORIES {
        let (copy, (bucket, server), plain) = (copy_of(name), serve(name), store(PLAIN));
        let (keys, plain) = (bucket.keys(), plain.to_str().unwrap());
        for root in [copy.path().to_str().unwrap(), "s3://bucket/store"] {
            for below in ["", "/new", "/chunks", "/a/b", "|icechunk:@branch.main/new"] {
                let destination = format!("{root}{below}");
                let refusal = run(&server, &["copy", plain, &destination, "--overwrite"]);
                let is_explained = refusal.stderr.contains("writable session");
                assert!(refusal.status > 0 && is_explained, "{destination}: {refusal}");
            }
            assert!(run(&server, &["consolidate", root]).failure(1).contains("writable session"));
        }
        let refusals = [
            Group::builder().create(copy.path()).map(drop),
            Array::builder(&[1], DataType::INT8).create(copy.path().join("new")).map(drop),
            Array::open(copy.path().join("height")).unwrap().write(.., [1.0_f64]),
        ];
        for refusal in refusals.map(Result::unwrap_err) {
            assert!(refusal.to_string().contains("writable session"), "{refusal}");
        }
        assert_eq!(files_in(copy.path()), files_in(repository(name)));
        assert_eq!(bucket.keys(), keys);
    }
}

#[test]
fn an_open_store_stays_on_its_snapshot() {
    let copy = copy_of("v1-history");
    let (root, refs) = (Group::open(copy.path()).unwrap(), copy.path().join("refs"));
    fs::copy(refs.join("branch.v1.0/ref.json"), refs.join("branch.main/ref.json")).unwrap();
    let corner =
        |root: Location| Array::open(root.at("grid")).unwrap().read::<Vec<i32>>(..).unwrap()[0];
    assert_eq!((corner((&root).into()), corner(copy.path().into())), (100, -7));
}

#[test]
fn the_async_api_reads_a_version_at_a_url() {
    let (_, server) = serve("v2-history");
    let root =
        Location::from(server.url("/bucket/store")).with_config(Config::default().with_threads(1));
    let grid = root.with_revision(Revision::Branch("v1.0".into())).at("grid");
    let read = async { AsyncArray::open(grid).await?.read::<Vec<i32>>(..).await };
    assert_eq!(pollster::block_on(read).unwrap()[..3], [-7, 101, 102]);
}
