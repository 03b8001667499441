//! The limits of `docs/limits.md`, each at its edge, and chunks that claim more than they hold.

use std::fmt::Debug;

use serde_json::{Value, json};
use zarrkit::codecs::{Elements, buffer};
use zarrkit::dtype::Field;
use zarrkit::{Array, ArrayBuilder, Compressor, Config, Data, DataType, ErrorKind, Format};
use zarrkit::{Group, Limits, Location, Shuffle, Store, Validator};

use crate::elements::assert_refused;
use crate::nodes::empty_store;

#[track_caller]
fn assert_too_large<T: Debug>(result: zarrkit::Result<T>, words: &str) {
    assert_eq!(result.as_ref().unwrap_err().kind(), ErrorKind::TooLarge, "{result:?}");
    assert_refused(result, &[words]);
}

fn within(root: &Location, limits: Limits) -> Location {
    root.clone().with_config(Config::default().with_limits(limits))
}

fn bytes(shape: &[u64]) -> ArrayBuilder {
    Array::builder(shape, DataType::UINT8)
}

#[test]
fn each_adjustable_limit_admits_its_value_and_no_more() {
    let record = |inner, _| DataType::structure([Field::new("a", inner)]).unwrap();
    let shard = |inner, _| {
        let index = json!([{"name": "bytes", "configuration": {"endian": "little"}}]);
        let settings = json!({"chunk_shape": [1], "codecs": [inner], "index_codecs": index});
        json!({"name": "sharding_indexed", "configuration": settings})
    };
    let lists = (0..7).fold(Value::Null, |inner, _| json!([inner]));
    type Set = fn(Limits, usize) -> Limits;
    let cases: [(ArrayBuilder, Set, usize); 5] = [
        (bytes(&[1]).attributes(json!({"a": lists})), Limits::with_json_depth, 9),
        (bytes(&[1; 5]), Limits::with_rank, 5),
        (
            bytes(&[1]).codecs([(0..3).fold(json!({"name": "bytes"}), shard)]),
            Limits::with_nesting,
            3,
        ),
        (Array::builder(&[1], (0..3).fold(DataType::UINT8, record)), Limits::with_nesting, 3),
        (Array::builder(&[1], "S7".parse().unwrap()), |it, n| it.with_element_bytes(n as u64), 7),
    ];
    for (builder, set, edge) in cases {
        let root = empty_store().1;
        builder.create(&root).unwrap();
        let open = |limit| Array::open(within(&root, set(Limits::default(), limit)));
        open(edge).unwrap();
        assert_too_large(open(edge - 1), &format!("limit of {}", edge - 1));
    }

    let (store, root) = empty_store();
    bytes(&[1]).create(&root).unwrap();
    let size = store.size("zarr.json").unwrap().unwrap();
    let open = |limit| Array::open(within(&root, Limits::default().with_metadata_bytes(limit)));
    open(size).unwrap();
    assert_too_large(open(size - 1), &format!("limit of {}", size - 1));
}

#[test]
fn a_list_has_at_most_64_codecs() {
    let v3 = |count: usize| {
        let checksums = vec![json!({"name": "crc32c"}); count - 1];
        bytes(&[1]).codecs([json!({"name": "bytes"})].into_iter().chain(checksums))
    };
    let v2 = |count| {
        let filters = vec![json!({"id": "crc32"}); count];
        bytes(&[1]).format(Format::V2).compressor(Compressor::NONE).filters(filters)
    };
    for builder in [&v3 as &dyn Fn(usize) -> ArrayBuilder, &v2] {
        let array = builder(64).create(empty_store().1).unwrap();
        array.write(.., &[7_u8][..]).unwrap();
        assert_eq!(array.read::<Vec<u8>>(..).unwrap(), [7]);
        assert_too_large(builder(65).create(empty_store().1), "limit of 64 codecs");
    }
}

