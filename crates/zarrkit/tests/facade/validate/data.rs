//! Checking chunks, and the other keys under an array.

use std::fs;
use std::ops::ControlFlow;
use std::sync::Arc;

use zarrkit::json::Class;
use zarrkit::{Array, FileStore, Location, Store, Validation, Validator};

use super::{Unlistable, V2_ARRAY, V3_ARRAY, codes, memory, store};

fn with_data(location: impl Into<Location>) -> Validation {
    Validator::new(location).data(true).run().unwrap()
}

/// Sound, bad, missing and stray.
fn counts(validation: &Validation) -> [u64; 4] {
    let chunks = validation.summary().chunks().unwrap();
    [chunks.sound(), chunks.bad(), chunks.missing(), chunks.stray()]
}

#[test]
fn each_bad_chunk_is_named_and_the_missing_are_counted() {
    let root = store(&[(".zarray", V2_ARRAY), ("0.0", "abcd"), ("0.1", ""), ("1.1", "abcde")]);
    let validation = with_data(&root);
    assert_eq!(codes(&validation), ["chunk-damaged 0.1", "chunk-damaged 1.1"]);
    assert_eq!(counts(&validation), [1, 2, 1, 0]);

    let without = Validator::new(&root).run().unwrap();
    assert!(without.summary().passed() && without.summary().chunks().is_none());
}

#[test]
fn a_stray_key_comes_with_its_likely_cause() {
    for (key, code, cause) in [
        (
            "c.0.1",
            "chunk-misnamed",
            r#"separator ".", and the metadata gives "/": readers look for "c/0/1""#,
        ),
        ("0.1", "chunk-misnamed", "another chunk key encoding"),
        ("c/00/1", "chunk-misnamed", "spells its indices in another way"),
        ("c/0/1/0", "chunk-misnamed", "rank 3, and the array has rank 2"),
        ("c/2/0", "chunk-outside-array", "may have shrunk"),
        ("c/0/0.4f2a.partial", "stray-key", "unfinished write"),
        ("c/0/.DS_Store", "stray-key", "file manager"),
        ("c/0/zarr.json", "stray-key", "written inside the array"),
        ("notes.txt", "stray-key", "neither a chunk nor metadata"),
    ] {
        let validation =
            with_data(store(&[("zarr.json", V3_ARRAY), ("c/0/1", "abcd"), (key, "abcd")]));
        assert_eq!(codes(&validation), [format!("{code} {key}")]);
        let message = validation.findings()[0].diagnostic().message();
        assert!(message.contains(cause), "{key}: {message}");
        assert_eq!(counts(&validation), [1, 0, 3, 1]);
    }
    let nested = with_data(store(&[(".zarray", V2_ARRAY), ("0/1", "abcd")]));
    assert_eq!(codes(&nested), ["chunk-keys-nested .zarray"]);
    let lost = with_data(store(&[("zarr.json", V3_ARRAY), ("0.1", "abcd")]));
    assert_eq!(codes(&lost), ["chunk-keys-conflict zarr.json", "chunk-misnamed 0.1"]);
}

#[test]
fn a_sparse_grid_costs_only_its_stored_chunks() {
    let huge = V3_ARRAY.replace("[4, 4]", "[2000000, 2000000]");
    let keys = [("zarr.json", huge.as_str()), ("c/5/999999", "abcd"), ("c/999999/0", "ab")];
    let validation = with_data(store(&keys));
    assert_eq!(codes(&validation), ["chunk-damaged c/999999/0"]);
    assert_eq!(counts(&validation), [1, 1, 999_999_999_998, 0]);

    let blind = with_data(Location::new(Unlistable(memory(&keys))));
    assert_eq!(codes(&blind), ["store-unlistable -", "not-checked zarr.json"]);
}

