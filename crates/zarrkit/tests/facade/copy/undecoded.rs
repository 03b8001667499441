//! Arrays whose codecs are unknown, or are only read.

use serde_json::{Value, json};
use zarrkit::{Compressor, ErrorKind, Format};

use super::*;

type Change = fn(Copier) -> Copier;

fn bytes() -> Value {
    json!({"name": "bytes", "configuration": {"endian": "little"}})
}

/// An array that was written through `known` codecs, and whose metadata then names `named` ones.
fn renamed(known: Value, named: Value) -> Watched {
    let store = Watched::new();
    let metadata = |codecs| {
        let metadata = json!({
            "zarr_format": 3, "node_type": "array", "shape": [80], "data_type": "uint32",
            "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [40]}},
            "chunk_key_encoding": {"name": "default"}, "fill_value": 0, "codecs": codecs,
        });
        store.inner.insert("zarr.json", metadata.to_string()).unwrap();
    };
    metadata(known);
    Array::open(store.root()).unwrap().write(.., counting(&[80], 1)).unwrap();
    metadata(named);
    store
}

fn sharded(codecs: Value) -> Value {
    json!([{"name": "sharding_indexed", "configuration": {
        "chunk_shape": [20], "codecs": codecs, "index_codecs": [bytes(), {"name": "crc32c"}],
    }}])
}

/// As a filter, a serializer and a compressor, within shards, and as a setting. Each of these
/// stores ends its chunks with a checksum that can still be verified.
fn unknown() -> [Watched; 5] {
    let (odd, sum) =
        (json!({"name": "odd", "configuration": {"a": [1]}}), json!({"name": "crc32c"}));
    let setting = json!({"name": "bytes", "configuration": {"endian": "little", "odd": 1}});
    [
        renamed(json!([bytes(), sum]), json!([odd, bytes(), sum])),
        renamed(json!([bytes(), sum]), json!([odd, sum])),
        renamed(json!([bytes(), sum]), json!([bytes(), odd, sum])),
        renamed(sharded(json!([bytes()])), sharded(json!([bytes(), odd]))),
        renamed(json!([bytes(), sum]), json!([setting, sum])),
    ]
}

fn without_documents(store: &Watched) -> (Value, BTreeMap<String, Bytes>) {
    let mut chunks = store.contents();
    let document = chunks.remove("zarr.json").or_else(|| chunks.remove(".zarray")).unwrap();
    (serde_json::from_slice(&document).unwrap(), chunks)
}

#[test]
fn an_unknown_codec_keeps_its_bytes_and_metadata_with_a_warning() {
    let v2 = Watched::new();
    let metadata = json!({
        "zarr_format": 2, "shape": [4], "chunks": [2], "dtype": "<u2", "order": "C",
        "fill_value": 0, "filters": [{"id": "odd"}, {"id": "shuffle"}], "compressor": {"id": "odd"},
    });
    v2.inner.insert(".zarray", metadata.to_string()).unwrap();
    v2.inner.insert("1", "anything").unwrap();
    for from in unknown().into_iter().chain([v2]) {
        let to = Watched::new();
        let plan = copier(from.root()).start(to.root()).unwrap();
        assert!(plan.warnings().any(|warning| warning.contains("\"odd\"")));
        plan.run().unwrap();
        assert_eq!(without_documents(&to), without_documents(&from));
        copier(from.root()).resume(true).copy_to(to.root()).unwrap();
        assert_eq!(Array::open(to.root()).unwrap_err().kind(), ErrorKind::Unsupported);
    }
}

#[test]
fn what_would_decode_an_unknown_codec_is_refused_before_anything_is_written() {
    let changes: [Change; 5] = [
        |copy| copy.format(Format::V2),
        |copy| copy.chunks(shape("10")),
        |copy| copy.shards(shape("80")),
        |copy| copy.compressor(Compressor::NONE),
        |copy| copy.reencode(true),
    ];
    for from in unknown() {
        for change in changes {
            let to = Watched::new();
            let error = change(copier(from.root())).copy_to(to.root()).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Unsupported);
            assert!(error.to_string().contains("\"odd\""), "{error}");
            assert!(to.contents().is_empty());
        }
    }
}

#[test]
fn the_codecs_outside_an_unknown_one_are_still_checked() {
    let assert_damaged = |from: &Watched, chunk: &[u8]| {
        from.inner.insert("c/1", chunk.to_vec()).unwrap();
        let error = copier(from.root()).copy_to(Watched::new().root()).unwrap_err();
        assert_eq!((error.kind(), error.key()), (ErrorKind::Damaged, Some("c/1")), "{error}");
    };
    for from in unknown() {
        let chunk = from.contents()["c/1"].clone();
        assert_damaged(&from, &chunk[..chunk.len() - 1]);
    }
    let outermost = renamed(json!([bytes()]), json!([bytes(), {"name": "odd"}]));
    assert_damaged(&outermost, b"");
    assert_damaged(&outermost, b"<!DOCTYPE html><html><body>Please sign in</body></html>");
}

#[cfg(feature = "imagecodecs")]
#[test]
fn a_codec_that_is_only_read_refuses_writes_and_gives_way_in_a_copy() {
    let from = Watched::new();
    let metadata = json!({
        "zarr_format": 2, "shape": [2], "chunks": [2], "dtype": "<u4", "order": "C", "fill_value": 0,
        "filters": null, "compressor": {"id": "imagecodecs_lzf", "header": false},
    });
    from.inner.insert(".zarray", metadata.to_string()).unwrap();
    // Eight literals.
    from.inner.insert("0", vec![7, 5, 0, 0, 0, 6, 0, 0, 0]).unwrap();
    let (before, mut array) = (from.contents(), Array::open(from.root()).unwrap());
    for outcome in [array.write(.., [0_u32, 0]), array.resize(&[1]), array.append(0, [1_u32])] {
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Unsupported);
    }
    assert_eq!(from.contents(), before);

    let changes: [(Change, bool); 5] = [
        (|copy| copy, true),
        (|copy| copy.format(Format::V3), true),
        (|copy| copy.reencode(true), true),
        (|copy| copy.chunks(shape("1")), false),
        (|copy| copy.compressor(Compressor::NONE), false),
    ];
    for (change, keeps_bytes) in changes {
        let to = Watched::new();
        change(copier(from.root())).copy_to(to.root()).unwrap();
        assert_eq!(values(to.root()), [5, 6]);
        assert_eq!(to.contents().values().any(|it| *it == before["0"]), keeps_bytes);
    }
}