// Zeros that are never touched take no memory.
#[test]
fn the_formats_own_limits_are_refused_before_anything_is_stored() {
    let error = Elements::new(&DataType::BYTES).push(&vec![0; 1 << 32]).unwrap_err();
    assert_eq!(error.kind(), buffer::ErrorKind::TooLarge);

    let (store, root) = empty_store();
    let blosc = Compressor::blosc("lz4", 1, Shuffle::None);
    let array = bytes(&[1 << 31]).chunks(&[1 << 31]).compressor(blosc).create(root).unwrap();
    let mut values = vec![0_u8; 1 << 31];
    values[0] = 1;
    assert_refused(array.write(.., &values[..]), &["c/0", "at most 2147483631"]);
    assert_eq!(store.get("c/0").unwrap(), None);
}

#[test]
fn the_validator_enters_256_levels() {
    let (store, root) = empty_store();
    let codes = || -> Vec<&str> {
        let validation = Validator::new(&root).run().unwrap();
        validation.findings().iter().map(|found| found.diagnostic().rule().code()).collect()
    };
    Group::builder().create(&root).unwrap();
    let group = store.get("zarr.json").unwrap().unwrap();
    let add = |depth| store.insert(&("a/".repeat(depth) + "zarr.json"), group.clone()).unwrap();
    (1..=256).for_each(add);
    assert_eq!(codes(), [""; 0]);
    add(257);
    assert_eq!(codes(), ["not-checked"]);
}

/// An array of one chunk of `count` elements, stored as these bytes.
fn one_chunk(dtype: &str, count: u64, codec: Value, stored: &[u8]) -> Location {
    let (store, root) = empty_store();
    let document = json!({
        "zarr_format": 2, "shape": [count], "chunks": [count], "dtype": dtype, "fill_value": null,
        "order": "C", "filters": [codec], "compressor": null,
    });
    store.insert(".zarray", document.to_string()).unwrap();
    store.insert("0", stored.to_vec()).unwrap();
    root
}

#[test]
fn a_few_bytes_that_stand_for_gigabytes_are_damage() {
    const COUNT: u64 = 1 << 29;
    // The magic word, then float32, one dimension of that length, and reversible mode.
    let zfp = u128::from(u32::from_le_bytes(*b"zfp\x05"))
        | 2 << 32
        | u128::from(COUNT - 1) << 36
        | 0x880 << 84;
    let cases: [(_, _, &[u8], _); 5] = [
        ("<f4", "zfpy", &zfp.to_le_bytes(), "cannot hold 536870912 elements"),
        ("|u1", "lz4", b"\0\0\0\x20\x10a", "claims 536870912"),
        ("|O", "vlen-utf8", b"\0\0\0\x20\0\0\0\0", "cannot hold 536870912 elements"),
        ("|O", "json2", br#"[1,"|O",[536870912]]"#, "do not have the shape"),
        ("|O", "msgpack2", b"\xdd\x20\0\0\x02\x01", "cut short"),
    ];
    for (dtype, codec, stored, words) in cases {
        let root = one_chunk(dtype, COUNT, json!({"id": codec}), stored);
        assert_refused(Array::open(&root).unwrap().read::<Data>(..4), &[codec, words]);
        let validation = Validator::new(root).data(true).run().unwrap();
        assert_eq!(validation.summary().chunks().unwrap().bad(), 1);
    }
}

#[test]
fn an_object_past_the_limits_of_json_is_too_large_and_not_damaged() {
    let read = |element: String| {
        let stored = format!(r#"[{element},"|O",[1]]"#);
        Array::open(one_chunk("|O", 1, json!({"id": "json2"}), stored.as_bytes()))
            .unwrap()
            .read::<Data>(..)
    };
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert_eq!(read(nested(128)).unwrap().elements().get(0), Some(nested(128).as_bytes()));
    for element in [nested(129), nested(1000), "1".repeat(4301)] {
        assert_too_large(read(element), "limit");
    }
}

#[test]
fn labels_count_towards_the_size_of_a_chunk() {
    let label = "a".repeat(100);
    let codec = json!({"id": "categorize", "labels": [label], "dtype": "|O", "astype": "|u1"});
    let root = one_chunk("|O", 3, codec, &[1, 0, 1]);
    let read = |limit| {
        Array::open(within(&root, Limits::default().with_chunk_bytes(limit)))?
            .read::<Vec<String>>(..)
    };
    assert_eq!(read(200).unwrap(), [&label, "", &label]);
    assert_too_large(read(199), "limit of 199 bytes");
}
