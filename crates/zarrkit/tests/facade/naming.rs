//! Chunks under another naming than the metadata gives are read or refused, and never passed over.

use zarr_array::schedule::BlockOn;
use zarrkit::{Array, Copier, DataType, Differ, Digester, ErrorKind, Format, Location};
use zarrkit::{MemoryStore, Migrator, Store, Validator};

use crate::mock::{Mock, Server};

/// 40 by 40 cells of one byte.
fn v2(separator: &str) -> (&'static str, String) {
    let text = format!(
        r#"{{"zarr_format": 2, "shape": [40, 40], "chunks": [1, 1], "dtype": "|u1", {separator}
            "fill_value": 0, "order": "C", "filters": null, "compressor": null}}"#
    );
    (".zarray", text)
}

fn v3(encoding: &str) -> (&'static str, String) {
    let text = format!(
        r#"{{"zarr_format": 3, "node_type": "array", "shape": [40, 40], "data_type": "uint8",
            "chunk_grid": {{"name": "regular", "configuration": {{"chunk_shape": [1, 1]}}}},
            "chunk_key_encoding": {{"name": "{encoding}"}}, "fill_value": 0, "codecs": ["bytes"]}}"#
    );
    ("zarr.json", text)
}

/// Each of the `chunks` holds a 7.
fn fill(location: &Location, (key, text): &(&str, String), chunks: &[&str]) {
    let site = location.clone().open().unwrap();
    site.store().put(key, text.as_bytes()).block_on().unwrap();
    chunks.iter().for_each(|key| site.store().put(key, &[7]).block_on().unwrap());
}

/// A local store, a web server and a bucket.
fn stores(document: &(&str, String), chunks: &[&str]) -> [Location; 3] {
    let mock = Mock::new(Server::Sound);
    let [local, bucket] = [Location::new(MemoryStore::new()), mock.client()];
    [&local, &bucket].into_iter().for_each(|location| fill(location, document, chunks));
    [local, mock.on_the_web().client(), bucket]
}

fn sevens(location: &Location) -> zarrkit::Result<Vec<usize>> {
    let values = Array::open(location)?.read::<Vec<u8>>(..)?;
    Ok((0..values.len()).filter(|&at| values[at] == 7).collect())
}

fn codes(location: &Location) -> Vec<&'static str> {
    let validation = Validator::new(location).data(true).run().unwrap();
    validation.findings().iter().map(|it| it.diagnostic().rule().code()).collect()
}

#[test]
fn nested_keys_are_read_by_every_tool() {
    let [plain, ..] = stores(&v2(""), &["31.2"]);
    let digest = |location: &Location| Digester::new(location).run().unwrap().remove(0).1.unwrap();
    for location in stores(&v2(""), &["31/2"]) {
        assert_eq!(sevens(&location).unwrap(), [31 * 40 + 2]);
        let array = Array::open(&location).unwrap();
        assert_eq!(array.read::<Vec<u8>>([0..2, 0..1]).unwrap(), [0, 0]);
        assert_eq!(array.read::<Vec<u8>>([31..32, 1..3]).unwrap(), [0, 7]);
        assert!(array.deviations().any(|it| it.rule().code() == "chunk-keys-nested"));
        assert_eq!(digest(&location), digest(&plain));
        assert!(
            Differ::new(&location, &plain)
                .scope(zarrkit::DiffScope::Values)
                .run()
                .unwrap()
                .is_empty()
        );
        assert!(codes(&location).contains(&"chunk-keys-nested"));
        for format in [Format::V2, Format::V3] {
            let copy = Location::new(MemoryStore::new());
            Copier::new(&location).format(format).copy_to(&copy).unwrap();
            assert_eq!(sevens(&copy).unwrap(), [31 * 40 + 2]);
            assert_eq!(codes(&copy), [""; 0]);
        }
    }
}

#[test]
fn a_change_keeps_to_nested_keys() {
    let store = MemoryStore::new();
    let location = Location::new(store.clone());
    fill(&location, &v2(""), &["1/1", "39/0"]);
    Array::open(&location).unwrap().write([0..1, 0..1], &[7u8][..]).unwrap();
    Array::open(&location).unwrap().resize(&[2, 40]).unwrap();
    Array::open(&location).unwrap().append(0, &[&[7u8][..], &[0; 39]].concat()[..]).unwrap();
    let keys = || {
        let mut keys: Vec<_> = store.walk("").map(|it| it.unwrap().key().to_owned()).collect();
        keys.sort();
        keys
    };
    assert_eq!(keys(), [".zarray", "0/0", "1/1", "2/0"]);

    Migrator::new(&location).plan().unwrap().run().unwrap();
    assert_eq!(sevens(&location).unwrap(), [0, 41, 80]);
    Array::open(&location).unwrap().resize(&[2, 40]).unwrap();
    assert_eq!(Migrator::new(&location).plan().unwrap().writes().count(), 0);

    store.delete("zarr.json").unwrap();
    Array::builder(&[2, 2], DataType::UINT8).overwrite(true).create(&location).unwrap();
    assert!(keys().iter().all(|key| !key.contains('/')), "{:?}", keys());
}