#[test]
fn a_shard_costs_only_its_stored_inner_chunks() {
    // Four inner chunks of 1 GiB, of which the index has none, and then one that is cut short.
    let sharded = V3_ARRAY.replace("[4, 4]", "[65536, 65536]").replace("[2, 2]", "[65536, 65536]").replace(
        r#"{"name": "bytes"}"#,
        r#"{"name": "sharding_indexed", "configuration": {"chunk_shape": [32768, 32768], "codecs": [{"name": "bytes"}],
            "index_codecs": [{"name": "bytes", "configuration": {"endian": "little"}}]}}"#,
    );
    let with_shard = |body: &[u8], third: [u64; 2]| {
        let index = [[u64::MAX; 2], [u64::MAX; 2], third, [u64::MAX; 2]];
        let index: Vec<u8> =
            index.iter().flatten().flat_map(|number| number.to_le_bytes()).collect();
        let store = memory(&[("zarr.json", &sharded)]);
        store.put("c/0/0", &[body, &index]).unwrap();
        with_data(Location::new(store))
    };
    assert_eq!(counts(&with_shard(b"", [u64::MAX; 2])), [1, 0, 0, 0]);
    let damaged = with_shard(b"abc", [0, 3]);
    assert_eq!(codes(&damaged), ["chunk-damaged c/0/0"]);
    assert!(
        damaged.findings()[0].diagnostic().message().contains("inner chunk [1, 0]"),
        "{damaged:?}"
    );
}

#[test]
fn damage_is_found_anywhere_in_a_shard_that_is_read_in_pieces() {
    const INNER: usize = 1 << 20;
    let sharded =
        V3_ARRAY.replace("[4, 4]", "[10, 1048576]").replace("[2, 2]", "[10, 1048576]").replace(
            r#"{"name": "bytes"}"#,
            r#"{"name": "sharding_indexed", "configuration": {"chunk_shape": [1, 1048576],
            "codecs": [{"name": "bytes"}, {"name": "crc32c"}],
            "index_codecs": [{"name": "bytes", "configuration": {"endian": "little"}}]}}"#,
        );
    let store = Arc::new(memory(&[("zarr.json", &sharded)]));
    let root = Location::new(store.clone());
    Array::open(&root).unwrap().write(.., &vec![1_u8; 10 * INNER][..]).unwrap();
    assert_eq!(counts(&with_data(&root)), [1, 0, 0, 0]);

    let sound = store.get("c/0/0").unwrap().unwrap();
    for inner in [0, 3, 9] {
        let mut damaged = sound.to_vec();
        damaged[inner * INNER + 100] ^= 1;
        store.put("c/0/0", &[&damaged]).unwrap();
        let validation = with_data(&root);
        let message = validation.findings()[0].diagnostic().message();
        assert!(message.contains(&format!("inner chunk [{inner}, 0]")), "{message}");
    }
}

/// More files than a walk holds at once, and more findings than a run keeps.
#[test]
fn a_stream_names_every_one_of_many_bad_chunks() {
    const BAD: usize = 17_000;
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(".zarray"), V2_ARRAY.replace("[4, 4]", "[2, 200000]")).unwrap();
    (0..BAD).for_each(|index| fs::write(folder.path().join(format!("0.{index}")), "").unwrap());

    let mut keys = std::collections::BTreeSet::new();
    let summary = Validator::new(folder.path()).data(true).stream(|finding| {
        assert!(keys.insert(finding.diagnostic().key().unwrap().to_owned()));
        ControlFlow::Continue(())
    });
    assert_eq!((keys.len(), summary.unwrap().count(Class::Invalid)), (BAD, BAD as u64));

    let validation = with_data(folder.path());
    assert_eq!(validation.findings().len(), 10_000);
    assert_eq!(counts(&validation), [0, BAD as u64, 100_000 - BAD as u64, 0]);
}

#[test]
fn a_folder_in_a_chunks_place_is_a_bad_chunk() {
    let folder = tempfile::tempdir().unwrap();
    FileStore::new(folder.path()).unwrap().put(".zarray", &[V2_ARRAY.as_bytes()]).unwrap();
    fs::create_dir(folder.path().join("1.0")).unwrap();
    let validation = with_data(folder.path());
    assert_eq!(codes(&validation), ["store-unreadable 1.0"]);
    assert!(!validation.summary().passed());
}
