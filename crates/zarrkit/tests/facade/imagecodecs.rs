//! Arrays with the codecs of imagecodecs, in the chores.

use serde_json::json;
use zarrkit::{Array, Copier, DataType, ErrorKind, Location, MemoryStore, Store};

use crate::mock::Mock;

/// An array of one chunk, whose metadata is as another writer might have it.
fn stored(data_type: &str, length: u64, codecs: serde_json::Value, chunk: &[u8]) -> Location {
    let fill = if data_type == "string" { json!("") } else { json!(0) };
    let document = json!({
        "zarr_format": 3, "node_type": "array", "shape": [length], "data_type": data_type,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [length]}},
        "chunk_key_encoding": {"name": "default"}, "fill_value": fill, "codecs": codecs,
    });
    let store = MemoryStore::new();
    store.put("zarr.json", &[document.to_string().as_bytes()]).unwrap();
    store.put("c/0", &[chunk]).unwrap();
    Location::new(store)
}

#[test]
fn a_copy_keeps_a_setting_that_changes_what_the_bytes_mean() {
    // As 16 items of one byte, the first two bytes hold the lowest bit of each.
    let codec = json!({"name": "imagecodecs_bitshuffle", "configuration": {"itemsize": 1}});
    let source = stored("uint16", 8, json!([codec]), &[[0xff; 2].as_slice(), &[0; 14]].concat());
    let copy = Location::new(MemoryStore::new());
    Copier::new(&source).copy_to(&copy).unwrap();
    assert_eq!(Array::open(copy).unwrap().read::<Vec<u16>>(..).unwrap(), [0x0101; 8]);
}

#[test]
fn chunks_that_can_only_be_decoded_are_checked_on_their_way_to_a_bucket() {
    // In LZF, a run of four literal bytes.
    let codecs = json!(["bytes", {"name": "imagecodecs_lzf", "configuration": {"header": false}}]);
    let source = stored("uint8", 4, codecs, &[3, 1, 2, 3, 4]);
    for copy in [Location::new(MemoryStore::new()), Mock::default().client()] {
        Copier::new(&source).reencode(true).copy_to(&copy).unwrap();
        let copy = Array::open(copy).unwrap();
        assert_eq!(copy.data_type(), &DataType::UINT8);
        assert_eq!(copy.read::<Vec<u8>>(..).unwrap(), [1, 2, 3, 4]);
    }
}

#[test]
fn a_blosc2_run_of_strings_is_not_believed_to_be_gigabytes() {
    let mut chunk = [0; 32];
    chunk[..4].copy_from_slice(&[5, 1, 0b101, 1]);
    chunk[4..16].copy_from_slice([i32::MAX, 1 << 20, 32].map(i32::to_le_bytes).as_flattened());
    chunk[31] = 1 << 4;
    let source = stored("string", 1, json!(["vlen-utf8", "imagecodecs_blosc2"]), &chunk);
    let error = Array::open(source).unwrap().read::<Vec<String>>(..).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Damaged);
    assert!(error.to_string().contains("claims 2147483647 decoded bytes"), "{error}");
}