#[test]
fn any_other_naming_is_refused() {
    let (dot, slash) = (v2(r#""dimension_separator": ".","#), v2(r#""dimension_separator": "/","#));
    for (document, chunks) in [
        (dot, &["3/2"][..]),
        (slash, &["3.2"]),
        (v2(""), &["c/3/2"]),
        (v2(""), &["0.0", "0/1"]),
        (v3("default"), &["c.3.2"]),
        (v3("default"), &["3/2"]),
        (v3("v2"), &["c/3/2"]),
    ] {
        let [local, web, bucket] = stores(&document, chunks);
        let refusals = |location: &Location| {
            let digest = Digester::new(location).run().and_then(|mut all| all.remove(0).1);
            let copy = Copier::new(location).copy_to(Location::new(MemoryStore::new()));
            vec![sevens(location).err(), digest.err(), copy.err()]
        };
        let mut errors = refusals(&local);
        // Without a listing, one chunk under the right key settles the matter.
        if chunks.len() == 1 {
            errors.extend(refusals(&web));
        }
        errors.push(sevens(&bucket).err());
        errors.push(Array::open(&bucket).unwrap().write([9..10, 9..10], &[1u8][..]).err());
        for error in errors {
            let error = error.unwrap_or_else(|| panic!("{chunks:?} was passed over"));
            assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
            assert!(error.to_string().contains(chunks[chunks.len() - 1]), "{error}");
        }
        assert!(codes(&local).contains(&"chunk-keys-conflict"));
    }
}

#[test]
fn a_tool_finds_one_misnamed_chunk_among_many() {
    let keys: Vec<_> = (0..200).map(|n| format!("{}.{}", n / 40, n % 40)).collect();
    let keys: Vec<_> = keys.iter().map(String::as_str).chain(["9/9"]).collect();
    let location = Location::new(MemoryStore::new());
    fill(&location, &v2(""), &keys);
    let error = Copier::new(&location).copy_to(Location::new(MemoryStore::new())).unwrap_err();
    assert!(error.to_string().contains("9/9"), "{error}");
    assert!(codes(&location).contains(&"chunk-keys-conflict"));
}

#[test]
fn the_chunks_of_the_other_format_are_no_conflict() {
    let location = Location::new(MemoryStore::new());
    fill(&location, &v2(""), &["0.1"]);
    fill(&location, &v3("default"), &["c/0/2"]);
    assert_eq!(sevens(&location).unwrap(), [2]);
}

#[test]
fn an_ordinary_array_pays_little() {
    let mock = Mock::new(Server::Sound);
    fill(&mock.client(), &v2(""), &["0.0", "0.1"]);
    for (location, more) in [(mock.reader(), 1), (mock.on_the_web().reader(), 2 * 3)] {
        let array = Array::open(location).unwrap();
        let requests = |columns: std::ops::Range<u64>| {
            mock.requests();
            array.read::<Vec<u8>>([0..1, columns]).unwrap();
            mock.requests().len()
        };
        assert_eq!([requests(0..2), requests(0..40), requests(0..40)], [2, 40 + more, 40]);
    }
}

#[test]
fn a_migration_finds_one_flat_key_among_many_nested_ones() {
    let nested: Vec<String> = (0..1500).map(|n| format!("{}/{}", n / 40, n % 40)).collect();
    let chunks: Vec<&str> = nested.iter().map(String::as_str).chain(["39.39"]).collect();
    let [local, _, bucket] = stores(&v2(""), &chunks);
    for location in [local, bucket] {
        let refusal = Migrator::new(&location).plan().unwrap_err().to_string();
        assert!(refusal.contains("under another separator"), "{refusal}");
    }
}

#[test]
fn an_absent_chunk_on_the_web_costs_no_request_for_each_cell() {
    let (mock, (key, text)) = (Mock::new(Server::Sound), v2(""));
    fill(&mock.client(), &(key, text.replace("[40, 40]", "[400, 400]")), &[]);
    let array = Array::open(mock.on_the_web().client()).unwrap();
    assert_eq!(array.read_encoded_chunk(&[3, 3]).unwrap(), None);
    assert!(mock.requests().len() < 2000);
}
